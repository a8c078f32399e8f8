"""Word vectors as text: a row per word, with spaces, tabs, commas or semicolons in between.

gensim's own parser reads no CSV, stops at the first broken row, and takes several times as long.
"""

import re
import statistics
from collections.abc import Iterator
from typing import IO

import numpy as np

from core.support.errors import InputError

_BLOCK_BYTES = 2**22
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def text_blocks(data: IO[bytes]) -> Iterator[tuple[list[str], np.ndarray]]:
    """Words (empty where rows have none) and their vectors (NaN for a broken row), in blocks."""
    separator, width = "", 0
    while lines := data.readlines(_BLOCK_BYTES):
        text = b"".join(lines).decode("utf-8-sig", "replace").replace("\t", " ")
        text = re.sub("  +", " ", text) if "  " in text else text
        if rows := [
            row for line in text.replace("\r", "\n").split("\n") if (row := line.rstrip(" ,;"))
        ]:
            if not width:
                width, separator = max((_width(rows, each), each) for each in " ,;")
            if width < 2:
                raise InputError(
                    "it is not a word2vec, fastText or GloVe file, nor one made by "
                    "'flutui vectors export'."
                )
            yield _parse(rows, separator, width)


def _width(rows: list[str], separator: str) -> int:
    """How many numbers most rows end in."""

    def numbers(row: str) -> int:
        cells = row.split(separator)[::-1]
        return next((i for i, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)), len(cells))

    return statistics.mode(map(numbers, rows[:100]))


def _parse(rows: list[str], separator: str, width: int) -> tuple[list[str], np.ndarray]:
    # A word may itself hold the separator, so the numbers are counted from the right.
    cut = [row.split(separator, max(row.count(separator) + 1 - width, 0)) for row in rows]
    words = [separator.join(parts[:-1]) for parts in cut]
    if separator != " ":
        words = [word[1:-1] if re.fullmatch('".*"', word) else word for word in words]
    return words, _numbers([parts[-1] for parts in cut], separator, width)


def _numbers(rows: list[str], separator: str, width: int) -> np.ndarray:
    """Halving a block that fails finds its broken rows."""
    try:
        block = np.loadtxt(rows, np.float32, None, separator, ndmin=2)
        block[~np.isfinite(block).all(axis=1)] = np.nan
        return block.reshape(len(rows), width)
    except ValueError:
        if len(rows) == 1:
            return np.full((1, width), np.nan, np.float32)
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return np.concatenate([_numbers(half, separator, width) for half in halves])
