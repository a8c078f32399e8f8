"""Text with a separator, such as CSV, as a grid."""

import csv
import io
import re
from collections.abc import Iterator

import charset_normalizer
import pyarrow.compute as pc

from core.data.grid import Block, Grid, one_string, to_numpy
from core.errors import InputError
from core.progress import Monitor

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_BLOCK_CHARACTERS = 2**20
_FIGURE = re.compile(r"[-<\s]*\d[-\d\s.,/:%TWZ]*(?<!,)")


def decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and the name of its encoding."""
    # Figures give no clue to the language, so one code page alone is offered beside Unicode.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=[*_UNICODE, encoding or "cp1252"], threshold=10
    ).best()
    if match is None:
        raise InputError(
            "it is not a table in a known format or encoding. Save it as CSV, xlsx or Parquet, "
            "or name its encoding with --encoding."
        )
    return str(match), match.encoding.replace("_", "-")


def text_grid(text: str, monitor: Monitor) -> Grid:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")
    separator = _separator(text)
    blocks = []
    for start, stop in _spans(text):
        monitor.step("Reading", stop / len(text) / 2)
        lines = text[start:stop] + "\n"
        simple = separator != " " and '"' not in lines
        blocks.append(_split(lines, separator) if simple else _parsed(lines, separator))
    return Grid(blocks, separator)


def _separator(text: str) -> str:
    """The one that cuts the most whole numbers and dates out of the first lines."""
    sample, start = [], 0
    for _ in range(200):
        stop = text.find("\n", start) % (len(text) + 1)
        sample.append(text[start : min(stop, start + 500)].replace('"', ""))
        start = stop + 1

    def figures(separator: str) -> int:
        cells = (cell for line in sample if separator in line for cell in line.split(separator))
        return sum(_FIGURE.fullmatch(cell.strip()) is not None for cell in cells)

    counts = {separator: figures(separator) for separator in SEPARATORS}
    best = max("\t;|,", key=counts.__getitem__)
    if counts[best] * 4 < counts[" "] and counts[best] < sum(map(bool, sample)) / 4:
        return " "
    return best if counts[best] else ","


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Runs of whole lines that do not end inside quotes."""
    start = 0
    while start < len(text):
        stop, quotes = start, 0
        while stop < len(text) and (stop == start or quotes % 2):
            counted, stop = stop, text.find("\n", stop + _BLOCK_CHARACTERS) % (len(text) + 1)
            if text.find('"', counted, stop) >= 0:
                quotes += text.count('"', counted, stop)
        yield start, stop
        start = stop + 1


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
