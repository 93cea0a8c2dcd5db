"""The predictive distribution that users hold: one Gaussian mixture per row, in the target's units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mnam.errors import InputError
from mnam.model.modes import LOG_2PI, Modes

BLOCK_CELLS = 2**17
QUANTILE_TOLERANCE = 1e-7
"""In standard normal units of probability, so it is as strict in the tails as at the median."""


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
            return (modes.log_weights.exp() * _normal_cdf((y - modes.means) / modes.variances.sqrt())).sum(1)[
                0
            ]

        return self._per_row(cdf, y).clip(0, 1)

    def crps(self, y: ArrayLike) -> np.ndarray:
        """The continuous ranked probability score, in closed form, to a relative 1e-5."""

        def crps(modes: Modes, y: Tensor) -> Tensor:
            # Single precision halves the time of the sum over pairs, and is enough once a row is centred.
            centre, unit = modes.mean(), (modes.log_weights.exp() * modes.variances).sum(1).sqrt()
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


def _normal_cdf(z: Tensor) -> Tensor:
    return 0.5 * torch.erfc(z * -(0.5**0.5))


def _quantile(modes: Modes, level: float) -> Tensor:
    """Newton's method on the probit of the CDF, which is a straight line for one Gaussian.

    Each row's root is kept in a bracket, and a step that leaves it or gains too little is a bisection.
    """
    # The upper tail is solved as the lower tail of the mirror image, where probabilities keep their digits.
    sign = -1.0 if level > 0.5 else 1.0
    goal = torch.special.ndtri(torch.tensor(min(level, 1 - level), dtype=torch.float64))
    weights, means, stds = modes.log_weights[0].exp(), sign * modes.means[0], modes.variances[0].sqrt()
    own = means + goal * stds
    low, high, x = own.amin(0), own.amax(0), (weights * own).sum(0)
    result, rows, last_step = torch.empty_like(x), torch.arange(len(x)), 2 * (high - low)
    for _ in range(200):
        z = (x - means) / stds
        probit = torch.special.ndtri((weights * _normal_cdf(z)).sum(0).clamp(1e-300, 1 - 1e-16))
        density = (weights / stds * (-0.5 * (z * z + LOG_2PI)).clamp(min=-700).exp()).sum(0)
        step = (probit - goal) * (-0.5 * (probit * probit + LOG_2PI)).exp() / density
        low, high = torch.where(probit < goal, x, low), torch.where(probit < goal, high, x)
        is_safe = (x - step >= low) & (x - step <= high) & (2 * step.abs() <= last_step)
        following = torch.where(is_safe, x - step, (low + high) / 2)
        is_open = ((probit - goal).abs() > QUANTILE_TOLERANCE) & (following != x)
        result[rows] = x
        last_step, x = (following - x).abs(), torch.where(is_open, following, x)
        if 2 * is_open.sum() <= len(x):
            keep = is_open.nonzero()[:, 0]
            if not len(keep):
                break
            state = (rows, x, low, high, last_step, weights, means, stds)
            rows, x, low, high, last_step, weights, means, stds = (t[..., keep] for t in state)
    return sign * result
