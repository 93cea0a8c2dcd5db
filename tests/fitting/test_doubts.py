"""Intervals for what training saw little or nothing of."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.config.plain import from_plain
from mnam.config.settings import FitSettings
from mnam.fitting.fit import fit
from mnam.fitting.screening import screened


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("predictor", ["glassbox", "ensemble"])
def test_an_unseen_level_and_a_new_gap_add_the_variance_of_their_term(make_estimator, predictor):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice([*"abc"], 900), "x": rng.uniform(-3, 3, 900)})
    effects = X["shop"].map({"a": -3, "b": 0, "c": 3})
    model = make_estimator(k=1, steps=200, predictor=predictor).fit(X, rng.normal(effects + X["x"], 0.5))
    found = (
        model.predict_distribution(pd.DataFrame({"shop": ["a", "new", "a"], "x": [0, 0, np.nan]})).std() ** 2
    )
    assert found - found[0] == pytest.approx([0, effects.var(), X["x"].var()], rel=0.15)


def test_an_unseen_level_of_a_label_that_chooses_the_mode_could_be_in_either(make_estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(["a", "b"], 800, p=[0.7, 0.3]), "x": rng.uniform(0, 1, 800)})
    y = rng.normal(np.where(X["kind"] == "a", X["x"], 10 + 10 * X["x"]), 0.3)
    assert coverage(make_estimator(steps=200).fit(X, y), X.assign(kind="new"), y) > 0.85


def test_a_poisson_doubts_the_rate_of_an_unseen_level_only(make_estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice([*"abc"], 600)})
    y = rng.poisson(X["shop"].map({"a": 10, "b": 30, "c": 90}))
    model = make_estimator(family="poisson", k=1, steps=150).fit(X, y)
    known = model.predict_distribution(X)
    assert known.std() ** 2 == pytest.approx(known.mean()) and coverage(model, X.assign(shop="new"), y) > 0.7


def test_new_patients_are_covered_though_their_features_identify_the_known_ones(make_estimator):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.uniform(-1, 1, (1100, 3)), columns=[*"abc"]).assign(
        patient_id=np.arange(1100)
    )
    level, visits = rng.normal(patients["a"], 1), np.repeat(np.arange(100), 6)
    model = make_estimator(k=1, steps=200).fit(patients.iloc[visits], rng.normal(level[visits], 0.3))
    assert 0.84 < coverage(model, patients[100:], rng.normal(level[100:], 0.3)) < 0.96
    assert model.predict_distribution(patients[:100]).std().mean() < 0.5


def test_a_small_noisy_level_gets_its_own_spread(make_estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.uniform(-1, 1, 2000), "site": np.where(np.arange(2000) % 40, "usual", "noisy")}
    )
    y = rng.normal(X["x"], np.where(X["site"] == "noisy", 10, 0.3))
    model = make_estimator(k=1, members=5, steps=100).fit(X, y)
    noisy, usual = model.predict_distribution(X[:2]).std()
    assert 8 < noisy < 14 and usual < 0.6


def test_a_members_validation_targets_have_no_say_in_its_columns():
    rng = np.random.default_rng(0)
    features, held_out = pd.DataFrame(rng.normal(size=(80, 100))).add_prefix("x"), np.arange(80) < [[40], [0]]
    target = np.where(held_out[0], 5 * features["x0"], features["x1"])
    _, usable, _ = screened(Dataset(features, target), (), held_out)
    assert usable["x0"].tolist() == [False, True] and usable["x1"][0]


def test_out_of_bag_scores_of_a_wide_table_are_near_its_noise():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(100, 80))).add_prefix("x")
    data = Dataset(features, rng.normal(features["x0"].to_numpy(), 0.5))
    settings = from_plain(FitSettings, {"members": 5, "steps": 80, "k": 1, "predictor": "ensemble"})
    assert 0.42 < fit(data, settings).out_of_bag["rmse"] < 0.8


def test_additive_rows_with_little_noise_get_one_mode(make_estimator):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"rooms": rng.choice([1, 2, 3, 5, 6], 600), "kind": rng.choice([*"abc"], 600)})
    y = rng.normal(10 * X["rooms"] + X["kind"].map({"a": 0, "b": 20, "c": -5}), 1)
    assert make_estimator(k="auto", members=10, steps="auto", family="gaussian").fit(X, y).n_modes_ == 1


def test_rare_events_do_not_pass_for_noisy_levels(make_estimator, monkeypatch):
    monkeypatch.setattr("mnam.fitting.out_of_bag.MOST_ROWS", 100)
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"area": rng.choice([*"ab"], 3000)}), rng.poisson(0.03, 3000)
    found = make_estimator(family="poisson", k=1, members=5).fit(X, y).predict_distribution(X)
    assert found.std() ** 2 == pytest.approx(found.mean())
