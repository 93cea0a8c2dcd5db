"""Copies and repeated ids stay on one side of splits, and rows that are equal by chance do not have to."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.columns.prepare import prepare
from mnam.config.settings import DataSettings, FitSettings, RunSettings
from mnam.evaluation.splits import folds
from mnam.fitting.units import copies, effective_rows
from mnam.fitting.validation import validation_masks

ROWS = 400
TWICE = np.r_[:ROWS, :ROWS]


def table(values, target):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.integers(0, values, (ROWS, 3)).astype(float))
    return Dataset(features, rng.normal(size=ROWS) if target == "fine" else rng.poisson(0.5, ROWS) * 1.0)


def straddle(units, masks):
    return any(set(units[mask]) & set(units[~mask]) for mask in masks)


def fold_masks(data, **given):
    return [np.isin(np.arange(len(data)), test) for _, test in folds(data, RunSettings(**given))]


@pytest.mark.parametrize(("values", "target"), [(10**6, "fine"), (10**6, "counts"), (2, "fine")])
def test_copies_are_never_on_both_sides(values, target):
    data = table(values, target).take(TWICE)
    assert not straddle(TWICE, [*fold_masks(data), *validation_masks(data, 10, FitSettings())])
    assert straddle(TWICE, fold_masks(data, keep_together=False))
    assert effective_rows(data) == pytest.approx(ROWS)


@pytest.mark.parametrize(("values", "target"), [(10**6, "fine"), (2, "fine"), (2, "counts"), (8, "counts")])
def test_rows_that_are_equal_by_chance_are_not_copies(values, target):
    assert copies(table(values, target)) is None


def test_repeated_features_with_other_targets_are_not_copies():
    routes = table(10**6, "fine").take(TWICE).features
    assert copies(Dataset(routes, np.random.default_rng(0).poisson(50, 2 * ROWS) * 1.0)) is None


def test_a_target_without_noise_on_few_values_is_not_copied():
    features = table(3, "fine").features
    assert copies(Dataset(features, features.sum(axis=1).to_numpy())) is None


def test_uneven_weights_count_as_fewer_rows():
    data = table(10**6, "fine").take(np.arange(3))
    assert effective_rows(Dataset(data.features, data.target, weights=np.array([1.0, 1, 4]))) == 2


@pytest.mark.parametrize(("options", "is_feature"), [({}, True), ({"id": "patient_id"}, False)])
def test_folds_score_new_ids_and_members_learn_the_effects_of_known_ones(options, is_feature):
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(50), 6)
    frame = pd.DataFrame({"patient_id": ids, "dose": rng.normal(size=300), "y": rng.normal(size=300)})
    data = prepare(frame, DataSettings(target="y", **options)).dataset
    assert not straddle(ids, fold_masks(data))
    assert straddle(ids, validation_masks(data, 10, FitSettings())) == is_feature
    declared = prepare(frame, DataSettings(target="y", categorical=("patient_id",))).dataset
    assert straddle(ids, fold_masks(declared))


def test_copies_are_found_where_one_column_alone_tells_the_rows_apart():
    rng = np.random.default_rng(0)
    data = Dataset(pd.DataFrame({"x": rng.normal(size=ROWS)}), rng.normal(size=ROWS))
    assert effective_rows(data.take(TWICE)) == pytest.approx(ROWS)
    assert copies(Dataset(data.features.round(1), data.target)) is None
