"""The baselines' grid search."""

import numpy as np
import pandas as pd
import pytest

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings, ModelSettings
from mnam.evaluation.baselines import GRIDS, fit_baseline


@pytest.fixture
def noise():
    """Nearly as many features as rows, and no signal, so the strongest penalty is the best."""
    rng = np.random.default_rng(0)
    return Dataset(pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("x"), rng.normal(size=60))


def linear(data, **given):
    return fit_baseline(data, FitSettings(model=ModelSettings("linear", **given)))


def test_the_grid_keeps_the_point_with_the_least_validation_error(noise):
    alone = [linear(noise, options=point) for point in GRIDS["linear"]]
    searched = linear(noise, grid=4)
    assert searched.validation["rmse"] == min(fit.validation["rmse"] for fit in alone)
    assert searched.regressor.alpha > linear(noise).regressor.alpha


def test_options_hold_at_every_point(noise):
    assert linear(noise, grid=4, options={"alpha": 0.5}).regressor.alpha == 0.5
