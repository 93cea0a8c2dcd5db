"""One tiny fit for each kind of target that the report must tell apart."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from mnam.families.gaussian import Gaussian


class OwnGaussian(Gaussian):
    """The report cannot know what a subclass has changed."""


def _targets(rng, x, years):
    rows = len(x)
    return {
        "amounts": ("lognormal", {}, rng.lognormal(5 + x, 0.4)),
        "capped": ("lognormal", {"k": 3}, rng.lognormal(2 * x, 0.4).clip(max=5)),
        "claims": (
            "lognormal",
            {"exposure": "years"},
            (rng.random(rows) < 0.6 * x * years) * rng.lognormal(7, 1, rows),
        ),
        "tips": ("gaussian", {"k": 3}, rng.normal(4 * x - 1, 1).clip(min=0)),
        "ratings": ("gaussian", {}, rng.normal(3 + 4 * x, 1.5).round()),
        "rare": ("poisson", {"k": 1, "exposure": "years"}, rng.poisson(2 * x * years)),
        "busy": ("negative_binomial", {}, rng.negative_binomial(3, 3 / (3 + 100 * np.exp(2 * x)))),
        "own": (OwnGaussian, {}, rng.normal(4 * x, 1)),
    }


@pytest.fixture(scope="session")
def fitted(make_estimator):
    """From the name of a kind of target to (model, X, y). Tests must not change them."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(0, 6, 400) / 5, "shop": rng.choice(["a", "b"], 400)})
    years = rng.uniform(0.5, 1, 400)
    targets = _targets(rng, X["x"].to_numpy(), years)

    @cache
    def fit(kind):
        family, given, y = targets[kind]
        own, y = X.assign(years=years) if "exposure" in given else X, pd.Series(y, name="y", dtype=float)
        return make_estimator(family=family, **given).fit(own, y), own, y

    return fit
