"""Predictions for training rows from only those members that never trained on them."""

from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.families.numerics import IMPOSSIBLE
from mnam.model.tables import Tables
from mnam.training.task import Task

MOST_ROWS = 16_384
MOST_MEMBERS = 4
NODES = 16


@dataclass(frozen=True)
class OutOfBag:
    """Each row's own small pool, as one member with k modes from each. `weights` sum to 1."""

    modes: Mixture
    k: int
    rows: Tensor
    target: Tensor
    weights: Tensor

    def row_crps(self) -> Tensor:
        return self.modes.crps(self.target, NODES)[0]

    def crps(self) -> float:
        return float(self.row_crps() @ self.weights)

    def error(self, power: int) -> float:
        """The mean absolute (1) or squared (2) error of the mean."""
        return float((self.modes.mean()[0] - self.target).abs() ** power @ self.weights)


def out_of_bag(tables: Tables, task: Task, members: Tensor) -> OutOfBag:
    """`members` are the task's numbers for the members of `tables`."""
    held_out = task.held_out[members]
    rows, weights = task.thinned(held_out.any(dim=0).nonzero()[:, 0], MOST_ROWS)
    is_clean, which = (
        held_out[:, rows].float().topk(min(int(held_out[:, rows].sum(0).max()), MOST_MEMBERS), dim=0)
    )
    log_share = (is_clean / is_clean.sum(dim=0)).log().clamp(min=IMPOSSIBLE)
    blocks = []
    for block in torch.arange(len(rows)).split(2048):
        index = which[:, None, block].expand(-1, tables.k, -1)
        own = tables.modes(task.place(rows[block])).mapped(partial(torch.gather, dim=0, index=index))
        own = replace(own, log_weights=own.log_weights + log_share[:, None, block])
        blocks.append(own.mapped(lambda x: x.flatten(0, 1)[None]))
    return OutOfBag(Mixture.joined(blocks), tables.k, rows, task.target[rows], weights)


def with_measured_spread(tables: Tables, task: Task, members: Tensor) -> Tables:
    """If its family fits no spread, a model gets its out-of-bag residuals', the same for every row."""
    if task.likelihood.family.fits_spread:
        return tables
    tables, clean = tables.copied(), out_of_bag(tables, task, members)
    if task.exposure is None:
        variance = clean.error(2)
    else:
        variance = clean.error(2) / float(task.exposure.mean()) / task.likelihood.scale**2
    tables.values[..., 1:] = 0
    tables.columns["variance"][0] = max(variance, task.likelihood.floor)
    return tables
