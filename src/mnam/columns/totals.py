"""The subtotals that spreadsheets and reports put among their rows."""

import numpy as np
import pandas as pd

from mnam.columns.cells import Cells, matches

_TOTAL = r"\s*(.*[ -])?((sub)?totals?|sum|(zwischen)?summe|(gesamt)?ergebnis|gesamt)(:| .*)?\s*"
_LABEL_COLUMNS = 10
_FIRST_ROWS = 1_000
_ROUNDING = 0.005


def total_rows(frame: pd.DataFrame, target: np.ndarray) -> np.ndarray:
    """The rows that are called a total, if their targets bear that out. A firm called Total stays."""
    values = np.nan_to_num(target)
    # A first total lies near the top or is the sum of all above it, so most tables need no search.
    is_sum = np.isclose(2 * values, values.cumsum(), rtol=_ROUNDING) & (values != 0)
    suspects = np.union1d(np.arange(len(frame))[:_FIRST_ROWS], np.flatnonzero(is_sum)[:_FIRST_ROWS])
    is_total = np.zeros(len(frame), dtype=bool)
    for _, column in frame.iloc[:, :_LABEL_COLUMNS].items():
        if _is_called_total(column.iloc[suspects]).any():
            is_total |= _is_called_total(column)
    rows = np.flatnonzero(is_total)
    sums = np.where(is_total, 0, values).cumsum()
    between = np.diff(np.concatenate([[0], sums[rows], sums[-1:]]))
    # A total covers the rows above it or below it, as far as the next total, or else all rows.
    covered = (between[:-1], between[1:], sums[-1:])
    adds_up = np.any([np.isclose(target[rows], own, rtol=_ROUNDING) & (own != 0) for own in covered], axis=0)
    return rows if 2 * adds_up.sum() > len(rows) else rows[:0]


def _is_called_total(column: pd.Series) -> np.ndarray:
    cells = Cells(column) if column.dtype.kind == "O" else None
    if cells is None or cells.is_numeric or cells.is_binary:
        return np.zeros(len(column), dtype=bool)
    return matches(cells.text.fill_null(""), _TOTAL)
