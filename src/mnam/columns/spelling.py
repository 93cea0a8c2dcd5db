"""Settling what 1,234 and 01/02/2024 mean, from the best evidence there is."""

from collections.abc import Callable, Iterable
from functools import cached_property

import pandas as pd
import pyarrow as pa

from mnam.columns.cells import Cells
from mnam.columns.dates import order_evidence
from mnam.columns.numbers import decimal_evidence, dwarfs_its_decimals
from mnam.config.settings import DataSettings
from mnam.errors import InputError

_ORDERS = {"dmy": "day-first", "mdy": "month-first"}
_MARKS = {"point": ".", "comma": ","}
_WITNESS_COLUMNS = 200
_SLIPS = 0.1

Evidence = Callable[[pa.Array], tuple[int, int, str | None]]


class Spelling:
    """A table's conventions. A column's own cells decide; then the option, other columns, and training."""

    def __init__(self, frame: pd.DataFrame, settings: DataSettings) -> None:
        self._frame = frame
        self._settings = settings

    def decimal(self, cells: Cells, trained: str | None = None, grouped: bool = False) -> str | None:
        """The column's decimal mark, or None if no cell has one."""
        point, comma, either = decimal_evidence(cells.sample)
        if not (point or comma) and cells.plain_numbers is None:
            point, comma, either = decimal_evidence(cells.distinct[1])
        if point or comma:
            return "." if point >= comma else ","
        if either is None:
            return None
        if mark := _MARKS.get(self._settings.decimal or "") or self._table_decimal:
            return mark
        if trained and (grouped or trained in either):
            return trained
        if "," not in either and not dwarfs_its_decimals(cells.sample):
            return "."
        mark = "comma" if "," in either else "point"
        raise InputError(
            f"In column '{cells.name}', '{either}' could have a decimal {mark} or a thousands separator. "
            "Say which mark decimals have: data.decimal=comma or data.decimal=point."
        )

    def date_order(self, cells: Cells, trained: str | None = None) -> str | None:
        """The order of day, month and year in the column, or None if its spelling leaves no doubt.

        A date that fits two orders is read in the `trained` one or not at all, whatever stands beside it.
        """
        if self._settings.date_order or trained == "ymd":
            return self._settings.date_order or trained
        texts = cells.distinct[1]
        day, month, either = order_evidence(texts)
        against = month if trained == "dmy" else day
        if trained and either and 0 < against <= max(1, _SLIPS * len(texts)):
            return trained
        if min(day, month) > _SLIPS * max(day, month):
            raise InputError(
                f"Column '{cells.name}' mixes day-first and month-first dates. Write them one way."
            )
        own = ("dmy" if day >= month else "mdy") if day or month else None
        if either is None:
            return own or trained
        shown = own or self._table_order
        if trained and shown and shown != trained:
            doubt = f"is {_ORDERS[trained]} as in training, or {_ORDERS[shown]} like other dates here"
        elif order := shown or trained or ("dmy" if "." in either[:3] else None):
            return order
        else:
            doubt = "could be day-first or month-first"
        raise InputError(
            f"In column '{cells.name}', '{either}' {doubt}. Set data.date_order=dmy or data.date_order=mdy."
        )

    @cached_property
    def _table_decimal(self) -> str | None:
        return self._unanimous(decimal_evidence, ".", ",")

    @cached_property
    def _table_order(self) -> str | None:
        return self._unanimous(order_evidence, "dmy", "mdy")

    def _unanimous(self, evidence: Evidence, first: str, second: str) -> str | None:
        counts = [evidence(cells.sample) for cells in self._text_columns()]
        votes = {first if one > other else second for one, other, _ in counts if one != other}
        return votes.pop() if len(votes) == 1 else None

    def _text_columns(self) -> Iterable[Cells]:
        columns = (Cells(series) for _, series in self._frame.iloc[:, :_WITNESS_COLUMNS].items())
        return (cells.written for cells in columns if not (cells.is_numeric or cells.is_binary))
