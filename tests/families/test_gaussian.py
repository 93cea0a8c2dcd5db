import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from mnam.errors import InputError
from mnam.families import distribution
from mnam.families.distribution import Distribution


def random_mixture(seed, k=4, rows=7, unit=1.0, origin=0.0):
    """Modes up to a hundred times narrower than their neighbours, and one that has no weight."""
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.full(k, 0.5), rows)
    weights[0] = np.eye(k)[0]
    means, stds = rng.normal(0, 5, (rows, k)), 10 ** rng.uniform(-1.5, 0.5, (rows, k))
    return Distribution.of_gaussians(weights, origin + unit * means, unit * stds), origin + unit * rng.normal(
        0, 5, rows
    )


cases = st.builds(
    random_mixture, st.integers(0, 999), st.integers(1, 40), unit=st.sampled_from([1e-6, 1.0, 1e6])
) | st.builds(random_mixture, st.integers(0, 999), origin=st.just(1e6))


@given(cases)
def test_density_cdf_and_posterior_match_scipy(case):
    d, y = case
    with np.errstate(divide="ignore"):
        joint = np.log(d.weights) + stats.norm.logpdf(y[:, None], d.means, d.stds)
    assert_allclose(d.log_prob(y), special.logsumexp(joint, axis=1), rtol=1e-9)
    assert_allclose(d.cdf(y), (d.weights * stats.norm.cdf(y[:, None], d.means, d.stds)).sum(1), atol=1e-12)
    assert_allclose(d.posterior(y), special.softmax(joint, axis=1), atol=1e-9)


@given(cases)
def test_crps_matches_scoringrules(case):
    d, y = case
    assert_allclose(d.crps(y), scoringrules.crps_mixnorm(y, d.means, d.stds, d.weights), rtol=1e-5)


def test_crps_holds_its_tolerance_beside_a_rare_and_distant_mode():
    d = Distribution.of_gaussians(np.array([[0.99, 0.01]]), np.array([[0.0, 1e3]]), np.array([[1e-2, 1e-2]]))
    assert_allclose(
        d.crps(0.0), scoringrules.crps_mixnorm(np.zeros(1), d.means, d.stds, d.weights), rtol=1e-5
    )


@given(cases, st.sampled_from([1e-9, 0.001, 0.05, 0.5, 0.77, 1 - 1e-9]))
def test_quantiles_invert_the_cdf_in_both_tails(case, level):
    d, _ = case
    z = (d.quantile(level)[:, None] - d.means) / d.stds
    tail = (d.weights * stats.norm.cdf(z if level <= 0.5 else -z)).sum(axis=1)
    assert_allclose(stats.norm.ppf(tail), stats.norm.ppf(min(level, 1 - level)), atol=1.1e-7)


def test_the_density_integrates_to_one_and_gives_the_mean_and_deviation():
    d, _ = random_mixture(0)
    grid = np.linspace(-40, 40, 20_001)
    for row in range(len(d)):
        repeated = Distribution.of_gaussians(
            *(np.tile(x[row], (len(grid), 1)) for x in (d.weights, d.means, d.stds))
        )
        density, centred = np.exp(repeated.log_prob(grid)), grid - d.mean()[row]
        moments = [integrate.trapezoid(density * centred**power, grid) for power in range(3)]
        assert moments == pytest.approx([1, 0, d.std()[row] ** 2], abs=1e-7)


def test_samples_follow_the_distribution_and_repeat():
    d, _ = random_mixture(1)
    draws = d.sample(4000, random_state=0)
    assert draws.shape == (7, 4000) and np.array_equal(draws, d.sample(4000, random_state=0))
    pit = (d.weights[:, None] * stats.norm.cdf(draws[..., None], d.means[:, None], d.stds[:, None])).sum(2)
    assert stats.kstest(pit.ravel(), "uniform").pvalue > 0.01


def test_blocks_of_rows_change_nothing(monkeypatch):
    d, y = random_mixture(2, rows=50)
    whole = d.crps(y), d.cdf(y), d.quantile([0.1, 0.9]), d.posterior(y)
    monkeypatch.setattr(distribution, "BLOCK_CELLS", 30)
    for found, expected in zip(
        (d.crps(y), d.cdf(y), d.quantile([0.1, 0.9]), d.posterior(y)), whole, strict=True
    ):
        assert_allclose(found, expected, rtol=1e-5)


def test_the_ends_and_a_table_without_rows():
    d, empty = (Distribution.of_gaussians(1.0, np.zeros((rows, 1)), 1.0) for rows in (2, 0))
    assert d.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert (empty.quantile([0.1, 0.5]).shape, empty.crps(0).shape, empty.sample(3).shape) == (
        (0, 2),
        (0,),
        (0, 3),
    )


@pytest.mark.parametrize(
    "call", [lambda d: d.quantile(1), lambda d: d.quantile(np.nan), lambda d: d.cdf([1, 2])]
)
def test_a_bad_argument_is_refused(call):
    with pytest.raises(InputError):
        call(random_mixture(0)[0])
