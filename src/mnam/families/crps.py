"""A mixture's continuous ranked probability score: the integral over t of (F(t) - 1[t >= y])^2.

Each row takes the most exact way that is open to it: a sum over a few whole numbers, a closed form, or
quadrature. Targets are (members or 1, 1, rows), and scores (members, rows).
"""

import math
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from mnam.families.normal import NormalOnLink
from mnam.families.numerics import TINY, fast_exp

if TYPE_CHECKING:
    from mnam.families.mixture import Mixture

NODES = 128
NEGLIGIBLE = 3e-4
"""A tail with this probability adds its square, for each unit of its length."""
REACH = 8
"""Deviations from its mean, beyond which a mode's own tail is negligible."""
MOST_COUNT_CELLS, MOST_ROUNDED = 4096, 64
"""The most terms of a sum. A rounded target has a good approximation for when there would be more."""
CELLS = 2**19


def crps(modes: "Mixture", target: Tensor, nodes: int) -> Tensor:
    """Fewer `nodes` are quicker and less exact."""
    if not (modes.family.is_discrete or modes.support.rounds):
        return _continuous(modes, target, nodes)
    first, last = _window(modes)
    edges = (_count_edges(nodes) if modes.family.is_discrete else torch.arange(MOST_ROUNDED + 1)).to(first)
    needed = torch.searchsorted(edges, last - first + 1)
    # Rows that need about as many cells are summed together.
    sizes, is_wide = (2 ** (needed.log2() * 4).ceil().div(4)).ceil().long(), needed >= len(edges)
    scores = torch.empty_like(modes.log_weights[:, 0])
    for size in sizes[~is_wide].unique().tolist():
        alike = ((sizes == size) & ~is_wide).nonzero()[:, 0]
        for rows in alike.split(CELLS // (size * modes.weights.shape[1]) + 1):
            scores[:, rows] = _summed(modes[rows], target[..., rows], first[rows], edges[: size + 1])
    if is_wide.any():
        scores[:, is_wide] = _wide(modes[is_wide], target[..., is_wide], nodes)
    return scores


@cache
def _count_edges(nodes: int) -> Tensor:
    """Cells of one count each, and further up of an odd number that grows as a Poisson's deviation does."""
    edges = [0]
    for _ in range(MOST_COUNT_CELLS):
        edges.append(edges[-1] + 1 + 2 * int(4 * edges[-1] ** 0.5 / nodes))
    return torch.tensor(edges)


def _window(modes: "Mixture") -> tuple[Tensor, Tensor]:
    """The whole numbers between which each row's distribution lies, for all members: (rows,)."""
    ends = []
    for side in (-1, 1):
        reach, order = (side * modes.means + REACH * modes.variances.sqrt()).sort(dim=1, descending=True)
        counts = modes.weights.gather(1, order).cumsum(dim=1) > NEGLIGIBLE
        ends.append(side * (reach.masked_fill(~counts, -math.inf).amax(dim=(0, 1)).ceil() + 1))
    return torch.zeros_like(ends[0]) if modes.family.is_discrete else ends[0], ends[1]


def _summed(modes: "Mixture", target: Tensor, first: Tensor, edges: Tensor) -> Tensor:
    """Over cells of whole numbers from `first`. Within a wider cell than one, the CDF is a straight line."""
    starts, widths = edges[:-1, None, None], edges.diff()[:, None, None]
    if modes.family.is_discrete:
        middles = (starts + (widths - 1) / 2)[..., None]
        masses = fast_exp(modes.family.log_prob(middles, *modes.parameters))
        masses = modes.or_points(masses, lambda points: (points == middles).to(masses))
        masses = (masses * modes.weights).sum(dim=2) * widths
        cdf = masses.cumsum(dim=0) - masses * (widths - 1) / (2 * widths)
    else:
        cdf = torch.stack([modes.cdf(first + start) for start in edges[:-1]])
        masses = torch.zeros_like(cdf)
    y = target[:, 0] - first
    before = ((y - starts) / widths).clamp(0, 1)
    level = before * cdf.square() + (1 - before) * (1 - cdf).square()
    slope = masses.square() * (1 - widths**-2) / 12 - masses * before * (1 - before) * (widths > 1)
    return ((level + slope) * widths).sum(dim=0) + (y - edges[-1]).clamp(min=0) - y.clamp(max=0)


def _wide(modes: "Mixture", target: Tensor, nodes: int) -> Tensor:
    """Rounding takes f(y) / 12 off the score at a whole y, by the Euler-Maclaurin formula."""
    if modes.family.is_discrete:
        return _integrated(modes, target, nodes)
    smooth = replace(modes, support=replace(modes.support, rounds=False))
    density = fast_exp(modes.log_weights + modes.family.log_prob(target, *modes.parameters))
    density, part = modes.or_points(density, torch.zeros_like).sum(dim=1), target[:, 0] % 1
    return _continuous(smooth, target, nodes) + density * (part * (1 - part) - 1 / 12)


def _continuous(modes: "Mixture", target: Tensor, nodes: int) -> Tensor:
    family, support = modes.family, modes.support
    if not isinstance(family, NormalOnLink):
        return _integrated(modes, target, nodes)
    beyond = torch.zeros_like(modes.log_weights)
    for bound, whole in ((support.low, 0), (support.high, 1)):
        if math.isfinite(bound):
            beyond += (family.cdf(beyond.new_tensor(bound), *modes.parameters) - whole).abs()
    beyond = (modes.weights * modes.or_points(beyond, torch.zeros_like)).sum(dim=1)
    is_cut = (beyond > NEGLIGIBLE).any(dim=0)
    scores, free = torch.empty_like(beyond), modes[~is_cut] if is_cut.any() else modes
    scores[:, ~is_cut] = family.crps(target[..., ~is_cut], free.weights, *free.narrowed_to_points())
    if is_cut.any():
        scores[:, is_cut] = _integrated(modes[is_cut], target[..., is_cut], nodes)
    return scores


def _integrated(modes: "Mixture", target: Tensor, nodes: int) -> Tensor:
    """Gauss-Legendre on either side of the target, with the nodes closest together beside it.

    The distance from the target is s x / (1 - x) for x in (0, 1), where s is the modes' typical one.
    """
    support = modes.support
    low = max(support.low, 0.0) if modes.family.link == "log" else support.low
    y = target.clamp(low, support.high)
    apart = (modes.means - y).abs() + modes.variances.sqrt().minimum(modes.means.abs() + y.abs() + 1)
    typical = (modes.weights * apart).sum(dim=1, keepdim=True).clamp(min=TINY)
    score = (target - y).abs()[:, 0]
    # The CDF jumps at a pile, so a new stretch begins there.
    jumps = [pile for pile in support.piles if low < pile < support.high]
    for side, ends in ((-1, [*reversed(jumps), low]), (1, [*jumps, support.high])):
        start = y
        for end in ends:
            room = (side * (end - start)).clamp(min=0)
            last = 1 / (1 + typical / room)
            for node, weight in zip(*_legendre(nodes), strict=True):
                x = node * last
                missed = modes.cdf(start + side * typical * x / (1 - x)) - max(side, 0)
                score = score + missed.square() * (weight * last * typical / (1 - x).square())[:, 0]
            start = start + side * room
    return score


@cache
def _legendre(nodes: int) -> tuple[list[float], list[float]]:
    """Nodes and weights on (0, 1)."""
    x, weights = np.polynomial.legendre.leggauss(nodes)
    return ((x + 1) / 2).tolist(), (weights / 2).tolist()
