"""One Parquet file of queries, read in blocks that equal what the ordinary reader would give.

The ordinary reader gets the file's keys, with row numbers in place of a query. Where those numbers
end up tells how it would date, filter and average the rows of any query.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from core.data.files.formats import open_sheets
from core.data.files.sources import undamaged
from core.data.notes import Notes, Unrelated, about
from core.data.series.labels import spread
from core.data.series.queries import query_table, without_prefix
from core.data.series.reader import query_request
from core.data.settings import DataSettings
from core.data.table import Reading, Table
from core.data.tables.frame import Frame, read_frame
from core.data.tables.sheets import choose_sheet
from core.selectors.screening.layouts import layout_of
from core.support.progress import SILENT

BLOCK_VALUES = 4_000_000
_SAMPLE_QUERIES = 200
_ROW_NUMBER = "flutui probe"
_THRIFT_LIMIT = 2**31 - 1


def open_parquet(path: Path) -> parquet.ParquetFile:
    """Streaming, and past pyarrow's default limit on the number of columns."""
    return parquet.ParquetFile(
        path,
        buffer_size=2**16,
        pre_buffer=False,
        thrift_string_size_limit=_THRIFT_LIMIT,
        thrift_container_size_limit=_THRIFT_LIMIT,
    )


class QueryFile:
    def __init__(self, path: Path, settings: DataSettings) -> None:
        self._path, self._notes = path, Notes()
        with about(path), undamaged("Parquet file"):
            self._layout = layout_of(open_parquet(path))
            self._frame = _probe(self._layout.keys, settings, self._notes)
            self._rows = self._frame.values[:, self._frame.names.index(_ROW_NUMBER)].astype(int)
            series = [name for name in self._frame.names if name != _ROW_NUMBER]
            if not (names := self._layout.find_names(self._rows, series)):
                raise Unrelated("it has dates, but no column of numbers beside them.")
            self.names = without_prefix(names, self._notes)
            first = np.arange(min(len(names), _SAMPLE_QUERIES))
            sample = next(self._frames(first, len(first)))
            before = np.isnan(spread(sample, None, True, Notes())).all(axis=1)
            after = np.isnan(query_table(sample, self._notes).values).all(axis=1)
            self._empty, self._outages = after, after & ~before
        pa.default_memory_pool().release_unused()

    def outline(self, digest: str) -> Table:
        """The file's periods and how it was read, with one series that is 1 where it has values."""
        warnings = tuple(f"{self._path.name}: {warning}" for warning in self._notes.warnings)
        reading = Reading(str(self._path), "queries", digest, tuple(self._notes.facts), warnings)
        empty = self._empty
        if empty[0] or empty[-1]:
            # The first and last periods with values bound a study, so a sample may not decide them.
            for table in self.tables(np.arange(len(self.names))):
                empty = empty & np.isnan(table.values).all(axis=1)
        values = np.where(empty, np.nan, 1.0)[:, None]
        return Table(self._frame.ends, self._frame.frequency, (reading.file,), values, (reading,))

    def tables(self, positions: np.ndarray) -> Iterator[Table]:
        """The queries at these rising positions, a block at a time."""
        with about(self._path), undamaged("Parquet file"):
            for frame in self._frames(positions, BLOCK_VALUES // len(self._layout.keys) + 1):
                values = spread(frame, None, True, Notes())
                values[self._outages] = np.nan
                yield Table(frame.ends, frame.frequency, tuple(frame.names), values)
        pa.default_memory_pool().release_unused()

    def _frames(self, positions: np.ndarray, width: int) -> Iterator[Frame]:
        done = 0
        for block in self._layout.blocks(positions, width):
            names = [self.names[at] for at in positions[done : done + block.shape[1]].tolist()]
            done += len(names)
            values = block[self._rows].astype(np.result_type(block, np.float32), copy=False)
            values[np.isinf(values)] = np.nan
            yield replace(self._frame, names=names, values=values)


def _probe(keys: pa.Table, settings: DataSettings, notes: Notes) -> Frame:
    # Halves, so that they are not taken for an index or for week numbers.
    numbered = keys.add_column(keys.num_columns // 2, _ROW_NUMBER, [np.arange(len(keys)) + 0.5])
    parquet.write_table(numbered, stream := pa.BufferOutputStream())
    request = query_request(settings)
    sheets = open_sheets(stream.getvalue().to_pybytes(), request.settings, notes, SILENT)
    return read_frame(choose_sheet(sheets, request, notes), request, notes, SILENT)
