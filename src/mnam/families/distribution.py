"""The predictive distribution that users hold: one Gaussian mixture per row, in the target's units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mnam.errors import InputError
from mnam.families.mixture import Modes, fast_exp

BLOCK_CELLS = 2**17
QUANTILE_TOLERANCE = 1e-7
"""In log-odds, so it is as strict in the tails as at the median."""
LAST_STEP = 3e-4
"""A step this small, in log-odds and in the narrowest mode's deviations, leaves an error of its square."""


@dataclass(frozen=True)
class Mixture:
    """`weights`, `means` and `stds` are (rows, components). Methods work through blocks of rows."""

    weights: np.ndarray
    means: np.ndarray
    stds: np.ndarray

    @classmethod
    def gaussian(cls, means: np.ndarray, std: float) -> "Mixture":
        means = np.asarray(means, dtype=float).reshape(-1, 1)
        return cls(np.ones_like(means), means, np.full_like(means, std))

    @classmethod
    def joined(cls, blocks: list["Mixture"]) -> "Mixture":
        return cls(*map(np.concatenate, zip(*((b.weights, b.means, b.stds) for b in blocks), strict=True)))

    def __len__(self) -> int:
        return len(self.means)

    def mean(self) -> np.ndarray:
        return np.einsum("rc,rc->r", self.weights, self.means)

    def std(self) -> np.ndarray:
        spread = self.stds**2 + (self.means - self.mean()[:, None]) ** 2
        return np.sqrt(np.einsum("rc,rc->r", self.weights, spread))

    def log_prob(self, y: ArrayLike) -> np.ndarray:
        """The log-density at `y`: one value, or one per row."""
        return -self._per_row(lambda modes, y: modes.nll(y)[0], y)

    def cdf(self, y: ArrayLike) -> np.ndarray:
        """P(Y <= y), for one value or one per row."""

        def cdf(modes: Modes, y: Tensor) -> Tensor:
            below = ((modes.means - y) / (2 * modes.variances).sqrt()).erfc() / 2
            return (modes.weights() * below).sum(dim=1)[0]

        return self._per_row(cdf, y).clip(0, 1)

    def crps(self, y: ArrayLike) -> np.ndarray:
        """The continuous ranked probability score, in closed form, to a relative 1e-5."""

        def crps(modes: Modes, y: Tensor) -> Tensor:
            # Single precision halves the time of the sum over pairs, and is enough once a row is centred.
            centre, unit = modes.mean(), (modes.weights() * modes.variances).sum(1).sqrt()
            parts = ((modes.means - centre) / unit, modes.variances / unit**2, modes.log_weights)
            return (Modes(*(part.float() for part in parts)).crps(((y - centre) / unit).float()) * unit)[0]

        return self._per_row(crps, y)

    def quantile(self, q: ArrayLike) -> np.ndarray:
        """(rows,) for one level, or (rows, levels) for a list of them."""
        levels = np.asarray(q, dtype=float)
        if not ((levels > 0) & (levels < 1)).all():
            raise InputError(f"A quantile must lie between 0 and 1, and {levels} does not.")
        columns = [self._per_row(lambda modes, _, p=p: _quantile(modes, p), 0.0) for p in levels.ravel()]  # type: ignore[misc]
        return np.stack(columns, axis=1).reshape(len(self), *levels.shape)

    def sample(self, n: int = 1, random_state: int | np.random.Generator | None = None) -> np.ndarray:
        """`n` draws for each row: (rows, n)."""
        rng = np.random.default_rng(random_state)
        ladder, draws = torch.tensor(self.weights).contiguous().cumsum(1), rng.random((len(self), n))
        picks = torch.searchsorted(ladder, torch.from_numpy(draws) * ladder[:, -1:], right=True).numpy()
        means, stds = (np.take_along_axis(x, picks, axis=1) for x in (self.means, self.stds))
        return means + stds * rng.standard_normal(means.shape)

    def posterior(self, y: ArrayLike) -> np.ndarray:
        """The probability of each component once the target is known: (rows, components)."""
        return self._per_row(lambda modes, y: modes.posterior(y)[0].T, y)

    def _per_row(self, function: Callable[[Modes, Tensor], Tensor], y: ArrayLike) -> np.ndarray:
        values = np.asarray(y, dtype=float).ravel()
        if len(values) not in (1, len(self)):
            raise InputError(f"Give one value, or one for each of the {len(self)} rows, not {len(values)}.")
        targets = torch.tensor(values).expand(len(self))
        size, results = max(BLOCK_CELLS // self.means.shape[1], 1), []
        for start in range(0, max(len(self), 1), size):
            rows = slice(start, start + size)
            weights, means, stds = (
                torch.from_numpy(x[rows].T.copy())[None] for x in (self.weights, self.means, self.stds)
            )
            results.append(function(Modes(means, stds**2, weights.log()), targets[rows]))
        return torch.cat(results).numpy()


def _quantile(modes: Modes, level: float) -> Tensor:
    """Newton's method on the log-odds of the CDF, which are nearly a straight line for one Gaussian.

    Each row's root is kept in a bracket, and a step that leaves it or gains too little is a bisection.
    """
    # The upper tail is solved as the lower tail of the mirror image, where probabilities keep their digits.
    sign, tail = (-1.0, 1 - level) if level > 0.5 else (1.0, level)
    weights, means, stds = modes.weights()[0], sign * modes.means[0], modes.variances[0].sqrt()
    own = means + NormalDist().inv_cdf(tail) * stds
    low, high, x = own.amin(0), own.amax(0), (weights * own).sum(0)
    result, rows, last_step = torch.empty_like(x), torch.arange(len(x)), 2 * (high - low)
    halves, rates, short = weights / 2, 0.5**0.5 / stds, LAST_STEP * stds.amin(0)
    peaks = weights * rates / math.pi**0.5
    for _ in range(200):
        z = (means - x) * rates
        cdf = (halves * z.erfc()).sum(0).clamp(1e-300, 1 - 1e-16)
        density = (peaks * fast_exp((-z * z).clamp(min=-700))).sum(0)
        miss = (cdf * ((1 - tail) / tail) / (1 - cdf)).log()
        step, is_below = miss * cdf * (1 - cdf) / density, miss < 0
        low, high = torch.where(is_below, x, low), torch.where(is_below, high, x)
        newton, length = x - step, step.abs()
        is_last = (length <= short) & (miss.abs() <= LAST_STEP)
        is_safe = (newton >= low) & (newton <= high) & (2 * length <= last_step)
        following = torch.where(is_safe | is_last, newton, (low + high) / 2)
        is_found = miss.abs() <= QUANTILE_TOLERANCE
        following = torch.where(is_found & ~is_last, x, following)
        is_open = ~(is_found | is_last) & (following != x)
        last_step, x = (following - x).abs(), following
        if 2 * is_open.sum() <= len(x):
            result.index_copy_(0, rows, x)
            if not len(keep := is_open.nonzero()[:, 0]):
                break
            state = (rows, x, low, high, last_step, short, halves, peaks, means, rates)
            rows, x, low, high, last_step, short, halves, peaks, means, rates = (
                t.index_select(-1, keep) for t in state
            )
    return sign * result.index_copy_(0, rows, x)
