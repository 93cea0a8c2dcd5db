"""What a family must say about one mode, and what follows from that unless it knows a quicker way."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from mnam.families.links import LINKS, Identity
from mnam.families.numerics import TINY
from mnam.families.quantiles import bisected

if TYPE_CHECKING:
    from mnam.families.mixture import Mixture

STOPPING_NODES = 12
"""Stopping compares averages over many rows, so each row's CRPS can be rough."""


class Family(ABC):
    """The distribution of the target within one mode.

    Each of `parameters` is a sum of one curve per term. "mean" is the link of the mode's mean, which the
    methods call `location`. "variance" is positive, and is a variance on the link's scale. Methods take
    the target or a threshold, and then the parameters in this order. All are tensors that broadcast.
    """

    name = "own"
    link = "identity"
    parameters: tuple[str, ...] = ("mean", "variance")
    is_discrete = False
    """Whether it is a distribution on 0, 1, 2, ..., whose `log_prob` is that of a probability."""
    takes = "any number"
    """What `can_have` accepts, in words for an error."""
    fits_spread = True
    """Whether training learns the variance. If not, it is measured out of bag afterwards."""

    has_own_variance = True
    """Whether the variance describes the rows' noise. If not, it is zero but for doubt about the mean."""

    @abstractmethod
    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        """The log-density at `y`. Training follows its gradient."""

    @abstractmethod
    def cdf(self, y: Tensor, *parameters: Tensor) -> Tensor:
        """P(Y <= y), for any real `y`."""

    @abstractmethod
    def variance(self, *parameters: Tensor) -> Tensor:
        """The variance of the target itself."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, *parameters: np.ndarray) -> np.ndarray:
        """One draw for each element."""

    def can_have(self, target: np.ndarray) -> np.ndarray:
        """Which values are possible. If zero is not, rows of zero go to a point mass."""
        return np.isfinite(target)

    @property
    def link_function(self) -> Identity:
        """The link's functions."""
        return LINKS[self.link]

    @property
    def has_variance_curves(self) -> bool:
        return self.has_own_variance and "variance" in self.parameters

    def mean(self, *parameters: Tensor) -> Tensor:
        return self.link_function.inverse(parameters[0])

    def noise(self, *parameters: Tensor) -> Tensor:
        """The variance of one observation on the link's scale."""
        return self.variance(*parameters) / self.link_function.slope(self.mean(*parameters)).square().clamp(
            min=TINY
        )

    def first_guesses(self, target: np.ndarray, exposure: np.ndarray | float) -> np.ndarray:
        """What each row alone says of the location. Modes start at quantiles of these."""
        return self.link_function.of(target / exposure)

    def standardisation(self, guesses: np.ndarray) -> tuple[float, float]:
        """The centre and scale of the location. The network learns (location - centre) / scale."""
        centre = float(guesses.mean())
        return centre, float(guesses.std()) or max(abs(centre), 1.0) * 1e-6

    def score(self, modes: "Mixture", target: Tensor) -> Tensor:
        """What members stop on: positive, and least for the true distribution. (members, rows).

        CRPS, unlike NLL, is not ruled by a few outlying rows.
        """
        return modes.crps(target, STOPPING_NODES)

    def loss(self, y: Tensor, *parameters: Tensor) -> Tensor:
        """What training minimises for a row that this mode serves."""
        return -self.log_prob(y, *parameters)

    def nat(self, mean_loss: Tensor) -> Tensor | float:
        """How much of the loss is worth one nat, so that a penalty's strength means the same for all."""
        return 1.0

    def quantile(self, levels: Tensor, weights: Tensor, *parameters: Tensor) -> Tensor:
        """Of a mixture of such modes. `levels` and the result are (rows,), and the rest (k, rows)."""
        return bisected(self, levels, weights, parameters)
