"""A term: one input of the model, and the table rows that its values fall on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mnam.terms.knot_search import positions_among

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
CALENDAR_LEVELS = {"weekday": WEEKDAYS, "month": MONTHS}
TREND_REACH = 10
"""A trend carries on for this many training spans on either side, and is flat beyond."""
FEW_GAPS = 5
"""From fewer training rows than this, next to nothing is learnt about what a gap means."""

Kind = Literal["number", "category", "phase", "trend"]
Part = Literal["value", "date", "month", "weekday", "hour"]


@dataclass(frozen=True)
class Term:
    """A column, or one calendar `part` of a date column, with its knots or levels.

    Its table rows are its knots or levels, then "missing", then (for a category) "unseen". `counts` has
    the number of training rows on each. A `phase` has its knots on [0, period]. A `trend` is a
    straight line. `span` is the range of values in training, and `spread` their mean and deviation.
    """

    name: str
    column: str
    kind: Kind
    part: Part = "value"
    knots: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    counts: tuple[float, ...] = ()
    span: tuple[float, ...] = (0.0, 0.0)
    spread: tuple[float, ...] = (0.0, 1.0)
    period: float = 0.0
    order: int = 0

    @property
    def missing_row(self) -> int:
        return len(self.knots or self.levels)

    @property
    def size(self) -> int:
        return self.missing_row + (2 if self.kind == "category" else 1)

    def values(self, features: pd.DataFrame) -> np.ndarray | pd.Categorical:
        """This term's numbers or labels in a typed table. A date counts hours since 1970."""
        column = features[self.column]
        if self.part == "value":
            values = column.array if self.kind == "category" else column.to_numpy()
        elif self.part in CALENDAR_LEVELS:
            codes = column.dt.day_of_week if self.part == "weekday" else column.dt.month - 1
            values = pd.Categorical.from_codes(codes.fillna(-1).astype(int), CALENDAR_LEVELS[self.part])
        else:
            # In NumPy, since pandas would go through nanoseconds, which cannot hold the year 9999.
            moments = column.to_numpy()
            origin = moments.astype("datetime64[D]") if self.part == "hour" else np.datetime64(0, "s")
            values = (moments - origin) / np.timedelta64(1, "h")
        return values % self.period if self.kind == "phase" else values

    def positions(self, values: np.ndarray | pd.Categorical) -> np.ndarray:
        """Each value's table row. 2.25 is a quarter of the way from knot 2 to knot 3."""
        if isinstance(values, pd.Categorical):
            rows = pd.Index(self.levels).get_indexer(values.categories)
            rows[rows < 0] = self.missing_row + 1
            return np.append(rows, self.missing_row)[values.codes]
        return positions_among(
            np.array(self.knots, dtype=float), values.astype(float, copy=False), self.missing_row
        )

    def surprises(self, values: np.ndarray | pd.Categorical) -> dict[str, np.ndarray]:
        """Which rows hold something that training never, or hardly ever, showed this term."""
        is_rare = self.counts[self.missing_row] < min(FEW_GAPS, sum(self.counts) / 100)
        found = {"missing": pd.isna(values)} if is_rare else {}
        if self.kind == "category":
            found["unseen"] = self.positions(values) > self.missing_row
        elif self.kind != "phase":
            found["out of range"] = (values < self.span[0]) | (values > self.span[1])
        return found
