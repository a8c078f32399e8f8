"""Rows of posts as Arrow columns. Arrow cuts CSV lines that are sound, and Python the others."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

Row = tuple[Any, ...] | None
"""None for a broken one."""

BLOCK_CHARACTERS = 2**19
_MOST_ROWS, _MOST_ROW_CHARACTERS = 8192, 2**20
_MOST_LINES_IN_A_ROW = 200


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


def csv_blocks(
    head: str, rest: IO[str], separator: str, header: list[str], places: list[int]
) -> Iterator[Block]:
    """The cells at `places` of each row. `head` is the lines that have been read already."""
    waiting: deque[str] = deque()
    lines = lines_of(rest)
    careful = _csv_rows(waiting, lines, separator, header, places)

    def waiting_rows() -> Iterator[Row]:
        for cells in careful:
            yield cells and tuple(map(cells.__getitem__, places))
            if not waiting:
                return

    while text := head + rest.read(BLOCK_CHARACTERS) + next(lines, ""):
        head = ""
        if block := _if_sound(text, separator, header, places):
            yield block
        else:
            waiting += lines_of(io.StringIO(text))
            yield from blocks_of(waiting_rows(), len(places))


def _if_sound(text: str, separator: str, header: list[str], places: list[int]) -> Block | None:
    """None unless every row is one that `_csv_rows` would take just as it is."""
    mark, data = re.escape(separator), text.removesuffix("\n").encode() + b"\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^ "\n{mark}][^\n{mark}]*|)'
    if not pc.match_substring_regex(data, rf"^(?:{cell}(?:{mark}{cell})*\n)*$").as_py():
        return None
    names = list(map(str, range(len(header))))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # A row has too few or too many cells.
        return None
    # A blank row and a repeated header show in any one column.
    firsts = pc.utf8_trim_whitespace(table[places[0]])
    if pc.any(pc.is_in(firsts, pa.array(["", header[places[0]]]))).as_py():
        return None
    return Block.of([table[place] for place in places])


def _csv_rows(
    waiting: deque[str], lines: Iterator[str], separator: str, header: list[str], places: list[int]
) -> Iterator[Any]:
    """A stray quotation mark costs at most its own line: those that it swallowed are read again."""
    taken: list[str] = []

    def next_line() -> str | None:
        if len(taken) >= _MOST_LINES_IN_A_ROW:
            raise csv.Error
        line = waiting.popleft() if waiting else next(lines, None)
        if line is not None:
            taken.append(line)
        return line

    def fits(cells: list[str]) -> bool:
        """One line may stop after the cells that are wanted, or run on with empty ones."""
        return len(cells) > max(places) and not any(map(str.strip, cells[len(header) :]))

    # Text in the last column needs no quotes around its separators.
    most_cuts = places[0] if places[0] == len(header) - 1 else -1
    while True:
        try:
            source = iter(next_line, None)
            for cells in csv.reader(
                source, delimiter=separator, strict=True, skipinitialspace=True
            ):
                is_blank = not any(map(str.strip, cells))
                if not (len(cells) == len(header) or is_blank or (len(taken) == 1 and fits(cells))):
                    raise csv.Error
                taken.clear()
                if cells != header and not is_blank:
                    yield cells
            return
        except csv.Error:
            cells = [cell.strip('"') for cell in taken[0].rstrip("\n").split(separator, most_cuts)]
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()
            yield cells if fits(cells) else None
