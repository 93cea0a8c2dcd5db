"""From the sums of the curves to each row's mixture."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from mnam.families.family import Family
from mnam.families.mixture import Mixture
from mnam.families.numerics import TINY
from mnam.families.support import Support

LEAST_CHANCE = 1e-15
ORDINARY = -1
"""In place of the number of its pile, for a mode that is not a point mass."""


@dataclass(frozen=True)
class Likelihood:
    """A family on one scale of the target.

    A mode's location is `centre` + `scale` x its sum, and its variance `scale`^2 x its sum. `floor` is the
    least that the second sum can be.
    """

    family: Family
    centre: float = 0.0
    scale: float = 1.0
    floor: float = 0.0
    support: Support = field(default_factory=Support)

    def first_guesses(self, target: np.ndarray, exposure: np.ndarray | None) -> np.ndarray:
        """What each row that is on no pile says of the location."""
        # Beside a mass at zero, it is the chance of an amount that follows the exposure, and hardly its size.
        return self.family.first_guesses(target, 1.0 if exposure is None or self.support.piles else exposure)

    def mixture(
        self, sums: tuple[Tensor, ...], log_weights: Tensor, piles: Tensor, exposure: Tensor | None = None
    ) -> Mixture:
        """The sums and log-weights are (members, k, rows). `piles` (members, k) has each mode's pile."""
        location, *variances = sums
        if (self.centre, self.scale) != (0, 1):
            location = self.family.link_function.bounded(self.centre + self.scale * location, self.centre)
            variances = [self.scale**2 * variance for variance in variances]
        points = None
        if self.support.piles:
            points = location.new_tensor([*self.support.piles, torch.nan])[piles][..., None]
        modes = Mixture(self.family, (location, *variances), log_weights, self.support, points)
        return modes if exposure is None else _exposed(modes, exposure.to(location))


def _exposed(modes: Mixture, exposure: Tensor) -> Mixture:
    """For rows with this exposure, where `modes` are those of an exposure of 1. The mean is in proportion.

    With a mass at zero, events come at a steady rate: P(zero) is raised to the power of the exposure. The
    other modes then grow by what is left of the proportion, as when a longer exposure sees more claims.
    """
    factor = exposure.clamp(min=TINY)
    if modes.points is not None:
        is_zero = modes.points == 0
        none, some = (
            (modes.weights * own).sum(dim=1, keepdim=True) + LEAST_CHANCE for own in (is_zero, ~is_zero)
        )
        events = factor * (some / none).log1p()
        rise = (-(-events).expm1()).clamp(min=TINY).log() - some.log()
        log_weights = torch.where(is_zero, -events, modes.log_weights + rise)
        modes = replace(modes, log_weights=log_weights)
        factor = factor / rise.exp()
    if (exposure == 0).any():
        points = modes.or_points(torch.full_like(modes.log_weights, torch.nan), torch.clone)
        modes = replace(modes, points=points.masked_fill(exposure == 0, 0))
    return replace(modes, parameters=modes.family.link_function.times(factor, *modes.parameters))
