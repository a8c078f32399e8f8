"""Text with a separator, such as CSV, as a grid."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import charset_normalizer
import pyarrow.compute as pc

from core.data.files.grid import Block, Grid, one_string, to_numpy
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.threads import map_threads

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_BLOCK_CHARACTERS = 2**20
_FIGURE = re.compile(r"[-<\s]*\d[-\d\s.,/:%TWZ]*(?<!,)")


def encoding_of(data: bytes, encoding: str | None) -> str:
    # Figures give no clue to the language, so one code page alone is offered beside Unicode.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=[*_UNICODE, encoding or "cp1252"], threshold=10
    ).best()
    if match is None:
        raise InputError(
            "it is not a table in a known format or encoding. Save it as CSV, xlsx or Parquet, "
            "or name its encoding with --encoding."
        )
    return match.encoding.replace("_", "-")


def decoded(data: bytes, encoding: str | None) -> str:
    return data.decode(encoding_of(data, encoding), "replace").removeprefix("\ufeff")


def text_grid(data: bytes, encoding: str, monitor: Monitor) -> Grid:
    """Decoded a block at a time, so that the whole text is never held beside its cells."""
    source, blocks = io.BytesIO(data), []
    text = io.TextIOWrapper(source, encoding, "replace")
    runs = _runs(text)
    first = list(islice(runs, 1))
    separator = _separator("".join(first))

    def cut(lines: str) -> Block:
        simple = separator != " " and '"' not in lines
        return _split(lines, separator) if simple else _parsed(lines, separator)

    for block in map_threads(cut, chain(first, runs)):
        monitor.step("Reading", source.tell() / len(data) / 2)
        blocks.append(block)
    return Grid(blocks, separator)


def _separator(lines: str) -> str:
    """The one that cuts the most whole numbers and dates out of the first lines."""
    sample = [line[:500].replace('"', "") for line in lines.split("\n", 200)[:200]]

    def figures(separator: str) -> int:
        cells = (cell for line in sample if separator in line for cell in line.split(separator))
        return sum(_FIGURE.fullmatch(cell.strip()) is not None for cell in cells)

    counts = {separator: figures(separator) for separator in SEPARATORS}
    best = max("\t;|,", key=counts.__getitem__)
    if counts[best] * 4 < counts[" "] and counts[best] < sum(map(bool, sample)) / 4:
        return " "
    return best if counts[best] else ","


def _runs(text: io.TextIOWrapper) -> Iterator[str]:
    """Runs of whole lines that do not end inside quotes. The first has a few lines at least."""
    run = [text.readline().removeprefix("\ufeff"), *islice(text, 3)]
    quotes = sum(line.count('"') for line in run)
    while piece := text.read(_BLOCK_CHARACTERS) + text.readline():
        run.append(piece)
        quotes += piece.count('"')
        if quotes % 2 == 0:
            yield _ended(run)
            run = []
    if any(run):
        yield _ended(run)


def _ended(run: list[str]) -> str:
    return "".join(run).replace("\0", "").removesuffix("\n") + "\n"


def _split(lines: str, separator: str) -> Block:
    rows = pc.split_pattern(pc.split_pattern(one_string(lines), "\n").values, separator)
    return Block(rows.values, to_numpy(rows.offsets)[:-1].astype("int64"))


def _parsed(lines: str, separator: str) -> Block:
    reader = csv.reader(io.StringIO(lines + "\n"), delimiter=separator, skipinitialspace=True)
    try:
        *rows, blank = reader
    except csv.Error:
        blank = ["too long"]
    if blank:
        raise InputError('a cell opens a quotation mark (") that is never closed. Remove it.')
    return Block.of_rows(rows)
