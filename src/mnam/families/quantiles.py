"""Solving a mixture's CDF for a level. Levels and results are (rows,), and all else (k, rows)."""

import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from mnam.families.numerics import fast_exp

if TYPE_CHECKING:
    from mnam.families.family import Family

TOLERANCE = 1e-7
"""In log-odds, so it is as strict in the tails as at the median."""
LAST_STEP = 3e-4
"""A step this small, in log-odds and in the narrowest mode's deviations, leaves an error of its square."""
MOST_STEPS = 200


def bisected(family: "Family", levels: Tensor, weights: Tensor, parameters: tuple[Tensor, ...]) -> Tensor:
    """The least value whose CDF reaches the level, from the bracket that Cantelli's inequality gives."""
    means = family.mean(*parameters)
    mean = (weights * means).sum(dim=0)
    std = (weights * (family.variance(*parameters) + (means - mean).square())).sum(dim=0).sqrt()
    odds = (levels / (1 - levels)).sqrt()
    low, high = mean - std / odds, mean + std * odds
    if family.is_discrete:
        low, high = (low.ceil() - 1).clamp(min=-1), high.ceil()
    rows = torch.arange(len(mean))
    for _ in range(MOST_STEPS):
        middle = (low[rows] + high[rows]) / 2
        middle = middle.floor() if family.is_discrete else middle
        is_open = (middle > low[rows]) & (high[rows] - middle > 1e-11 * middle.abs())
        rows, middle = rows[is_open], middle[is_open]
        if not len(rows):
            break
        cdf = (weights[:, rows] * family.cdf(middle, *(x[:, rows] for x in parameters))).sum(dim=0)
        is_reached = cdf >= levels[rows]
        high[rows[is_reached]], low[rows[~is_reached]] = middle[is_reached], middle[~is_reached]
    return high


def of_normals(levels: Tensor, weights: Tensor, means: Tensor, stds: Tensor) -> Tensor:
    """Newton's method on the log-odds of the CDF, which are nearly a straight line for one Gaussian.

    Each row's root is kept in a bracket, and a step that leaves it or gains too little is a bisection.
    """
    # The upper tail is solved as the lower tail of the mirror image, where probabilities keep their digits.
    sign, tail = 1 - 2 * (levels > 0.5).to(levels), torch.minimum(levels, 1 - levels)
    means, against = sign * means, (1 - tail) / tail
    own = torch.addcmul(means, torch.special.ndtri(tail), stds)
    low, high, x = own.amin(0), own.amax(0), (weights * own).sum(0)
    result, rows, last_step = torch.empty_like(x), torch.arange(len(x)), 2 * (high - low)
    halves, rates, short = weights / 2, 0.5**0.5 / stds, LAST_STEP * stds.amin(0)
    peaks = weights * rates / math.pi**0.5
    for _ in range(MOST_STEPS):
        z = (means - x) * rates
        cdf = (halves * z.erfc()).sum(0).clamp(1e-300, 1 - 1e-16)
        density = (peaks * fast_exp((-z * z).clamp(min=-700))).sum(0)
        miss = (cdf * against / (1 - cdf)).log()
        step, is_below = miss * cdf * (1 - cdf) / density, miss < 0
        low, high = torch.where(is_below, x, low), torch.where(is_below, high, x)
        newton, length = x - step, step.abs()
        is_last = (length <= short) & (miss.abs() <= LAST_STEP)
        is_safe = (newton >= low) & (newton <= high) & (2 * length <= last_step)
        following = torch.where(is_safe | is_last, newton, (low + high) / 2)
        is_found = miss.abs() <= TOLERANCE
        following = torch.where(is_found & ~is_last, x, following)
        is_open = ~(is_found | is_last) & (following != x)
        last_step, x = (following - x).abs(), following
        if 2 * is_open.sum() <= len(x):
            result.index_copy_(0, rows, x)
            if not len(keep := is_open.nonzero()[:, 0]):
                break
            state = (rows, x, low, high, last_step, short, halves, peaks, means, rates, against)
            rows, x, low, high, last_step, short, halves, peaks, means, rates, against = (
                t.index_select(-1, keep) for t in state
            )
    return sign * result.index_copy_(0, rows, x)
