"""One column's type: choosing it from the cells, and reading cells as it."""

import re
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
    are_minutes,
    are_seasons,
    century_around,
    from_serial,
    parse_dates,
    parse_hours,
    timezone_of,
    wall_clock,
    years_of,
)
from mnam.columns.labels import as_category, learn_labels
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
from mnam.io.names import counted, listing, words

Kind = Literal["number", "hours", "date", "category"]

# These could be labels, so they are gaps only among numbers and dates.
_PLACEHOLDERS = r"[-.\x{2013}\x{2014}]+|none|nil|missing|n\.a\.|#[a-z/0]+[!?]"
_DATE_NAME = re.compile(r"(date|datum|fecha)( .*)?|.*(?<! to) (date|datum)|dob|datetime|timestamp")
# A spreadsheet's day numbers for 1927 to 2064, and for 2000 to 2039.
_SERIALS, _RECENT_SERIALS = (10_000, 60_000), (36_525, 51_136)
_READABLE_SHARE = 0.9
_MANY_VALUES = 20
_FEW_WORDS = 3
_KEPT_WORDS = 20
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
        return Typed(column, as_category(_literal(cells) if column.declared else cells, column.labels))
    if column.kind == "date":
        return _read_dates(cells, column, spelling)
    if cells.series.dtype.kind == "m":
        return Typed(column, pd.TimedeltaIndex(cells.series).total_seconds().to_numpy() / 3600)
    if column.kind == "hours" and cells.plain_numbers is None:
        return _from_distinct(cells, column, parse_hours(cells.distinct[1], column.minutes), np.nan)
    typed = _read_numbers(cells, column, spelling)
    return replace(typed, values=_without_codes(typed.values, cells))


def _literal(cells: Cells) -> Cells:
    return cells if cells.literal else Cells(cells.series, cells.missing, literal=True)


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
    if cells.plain_numbers is not None and not _is_compact_date(cells):
        dates = from_serial(_without_codes(cells.plain_numbers, cells))
        if (np.isnat(dates) == np.isnan(_without_codes(cells.plain_numbers, cells))).all():
            return Typed(column, dates)
    texts, order = cells.distinct[1], spelling.date_order(cells, column.date_order)
    dates = parse_dates(texts, order or "dmy", column.first_year or FIRST_YEAR)
    # A spreadsheet's cell shows its day number once it has lost its format.
    unread = np.isnat(dates)
    dates[unread] = from_serial(parse_numbers(texts.filter(unread), "."))
    return _from_distinct(cells, replace(column, date_order=order), dates, NO_DATE)


def _without_codes(values: np.ndarray, cells: Cells) -> np.ndarray:
    codes = code_values(cells.missing)
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def _from_distinct(cells: Cells, column: Column, values: np.ndarray, gap: object) -> Typed:
    codes, texts = cells.distinct
    stray = pd.isna(values) & ~matches(texts, _PLACEHOLDERS)
    strays = tuple(texts.filter(stray)[: _KEPT_WORDS + 1].to_pylist())
    return Typed(column, spread(values, codes, gap), strays, int(spread(stray, codes, False).sum()))


def type_column(cells: Cells, spelling: Spelling, kind: Kind | None = None, declared: bool = False) -> Typed:
    """Take the cells as `kind`, or else as the kind that fits them. A `declared` kind is the user's."""
    chosen = kind or _likely_kind(cells)
    if chosen == "category":
        return _type_category(cells, declared or isinstance(cells.series.dtype, pd.CategoricalDtype))

    column = Column(cells.name, chosen, cells.missing, timezone=timezone_of(cells.series), declared=declared)
    if chosen == "hours" and cells.series.dtype.kind != "m":
        column = replace(column, minutes=are_minutes(cells.distinct[1]))
    typed = _type_dates(cells, column, spelling) if chosen == "date" else read_column(cells, column, spelling)
    if kind is None and not _strays_are_slips(typed):
        category = _type_category(cells, declared=False)
        if chosen == "number" and typed.n_filled >= typed.n_stray:
            remark = (
                f"taken as a category because of {listing(typed.strays, 3)}; data.numeric makes it a number"
            )
            return replace(category, remark="; ".join(filter(None, (remark, category.remark))))
        return category
    if kind is None and chosen == "number" and _lies_within(typed.values, *_RECENT_SERIALS):
        remark = "if these are a spreadsheet's day numbers, end its name with 'date' to read them as dates"
        typed = typed if np.nansum(typed.values % 1) else replace(typed, remark=remark)
    if len(typed.strays) <= _KEPT_WORDS:  # The same words will be known gaps at prediction.
        typed = replace(typed, column=replace(typed.column, missing=(*cells.missing, *typed.strays)))
    return typed


def _type_category(cells: Cells, declared: bool) -> Typed:
    cells = _literal(cells) if declared else cells
    labels, merged = learn_labels(cells)
    more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
    remarks = [f"merged {', '.join(merged[:3])}{more}"] if merged else []
    is_coded = labels and all(re.fullmatch("[A-Z]{2}", label) for label in labels)
    if is_coded and not (declared or "NA" in cells.missing) and pc.any(pc.equal(cells.text, "NA")).as_py():
        remarks.append("took 'NA' as missing; data.categorical makes it a label")
    column = Column(cells.name, "category", cells.missing, labels, declared=declared)
    return Typed(column, as_category(cells, labels), remark="; ".join(remarks) or None)


def _type_dates(cells: Cells, column: Column, spelling: Spelling) -> Typed:
    """Also fixes the hundred years that two digits stand for, here and in later tables."""
    typed = _read_dates(cells, column, spelling)
    if not len(years := years_of(pd.unique(typed.values))):
        return typed
    is_written = cells.series.dtype.kind != "M" and cells.plain_numbers is None
    first = century_around(cells.distinct[1], typed.column.date_order or "dmy") if is_written else None
    if first is None:
        return replace(typed, column=replace(typed.column, first_year=int(np.median(years)) - 50))
    typed = _read_dates(cells, replace(column, first_year=first), spelling)
    years = years_of(typed.values)
    return replace(typed, remark=f"took its two-digit years as {years.min()} to {years.max()}")


def refuse_doubt(typed: Typed) -> None:
    """Stop where taking cells as gaps would throw numbers away, unless the column was declared."""
    if typed.marked and not typed.column.declared:
        name = typed.column.name
        raise InputError(
            f"Column '{name}' has bounds or marked numbers, such as {listing(typed.marked)}, and dropping "
            f"them could bias the model. Set data.numeric='{name}' to use the numbers without their marks, "
            "or list them in data.missing."
        )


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
        return "date" if _is_compact_date(cells) or _is_serial_date(cells) else "number"
    texts = cells.sample
    if not matches(texts, r".*\p{Nd}.*").any() or are_seasons(texts):
        return "category"
    readable: dict[Kind, np.ndarray] = {"number": ~np.isnan(parse_numbers(texts, "."))}
    if not readable["number"].all():
        readable["date"] = ~(np.isnat(parse_dates(texts, "dmy")) & np.isnat(parse_dates(texts, "mdy")))
        if readable["date"].any():
            readable["date"] |= ~np.isnat(from_serial(parse_numbers(texts, "."))) & _is_named_date(cells)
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


def _is_named_date(cells: Cells) -> bool:
    return bool(_DATE_NAME.fullmatch(words(cells.name)))


def _is_serial_date(cells: Cells) -> bool:
    """Whether a column that is called a date holds a spreadsheet's day numbers."""
    if cells.plain_numbers is None or not _is_named_date(cells):
        return False
    return _lies_within(_without_codes(cells.plain_numbers, cells), *_SERIALS)


def _lies_within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(low < np.fmin.reduce(values, initial=high) < high and np.fmax.reduce(values) < high)


def refuse_infinity(typed: Typed, rows: np.ndarray | None = None) -> None:
    """`rows` are the values' positions in the user's table, if some rows were dropped."""
    if typed.column.kind == "number" and (infinite := np.isinf(typed.values)).any():
        first = int(infinite.argmax())
        raise InputError(
            f"Column '{typed.column.name}' has an infinite value in {counted(int(infinite.sum()), 'row')}, "
            f"first in row {(first if rows is None else rows[first]) + 1:,}. Correct it, "
            f"or count infinity as missing with data.missing={typed.values[first]}."
        )
