"""Predictions for training rows from only those members that never trained on them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mnam.families.mixture import PRUNED, Modes
from mnam.model.tables import Tables
from mnam.training.task import Task

MOST_ROWS = 16_384
MOST_MEMBERS = 4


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
