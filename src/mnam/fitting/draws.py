"""What the glass box learns from: rows like the training rows, with targets drawn from the pool."""

from dataclasses import replace

import torch
from torch import Tensor

from mnam.families.mixture import Modes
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


def draws(ensemble: Tables, task: Task, rows: int, swaps: float, generator: torch.Generator) -> Task:
    """Training rows, picked by weight, in which on average `swaps` terms take another row's value.

    The swaps show the glass box what the pool does near the rows, which matters on a small table.
    """
    ladder = task.weights.double().cumsum(0)
    picks = torch.searchsorted(
        ladder, ladder[-1] * torch.rand(2, rows, generator=generator, dtype=ladder.dtype)
    )
    own, other = task.positions[picks]
    positions = torch.where(torch.rand(own.shape, generator=generator) * own.shape[1] < swaps, other, own)
    held_out = (torch.arange(rows) < min(rows // 20, 1024))[None]
    target, expected = torch.empty(2, rows)
    drawn = replace(
        task,
        positions=positions,
        target=target,
        expected=expected,
        weights=torch.ones(rows),
        held_out=held_out,
    )
    for start in range(0, rows, BLOCK):
        block = slice(start, start + BLOCK)
        modes = ensemble.modes(drawn.place(block))
        expected[block], target[block] = modes.mean().mean(dim=0), _sample(modes, generator)
    return drawn


def _sample(modes: Modes, generator: torch.Generator) -> Tensor:
    members, _, count = modes.means.shape
    member, row = torch.randint(members, (count,), generator=generator), torch.arange(count)
    mode = torch.multinomial(modes.log_weights[member, :, row].exp(), 1, generator=generator)[:, 0]
    noise = torch.randn(count, generator=generator)
    return modes.means[member, mode, row] + noise * modes.variances[member, mode, row].sqrt()
