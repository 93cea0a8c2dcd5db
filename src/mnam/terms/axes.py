"""An axis: one input of a term, and the knots or levels that its values fall among.

An axis has one position for each knot or level, then "missing", then (for levels) "unseen".
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from mnam.terms.knot_search import positions_among

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
CALENDAR_LEVELS = {"weekday": WEEKDAYS, "month": MONTHS}
MAX_LEVELS = 10_000
MAX_PHASE_KNOTS = 2048
KNOT_SAMPLE = 200_000
ROWS_PER_TIME_KNOT, MAX_TIME_KNOTS = 16, 120
TREND_REACHES = np.array([1e-4, 0.03, 0.1, 0.3, 0.6, 1, 2, 4, 10])
"""In training spans, on either side. A trend carries on to the last, and is flat beyond."""

Part = Literal["value", "date", "month", "weekday", "hour"]
Values: TypeAlias = Any
"""An array of numbers, or a `pd.Categorical`."""


@dataclass(frozen=True)
class Axis(ABC):
    """A column, or one calendar `part` of a date column. It has either `knots` or `levels`."""

    kind: ClassVar[str]
    column: str
    part: Part = "value"
    knots: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()

    @property
    def missing_row(self) -> int:
        return len(self.knots or self.levels)

    @property
    def size(self) -> int:
        return self.missing_row + 1

    @property
    def is_date(self) -> bool:
        """Whether the knots are moments, in hours since 1970."""
        return self.part == "date"

    @property
    def is_ordered(self) -> bool:
        """Whether its values have ranks. Two levels do, in either order."""
        return len(self.levels) in (0, 2)

    @abstractmethod
    def values(self, features: pd.DataFrame) -> Values:
        """This axis's numbers or labels in a typed table."""

    @abstractmethod
    def learned(self, values: Values, max_knots: int | None) -> Self:
        """With the knots or levels of these training values."""

    @abstractmethod
    def positions(self, values: Values) -> np.ndarray:
        """Each value's position. 2.25 is a quarter of the way from knot 2 to knot 3."""

    def surprises(self, values: Values) -> dict[str, np.ndarray]:
        """Which values lie where training had none, by what is new in them."""
        return {}


@dataclass(frozen=True)
class Levels(Axis):
    """Labels, or the month or weekday of a date."""

    kind: ClassVar[str] = "category"

    @property
    def size(self) -> int:
        return self.missing_row + 2

    def values(self, features: pd.DataFrame) -> pd.Categorical:
        column = features[self.column]
        if self.part == "value":
            return column.array
        codes = column.dt.day_of_week if self.part == "weekday" else column.dt.month - 1
        return pd.Categorical.from_codes(codes.fillna(-1).astype(int), CALENDAR_LEVELS[self.part])

    def learned(self, values: pd.Categorical, max_knots: int | None) -> Self:
        counts = np.bincount(values.codes + 1, minlength=len(values.categories) + 1)[1:]
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts))])
        return replace(self, levels=tuple(values.categories[kept]))

    def positions(self, values: pd.Categorical) -> np.ndarray:
        rows = pd.Index(self.levels).get_indexer(values.categories)
        rows[rows < 0] = self.missing_row + 1
        return np.append(rows, self.missing_row)[values.codes]

    def surprises(self, values: Values) -> dict[str, np.ndarray]:
        return {"unseen": self.positions(values) > self.missing_row}


@dataclass(frozen=True)
class Knots(Axis):
    """Numbers. `span` is their range in training, and `spread` their mean and deviation."""

    kind: ClassVar[str] = "number"
    span: tuple[float, ...] = (0.0, 0.0)
    spread: tuple[float, ...] = (0.0, 1.0)

    def values(self, features: pd.DataFrame) -> np.ndarray:
        """A date counts hours since 1970."""
        values = features[self.column].to_numpy()
        if self.part == "value":
            return values
        # In NumPy, since pandas would go through nanoseconds, which cannot hold the year 9999.
        origin = values.astype("datetime64[D]") if self.part == "hour" else np.datetime64(0, "s")
        return (values - origin) / np.timedelta64(1, "h")

    def learned(self, values: np.ndarray, max_knots: int | None) -> Self:
        if not len(known := values[~np.isnan(values)]):
            return self
        span, spread = (known.min(), known.max()), (known.mean(), known.std() or 1.0)
        axis = replace(self, span=tuple(map(float, span)), spread=tuple(map(float, spread)))
        return replace(axis, knots=tuple(axis._knots(known, max_knots).tolist()))

    def positions(self, values: Values) -> np.ndarray:
        knots = np.array(self.knots, dtype=float)
        return positions_among(knots, values.astype(float, copy=False), self.missing_row)

    def surprises(self, values: Values) -> dict[str, np.ndarray]:
        return {"out of range": (values < self.span[0]) | (values > self.span[1])}

    def standardised(self, values: np.ndarray) -> np.ndarray:
        return (values - self.spread[0]) / self.spread[1]

    def _knots(self, values: np.ndarray, max_knots: int | None) -> np.ndarray:
        distinct = np.unique(values)
        if max_knots is None or len(distinct) <= max_knots:
            return distinct
        # Quantiles of the rows alone would spend most knots on one repeated value, so whatever they leave
        # over goes to quantiles of the distinct values. The ends are denser, as the gaps are widest there.
        even = np.linspace(0, 1, max_knots)
        shares = 0.6 * even + 0.4 * (1 - np.cos(np.pi * even)) / 2
        sample = values[:: len(values) // KNOT_SAMPLE + 1]
        knots = np.unique([*self.span, *np.quantile(sample, shares[1:-1], method="nearest")])
        rest = np.setdiff1d(distinct, knots, assume_unique=True)
        spare = np.linspace(0, len(rest) - 1, max_knots - len(knots) + 2)[1:-1]
        return np.union1d(knots, rest[spare.astype(int)])


@dataclass(frozen=True)
class Trend(Knots):
    """A time, with knots that reach far beyond the training rows. Forecasts are trusted up to `horizon`."""

    kind: ClassVar[str] = "trend"
    horizon: float = 0.0

    def learned(self, values: np.ndarray, max_knots: int | None) -> Self:
        axis = super().learned(values, max_knots)
        return replace(axis, horizon=axis.span[1] - axis.span[0])

    def surprises(self, values: Values) -> dict[str, np.ndarray]:
        return {"out of range": (values < self.span[0]) | (values > self.span[1] + 1.1 * self.horizon)}

    def _knots(self, values: np.ndarray, max_knots: int | None) -> np.ndarray:
        shares = np.linspace(0, 1, np.clip(len(values) // ROWS_PER_TIME_KNOT, 2, MAX_TIME_KNOTS))
        # An end has rows on one side only, so it needs twice the room to get as many.
        shares = np.delete(shares, [1, -2]) if len(shares) > 8 else shares
        reaches = (self.span[1] - self.span[0]) * TREND_REACHES
        seen = np.quantile(values, shares, method="nearest")
        return np.unique([*(self.span[0] - reaches), *seen, *(self.span[1] + reaches)])


@dataclass(frozen=True)
class Phase(Knots):
    """A number modulo `period`, along which the term is a Fourier series up to `order`."""

    kind: ClassVar[str] = "phase"
    period: float = 1.0
    order: int = 1

    @property
    def is_date(self) -> bool:
        return False

    def values(self, features: pd.DataFrame) -> np.ndarray:
        return super().values(features) % self.period

    def surprises(self, values: Values) -> dict[str, np.ndarray]:
        return {}

    def _knots(self, values: np.ndarray, max_knots: int | None) -> np.ndarray:
        phases = np.unique(values.round(9))
        grid = min(max(16 * self.order, 64), MAX_PHASE_KNOTS)
        inner = phases if len(phases) <= grid else np.linspace(0, self.period, grid + 1)
        return np.unique([0.0, *inner, self.period])


AXES: dict[str, type[Axis]] = {axis.kind: axis for axis in (Levels, Knots, Trend, Phase)}
