"""The factor on the glass box's spread, measured on pools whose right factor is known."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.families.support import Support
from mnam.fitting.calibration import MILD, widened, widening
from mnam.fitting.findings import Sample
from mnam.fitting.out_of_bag import OutOfBag
from mnam.model.gates import AdditiveGate
from mnam.model.tables import Tables
from mnam.terms.placement import Placement
from mnam.training.task import Task

ROWS, LOCATION, SPREAD = 3000, 5.0, 0.1


def measured(family, too_small, zeros=0.0, members=2, rows=ROWS):
    """Members that agree, and whose deviation is `too_small` times less than the true one."""
    likelihood, k = Likelihood(family, support=Support((0.0,) if zeros else ())), 2 if zeros else 1

    def pool(spread):
        sums = [torch.full((members, k, rows), x) for x in (LOCATION, spread)][: len(family.parameters)]
        log_weights = torch.tensor([1 - zeros, zeros])[:k, None].log().expand(members, k, rows)
        piles = torch.tensor([[ORDINARY, 0][:k]])
        return likelihood.mixture(tuple(sums), log_weights, piles).pooled()

    target = pool(SPREAD).sample(1, np.random.default_rng(0))[:, 0].float()
    clean = OutOfBag(
        pool(SPREAD / too_small**2), k, torch.arange(rows), target, torch.full((rows,), 1 / rows)
    )
    return widening(clean, Task(None, likelihood, None, target, None, None))


@pytest.mark.parametrize("too_small", [0.6, 1.0, 1.6])
@pytest.mark.parametrize(
    ("name", "zeros"),
    [("gaussian", 0), ("lognormal", 0), ("lognormal", 0.6), ("negative_binomial", 0), ("gamma", 0.3)],
)
def test_the_factor_is_that_by_which_the_deviations_are_too_small(name, zeros, too_small, families):
    assert measured(families[name](), too_small, zeros) == pytest.approx(too_small, rel=0.1)


def test_a_miss_within_chance_is_ignored_and_a_small_table_is_widened(families):
    assert measured(families["gaussian"](), 1.05, rows=80) == pytest.approx(1.1)


def test_a_handful_of_rows_never_narrows(families):
    assert measured(families["gaussian"](), 0.3, rows=10) == pytest.approx(1.8)


def test_nothing_is_measured_without_a_variance_or_a_second_member(families):
    assert measured(families["poisson"](), 2) == 1
    assert measured(families["gaussian"](), 2, members=1) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("factor", "on_the_wide_mode"), [(1.5, 1.5), (0.5, MILD)])
def test_variance_above_the_floor_is_scaled_and_a_far_wider_mode_is_hardly_narrowed(
    factor, on_the_wide_mode, families
):
    floor, likelihood = 0.01, Likelihood(families["gaussian"](), floor=0.01)
    # Two means, two variances and two log-odds, for the intercept and for one level.
    values = torch.tensor([[0.0, 20, 0.05, 9, 2, 0], [1, 1, 0.05, 1, 0, 0]])[:, None]
    box = Tables(values, torch.zeros(1, 2), torch.full((1, 2), ORDINARY), AdditiveGate(2), likelihood)
    rows = Placement(torch.tensor([[0, 1]] * 4), torch.ones(4, 2))
    sample = Sample(rows, torch.tensor([1.0, 1, 1, 21]), torch.ones(4))
    before, after = box.modes(rows), widened(box, factor, sample).modes(rows)
    squares = torch.tensor([[factor], [on_the_wide_mode]]) ** 2
    assert_close(after.variances, floor + squares * (before.variances - floor))
    assert_close((after.means, after.log_weights), (before.means, before.log_weights))
