"""Predictions for training rows from only those members that never trained on them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mnam.model.modes import PRUNED, Modes
from mnam.model.tables import Tables
from mnam.training.task import Task

MOST_ROWS = 16_384
MOST_MEMBERS = 4
FACTORS = np.geomspace(0.42, 2.5, 10).tolist()


@dataclass(frozen=True)
class OutOfBag:
    """Each row's own small pool, as one member with k modes from each. `weights` (rows,) sum to 1."""

    modes: Modes
    k: int
    target: Tensor
    weights: Tensor

    def crps(self) -> float:
        return float(self.modes.crps(self.target)[0] @ self.weights)

    def error(self, power: int) -> float:
        """The mean absolute (1) or squared (2) error of the mean."""
        return float((self.modes.mean()[0] - self.target).abs() ** power @ self.weights)

    def widening(self, floor: float) -> float:
        """By what factor the deviations of a large pool are too small, judged by its 90% interval.

        A member's spread already includes its own error, so a pool, which averages that error away and
        adds it to its spread, is too wide. No row is clean for the whole pool: the miss is measured for
        pools of one and of two members, and carried on to many, in 1 / members. Only the part beyond
        chance counts.
        """
        if self.modes.means.shape[1] < 2 * self.k:
            return 1.0
        parts = (self.modes.weights(), self.modes.means - self.target, self.modes.variances.sqrt())
        weights, misses, stds = (x[0, : 2 * self.k].unflatten(0, (2, -1)) for x in parts)
        # A row that is expected on a point mass is inside any interval, and would hide the others' misses.
        on_spike = (weights * (stds.square() < 1.5 * floor)).sum(dim=(0, 1)) > weights.sum(dim=(0, 1)) / 2
        paired = (weights[1].sum(dim=0) > 0) & ~on_spike
        if not paired.any():
            return 1.0
        weights, z = (weights / weights.sum(dim=1, keepdim=True))[..., paired], (-misses / stds)[..., paired]
        row_weights = self.weights[paired]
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


def out_of_bag(tables: Tables, task: Task, members: Tensor) -> OutOfBag:
    """`members` are the task's numbers for the members of `tables`."""
    held_out = task.held_out[members]
    rows = held_out.any(dim=0).nonzero()[:, 0]
    rows = rows[:: (len(rows) - 1) // MOST_ROWS + 1]
    is_clean, which = (
        held_out[:, rows].float().topk(min(int(held_out[:, rows].sum(0).max()), MOST_MEMBERS), dim=0)
    )
    log_share = (is_clean / is_clean.sum(dim=0)).log().clamp(min=PRUNED)
    blocks = []
    for block in torch.arange(len(rows)).split(2048):
        modes = tables.modes(task.place(rows[block]))
        index = which[:, None, block].expand(-1, tables.k, -1)
        means, variances, log_weights = (
            x.gather(0, index) for x in (modes.means, modes.variances, modes.log_weights)
        )
        blocks.append(torch.stack([means, variances, log_weights + log_share[:, None, block]]).flatten(1, 2))
    weights = task.weights[rows]
    return OutOfBag(
        Modes(*torch.cat(blocks, dim=2)[:, None]), tables.k, task.target[rows], weights / weights.sum()
    )
