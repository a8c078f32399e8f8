"""One Parquet file of queries, read in blocks that equal what the ordinary reader would give.

The ordinary reader gets the file's keys, with row numbers in place of a query. Where those numbers
end up tells how it would date, filter and average the rows of any query.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from core.data.files.sources import undamaged
from core.data.notes import Notes, Unrelated, about
from core.data.series.downloads import Download, download_of
from core.data.series.folders import File
from core.data.series.outages import without_outages
from core.data.series.queries import finished, query_table, without_prefix
from core.data.series.revisions import revised_queries
from core.data.series.sources import Source, query_request, read_source
from core.data.settings import DataSettings
from core.data.tables.frame import NO_NUMBERS, Frame
from core.selectors.screening.layouts import layout_of
from core.selectors.screening.wide_file import open_parquet
from core.support.progress import SILENT

BLOCK_VALUES = 4_000_000
_SAMPLE_QUERIES = 32
_ROW_NUMBER = "flutui probe"


class QueryFile:
    def __init__(self, file: File, digest: str, settings: DataSettings) -> None:
        self._path = file.path
        with about(file.path), undamaged("Parquet file"):
            self._layout = layout_of(open_parquet(file.path, digest))
        source = replace(finished(_probe(file, self._layout.keys, settings)), digest=digest)
        self._frame = frame = source.frame
        self._rows = frame.values[:, frame.names.index(_ROW_NUMBER)].astype(int)
        with about(file.path), undamaged("Parquet file"):
            series = [name for name in frame.names if name != _ROW_NUMBER]
            if not (names := self._layout.find_names(self._rows, series)):
                raise Unrelated(NO_NUMBERS)
            self.names = without_prefix(names, source.notes)
            first = np.arange(min(len(names), _SAMPLE_QUERIES))
            sample = next(self._frames(first, len(first)))
        self.sample = download_of(replace(source, frame=sample), "queries", query_table)
        """The first queries, which stand for all when files are compared."""
        pa.default_memory_pool().release_unused()

    def outline(self) -> Download:
        """The file's periods and how it was read, with one series that is 1 where it has values."""
        table = self.sample.table
        empty = np.isnan(without_outages(table.values)).all(axis=1)
        if empty[0] or empty[-1]:
            # The first and last periods with values bound a study, so a sample may not decide them.
            for block in self.blocks(np.arange(len(self.names))):
                empty &= np.isnan(block.table.values).all(axis=1)
        values = np.where(empty, np.nan, 1.0)[:, None]
        return Download(replace(table, names=(self.sample.file,), values=values, reports=None))

    def blocks(self, positions: np.ndarray) -> Iterator[Download]:
        """The queries at these rising positions, a block at a time."""
        with about(self._path), undamaged("Parquet file"):
            for frame in self._frames(positions, BLOCK_VALUES // len(self._layout.keys) + 1):
                table = revised_queries(frame, None, tuple(frame.names), Notes())
                # The sample judges, so that the result does not depend on what a block holds.
                judges = len(self.sample.table.names)
                beside = np.hstack([self.sample.table.values, table.values])
                values = without_outages(beside, judges)[:, judges:]
                yield replace(self.sample, table=replace(table, values=values))
        pa.default_memory_pool().release_unused()

    def _frames(self, positions: np.ndarray, width: int) -> Iterator[Frame]:
        done = 0
        for block in self._layout.blocks(positions, width):
            names = [self.names[at] for at in positions[done : done + block.shape[1]].tolist()]
            done += len(names)
            values = block[self._rows].astype(np.result_type(block, np.float32), copy=False)
            values[np.isinf(values)] = np.nan
            yield replace(self._frame, names=names, values=values)


def _probe(file: File, keys: pa.Table, settings: DataSettings) -> Source:
    # Halves, so that they are not taken for an index or for week numbers.
    numbered = keys.add_column(keys.num_columns // 2, _ROW_NUMBER, [np.arange(len(keys)) + 0.5])
    parquet.write_table(numbered, stream := pa.BufferOutputStream())
    members = [(str(file.path), stream.getvalue().to_pybytes())]
    return read_source(file, members, query_request(settings), SILENT)
