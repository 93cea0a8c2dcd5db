"""Links: the scale on which the curves add up."""

import math

import numpy as np
from torch import Tensor

from mnam.families.numerics import fast_exp

LOG_REACH = 20.0
"""The most that a log-mean may lie above the typical one. Far from its rows, a mode could overflow."""


class Identity:
    """The curves add up to the mean."""

    name = "identity"

    def of(self, target: np.ndarray) -> np.ndarray:
        return target

    def inverse(self, location: Tensor) -> Tensor:
        return location

    def slope(self, mean: Tensor) -> Tensor:
        """How fast the mean moves with the curves' sum."""
        return mean.new_ones(())

    def bounded(self, location: Tensor, centre: float) -> Tensor:
        return location

    def in_units(self, centre: float, scale: float, origin: float, unit: float) -> tuple[float, float]:
        """The centre and scale of the curves for a target that is measured as (y - origin) / unit."""
        return (centre - origin) / unit, scale / unit

    def times(self, factor: Tensor, location: Tensor, *others: Tensor) -> tuple[Tensor, ...]:
        """The parameters of a mode whose mean is this many times as large, as a sum of like parts is."""
        return location * factor, *(other * factor for other in others)


class Log(Identity):
    """The curves add up to the log of the mean, and so multiply it."""

    name = "log"

    def of(self, target: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(target)

    def inverse(self, location: Tensor) -> Tensor:
        return fast_exp(location)

    def slope(self, mean: Tensor) -> Tensor:
        return mean

    def bounded(self, location: Tensor, centre: float) -> Tensor:
        return location.clamp(max=centre + LOG_REACH)

    def in_units(self, centre: float, scale: float, origin: float, unit: float) -> tuple[float, float]:
        return centre - math.log(unit), scale

    def times(self, factor: Tensor, location: Tensor, *others: Tensor) -> tuple[Tensor, ...]:
        return location + factor.log(), *others


LINKS = {link.name: link for link in (Identity(), Log())}
