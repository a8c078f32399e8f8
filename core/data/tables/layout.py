"""Finding the table in a grid: its header, the notes above it and the rows below."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from core.data import headings as hints
from core.data.dates.months import month_number
from core.data.dates.stamps import stamp, year_number
from core.data.files.grid import Grid, Labels
from core.data.notes import Blank
from core.data.tables.numbers import is_missing, is_number

Kind = Literal["blank", "date", "number", "word"]
HEAD_ROWS = 150
_EDGE_COLUMNS = 24
_PLAINLY_DATED = 8


@dataclass(frozen=True)
class Layout:
    grid: Grid
    headings: list[str]
    header_row: int | None
    preamble: str
    rows: np.ndarray
    """The grid's rows below the header."""
    kinds: dict[int, Kind]
    """What the columns near either edge mostly hold. Dates and labels are looked for there."""

    def heading(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"

    def edge_headings(self) -> list[str]:
        return [self.headings[column] for column in self.kinds]

    def labels(self, column: int) -> Labels:
        return self.grid.labels(self.rows, column)

    def sample(self, column: int) -> list[str]:
        return [row[0] for row in self.grid.texts(self.rows[:HEAD_ROWS], [column]) if row[0]]

    def columns(self, *kinds: Kind) -> list[int]:
        return [column for column, kind in self.kinds.items() if kind in kinds]

    def keeping(self, rows: np.ndarray) -> "Layout":
        return replace(self, rows=self.rows[rows])

    def with_only(self, columns: list[int]) -> "Layout":
        """The same layout, with dates looked for in these columns alone."""
        return replace(self, kinds={column: self.kinds[column] for column in columns})

    def judged_anew(self) -> "Layout":
        """Judge each column's kind again, on the rows that are left after a choice."""
        texts = self.grid.texts(self.rows[:HEAD_ROWS], list(self.kinds))
        kinds = _column_kinds([list(map(kind_of, row)) for row in texts])
        return replace(self, kinds=dict(zip(self.kinds, kinds, strict=True))) if texts else self


@lru_cache(4096)
def kind_of(text: str) -> Kind:
    if is_missing(text):
        return "blank"
    if is_number(text):
        return "number"
    return "date" if stamp(text) or month_number(text) else "word"


def edge_columns(width: int) -> list[int]:
    left = min(_EDGE_COLUMNS, width)
    return [*range(left), *range(max(left, width - _EDGE_COLUMNS), width)]


def find_layout(grid: Grid) -> Layout:
    rows, columns = grid.rows[:HEAD_ROWS], edge_columns(grid.width)
    texts = grid.texts(rows, columns)
    if not any(map(any, texts)):
        raise Blank("the file is empty. Export it again.")
    cells = [[kind_of(text) for text in row] for row in texts]
    kinds = _column_kinds(cells)
    is_data = _data_rows(texts, cells, kinds)
    start = next((row for row in range(len(rows)) if all(is_data[row : row + 3])), None)
    if start is None:
        start = is_data.index(True) if any(is_data) else len(rows)
    width = np.median(grid.widths[rows[start:]]) if start < len(rows) else grid.width
    inside = [position for position, column in enumerate(columns) if column < width]
    above = [row for row in range(start) if not is_data[row] and any(texts[row])]
    # A comment may hold any number of separators. It is the header only if nothing else can be.
    named = [row for row in above if not _is_comment(texts[row])]
    above = named if named and named[-1] == above[-1] else above
    header = max(
        reversed(above), key=lambda row: _score([texts[row][i] for i in inside]), default=None
    )
    by_column = dict(zip(columns, kinds, strict=True))
    if header is None:
        return Layout(grid, [""] * grid.width, None, "", grid.rows, by_column)
    header = texts.index(texts[header])
    if cells[header + 1 :]:
        by_column = dict(zip(columns, _column_kinds(cells[header + 1 :]), strict=True))
    neighbours = [row for row in (header - 1, header + 1) if row in above]
    headings = _headings(grid, int(rows[header]), rows[neighbours], by_column)
    preamble = "\n".join(" ".join(filter(None, row)) for row in texts[:header])
    spans_two = header + 1 in neighbours and any(map(hints.TIME, texts[header + 1]))
    below = grid.rows[header + 1 + spans_two :]
    return Layout(grid, headings, int(rows[header]), preamble, below, by_column)


def _column_kinds(cells: list[list[Kind]]) -> list[Kind]:
    """The commonest kind in each column, among the rows that look like data."""
    rows = [
        row for row in cells if row.count("blank") < len(row) - 1 and {"number", "date"} & {*row}
    ]
    # Longer tables without dates may follow, as in old exports from Google Trends.
    dated = [row for row in rows if row[0] == "date"]
    rows = dated if len(dated) >= _PLAINLY_DATED else rows or cells
    counts = [
        Counter(k for k in column[::-1] if k != "blank") for column in zip(*rows, strict=True)
    ]
    return [count.most_common(1)[0][0] if count else "blank" for count in counts]


def _data_rows(texts: list[list[str]], cells: list[list[Kind]], kinds: list[Kind]) -> list[bool]:
    found, dates = [False], [column for column, kind in enumerate(kinds) if kind == "date"]
    for written, row in zip(texts, cells, strict=True):
        # Only some of another language's months look like English ones.
        for column in dates if "number" in row else ():
            if row[column] == "word" and (found[-1] or re.search(r"\d\d", written[column])):
                row = [*row[:column], "date", *row[column + 1 :]]
        found.append(_is_data(row, kinds) and not (_is_comment(written) or _are_years(written)))
    return found[1:]


def _is_data(row: list[Kind], kinds: list[Kind]) -> bool:
    dates = [cell for cell, kind in zip(row, kinds, strict=True) if kind == "date"]
    numbers = [cell for cell, kind in zip(row, kinds, strict=True) if kind == "number"]
    if "date" in dates:
        return numbers.count("word") <= len(numbers) / 2
    if dates or not numbers:
        return False
    return "number" in numbers and not {"word", "date"} & {*numbers[:2], numbers[-1]}


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and row[0] != "#" and not is_missing(row[0])


def _are_years(row: list[str]) -> bool:
    """Years that follow each other head their columns, even beside a blank corner."""
    years = [] if row[0] else [year_number(text) or 0 for text in row if text]
    return len(years) > 1 and {*np.diff(years)} in ({1}, {-1}) and all(years)


def _score(row: list[str]) -> float:
    """How much a row looks like the header: it names many columns, one of them for time."""
    kinds = [kind_of(text) for text in row]
    names = len(kinds) - kinds.count("blank") - 0.4 * kinds.count("number")
    return names + 0.5 * any(hints.TIME(text) for text in row if len(text) < 25)


def _headings(grid: Grid, header: int, neighbours: np.ndarray, kinds: dict[int, Kind]) -> list[str]:
    """The header's cells, completed from the rows next to it where it spans two."""
    headings = grid.row(header)
    if len(set(headings)) < len(headings):
        # Queries that differ only in their spaces are still two queries.
        written = grid.cells(np.array([header]), np.arange(grid.width)).to_pylist()
        counts = Counter(headings)
        pairs = zip(written, headings, strict=True)
        headings = [raw.strip(" ") if text and counts[text] > 1 else text for raw, text in pairs]
    dates = [column for column, kind in kinds.items() if kind == "date"]
    # R leaves out the heading of its row names, so that the others stand one column too early.
    if dates and dates[0] and grid.widths[header] == grid.width - 1:
        shifted = ["", *headings[:-1]]
        if hints.TIME(shifted[dates[0]]) and not hints.TIME(headings[dates[0]]):
            return shifted
    for row in neighbours:
        if abs(row - header) > 1 or grid.widths[row] < grid.widths[header]:
            continue
        counts, group, texts = Counter(headings), "", grid.row(row)
        unnamed = [c for c, kind in kinds.items() if c and kind == "number" and not headings[c]]
        names_more = row > header and any(not is_missing(texts[c]) for c in unnamed)
        for column, text in enumerate(texts):
            group = text or group
            dates_it = row > header and hints.TIME(text) and not hints.TIME(headings[column])
            if not headings[column] or (names_more and text) or dates_it:
                headings[column] = text if column or hints.TIME(text) else ""
            elif row < header and counts[headings[column]] > 1:
                headings[column] = f"{group} {headings[column]}".strip()
    return headings
