"""Negative binomial modes: a Poisson whose rate is multiplied by an unseen gamma factor with mean 1.

The curves add up to the log of the mean m, and to that factor's variance a. The count's is m + a m^2.
"""

import numpy as np
import torch
from torch import Tensor

from mnam.families.counts import Counts
from mnam.families.numerics import fast_exp


class NegativeBinomial(Counts):
    name = "negative_binomial"

    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        location, spread = parameters
        damping = (y + spread.reciprocal()) * (fast_exp(location) * spread).log1p()
        return torch.addcmul(-(y + 1).lgamma(), y, location) - damping + _log_rising(y, spread)

    def cdf(self, y: Tensor, *parameters: Tensor) -> Tensor:
        from scipy.special import betainc

        mean, spread = self.mean(*parameters), parameters[1]
        parts = (1 / spread.double(), y.double().floor().clamp(0, 1e15) + 1, 1 / (1 + mean.double() * spread))
        return torch.from_numpy(betainc(*(part.cpu().numpy() for part in parts))).to(mean) * (y >= 0)

    def variance(self, *parameters: Tensor) -> Tensor:
        mean = self.mean(*parameters)
        return mean * (1 + parameters[1] * mean)

    def sample(self, rng: np.random.Generator, *parameters: np.ndarray) -> np.ndarray:
        location, spread = parameters
        return rng.poisson(rng.gamma(1 / spread, np.exp(location) * spread).clip(max=1e18)).astype(float)


def _log_rising(y: Tensor, spread: Tensor) -> Tensor:
    """The sum over j < y of log(1 + j a), which is lgamma(y + 1/a) - lgamma(1/a) + y log a.

    In single precision those terms cancel once a is small. So there the first two factors are taken as
    they are, and the rest by Stirling's series, which is within 3e-5 from 2 on.
    """
    size = spread.reciprocal()
    if spread.dtype == torch.float64:
        return (y + size).lgamma() - size.lgamma() + y * spread.log()
    if y.shape == spread.shape[-1:] and 2 * len(rows := (y > 1).nonzero()[:, 0]) < len(y):
        # It is zero for the counts 0 and 1, which are nearly all where events are rare.
        own = _log_rising(y[rows], spread.index_select(-1, rows))
        return torch.zeros_like(spread).index_copy(-1, rows, own)
    rest, low = (y - 2).clamp(min=0), size + 2
    high = low + rest
    series = (high - 0.5) * (rest / low).log1p() + rest * ((2 * spread).log1p() - 1)
    return series + _stirling_tail(high) - _stirling_tail(low) + (y > 1) * spread.log1p()


def _stirling_tail(x: Tensor) -> Tensor:
    """1 / 12x - 1 / 360x^3 + ..., as a continued fraction."""
    return (12 * x + 0.4 / x).reciprocal()
