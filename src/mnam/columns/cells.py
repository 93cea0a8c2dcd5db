"""One column's cells, in the two forms that typing needs: as numbers, and as distinct texts."""

from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mnam.errors import InputError
from mnam.io.names import fold

GAPS = ("", "na", "n/a", "nan", "nat", "<na>", "null", "?", "#n/a", "#na", "\\n")
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_SAMPLE = 1_000


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts match the whole pattern, in any letter case."""
    return np.asarray(pc.match_substring_regex(texts, f"(?i)^(?:{pattern})$"))


def floats(texts: pa.Array, readable: np.ndarray) -> np.ndarray:
    """The readable texts as numbers, and NaN for the others."""
    values = np.full(len(texts), np.nan)
    values[readable] = np.asarray(texts.filter(readable).cast(pa.float64()))
    return values


def spread(values: np.ndarray, codes: np.ndarray, gap: object) -> np.ndarray:
    """One value per distinct text to one per row. Code -1 picks the gap."""
    return np.append(values, np.array([gap], dtype=values.dtype))[codes]


class Cells:
    """A column whose `missing` codes count as empty, as do the usual words for a gap unless `literal`."""

    def __init__(self, series: pd.Series, missing: tuple[str, ...] = (), literal: bool = False) -> None:
        self.literal = literal
        self.name = str(series.name)
        self.missing = tuple(map(str, missing))
        if series.dtype.kind == "c":
            raise InputError(f"Complex data not supported, in column '{self.name}'. Use its real part.")
        if series.dtype == object and pd.api.types.infer_dtype(series) in ("datetime", "timedelta"):
            series = series.infer_objects()
        self.series = series

    def as_literal(self) -> "Cells":
        return Cells(self.series, self.missing, literal=True)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are numbers already, so that no spelling is involved."""
        if self.series.dtype == object:
            return pd.api.types.infer_dtype(self.series) in _NUMERIC_OBJECTS
        return self.series.dtype.kind in "biuf"

    @cached_property
    def is_binary(self) -> bool:
        """Whether the cells are bytes that are not text, such as shapes or pictures."""
        if self.series.dtype.kind not in "OS" or self.is_numeric:
            return False
        try:
            _ = self.text
        except InputError:
            return True
        return False

    @cached_property
    def own_numbers(self) -> np.ndarray | None:
        """Which cells are numbers already, if others are text, as in a workbook."""
        if self.series.dtype != object or not pd.api.types.infer_dtype(self.series).startswith("mixed"):
            return None
        own = np.array([isinstance(cell, Real | Decimal) and cell == cell for cell in self.series])
        return own if own.any() else None

    @cached_property
    def written(self) -> "Cells":
        """Only the cells that have a spelling."""
        return self if self.own_numbers is None else Cells(self.series.mask(self.own_numbers), self.missing)

    @cached_property
    def text(self) -> pa.ChunkedArray:
        try:
            return pa.chunked_array(pa.array(self.series.astype("string[pyarrow]")))
        except (UnicodeError, pa.ArrowInvalid) as error:
            raise InputError(
                f"Column '{self.name}' holds binary data. Give numbers, dates or text."
            ) from error

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells from all over the column: enough to see how it is spelt."""
        filled = self.text.drop_null()
        if len(filled) > _SAMPLE:
            filled = filled.take(np.linspace(0, len(filled) - 1, _SAMPLE).astype(int))
        texts = pc.utf8_trim_whitespace(filled.combine_chunks())
        return texts.filter(~self._is_gap(texts))

    @cached_property
    def plain_numbers(self) -> np.ndarray | None:
        """The column as floats if it is numeric, or spelt throughout as programs spell numbers."""
        if self.is_numeric:
            return np.ascontiguousarray(self.series.to_numpy(dtype=np.float64, na_value=np.nan))
        try:
            self.text[:_SAMPLE].cast(pa.float64())  # A failing cast is slow, so fail on a few cells.
            return self.text.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None

    @cached_property
    def distinct(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's position among the distinct texts (-1 for a gap), and those texts, trimmed."""
        encoded = self.text.combine_chunks().dictionary_encode()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        filled = ~self._is_gap(texts)
        positions = np.where(filled, np.cumsum(filled) - 1, -1)
        return spread(positions, np.asarray(encoded.indices.fill_null(-1)), -1), texts.filter(filled)

    def _is_gap(self, texts: pa.Array) -> np.ndarray:
        gaps = pa.array([*(("",) if self.literal else GAPS), *map(fold, self.missing)], texts.type)
        return np.asarray(pc.is_in(pc.utf8_lower(texts), gaps))
