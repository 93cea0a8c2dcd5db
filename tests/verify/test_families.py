"""Targets that one Gaussian likelihood gets wrong, under the defaults."""

import numpy as np
import pandas as pd
import pytest

from mnam import MNAMRegressor

pytestmark = [pytest.mark.verify, pytest.mark.filterwarnings("ignore:Left .* out of training")]
SEEDS = pytest.mark.parametrize("seed", range(3))


def table(seed, rows):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.uniform(-1, 1, (rows, 4)), columns=list("abcd"))


@SEEDS
def test_a_pile_of_zeros_is_exact(seed):
    rng, X = table(seed, 6000)
    y = (rng.random(6000) < 0.2) * rng.gamma(2, 500, 6000)
    found = MNAMRegressor().fit(X[:3000], y[:3000]).predict_distribution(X[3000:])
    assert 1 - found.cdf(0).mean() == pytest.approx(0.2, abs=0.015)
    assert not found.quantile(0.05).any()


@SEEDS
def test_the_total_of_rare_counts_is_right(seed):
    rng, X = table(seed, 5000)
    model = MNAMRegressor().fit(X, y := rng.poisson(0.1 + 0.05 * X["a"]))
    assert model.link_ == "log" and model.predict(X).sum() == pytest.approx(y.sum(), rel=0.01)


@SEEDS
def test_a_skewed_amount_takes_the_log_and_one_mode(seed):
    rng, X = table(seed, 3000)
    model = MNAMRegressor().fit(X, np.exp(X["a"]) * rng.lognormal(0, 2, 3000))
    assert (model.family_, model.n_modes_) == ("lognormal", 1)
    assert model.predict_quantiles(X, 0.001).min() > 0


@pytest.mark.parametrize(
    ("name", "target", "options", "family"),
    [
        ("king_county.csv.gz", "price", {"categorical": "zipcode"}, "lognormal"),
        ("insurance.csv", "charges", {}, "gaussian"),
    ],
)
def test_auto_takes_the_log_only_where_it_pays(real_file, name, target, options, family):
    X = pd.read_csv(real_file(name))
    y = X.pop(target)
    model = MNAMRegressor(**options).fit(X, y)
    assert model.family_ == family and model.predict(X).sum() == pytest.approx(y.sum(), rel=0.01)
