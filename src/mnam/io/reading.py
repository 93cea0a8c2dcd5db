"""A user's file as a table of named columns. What the cells mean is decided later, in `prepare`."""

import csv
import json
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mnam.config.settings import DataSettings
from mnam.errors import InputError, suggest
from mnam.io import limits
from mnam.io.layout import without_total
from mnam.io.unpacking import DAMAGE, unpack

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET, _FEATHER = b"PAR1", b"ARROW1"
_JSON_LINES = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"([^\n]*\}\s*\n\s*\{|[^\n{\[]*\}\s*$)')
_OTHER_FORMATS = {
    "a Stata file": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\x00\x00\x00",
    "an SQLite database": rb"SQLite format 3",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy file": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "a PDF document": rb"%PDF-",
    "an HTML or XML document": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "a JSON document": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
}
_FAILURES: tuple[type[Exception], ...] = (InputError, MemoryError, csv.Error, pa.ArrowException, *DAMAGE)


def read_table(settings: DataSettings, usual_encoding: str | None = None) -> pd.DataFrame:
    """Read `settings.path`. Cells of text files stay text; `attrs["notes"]` says what was skipped.

    `usual_encoding` is for a text file that is not Unicode, when `settings` names none.
    """
    if not settings.path:
        raise InputError("No file was given. Set data.path=FILE.")
    path = Path(settings.path).expanduser()
    try:
        frame, notes = _read(path, settings, usual_encoding)
        limits.check_shape(*frame.shape)
        if frame.empty:
            raise InputError("The table has no rows.")
    except _FAILURES as error:
        raise InputError(f"Cannot read '{path}'. {_reason(path, error)}") from error
    frame.attrs["notes"] = tuple(notes)
    return frame


def _reason(path: Path, error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "It does not fit in this machine's memory. Use a sample of it."
    if isinstance(error, FileNotFoundError):
        nearest = suggest(path.name, (other.name for other in path.parent.glob("*")))
        return f"The file does not exist.{nearest or ' Check data.path.'}"
    if isinstance(error, IsADirectoryError | PermissionError):
        return f"{error.strerror}. Set data.path to a file that you can open."
    return f"It is damaged or not a table ({str(error).splitlines()[0][:120]}). Save it again."


def _read(path: Path, settings: DataSettings, usual_encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    raw = unpack(path, binary=(_PARQUET, _FEATHER, *_WORKBOOKS))
    if raw.startswith((_PARQUET, _FEATHER)):
        return _read_arrow(raw), []
    if _JSON_LINES.match(raw):
        return _read_json_lines(raw), []
    if raw.startswith(_WORKBOOKS):
        from mnam.io.workbook import read_workbook

        frame, notes = read_workbook(raw, settings)
    else:
        from mnam.io.delimited import read_delimited

        for name, signature in _OTHER_FORMATS.items():
            if re.match(signature, raw):
                raise InputError(f"It is {name}, which mnam does not read. Save the table as CSV or Parquet.")
        frame, notes = read_delimited(raw, settings, usual_encoding)
    frame, closing = without_total(frame)
    return frame, notes + closing


def _read_arrow(raw: bytearray) -> pd.DataFrame:
    import pyarrow.dataset

    kind = pyarrow.dataset.ParquetFileFormat if raw.startswith(_PARQUET) else pyarrow.dataset.IpcFileFormat
    file = kind().make_fragment(pa.py_buffer(raw))
    limits.check_shape(file.count_rows(), len(file.physical_schema))
    # Whole numbers with gaps would otherwise become floats, which spoils long ids.
    frame = file.to_table().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    frame.attrs = {}
    return frame.reset_index(drop=not is_named).rename(columns=str)


def _read_json_lines(raw: bytearray) -> pd.DataFrame:
    try:
        return pd.DataFrame(
            [dict(json.loads(line)) for line in raw.splitlines() if line.strip()], dtype=object
        )
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"It is not JSON lines throughout ({error}). Give each line one object.") from error
