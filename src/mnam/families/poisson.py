"""Poisson modes, whose curves add up to the log of the mean count."""

import numpy as np
import torch
from torch import Tensor

from mnam.families.counts import Counts
from mnam.families.numerics import fast_exp


class Poisson(Counts):
    name = "poisson"
    parameters = ("mean",)

    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        (location,) = parameters
        return torch.addcmul(-(y + 1).lgamma(), y, location) - fast_exp(location)

    def cdf(self, y: Tensor, *parameters: Tensor) -> Tensor:
        from scipy.special import pdtr

        counts, mean = y.floor().clamp(0, 1e15), self.mean(*parameters)
        return torch.from_numpy(pdtr(counts.cpu().numpy(), mean.cpu().numpy())).to(mean) * (y >= 0)

    def variance(self, *parameters: Tensor) -> Tensor:
        return self.mean(*parameters)

    def sample(self, rng: np.random.Generator, *parameters: np.ndarray) -> np.ndarray:
        return rng.poisson(np.exp(parameters[0]).clip(max=1e18)).astype(float)
