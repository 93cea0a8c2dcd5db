"""A column's type, and reading cells as that type."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mnam.columns.cells import Cells, matches, spread
from mnam.columns.dates import (
    FIRST_YEAR,
    NO_DATE,
    from_serial,
    parse_dates,
    parse_hours,
    wall_clock,
)
from mnam.columns.labels import as_category
from mnam.columns.numbers import (
    FALSE_WORDS,
    TRUE_WORDS,
    code_values,
    is_grouped,
    is_marked,
    parse_numbers,
    without_marks,
)
from mnam.columns.spelling import Spelling
from mnam.errors import InputError
from mnam.io.names import counted, listing

Kind = Literal["number", "hours", "date", "category"]

KEPT_WORDS = 20
"""The most stray words that a column remembers."""

# These could be labels, so they are gaps only among numbers and dates.
_PLACEHOLDERS = r"[-.\x{2013}\x{2014}]+|none|nil|missing|n\.a\.|#[a-z/0]+[!?]"
_NOUNS = {"number": "a number", "hours": "a time of day", "date": "a date"}


@dataclass(frozen=True)
class Column:
    """How a column is taken. `hours` is a time of day or a duration, as a number.

    `decimal`, `grouped` (thousands), `date_order`, `first_year` (of two-digit years) and `minutes`
    (59:53 is not hours) are how training spelt it, which settles a later file that is ambiguous by itself.
    A `declared` category keeps every spelling as a label, and a declared number sheds marks such as < and *.
    """

    name: str
    kind: Kind
    missing: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    decimal: str | None = None
    grouped: bool = False
    date_order: str | None = None
    timezone: str | None = None
    first_year: int | None = None
    minutes: bool = False
    declared: bool = False


@dataclass(frozen=True)
class Typed:
    """A column's values, one per row, with the stray words that became gaps and the rows that held them.

    `marked` has examples of strays that are more than words, such as <20 and 82.0*.
    """

    column: Column
    values: Any
    strays: tuple[str, ...] = ()
    n_stray: int = 0
    remark: str | None = None
    marked: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        strays = (
            f"took {counted(self.n_stray, 'cell')} as missing for not being "
            f"{_NOUNS.get(self.column.kind)}: {listing(self.strays, 3)}"
        )
        return [
            f"Column '{self.column.name}': {text}." for text in (self.n_stray and strays, self.remark) if text
        ]

    @property
    def n_filled(self) -> int:
        return int(pd.notna(self.values).sum())


def read_column(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    """The cells as `column` says. The result's column has the conventions that these cells showed."""
    if column.kind == "category":
        return Typed(column, as_category(cells.as_literal() if column.declared else cells, column.labels))
    if column.kind == "date":
        return _read_dates(cells, column, spelling)
    if cells.series.dtype.kind == "m":
        return Typed(column, pd.TimedeltaIndex(cells.series).total_seconds().to_numpy() / 3600)
    if column.kind == "hours" and cells.plain_numbers is None:
        return _from_distinct(cells, column, parse_hours(cells.distinct[1], column.minutes), np.nan)
    typed = _read_numbers(cells, column, spelling)
    return replace(typed, values=without_codes(typed.values, cells))


def _read_numbers(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    if cells.is_numeric:
        return Typed(column, cells.plain_numbers)
    if (own := cells.own_numbers) is not None:
        typed = _read_numbers(cells.written, column, spelling)
        return replace(typed, values=np.where(own, cells.series.where(own, 0).to_numpy(float), typed.values))
    if column.declared and cells.plain_numbers is None:
        codes, texts = cells.distinct
        bare = without_marks(texts)
        if shed := texts.filter(pc.not_equal(texts, bare))[:3].to_pylist():
            unmarked = pd.Series(
                bare.take(pa.array(codes, mask=codes < 0)), dtype="string[pyarrow]", name=cells.name
            )
            typed = _read_numbers(Cells(unmarked, cells.missing), replace(column, declared=False), spelling)
            remark = f"dropped the marks from {listing(shed)} and the like"
            return replace(typed, column=replace(typed.column, declared=True), remark=remark)
    decimal = spelling.decimal(cells, column.decimal, column.grouped)
    if decimal != "," and cells.plain_numbers is not None:
        return Typed(replace(column, decimal=decimal), cells.plain_numbers)
    texts = cells.distinct[1]
    values = parse_numbers(texts, decimal or ".")
    values[matches(texts, TRUE_WORDS[0])], values[matches(texts, FALSE_WORDS[0])] = 1, 0
    column = replace(column, decimal=decimal, grouped=is_grouped(cells.sample, decimal or "."))
    strays = texts.filter(np.isnan(values))
    marked = tuple(strays.filter(is_marked(strays))[:3].to_pylist())
    return replace(_from_distinct(cells, column, values, np.nan), marked=marked)


def _read_dates(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    if cells.series.dtype.kind == "M":
        return Typed(column, wall_clock(cells.series, column.timezone))
    if cells.plain_numbers is not None and not is_compact_date(cells):
        dates = from_serial(without_codes(cells.plain_numbers, cells))
        if (np.isnat(dates) == np.isnan(without_codes(cells.plain_numbers, cells))).all():
            return Typed(column, dates)
    texts, order = cells.distinct[1], spelling.date_order(cells, column.date_order)
    dates = parse_dates(texts, order or "dmy", column.first_year or FIRST_YEAR)
    # A spreadsheet's cell shows its day number once it has lost its format.
    unread = np.isnat(dates)
    dates[unread] = from_serial(parse_numbers(texts.filter(unread), "."))
    return _from_distinct(cells, replace(column, date_order=order), dates, NO_DATE)


def without_codes(values: np.ndarray, cells: Cells) -> np.ndarray:
    codes = code_values(cells.missing)
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def _from_distinct(cells: Cells, column: Column, values: np.ndarray, gap: object) -> Typed:
    codes, texts = cells.distinct
    stray = pd.isna(values) & ~matches(texts, _PLACEHOLDERS)
    strays = tuple(texts.filter(stray)[: KEPT_WORDS + 1].to_pylist())
    return Typed(column, spread(values, codes, gap), strays, int(spread(stray, codes, False).sum()))


def is_compact_date(cells: Cells) -> bool:
    """Whether the values are days written like 20240131."""
    values = cells.plain_numbers
    if values is None or not 19_000_101 <= np.fmax.reduce(values, initial=0) <= 20_991_231:
        return False
    return not np.isnat(parse_dates(cells.sample, "dmy")).any()


def refuse_doubt(typed: Typed) -> None:
    """Stop where taking cells as gaps would throw numbers away, unless the column was declared."""
    if typed.marked and not typed.column.declared:
        name = typed.column.name
        raise InputError(
            f"Column '{name}' has bounds or marked numbers, such as {listing(typed.marked)}, and dropping "
            f"them could bias the model. Set data.numeric='{name}' to use the numbers without their marks, "
            "or list them in data.missing."
        )


def refuse_infinity(typed: Typed, rows: np.ndarray | None = None) -> None:
    """`rows` are the values' positions in the user's table, if some rows were dropped."""
    if typed.column.kind == "number" and (infinite := np.isinf(typed.values)).any():
        first = int(infinite.argmax())
        raise InputError(
            f"Column '{typed.column.name}' has an infinite value in {counted(int(infinite.sum()), 'row')}, "
            f"first in row {(first if rows is None else rows[first]) + 1:,}. Correct it, "
            f"or count infinity as missing with data.missing={typed.values[first]}."
        )
