"""Moving intercepts until the training rows' total, and their share on each pile, are predicted right."""

from collections.abc import Callable

import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.model.tables import Tables
from mnam.training.task import Task

BLOCK_CELLS = 2**18
SLOPE_ROWS = 2048
NUDGE = 0.02
LAST_STEP = 0.02
"""After mending a miss this small, in logs or in the target's deviations, the rest needs no second look."""
MOST_ROUNDS = 12
MOST_SHARE = 4.0
"""No mode moves more than this many times as far as the average one."""


def balanced(tables: Tables, task: Task, predictor: Callable[[Tables], Tables]) -> Tables:
    """Newton's method. The misses are those of all rows, and the slopes those of a few.

    `predictor` gives the tables that predict, from those that are moved.
    """
    few = torch.arange(0, len(task), len(task) // SLOPE_ROWS + 1)
    blocks = torch.arange(len(task)).split(max(BLOCK_CELLS // (tables.members * tables.k), SLOPE_ROWS))
    piles = tables.likelihood.support.piles
    outcomes = torch.stack([task.target, *(task.target == pile for pile in piles)]).double()
    actual = _linked(outcomes @ task.weights.double() / task.weights.sum(), task)
    shares = _shares(tables, task, few)

    def predicted(moved: Tables, parts: tuple[Tensor, ...]) -> Tensor:
        model, weights = predictor(moved), [task.weights[rows].double() for rows in parts]
        sums = (
            _expected(model.modes(task.place(rows))) @ own for rows, own in zip(parts, weights, strict=True)
        )
        return _linked(sum(sums) / torch.cat(weights).sum(), task)

    for _ in range(MOST_ROUNDS):
        miss, start = actual - predicted(tables, blocks), predicted(tables, (few,))
        nudged = [predicted(_moved(tables, shares, step), (few,)) for step in NUDGE * torch.eye(len(miss))]
        slopes = (torch.stack(nudged, dim=1) - start[:, None]) / NUDGE
        # Where other modes' tails fill a pile, its own mode has no say, and a plain solve would fling it far.
        step = torch.linalg.solve(slopes.T @ slopes + 1e-4 * torch.eye(len(miss)), slopes.T @ miss)
        tables = _moved(tables, shares, step.nan_to_num().clamp(-1, 1).float())
        if miss.abs().max() < LAST_STEP:
            break
    return tables


def _expected(modes: Mixture) -> Tensor:
    """The pool's mean and its probability of each pile: (1 + piles, rows)."""
    found, half = [modes.mean()], modes.support.half
    for pile in modes.support.piles:
        low, high = torch.tensor([pile - half, pile + half])
        found.append(modes.cdf(high) - modes.cdf(low.nextafter(low - 1)))
    return torch.stack(found).mean(dim=1).double()


def _linked(averages: Tensor, task: Task) -> Tensor:
    """On the scales along which they move almost in a straight line."""
    likelihood = task.likelihood
    location = float(likelihood.family.link_function.of(averages[0].numpy())) / likelihood.scale
    return torch.cat([averages.new_tensor([location]), averages[1:].logit(eps=1e-9)])


def _shares(tables: Tables, task: Task, rows: Tensor) -> Tensor:
    """How far each mode moves, so that the likelihood loses least: narrow modes hardly do. (members, k)."""
    modes = tables.modes(task.place(rows))
    family, weights = modes.family, modes.weights * task.weights[rows] * ~tables.is_point[..., None]
    pull = (weights * family.link_function.slope(modes.means)).sum(dim=2)
    shares = pull / (weights / family.noise(*modes.parameters)).sum(dim=2).clamp(min=1e-12)
    return (shares * pull.sum() / (shares * pull).sum()).nan_to_num().clamp(max=MOST_SHARE)


def _moved(tables: Tables, shares: Tensor, step: Tensor) -> Tables:
    tables = tables.copied()
    tables.columns["mean"][0] += step[0] * shares
    for pile, rise in enumerate(step[1:]):
        tables.log_prior[tables.piles == pile] += rise
    return tables
