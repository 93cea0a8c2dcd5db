"""Each member's mixture on a batch of rows: the one mixture of training and prediction, for every family."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np
import torch
from torch import Tensor

from mnam.families.crps import NODES, crps
from mnam.families.family import Family
from mnam.families.normal import NormalOnLink
from mnam.families.numerics import IMPOSSIBLE, TINY, fast_exp
from mnam.families.support import Support

WIDE = 1e-4
"""Where a whole number's interval is under this many deviations, its probability is the density there."""


@dataclass(frozen=True)
class Mixture:
    """The family's `parameters` and the `log_weights` are each (members, k, rows).

    `points` broadcasts to that shape. It has the value of each mode that is a point mass, whose parameters
    mean nothing, and NaN for the others. A target is (rows,), or (members, 1, rows) when each member has
    rows of its own. Only `quantile` and `sample` are limited to one member.
    """

    family: Family
    parameters: tuple[Tensor, ...]
    log_weights: Tensor
    support: Support = field(default_factory=Support)
    points: Tensor | None = None

    def __getitem__(self, rows: Tensor | slice) -> "Mixture":
        return self.mapped(lambda x: x[..., rows])

    def mapped(self, change: Callable[[Tensor], Tensor]) -> "Mixture":
        """With the same change, such as a choice of rows or members, made to each of its tensors."""
        points = None if self.points is None else change(self.points.expand_as(self.log_weights))
        parameters = tuple(map(change, self.parameters))
        return replace(self, parameters=parameters, log_weights=change(self.log_weights), points=points)

    @classmethod
    def joined(cls, blocks: list["Mixture"]) -> "Mixture":
        """The rows of all the blocks."""
        parameters = tuple(torch.cat(own, dim=2) for own in zip(*(b.parameters for b in blocks), strict=True))
        log_weights = torch.cat([block.log_weights for block in blocks], dim=2)
        points = None
        if any(block.points is not None for block in blocks):
            blanks = ((block, torch.full_like(block.log_weights, torch.nan)) for block in blocks)
            points = torch.cat([block.or_points(blank, torch.clone) for block, blank in blanks], dim=2)
        return replace(blocks[0], parameters=parameters, log_weights=log_weights, points=points)

    def pooled(self) -> "Mixture":
        """The equal-weight pool of all members, as one member with all their modes."""
        pool = self.mapped(lambda x: x.flatten(0, 1)[None])
        return replace(pool, log_weights=pool.log_weights - math.log(len(self.log_weights)))

    @cached_property
    def weights(self) -> Tensor:
        return fast_exp(self.log_weights)

    @cached_property
    def means(self) -> Tensor:
        """Each mode's mean, with what lies beyond a floor or a cap moved onto it."""
        floor, cap = self.support.floor, self.support.cap
        means = self.family.mean(*self.parameters) if cap is None else cap - self._shortfall(cap, 1)
        means = means if floor is None else means + self._shortfall(floor, 1)
        return self.or_points(means, lambda points: points)

    @cached_property
    def variances(self) -> Tensor:
        return self.or_points(self._censored_variances(), torch.zeros_like)

    def mean(self) -> Tensor:
        """(members, rows)"""
        return (self.weights * self.means).sum(dim=1)

    def variance(self) -> Tensor:
        return (self.weights * (self.variances + (self.means - self.mean()[:, None]).square())).sum(dim=1)

    def can_have(self, y: Tensor) -> Tensor:
        """Which values lie where the distribution does."""
        support = self.support
        is_possible = torch.from_numpy(self.family.can_have(y.numpy()))
        if support.rounds:
            is_possible = (is_possible | torch.from_numpy(self.family.can_have(y.numpy() + 0.5))) & (
                y % 1 == 0
            )
        if self.points is not None:
            is_possible |= (self.points == y).any(dim=(0, 1))
        return is_possible & (y >= support.low) & (y <= support.high)

    def losses(self, target: Tensor) -> Tensor:
        """Each mode's loss, which but for NAM is its negative log-likelihood: (members, k, rows)."""
        return self._exact(self.family.loss(target, *self.parameters), target)

    def mode_nlls(self, target: Tensor) -> Tensor:
        """On a pile, a bound or a whole number this is of a probability, and elsewhere of a density."""
        found = -self.family.log_prob(target, *self.parameters)
        return self._exact(self._rounded(found, target) if self.support.rounds else found, target)

    def nll(self, target: Tensor) -> Tensor:
        """The mixture's negative log-likelihood: (members, rows)."""
        return -(self.log_weights - self.mode_nlls(target)).logsumexp(dim=1)

    def posterior(self, target: Tensor) -> Tensor:
        """The probability of each mode once the target is known (equation 2): (members, k, rows)."""
        return (self.log_weights - self.mode_nlls(target)).softmax(dim=1)

    def cdf(self, y: Tensor) -> Tensor:
        """P(Y <= y): (members, rows)."""
        support = self.support
        below = self.family.cdf(y.floor() + 0.5 if support.rounds else y, *self.parameters)
        if support.cap is not None or support.low > -math.inf:
            below = below.masked_fill(y >= support.high, 1).masked_fill(y < support.low, 0)
        return (self.weights * self.or_points(below, lambda points: (points <= y).to(below))).sum(dim=1)

    def crps(self, target: Tensor, nodes: int = NODES) -> Tensor:
        """The integral over t of (F(t) - 1[t >= y])^2: (members, rows)."""
        return crps(self, target if target.dim() == 3 else target[None, None], nodes)

    def quantile(self, level: float) -> Tensor:
        """The least value whose CDF reaches the level: (rows,)."""
        weights, parameters = self.weights[0], [x[0] for x in self.parameters]
        levels = torch.full_like(weights[0], level)
        if self.points is None:
            return self.support.snapped(self.family.quantile(levels, weights, *parameters))
        # The points that lie below the quantile use up part of the level. The other modes give the rest.
        points = self.points[0].expand_as(weights)
        own = torch.where(points.isnan(), weights + TINY, 0)
        found, used = torch.full_like(levels, math.nan), torch.zeros_like(levels)
        for value in points[~points.isnan()].unique():
            mass = (weights * (points == value)).sum(dim=0)
            start = (own * self.family.cdf(value, *parameters)).sum(dim=0) + used
            found = torch.where((start < level) & (level <= start + mass), value, found)
            used = used + mass * (start < level)
        rows, total = found.isnan(), own.sum(dim=0)
        rest = ((level - used) / total).clamp(1e-300, 1 - 1e-16)
        found[rows] = self.family.quantile(rest[rows], *(x[:, rows] for x in (own / total, *parameters)))
        return self.support.snapped(found)

    def sample(self, n: int, rng: np.random.Generator) -> Tensor:
        """`n` draws for each row: (rows, n)."""
        ladder = self.weights[0].T.double().contiguous().cumsum(dim=1)
        levels = torch.from_numpy(rng.random((len(ladder), n))) * ladder[:, -1:]
        picks = torch.searchsorted(ladder, levels, right=True)
        picked = self.mapped(lambda x: x[0].T.gather(1, picks))
        draws = self.family.sample(rng, *(x.double().numpy() for x in picked.parameters))
        return self.support.snapped(picked.or_points(torch.from_numpy(draws), torch.Tensor.double))

    def narrowed_to_points(self) -> tuple[Tensor, ...]:
        """The parameters, with those of a point mass set to a mode of no width at its value."""
        family, (location, spread) = cast(NormalOnLink, self.family), self.parameters
        return self.or_points(location, family.linked), self.or_points(spread, lambda points: TINY)

    def or_points(self, ordinary: Tensor, of_points: Callable[[Tensor], Tensor | float]) -> Tensor:
        """Values for each mode, with those of a point mass replaced by a function of where it is."""
        if self.points is None:
            return ordinary
        return torch.where(self.points.isnan(), ordinary, of_points(self.points))

    def _shortfall(self, bound: float, power: int) -> Tensor:
        return cast(NormalOnLink, self.family).shortfall(bound, power, *self.parameters)

    def _censored_variances(self) -> Tensor:
        floor, cap = self.support.floor, self.support.cap
        if cap is None:
            variances = self.family.variance(*self.parameters)
            if floor is None:
                return variances
            square = (
                variances + (self.family.mean(*self.parameters) - floor).square() - self._shortfall(floor, 2)
            )
            return (square - (self.means - floor).square()).clamp(min=0)
        square = self._shortfall(cap, 2)
        if floor is not None:
            square = square - self._shortfall(floor, 2) - 2 * (cap - floor) * self._shortfall(floor, 1)
        return (square - (cap - self.means).square()).clamp(min=0)

    def _rounded(self, nlls: Tensor, target: Tensor) -> Tensor:
        """From the density at a whole number to the probability of all that rounds to it."""
        if not isinstance(self.family, NormalOnLink):
            precise = [x.double() for x in self.parameters]
            low, high = (self.family.cdf(target.double() + half, *precise) for half in (-0.5, 0.5))
            # A smaller difference has lost its digits.
            return torch.where(high - low > 1e-10, -(high - low).log().to(nlls), nlls)
        low, high = (self.family.z_score(target + half, *self.parameters) for half in (-0.5, 0.5))
        # In the mirror image of the upper tail, probabilities keep their digits.
        near, far = (
            torch.special.log_ndtr(z) for z in (torch.minimum(high, -low), torch.minimum(low, -high))
        )
        return torch.where(high - low > WIDE, -near - (-(far - near).expm1()).log(), nlls)

    def _exact(self, nlls: Tensor, target: Tensor) -> Tensor:
        """The modes' own negative log-likelihoods, put right on the piles and the bounds."""
        support = self.support
        for pile in () if support.rounds else support.piles:
            # A density gives a value no probability, unless draws are rounded to it.
            nlls = nlls - (math.log(2 * support.half) if support.half else IMPOSSIBLE) * (target == pile)
        for bound, side in ((support.low, 1), (support.high, -1)):
            if math.isfinite(bound) and (is_on := target == bound).any():
                rows = is_on.reshape(-1, is_on.shape[-1]).any(dim=0).nonzero()[:, 0]
                own = [x.index_select(2, rows) for x in self.parameters]
                z = cast(NormalOnLink, self.family).z_score(
                    nlls.new_tensor(bound + side * support.half), *own
                )
                # Further out, the gradient of the tail's logarithm is 0 / 0.
                tail = -torch.special.log_ndtr((side * z).clamp(min=-100))
                nlls = torch.where(is_on, nlls.index_copy(2, rows, tail), nlls)
        return self.or_points(nlls, lambda points: -IMPOSSIBLE * (points != target).to(nlls))
