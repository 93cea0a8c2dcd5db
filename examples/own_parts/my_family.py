"""A family for mnam. docs/extending.md explains it."""

import numpy as np
import torch
from torch import Tensor

from mnam.families import Family


class Gamma(Family):
    """Amounts with the mean exp(location), and the variance spread x mean^2."""

    name = "gamma"
    link = "log"
    takes = "amounts of 0 or more"

    def can_have(self, target: np.ndarray) -> np.ndarray:
        return target > 0

    def log_prob(self, y: Tensor, location: Tensor, spread: Tensor) -> Tensor:
        # Rows of zero go to a point mass, and need only a finite value here.
        gamma = torch.distributions.Gamma(1 / spread, (-location).exp() / spread, validate_args=False)
        return gamma.log_prob(y.clamp(min=1e-30))

    def cdf(self, y: Tensor, location: Tensor, spread: Tensor) -> Tensor:
        return torch.special.gammainc(1 / spread, y.clamp(min=0) * (-location).exp() / spread)

    def variance(self, location: Tensor, spread: Tensor) -> Tensor:
        return spread * (2 * location).exp()

    def sample(self, rng: np.random.Generator, location: np.ndarray, spread: np.ndarray) -> np.ndarray:
        return rng.gamma(1 / spread, spread * np.exp(location))
