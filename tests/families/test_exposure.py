"""What an exposure does to a row's mixture."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

EXPOSURE = np.array([1e-6, 0.01, 0.5, 1.0, 3.0, 1e4])
KINDS = [
    *((name, "plain") for name in ("gaussian", "lognormal", "poisson", "negative_binomial", "gamma")),
    *((name, "zero") for name in ("gaussian", "lognormal", "gamma")),
]


@pytest.fixture(params=KINDS, ids=": ".join)
def case(request, make_case):
    return make_case(*request.param, rows=len(EXPOSURE))


def test_the_mean_is_in_exact_proportion(case):
    d = case.distribution(EXPOSURE)
    assert_allclose(d.mean(), EXPOSURE * case.distribution().mean(), rtol=1e-8)
    assert_allclose(d.weights.sum(axis=1), 1, rtol=1e-8)


def test_an_exposure_of_one_changes_nothing(case):
    found, expected = case.distribution(np.ones(len(EXPOSURE))), case.distribution()
    for part in ("weights", "means", "stds"):
        assert_allclose(getattr(found, part), getattr(expected, part), rtol=1e-8)


def test_no_exposure_gives_exactly_zero_and_leaves_other_rows_alone(case):
    is_idle = np.arange(len(EXPOSURE)) % 2 == 0
    d, usual = case.distribution(np.where(is_idle, 0, 1.0)), case.distribution()
    for values in (d.mean(), d.std(), d.quantile([0.001, 0.999]), d.sample(9, 0), d.cdf_below(0)):
        assert_array_equal(values[is_idle], 0)
    assert_allclose(d.cdf(0)[is_idle], 1)
    assert_allclose(d.log_prob(0)[is_idle], 0, atol=1e-12)
    assert_allclose(d.crps(2)[is_idle], 2)
    for measure in (lambda own: own.quantile([0.1, 0.6]), lambda own: own.crps(2), lambda own: own.cdf(4)):
        assert_allclose(measure(d)[~is_idle], measure(usual)[~is_idle], rtol=1e-5)


@pytest.mark.parametrize("name", ["gaussian", "lognormal", "gamma"])
def test_the_chance_of_a_zero_is_raised_to_the_power_of_the_exposure(name, make_case):
    case = make_case(name, "zero", rows=len(EXPOSURE))
    assert_allclose(case.distribution(EXPOSURE).weights[:, -1], case.weights[:, -1] ** EXPOSURE, rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "exposed"),
    [
        ("gaussian", lambda m, v, e: stats.norm(e * m, (e * v) ** 0.5)),
        ("lognormal", lambda m, v, e: stats.lognorm(v**0.5, scale=e * m * np.exp(-v / 2))),
        ("poisson", lambda m, v, e: stats.poisson(e * m)),
        ("negative_binomial", lambda m, v, e: stats.nbinom(1 / v, 1 / (1 + e * m * v))),
    ],
)
def test_each_familys_distribution_under_an_exposure(name, exposed, make_case):
    case = make_case(name, rows=len(EXPOSURE), k=1)
    d, expected = case.distribution(EXPOSURE), exposed(case.means[:, 0], case.spreads[:, 0], EXPOSURE)
    assert_allclose(d.std(), expected.std(), rtol=1e-6)
    for level in (0.05, 0.9):
        assert_allclose(d.quantile(level), expected.ppf(level), rtol=1e-6)
