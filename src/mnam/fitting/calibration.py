"""Setting the glass box's spread, so that its 90% interval holds 90% of new rows."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from mnam.fitting.findings import Sample
from mnam.fitting.out_of_bag import OutOfBag
from mnam.model.tables import Tables
from mnam.training.task import Task

FACTORS = np.geomspace(0.28, 2.5, 12).tolist()
SMALL_TABLE_ROWS = 7
FAR_WIDER, MILD = 25, 0.85


def widening(clean: OutOfBag, task: Task) -> float:
    """By what factor the deviations that the glass box has from the pool are too small."""
    # Stopping on a handful of rows flatters the members, and out-of-bag rows cannot show it.
    return _pools_miss(clean, task.floor) * (1 + SMALL_TABLE_ROWS / len(task))


def widened(box: Tables, factor: float, floor: float, sample: Sample) -> Tables:
    """With all variance above the floor scaled by the factor's square.

    The factor is measured on the typical row. A mode far wider than that row's owes little of its spread to
    the members' disagreement, and is narrowed only mildly.
    """
    modes = box.modes(sample.rows)
    served = modes.posterior(sample.target)[0] * sample.weights
    usual = (served * modes.variances[0]).sum(dim=1) / served.sum(dim=1).clamp(min=1e-9)
    is_wide = usual > FAR_WIDER * usual[served.argmax(dim=0)].median()
    squares = torch.where(is_wide, max(factor, MILD), factor) ** 2
    values = box.values.clone()
    variances = values[..., box.k : 2 * box.k]
    variances *= squares
    variances[0] += floor * (1 - squares)
    return replace(box, values=values)


def _pools_miss(clean: OutOfBag, floor: float) -> float:
    """By what factor the deviations of a large pool are too small, judged by its 90% interval.

    A member's spread already includes its own error, so a pool, which averages that error away and
    adds it to its spread, is too wide. No row is clean for the whole pool: the miss is measured for
    pools of one and of two members, and carried on to many, in 1 / members. Only the part beyond
    chance counts.
    """
    if clean.modes.means.shape[1] < 2 * clean.k:
        return 1.0
    parts = (clean.modes.weights(), clean.modes.means - clean.target, clean.modes.variances.sqrt())
    weights, misses, stds = (x[0, : 2 * clean.k].unflatten(0, (2, -1)) for x in parts)
    # A row that is expected on a point mass is inside any interval, and would hide the others' misses.
    on_spike = (weights * (stds.square() < 1.5 * floor)).sum(dim=(0, 1)) > weights.sum(dim=(0, 1)) / 2
    paired = (weights[1].sum(dim=0) > 0) & ~on_spike
    if not paired.any():
        return 1.0
    weights, z = (weights / weights.sum(dim=1, keepdim=True))[..., paired], (-misses / stds)[..., paired]
    row_weights = clean.weights[paired]
    levels = [(weights * torch.special.ndtr(z / factor)).sum(dim=1) for factor in FACTORS]
    one = _calibrating([_tail(own.flatten(), row_weights.repeat(2)) for own in levels])
    two = _calibrating([_tail(own.mean(dim=0), row_weights) for own in levels])
    rows = float(row_weights.sum() ** 2 / row_weights.square().sum())
    # The step from two members to many is at most a modest narrowing, and anything else is noise.
    miss = np.log(two * np.clip(two / one, 0.8, 1))
    return float(np.exp(np.sign(miss) * max(abs(miss) - 2 / rows**0.5, 0)))


def _calibrating(tails: list[float]) -> float:
    """The factor at which the tail, which falls as the factor rises, is as it should be."""
    return float(np.exp(np.interp(0, np.maximum.accumulate(-np.log(tails)), np.log(FACTORS))))


def _tail(levels: Tensor, weights: Tensor) -> float:
    """The mean of the 85th to 95th percentiles of |z|, over what a calibrated CDF's `levels` would give."""
    percentiles = torch.linspace(0.85, 0.95, 11)
    z, order = torch.special.ndtri(levels.clamp(1e-6, 1 - 1e-6)).abs().sort()
    at = torch.searchsorted(weights[order].cumsum(0), percentiles * weights.sum()).clamp(max=len(z) - 1)
    return max(float(z[at].mean() / torch.special.ndtri((1 + percentiles) / 2).mean()), 1e-3)
