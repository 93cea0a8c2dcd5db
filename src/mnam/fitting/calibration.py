"""Setting the glass box's spread, so that its 90% interval holds 90% of new rows."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.fitting.findings import Sample
from mnam.fitting.out_of_bag import OutOfBag
from mnam.model.tables import Tables
from mnam.training.task import Task

FACTORS = np.geomspace(0.28, 2.5, 12).tolist()
FLATTERY_ROWS = 8
FAR_WIDER, MILD = 25, 0.85
MOST_COUNTS = 3000
"""Rows of counts to measure on. Their CDF is a hundred times as slow as a Gaussian's."""


def flattery(rows: float) -> float:
    """How much larger errors are than they look out of bag, when members stopped on so few rows."""
    return 1 + FLATTERY_ROWS / rows


def widening(clean: OutOfBag, task: Task) -> float:
    """By what factor the deviations that the glass box has from the pool are too small."""
    if not task.likelihood.family.has_variance_curves:
        return 1.0
    least = task.likelihood.floor * task.likelihood.scale**2
    miss, allowance = _pools_miss(clean, least), flattery(task.effective_rows)
    # The same flattery would pass for a pool that is too wide.
    return max(miss, min(miss * allowance**3, 1)) * allowance


def widened(box: Tables, factor: float, sample: Sample) -> Tables:
    """With all variance above the floor scaled by the factor's square.

    The factor is measured on the typical row. A mode far wider than that row's owes little of its spread to
    the members' disagreement, and is narrowed only mildly.
    """
    if factor == 1:
        return box
    box, modes, is_ordinary = box.copied(), box.modes(sample.rows), ~box.is_point[0]
    served = modes.posterior(sample.target)[0] * sample.weights
    usual = (served * modes.parameters[1][0]).sum(dim=1) / served.sum(dim=1).clamp(min=1e-9)
    likeliest = served.argmax(dim=0)
    is_wide = usual > FAR_WIDER * usual[likeliest[is_ordinary[likeliest]]].median()
    squares = torch.where(is_wide, max(factor, MILD), factor) ** 2
    variances = box.columns["variance"]
    variances *= squares
    variances[0] += box.likelihood.floor * (1 - squares)
    return box


def _pools_miss(clean: OutOfBag, least_variance: float) -> float:
    """By what factor the deviations of a large pool are too small, judged by its 90% interval.

    A member's spread already includes its own error, so a pool, which averages that error away and
    adds it to its spread, is too wide. No row is clean for the whole pool: the miss is measured for
    pools of one and of two members, and carried on to many, in 1 / members. Only the part beyond
    chance counts.
    """
    if clean.modes.log_weights.shape[1] < 2 * clean.k:
        return 1.0
    pair = clean.modes.mapped(lambda x: x[0, : 2 * clean.k].unflatten(0, (2, -1)))
    is_paired = pair.weights[1].sum(dim=0) > 0
    pair = replace(pair, log_weights=pair.log_weights.log_softmax(dim=1))
    rows = (is_paired & _tells_of_spread(pair, clean.target, least_variance)).nonzero()[:, 0]
    if not len(rows):
        return 1.0
    rows = rows[:: len(rows) // MOST_COUNTS + 1] if pair.family.is_discrete else rows
    pair, target, weights = pair[rows], clean.target[rows], clean.weights[rows]
    found = [_below(pair, target, factor) for factor in FACTORS]
    one = _calibrating([_tail((below / total).flatten(), weights.repeat(2)) for below, total in found])
    two = _calibrating([_tail(below.sum(dim=0) / total.sum(dim=0), weights) for below, total in found])
    count = float(weights.sum() ** 2 / weights.square().sum())
    # The step from two members to many is at most a modest narrowing, and anything else is noise.
    miss = np.log(two * np.clip(two / one, 0.8, 1))
    return float(np.exp(np.sign(miss) * max(abs(miss) - 2 / count**0.5, 0)))


def _tells_of_spread(pair: Mixture, target: Tensor, least_variance: float) -> Tensor:
    """The rows whose place in their distribution depends on the variance curves: (rows,).

    A row on a pile, or expected on a spike, is inside any interval and would hide the others' misses. So
    would a small count, whose spread is mostly the Poisson's own.
    """
    location, variance = pair.parameters
    doubled = pair.family.variance(location, 2 * variance) / pair.family.variance(location, variance)
    is_idle = pair.or_points(((variance < 1.5 * least_variance) | (doubled < 1.5)).float(), torch.zeros_like)
    return ((pair.weights * is_idle).sum(dim=(0, 1)) <= 1) & ~torch.isin(
        target, target.new_tensor(pair.support.masses)
    )


def _below(pair: Mixture, target: Tensor, factor: float) -> tuple[Tensor, Tensor]:
    """Each member's probability off the piles, below the target and in all, at this many deviations."""
    family, support, parameters = (
        pair.family,
        pair.support,
        (pair.parameters[0], pair.parameters[1] * factor**2),
    )
    weights = pair.or_points(pair.weights, torch.zeros_like)
    below = family.cdf(target, *parameters)
    if family.is_discrete:
        # A count lies anywhere within its own step of the CDF.
        within = torch.rand(len(target), generator=torch.Generator().manual_seed(0))
        below = below - within * family.log_prob(target, *parameters).exp()
    low, high = (
        default if bound is None else family.cdf(target.new_tensor(bound), *parameters)
        for bound, default in ((support.floor, 0.0), (support.cap, 1.0))
    )
    return (weights * (below - low)).sum(dim=1), (weights * (high - low)).sum(dim=1) + 1e-12


def _calibrating(tails: list[float]) -> float:
    """The factor at which the tail, which falls as the factor rises, is as it should be."""
    return float(np.exp(np.interp(0, np.maximum.accumulate(-np.log(tails)), np.log(FACTORS))))


def _tail(levels: Tensor, weights: Tensor) -> float:
    """The mean of the 85th to 95th percentiles of |z|, over what a calibrated CDF's `levels` would give."""
    percentiles = torch.linspace(0.85, 0.95, 11)
    z, order = torch.special.ndtri(levels.clamp(1e-6, 1 - 1e-6)).abs().sort()
    at = torch.searchsorted(weights[order].cumsum(0), percentiles * weights.sum()).clamp(max=len(z) - 1)
    return max(float(z[at].mean() / torch.special.ndtri((1 + percentiles) / 2).mean()), 1e-3)
