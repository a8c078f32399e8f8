"""File formats, told apart by their first bytes. A new one is a function and a line in `FORMATS`.

A format gives the grid of each sheet on demand, by name. Most have one sheet, with no name.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import orjson
import pyarrow as pa

from core.data.files.delimited import SEPARATORS, encoding_of, text_grid
from core.data.files.grid import BLOCK_CELLS, Block, Grid
from core.data.files.sources import undamaged, unpacked_size
from core.data.limits import MAX_SHEET_CELLS, check_bytes, check_cells
from core.data.notes import Notes
from core.data.settings import ReadSettings
from core.support.errors import InputError
from core.support.files import ZIP_MAGIC
from core.support.progress import Monitor

_XLSX_CELL = re.compile(rb'<(?:\w+:)?c (?>[^<>]*?\br="([A-Z]{1,9})(\d{1,15})")[^<>]*(?<!/)>')
_ODS_PART = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?: [^<>]*)?)>")
_ODS_REPEAT = re.compile(rb'-repeated="(\d{1,15})"')
Sheets = dict[str, Callable[[], Grid]]
_LEAST_BATCH_ROWS = 4096
"""Each batch visits every column, which is slow if they are many."""
_JSON_HEADINGS = ("headers", "columns", "fields")
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def workbook_sheets(data: bytes) -> Sheets:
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


def parquet_sheets(data: bytes) -> Sheets:
    import pyarrow.parquet as parquet

    with undamaged("Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        layout = file.metadata
        check_cells(layout.num_rows, layout.num_columns, len(data))
        groups = map(layout.row_group, range(layout.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), len(data))
        names = [each.name for each in file.schema_arrow if not pa.types.is_nested(each.type)]
        blocks = [Block.of_rows([[name.replace("\0", "") for name in names]])]
        # A batch at a time, so that the whole table is never held beside its text.
        for batch in file.iter_batches(max(BLOCK_CELLS // max(len(names), 1), _LEAST_BATCH_ROWS)):
            batch.validate(full=True)
            plain = (each for each in batch.columns if not pa.types.is_nested(each.type))
            cells = pa.concat_arrays([column.cast(pa.string()) for column in plain])
            blocks += Block.of_columns(cells.fill_null(""), len(names))
    pa.default_memory_pool().release_unused()
    grid = Grid(blocks)
    return {"": lambda: grid}


def json_sheets(data: bytes) -> Sheets:
    """The longest table in the document, at any depth."""
    with undamaged("JSON file"):
        document = orjson.loads(data)
        records = max(_json_tables(document), key=len, default=[])
        rows = [row for record in records for row in _flattened(record)]
    if not rows:
        raise InputError("the JSON holds no list of records. Save the table as CSV.")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_cells(len(rows), len(keys), len(data))
    cells: list[list[Any]] = [keys, *([row.get(key) for key in keys] for row in rows)]
    grid = Grid.of_rows([list(map(cell_text, row)) for row in cells])
    return {"": lambda: grid}


def _json_tables(node: Any) -> Iterator[list[dict[str, Any]]]:
    """Each list of records, and each list of rows that has its headings beside it."""
    if _is_list_of(dict, node):
        yield node
    elif isinstance(node, dict):
        headings = next((node[key] for key in _JSON_HEADINGS if key in node), None)
        for value in node.values():
            if isinstance(headings, list) and _is_list_of(list, value):
                names = [each["name"] if isinstance(each, dict) else each for each in headings]
                records = (dict(zip(names, row, strict=False)) for row in value)
                yield [_with_names(record, node) for record in records]
            elif value is not headings:
                yield from _json_tables(value)


def _with_names(record: dict[str, Any], document: dict[str, Any]) -> dict[str, Any]:
    """DHIS2 gives areas (`ou`) and indicators (`dx`) as identifiers, and their names apart."""
    items = document.get("metaData", {}).get("items", {})
    coded = [key for key in ("ou", "dx") if record.get(key) in items]
    return record | {f"{key} name": items[record[key]].get("name") for key in coded}


def _flattened(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Make one row of a record or, if it holds a list of records, a row for each of those."""
    own, inner = dict[str, Any](), None
    for key, value in record.items():
        if isinstance(value, dict):
            own |= {name: each for name, each in value.items() if name not in record}
        elif inner is None and _is_list_of(dict, value):
            inner = value
        else:
            own[key] = value
    return [own | row for each in inner for row in _flattened(each)] if inner else [own]


def _is_list_of(kind: type, node: Any) -> bool:
    return isinstance(node, list) and bool(node) and all(isinstance(each, kind) for each in node)


FORMATS: tuple[tuple[str, tuple[bytes, ...], Callable[[bytes], Sheets]], ...] = (
    ("Parquet", (b"PAR1",), parquet_sheets),
    ("workbook", (ZIP_MAGIC, b"\xd0\xcf\x11\xe0"), workbook_sheets),
    ("JSON", (b"{", b"[{", b"[\n", b"[\r", b"[ "), json_sheets),
)


def open_sheets(data: bytes, settings: ReadSettings, notes: Notes, monitor: Monitor) -> Sheets:
    for name, starts, reader in FORMATS:
        if data.startswith(starts):
            notes.add("format", name)
            return reader(data)
    if _WEB_PAGE.match(data):
        raise InputError("it is a web page, not a table. Download the data again as CSV.")
    encoding = encoding_of(data, settings.encoding)
    grid = text_grid(data, encoding, monitor)
    notes.add("format", f"{encoding} text separated by {SEPARATORS[grid.separator]}")
    if encoding == "cp1252" and not settings.encoding:
        notes.add("assumed", "The text is Western European (see --encoding).")
    return {"": lambda: grid}
