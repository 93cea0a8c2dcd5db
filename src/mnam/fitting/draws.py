"""What the glass box learns from: rows like the training rows, with targets drawn from the pool."""

from dataclasses import replace

import numpy as np
import torch

from mnam.model.tables import Tables
from mnam.training.task import Task

BLOCK = 2048


def teachers(ensemble: Tables, task: Task) -> Tables:
    """The members, less any whose likelihood lags far behind, as it does when one has missed a mode.

    The pool shrugs such a member off, but a small model could cover its draws only by blurring a mode.
    """
    rows = torch.arange(0, len(task), len(task) // BLOCK + 1)
    weights = task.weights[rows] / task.weights[rows].sum()
    nll = ensemble.modes(task.place(rows)).nll(task.target[rows]).clamp(max=10) @ weights
    lag = nll - nll.median()
    return ensemble.select((lag <= 0.01 + 3 * lag.abs().median()).nonzero()[:, 0])


def draws(ensemble: Tables, task: Task, rows: int, swaps: float, rng: np.random.Generator) -> Task:
    """Training rows, picked by weight, in which on average `swaps` terms take another row's value.

    The swaps show the glass box what the pool does near the rows, which matters on a small table.
    """
    ladder = task.weights.double().cumsum(0)
    picks = torch.searchsorted(ladder, ladder[-1] * torch.from_numpy(rng.random((2, rows))))
    own, other = task.positions[picks]
    is_swapped = torch.from_numpy(rng.random(own.shape, np.float32)) * own.shape[1] < swaps
    target, expected = torch.empty(2, rows)
    drawn = replace(
        task,
        positions=torch.where(is_swapped, other, own),
        exposure=None if task.exposure is None else task.exposure[picks[0]],
        target=target,
        expected=expected,
        weights=torch.ones(rows),
        independent_rows=rows,
        usable=None,
        held_out=(torch.arange(rows) < min(rows // 20, 1024 * task.rarity))[None],
    )
    for start in range(0, rows, BLOCK):
        block = slice(start, start + BLOCK)
        modes = ensemble.modes(drawn.place(block))
        member = torch.from_numpy(rng.integers(ensemble.members, size=len(target[block])))
        one = modes.mapped(lambda x, member=member: x.gather(0, member.expand(1, ensemble.k, -1)))  # type: ignore[misc]
        expected[block], target[block] = modes.mean().mean(dim=0), one.sample(1, rng)[:, 0]
    return drawn
