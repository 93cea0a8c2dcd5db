"""One set of checks for every family, with piles, bounds and whole numbers, against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mnam.families.distribution import Distribution

VALUES = [-np.inf, -2.0, -1e-9, 0.0, 0.4, 2.999, 3.0, 6.5, 7.0, 13.9, 14.0, 30.0, np.inf]
LEVELS = [1e-4, 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1 - 1e-4]


def repeated(case, row, times):
    return Distribution(case.mixture()[torch.full((times,), row)])


def test_all_probability_adds_up_to_one(case):
    support = case.support
    for row, oracle in enumerate(case.oracles):
        t, weights = oracle.nodes()
        atoms = np.unique([y for y in (*support.piles, support.low, support.high) if np.isfinite(y)])
        if oracle.is_whole:
            atoms, weights = np.unique(np.floor(t)), 0 * weights
        values, weights = np.r_[t, atoms], np.r_[weights, np.ones(len(atoms))]
        assert weights @ np.exp(repeated(case, row, len(values)).log_prob(values)) == pytest.approx(
            1, abs=1e-6
        )


def test_the_cdf_includes_a_values_own_probability_and_the_cdf_below_does_not(case):
    d, oracles = case.distribution(), case.oracles
    for y in VALUES:
        assert_allclose(d.cdf(y), [own.cdf(y)[0] for own in oracles], atol=1e-9, err_msg=y)
    for y in VALUES[1:-1]:
        assert_allclose(d.cdf_below(y), [own.cdf(y - 1e-12)[0] for own in oracles], atol=1e-9, err_msg=y)


def test_log_probability_and_posterior(case):
    d, oracles = case.distribution(), case.oracles
    for y in case.targets():
        joint = np.array([own.joint(y) for own in oracles])
        assert_allclose(np.exp(d.log_prob(y)), joint.sum(axis=1), rtol=1e-8, atol=1e-11, err_msg=y)
        # Far in a tail, the oracle's difference of two CDFs has too few digits to divide by.
        assert_allclose(d.posterior(y) * joint.sum(axis=1, keepdims=True), joint, rtol=1e-7, atol=1e-11)


def test_what_cannot_happen_has_no_probability(case):
    d, oracle = case.distribution(), case.oracles[0]
    is_bounded = case.likelihood.family.link == "log" or case.support.low > -np.inf
    for y, is_impossible in {-1.0: is_bounded, 5.5: oracle.is_whole, 15.0: case.support.high < 15}.items():
        assert (np.isneginf(d.log_prob(y)) == is_impossible).all(), y


def test_means_and_deviations(case):
    """They allow for piles, a floor and a cap, and leave out rounding and `least`."""
    d, oracles = case.distribution(), case.with_support(half=0, rounds=False, least=None).oracles
    means, stds = np.array([own.moments() for own in oracles]).transpose(1, 0, 2)
    assert_allclose(d.weights, case.weights, rtol=1e-12)
    assert_allclose(d.means, means, rtol=1e-6, atol=1e-9)
    assert_allclose(d.stds, stds, rtol=1e-6, atol=1e-5)
    mean = (case.weights * means).sum(axis=1)
    assert_allclose(d.mean(), mean, rtol=1e-6)
    assert_allclose(d.std() ** 2, (case.weights * (stds**2 + means**2)).sum(axis=1) - mean**2, rtol=1e-5)


def test_a_quantile_is_the_least_value_whose_cdf_reaches_the_level(case):
    for found, oracle in zip(case.distribution().quantile(LEVELS), case.oracles, strict=True):
        assert (oracle.cdf(found) >= np.array(LEVELS) - 1e-7).all()
        assert (oracle.cdf(found - 1e-4) < LEVELS).all()
        assert not (oracle.is_whole and (found % 1).any())


def test_a_level_within_a_pile_gives_exactly_its_value(case):
    one, oracle = repeated(case, 0, 1), case.oracles[0]
    marks = [y for y in case.targets() if oracle.cdf(y) - oracle.cdf(y - 1e-9) > 1e-6]
    assert marks or not (case.support.piles or oracle.is_whole)
    for y in marks:
        low, high = oracle.cdf([y - 1e-9, y])
        assert_array_equal(one.quantile(low + (high - low) * np.array([0.001, 0.5, 0.999])), [[y] * 3])


def test_samples_follow_the_distribution_and_repeat(case):
    d = case.distribution()
    draws = d.sample(4000, random_state=0)
    assert_array_equal(draws, d.sample(4000, random_state=0))
    for own, oracle in zip(draws, case.oracles, strict=True):
        assert_allclose((own[:, None] <= VALUES).mean(axis=0), oracle.cdf(VALUES), atol=0.03)
        assert not (oracle.is_whole and (own % 1).any())


def test_crps_is_the_integral_of_its_definition(case):
    d, oracles = case.distribution(), case.oracles
    for y in (-2.0, 0.0, 3.0, 9.0 if case.support.rounds else 8.6, 14.0, 60.0):
        assert_allclose(d.crps(y), [own.crps(y) for own in oracles], rtol=2e-3, err_msg=y)


def test_single_precision_agrees_with_double(case):
    single, double = case.mixture(dtype=torch.float32), case.mixture()
    assert_allclose(single.mean(), double.mean(), rtol=1e-5)
    assert_allclose(single.variance(), double.variance(), rtol=1e-4)
    for value in case.targets():
        y = torch.full((len(case.means),), value, dtype=torch.float64)
        for method in ("nll", "cdf", "posterior"):
            found = getattr(single, method)(y.float())
            assert found.dtype == torch.float32
            assert_allclose(found, getattr(double, method)(y), rtol=1e-4, atol=1e-4, err_msg=(method, value))
    assert_allclose(single.crps(y.float(), 16), double.crps(y, 16), rtol=1e-4)


def test_the_loss_has_the_gradient_of_its_finite_differences(case):
    modes = case.with_support(rounds=False).mixture()[torch.zeros(len(case.targets()), dtype=torch.long)]
    target = torch.tensor(case.targets(), dtype=torch.float64)

    def loss(*parameters):
        own = replace(modes, parameters=parameters)
        return (own.log_weights - own.losses(target)).logsumexp(dim=1)

    assert torch.autograd.gradcheck(
        loss, [x.clone().requires_grad_() for x in modes.parameters], fast_mode=True
    )


def test_a_table_without_rows(case):
    empty = repeated(case, 0, 0)
    found = empty.mean(), empty.std(), empty.cdf(1), empty.log_prob(1), empty.crps(1), empty.quantile(0.5)
    assert {x.shape for x in found} == {(0,)} and empty.sample(3).shape == (0, 3)


@settings(max_examples=4)
@given(seed=st.integers(0, 999), k=st.integers(1, 5), size=st.sampled_from([0.01, 0.3, 1.0, 1e4]))
def test_invariants_hold_for_modes_of_any_size(kind, make_case, seed, k, size):
    case = make_case(*kind, seed=seed, rows=5, k=k, size=size)
    d, support = case.distribution(), case.support
    quantiles, draws = d.quantile([0.05, 0.5, 0.95]), d.sample(20, seed)
    assert (np.diff(quantiles) >= 0).all() and (d.cdf(quantiles[:, 1]) >= 0.5 - 1e-6).all()
    assert (d.cdf_below(quantiles[:, 1]) <= 0.5 + 1e-6).all()
    for values in (quantiles, draws, d.mean()):
        assert support.low <= values.min() and values.max() <= support.high
    assert np.isfinite(d.log_prob(draws[:, 0])).all() and np.isfinite(d.std()).all()
    assert_allclose(d.posterior(draws[:, 0]).sum(axis=1), 1)
    assert (d.crps(draws[:, 0]) >= 0).all()
