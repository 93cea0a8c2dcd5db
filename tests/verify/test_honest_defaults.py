"""Tables on which scores or intervals could mislead, under the defaults."""

import numpy as np
import pandas as pd
import pytest

from mnam import MNAMRegressor

pytestmark = pytest.mark.verify


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.uniform(-1, 1, (6000, 4)), columns=list("abcd"))


def test_copied_rows(rng, X):
    y, thrice = rng.normal(X["a"], 1), np.tile(np.arange(1000), 3)
    model = MNAMRegressor().fit(X.iloc[thrice], y[thrice])
    assert model.n_modes_ == 1 and 0.85 <= coverage(model, X[1000:], y[1000:]) <= 0.94


def test_uneven_weights(rng, X):
    y = rng.normal(2 * X["a"], 1)
    model = MNAMRegressor().fit(X[:2000], y[:2000], sample_weight=rng.pareto(1, 2000).clip(max=300))
    assert model.n_modes_ == 1 and 0.85 <= coverage(model, X[2000:], y[2000:]) <= 0.94


def test_a_rare_level_with_a_vast_effect(rng, X):
    X["tier"] = np.where(X.index < 6, "top", "usual")
    model = MNAMRegressor().fit(X, rng.normal(10 + X["a"] + 800 * (X["tier"] == "top"), 1))
    assert model.predict(X[:6]).mean() == pytest.approx(810, rel=0.15)


def test_a_month_of_bike_rentals_is_forecast(real_file):
    hours = pd.read_csv(real_file("hour.csv"), parse_dates=["dteday"]).query("dteday < '2012-10-01'")
    X = hours[["dteday", "hr", "holiday", "workingday", "weathersit", "temp", "hum", "windspeed"]]
    y, is_later = hours["cnt"].to_numpy(), (hours["dteday"] >= "2012-09-01").to_numpy()
    model = MNAMRegressor(time="dteday").fit(X[~is_later], y[~is_later])
    X, y = X[is_later], y[is_later]
    means, is_rush = model.predict(X), (X["hr"].isin([7, 8, 17, 18]) & (X["workingday"] == 1)).to_numpy()
    found = np.abs(means - y).mean(), means.sum() / y.sum(), coverage(model, X[is_rush], y[is_rush])
    print("MAE {:.1f}, total {:.3f}, rush hours covered {:.2f}".format(*found))
    assert found[0] <= 40 and abs(found[1] - 1) <= 0.07 and found[2] >= 0.8
