"""The cells of a table as text, whatever its format, held in Arrow arrays a block of rows each."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.data.limits import check_cells

BLOCK_CELLS = 2**18
_LONG_RUN = 200
"""This many cells that follow each other are quicker to copy in one piece."""
_UNSEEN = dict.fromkeys(map(ord, "\ufeff\u200e\u200f\u061c\u202a\u202b\u202c"))
"""Marks of byte order and of writing direction."""


def tidy(text: str) -> str:
    """Trimmed text on one line, with composed accents and plain spaces."""
    if not (text.isascii() and text.isprintable()):
        text = " ".join(unicodedata.normalize("NFC", text).translate(_UNSEEN).split())
    return text.strip()


@dataclass(frozen=True)
class Labels:
    """A column of text, as its distinct texts and each row's position among them."""

    texts: list[str]
    codes: np.ndarray

    def each(self, parse: Callable[[str], object], kind: type | str) -> np.ndarray:
        """Apply `parse` to every row, calling it only once for each distinct text."""
        return np.array([parse(text) for text in self.texts], kind)[self.codes]

    def merged(self, key: Callable[[str], str]) -> "Labels":
        """Merge the texts that have the same key, under their commonest spelling."""
        keys = [key(text) for text in self.texts]
        counts = np.bincount(self.codes, minlength=len(keys))
        spelling = {keys[code]: self.texts[code] for code in np.argsort(counts, kind="stable")}
        positions = {each: code for code, each in enumerate(dict.fromkeys(keys))}
        codes = np.array([positions[each] for each in keys], np.int32)[self.codes]
        return Labels([spelling[each] for each in positions], codes)


@dataclass(frozen=True)
class Block:
    cells: pa.Array
    """Row after row, then one empty cell, which stands in for any past the end of its row."""
    bounds: np.ndarray
    """Where each row starts in `cells`, and where the last one stops."""

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]]) -> Self:
        cells = pa.array([*chain.from_iterable(rows), ""], pa.string())
        return cls(cells, np.cumsum([0, *map(len, rows)]))

    @classmethod
    def of_columns(cls, columns: pa.Array, count: int) -> list[Self]:
        """Build blocks from `count` columns of one length that are laid end to end."""
        height, step = len(columns) // max(count, 1), BLOCK_CELLS // max(count, 1) + 1
        blocks = []
        for first in range(0, height, step):
            rows = np.arange(first, min(first + step, height))
            cells = columns.take((rows[:, None] + np.arange(count) * height).ravel())
            bounds = np.arange(len(rows) + 1, dtype=np.int32) * count
            blocks.append(cls(pa.concat_arrays([cells, pa.array([""])]), bounds))
        return blocks

    def pick(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        if len(columns) >= _LONG_RUN and (np.diff(columns) == 1).all():
            starts = self.bounds[rows] + columns[0]
            if (starts + len(columns) <= self.bounds[rows + 1]).all():
                return pa.concat_arrays([self.cells.slice(at, len(columns)) for at in starts])
        positions = self.bounds[rows, None] + columns
        positions[positions >= self.bounds[rows + 1, None]] = len(self.cells) - 1
        return self.cells.take(positions.ravel())

    def filled(self) -> np.ndarray:
        """Whether each row holds any text."""
        offsets = np.frombuffer(self.cells.buffers()[1], np.int32)
        return np.diff(offsets[self.bounds]) > 0


class Grid:
    def __init__(self, blocks: list[Block], separator: str = "") -> None:
        self.blocks = blocks or [Block.of_rows([])]
        self.separator = separator
        """What parts the cells, if they come from text."""
        self.widths = np.concatenate([np.diff(each.bounds) for each in self.blocks], dtype=np.int32)
        self.width = int(self.widths.max(initial=0))
        filled = np.concatenate([block.filled() for block in self.blocks])
        self.rows = np.flatnonzero(filled).astype(np.int32)
        """The rows that are not empty."""
        self._firsts = np.cumsum([0] + [len(each.bounds) - 1 for each in self.blocks], dtype="i4")
        check_cells(len(self.rows), self.width, int(self.widths.sum()))

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], separator: str = "") -> Self:
        return cls([Block.of_rows(rows)], separator)

    def parts(self, rows: np.ndarray, columns: Sequence[int] | np.ndarray) -> Iterator[pa.Array]:
        """The chosen cells, row by row, a block at a time. `rows` must ascend."""
        wanted, cuts = np.asarray(columns, np.int64), np.searchsorted(rows, self._firsts)
        for index in np.flatnonzero(np.diff(cuts)):
            inside = rows[cuts[index] : cuts[index + 1]] - self._firsts[index]
            yield self.blocks[index].pick(inside, wanted)

    def cells(self, rows: np.ndarray, columns: Sequence[int] | np.ndarray) -> pa.Array:
        return pa.concat_arrays([pa.array([], pa.string()), *self.parts(rows, columns)])

    def texts(self, rows: np.ndarray, columns: Sequence[int] | np.ndarray) -> list[list[str]]:
        flat, width = list(map(tidy, self.cells(rows, columns).to_pylist())), len(columns)
        return [flat[row * width : (row + 1) * width] for row in range(len(rows))]

    def row(self, row: int) -> list[str]:
        return self.texts(np.array([row]), np.arange(self.width))[0]

    def labels(self, rows: np.ndarray, column: int, without: str = "") -> Labels:
        """Encode a column. Removing the pattern `without` first may leave far fewer texts."""
        # A block at a time, so that the column's text is never held a second time.
        parts = chain([pa.array([], pa.string())], self.parts(rows, [column]))
        cut = (pc.replace_substring_regex(part, without, "") if without else part for part in parts)
        encoded = pa.concat_arrays([part.dictionary_encode() for part in cut])
        return Labels(list(map(tidy, encoded.dictionary.to_pylist())), np.asarray(encoded.indices))


def combined(columns: Sequence[Labels], codes: np.ndarray | None = None) -> np.ndarray:
    """A number for each row that differs where any of its labels do, or its own `codes`."""
    codes = np.zeros(len(columns[0].codes), np.int64) if codes is None else codes
    for labels in columns:
        if int(codes.max()) * len(labels.texts) > 2**60:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * len(labels.texts) + labels.codes
    return codes


def distinct_rows(codes: np.ndarray, columns: Iterable[Labels]) -> int:
    """How many rows differ in their `codes` or in any of these labels."""
    return int(np.count_nonzero(np.diff(np.sort(combined(list(columns), codes))))) + 1
