"""CSV, TSV and whitespace tables, read as text so that typing sees every cell as it was written.

Every line that is not blank becomes a row or the header, or is named in a note or an error.
"""

import csv
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io.decoding import decode
from mnam.io.dialect import find_dialect, head_lines, regular
from mnam.io.layout import HEAD_ROWS, extent, first_row, has_number, name_columns, skipped
from mnam.io.limits import check_shape
from mnam.io.names import counted

_COMMENT = re.compile(r'\s*$|#[ #]|#(?!\d)[^,;\t|]*$|"?sep=."?\s*$')


def read_delimited(
    raw: bytearray, settings: DataSettings, usual_encoding: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The table in a text file's bytes, and notes on what was skipped or mended."""
    text, notes = decode(raw, settings.encoding, usual_encoding)
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    above = _lines_above(text, settings)
    text = text[sum(map(len, above)) :]
    separator, quote = find_dialect(text, settings)
    text = regular(text, separator, quote)

    lines = head_lines(text)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    if not any(map(extent, rows)):
        raise InputError(f"The file is empty{' from data.header_line on' if settings.header_line else ''}.")
    first = 0 if settings.header_line else first_row(rows, settings.header)
    start = first + settings.header
    header = rows[first] if settings.header else None
    if header and above and not (first or settings.header_line) and has_number(header):
        # A heading may begin with #, and NumPy writes one in front of the whole header.
        last = " ".join(above[-1].removeprefix("# ").split()) if separator == " " else above[-1]
        cells = next(csv.reader([last], delimiter=separator, quotechar=quote, skipinitialspace=True), [])
        if "#" in above[-1] and len(cells) == len(header):
            header, start, above[-1] = cells, 0, ""
    widths = Counter(len(row) for row in rows[start:] if extent(row))
    width = max([len(rows[first]), *(common for common, _ in widths.most_common(1))])
    check_shape(0, width)
    if header and len(header) == width - 1 and all(extent(row) == width for row in rows[start:] if row):
        header = ["", *header]  # R writes no heading above its row names.

    body = text[sum(map(len, lines[: ends[start]])) :]
    if f"{separator} {quote}" in "".join(lines):  # Arrow sees a quote only directly after the separator.
        body = body.replace(f"{separator} {quote}", separator + quote)
    table, mended = _parse(body, width, separator, quote)
    notes += skipped([*above, *("".join(row) for row in rows[:first])]) + mended
    if settings.quote is None and quote in body:
        notes += _line_breaks(table, separator)
    frame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    numbers = [len(above) + ends[index] + 1 for index in range(start, len(rows)) if rows[index]]
    return name_columns(frame, header, numbers), notes


def _lines_above(text: str, settings: DataSettings) -> list[str]:
    """The lines before `header_line`, or else the opening comments. Neither says how the table is written."""
    if settings.header_line:
        return head_lines(text, settings.header_line - 1)
    lines = head_lines(text, None)
    return lines[: next((index for index, line in enumerate(lines) if not _COMMENT.match(line)), 0)]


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
        raise InputError(
            f"A quote in row {len(table) + len(ragged):,} is never closed. Close it, or set data.quote=none."
        )
    if not ragged:
        return table, []

    positions = np.array([row.number - 1 for row in ragged])
    order = np.insert(np.arange(len(table)), positions - np.arange(len(ragged)), -1)
    mended: list[list[str | None]] = []
    short, comments = [], []
    for row in ragged:
        if _COMMENT.match(row.text) and "\n" not in row.text:
            comments.append(row.text)
            continue
        # A cell that is cut off here has swallowed many lines, and the row is refused below.
        cells = next(csv.reader([row.text[: csv.field_size_limit()]], delimiter=separator, quotechar=quote))
        # Between spaces, nothing shows which of a short row's cells is the empty one.
        is_misaligned = extent(cells) > width or (separator == " " and has_number(cells[:1]))
        if (
            is_misaligned
            or len(row.text) > csv.field_size_limit()
            or (row.text.count(quote) % 2 and "\n" in row.text)
        ):
            raise InputError(
                f"Row {row.number:,} has {len(cells)} cells where the table has {width}: {row.text[:60]!r}. "
                "Check its quotes and separators, or set data.separator, data.quote or data.header_line."
            )
        if len(cells) < width:
            short.append(row.number)
        order[row.number - 1] = len(table) + len(mended)
        mended.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
    if mended:
        table = pa.concat_tables([table, pa.table(list(zip(*mended, strict=True)), schema=table.schema)])
    notes = skipped(comments, "of comment among the rows")
    if short:
        notes.append(f"Filled {counted(len(short), 'short row')} with empty cells, first row {short[0]:,}.")
    return table.take(order[order >= 0]), notes


def _line_breaks(table: pa.Table, separator: str) -> list[str]:
    """Report cells that span lines. Lines that look like rows may lie between two stray quotes."""
    between = re.escape(separator)
    bare_cell = re.compile(
        rf"^{between}|{between}$|{between}-?\d[\d.,]*[{between}\r\n]|[\r\n]-?\d[\d.,]*{between}"
    )
    notes = []
    for column in table.columns:
        if not any(map(_has_break, column.chunks)):
            continue
        rows = np.flatnonzero(np.asarray(pc.match_substring_regex(column, r"[\r\n]").fill_null(False)))
        cells = column.take(rows[:HEAD_ROWS]).to_pylist()
        like_rows = [
            cell.count(separator) > (len(re.findall(r"[\r\n]+", cell)) - 1) * (table.num_columns - 1) * 0.9
            and bool(bare_cell.search(cell))
            for cell in cells
        ]
        if 2 * sum(like_rows) > len(cells):
            index = like_rows.index(True)
            raise InputError(
                f"A quote in row {rows[index] + 1:,} makes one cell of {len(cells[index].splitlines()):,} "
                "lines that look like rows. If they are, set data.quote=none, and if not, data.quote=double."
            )
        if len(rows):
            notes.append(
                f"Found line breaks in {counted(len(rows), 'quoted cell')}, first in row {rows[0] + 1:,}."
            )
    return notes[:1]


def _has_break(cells: pa.Array) -> bool:
    """A look at the bytes alone, which is many times quicker than a search of each cell."""
    characters = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    return bool(characters.min(initial=255) <= ord("\r"))
