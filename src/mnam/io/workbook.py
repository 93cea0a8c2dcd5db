"""A workbook's sheet as a table. Each cell keeps the type that the workbook gave it."""

import io
import re
import zipfile
from typing import IO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mnam.config.settings import DataSettings
from mnam.errors import InputError
from mnam.io import limits
from mnam.io.layout import HEAD_ROWS, first_row, name_columns, skipped
from mnam.io.names import Header, fold, listing

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_SMALL_AREA = 1_000_000
_FEWEST_FILLED = 0.01


def read_workbook(raw: bytearray, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    """The sheet that was named, or else the first visible one with the target, or with two columns."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if settings.sheet is None:
            wanted = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        elif not (wanted := [name for name in names if fold(name) == fold(settings.sheet)]):
            raise InputError(
                f"It has no sheet '{settings.sheet}'. Set data.sheet to one of {listing(names)}."
            )
        tables = {}
        for name in wanted:
            _check_size(raw, name)
            if (grid := _grid(book, name)).size:
                tables[name] = table, _ = _table(grid, settings)
                if table.shape[1] > 1 and (settings.target is None or settings.target in Header(table)):
                    break
        else:
            if not tables:
                raise InputError(f"It is empty in {listing(wanted)}. Set data.sheet to a sheet with a table.")
            name = max(tables, key=lambda name: tables[name][0].shape[1] > 1)
    except (CalamineError, ElementTree.ParseError) as error:
        raise InputError(
            f"It is not a readable workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    table, notes = tables[name]
    if settings.sheet is None and len(names) > 1:
        notes.insert(0, f"Read sheet '{name}' of {listing(names)}; data.sheet picks another.")
    return table, notes


def _grid(book: CalamineWorkbook, name: str) -> np.ndarray:
    """Cells from A1 on, with "" for an empty one. A merged cell has its value in every row that it spans."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False)
    # A workbook has only floats, and shows 7.0 as 7.
    grid = np.array(
        [[int(x) if isinstance(x, float) and x.is_integer() else x for x in row] for row in rows],
        dtype=object,
    )
    for (top, left), (bottom, _) in merged or ():
        if top < len(grid) and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    return grid


def _table(grid: np.ndarray, settings: DataSettings) -> tuple[pd.DataFrame, list[str]]:
    above = (settings.header_line or 1) - 1
    rows = [list(map(str, row)) for row in grid[: above + HEAD_ROWS]]
    first = min(above, len(rows) - 1) if settings.header_line else first_row(rows, settings.header)
    start = first + settings.header
    grid[grid == ""] = None
    body = pd.DataFrame(grid[start:], dtype=object)
    table = name_columns(body, rows[first] if settings.header else None, range(start + 1, len(rows) + 1))
    return table, skipped(["".join(row) for row in rows[:first]])


def _check_size(raw: bytearray, name: str) -> None:
    """Calamine sets memory aside for the whole rectangle around a sheet's cells, however few they are."""
    if not zipfile.is_zipfile(stream := io.BytesIO(raw)):
        return
    with zipfile.ZipFile(stream) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        if not (part := _part_of(archive, name)):
            return
        with archive.open(part) as xml:
            filled, letters, height = _reach(xml)
    area = height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    if area > _SMALL_AREA and filled < _FEWEST_FILLED * area:
        raise InputError(
            f"Sheet '{name}' has only {filled:,} cells, but they reach column {letters.decode()} and row "
            f"{height:,}. Delete the cells that lie far from the table, or set data.sheet to another sheet."
        )


def _part_of(archive: zipfile.ZipFile, name: str) -> str | None:
    """Where an .xlsx file keeps the sheet. Other kinds of workbook give None."""
    index = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not set(index) <= set(archive.namelist()):
        return None
    book, links = (ElementTree.fromstring(archive.read(part)) for part in index)
    sheet = next((sheet.attrib for sheet in book.findall(".//{*}sheet") if sheet.get("name") == name), {})
    ids = [value for key, value in sheet.items() if key.endswith("}id")]
    targets = tuple(link.get("Target", "").lstrip("/") for link in links if link.get("Id") in ids)
    return next((part for part in archive.namelist() if part.endswith(targets)), None)


def _reach(xml: IO[bytes]) -> tuple[int, bytes, int]:
    """The number of filled cells, their last column and their last row. A sheet's own claim can be stale."""
    filled, columns, height, rest = 0, {b"A"}, 0, b""
    while block := xml.read(2**22):
        whole, bracket, rest = (rest[-1_000:] + block).rpartition(b">")
        if cells := _FILLED_CELL.findall(whole + bracket):
            filled, height = filled + len(cells), max(height, int(cells[-1][1]))
            columns.update(column for column, _ in cells)
    return filled, max(columns, key=lambda letters: (len(letters), letters)), height
