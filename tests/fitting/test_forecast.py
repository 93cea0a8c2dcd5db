"""The level along a time column: smoothing it, carrying it on, and forecasts with it."""

import numpy as np
import pandas as pd
import pytest

from mnam.fitting.forecast import backtested, smoothed

TIMES = np.linspace(0, 1, 100)
NOISE = 0.2 * np.random.default_rng(0).normal(size=100)


def test_a_line_with_noise_is_smoothed_to_its_least_squares_fit():
    values = 3 * TIMES + NOISE
    assert smoothed(TIMES, values, np.ones(100)) == pytest.approx(
        np.polyval(np.polyfit(TIMES, values, 1), TIMES)
    )


def test_a_jump_is_followed_and_is_no_trend():
    values = 10.0 * (TIMES > 0.95) + NOISE
    assert smoothed(TIMES, values, np.ones(100))[[80, -1]] == pytest.approx([0, 10], abs=0.6)
    assert backtested(TIMES, values, 0.04).mean(np.array([0.01, 0.3])) == pytest.approx(10, abs=0.7)


def test_a_trend_carries_on_with_little_doubt():
    forecast = backtested(TIMES, 3 * TIMES + NOISE, 0.04)
    assert forecast.mean(np.array([0.3])) == pytest.approx(3.9, abs=0.2)
    assert forecast.variance(np.array([0.1])) < 0.02


def test_a_random_walks_variance_grows_with_the_horizon():
    walks = np.random.default_rng(0).normal(0, 0.1, (20, 100)).cumsum(axis=1)
    found = np.mean([backtested(TIMES, walk, 0).variance(np.array([0.05, 0.2])) for walk in walks], axis=0)
    assert found == pytest.approx([0.05, 0.2], rel=0.4)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_fit_forecasts_from_the_latest_rows_and_widens_with_the_horizon(make_estimator, family):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(-1, 1, 1500), "day": np.arange(1500.0)})
    y = rng.poisson(np.where(X["day"] < 1400, 20, 50))
    model = make_estimator(family=family, k=1, steps=150, time="day").fit(X, y)
    later = pd.DataFrame({"x": 0.0, "day": [1490, 1510, 2000, 9000]})
    found = model.predict_distribution(later)
    assert found.mean()[:2] == pytest.approx(50, rel=0.12) and (np.diff(found.std()) > 0).all()
    assert model.flags(later).tolist() == ["", "", "", "day: out of range"]
