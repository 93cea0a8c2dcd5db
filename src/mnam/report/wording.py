"""What is said of each family. `FAMILIES` in families.js is the page's counterpart."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from mnam.explain.modes import number_label
from mnam.families.family import Family
from mnam.families.gaussian import Gaussian, SquaredError
from mnam.families.lognormal import Lognormal
from mnam.families.negative_binomial import NegativeBinomial
from mnam.families.poisson import Poisson


@dataclass(frozen=True)
class Wording:
    """`spread` puts a mode's deviation and the sum of its variance curves in a few words.

    `scatter` ends the sentence "Around its prediction, the target ...". `variance_of` names what the
    variance curves add to. Both have {} for the target's name.
    """

    key: str
    scatter: str
    spread: Callable[[float, float], str]
    spread_means: str
    variance_of: str = "{}"


def _two_digits(x: float) -> str:
    return number_label(float(f"{x:.2g}"))


def _deviation(std: float, _: float) -> str:
    return f"± {_two_digits(std)}"


_STRAYS = "how far a row strays from its mode's curves"
WORDINGS = {
    wording.key: wording
    for wording in (
        Wording("gaussian", "is taken to follow a bell curve (the Gaussian family)", _deviation, _STRAYS),
        Wording(
            "lognormal",
            "is taken to vary by percentages, with a long tail upwards (the lognormal family)",
            lambda _, variance: f"\N{MULTIPLICATION SIGN}÷ {math.exp(variance**0.5):.2f}",
            "the factor, up or down, within which two in three of a mode's rows lie around its median",
            "the logarithm of {}",
        ),
        Wording(
            "poisson",
            "is taken to be a count that varies by chance alone (the Poisson family)",
            lambda *_: "chance alone",
            "that of events which come at random: the square root of the mean count",
        ),
        Wording(
            "negative_binomial",
            "is taken to be a count that varies more than chance alone would (the negative binomial family)",
            lambda _, variance: f"chance, and ± {_two_digits(100 * variance**0.5)}%",
            "that of events which come at random, and beyond it how far the rate differs between like rows",
            "the relative rate behind {}",
        ),
        Wording("own", "is taken to follow a family of your own", _deviation, _STRAYS, "the family's spread"),
    )
}


def wording_of(family: Family) -> Wording:
    """A subclass of a built-in family may have changed anything, so it counts as the user's own."""
    is_built_in = type(family) in (Gaussian, SquaredError, Lognormal, Poisson, NegativeBinomial)
    return WORDINGS[family.name if is_built_in else "own"]
