"""Widening the levels whose rows fall outside their intervals far too often.

A few very noisy rows hardly move a member's loss, so it stops before it has their variance, and after it has
fitted their mean to noise.
"""

import torch
from scipy.stats import binom
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.fitting.calibration import flattery
from mnam.fitting.out_of_bag import OutOfBag
from mnam.model.tables import Tables
from mnam.training.task import Task

TAIL, TOO_OFTEN, CHANCE = 0.05, 0.2, 0.05
"""A level is mended if over a fifth of its rows lie in the tails, more than chance gives any level."""
CLIPPED_AT, CLIPPED_VARIANCE = 0.95, 0.913
"""Squared errors are clipped at this quantile, which leaves this much of a Gaussian's variance."""
BLOCK = 2048


def with_noisy_levels(tables: Tables, clean: OutOfBag, task: Task) -> Tables:
    """Such a level's variance is raised to the squared error that its rows have out of bag.

    Where most targets are zero, an interval says little, and the out-of-bag rows are no fair sample.
    """
    encoder = task.encoder
    terms = [index for index, term in enumerate(encoder.terms) if term.axis.levels]
    if not terms or "variance" not in tables.columns or task.rarity > 1:
        return tables
    pools = [tables.modes(task.place(rows)).pooled() for rows in clean.rows.split(BLOCK)]
    variance, is_outside = (
        torch.cat([pool.variance()[0] for pool in pools]),
        _is_outside(clean.modes, clean.target),
    )
    if tables.members == 1:
        # A glass box can be narrower than its teachers.
        is_outside |= _is_outside(Mixture.joined(pools), clean.target)
    mean, family = clean.modes.mean()[0], tables.likelihood.family
    tables, slopes = tables.copied(), family.link_function.slope(mean).square().expand_as(mean)
    allowed, squares = variance / slopes, (clean.target - mean).square() / slopes
    chance = CHANCE / sum(len(encoder.terms[index].axis.levels) for index in terms)
    for index in terms:
        levels = task.positions[clean.rows, index].long()
        rows, outside = levels.bincount(), levels.bincount(is_outside.float())
        is_unlikely = torch.from_numpy(binom.sf(outside - 1, rows, 2 * TAIL) < chance)
        for level in (is_unlikely & (outside > TOO_OFTEN * rows)).nonzero()[:, 0]:
            own = levels == level
            found = squares[own].clamp(max=squares[own].quantile(CLIPPED_AT)).mean() / CLIPPED_VARIANCE
            lacking = (found * flattery(int(own.sum())) ** 2 - allowed[own].mean()).clamp(min=0)
            allowed[own] += lacking
            lacking = lacking.log1p() if family.link == "log" else lacking
            row = encoder.rows(index).start + level
            tables.columns["variance"][row] += lacking / tables.likelihood.scale**2 * ~tables.is_point
    return tables


def _is_outside(pool: Mixture, target: Tensor) -> Tensor:
    return ((pool.cdf(target) < TAIL) | (pool.cdf(target.nextafter(target - 1)) > 1 - TAIL))[0]
