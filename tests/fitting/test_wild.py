import numpy as np
import pandas as pd
import pytest

from mnam.fitting.wild import far_rows, is_explained

NOISE = np.random.default_rng(0).normal(size=2000)


def test_a_slip_is_wild_but_a_heavy_tail_and_a_rare_group_are_not():
    assert far_rows(np.r_[NOISE[:5], 1e3, NOISE[5:], -1e5]).tolist() == [5, 2001]
    for target in (np.exp(2 * NOISE), NOISE + 500 * (np.arange(2000) < 20), np.r_[np.zeros(99), 1]):
        assert not len(far_rows(target))


def test_the_few_events_of_a_mostly_zero_target_are_not_wild():
    assert not len(far_rows(np.r_[np.zeros(97), 20, 300, 400]))
    assert far_rows(np.r_[np.zeros(90), 1:10, 5000]).tolist() == [99]


@pytest.mark.parametrize("rows", [200, 2000])
def test_a_power_law_keeps_its_maximum(rows):
    rng = np.random.default_rng(0)
    assert sum(len(far_rows(1 + rng.pareto(1.5, rows))) > 0 for _ in range(1000)) <= 2


def test_a_thousandfold_price_is_a_slip():
    prices = np.exp(12 + 0.5 * NOISE[:300])
    prices[7] *= 1000
    assert far_rows(prices).tolist() == [7]


@pytest.mark.parametrize(
    ("column", "explained"),
    [
        (pd.Categorical(["top"] * 3 + ["usual"] * 1997), True),
        (np.r_[9.0, 8, 7, NOISE[3:]], True),
        (np.r_[[np.nan] * 3, NOISE[3:]], True),
        (pd.Categorical(np.arange(2000) % 3), False),
        (pd.Categorical(np.arange(2000)), False),
        (NOISE, False),
    ],
)
def test_a_feature_explains_rows_that_it_singles_out(column, explained):
    assert is_explained(pd.DataFrame({"a": column}), np.arange(3)).tolist() == [explained] * 3


def test_a_feature_that_is_as_far_out_explains_one_row_of_a_small_table():
    features = pd.DataFrame({"size": np.r_[500.0, NOISE[:49]], "age": NOISE[50:100]})
    assert is_explained(features, np.array([0])).all() and not is_explained(features, np.array([1])).any()
