"""File formats, told apart by their first bytes. A new one is a function and a line in `FORMATS`.

A format gives the grid of each sheet on demand, by name. Most have one sheet, with no name.
"""

import re
from collections.abc import Callable

import orjson
import pyarrow as pa

from core.data.files.delimited import SEPARATORS, encoding_of, text_grid
from core.data.files.grid import Block, Grid, one_string
from core.data.files.sources import undamaged
from core.data.files.workbooks import cell_text, workbook_sheets
from core.data.limits import check_bytes, check_cells
from core.data.notes import Notes
from core.data.settings import ReadSettings
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.streams import ZIP_MAGIC

Sheets = dict[str, Callable[[], Grid]]
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def parquet_sheets(data: bytes) -> Sheets:
    import pyarrow.parquet as parquet

    with undamaged("Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        layout = file.metadata
        check_cells(layout.num_rows, layout.num_columns, len(data))
        groups = map(layout.row_group, range(layout.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), len(data))
        table = file.read()
        table.validate(full=True)
        pieces = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if not pa.types.is_nested(column.type):
                pieces.append([one_string(name), *column.cast(pa.string()).chunks])
        columns = pa.concat_arrays([piece for column in pieces for piece in column])
    grid = Grid.of_columns(columns.fill_null(one_string("")[0]), len(pieces))
    return {"": lambda: grid}


def json_sheets(data: bytes) -> Sheets:
    """A list of records, alone or as a member of an object."""
    with undamaged("JSON file"):
        document = orjson.loads(data)
    for records in document.values() if isinstance(document, dict) else [document]:
        if isinstance(records, list) and records and all(isinstance(r, dict) for r in records):
            keys = list(dict.fromkeys(key for record in records for key in record))
            check_cells(len(records), len(keys), len(data))
            rows = [keys, *([record.get(key) for key in keys] for record in records)]
            block = Block.of_rows([list(map(cell_text, row)) for row in rows])
            return {"": lambda: Grid([block])}  # noqa: B023
    raise InputError("the JSON holds no list of records. Save the table as CSV.")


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
    return {"": lambda: grid}
