"""Turning a table whose dates run along a row into one with a row for each date."""

from core.data import headings as hints
from core.data.dates.stamps import bare_stamp, stamps
from core.data.files.grid import Block, Grid
from core.data.notes import Notes
from core.data.tables.layout import HEAD_ROWS, Kind, Layout, edge_columns


def transposed(layout: Layout, notes: Notes) -> Layout | None:
    """A table whose dates run along a row. The text at the edge of each row names its series."""
    grid = layout.grid
    head, edges = grid.rows[:HEAD_ROWS], edge_columns(grid.width)
    position = next((i for i, row in enumerate(grid.texts(head, edges)) if _are_dates(row)), None)
    if position is None or position + 1 == len(grid.rows):
        return None
    header, rows = grid.row(int(head[position])), grid.rows[position:]
    dated = [c for c, found in enumerate(stamps(header)) if found or bare_stamp(header[c])]
    beside = [column for column in edges if not dated[0] <= column <= dated[-1]]
    names = _row_names([header[column] for column in beside], grid.texts(rows[1:], beside))
    turned = Grid(Block.of_columns(grid.cells(rows, dated), len(rows)), grid.separator)
    notes.add("layout", "transposed: a column for each date")
    corner = next((text for text in header[: dated[0]] if hints.TIME(text)), "date")
    unjudged: dict[int, Kind] = dict.fromkeys(edge_columns(turned.width), "blank")
    return Layout(turned, [corner, *names], 0, "", turned.rows, unjudged).judged_anew()


def _are_dates(row: list[str]) -> bool:
    filled = [text for text in row if text]
    if sum(map(bool, stamps(filled))) >= max(2, len(filled) / 2):
        return True
    bare = [each for text in filled if (each := bare_stamp(text))]
    steady = len({each.form for each in bare}) == 1 and len(set(bare)) == len(bare)
    return len(bare) >= max(3, len(filled) / 2) and steady and sorted(bare) in (bare, bare[::-1])


def _row_names(headings: list[str], labels: list[list[str]]) -> list[str]:
    """The one column that tells the rows apart, or else all that vary."""
    columns = list(zip(*labels, strict=True))
    named = [c for c, text in zip(columns, headings, strict=True) if not hints.INDEX(text)]
    for column in named + columns[::-1]:
        if len(set(column)) == len(column):
            return list(column)
    varying = [column for column in columns if len(set(column)) > 1] or columns[:1]
    return [" ".join(column[row] for column in varying) for row in range(len(labels))]
