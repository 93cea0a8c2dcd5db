"""What the Gaussian and the lognormal share: on the link's scale, both are normal.

That gives them closed forms: for CRPS, and for a mode whose tail is folded into a cap or a zero.
"""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from mnam.families.family import Family
from mnam.families.numerics import normal_cdf
from mnam.families.quantiles import of_normals


class NormalOnLink(Family):
    """The parameters are `location` and `spread`, the normal's variance."""

    @abstractmethod
    def linked(self, y: Tensor) -> Tensor:
        """The target on the link's scale."""

    @abstractmethod
    def middle(self, location: Tensor, spread: Tensor) -> Tensor:
        """The normal's mean."""

    @abstractmethod
    def distance(self, first: tuple[Tensor, ...], second: tuple[Tensor, ...]) -> Tensor:
        """E|X - X'| for independent modes with these parameters."""

    @abstractmethod
    def shortfall(self, bound: float, power: int, *parameters: Tensor) -> Tensor:
        """E[max(bound - X, 0) ^ power], for a power of 1 or 2."""

    def cdf(self, y: Tensor, *parameters: Tensor) -> Tensor:
        return normal_cdf(self.z_score(y, *parameters))

    def z_score(self, y: Tensor, *parameters: Tensor) -> Tensor:
        return (self.linked(y) - self.middle(*parameters)) * parameters[1].rsqrt()

    def noise(self, *parameters: Tensor) -> Tensor:
        return parameters[1]

    def sample(self, rng: np.random.Generator, *parameters: np.ndarray) -> np.ndarray:
        location, spread = map(torch.from_numpy, parameters)
        noise = torch.from_numpy(rng.standard_normal(location.shape))
        return self.link_function.inverse(self.middle(location, spread) + spread.sqrt() * noise).numpy()

    def quantile(self, levels: Tensor, weights: Tensor, *parameters: Tensor) -> Tensor:
        return self.link_function.inverse(
            of_normals(levels, weights, self.middle(*parameters), parameters[1].sqrt())
        )

    def crps(self, y: Tensor, weights: Tensor, *parameters: Tensor) -> Tensor:
        """E|X - y| - E|X - X'| / 2 for a mixture (Grimit et al. 2006). Modes are the second axis."""
        to_target = self.distance(parameters, (self.linked(y), torch.zeros_like(y)))
        score = (weights * (to_target - weights * self.distance(parameters, parameters) / 2)).sum(dim=1)
        # Each pair once, a diagonal at a time, so that memory does not grow with the square of k.
        for gap in range(1, weights.shape[1]):
            later, earlier = (
                tuple(x[:, part] for x in parameters) for part in (slice(gap, None), slice(-gap))
            )
            score = score - (weights[:, gap:] * weights[:, :-gap] * self.distance(later, earlier)).sum(dim=1)
        return score
