"""The baselines' grid search."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.config.settings import ModelSettings
from mnam.evaluation.baselines import GRIDS, fit_baseline


@pytest.fixture
def noise():
    """Nearly as many features as rows, and no signal, so the strongest penalty is the best."""
    rng = np.random.default_rng(0)
    return Dataset(pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("x"), rng.normal(size=60))


def test_the_grid_keeps_the_point_with_the_least_validation_error(noise):
    alone = [fit_baseline(noise, ModelSettings("linear", options=point), 0) for point in GRIDS["linear"]]
    searched = fit_baseline(noise, ModelSettings("linear", grid=4), 0)
    assert searched.validation["rmse"] == min(fit.validation["rmse"] for fit in alone)
    assert searched.regressor.alpha > fit_baseline(noise, ModelSettings("linear"), 0).regressor.alpha


def test_options_hold_at_every_point(noise):
    assert (
        fit_baseline(noise, ModelSettings("linear", grid=4, options={"alpha": 0.5}), 0).regressor.alpha == 0.5
    )
