"""A term: one of the summands of the model, and the table rows that it has."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mnam.terms.axes import Axis

FEW_GAPS = 5
"""From fewer training rows than this, next to nothing is learnt about what a gap means."""


@dataclass(frozen=True)
class Term:
    """One axis or two. It has a table row for each combination of their positions, the last running fastest.

    `counts` has the number of training rows on each table row.
    """

    name: str
    axes: tuple[Axis, ...]
    counts: tuple[float, ...] = ()

    @property
    def axis(self) -> Axis:
        """The axis of a term that is a curve."""
        (axis,) = self.axes
        return axis

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def blank_rows(self) -> list[int]:
        """The table rows, for a gap and an unseen level, that no training row is on."""
        return [row for row in range(self.axis.missing_row, self.size) if not self.counts[row]]

    def surprises(self, features: pd.DataFrame) -> list[tuple[str, np.ndarray]]:
        """What training never, or hardly ever, showed this term, and the rows that hold it."""
        counts, found = np.reshape(self.counts, self.shape), []
        for dimension, axis in enumerate(self.axes):
            values, gaps = axis.values(features), counts.take(axis.missing_row, dimension).sum()
            rare = {"missing": pd.isna(values)} if gaps < min(FEW_GAPS, counts.sum() / 100) else {}
            found += [
                (f"{axis.column}: {what}", rows) for what, rows in (rare | axis.surprises(values)).items()
            ]
        return found
