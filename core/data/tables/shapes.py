"""Choosing the sheet to read, and reshaping it so that its dates run down the rows.

A table may be transposed, with a column for each date, or folded, with years against weeks.
"""

import datetime as dt
import re

import numpy as np

from core.data import headings as hints
from core.data.dates.months import has_letters
from core.data.dates.stamps import bare_stamp, ordinals, season, stamp, stamps, year_number
from core.data.files.formats import Sheets
from core.data.files.grid import Block, Grid
from core.data.notes import Notes, Unrelated, counted, listing, quoted
from core.data.settings import ReadSettings
from core.data.tables.date_columns import date_candidates
from core.data.tables.layout import HEAD_ROWS, Kind, Layout, edge_columns, find_layout
from core.data.tables.numbers import is_missing
from core.data.tables.rows import Request, find_name, matching_rows
from core.support.errors import InputError
from core.support.settings import suggestion

# A folded cell: its year, its week or month, its series and its text.
Cell = tuple[int, int, str, str]
_FEWEST_PERIODS = 6
"""Fewer headings that count up may be ages or levels."""
_WIDEST = 70
"""A year's weeks, with labels and totals."""


def choose_sheet(sheets: Sheets, request: Request, notes: Notes) -> Layout:
    """The sheet that was asked for, or the only one with dates and numbers."""
    names, wanted = list(sheets), request.settings.sheet
    if len(names) > 1 and wanted:
        position = find_name(wanted, names)
        partial = [name for name in names if hints.squeezed(wanted) in hints.squeezed(name)]
        if position is None and len(partial) != 1:
            raise InputError(
                f"it has no sheet {quoted(wanted)}.{suggestion(wanted, names)} "
                f"--sheet can choose among {listing(partial or names, 100)}."
            )
        names = partial if position is None else [names[position]]
    elif len(names) > 1:
        names = dated_sheets(sheets, request.settings)
        if len(names) > 1:
            raise InputError(
                f"{len(names)} of its sheets hold dated tables. "
                f"Choose one with {request.option('sheet')} NAME: {listing(names, 100)}."
            )
    if not names:
        raise Unrelated("none of its sheets has a column of dates, or of years and weeks.")
    if names[0]:
        notes.add("sheet", names[0])
    return find_layout(sheets[names[0]]())


def dated_sheets(sheets: Sheets, settings: ReadSettings) -> list[str]:
    names = []
    for name, grid in sheets.items():
        try:
            layout = by_date(find_layout(grid()), Request(settings.changed(where=())), Notes())
            found = date_candidates(layout)
            if not found or found[0].distinct() < 2 or not layout.columns("number"):
                continue
        except Unrelated:
            continue
        except InputError:
            pass  # It has dates, and choosing it will say what else it needs.
        names.append(name)
    return names


def by_date(layout: Layout, request: Request, notes: Notes) -> Layout:
    """The table with its dates running down the rows, reshaped if need be."""
    sample = layout.keeping(np.arange(min(len(layout.rows), 1000)))
    found = date_candidates(sample)
    # One date in a column is its heading, over the empty cells of a period that is yet to come.
    dating = [each for each in found if np.count_nonzero(each.years) > 1]
    if len(dating) > 1 or (dating and not dating[0].are_years()):
        return layout
    folded = unfolded(layout, request.settings, notes)
    if reshaped := folded or (not dating and transposed(layout, request, notes)):
        return reshaped
    if found:
        return layout
    raise Unrelated(_why_no_dates(layout))


def _why_no_dates(layout: Layout) -> str:
    head = layout.grid.texts(layout.grid.rows[:30], range(min(layout.grid.width, 2)))
    needed = "In Google Trends, download the chart 'Interest over time' (multiTimeline.csv)."
    if any(row[0] in ("TOP", "RISING") for row in head):
        return f"it is a Google Trends list of related queries or topics, with no dates. {needed}"
    if any(": (" in heading for heading in layout.headings) and len(layout.rows):
        return f"it is a Google Trends export by region, with no dates. {needed}"
    if not len(layout.rows) and layout.grid.width > 1:
        return "it has a header but no rows of data. Export it again."
    return (
        "no column holds dates such as 2024-01-31, 31/01/2024, 2024-W05 or 2024-01, or years "
        "and weeks. Give a table with a date in each row."
    )


def transposed(layout: Layout, request: Request, notes: Notes) -> Layout | None:
    """Transpose a table whose dates run along a row. Each row's labels name its series.

    `--where` chooses among those rows here, since their labels are no columns afterwards.
    """
    grid = layout.grid
    head, edges = grid.rows[:HEAD_ROWS], edge_columns(grid.width)
    position = next((i for i, row in enumerate(grid.texts(head, edges)) if _are_dates(row)), None)
    if position is None or position + 1 == len(grid.rows):
        return None
    header, rows = grid.row(int(head[position])), grid.rows[position:]
    dated = [c for c, found in enumerate(stamps(header)) if found or bare_stamp(header[c])]
    beside = [column for column in edges if not dated[0] <= column <= dated[-1]]
    naming = [c for c in beside if not (hints.COORDINATE(header[c]) or hints.POPULATION(header[c]))]
    names = _row_names([header[column] for column in naming], grid.texts(rows[1:], naming))
    labelled = Layout(grid, header, None, "", rows[1:], dict.fromkeys(beside, "word"))
    conditions = request.conditions(labelled.edge_headings())
    chosen = matching_rows(labelled, conditions, request.option("where"), notes).rows
    names, rows = [names[row] for row in rows[1:].searchsorted(chosen)], np.append(rows[0], chosen)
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
    """The one column that tells the rows apart, in words if possible, or else all that vary."""
    columns = list(zip(*labels, strict=True))
    named = [c for c, text in zip(columns, headings, strict=True) if not hints.INDEX(text)]
    for column in sorted(named, key=lambda texts: not any(map(has_letters, texts))) + columns[::-1]:
        if len(set(column)) == len(column):
            return list(column)
    varying = [column for column in columns if len(set(column)) > 1] or columns[:1]
    return [" ".join(filter(None, (each[row] for each in varying))) for row in range(len(labels))]


def unfolded(layout: Layout, settings: ReadSettings, notes: Notes) -> Layout | None:
    """Reshape a table with a row or a column for each year, or with weeks but no years."""
    if by_rows := _row_for_each_year(layout, notes):
        return by_rows
    has_years = sum(map(bool, map(year_number, layout.edge_headings()))) > 1
    for column in layout.kinds:
        heading, sample = layout.headings[column], layout.sample(column)
        is_named = hints.MONTH(heading) or hints.WEEK(heading)
        if layout.kinds[column] == "word" and column and not is_named:
            continue
        numbers = [number for number in ordinals(sample) if 1 <= number <= 53]
        if len(numbers) * 2 <= len(sample):
            continue
        # With no heading, the numbers might only count the areas that are named beside them.
        is_alone = has_years and not {*layout.columns("word")} - {column}
        if is_named or (_run_on(numbers) and (is_alone or has_letters(sample[0]))):
            cells = _season_cells(layout, column, settings, notes)
            return _long_layout(layout, heading if is_named else _unit(sample, numbers), cells)
    return None


def _run_on(numbers: list[int]) -> bool:
    """Whether they count up by one, perhaps through New Year."""
    steps = np.diff(numbers)
    return len(numbers) >= _FEWEST_PERIODS and int((steps != 1).sum()) <= int((steps < 0).any())


def _unit(texts: list[str], numbers: list[int]) -> str:
    are_names = not any(map(str.isdigit, texts[0]))
    return "month" if are_names or max(numbers) == 12 or texts[0][-1] in "月월" else "week"


def _row_for_each_year(layout: Layout, notes: Notes) -> Layout | None:
    """Unfold a table with a row for each year. Several may be stacked, each below its name."""
    grid, columns = layout.grid, range(layout.grid.width)
    if not _FEWEST_PERIODS < grid.width <= _WIDEST:
        return None
    head = grid.texts(grid.rows[:HEAD_ROWS], columns)
    for first in range(1, len(head)):
        years = next((c for c, text in enumerate(head[first][:4]) if year_number(text)), None)
        if years is not None and sum(map(bool, header := head[first - 1])) >= _FEWEST_PERIODS:
            break
    else:
        return None
    periods = {c: n for c, n in enumerate(ordinals(header)) if c > years and 1 <= n <= 53}
    if not _run_on(numbers := list(periods.values())):
        return None
    later = np.cumsum([0, *(np.diff(numbers) < 0)]).tolist()
    rows = grid.texts(grid.rows, columns)
    labels = [c for c in layout.columns("word") if c != years and c < min(periods)]
    is_stacked, title, cells = rows.count(header) > 1, "", []
    for above, row in zip([[""], *rows], rows, strict=False):
        if row == header and is_stacked:
            title = next(filter(None, above), "")
        elif (year := year_number(row[years])) and any(row[column] for column in periods):
            name = " ".join(filter(None, [title, *(row[c] for c in labels)])) or "value"
            places = zip(periods.items(), later, strict=True)
            cells += [(year + more, number, name, row[c]) for (c, number), more in places]
    unit = _unit([header[column] for column in periods], numbers)
    notes.add("layout", f"a row for each year and a column for each {unit}")
    return _long_layout(layout, unit, cells)


def _season_cells(layout: Layout, column: int, settings: ReadSettings, notes: Notes) -> list[Cell]:
    """Date the cells from the year in each heading, or else in the title, on through New Year."""
    rows = layout.grid.texts(layout.rows, range(layout.grid.width))
    numbers = [n if n <= 53 else 0 for n in ordinals([row[column] for row in rows])]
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
    if alone := year_number(heading):
        return alone, ""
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
