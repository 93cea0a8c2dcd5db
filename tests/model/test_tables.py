from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from mnam.config.settings import GateSettings
from mnam.families.gaussian import Gaussian
from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.families.numerics import IMPOSSIBLE
from mnam.model.gates import build_gate
from mnam.model.lookup import lookup
from mnam.model.tables import Tables
from mnam.terms.axes import Knots
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement
from mnam.terms.term import Term

ENCODER = Encoder((Term("a", (Knots("a", knots=(0, 1, 2)),)), Term("b", (Knots("b", knots=(0, 1)),))))
ROWS = Placement.of(torch.tensor([[0.0, 2.0], [1.25, 0.5], [3.0, 1.75]]), ENCODER)


@pytest.fixture(params=["additive", "mlp"])
def tables(request):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        gate = build_gate(GateSettings(request.param, hidden=5), 2, 3)
        values, piles = torch.rand(8, 2, 6 + gate.latent), torch.full((2, 3), ORDINARY)
        return Tables(values, torch.zeros(2, 3), piles, gate, Likelihood(Gaussian()))


def stacked(modes):
    return torch.stack([modes.means, modes.variances, modes.log_weights])


def test_the_lookup_interpolates_and_has_the_right_gradient():
    table = torch.arange(16.0, dtype=torch.float64).view(8, 2).requires_grad_()
    assert_close(
        lookup(table, ROWS)[1], table[0] + 0.75 * table[2] + 0.25 * table[3] + (table[5] + table[6]) / 2
    )
    assert torch.autograd.gradcheck(lambda table: lookup(table, ROWS), table)


def test_the_lookups_gradient_reaches_the_end_of_a_long_table():
    table = torch.zeros(70_000, 1, requires_grad=True)
    lookup(
        table, Placement.of(torch.tensor([[69_997.5], [3.0]]), Encoder(ENCODER.terms[:1]))
    ).sum().backward()
    assert table.grad[[0, 4, 69_998, 69_999], 0].tolist() == [2, 1, 0.5, 0.5] and table.grad.sum() == 4


def test_members_on_rows_of_their_own(tables):
    own = torch.tensor([[0, 1], [2, 0]])
    found, everywhere = stacked(tables.own_modes(ROWS[own])), stacked(tables.modes(ROWS))
    for member in range(2):
        assert_close(found[:, member], everywhere[:, member][..., own[member]])


def test_reordering_twice_and_selecting_keep_each_members_mixture(tables):
    order = torch.tensor([[2, 0, 1], [1, 0, 2]])
    found = stacked(tables.reordered(order).reordered(order).select(torch.tensor([1, 0])).modes(ROWS))
    before = stacked(tables.modes(ROWS))
    assert_close(found[:, 0], before[:, 1])
    assert_close(found[:, 1], before[:, 0, [1, 2, 0]])


@pytest.mark.parametrize(("active", "k"), [([[1, 0, 1], [0, 1, 0]], 2), ([[0, 0, 1], [1, 0, 0]], 1)])
def test_dropping_pruned_modes_changes_no_density(tables, active, k):
    tables = replace(tables, log_prior=IMPOSSIBLE * (1.0 - torch.tensor(active)))
    smaller, target = tables.without_pruned(), torch.tensor([0.0, 1.0, 2.0])
    assert smaller.k == k
    assert_close(smaller.modes(ROWS).nll(target), tables.modes(ROWS).nll(target))
    assert k > 1 or smaller.averaged().modes(ROWS).means.shape == (1, 1, 3)


def test_the_pool_weighs_members_equally(tables):
    modes, target = tables.modes(ROWS), torch.tensor([0.0, 1.0, 2.0])
    assert_close((-modes.pooled().nll(target)[0]).exp(), (-modes.nll(target)).exp().mean(dim=0))
