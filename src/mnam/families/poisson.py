"""Poisson modes, whose curves add up to the log of the mean count.

The variance curves are zero but where the rate itself is in doubt, as at an unseen level. A count there
is a negative binomial.
"""

import numpy as np
import torch
from torch import Tensor

from mnam.families.negative_binomial import NegativeBinomial
from mnam.families.numerics import fast_exp

LEAST_DOUBT = 1e-6


class Poisson(NegativeBinomial):
    name = "poisson"
    has_own_variance = False

    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        location, doubt = parameters
        found = torch.addcmul(-(y + 1).lgamma(), y, location) - fast_exp(location)
        if not (doubt > LEAST_DOUBT).any():
            return found
        return torch.where(
            doubt > LEAST_DOUBT, super().log_prob(y, location, doubt.clamp(min=LEAST_DOUBT)), found
        )

    def cdf(self, y: Tensor, *parameters: Tensor) -> Tensor:
        from scipy.special import pdtr

        (location, doubt), counts, mean = parameters, y.floor().clamp(0, 1e15), self.mean(*parameters)
        found = torch.from_numpy(pdtr(counts.cpu().numpy(), mean.cpu().numpy())).to(mean) * (y >= 0)
        if not (doubt > LEAST_DOUBT).any():
            return found
        return torch.where(doubt > LEAST_DOUBT, super().cdf(y, location, doubt.clamp(min=LEAST_DOUBT)), found)

    def sample(self, rng: np.random.Generator, *parameters: np.ndarray) -> np.ndarray:
        location, doubt = parameters
        return super().sample(rng, location, doubt.clip(min=1e-12))
