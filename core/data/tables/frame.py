"""One file as a `Frame`: its dated rows, with their series, labels and report dates."""

import calendar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY, calendar_days, period_ends, week_ends, weekdays
from core.data.dates.stamps import DAY_FORMS, bare_stamp, ordinal, split_clock, stamp
from core.data.files.grid import Labels, distinct_rows
from core.data.notes import Blank, Misfit, Notes, Unrelated, listing, quoted
from core.data.settings import column_of
from core.data.table import DAY, Frequency
from core.data.tables.calendars import Dates, to_periods
from core.data.tables.date_columns import date_candidates, yearless_days
from core.data.tables.layout import Layout
from core.data.tables.numbers import is_missing, read_numbers
from core.data.tables.row_dates import read_dates
from core.data.tables.rows import (
    Request,
    check_widths,
    data_rows,
    find_name,
    matching_rows,
    where_advice,
)
from core.data.tables.shapes import by_date
from core.support.errors import InputError
from core.support.progress import Monitor

_ISSUE_LAG = 6 * DAY
"""A report that is numbered after a week comes out in the next: CDC's on the Friday."""
NO_NUMBERS = "it has dates, but no column of numbers beside them."
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Issued:
    """The report or download that each row came in."""

    heading: str
    codes: np.ndarray
    """A number for each row that tells apart the reports of one day, in their order."""
    days: np.ndarray | None
    """None if the column holds no dates, as where it numbers samples."""

    @classmethod
    def on(cls, heading: str, days: np.ndarray) -> Self:
        return cls(heading, np.zeros(len(days), np.int32), days)

    @classmethod
    def read(
        cls,
        heading: str,
        labels: Labels,
        periods: np.ndarray,
        ends: np.ndarray,
        frequency: Frequency,
    ) -> Self:
        ranks = np.unique(labels.texts, return_inverse=True)[1].astype(np.int32)[labels.codes]
        one_of_period = np.zeros(len(ends), ranks.dtype)
        one_of_period[periods] = ranks
        if not hints.ISSUED(heading) and (one_of_period[periods] == ranks).all():
            return cls(heading, ranks, None)  # Just the period again, such as each week's end.
        latest = np.full(len(labels.texts), -1)
        np.maximum.at(latest, labels.codes, periods)
        # Of month first and day first, the reading with real dates, closest to what they report.
        days = min(
            np.array([day_readings(text, ends[-1], frequency) for text in labels.texts]).T,
            key=lambda days: (np.isnat(days).sum(), np.nansum(np.abs(days - ends[latest]) / DAY)),
        )
        if np.isnat(days).all():
            return cls(heading, ranks, None)
        # A row with no day is in the first report.
        return cls(heading, ranks, np.where(np.isnat(days), np.nanmin(days), days)[labels.codes])

    def among(self, rows: np.ndarray) -> "Issued":
        return Issued(
            self.heading, self.codes[rows], None if self.days is None else self.days[rows]
        )


def day_readings(text: str, end: np.datetime64, frequency: Frequency) -> list[np.datetime64]:
    """The day that a text names with the month first, and with the day first."""
    found = stamp(text) or bare_stamp(text)
    if found is None:
        return [NO_DAY] * 2
    form, year, first = found[:3]
    if form == "week" or (form == "numbered" and frequency in ("daily", "weekly")):
        system = "mmwr" if weekdays(np.array([end]))[0] == calendar.SATURDAY else "iso"
        return [week_ends(np.array([year]), np.array([first]), system)[0] + _ISSUE_LAG] * 2
    days = calendar_days(*np.array([found.day(False), found.day(True)]).T)
    if form in DAY_FORMS:
        return list(days)
    return [period_ends(np.array([0]), days[0], "yearly" if form == "year" else "monthly")[0]] * 2


@dataclass(frozen=True)
class Faults:
    """The cells of one column that are no numbers."""

    places: np.ndarray
    """Their positions among a frame's rows."""
    messages: np.ndarray

    def among(self, rows: np.ndarray) -> "Faults":
        """The faults of a frame that has only these rows."""
        kept = np.flatnonzero(np.isin(rows, self.places))
        return Faults(kept, self.messages[self.places.searchsorted(rows[kept])])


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
    issued: Issued | None
    """When each row was downloaded or reported, if a column says."""
    preamble: str = ""
    dates_last: bool = False
    faults: dict[str, Faults] = field(default_factory=dict)
    """By name, why a column cannot be used. Its unreadable cells are NaN in `values`."""

    @property
    def report_days(self) -> np.ndarray | None:
        return self.issued.days if self.issued else None

    @cached_property
    def report_order(self) -> np.ndarray:
        """A number for each row that rises with its report, also among the reports of one day."""
        if self.issued is None or self.issued.days is None:
            return np.zeros(len(self.periods), np.int64)
        return self.issued.days.astype(np.int64) << 31 | self.issued.codes

    def check(self) -> None:
        """Raise the first fault in `names`. A fault in a column that is not used blocks nothing."""
        for name in filter(self.faults.__contains__, self.names):
            for message in self.faults[name].messages:
                raise InputError(message)


def read_frame(layout: Layout, request: Request, notes: Notes, monitor: Monitor) -> Frame:
    settings = request.settings
    if layout.header_row is not None:
        notes.add("header", f"row {layout.header_row + 1}")
    layout = by_date(layout, request, notes)
    conditions = request.conditions(layout.edge_headings())
    conditions = [each for each in conditions if ("where", each) not in notes.facts]
    layout = matching_rows(layout, conditions, request.option("where"), notes)
    layout, dates, periods, ends, frequency = _dated(layout, request, notes)

    repeats = int(np.bincount(periods).max())
    unused = {*dates.columns, *dates.beside, *_margin_columns(layout, notes)}
    texts = [c for c in layout.kinds if c not in unused and _is_label(layout, c, repeats)]
    chosen = [find_name(column_of(each), layout.headings) for each in conditions]
    others = {*unused, *texts, *chosen, *_calendar_columns(layout, dates)}
    columns = np.array([c for c in range(layout.grid.width) if c not in others], np.int64)
    values = read_numbers(layout.grid, layout.rows, columns, settings.decimal, notes, monitor)
    wordy, faults = _unreadable_columns(layout, columns, values)
    idle = _idle_columns(layout, columns, values, wordy, periods, repeats)
    if (wordy | idle).any():
        texts += columns[wordy].tolist()
        columns, values = columns[~(wordy | idle)], values[:, ~(wordy | idle)]
    if not len(columns):
        raise Unrelated(NO_NUMBERS)
    reports = [column for column in texts if _dates_reports(layout, column)]
    report = max(reports, key=lambda c: distinct_rows(periods, [layout.labels(c)]), default=None)
    labels = [column for column in texts if column not in reports and not _is_dated(layout, column)]
    issued = None
    if report is not None:
        heading, written = layout.headings[report], layout.labels(report)
        issued = Issued.read(heading, written, periods, ends, frequency)
    elif dates.is_timed:  # The hours of a day are averaged, as the samples of a download are.
        issued = Issued(layout.heading(dates.columns[0]), np.zeros(len(periods), np.int32), None)
    return Frame(
        ends=ends,
        frequency=frequency,
        periods=periods,
        names=[layout.heading(column) for column in columns.tolist()],
        values=values,
        labels={layout.heading(c): layout.labels(c) for c in labels},
        issued=issued,
        preamble=layout.preamble,
        faults=faults,
        dates_last=bool(dates.columns[0] > columns[-1]),
    )


def _dated(
    layout: Layout, request: Request, notes: Notes
) -> tuple[Layout, Dates, np.ndarray, np.ndarray, Frequency]:
    """Find the rows of data, and return them with their dates and the result of `to_periods`."""
    settings, where = request.settings, request.option("where")
    if not (candidates := date_candidates(layout)):
        raise Blank("it has no dated rows. Export it again.")
    if not layout.columns("number", "blank"):
        raise Unrelated(NO_NUMBERS)
    dates = read_dates(layout, candidates, settings, notes)
    del candidates
    notes.add("dates", f"from {listing(layout.heading(column) for column in dates.columns)}")
    try:
        keep = data_rows(layout, dates, where, notes)
        if not keep.any():
            raise Unrelated("it has no finished, dated rows. Export it again.")
        kept, dates = layout.keeping(keep), replace(dates, days=dates.days[keep])
        kept, dates = _whole_days(kept, dates, notes)
        check_widths(kept, notes)
        place, option = settings.week_dates, request.option("week-dates")
        return kept, dates, *to_periods(dates, place, option, notes, request.is_sparse)
    except Misfit as error:
        advice = where_advice(layout, where)
        choice = f"Choose among its rows, as in {advice}, or look for a mistyped date."
        raise InputError(f"{error} {choice if advice else error.remedy}") from error


def _whole_days(layout: Layout, dates: Dates, notes: Notes) -> tuple[Layout, Dates]:
    """In an hourly table, drop the days that lack some hours, since their means are biased."""
    if all(split_clock(text)[1] is None for text in layout.sample(dates.columns[0])[:20]):
        return layout, dates
    rows = np.unique(layout.labels(dates.columns[0]).codes, return_index=True)[1]
    days, times = np.unique(dates.days[rows], return_counts=True)
    if len(days) < 3 or (usual := np.median(times[1:-1])) < 2:
        return layout, dates
    is_whole = times >= 0.9 * usual  # The clocks may have changed.
    is_whole[[0, -1]] = times[[0, -1]] >= usual
    if not is_whole.all():
        notes.add(
            "dropped", f"days that lack some of their hours: {listing(map(str, days[~is_whole]))}"
        )
    keep = np.isin(dates.days, days[is_whole])
    return layout.keeping(keep), replace(dates, days=dates.days[keep], is_timed=True)


def _is_dated(layout: Layout, column: int) -> bool:
    """A column of dates is never a label, even if a few of its cells cannot be read."""
    if layout.kinds.get(column) != "date" or hints.TERM(layout.headings[column]):
        return False
    sample = layout.sample(column)
    is_full = sum(stamp(text) is not None for text in sample) >= 0.9 * len(sample)
    return is_full or yearless_days(layout, column) is not None


def _margin_columns(layout: Layout, notes: Notes) -> list[int]:
    """Columns past the last heading that are mostly empty hold a reader's own notes."""
    last = max((c for c, heading in enumerate(layout.headings) if heading), default=None)
    if last is None or not any(layout.headings[c] for c in layout.columns("number")):
        return []
    rows, found = layout.rows, []
    for column in (column for column in layout.kinds if column > last):
        filled = int(layout.labels(column).each(bool, bool).sum())
        if filled * 2 < len(rows):
            found.append(column)
            if filled:
                notes.add("dropped", f"notes with no heading in {layout.heading(column)}")
    return found


def _dates_reports(layout: Layout, column: int) -> bool:
    """Whether a column holds report dates. Queries such as 'may' only look like dates."""
    return hints.ISSUED(layout.headings[column]) or (
        layout.kinds.get(column) == "date"
        and all(stamp(text) or is_missing(text) for text in layout.labels(column).texts)
    )


def _is_label(layout: Layout, column: int, repeats: int) -> bool:
    heading = layout.headings[column]
    if layout.kinds[column] in ("word", "date") or hints.UNFINISHED(heading):
        return True
    if hints.AREA(heading):
        return repeats > 1 or len(layout.labels(column).texts) == 1
    return repeats > 1 and (hints.TERM(heading) or hints.ISSUED(heading) or hints.DELAY(heading))


def _calendar_columns(layout: Layout, dates: Dates) -> list[int]:
    """Find the years, weeks and the like that repeat the dates, but not a query called 'week'."""
    days, found = dates.days[:100], []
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


def _unreadable_columns(
    layout: Layout, columns: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, dict[str, Faults]]:
    """Which columns are mostly text, and the faults of those with some. Text becomes NaN."""
    wordy, faults = np.zeros(len(columns), bool), {}
    highest, lowest = np.fmax.reduce(values), np.fmin.reduce(values)
    for position in np.flatnonzero((highest > _LARGEST) | (lowest < -_LARGEST)).tolist():
        unreadable = np.abs(values[:, position]) > _LARGEST
        wordy[position] = unreadable.sum() > (np.abs(values[:, position]) <= _LARGEST).sum()
        places = np.flatnonzero(unreadable)[: 1 if wordy[position] else None]
        rows, column = layout.rows[places], columns[position]
        messages = [
            f"row {row + 1} has {quoted(text)} under {quoted(layout.heading(column))}, which is "
            "not a usable number. Correct it, or leave the cell empty."
            for row, (text,) in zip(rows, layout.grid.texts(rows, [column]), strict=True)
        ]
        faults[layout.heading(column)] = Faults(places, np.array(messages, object))
        values[unreadable, position] = np.nan
    return wordy, faults


def _idle_columns(
    layout: Layout,
    columns: np.ndarray,
    values: np.ndarray,
    wordy: np.ndarray,
    periods: np.ndarray,
    repeats: int,
) -> np.ndarray:
    """Which columns are empty or row numbers with no name. Codes are added to `wordy`."""
    idle = np.zeros(len(columns), bool)
    for position, column in enumerate(columns.tolist()):
        heading, series = layout.headings[column], values[:, position]
        is_empty = not heading and not wordy[position] and np.isnan(series).all()
        if is_empty or heading.startswith("__index_level_"):  # That is pandas' own, in Parquet.
            idle[position] = True
        elif column in layout.kinds and not wordy[position] and (series % 1 == 0).all():
            is_counter = hints.INDEX(heading) and len(np.unique(series)) == len(series)
            is_counter &= not heading or bool((np.diff(series) > 0).all())
            idle[position] = is_counter and len(columns) > 1 and layout.header_row is not None
            if repeats > 1 and len(columns) > 1 and not hints.POPULATION(heading):
                # A code for each series, such as an area's number, comes once in every period.
                codes = np.unique(series, return_inverse=True)[1]
                pairs = len(np.unique(periods * repeats + codes))
                wordy[position] = codes.max() + 1 == repeats and pairs == len(series)
    return idle
