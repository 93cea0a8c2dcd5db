"""What is learnt about the target before any model: its scale, its resolution and where it lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mnam.config.settings import FitSettings
from mnam.families.family import Family
from mnam.families.likelihood import Likelihood
from mnam.families.normal import NormalOnLink
from mnam.families.support import PILE_SHARE, Support, piles

SMALLEST_FLOOR = 1e-6
REPEATED_FLOOR = 1e-3
"""Where one value holds a pile's share of the rows, a mode would otherwise collapse onto it."""
LEAST_SCALE = 0.2
"""In logs, or as a share of the target's deviation."""
LARGEST_ROUNDED = 2**40
"""Large enough floats are all whole numbers, and soon cannot tell y from y + 1/2."""


@dataclass(frozen=True)
class Target:
    """`likelihood` is in the target's units. Training sees (target - origin) / unit.

    `whole` says that all training targets were whole numbers.
    """

    name: str
    likelihood: Likelihood
    origin: float
    unit: float
    whole: bool

    @property
    def family(self) -> Family:
        return self.likelihood.family

    @cached_property
    def for_training(self) -> Likelihood:
        own = self.likelihood
        centre, scale = own.family.link_function.in_units(own.centre, own.scale, self.origin, self.unit)
        return Likelihood(
            own.family, centre, scale, own.floor, own.support.for_training(self.origin, self.unit)
        )

    def described(self) -> str:
        """Such as "lognormal, with a point mass at 0"."""
        masses = " and ".join(f"{value:.10g}" for value in self.likelihood.support.masses)
        return self.family.name + (f", with a point mass at {masses}" if masses else "")

    def standardise(self, target: np.ndarray) -> np.ndarray:
        return ((target - self.origin) / self.unit).astype(np.float32)


def learn_target(
    name: str, target: np.ndarray, family: Family, settings: FitSettings, exposure: np.ndarray | None = None
) -> Target:
    support = _support(target, family, settings, exposure is not None)
    guesses = Likelihood(family, support=support).first_guesses(
        target[~np.isin(target, support.piles)], exposure
    )
    centre, scale = family.standardisation(guesses)
    # Where the rows off the piles are all but equal, a scale of their own would be lost in the rounding.
    scale = max(scale, LEAST_SCALE * (1.0 if family.link == "log" else float(target.std())))
    floor = settings.trainer.variance_floor
    if isinstance(floor, str):
        floor = SMALLEST_FLOOR if family.is_discrete else _floor(guesses, scale)
    if family.link == "identity" and exposure is None and not family.is_discrete:
        origin, unit = centre, scale
    else:
        origin, unit = 0.0, 1.0 if family.is_discrete else float(target.std() or abs(target[0]) or 1)
    return Target(name, Likelihood(family, centre, scale, floor, support), origin, unit, is_whole(target))


def is_whole(target: np.ndarray) -> bool:
    return bool((target % 1 == 0).all())


def _support(target: np.ndarray, family: Family, settings: FitSettings, has_exposure: bool) -> Support:
    """Counts need no piles or bounds, as each has a probability of its own."""
    if family.is_discrete:
        return Support()
    lowest, highest = float(target.min()), float(target.max())
    needed = [0.0] if lowest == 0 and not family.can_have(np.zeros(1))[0] else []
    if not settings.family.exact:
        return Support(tuple(needed))
    is_mixture = settings.model.is_mixture
    found = [pile for pile in piles(target) if pile == 0 or not has_exposure] if is_mixture else []
    # Folding a tail into a bound would break the mean's proportion to an exposure.
    bounds = found if isinstance(family, NormalOnLink) and not has_exposure else []
    most = len(found) if settings.final_modes is None else settings.final_modes - 1
    rounds = is_whole(target) and max(-lowest, highest) < LARGEST_ROUNDED and not has_exposure
    stays_positive = is_mixture and settings.family.is_auto and family.link == "identity" and lowest >= 0
    return Support(
        piles=tuple(sorted(list(dict.fromkeys([*needed, *found]))[: max(most, len(needed))])),
        floor=lowest if lowest in bounds and not needed else None,
        cap=highest if highest in bounds else None,
        least=0.0 if stays_positive else None,
        half=0.5 * rounds,
        rounds=rounds,
    )


def _floor(guesses: np.ndarray, scale: float) -> float:
    """The least variance of a mode, as a share of the scale's square."""
    values, counts = np.unique(guesses, return_counts=True)
    floor = REPEATED_FLOOR if counts.max() >= max(5, PILE_SHARE * len(guesses)) else SMALLEST_FLOOR
    if len(values) == 1:
        return floor
    # A target on a grid has been rounded, and rounding alone has a variance of spacing^2 / 12.
    gaps = np.diff(values)
    spacing = np.quantile(gaps, 0.25, method="lower") if 2 * len(values) <= len(guesses) else gaps.min()
    return max(floor, min(float(spacing / scale) ** 2 / 12, 0.5))
