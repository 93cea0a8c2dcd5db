"""A model's terms, and the layout of its table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mnam.terms.axes import Axis
from mnam.terms.term import Term


@dataclass(frozen=True)
class Exposure:
    """The column that the mean is proportional to. The curves are those of an exposure of `unit`."""

    column: str
    unit: float


@dataclass(frozen=True)
class Encoder:
    """The terms of a model. Row 0 of its table is the intercept, and each term's rows follow in turn."""

    terms: tuple[Term, ...]
    exposure: Exposure | None = None

    @cached_property
    def axes(self) -> list[Axis]:
        """Each term's first axis, and then the second axes of the terms that have one."""
        return [term.axes[0] for term in self.terms] + [axis for term in self.terms for axis in term.axes[1:]]

    @cached_property
    def offsets(self) -> np.ndarray:
        """The first table row of each term, then the size of the table."""
        return np.cumsum([1, *(term.size for term in self.terms)])

    def rows(self, index: int) -> slice:
        """The table rows of one term."""
        return slice(int(self.offsets[index]), int(self.offsets[index + 1]))

    @cached_property
    def counts(self) -> np.ndarray:
        """The training rows on each table row, with none on the intercept."""
        return np.concatenate([[0.0], *(term.counts for term in self.terms)])

    def encode(self, features: pd.DataFrame) -> np.ndarray:
        """Each row's position on each of `axes`: (rows, axes)."""
        by_axis = np.empty((len(self.axes), len(features)), dtype=np.float32)
        for own, axis in zip(by_axis, self.axes, strict=True):
            own[:] = axis.positions(axis.values(features))
        return by_axis.T

    def exposures(self, features: pd.DataFrame) -> np.ndarray | None:
        """Each row's exposure, as a multiple of the unit."""
        return features[own.column].to_numpy() / own.unit if (own := self.exposure) else None

    def flags(self, features: pd.DataFrame) -> np.ndarray:
        """For each row, the text of what is new in it to the model, such as "age: out of range"."""
        found: dict[str, np.ndarray] = {}
        for term in self.terms:
            for label, rows in term.surprises(features):
                found[label] = found.get(label, False) | rows
        flags = np.full(len(features), "", dtype=object)
        for label, rows in found.items():
            flags[rows] += np.where(flags[rows] == "", label, f"; {label}").astype(object)
        return flags
