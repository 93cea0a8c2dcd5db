"""Result tables as CSV files that are safe to open in a spreadsheet."""

import csv
import io
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has ended without error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table atomically as UTF-8, without its index. Floats read back exactly; gaps stay empty."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(
        _cells(pd.Series(frame.columns, dtype=object)).to_pylist()
    )
    columns = [_cells(column) for _, column in frame.items()]
    table = pa.table(columns, names=[str(position) for position in range(len(columns))])
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _cells(column: pd.Series) -> pa.Array:
    """Numbers as they are, and the rest as text, with an apostrophe before what would run as a formula."""
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string[pyarrow]"))
    is_formula = pc.and_not(
        pc.match_substring_regex(text, r"^\s*[-=+@]"),
        pc.match_substring_regex(text, r"^[-+]\d*\.?\d+([eE][-+]?\d+)?$"),
    )
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)
