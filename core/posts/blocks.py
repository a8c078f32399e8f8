"""Rows of a file of posts, held as Arrow columns of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Self

import pyarrow as pa

Row = tuple[Any, ...] | None
"""None for a broken one."""

BLOCK_CHARACTERS = 2**19
_MOST_ROWS, _MOST_ROW_CHARACTERS = 8192, 2**20


@dataclass(frozen=True)
class Block:
    table: pa.Table
    broken: int
    """How many rows could not be read, and are left out."""

    @classmethod
    def of(cls, columns: Sequence[pa.Array | pa.ChunkedArray], broken: int = 0) -> Self:
        return cls(pa.table(list(columns), list(map(str, range(len(columns))))), broken)


def lines_of(text: IO[str]) -> Iterator[str]:
    """A line that no post could fill is cut, so that it cannot fill the memory."""
    return iter(partial(text.readline, _MOST_ROW_CHARACTERS), "")


def blocks_of(rows: Iterator[Row], width: int) -> Iterator[Block]:
    while taken := _take(rows):
        whole = list(filter(None, taken))
        columns = zip(*whole, strict=True) if whole else [()] * width
        yield Block.of([pa.array(each, pa.string()) for each in columns], len(taken) - len(whole))


def joined(blocks: Iterator[Block], rows: int, size: int) -> Iterator[Block]:
    """In blocks of `rows` rows, or fewer if that is more than about `size` bytes."""
    table, broken = None, 0
    for block in blocks:
        table = block.table if table is None else pa.concat_tables([table, block.table])
        broken += block.broken
        while len(table) >= rows or table.nbytes > size:
            yield Block(table[:rows], broken)
            table, broken = table[min(rows, len(table)) :], 0
    if table is not None and (len(table) or broken):
        yield Block(table, broken)


def _take(rows: Iterator[Row]) -> list[Row]:
    taken, size = [], 0
    for row in rows:
        taken.append(row)
        size += len(row[0] or "") if row else 0
        if size > BLOCK_CHARACTERS or len(taken) == _MOST_ROWS:
            break
    return taken
