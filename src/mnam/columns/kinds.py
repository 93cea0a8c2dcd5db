"""Choosing a column's type from its cells."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mnam.columns.cells import Cells, matches
from mnam.columns.column import KEPT_WORDS, Column, Kind, Typed, is_compact_date, read_column, without_codes
from mnam.columns.dates import (
    are_minutes,
    are_seasons,
    century_around,
    from_serial,
    parse_dates,
    parse_hours,
    timezone_of,
    years_of,
)
from mnam.columns.labels import as_category, learn_labels
from mnam.columns.numbers import parse_numbers
from mnam.columns.spelling import Spelling
from mnam.io.names import listing, words

_DATE_NAME = re.compile(r"(date|datum|fecha)( .*)?|.*(?<! to) (date|datum)|dob|datetime|timestamp")
# A spreadsheet's day numbers for 1927 to 2064, and for 2000 to 2039.
_SERIALS, _RECENT_SERIALS = (10_000, 60_000), (36_525, 51_136)
_READABLE_SHARE = 0.9
_MANY_VALUES = 20
_FEW_WORDS = 3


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
    if len(typed.strays) <= KEPT_WORDS:  # The same words will be known gaps at prediction.
        typed = replace(typed, column=replace(typed.column, missing=(*cells.missing, *typed.strays)))
    return typed


def _type_category(cells: Cells, declared: bool) -> Typed:
    cells = cells.as_literal() if declared else cells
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
    typed = read_column(cells, column, spelling)
    if not len(years := years_of(pd.unique(typed.values))):
        return typed
    is_written = cells.series.dtype.kind != "M" and cells.plain_numbers is None
    first = century_around(cells.distinct[1], typed.column.date_order or "dmy") if is_written else None
    if first is None:
        return replace(typed, column=replace(typed.column, first_year=int(np.median(years)) - 50))
    typed = read_column(cells, replace(column, first_year=first), spelling)
    years = years_of(typed.values)
    return replace(typed, remark=f"took its two-digit years as {years.min()} to {years.max()}")


def _strays_are_slips(typed: Typed) -> bool:
    """Whether the words are slips or gaps among values, rather than labels like the 4+ of 1, 2, 3, 4+."""
    if not typed.n_stray:
        return True
    filled, is_varied = typed.n_filled, len(pd.unique(typed.values)) > _MANY_VALUES
    if typed.marked and not is_varied:
        return False
    if filled >= _READABLE_SHARE * (filled + typed.n_stray) or typed.n_stray == 1 < filled:
        return True
    return is_varied and (filled > typed.n_stray or len(typed.strays) <= _FEW_WORDS)


def _likely_kind(cells: Cells) -> Kind:
    dtype = cells.series.dtype
    if isinstance(dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(cells.series) == "boolean":
        return "category"
    if dtype.kind in "Mm":
        return "date" if dtype.kind == "M" else "hours"
    if cells.plain_numbers is not None:
        return "date" if is_compact_date(cells) or _is_serial_date(cells) else "number"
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


def _is_named_date(cells: Cells) -> bool:
    return bool(_DATE_NAME.fullmatch(words(cells.name)))


def _is_serial_date(cells: Cells) -> bool:
    """Whether a column that is called a date holds a spreadsheet's day numbers."""
    if cells.plain_numbers is None or not _is_named_date(cells):
        return False
    return _lies_within(without_codes(cells.plain_numbers, cells), *_SERIALS)


def _lies_within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(low < np.fmin.reduce(values, initial=high) < high and np.fmax.reduce(values) < high)
