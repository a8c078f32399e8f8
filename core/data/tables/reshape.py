"""Turning other shapes into one with a row for each date: transposed and folded tables."""

import datetime as dt
import re

import numpy as np

from core.data import headings as hints
from core.data.dates.stamps import bare_stamp, month_number, ordinal, season, stamp, whole_number
from core.data.files.grid import Grid
from core.data.notes import Notes, counted
from core.data.settings import ReadSettings
from core.data.tables.layout import HEAD_ROWS, Kind, Layout, edge_columns, find_layout
from core.data.tables.numbers import is_missing
from core.support.errors import InputError

# A folded cell: its year, its week or month, its series and its text.
Cell = tuple[int, int, str, str]


def transposed(layout: Layout, notes: Notes) -> Layout | None:
    """A table whose dates run along a row. The text at the edge of each row names its series."""
    grid = layout.grid
    head, edges = grid.rows[:HEAD_ROWS], edge_columns(grid.width)
    position = next((i for i, row in enumerate(grid.texts(head, edges)) if _are_dates(row)), None)
    if position is None or position + 1 == len(grid.rows):
        return None
    header, rows = grid.row(int(head[position])), grid.rows[position:]
    dated = [column for column, text in enumerate(header) if stamp(text) or bare_stamp(text)]
    beside = [column for column in edges if not dated[0] <= column <= dated[-1]]
    names = _row_names([header[column] for column in beside], grid.texts(rows[1:], beside))
    turned = Grid.of_columns(grid.cells(rows, dated), len(rows), grid.separator)
    notes.add("layout", "transposed: a column for each date")
    corner = next((text for text in header[: dated[0]] if hints.TIME(text)), "date")
    return Layout(turned, [corner, *names], 0, "", turned.rows, find_layout(turned).kinds)


def unfolded(layout: Layout, settings: ReadSettings, notes: Notes) -> Layout | None:
    """A table with a column for each month or season, or with week numbers but no years."""
    months = {c: n for c, text in enumerate(layout.headings) if (n := month_number(text))}
    years = next((c for c in layout.kinds if hints.YEAR(layout.headings[c])), None)
    if len(months) >= 6 and years is not None:
        notes.add("layout", "a row for each year and a column for each month")
        return _long_layout(layout, "month", _month_cells(layout, years, months))
    for column in layout.kinds:
        heading, sample = layout.headings[column], layout.sample(column)
        if sum(ordinal(text) in range(1, 54) for text in sample) * 2 <= len(sample):
            continue
        if hints.MONTH(heading) or month_number(sample[0]):
            return _long_layout(layout, "month", _season_cells(layout, column, settings, notes))
        if hints.WEEK(heading):
            return _long_layout(layout, heading, _season_cells(layout, column, settings, notes))
    return None


def _are_dates(row: list[str]) -> bool:
    filled = [text for text in row if text]
    if sum(stamp(text) is not None for text in filled) >= max(2, len(filled) / 2):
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


def _month_cells(layout: Layout, years: int, months: dict[int, int]) -> list[Cell]:
    cells, words = [], layout.columns("word")
    for row in layout.grid.texts(layout.rows, range(layout.grid.width)):
        if year := whole_number(row[years]):
            name = " ".join(row[column] for column in words) or "value"
            cells += [(year, month, name, row[column]) for column, month in months.items()]
    return cells


def _season_cells(layout: Layout, column: int, settings: ReadSettings, notes: Notes) -> list[Cell]:
    """Rows run on through New Year from the year in each heading, or else in the title."""
    rows = layout.grid.texts(layout.rows, range(layout.grid.width))
    numbers = [n if (n := ordinal(row[column]) or 0) <= 53 else 0 for row in rows]
    start = next(row for row, number in enumerate(numbers) if number)
    stop = next((row for row in range(start, len(rows)) if not numbers[row]), len(rows))
    if any(numbers[stop:]):
        notes.warn("dropped", f"Only the table above row {layout.rows[stop] + 1} was read.")
    rows, numbers = rows[start:stop], numbers[start:stop]
    steps = np.diff(numbers)
    if (steps == 0).any() or (steps < 0).sum() > (steps > 0).sum():
        raise InputError("its rows have no year and do not run in order. Add a column of years.")
    later = np.cumsum([0, *(steps < 0)]).tolist()
    series = {
        position: _heading_year(heading)
        for position, heading in enumerate(layout.headings)
        if position != column and layout.kinds.get(position, "number") == "number"
    }
    undated = [position for position, (year, _) in series.items() if year is None]
    first_year = settings.first_year or 0
    if undated and not first_year:
        filled = [i for i, row in enumerate(rows) if not all(is_missing(row[c]) for c in undated)]
        last = max(filled, default=-1)
        first_year = _title_year(layout.preamble, numbers[last], later[last], later[-1] > 0)
        fact = f"By its title or name, the first row is in {first_year} (see --first-year)."
        notes.warn("assumed", fact)
    cells: list[Cell] = []
    for position, (year, name) in series.items():
        name = " ".join(name.split()).strip("-_,: ") or "value"
        for row, number, offset in zip(rows, numbers, later, strict=True):
            cells.append(((year or first_year) + offset, number, name, row[position]))
    if seasons := len(series) - len(undated):
        notes.add("layout", f"{counted(seasons, 'column')} of seasons or years, put end to end")
    return cells


def _heading_year(heading: str) -> tuple[int | None, str]:
    if found := season(heading):
        return found
    year = re.search(r"(?<![\w)])(19|20)\d\d(?!\w)", heading)
    return (int(year[0]), heading.replace(year[0], "")) if year else (None, heading)


def _title_year(title: str, last_week: int, years_on: int, spans_new_year: bool) -> int:
    """The first row's year, from a season or from the date of a report on the weeks before it."""
    if found := season(title):
        return found[0] + (not spans_new_year and last_week < 27)
    for text in re.findall(r"\d\d? \w+ \d{4}|\d{4}-\d\d-\d\d", title):
        if (day := stamp(text)) and 1 <= day.first <= 12 and day.year > 1:
            week = dt.date(day.year, day.first, 1).timetuple().tm_yday // 7 + day.second // 7 + 1
            # Only a table that ends just before the report can be dated by it.
            if (week - last_week) % 52 <= 5:
                return day.year - (last_week > week) - years_on
    raise InputError(
        "it numbers weeks or months but gives no year. Name the first row's with --first-year."
    )


def _long_layout(layout: Layout, heading: str, cells: list[Cell]) -> Layout:
    names = list(dict.fromkeys(name for _, _, name, _ in cells))
    periods: dict[tuple[int, int], dict[str, str]] = {}
    for year, number, name, text in cells:
        if (
            not is_missing(text)
            and periods.setdefault((year, number), {}).setdefault(name, text) != text
        ):
            raise InputError(f"it gives {name!r} twice for {year}. Give each its own name.")
    rows = [
        [str(year), str(number), *(texts.get(name, "") for name in names)]
        for (year, number), texts in sorted(periods.items())
    ]
    grid = Grid.of_rows([["year", heading, *names], *rows], layout.grid.separator)
    kinds: dict[int, Kind] = dict.fromkeys(edge_columns(grid.width), "number")
    return Layout(grid, grid.row(0), 0, layout.preamble, grid.rows[1:], kinds)
