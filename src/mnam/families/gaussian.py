"""Gaussian modes, whose curves add up to the mean and the variance, and NAM's squared error."""

import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from mnam.families.normal import NormalOnLink
from mnam.families.numerics import fast_exp, normal_cdf

if TYPE_CHECKING:
    from mnam.families.mixture import Mixture

LOG_2PI = math.log(2 * math.pi)
LEAST_RESIDUAL = 0.003
"""A share of the target's variance. Without it, a penalty would vanish on a target that has no noise."""


class Gaussian(NormalOnLink):
    name = "gaussian"

    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        return -Gaussian.loss(self, y, *parameters)

    def loss(self, y: Tensor, *parameters: Tensor) -> Tensor:
        """The paper's GNLL."""
        mean, variance = parameters
        error = mean - y
        return 0.5 * (torch.addcdiv(variance.log(), error * error, variance) + LOG_2PI)

    def variance(self, *parameters: Tensor) -> Tensor:
        return parameters[1]

    def linked(self, y: Tensor) -> Tensor:
        return y

    def middle(self, location: Tensor, spread: Tensor) -> Tensor:
        return location

    def distance(self, first: tuple[Tensor, ...], second: tuple[Tensor, ...]) -> Tensor:
        gap, width = first[0] - second[0], (2 * (first[1] + second[1])).sqrt()
        z = gap / width
        return torch.addcmul(gap * z.erf(), width, fast_exp(-z * z), value=math.pi**-0.5)

    def shortfall(self, bound: float, power: int, *parameters: Tensor) -> Tensor:
        gap, std = bound - parameters[0], parameters[1].sqrt()
        z = gap / std
        below, bell = normal_cdf(z), std * fast_exp(-0.5 * (z * z + LOG_2PI))
        return gap * below + bell if power == 1 else (gap * gap + parameters[1]) * below + gap * bell

    def crps(self, y: Tensor, weights: Tensor, *parameters: Tensor) -> Tensor:
        if weights.dtype == torch.float32:
            return super().crps(y, weights, *parameters)
        # Single precision halves the time of the sum over pairs, and is enough once a row is centred.
        means, variances = parameters
        centre, square = ((weights * x).sum(dim=1, keepdim=True) for x in (means, variances))
        square = square + (y - centre).square() * 1e-12
        unit = square.sqrt()
        parts = (
            (y - centre) / unit,
            weights,
            (means - centre) / unit,
            (variances / square).clamp(1e-30, 1e30),
        )
        return super().crps(*(part.float() for part in parts)) * unit[:, 0]


class SquaredError(Gaussian):
    """NAM: only the mean is fitted."""

    fits_spread = False

    def loss(self, y: Tensor, *parameters: Tensor) -> Tensor:
        return (parameters[0] - y).square()

    def score(self, modes: "Mixture", target: Tensor) -> Tensor:
        return self.loss(target, modes.means)[:, 0]

    def nat(self, mean_loss: Tensor) -> Tensor:
        """A Gaussian's NLL trades twice the residual variance for one."""
        return 2 * (mean_loss + LEAST_RESIDUAL)
