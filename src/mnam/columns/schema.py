"""How each feature was taken in training, so that later tables are read the same way."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from mnam.columns.cells import Cells
from mnam.columns.column import Column, read_column, refuse_infinity
from mnam.columns.spelling import Spelling
from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.names import Header, listing


@dataclass(frozen=True)
class Schema:
    """The feature columns, in the order that the model uses them."""

    columns: tuple[Column, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Typed features, one row for each of the frame's."""
        return self.read(frame)[0]

    def read(
        self, frame: pd.DataFrame, settings: DataSettings | None = None
    ) -> tuple[pd.DataFrame, tuple[str, ...]]:
        """Typed features, and notes on unreadable cells. `settings` adds this table's codes and spelling."""
        settings = settings or DataSettings()
        header, spelling = Header(frame), Spelling(frame, settings)
        if absent := [name for name in self.names if name not in header]:
            raise InputError(
                f"The table lacks {listing(absent)}, which the model needs.{header.advice(absent[0])}"
            )
        features, notes = {}, []
        for column in self.columns:
            cells = Cells(header[column.name], (*column.missing, *settings.missing))
            typed = read_column(cells, column, spelling)
            refuse_infinity(typed)
            if typed.n_stray and not typed.n_filled:
                raise InputError(
                    f"Column '{column.name}' held {column.kind.rstrip('s')}s in training, but here has only "
                    f"{listing(typed.strays, 3)}. Correct the cells, or declare gaps with data.missing."
                )
            features[column.name] = typed.values
            notes += typed.notes
        return pd.DataFrame(features, index=pd.RangeIndex(len(frame)), copy=False), tuple(notes)

    def to_dict(self) -> dict[str, Any]:
        return {"columns": [_with_sequences(asdict(column), list) for column in self.columns]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Schema":
        return cls(tuple(Column(**_with_sequences(column, tuple)) for column in stored["columns"]))


def _with_sequences(fields: dict[str, Any], sequence: type) -> dict[str, Any]:
    return {
        key: sequence(value) if isinstance(value, list | tuple) else value for key, value in fields.items()
    }
