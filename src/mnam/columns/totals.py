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
    is_sum = np.abs(2 * values - values.cumsum()) < _ROUNDING * np.abs(values)
    suspects = np.union1d(np.arange(len(frame))[:_FIRST_ROWS], np.flatnonzero(is_sum)[:_FIRST_ROWS])
    is_total = np.zeros(len(frame), dtype=bool)
    for _, column in frame.iloc[:, :_LABEL_COLUMNS].items():
        if _is_called_total(column.iloc[suspects]).any():
            is_total |= _is_called_total(column)
    if not len(rows := np.flatnonzero(is_total)):
        return rows
    parts = np.where(is_total, 0, values)
    adds_up = np.isclose(target[rows], _covered(parts, rows), rtol=_ROUNDING)
    # To equal one row's value proves little where targets are small whole numbers.
    is_telling = adds_up & (_covered(parts != 0, rows) > 1)
    are_totals = 2 * adds_up.any(axis=0).sum() > len(rows) and 4 * is_telling.any(axis=0).sum() > len(rows)
    return rows if are_totals else rows[:0]


def _covered(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(3, rows): the sum up to the total above, the sum down to the one below, and the sum of everything."""
    sums = values.cumsum()
    between = np.diff(np.concatenate([[0], sums[rows], sums[-1:]]))
    return np.stack([between[:-1], between[1:], np.full(len(rows), values.sum())])


def _is_called_total(column: pd.Series) -> np.ndarray:
    cells = Cells(column) if column.dtype.kind == "O" else None
    if cells is None or cells.is_numeric or cells.is_binary:
        return np.zeros(len(column), dtype=bool)
    return matches(cells.text.fill_null(""), _TOTAL)
