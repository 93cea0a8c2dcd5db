"""Lognormal modes, for amounts.

The curves add up to the log of the mode's mean, and to the variance v of log y. So log y is normal
around that sum less v / 2: curves are exact multipliers of the mean, and a wide mode cannot blow it up.
"""

import math

import numpy as np
import torch
from torch import Tensor

from mnam.families.gaussian import Gaussian
from mnam.families.normal import NormalOnLink
from mnam.families.numerics import IMPOSSIBLE, fast_exp, normal_cdf

WIDEST = 40.0
"""Beyond this variance of log y, that of y would overflow single precision."""
_NORMAL = Gaussian()


class Lognormal(NormalOnLink):
    name = "lognormal"
    link = "log"
    takes = "amounts of 0 or more"

    def can_have(self, target: np.ndarray) -> np.ndarray:
        return target > 0

    def log_prob(self, y: Tensor, *parameters: Tensor) -> Tensor:
        is_positive = y > 0
        logs = torch.where(is_positive, y, 1).log()
        jacobian = torch.where(is_positive, -logs, IMPOSSIBLE)
        return jacobian - _NORMAL.loss(logs, self.middle(*parameters), parameters[1])

    def variance(self, *parameters: Tensor) -> Tensor:
        return fast_exp(2 * parameters[0]) * parameters[1].clamp(max=WIDEST).expm1()

    def linked(self, y: Tensor) -> Tensor:
        return y.clamp(min=0).log().clamp(min=IMPOSSIBLE)

    def middle(self, location: Tensor, spread: Tensor) -> Tensor:
        return location.sub(spread, alpha=0.5)

    def distance(self, first: tuple[Tensor, ...], second: tuple[Tensor, ...]) -> Tensor:
        """From Margrabe's formula for E[max(X - X', 0)]."""
        width = (2 * (first[1] + second[1])).sqrt()
        apart, lean = (first[0] - second[0]) / width, width / 4
        return fast_exp(first[0]) * (apart + lean).erf() - fast_exp(second[0]) * (apart - lean).erf()

    def shortfall(self, bound: float, power: int, *parameters: Tensor) -> Tensor:
        location, spread = parameters
        std = spread.sqrt()
        z = (math.log(bound) - self.middle(location, spread)) / std
        below, first = normal_cdf(z), fast_exp(location) * normal_cdf(z - std)
        if power == 1:
            return bound * below - first
        second = fast_exp(2 * location + spread.clamp(max=WIDEST)) * normal_cdf(z - 2 * std)
        return bound**2 * below - 2 * bound * first + second

    def crps(self, y: Tensor, weights: Tensor, *parameters: Tensor) -> Tensor:
        return super().crps(y, weights, *parameters) - y.clamp(max=0).sum(dim=1)
