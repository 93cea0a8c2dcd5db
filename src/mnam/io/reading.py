"""A user's file as a table of named columns. What the cells mean is decided later, in `prepare`."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from mnam.config.settings import DataSettings
from mnam.errors import InputError, suggest
from mnam.io import limits
from mnam.io.layout import HEAD_ROWS, first_row, name_columns, without_total
from mnam.io.names import Header, fold, listing

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGE = (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, zipfile.BadZipFile, pa.ArrowException)


def read_table(settings: DataSettings) -> pd.DataFrame:
    """Read `settings.path`. Cells of text files stay text; `attrs["notes"]` says what was skipped."""
    if not settings.path:
        raise InputError("No file was given. Set data.path=FILE.")
    path = Path(settings.path).expanduser()
    try:
        frame, notes = _read(path, settings)
        limits.check_shape(*frame.shape)
        if frame.empty:
            raise InputError("The table has no rows.")
    except (InputError, *_DAMAGE) as error:
        raise InputError(f"Cannot read '{path}'. {_reason(path, error)}") from error
    frame.attrs = {"notes": tuple(notes)}
    return frame


def _reason(path: Path, error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        nearest = suggest(path.name, (other.name for other in path.parent.glob("*")))
        return f"The file does not exist.{nearest or ' Check data.path.'}"
    if isinstance(error, IsADirectoryError | PermissionError):
        return f"{error.strerror}. Set data.path to a file that you can open."
    return f"It is damaged or not a table ({str(error).splitlines()[0][:120]}). Save it again."


def _read(path: Path, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    limits.check_bytes(path.stat().st_size)
    raw = bytearray()
    with _open(path) as stream:
        while block := stream.read(2**24):
            raw += block
            limits.check_bytes(len(raw))
    if raw.startswith(b"PAR1"):
        return _read_parquet(raw), []
    if raw.startswith(_WORKBOOK_SIGNATURES):
        frame, notes = _read_workbook(raw, settings)
    else:
        from mnam.io.delimited import read_delimited

        frame, notes = read_delimited(raw, settings)
    frame, closing = without_total(frame)
    return frame, notes + closing


def _open(path: Path) -> Any:
    """A binary stream of the file's content, decompressed as its suffix says."""
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path)
        case ".bz2":
            return bz2.open(path)
        case ".xz":
            return lzma.open(path)
        case ".zst":
            return pa.input_stream(path, compression="zstd")
        case ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [
                    name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
                ]
                if len(names) != 1:
                    raise InputError(f"The archive holds {len(names)} files. Unpack the one that you want.")
                return archive.open(names[0])
    return path.open("rb")


def _read_parquet(raw: bytearray) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
    limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
    # Whole numbers with gaps would otherwise become floats, which spoils long ids.
    frame = file.read().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    return frame.reset_index(drop=not is_named).rename(columns=str)


def _read_workbook(raw: bytearray, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    from python_calamine import CalamineError

    try:
        with pd.ExcelFile(io.BytesIO(raw), engine="calamine") as book:
            sheets = book.sheet_names
            wanted = [name for name in sheets if settings.sheet is None or fold(name) == fold(settings.sheet)]
            if not wanted:
                raise InputError(
                    f"It has no sheet '{settings.sheet}'. Set data.sheet to one of {listing(sheets)}."
                )
            grids = pd.read_excel(
                book, wanted, header=None, dtype=object, keep_default_na=False, na_values=[""]
            )
    except CalamineError as error:
        raise InputError(
            f"It is not a readable workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    tables = {name: _sheet_table(grid, settings.header) for name, grid in grids.items() if not grid.empty}
    if not tables:
        raise InputError("It is empty.")

    def promise(sheet: str) -> tuple[bool, bool]:
        """Cover sheets lack the target, and seldom have a second column."""
        table = tables[sheet]
        return settings.target is not None and settings.target in Header(table), table.shape[1] > 1

    sheet = max(tables, key=promise)
    notes = (
        [f"Read sheet '{sheet}' of {listing(tables)}; data.sheet picks another."] if len(tables) > 1 else []
    )
    return tables[sheet], notes


def _sheet_table(grid: pd.DataFrame, header: bool) -> pd.DataFrame:
    rows = [["" if pd.isna(cell) else str(cell) for cell in row] for row in grid.head(HEAD_ROWS).to_numpy()]
    first = first_row(rows, header)
    return name_columns(grid.iloc[first + header :].reset_index(drop=True), rows[first] if header else None)
