import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold

from mnam.columns.dataset import Dataset
from mnam.config.settings import RunSettings
from mnam.errors import InputError
from mnam.evaluation.splits import folds
from mnam.fitting.validation import validation_masks

UNITS = np.random.default_rng(0).integers(0, 25, 103)


def table(rows=103, **steering):
    return Dataset(pd.DataFrame(index=range(rows)), np.zeros(rows), **steering)


def test_plain_folds_are_scikit_learns():
    expected = KFold(5, shuffle=True, random_state=3).split(UNITS)
    for found, split in zip(folds(table(), RunSettings(folds=5, seed=3)), expected, strict=True):
        assert_array_equal(np.concatenate(found), np.concatenate(split))


def test_a_group_is_never_on_both_sides():
    data = table(groups=UNITS)
    splits = folds(data, RunSettings(folds=4, seed=0))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(103))
    for training, test in [
        *splits,
        *((~mask, mask) for mask in validation_masks(data, 12, RunSettings(seed=0))),
    ]:
        assert not set(UNITS[training]) & set(UNITS[test])


def test_in_time_order_all_that_is_tested_is_later():
    data = table(times=UNITS.astype(float))
    splits = folds(data, RunSettings(folds=4, seed=0))
    for training, test in splits:
        assert UNITS[training].max() < UNITS[test].min()
    assert sorted(np.concatenate([splits[0][0], *(test for _, test in splits)])) == list(range(103))


@given(st.integers(2, 60), st.integers(1, 40), st.integers(0, 9))
def test_members_have_rows_on_both_sides_and_cover_the_table_evenly(rows, members, seed):
    masks = validation_masks(table(rows), members, RunSettings(seed=seed))
    assert masks.shape == (members, rows) and masks.any(axis=1).all() and not masks.all(axis=1).any()
    assert np.ptp(masks.sum(axis=0)) <= 1 and (members < 5 or masks.any(axis=0).all())


@pytest.mark.parametrize(
    ("data", "what"),
    [(table(4), "rows"), (table(groups=UNITS % 3), "groups"), (table(times=UNITS % 6), "times")],
)
def test_too_many_folds_are_refused(data, what):
    with pytest.raises(InputError, match=f"folds=5 needs at least .*{what}"):
        folds(data, RunSettings(folds=5, seed=0))


def test_in_time_order_members_validate_on_whole_stretches_and_all_rows_train():
    masks = validation_masks(table(1000, times=np.arange(1000.0)), 10, RunSettings())
    assert (masks.sum(axis=0) == 1).all() and (masks == masks[:, ::10].repeat(10, axis=1)).all()
