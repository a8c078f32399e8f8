"""One Parquet file of queries, read in blocks that equal what the ordinary reader would give.

Each of three layouts is seen as `keys`, a small table of dates and labels, with one value per key
for every query. The ordinary reader gets those keys, with row numbers in place of a query. Where
the numbers end up tells how it would date, filter and average the rows of any query.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, write_table

from core.data import headings as hints
from core.data.dates.stamps import bare_stamp, stamp
from core.data.files.grid import tidy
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
from core.data.tables.layout import edge_columns
from core.support.errors import InputError
from core.support.progress import SILENT

BLOCK_VALUES = 4_000_000
_SAMPLE_QUERIES = 32
_ROW_NUMBER = "flutui probe"
# pyarrow holds up to 3 MB for each column that it is reading, and cannot start inside a row group.
_DATES_AT_ONCE, _BLOCKS_AT_ONCE = 32, 16
_THRIFT_LIMIT = 2**31 - 1


class QueryFile:
    def __init__(self, file: File, digest: str, settings: DataSettings) -> None:
        self._path = file.path
        with about(file.path), undamaged("Parquet file"):
            self._layout = _layout_of(open_parquet(file.path))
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


def open_parquet(path: Path) -> ParquetFile:
    """Past pyarrow's default limit on the size of a footer, which a wide file exceeds."""
    limits = {f"thrift_{kind}_size_limit": _THRIFT_LIMIT for kind in ("string", "container")}
    return ParquetFile(path, buffer_size=2**16, pre_buffer=False, **limits)


def _probe(file: File, keys: pa.Table, settings: DataSettings) -> Source:
    # Halves, so that they are not taken for an index or for week numbers.
    numbered = keys.add_column(keys.num_columns // 2, _ROW_NUMBER, [np.arange(len(keys)) + 0.5])
    write_table(numbered, stream := pa.BufferOutputStream())
    members = [(str(file.path), stream.getvalue().to_pybytes())]
    return read_source(file, members, query_request(settings), SILENT)


class ParquetLayout(Protocol):
    keys: pa.Table

    def find_names(self, rows: np.ndarray, series: list[str]) -> list[str]:
        """The queries, given the `rows` of the keys that count and the `series` found in them."""

    def blocks(self, positions: np.ndarray, width: int) -> Iterator[np.ndarray]:
        """The queries at these rising positions, as (keys, at most `width` queries) at a time."""


def _layout_of(file: ParquetFile) -> ParquetLayout:
    schema = file.schema_arrow
    columns, kinds = schema.names, schema.types
    numbers = [name for name, kind in zip(columns, kinds, strict=True) if _is_number(kind)]
    numeric = set(numbers)
    others = [at for at, name in enumerate(columns) if name not in numeric]
    texts = [columns[at] for at in others if _is_text(kinds[at])]
    terms = [name for name in texts if hints.TERM(name)] or [n for n in texts if not _is_key(n)]
    if terms and len(numbers) > 1 and _is_date(numbers[len(numbers) // 2]):
        return RowPerQuery(file, terms[0], [name for name in numbers if _is_date(name)])
    if len(terms) == 1 and len(numbers) == len(edge_columns(len(numbers))):
        amounts = [name for name in numbers if hints.VALUE(name)]
        amounts = amounts or [name for name in numbers if not (_is_key(name) or hints.INDEX(name))]
        if len(amounts) == 1:
            keys = [name for name in columns if name not in numeric or _is_key(name)]
            return Long(file, terms[0], amounts[0], [name for name in keys if name != terms[0]])
    # Numbers near either edge may be years, weeks or codes. The ordinary reader will tell.
    edges = edge_columns(len(columns))
    doubtful = [at for at in edges if at == 0 or _is_key(columns[at]) or hints.INDEX(columns[at])]
    return Wide(file, [columns[at] for at in sorted({*others, *doubtful})], numbers)


class Wide:
    """A column for each query."""

    def __init__(self, file: ParquetFile, keys: list[str], numbers: list[str]) -> None:
        self._file, self._queries, self.keys = file, numbers, file.read(keys)

    def find_names(self, rows: np.ndarray, series: list[str]) -> list[str]:
        others = {name for name in self.keys.column_names if tidy(name) not in series}
        self._queries = [name for name in self._queries if name not in others]
        names = list(map(tidy, self._queries))
        for name in sorted(set(series).difference(names))[:1]:
            raise InputError(f"{name!r} is stored as text. Save the queries as numbers.")
        return names

    def blocks(self, positions: np.ndarray, width: int) -> Iterator[np.ndarray]:
        for first in range(0, len(positions), width):
            columns = [self._queries[at] for at in positions[first : first + width].tolist()]
            yield _matrix(self._file.read(columns, use_threads=False).select(columns))


class RowPerQuery:
    """A row for each query, and a column for each date."""

    def __init__(self, file: ParquetFile, term: str, dates: list[str]) -> None:
        self._file, self._term, self._dates = file, term, dates
        self.keys = pa.table({"date": dates})

    def find_names(self, rows: np.ndarray, series: list[str]) -> list[str]:
        return _names(self._file.read([self._term])[0])

    def blocks(self, positions: np.ndarray, width: int) -> Iterator[np.ndarray]:
        stop, step = 0, width * _BLOCKS_AT_ONCE
        for group in range(self._file.num_row_groups):
            start, stop = stop, stop + self._file.metadata.row_group(group).num_rows
            inside = positions[slice(*np.searchsorted(positions, [start, stop]))] - start
            for rows in np.split(inside, range(step, len(inside), step)) if len(inside) else ():
                yield from self._blocks_of(group, rows, width)

    def _blocks_of(self, group: int, rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
        parts = [
            self._read(group, rows, self._dates[first : first + _DATES_AT_ONCE])
            for first in range(0, len(self._dates), _DATES_AT_ONCE)
        ]
        for first in range(0, len(rows), width):
            yield np.concatenate([part[first : first + width].T for part in parts])

    def _read(self, group: int, rows: np.ndarray, dates: list[str]) -> np.ndarray:
        found, start = [], 0
        for batch in self._file.iter_batches(row_groups=[group], columns=dates, use_threads=False):
            found.append(batch.take(rows[(rows >= start) & (rows < start + len(batch))] - start))
            if (start := start + len(batch)) > rows[-1]:
                break
        return _matrix(pa.Table.from_batches(found))


class Long:
    """A row for each date and query. A block reads only the row groups that may hold it."""

    def __init__(self, file: ParquetFile, term: str, amount: str, keys: list[str]) -> None:
        self._file, self._term, self._amount, self._key_names = file, term, amount, keys
        groups = [_distinct(self._read(group, [])) for group in range(file.num_row_groups)]
        self.keys = _distinct(pa.concat_tables(groups))
        self._key_values = [pc.unique(column) for column in self.keys.columns]
        self.keys = self.keys.take(np.argsort(self._codes(self.keys)))
        self._key_codes = self._codes(self.keys)
        self._terms = pa.array([])
        self._spans: list[tuple[int, int]] = []

    def find_names(self, rows: np.ndarray, series: list[str]) -> list[str]:
        positions: dict[str | None, int] = {}
        for group in range(self._file.num_row_groups):
            table = self._read(group, [self._term])
            if len(rows) < len(self.keys):
                table = table.filter(np.isin(self._key_rows(table), rows))
            terms = pc.unique(table[self._term]).to_pylist()
            found = [positions.setdefault(term, len(positions)) for term in terms]
            self._spans.append((min(found, default=0), max(found, default=-1)))
        self._terms = pa.array(list(positions), pa.large_string())
        return _names(self._terms)

    def blocks(self, positions: np.ndarray, width: int) -> Iterator[np.ndarray]:
        for first in range(0, len(positions), width):
            block = positions[first : first + width]
            terms = self._terms.take(block)
            sums, counts = np.zeros((2, len(self.keys) * len(block)))
            for group, (low, high) in enumerate(self._spans):
                if ((block >= low) & (block <= high)).any():
                    table = self._read(group, [self._term, self._amount])
                    columns = pc.index_in(table[self._term], terms)
                    known = pc.and_(columns.is_valid(), pc.is_finite(table[self._amount]))
                    table, columns = table.filter(known), columns.filter(known).to_numpy()
                    cells = self._key_rows(table) * len(block) + columns
                    sums += np.bincount(cells, table[self._amount].to_numpy(), len(sums))
                    counts += np.bincount(cells, minlength=len(sums))
            yield (sums / np.where(counts, counts, np.nan)).reshape(len(self.keys), len(block))

    def _read(self, group: int, more: list[str]) -> pa.Table:
        table = self._file.read_row_group(group, self._key_names + more, use_threads=False)
        kinds = {f.name: pa.large_string() if _is_text(f.type) else f.type for f in table.schema}
        if self._amount in kinds:
            kinds[self._amount] = pa.float64()
        return table.cast(pa.schema(kinds), safe=False)

    def _codes(self, table: pa.Table) -> np.ndarray:
        columns = zip(self._key_names, self._key_values, strict=True)
        places = [pc.index_in(table[name], values).to_numpy() for name, values in columns]
        return np.asarray(np.ravel_multi_index(places, [len(each) for each in self._key_values]))

    def _key_rows(self, table: pa.Table) -> np.ndarray:
        return np.searchsorted(self._key_codes, self._codes(table))


def _distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _names(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return [tidy(text or "") or "(unnamed)" for text in column.to_pylist()]


def _matrix(table: pa.Table) -> np.ndarray:
    if not all(map(_is_plain, set(table.schema.types))):
        table = table.cast(pa.schema((name, pa.float64()) for name in table.column_names))
    (batch,) = table.combine_chunks().to_batches()
    return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()


def _is_number(kind: pa.DataType) -> bool:
    return bool(_is_plain(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind))


def _is_plain(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_key(heading: str) -> bool:
    return hints.TIME(heading) or hints.AREA(heading) or hints.ISSUED(heading)


def _is_date(heading: str) -> bool:
    return bool(stamp(heading) or bare_stamp(heading))
