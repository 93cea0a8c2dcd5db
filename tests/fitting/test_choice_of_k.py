"""The fewest modes that score about as well as any number."""

import numpy as np
import pandas as pd
import pytest

from mnam import MNAMRegressor
from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.fitting.encoding import Encoded
from mnam.fitting.glassbox import Candidate, fewest_modes


@pytest.fixture
def chosen(families):
    def choose(crps, nll=None, rows=20_000, zeros=0.0):
        rng = np.random.default_rng(0)
        target = rng.lognormal(size=rows) * (rng.random(rows) >= zeros)
        data = Dataset(pd.DataFrame({"x": rng.random(rows)}), target)
        task = Encoded.of(data, FitSettings(members=2)).task(families["lognormal"]())[0]
        scores = enumerate(zip(crps, nll or [1.0] * len(crps), strict=True), task.fewest_modes)
        return fewest_modes([Candidate(None, k, a, b, b) for k, (a, b) in scores], task).k

    return choose


@pytest.mark.parametrize(
    ("crps", "k"), [([1, 1, 1], 1), ([1, 0.999, 0.998], 1), ([1.2, 1, 0.999], 2), ([1.3, 1.1, 1, 1.05], 3)]
)
def test_a_mode_must_lower_the_crps(crps, k, chosen):
    assert chosen(crps) == k


def test_the_second_mode_takes_more_of_a_gain_than_the_third(chosen):
    assert (chosen([1.005, 1]), chosen([1.2, 1.005, 1])) == (1, 3)


def test_a_rare_mode_shows_in_the_nll_alone(chosen):
    assert (chosen([1, 1], [1.1, 1]), chosen([1, 1], [1.005, 1])) == (2, 1)


def test_a_small_table_needs_a_larger_gain(chosen):
    assert (chosen([1.03, 1]), chosen([1.03, 1], rows=60)) == (2, 1)


def test_where_most_rows_are_zero_a_smaller_gain_in_the_nll_counts(chosen):
    assert (chosen([1, 1], zeros=0.9), chosen([1, 1], [1.005, 1], zeros=0.9)) == (2, 3)


def test_the_default_ensemble_finds_two_groups_and_their_curves():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (400, 1))
    y = rng.normal(np.sin(x[:, 0]) + rng.choice([-2, 2], 400), 0.3)
    model = MNAMRegressor(steps=80).fit(x, y)
    d = model.predict_distribution(new := np.linspace(-1.8, 1.8, 9)[:, None])
    assert (model.fitted_.predictors["ensemble"].members, model.n_modes_) == (20, 2)
    assert d.means == pytest.approx(np.sin(new) + np.array([-2, 2]), abs=0.25)
    assert d.stds.mean() == pytest.approx(0.3, rel=0.25) and d.weights == pytest.approx(0.5, abs=0.2)
