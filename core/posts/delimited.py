"""The rows of a CSV file of posts: by Arrow where the lines are sound, and else one by one."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.posts.blocks import BLOCK_CHARACTERS, Block, Row, blocks_of, lines_of

_MOST_LINES_IN_A_ROW = 200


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
