"""Moving intercepts until the training rows' total, and their share on each pile, are predicted right."""

from collections.abc import Callable

import torch
from torch import Tensor

from mnam.families.mixture import Mixture
from mnam.families.numerics import TINY
from mnam.model.tables import Tables
from mnam.training.task import Task

BLOCK_CELLS = 2**18
SLOPE_ROWS = 2048
NUDGE = 0.05
TOLERANCE = 5e-4
"""What a step may be expected to leave of a miss, in logs or in the target's deviations."""
MOST_ROUNDS = 20


def balanced(tables: Tables, task: Task, predictor: Callable[[Tables], Tables]) -> Tables:
    """Newton's method. The misses are those of all rows, and the slopes those of a few.

    `predictor` gives the tables that predict, from those that are moved.
    """
    few = torch.arange(0, len(task), len(task) // SLOPE_ROWS + 1)
    blocks = torch.arange(len(task)).split(max(BLOCK_CELLS // (tables.members * tables.k), SLOPE_ROWS))
    piles = tables.likelihood.support.piles
    outcomes = torch.stack([task.target, *(task.target == pile for pile in piles)]).double()
    actual = _linked(outcomes @ task.weights.double() / task.weights.sum(), task)
    direction = _direction(tables, task, few)
    # No step moves any intercept by more than 1.
    limits = torch.tensor([1 / max(float(direction.abs().max()), 1), *[1.0] * len(piles)])

    def predicted(moved: Tables, parts: tuple[Tensor, ...]) -> Tensor:
        model, weights = predictor(moved), [task.weights[rows].double() for rows in parts]
        sums = (
            _expected(model.modes(task.place(rows))) @ own for rows, own in zip(parts, weights, strict=True)
        )
        return _linked(sum(sums) / torch.cat(weights).sum(), task)

    for _ in range(MOST_ROUNDS):
        miss, start = actual - predicted(tables, blocks), predicted(tables, (few,))
        nudged = [predicted(_moved(tables, direction, step), (few,)) for step in torch.diag(NUDGE * limits)]
        slopes = (torch.stack(nudged, dim=1) - start[:, None]) / (NUDGE * limits)
        # Where other modes' tails fill a pile, its own mode has no say, and a plain solve would fling it far.
        step = torch.linalg.solve(slopes.T @ slopes + 1e-4 * torch.eye(len(miss)), slopes.T @ miss)
        step = step.nan_to_num().float().clamp(-limits, limits)
        tables = _moved(tables, direction, step)
        if miss.abs().max() * (NUDGE + (step / limits).abs().max()) < TOLERANCE:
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


def _direction(tables: Tables, task: Task, rows: Tensor) -> Tensor:
    """How to move each mode's mean and log-odds, (2, members, k), to raise the linked total by about 1.

    Each moves by its pull on the total over its Fisher information, which costs the least likelihood.
    So a narrow mode stays where it is, and a doubtful gate gives way.
    """
    modes, scale = tables.modes(task.place(rows)), task.likelihood.scale
    family, weights = modes.family, modes.weights * task.weights[rows] * ~tables.is_point[..., None]
    mean, ordinary = modes.mean(), modes.or_points(modes.weights, torch.zeros_like)
    usual = (ordinary * modes.means).sum(dim=1, keepdim=True) / ordinary.sum(dim=1, keepdim=True).clamp(
        min=TINY
    )
    pulls, information = (
        torch.stack([(weights * x).sum(dim=2) for x in pair])
        for pair in (
            (scale * family.link_function.slope(modes.means), modes.means - usual),
            (scale**2 / family.noise(*modes.parameters), 1 - modes.weights),
        )
    )
    # One row's worth of information more, so that a mode with next to no rows is not flung far.
    moves = (pulls / (information + 1)).nan_to_num()
    unit = scale * (family.link_function.slope(mean) * task.weights[rows]).expand_as(mean).sum()
    return moves * unit / (moves * pulls).sum().clamp(min=TINY)


def _moved(tables: Tables, direction: Tensor, step: Tensor) -> Tables:
    tables = tables.copied()
    tables.columns["mean"][0] += step[0] * direction[0]
    tables.log_prior.add_(step[0] * direction[1])
    for pile, rise in enumerate(step[1:]):
        tables.log_prior[tables.piles == pile] += rise
    return tables
