"""Where the table lies among a file's title lines, blank rows and empty columns."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mnam.io.limits import MIN_ROWS
from mnam.io.names import counted, tidy

HEAD_ROWS = 100
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_BLANK = re.compile(r"n/?a|nan|null|none|all|x", re.IGNORECASE)

Row = Sequence[str]


def extent(row: Row) -> int:
    """The number of cells up to the last filled one."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def has_number(row: Row) -> bool:
    return any(re.fullmatch(r"[-+]?\d[\d.,:/eE+-]*", cell.strip()) for cell in row)


def first_row(rows: Sequence[Row], header: bool) -> int:
    """The position of the table's first row: titles above it are narrower, or mostly empty."""
    filled = {index: sum(bool(cell.strip()) for cell in row) for index, row in enumerate(rows) if extent(row)}
    if not filled:
        return 0
    shapes = Counter((extent(rows[index]), count) for index, count in filled.items())
    width, usual = max(shapes, key=lambda shape: (shapes[shape] * shape[1], shape))
    above = None
    for index, count in filled.items():
        row = rows[index]
        # Only the heading above row names may be missing from a header of two columns.
        is_full = 2 * count > usual or (count == usual - 1 and not row[0].strip())
        if is_full and (extent(row) >= width or (not header and has_number(row))):
            # A header may leave columns unnamed, and so be narrower or emptier than the data below it.
            return above if header and has_number(row) and above is not None else index
        if is_full or extent(row) >= width:
            above = None if has_number(row) else index
    return next(iter(filled))


def skipped(lines: Sequence[str], where: str = "above the table") -> list[str]:
    """A note on lines that are neither rows nor the header. Blank ones need none."""
    count = sum(bool(line.strip()) for line in lines)
    return [f"Skipped {counted(count, 'line')} {where}."] if count else []


def name_columns(body: pd.DataFrame, header: Row | None, lines: Sequence[int]) -> pd.DataFrame:
    """Name the columns, `c0`, `c1`, ... where the header does not, and leave out unnamed empty ones.

    `attrs` gets the `lines` of the file on which the first rows lie, and the column of `row_names` if any.
    """
    given = [tidy(name) for name in header or ()]
    given += [""] * (body.shape[1] - len(given))
    keep = [i for i, name in enumerate(given) if name or header is None or body.iloc[:, i].notna().any()]
    table = body.iloc[:, keep].set_axis([given[i] or f"c{i}" for i in keep], axis=1)
    has_row_names = header is not None and keep and not given[keep[0]]
    table.attrs = {
        "lines": tuple(lines[:5]) if header else (),
        "row_names": table.columns[0] if has_row_names else None,
    }
    return table


def without_total(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Cut off a spreadsheet's closing row of sums, which would pass for one huge observation."""
    tail = frame.tail(5).dropna(how="all")
    for index, row in tail.iterrows():
        label = row.dropna().head(1)
        if _TOTAL.fullmatch(tidy(label.iloc[0])):
            column = frame.iloc[:, int(row.notna().argmax())]
            below = tail.loc[index:].iloc[1:]
            is_closing = (column == label.iloc[0]).sum() == 1 and (below.count(axis=1) <= 1).all()
            if is_closing and _sums_up(row, frame.iloc[:index]):
                return frame.iloc[:index], [f"Skipped the closing row '{tidy(label.iloc[0])}'."]
    return frame, []


def _sums_up(row: pd.Series, above: pd.DataFrame) -> bool:
    """Whether a row that is called Total is about the rows above it, and not about a firm of that name."""
    cells = [(cell, column) for cell, (_, column) in zip(row, above.items(), strict=True) if pd.notna(cell)]
    if len(above) < MIN_ROWS:  # A table to predict, in which any label may well occur just once.
        sums = [(_numbers(pd.Series([cell])).sum(), _numbers(column).sum()) for cell, column in cells]
        return any(whole and np.isclose(own, whole, rtol=0.005) for own, whole in sums)
    # A total is not in one of the groups that other columns sort the rows into.
    return not any(0 < (column == cell).sum() < len(above) for cell, column in cells if _is_word(cell))


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and cell[:1].isalpha() and not _BLANK.fullmatch(cell)


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.astype(str), errors="coerce")
