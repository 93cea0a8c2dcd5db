"""One column's type: choosing it from the cells, and reading cells as it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from mnam.columns.cells import Cells, matches, spread
from mnam.columns.dates import NO_DATE, from_serial, parse_dates, parse_hours, timezone_of, wall_clock
from mnam.columns.labels import as_category, learn_labels
from mnam.columns.numbers import FALSE_WORDS, TRUE_WORDS, code_values, is_grouped, parse_numbers
from mnam.columns.spelling import Spelling
from mnam.errors import InputError
from mnam.io.names import counted, listing

Kind = Literal["number", "hours", "date", "category"]

# These could be labels, so they are gaps only among numbers and dates.
_PLACEHOLDERS = r"[-.\x{2013}\x{2014}]+|none|nil|missing|n\.a\.|#[a-z/0]+[!?]"
_READABLE_SHARE = 0.9
_MANY_VALUES = 20
_FEW_WORDS = 3
_KEPT_WORDS = 20
_NOUNS = {"number": "a number", "hours": "a time of day", "date": "a date"}


@dataclass(frozen=True)
class Column:
    """How a column is taken. `hours` is a time of day or a duration, as a number.

    `decimal`, `grouped` (thousands) and `date_order` are how training spelt it, which settles
    a later file that is ambiguous by itself.
    """

    name: str
    kind: Kind
    missing: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    decimal: str | None = None
    grouped: bool = False
    date_order: str | None = None
    timezone: str | None = None


@dataclass(frozen=True)
class Typed:
    """A column's values, one per row, with the stray words that became gaps and the rows that held them."""

    column: Column
    values: Any
    strays: tuple[str, ...] = ()
    n_stray: int = 0
    remark: str | None = None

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
        return Typed(column, as_category(cells, column.labels))
    if column.kind == "date":
        return _read_dates(cells, column, spelling)
    if cells.series.dtype.kind == "m":
        return Typed(column, pd.TimedeltaIndex(cells.series).total_seconds().to_numpy() / 3600)
    if column.kind == "hours" and cells.plain_numbers is None:
        return _from_distinct(cells, column, parse_hours(cells.distinct[1]), np.nan)
    typed = _read_numbers(cells, column, spelling)
    if codes := code_values(cells.missing):
        typed = replace(typed, values=np.where(np.isin(typed.values, codes), np.nan, typed.values))
    return typed


def _read_numbers(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    if cells.is_numeric:
        return Typed(column, cells.plain_numbers)
    decimal = spelling.decimal(cells, column.decimal, column.grouped)
    if decimal != "," and cells.plain_numbers is not None:
        return Typed(replace(column, decimal=decimal), cells.plain_numbers)
    texts = cells.distinct[1]
    values = parse_numbers(texts, decimal or ".")
    values[matches(texts, TRUE_WORDS[0])], values[matches(texts, FALSE_WORDS[0])] = 1, 0
    column = replace(column, decimal=decimal, grouped=is_grouped(cells.sample, decimal or "."))
    return _from_distinct(cells, column, values, np.nan)


def _read_dates(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    if cells.series.dtype.kind == "M":
        return Typed(column, wall_clock(cells.series, column.timezone))
    if cells.plain_numbers is not None and not _is_compact_date(cells):
        dates = from_serial(cells.plain_numbers)
        if (np.isnat(dates) == np.isnan(cells.plain_numbers)).all():
            return Typed(column, dates)
    order = spelling.date_order(cells, column.date_order)
    dates = parse_dates(cells.distinct[1], order or "dmy")
    return _from_distinct(cells, replace(column, date_order=order), dates, NO_DATE)


def _from_distinct(cells: Cells, column: Column, values: np.ndarray, gap: object) -> Typed:
    codes, texts = cells.distinct
    stray = pd.isna(values) & ~matches(texts, _PLACEHOLDERS)
    words = tuple(texts.filter(stray)[: _KEPT_WORDS + 1].to_pylist())
    return Typed(column, spread(values, codes, gap), words, int(spread(stray, codes, False).sum()))


def type_column(cells: Cells, spelling: Spelling, kind: Kind | None = None) -> Typed:
    """Take the cells as `kind`, or else as the kind that fits them."""
    chosen = kind or _likely_kind(cells)
    if chosen == "category":
        labels, merged = learn_labels(cells)
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        column = Column(cells.name, chosen, cells.missing, labels)
        remark = f"merged {', '.join(merged[:3])}{more}" if merged else None
        return replace(read_column(cells, column, spelling), remark=remark)

    column = Column(cells.name, chosen, cells.missing, timezone=timezone_of(cells.series))
    typed = read_column(cells, column, spelling)
    if kind is None and not _strays_are_slips(typed):
        category = type_column(cells, spelling, "category")
        if chosen == "number" and typed.n_filled >= typed.n_stray:
            remark = (
                f"taken as a category because of {listing(typed.strays, 3)}; data.numeric makes it a number"
            )
            return replace(category, remark="; ".join(filter(None, (remark, category.remark))))
        return category
    if len(typed.strays) <= _KEPT_WORDS:  # The same words will be known gaps at prediction.
        typed = replace(typed, column=replace(typed.column, missing=(*cells.missing, *typed.strays)))
    return typed


def _strays_are_slips(typed: Typed) -> bool:
    """Whether the words are slips or gaps among values, rather than labels like the 4+ of 1, 2, 3, 4+."""
    if not typed.n_stray:
        return True
    filled = typed.n_filled
    if filled >= _READABLE_SHARE * (filled + typed.n_stray) or typed.n_stray == 1 < filled:
        return True
    return len(pd.unique(typed.values)) > _MANY_VALUES and (
        filled > typed.n_stray or len(typed.strays) <= _FEW_WORDS
    )


def _likely_kind(cells: Cells) -> Kind:
    dtype = cells.series.dtype
    if isinstance(dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(cells.series) == "boolean":
        return "category"
    if dtype.kind in "Mm":
        return "date" if dtype.kind == "M" else "hours"
    if cells.plain_numbers is not None:
        return "date" if _is_compact_date(cells) else "number"
    texts = cells.sample
    if not matches(texts, r".*\p{Nd}.*").any():
        return "category"
    readable: dict[Kind, np.ndarray] = {"number": ~np.isnan(parse_numbers(texts, "."))}
    if not readable["number"].all():
        readable["date"] = ~(np.isnat(parse_dates(texts, "dmy")) & np.isnat(parse_dates(texts, "mdy")))
        readable["hours"] = ~np.isnan(parse_hours(texts))
    best = max(readable, key=lambda kind: readable[kind].sum())
    # Comments that happen to include 1,234 or 01/02/2024 must not raise a question about its meaning.
    is_text = readable[best].mean() < 0.5 and len(texts.filter(~readable[best]).unique()) > _FEW_WORDS
    return best if readable[best].any() and not is_text else "category"


def _is_compact_date(cells: Cells) -> bool:
    """Whether the values are days written like 20240131."""
    values = cells.plain_numbers
    if values is None or not 19_000_101 <= np.fmax.reduce(values, initial=0) <= 20_991_231:
        return False
    return not np.isnat(parse_dates(cells.sample, "dmy")).any()


def refuse_infinity(typed: Typed, rows: np.ndarray | None = None) -> None:
    """`rows` are the values' positions in the user's table, if some rows were dropped."""
    if typed.column.kind == "number" and (infinite := np.isinf(typed.values)).any():
        first = int(infinite.argmax())
        raise InputError(
            f"Column '{typed.column.name}' has an infinite value in {counted(int(infinite.sum()), 'row')}, "
            f"first in row {(first if rows is None else rows[first]) + 1:,}. Correct it, "
            f"or count infinity as missing with data.missing={typed.values[first]}."
        )
