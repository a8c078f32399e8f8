"""Text with a separator, such as CSV, as a grid."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.data.files.grid import Block, Grid
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.threads import map_threads

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_GARBLED = re.compile(
    rb"[\x80-\x9f\xa1-\xaa\xac-\xba\xbc-\xff]{3}(?<![\x85\x92\x94])"
    rb"|(?<![\w\xc0-\xff])[\x92\x94][A-Za-z\xa1-\xff]"
    rb"|[\x82\x83\x86-\x89\x8b\x95\x98\x99\x9b][A-Za-z\xc0-\xff]"
    rb"|[A-Za-z][\xa1-\xa9\xac\xaf\xb1\xb3\xb6\xb8\xb9\xbc-\xbf][a-z]"
    rb"|[\x8a\x8c\x8e][!-Z](?![A-Z])"
)
"""What no Western word holds in Windows-1252: three accents in a row, or a symbol among letters."""
_BLOCK_CHARACTERS = 2**20
_TELLING_CELLS = 24
"""So many cells of a line are enough to show its separator."""
_FIGURE = re.compile(r"[-<\s]*\d[-\d\s.,/:%TWZ]*(?<!,)")


def encoding_of(data: bytes, encoding: str | None) -> str:
    # Figures give no clue to the language, so one code page alone is offered beside Unicode.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=[*_UNICODE, encoding or "cp1252"], threshold=10
    )
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None or (match.encoding == "cp1252" and not encoding and _GARBLED.search(data)):
        raise InputError(
            "it is not Unicode or Western European text, nor a table in another known format. "
            "Name its encoding, as in --encoding cp1251 or --encoding shift_jis, or save it as "
            "UTF-8 CSV, xlsx or Parquet."
        )
    return match.encoding.replace("_", "-")


def decoded(data: bytes, encoding: str | None) -> str:
    return data.decode(encoding_of(data, encoding), "replace").removeprefix("\ufeff")


def text_grid(data: bytes, encoding: str, monitor: Monitor) -> Grid:
    """Decode a block at a time, so that the whole text is never held beside its cells."""
    source, blocks = io.BytesIO(data), []
    text = io.TextIOWrapper(source, encoding, "replace")
    runs = _runs(text)
    first = list(islice(runs, 1))
    separator = likely_separators("".join(first))[0]

    def cut(lines: str) -> Block:
        simple = separator != " " and '"' not in lines
        return _split(lines, separator) if simple else _parsed(lines, separator)

    for block in map_threads(cut, chain(first, runs)):
        monitor.step("Reading", source.tell() / len(data) / 2)
        blocks.append(block)
    return Grid(blocks, separator)


def likely_separators(lines: str) -> list[str]:
    """Rank the separators by how many numbers and dates each cuts out of the first lines.

    Among equals, the one that is in the most lines. Spaces, which any text has, need a clear lead.
    """
    sample = [line[:500].replace('"', "") for line in lines.split("\n", 200)[:200]]

    def merit(separator: str) -> tuple[int, int]:
        cut = [line.split(separator, _TELLING_CELLS) for line in sample if separator in line]
        figures = sum(bool(_FIGURE.fullmatch(cell.strip())) for cells in cut for cell in cells)
        return figures, len(cut)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    marks = sorted("\t;|,", key=merits.__getitem__, reverse=True)
    marks = [mark for mark in marks if merits[mark][1]] or [","]
    figures = merits[marks[0]][0]
    is_spaced = figures * 4 < merits[" "][0] and figures < sum(map(bool, sample)) / 4
    return [" ", *marks] if is_spaced else marks


def _runs(text: io.TextIOWrapper) -> Iterator[str]:
    """Yield runs of whole lines that do not end inside quotes. The first has several lines."""
    run = [text.readline().removeprefix("\ufeff"), *islice(text, 3)]
    quotes = sum(line.count('"') for line in run)
    while piece := text.read(_BLOCK_CHARACTERS) + text.readline():
        run.append(piece)
        # Looking for a character is many times quicker than counting or replacing it.
        quotes += piece.count('"') if '"' in piece else 0
        if quotes % 2 == 0:
            yield _ended(run)
            run = []
    if any(run):
        yield _ended(run)


def _ended(run: list[str]) -> str:
    lines = "".join(run)
    lines = lines.replace("\0", "") if "\0" in lines else lines
    return lines if lines.endswith("\n") else lines + "\n"


def _split(lines: str, separator: str) -> Block:
    rows = pc.split_pattern(pc.split_pattern(pa.array([lines]), "\n").values, separator)
    return Block(rows.values, np.asarray(rows.offsets)[:-1])


def _parsed(lines: str, separator: str) -> Block:
    # Above the table, a quotation mark in a comment opens no cell.
    lines = re.sub(r"\A(?:# .*\n)+", lambda comments: comments[0].replace('"', ""), lines)
    reader = csv.reader(io.StringIO(lines + "\n"), delimiter=separator, skipinitialspace=True)
    try:
        *rows, blank = reader
    except csv.Error:
        blank = ["too long"]
    if blank:
        raise InputError('a cell opens a quotation mark (") that is never closed. Remove it.')
    return Block.of_rows(rows)
