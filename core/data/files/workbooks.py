"""Spreadsheets (xlsx, xls and ods) as grids."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

from core.data.files.grid import Grid
from core.data.files.sources import undamaged, unpacked_size
from core.data.limits import MAX_SHEET_CELLS, check_bytes
from core.support.errors import InputError
from core.support.streams import ZIP_MAGIC

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c (?>[^<>]*?\br="([A-Z]{1,9})(\d{1,15})")[^<>]*(?<!/)>')
_ODS_PART = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?: [^<>]*)?)>")
_ODS_REPEAT = re.compile(rb'-repeated="(\d{1,15})"')


def workbook_sheets(data: bytes) -> dict[str, Callable[[], Grid]]:
    from python_calamine import CalamineWorkbook

    with undamaged("workbook"):
        if data.startswith(ZIP_MAGIC):
            _check_extents(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def grid(name: str) -> Grid:
        with undamaged("workbook"):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
        return Grid.of_rows([list(map(cell_text, row)) for row in rows])

    return {name: partial(grid, name) for name in book.sheet_names}


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).replace("\0", "")


def _check_extents(data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for gigabytes."""
    check_bytes(unpacked_size(data), len(data))
    archive = zipfile.ZipFile(io.BytesIO(data))
    cells = 0
    for name in archive.namelist():
        if name == "content.xml" or "worksheets/" in name:
            measure = _ods_cells if name == "content.xml" else _xlsx_cells
            if (cells := cells + measure(archive.read(name))) > MAX_SHEET_CELLS:
                raise InputError(
                    f"its values spread over more than {MAX_SHEET_CELLS:,} cells, the limit for "
                    "a workbook. Delete any stray cells, or save the sheet as CSV."
                )


def _xlsx_cells(xml: bytes) -> int:
    columns, height = {b"A"}, 0
    for match in _XLSX_CELL.finditer(xml):
        columns.add(match[1])
        height = max(height, int(match[2]))
    letters = max(columns, key=lambda column: (len(column), column))
    return height * sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _ods_cells(xml: bytes) -> int:
    """The area that holds values, over all sheets. Empty rows may repeat without limit."""
    total = row = column = height = width = 0
    for match in _ODS_PART.finditer(xml):
        part, attributes = match.groups()
        repeat = _ODS_REPEAT.search(attributes)
        count = int(repeat[1]) if repeat else 1
        if part == b"table":
            total += height * width
            row = height = width = 0
        elif part == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in attributes:
                height, width = row, max(width, column)
    return total + height * width
