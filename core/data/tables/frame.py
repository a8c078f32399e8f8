"""The reader's pipeline for one file: grid, layout, rows, calendar and numbers, as a `Frame`."""

from dataclasses import dataclass

import numpy as np

from core.data import headings as hints
from core.data.dates.stamps import bare_stamp, ordinal, stamp
from core.data.files.grid import Labels
from core.data.notes import Notes, Unrelated, listing, quoted
from core.data.table import Frequency
from core.data.tables.calendars import Dates, read_dates, to_periods
from core.data.tables.date_columns import date_candidates
from core.data.tables.layout import Layout
from core.data.tables.numbers import is_missing, read_numbers
from core.data.tables.rows import check_widths, data_rows, find_name, matching_rows
from core.data.tables.sheets import Request, by_date
from core.support.errors import InputError
from core.support.progress import Monitor

_LARGEST = 1e30
_NO_NUMBERS = "it has dates, but no column of numbers beside them."


@dataclass(frozen=True)
class Frame:
    """A file's dated rows. Several may share a period, to be told apart by their labels."""

    ends: np.ndarray
    frequency: Frequency
    periods: np.ndarray
    """Each row's position in `ends`."""
    names: list[str]
    values: np.ndarray
    """(rows, names)."""
    labels: dict[str, Labels]
    issued: Labels | None
    """When each row was downloaded or reported, if a column says."""
    preamble: str
    dates_last: bool
    issued_heading: str = ""


def read_frame(layout: Layout, request: Request, notes: Notes, monitor: Monitor) -> Frame:
    settings = request.settings
    if layout.header_row is not None:
        notes.add("header", f"row {layout.header_row + 1}")
    layout = by_date(layout, settings, notes)
    label_names = [layout.headings[column] for column in layout.kinds]
    loose = [c for c in request.loose_where if find_name(c.split("=")[0], label_names) is not None]
    conditions = [*settings.where, *loose]
    layout = matching_rows(layout, conditions, f"{request.prefix}where", notes)
    if not (candidates := date_candidates(layout)):
        raise Unrelated("it has no dated rows. Export it again.")
    if not layout.columns("number", "blank"):
        raise Unrelated(_NO_NUMBERS)
    dates = read_dates(layout, candidates, settings, notes)
    notes.add("dates", f"from {listing(_heading(layout, column) for column in dates.columns)}")
    keep = data_rows(layout, dates, notes)
    if not keep.any():
        raise Unrelated("it has no finished, dated rows. Export it again.")
    layout, days = layout.keeping(keep), dates.days[keep]
    check_widths(layout, notes)
    option = f"{request.prefix}week-dates"
    periods, ends, frequency = to_periods(dates, days, settings.week_dates, option, notes)

    repeats = int(np.bincount(periods).max())
    texts = [c for c in layout.kinds if c not in dates.columns and _is_label(layout, c, repeats)]
    chosen = [find_name(each.split("=")[0], layout.headings) for each in conditions]
    others = {*dates.columns, *texts, *chosen, *_calendar_columns(layout, dates, days)}
    columns = np.array([c for c in range(layout.grid.width) if c not in others], np.int64)
    values = read_numbers(layout.grid, layout.rows, columns, settings.decimal, notes, monitor)
    wordy, idle = _sort_columns(layout, columns, values, periods, repeats)
    if (wordy | idle).any():
        texts += columns[wordy].tolist()
        columns, values = columns[~(wordy | idle)], values[:, ~(wordy | idle)]
    if not len(columns):
        raise Unrelated(_NO_NUMBERS)
    issued = [column for column in texts if _dates_reports(layout, column)]
    report = max(issued, key=lambda column: _spread(layout.labels(column), periods), default=None)
    return Frame(
        ends=ends,
        frequency=frequency,
        periods=periods,
        names=[_heading(layout, column) for column in columns.tolist()],
        values=values,
        labels={_heading(layout, c): layout.labels(c) for c in texts if c not in issued},
        issued=None if report is None else layout.labels(report),
        issued_heading="" if report is None else layout.headings[report],
        preamble=layout.preamble,
        dates_last=bool(dates.columns[0] > columns[-1]),
    )


def _spread(labels: Labels, periods: np.ndarray) -> int:
    return len(np.unique(periods * len(labels.texts) + labels.codes))


def _heading(layout: Layout, column: int) -> str:
    return layout.headings[column] or f"column {column + 1}"


def _dates_reports(layout: Layout, column: int) -> bool:
    """Queries such as 'may' look like dates too, but they tell series apart."""
    if layout.kinds.get(column) == "date":
        return all(stamp(text) or is_missing(text) for text in layout.labels(column).texts)
    return hints.ISSUED(layout.headings[column])


def _is_label(layout: Layout, column: int, repeats: int) -> bool:
    heading = layout.headings[column]
    if layout.kinds[column] in ("word", "date") or hints.UNFINISHED(heading):
        return True
    if hints.AREA(heading):
        return repeats > 1 or len(layout.labels(column).texts) == 1
    return repeats > 1 and (hints.TERM(heading) or hints.ISSUED(heading))


def _calendar_columns(layout: Layout, dates: Dates, days: np.ndarray) -> list[int]:
    """Years, weeks and the like that repeat the dates, unlike a query that is called 'week'."""
    days, found = days[:100], []
    years = days.astype("datetime64[Y]")
    expected = (
        (hints.OF_WEEKS, (days - years).astype(int) // 7 + 1, 52),
        (hints.OF_MONTHS, (days.astype("datetime64[M]") - years).astype(int) + 1, 12),
        (hints.DAY, (days - days.astype("datetime64[M]")).astype(int) + 1, 31),
    )
    for column in layout.columns("number"):
        heading = layout.headings[column]
        if column in dates.columns or not hints.TIME(heading):
            continue
        texts = [row[0] for row in layout.grid.texts(layout.rows[:100], [column])]
        written = np.array([(bare_stamp(text) or ("", 0))[1] for text in texts])
        numbers = np.array([min(ordinal(text) or 0, 99) for text in texts])
        close = [np.abs(written - 1970 - years.astype(int)) <= 1]
        close += [
            (numbers > 0) & ((numbers - usual + 2) % cycle <= 4)
            for hint, usual, cycle in expected
            if hint(heading)
        ]
        if any(each.mean() > 0.9 for each in close):
            found.append(column)
    return found


def _sort_columns(
    layout: Layout, columns: np.ndarray, values: np.ndarray, periods: np.ndarray, repeats: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which columns turn out to be labels, and which are empty or row numbers with no name."""
    wordy, idle = np.zeros((2, len(columns)), bool)
    highest, lowest = np.fmax.reduce(values), np.fmin.reduce(values)
    for position in np.flatnonzero((highest > _LARGEST) | (lowest < -_LARGEST)).tolist():
        unreadable = np.abs(values[:, position]) > _LARGEST
        wordy[position] = unreadable.sum() > (np.abs(values[:, position]) <= _LARGEST).sum()
        if not wordy[position]:
            row, column = layout.rows[unreadable.argmax()], columns[position]
            raise InputError(
                f"row {row + 1} has {quoted(layout.grid.row(row)[column])} under "
                f"{quoted(_heading(layout, column))}, which is not a usable number. "
                "Correct it, or leave the cell empty."
            )
    for position, column in enumerate(columns.tolist()):
        heading, series = layout.headings[column], values[:, position]
        if not heading and np.isnan(highest[position]):
            idle[position] = True
        elif column in layout.kinds and not wordy[position] and (series % 1 == 0).all():
            is_counter = hints.INDEX(heading) and len(np.unique(series)) == len(series)
            is_counter &= not heading or bool((np.diff(series) > 0).all())
            idle[position] = is_counter and len(columns) > 1 and layout.header_row is not None
            if repeats > 1 and len(columns) > 1:
                # A code for each series, such as an area's number, comes once in every period.
                codes = np.unique(series, return_inverse=True)[1]
                pairs = len(np.unique(periods * repeats + codes))
                wordy[position] = codes.max() + 1 == repeats and pairs == len(series)
    return wordy, idle
