"""Which mode a member gives up, on rows from two groups around 0 and 10."""

import math

import pytest
import torch
from torch.testing import assert_close

from mnam.families.gaussian import Gaussian
from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.families.numerics import IMPOSSIBLE, is_possible
from mnam.families.support import Support
from mnam.training.pruning import merge_cheapest, merge_costs
from mnam.training.task import Validation

ROWS = 200
TARGET = torch.randn(ROWS, generator=torch.Generator().manual_seed(0)) + 10 * (torch.arange(ROWS) % 2)
VALIDATION = Validation(None, TARGET[None, None], torch.full((1, ROWS), 1 / ROWS))


def mixture(means, log_prior, pile=None):
    """Modes of deviation 1. With a `pile`, the last is a point mass on it."""
    piles = torch.tensor([[ORDINARY] * (len(means) - 1) + [ORDINARY if pile is None else 0]])
    likelihood = Likelihood(Gaussian(), support=Support(() if pile is None else (pile,)))
    means = torch.tensor(means)[None, :, None].expand(-1, -1, ROWS)
    log_weights = log_prior.log_softmax(dim=1)[..., None].expand_as(means)
    return likelihood.mixture((means, torch.ones_like(means)), log_weights, piles)


def merged(means, required=True, free_below=-math.inf, pile=None, spike=False, times=1):
    log_prior = torch.zeros(1, len(means))
    for _ in range(times):
        modes, required_of, spike_of = mixture(means, log_prior, pile), *torch.tensor([[required], [spike]])
        merge_cheapest(log_prior, modes, VALIDATION, required_of, free_below, spike_of)
    return log_prior[0]


def test_a_merges_cost_is_the_rise_in_the_nll():
    means, everything = [0.0, 1.0, 10.0, 9.5], torch.ones(1, 4, dtype=torch.bool)
    before = mixture(means, torch.zeros(1, 4))
    costs = merge_costs(before, VALIDATION, everything)[0]
    for gone, heir in [(0, 1), (1, 0), (1, 2), (2, 3), (3, 0)]:
        log_prior = torch.zeros(1, 4)
        log_prior[0, gone], log_prior[0, heir] = IMPOSSIBLE, math.log(2)
        rise = (mixture(means, log_prior).nll(TARGET) - before.nll(TARGET)).mean()
        assert float(costs[gone, heir]) == pytest.approx(float(rise), abs=1e-4)
    assert costs.diagonal().isinf().all()


def test_the_worse_of_two_twins_goes_and_its_probability_to_where_it_is_lacking():
    assert_close(merged([1.0, 10.0, 0.0]).softmax(dim=0), torch.tensor([0, 2 / 3, 1 / 3]))


def test_unless_a_merge_is_required_only_a_nearly_free_one_happens():
    assert is_possible(merged([0.0, 10.0], required=False, free_below=0.01)).all()
    assert is_possible(merged([0.0, 10.0, 0.05], required=False, free_below=0.01)).sum() == 2
    assert is_possible(merged([0.0, 10.0])).sum() == 1


@pytest.mark.parametrize("kept", [{"pile": 50.0}, {"spike": True}], ids=str)
def test_an_unused_point_mass_or_spike_stays_and_so_does_one_other_mode(kept):
    assert not is_possible(merged([0.0, 10.0, 50.0]))[2]
    active = is_possible(merged([0.0, 10.0, 50.0], times=3, **kept))
    assert active[2] and active.sum() == 2
