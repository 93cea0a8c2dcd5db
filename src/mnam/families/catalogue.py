"""The families by name, and which of them fit a kind of target."""

import numpy as np

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.errors import InputError
from mnam.families.family import Family
from mnam.families.gaussian import Gaussian, SquaredError
from mnam.families.links import LINKS
from mnam.families.lognormal import Lognormal
from mnam.families.negative_binomial import NegativeBinomial
from mnam.families.poisson import Poisson
from mnam.families.support import piles
from mnam.families.target import is_whole

FAMILIES = {family.name: family for family in (Gaussian, Lognormal, Poisson, NegativeBinomial)}
LARGEST_COUNTS = 1000
"""Where more than a hundredth of the whole numbers above zero exceed this, they are amounts."""
LEAST_DISPERSION = 0.5
"""A count's variance is about its mean or more. Ratings, with under this share of it, are no counts."""
LEAST_VARIATION = 0.1
"""Where the deviation is under this share of the mean, the logarithm is as good as a straight line."""
MISSING_TWOS = 5
"""Where counts of the same mean would have had this many 2s, a target of only 0 and 1 says yes or no."""


def by_name(name: str, settings: FitSettings) -> Family:
    """NAM's Gaussian fits only the mean."""
    return SquaredError() if (name, settings.model.name) == ("gaussian", "nam") else FAMILIES[name]()


def named_family(settings: FitSettings) -> Family:
    """The one family of settings that are not `auto`."""
    if not (plugin := settings.family.plugin):
        return by_name(settings.family.name, settings)
    try:
        family = plugin()
    except TypeError as error:
        raise InputError(f"Cannot make the family {plugin.path}: {error}.") from error
    if not isinstance(family, Family) or family.link not in LINKS:
        raise InputError(f"{plugin.path} must subclass mnam.families.Family, with the link identity or log.")
    return family


def candidates(data: Dataset, settings: FitSettings) -> list[Family]:
    """The named family, or those that fit this kind of target, the simplest first."""
    name, target = data.target_name, data.target
    if settings.family.is_auto:
        return [by_name(own, settings) for own in _by_kind(target, settings, data.exposure_name is not None)]
    family = named_family(settings)
    is_possible = family.can_have(target)
    if len(strays := target[~is_possible & ((target != 0) | ~is_possible.any())]):
        example = f"{strays[0]:.10g}" if target.any() else "only zeros"
        raise InputError(
            f"family={family.name} takes {family.takes}, and '{name}' holds "
            f"{example}. Use family=auto, or correct the target."
        )
    return [family]


def is_count(target: np.ndarray) -> bool:
    positive = target[target > 0]
    is_small = len(positive) > 0 and np.quantile(positive, 0.99) <= LARGEST_COUNTS
    return bool(is_small and target.min() >= 0 and is_whole(target))


def _by_kind(target: np.ndarray, settings: FitSettings, has_exposure: bool) -> list[str]:
    if target.min() < 0 or not target.any():
        return ["gaussian"]
    if has_exposure:
        return ["poisson", "negative_binomial"] if is_count(target) else ["lognormal"]
    found = piles(target)
    counts = is_count(target) and target.var() >= LEAST_DISPERSION * target.mean() and not any(found)
    is_yes_or_no = target.max() == 1 and len(target) * target.mean() ** 2 / 2 >= MISSING_TWOS
    counts = counts and not is_yes_or_no
    amounts = target.std() >= LEAST_VARIATION * target.mean() and (settings.model.is_mixture or 0 in found)
    fits = {
        "poisson": counts,
        "negative_binomial": counts,
        "gaussian": True,
        # A few small whole numbers are no amounts.
        "lognormal": amounts and not (is_whole(target) and np.median(target[target > 0]) < 10),
    }
    return [name for name, is_apt in fits.items() if is_apt]
