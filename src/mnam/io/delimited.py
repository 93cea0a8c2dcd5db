"""CSV, TSV and whitespace tables, read as text so that typing sees every cell as it was written."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import chardet
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.layout import HEAD_ROWS, extent, first_row, has_number, name_columns
from mnam.io.limits import check_shape
from mnam.io.names import counted

_HEAD_CHARACTERS = 2**21
_SNIFFED_CHARACTERS = 20_000
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|", "none": "\x1f"}
_PADDED_NUMBERS = re.compile(r"[\d.] {2,}[-\d]")
_ONE_VALUE = re.compile(r"-?[\d.]+(,\d+)?|[\d/.-]{6,10} \d\d?:\d\d[^,;\t|]*")
_PREAMBLE = re.compile(r'\A(?:(?:"?sep=."?|#(?:[ #][^,;\t|\n]*)?|[ \t]*)\r?\n)+')


def read_delimited(raw: bytearray, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    """The table in a text file's bytes, and notes on what was skipped or mended."""
    text = _decode(raw, settings.encoding).replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    text = _PREAMBLE.sub("", text, count=1)
    separator, quote = _dialect(text, settings.separator)
    if separator == " ":
        text = _single_spaced(text)

    lines = _head(text)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    if not any(map(extent, rows)):
        raise InputError("The file is empty.")
    first = first_row(rows, settings.header)
    start = first + settings.header
    header = rows[first] if settings.header else None
    widths = Counter(len(row) for row in rows[start:] if extent(row))
    width = max([len(rows[first]), *(common for common, _ in widths.most_common(1))])
    check_shape(0, width)
    if header and len(header) == width - 1 and all(extent(row) == width for row in rows[start:] if row):
        header = ["", *header]  # R writes no heading above its row names.

    body = text[sum(map(len, lines[: ends[start]])) :]
    if f"{separator} {quote}" in "".join(lines):  # Arrow sees a quote only directly after the separator.
        body = body.replace(f"{separator} {quote}", separator + quote)
    table, notes = _parse(body, width, separator, quote)
    if titles := sum(map(bool, map(extent, rows[:first]))):
        notes.append(f"Skipped {counted(titles, 'line')} above the table.")
    frame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    return name_columns(frame, header), notes


def _decode(raw: bytearray, encoding: str | None) -> str:
    try:
        return raw.decode(encoding or chardet.detect(raw, max_bytes=len(raw) + 1)["encoding"] or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"The file is not readable as text ({error}). Save it as UTF-8 CSV, or set data.encoding."
        ) from error


def _head(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), HEAD_ROWS))


def _dialect(text: str, separator: str | None) -> tuple[str, str]:
    """The separator and the quote character."""
    if separator is not None:
        separator = _SEPARATORS.get(separator, separator)
        if len(separator.encode()) != 1:
            raise InputError(f"data.separator must be one character or one of {', '.join(_SEPARATORS)}.")
        return separator, '"'
    # Padding that aligns numbers is one separator, which a sniffer cannot know.
    lines = [
        " ".join(line.split()) if _PADDED_NUMBERS.search(line) else line.rstrip("\r\n")
        for line in _head(text)
    ]
    lines = [line for line in lines if line.strip()]
    sample = "\n".join(lines[: max(3, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))])
    dialect = clevercsv.Detector().detect(sample, delimiters=_possible_separators(lines))
    if dialect is None:
        raise InputError("Cannot tell what separates the file's columns. Set data.separator.")
    return dialect.delimiter or _SEPARATORS["none"], "'" if dialect.quotechar == "'" else '"'


def _possible_separators(lines: list[str]) -> list[str]:
    """In a file of one column, the comma of 1,5 and the space in a heading or timestamp separate nothing."""
    if lines and "," not in lines[0] and all(map(_ONE_VALUE.fullmatch, lines[1:])):
        return [";", "\t", "|"]
    is_spaced = 2 * sum(" " in line for line in lines) > len(lines)
    return [",", ";", "\t", "|", *" " * is_spaced]


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ").replace("\r\n", "\n")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _parse(body: str, width: int, separator: str, quote: str) -> tuple[pa.Table, list[str]]:
    """Rows of `width` text cells. Arrow sets aside rows of another length, which are padded and put back."""
    names = [str(position) for position in range(width)]
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode() or b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=quote, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    )
    last = table[-1][-1].as_py() if len(table) else None
    if last and "\n" in last and not body[-100:].rstrip().endswith(quote):
        raise InputError(f"A quote in row {len(table) + len(ragged):,} is never closed. Close or remove it.")
    if not ragged:
        return table, []

    positions = np.array([row.number - 1 for row in ragged])
    order = np.insert(np.arange(len(table)), positions - np.arange(len(ragged)), -1)
    mended: list[list[str | None]] = []
    short = []
    for row in ragged:
        cells = next(csv.reader([row.text], delimiter=separator, quotechar=quote))
        if not row.text.strip() or row.text.startswith("#"):
            continue
        # Between spaces, nothing shows which of a short row's cells is the empty one.
        is_misaligned = extent(cells) > width or (separator == " " and has_number(cells[:1]))
        if is_misaligned or (row.text.count(quote) % 2 and "\n" in row.text):
            raise InputError(
                f"Row {row.number:,} has {len(cells)} cells where the table has {width}: {row.text[:60]!r}. "
                "Check its quotes and separators, or set data.separator."
            )
        if len(cells) < width:
            short.append(row.number)
        order[row.number - 1] = len(table) + len(mended)
        mended.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
    if mended:
        table = pa.concat_tables([table, pa.table(list(zip(*mended, strict=True)), schema=table.schema)])
    notes = (
        [f"Filled {counted(len(short), 'short row')} with empty cells, first row {short[0]:,}."]
        if short
        else []
    )
    return table.take(order[order >= 0]), notes
