"""The predictive distribution that users hold: one mixture per row, in NumPy and the target's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mnam.errors import InputError
from mnam.families.crps import NODES
from mnam.families.gaussian import Gaussian
from mnam.families.isolation import isolated
from mnam.families.mixture import Mixture
from mnam.families.support import Support

BLOCK_CELLS = 2**17
MANY_COMPONENTS = 32
"""A pool of so many modes has a smooth CDF, which needs fewer nodes."""


@dataclass(frozen=True, repr=False)
class Distribution:
    """`weights`, `means` and `stds` are each component's probability, mean and deviation: (rows, components).

    `mixture` has one member, in double precision. Methods work through blocks of rows.
    """

    mixture: Mixture

    @classmethod
    @isolated
    def of_gaussians(
        cls, weights: ArrayLike, means: ArrayLike, stds: ArrayLike, support: Support | None = None
    ) -> "Distribution":
        """From arrays that broadcast to (rows, components)."""
        arrays = np.broadcast_arrays(weights, means, stds)
        odds, centres, spreads = (torch.tensor(x.T, dtype=torch.float64)[None] for x in arrays)
        return cls(Mixture(Gaussian(), (centres, spreads**2), odds.log(), support or Support()))

    @classmethod
    @isolated
    def joined(cls, blocks: list["Distribution"]) -> "Distribution":
        return cls(Mixture.joined([block.mixture for block in blocks]))

    def __len__(self) -> int:
        return self.mixture.log_weights.shape[2]

    def __repr__(self) -> str:
        return f"Distribution({self.mixture.family.name}, rows={len(self)}, components={self._components})"

    @cached_property
    @isolated
    def weights(self) -> np.ndarray:
        return self.mixture.weights[0].numpy().T

    @cached_property
    @isolated
    def means(self) -> np.ndarray:
        return self.mixture.means[0].numpy().T

    @cached_property
    @isolated
    def stds(self) -> np.ndarray:
        return self.mixture.variances[0].sqrt().numpy().T

    @isolated
    def mean(self) -> np.ndarray:
        support = self.mixture.support
        return np.einsum("rc,rc->r", self.weights, self.means).clip(support.low, support.high)

    @isolated
    def std(self) -> np.ndarray:
        return self.mixture.variance()[0].sqrt().numpy()

    @isolated
    def log_prob(self, y: ArrayLike) -> np.ndarray:
        """At one value, or one per row: of its probability if it has one, and else of the density."""

        def log_prob(modes: Mixture, y: Tensor) -> Tensor:
            return (-modes.nll(y)[0]).masked_fill(~modes.can_have(y), -torch.inf)

        return self._per_row(log_prob, y)

    @isolated
    def cdf(self, y: ArrayLike) -> np.ndarray:
        """P(Y <= y), for one value or one per row."""
        high = self.mixture.support.high
        return self._per_row(lambda modes, y: modes.cdf(y)[0].masked_fill(y >= high, 1), y).clip(0, 1)

    @isolated
    def cdf_below(self, y: ArrayLike) -> np.ndarray:
        """P(Y < y). It is less than `cdf` only at a value that has a probability of its own."""
        return self.cdf(np.nextafter(np.asarray(y, dtype=float), -np.inf))

    @isolated
    def crps(self, y: ArrayLike) -> np.ndarray:
        """The continuous ranked probability score. docs/metrics.md gives its accuracy."""
        nodes = NODES // 4 if self._components > MANY_COMPONENTS else NODES
        return self._per_row(lambda modes, y: modes.crps(y, nodes)[0], y)

    @isolated
    def quantile(self, q: ArrayLike) -> np.ndarray:
        """The least value whose CDF reaches the level: (rows,) for one, or (rows, levels) for a list."""
        levels = np.asarray(q, dtype=float)
        if not ((levels > 0) & (levels < 1)).all():
            raise InputError(f"A quantile must lie between 0 and 1, and {levels} does not.")
        columns = [self._per_row(partial(_quantile, level), 0.0) for level in levels.ravel().tolist()]
        return np.stack(columns, axis=1).reshape(len(self), *levels.shape)

    @isolated
    def sample(self, n: int = 1, random_state: int | np.random.Generator | None = None) -> np.ndarray:
        """`n` draws for each row: (rows, n)."""
        return self.mixture.sample(n, np.random.default_rng(random_state)).numpy()

    @isolated
    def posterior(self, y: ArrayLike) -> np.ndarray:
        """The probability of each component once the target is known: (rows, components)."""
        return self._per_row(lambda modes, y: modes.posterior(y)[0].T, y)

    @property
    def _components(self) -> int:
        return self.mixture.log_weights.shape[1]

    def _per_row(self, function: Callable[[Mixture, Tensor], Tensor], y: ArrayLike) -> np.ndarray:
        values = np.asarray(y, dtype=float).ravel()
        if len(values) not in (1, len(self)):
            raise InputError(f"Give one value, or one for each of the {len(self)} rows, not {len(values)}.")
        targets, size = torch.tensor(values).expand(len(self)), max(BLOCK_CELLS // self._components, 1)
        blocks = (slice(start, start + size) for start in range(0, max(len(self), 1), size))
        return torch.cat([function(self.mixture[rows], targets[rows]) for rows in blocks]).numpy()


def _quantile(level: float, modes: Mixture, _: Tensor) -> Tensor:
    return modes.quantile(level)
