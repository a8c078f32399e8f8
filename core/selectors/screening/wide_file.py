"""Opening a Parquet file of any width in little memory.

pyarrow takes 3.5 KB for each column that a file's footer describes. So a very wide file is shown
to it a few columns at a time, each time with a footer that describes only those.
"""

import base64
import mmap
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from core.selectors.screening import thrift
from core.selectors.screening.thrift import BINARY, I32, I64, LIST, STRUCT
from core.support.cache import Entry, cached
from core.support.errors import InputError

MOST_COLUMNS_WHOLE = 50_000
_COLUMNS_AT_ONCE = 10_000
_THRIFT_LIMIT = 2**31 - 1
_MAGIC = b"PAR1"
# The numbers of the fields in parquet.thrift: of the footer, of a row group and of a schema's part.
_VERSION, _SCHEMA, _ROWS, _GROUPS, _NOTES, _WRITER = 1, 2, 3, 4, 5, 6
_CHUNKS, _GROUP_BYTES, _GROUP_ROWS = 1, 2, 3
_NAME, _CHILDREN = 4, 5


class Schema(NamedTuple):
    names: list[str]
    types: list[pa.DataType]


def open_parquet(path: Path, digest: str) -> "parquet.ParquetFile | WideFile":
    return WideFile(path, digest) if is_very_wide(path) else streaming(path)


def is_very_wide(path: Path) -> bool:
    """Whether it has more columns than pyarrow should open at once, with none nested."""
    with _footer(path) as (data, start):
        if data[-4:] != _MAGIC or data[start] != _VERSION << 4 | I32:
            return False
        parts, first = thrift.list_header(data, thrift.skip(data, start + 1, I32) + 1)
        if parts - 1 <= MOST_COLUMNS_WHOLE:
            return False
        return data[thrift.fields(data, first)[0][_CHILDREN]] == thrift.written_count(parts - 1)


class WideFile:
    """Stands in for a `ParquetFile`, as far as reading whole columns goes."""

    def __init__(self, path: Path, digest: str) -> None:
        entry = cached("footer", digest, lambda: _index(path))
        self._path, self._facts, self._bounds = path, entry.facts, entry.arrays["bounds"]
        self.schema_arrow, kinds = Schema([], []), dict[pa.DataType, pa.DataType]()
        count = self._bounds.shape[1] - 1
        for first in range(0, count, _COLUMNS_AT_ONCE):
            part = self._opened(range(count)[first : first + _COLUMNS_AT_ONCE], groups=0)
            schema = part.schema_arrow
            self.schema_arrow.names.extend(schema.names)
            self.schema_arrow.types.extend(kinds.setdefault(kind, kind) for kind in schema.types)

    def read(self, columns: Sequence[str], use_threads: bool = False) -> pa.Table:
        places = [self._places[name] for name in columns]
        table = self._opened(places, len(self._bounds) - 1).read(use_threads=use_threads)
        for at, (place, kind) in enumerate(zip(places, table.schema.types, strict=True)):
            if pa.types.is_timestamp(kind) and kind.tz:
                table = table.set_column(at, columns[at], self._in_own_zone(place, table[at]))
        return table

    @cached_property
    def _places(self) -> dict[str, int]:
        places = {name: place for place, name in enumerate(self.schema_arrow.names)}
        if len(places) < len(self.schema_arrow.names):
            raise InputError("two of its columns have the same name. Rename one.")
        return places

    def _opened(self, places: Sequence[int], groups: int) -> parquet.ParquetFile:
        with _footer(self._path) as (data, _):
            schema, *chunks = (
                list(map(data.__getitem__, map(slice, each[places], each[1:][places])))
                for each in self._bounds[: groups + 1]
            )
            version, rows, writer = (data[slice(*span)] for span in self._facts["copied"])
            group_rows = [data[slice(*span)] for span in self._facts["group_rows"]]
        size = thrift.written_count(len(places))
        root = thrift.written_struct((_NAME, BINARY, b"\0"), (_CHILDREN, I32, size))
        row_groups = [
            thrift.written_struct(
                (_CHUNKS, LIST, thrift.written_list(own)),
                (_GROUP_BYTES, I64, b"\0"),
                (_GROUP_ROWS, I64, count),
            )
            for own, count in zip(chunks, group_rows, strict=False)
        ]
        footer = thrift.written_struct(
            (_VERSION, I32, version),
            (_SCHEMA, LIST, thrift.written_list([root, *schema])),
            (_ROWS, I64, rows),
            (_GROUPS, LIST, thrift.written_list(row_groups)),
            (_WRITER, BINARY, writer or b"\0"),
        )
        alone = _MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC
        return streaming(self._path, metadata=parquet.read_metadata(pa.BufferReader(alone)))

    def _in_own_zone(self, place: int, times: pa.ChunkedArray) -> pa.ChunkedArray:
        """Parquet keeps times in UTC. Arrow notes their zone, in which a day may be another."""
        if not (span := self._facts["arrow_schema"]):
            return times
        with _footer(self._path) as (data, _):
            schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(data[slice(*span)])))
        return times.cast(pa.timestamp(times.type.unit, schema.field(place).type.tz))


def streaming(path: Path, **options: Any) -> parquet.ParquetFile:
    """Past pyarrow's default limit on the size of a footer."""
    limits = {f"thrift_{kind}_size_limit": _THRIFT_LIMIT for kind in ("string", "container")}
    return parquet.ParquetFile(path, buffer_size=2**16, pre_buffer=False, **limits, **options)


@contextmanager
def _footer(path: Path) -> Iterator[tuple[mmap.mmap, int]]:
    """The file's bytes, and where its footer starts."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data, max(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), 0)


def _index(path: Path) -> Entry:
    """Where each column is described: a row of bounds for the schema, then one for each group."""
    bounds: list[array[int]] = []
    group_rows, notes = [], {}
    with _footer(path) as (data, start):

        def columns(at: int) -> int:
            size, at = thrift.list_header(data, at)
            bounds.append(found := array("q", [at]))
            for _ in range(size):
                found.append(thrift.skip(data, found[-1], STRUCT))
            return found[-1]

        def groups(at: int) -> int:
            size, at = thrift.list_header(data, at)
            for _ in range(size):
                group, at = thrift.fields(data, at, {_CHUNKS: columns})
                group_rows.append((group[_GROUP_ROWS].start, group[_GROUP_ROWS].stop))
            return at

        def pairs(at: int) -> int:
            size, at = thrift.list_header(data, at)
            for _ in range(size):
                pair, at = thrift.fields(data, at)
                key, *value = ((thrift.varint(data, s.start)[1], s.stop) for s in pair.values())
                notes[data[slice(*key)]] = value[0] if value else None
            return at

        found, _ = thrift.fields(data, start, {_SCHEMA: columns, _GROUPS: groups, _NOTES: pairs})
    copied = (found.get(field, slice(0, 0)) for field in (_VERSION, _ROWS, _WRITER))
    facts = {
        "copied": [(span.start, span.stop) for span in copied],
        "group_rows": group_rows,
        "arrow_schema": notes.get(b"ARROW:schema"),
    }
    # The schema's first part is its root, which is no column.
    return Entry({"bounds": np.array([bounds[0][1:], *bounds[1:]])}, facts)
