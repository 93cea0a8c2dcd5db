"""How values on a link's scale are shown: as amounts that add up, or as multipliers."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from mnam.explain.modes import number_label

MOST_TICKS = 6
ROUND_FACTORS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


class Amounts:
    """The identity link. `LINKS` in families.js is the page's counterpart."""

    multiplies = False
    joined_by = "plus one value"
    title = "Effect on {}"
    size_unit = ""

    def shown(self, values: ArrayLike) -> np.ndarray:
        """From the link's scale to an amount, or for an effect to what it adds or multiplies by."""
        return np.asarray(values)

    def size(self, effects: ArrayLike) -> np.ndarray:
        """An average absolute effect, in `size_unit`."""
        return np.asarray(effects)

    def fit_axis(self, axes: Axes, side: str, limits: tuple[float, float], is_effect: bool) -> None:
        """Set the "x" or "y" axis for `shown` values between these limits on the link's scale."""
        axes.set(**{f"{side}lim": limits})


class Multipliers(Amounts):
    """The log link."""

    multiplies = True
    joined_by = "times one multiplier"
    title = "What multiplies {}"
    size_unit = "%"

    def shown(self, values: ArrayLike) -> np.ndarray:
        return np.exp(np.clip(values, -100, 100))

    def size(self, effects: ArrayLike) -> np.ndarray:
        return 100 * np.expm1(effects)

    def fit_axis(self, axes: Axes, side: str, limits: tuple[float, float], is_effect: bool) -> None:
        low, high = self.shown(limits)
        axes.set(**{f"{side}scale": "log", f"{side}lim": (low, high)})
        axis, ticks = getattr(axes, f"{side}axis"), _round_factors(low, high)
        axis.set_ticks(
            ticks, [f"\N{MULTIPLICATION SIGN}{x:.4g}" if is_effect else tick_label(x) for x in ticks]
        )
        axis.set_minor_locator(NullLocator())


SCALES = {"identity": Amounts(), "log": Multipliers()}


def tick_label(x: float, is_date: bool = False) -> str:
    """Written out, millions would run into each other."""
    for unit, letter in ((1e9, "B"), (1e6, "M")):
        if unit <= abs(x) < 1000 * unit and not is_date and not x % (unit / 100):
            return f"{x / unit:g}{letter}"
    return number_label(x, is_date)


def _round_factors(low: float, high: float) -> list[float]:
    """Even steps over a short range, and over a long one the same few digits in each power of ten."""
    if high < 2.2 * low:
        steps = MaxNLocator(MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(low, high)
        return [x for x in steps if low <= x <= high]
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    for factors in ROUND_FACTORS:
        if len(ticks := [x for x in np.outer(powers, factors).ravel() if low <= x <= high]) <= MOST_TICKS:
            break
    return ticks[:: len(ticks) // (MOST_TICKS + 1) + 1]
