"""Each row's date, from the columns that write it as a day, or as a year and a week or month.

A table that dates its rows twice checks itself: one column mends a stray in the other.
"""

import calendar
import re
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import (
    LAST_WEEKDAY,
    NO_DAY,
    SYSTEMS,
    calendar_days,
    named_systems,
    own_week_ends,
    week_ends,
    week_system,
    weekdays,
    years_of,
)
from core.data.dates.stamps import DAY_FORMS, stamps
from core.data.limits import FIRST_YEAR, LAST_YEAR
from core.data.notes import Notes, counted, listing, quoted
from core.data.settings import ReadSettings
from core.data.table import DAY
from core.data.tables.calendars import DAYS_TO_END, STEPS, USUAL_PLACE, Dates, usual_weekday
from core.data.tables.date_columns import (
    LEAP_YEAR,
    Stamps,
    column_ordinals,
    part_column,
    yearless_days,
)
from core.data.tables.layout import Layout
from core.data.tables.numbers import is_number
from core.support.errors import InputError

_ORDERS = {"dmy": "day first", "mdy": "month first"}
_WEEK_RANGE = re.compile(r"(?:.*\D)?(\d\d?) ?[-–/+&] ?[wW]?(\d\d?)")
_MOST_WEEKS_IN_A_ROW = 4
_UNRELATED_DAYS = 21
"""Week numbers that lie further from the dates count something else, such as a season's weeks."""


def read_dates(layout: Layout, found: list[Stamps], settings: ReadSettings, notes: Notes) -> Dates:
    if found[0].form not in DAY_FORMS:
        _check_years(layout, found[0])
        return _numbered_dates(layout, found[0], settings, notes)
    days = _days(layout, found[0], settings, notes)
    dates = Dates(found[0].columns, days, np.zeros(len(days), bool))
    for other in found[1:2]:
        if other.form in DAY_FORMS:
            others = replace(dates, columns=other.columns)
            others = replace(others, days=_days(layout, other, settings, Notes()))
            dates = _from_two(layout, dates, others, notes)
    column = dates.columns[0]
    heading, sample = layout.headings[column], list(filter(None, stamps(layout.sample(column))))
    if hints.WEEK_START(heading) or (sample and all(each.opens_range for each in sample)):
        dates = replace(dates, place="start")
    elif hints.WEEK_END(heading):
        dates = replace(dates, place="end")
    return _checked_by_weeks(layout, dates, found, settings, notes)


def _from_two(layout: Layout, first: Dates, last: Dates, notes: Notes) -> Dates:
    """Combine two columns of dates, where the earlier starts the period and the later ends it."""
    heading, lags = layout.headings[first.columns[0]], last.days - first.days
    if not len(lags := lags[~np.isnat(lags)].astype(int)):
        return first
    if lags.any() and heading and heading == layout.headings[last.columns[0]]:
        raise InputError(
            f"its two columns named {quoted(heading)} hold different dates. "
            "Give each table a file of its own."
        )
    if np.median(lags) < 0 and not hints.WEEK_START(heading):
        first, last = last, first
    starts, ends = first.days, last.days
    lengths = _lengths(starts, ends)
    if np.count_nonzero(lengths) * 2 < len(lags):
        return first
    usual = np.bincount(lengths[lengths > 0]).argmax()
    spanning = (lengths > 0) & (lengths != usual)
    starts, ends = (np.where(spanning, NO_DAY, days) for days in (starts, ends))
    first = replace(first, days=starts, spanning=spanning, beside=last.columns)
    if usual != 7:
        return first
    days, open_rows = _mended(starts, ends - 6 * DAY)
    for row in open_rows[:1]:
        notes.warn(
            "dates", f"Row {layout.rows[row] + 1} runs from {starts[row]} to {ends[row]}: no week."
        )
    _note_mends(layout, days, {first.columns[0]: starts, last.columns[0]: ends - 6 * DAY}, notes)
    return replace(first, days=days, place="start")


def _lengths(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The days in each row's whole weeks, or 30 for each of its whole months. Otherwise 0."""
    after = ends + DAY
    first_month, next_month = starts.astype("datetime64[M]"), after.astype("datetime64[M]")
    days, months = (after - starts).astype(int), (next_month - first_month).astype(int)
    is_week = days == 7
    # A mistyped date can make several weeks of one, but then it is also another row's date.
    is_own = ~np.isin(starts, starts[is_week]) & ~np.isin(ends, ends[is_week])
    weeks = np.where(is_week | (is_own & (days % 7 == 0)), days, 0)
    return np.where((starts == first_month) & (after == next_month), 30 * months, weeks).clip(0)


def _check_years(layout: Layout, found: Stamps) -> None:
    years = found.years
    for row in np.flatnonzero((years > 0) & ((years < FIRST_YEAR) | (years > LAST_YEAR)))[:1]:
        raise InputError(
            f"row {layout.rows[row] + 1} is dated {found.written(layout, int(row))}, outside "
            f"the limit of the years {FIRST_YEAR} to {LAST_YEAR}. Correct it."
        )


def _days(layout: Layout, found: Stamps, settings: ReadSettings, notes: Notes) -> np.ndarray:
    """Choose day first or month first, by which gives real dates or else evenly spaced ones."""
    if found.lacks_year:
        if settings.first_year is None:
            example = found.written(layout, int(found.years.argmax()))
            raise InputError(
                f"dates such as {example} have no year. Name the first row's with --first-year."
            )
        years = (found.years + settings.first_year - LEAP_YEAR) * (found.years > 0)
        found = replace(found, years=years)
    _check_years(layout, found)
    years, firsts, seconds, swap = found.years, found.firsts, found.seconds, found.swappable
    readings = {"mdy": calendar_days(years, firsts, seconds)}
    if not swap.any():
        return readings["mdy"]
    readings["dmy"] = np.where(swap, calendar_days(years, seconds, firsts), readings["mdy"])
    failures = {order: np.isnat(days).sum() for order, days in readings.items()}
    orders = [order for order in readings if failures[order] == min(failures.values())]
    if len(orders) > 1 and settings.date_order:
        orders = [settings.date_order]
    elif len(orders) > 1 and (firsts != seconds)[swap].any():
        orders = [order for order in orders if _is_even(readings[order])]
        if len(orders) != 1:
            example = found.written(layout, int(np.argmax(swap & (firsts != seconds))))
            raise InputError(
                f"dates such as {example} may have the day or the month first. "
                "Choose with --date-order dmy or --date-order mdy."
            )
    notes.add("date order", _ORDERS[orders[0]])
    return readings[orders[0]]


def _is_even(days: np.ndarray) -> bool:
    steps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return any(steps[np.isin(steps, span)].sum() > steps.sum() / 2 for span in STEPS.values())


def _numbered_dates(layout: Layout, found: Stamps, settings: ReadSettings, notes: Notes) -> Dates:
    years, numbers = found.years, found.firsts
    form = _numbered_form(layout, found, settings) if found.form == "numbered" else found.form
    if form != "week":
        days = calendar_days(
            years, np.ones_like(years) if form == "year" else numbers, found.seconds
        )
        whole = np.zeros(len(days), bool)
        return Dates(found.columns, days, whole, "yearly" if form == "year" else "monthly")
    years = _week_years(years, numbers, notes)
    is_53 = (years > 0) & (numbers == 53)
    years = np.where(_empty(layout, found, is_53), 0, years)
    dated, joined = years > 0, len(found.columns) == 1
    if system := settings.week_system:
        notes.add("weeks", f"{SYSTEMS[system]} weeks")
    else:
        named = named_systems(layout.edge_headings())
        named = named or ["iso"] * (joined and found.form == "week")
        system = week_system(years[dated], numbers[dated], named, joined, notes)
    days, usual = own_week_ends(years, numbers, system), week_ends(years, numbers, system)
    if odd := listing(map(str, np.unique(years[dated & is_53 & np.isnat(usual)]))):
        fact = f"Week 53 of {odd} is no {SYSTEMS[system]} week"
        if np.isnat(days[dated & is_53]).any():
            notes.warn("dropped", f"{fact}, and was left out.")
        else:
            notes.add(
                "assumed", f"{fact}, so the weeks around it are counted as the file has them."
            )
    spanning = _week_ranges(layout, found.columns[-1]) & ~dated
    clashing = _against_days(layout, days, notes)
    lost = clashing | (is_53 & np.isnat(days))
    return Dates(found.columns, np.where(clashing, NO_DAY, days), spanning, "weekly", lost=lost)


def _week_years(years: np.ndarray, weeks: np.ndarray, notes: Notes) -> np.ndarray:
    """The year that each week is counted in, where the table gives the calendar year instead.

    The rows around it show that a week 52 or 53 opens January, or that a week 1 closes December.
    """
    rows = np.flatnonzero(years)
    numbered = years[rows] * 100 + weeks[rows]
    if np.sign(np.diff(numbered)).sum() < 0:
        rows, numbered = rows[::-1], numbered[::-1]
    opens = np.diff(numbered, prepend=0) != 0
    runs, shifts = numbered[opens], np.zeros(opens.sum(), int)
    if np.isin(np.diff(runs), (1, 2)).sum() < (len(runs) - 1) / 2:
        return years  # The rows are in no order, so their neighbours show nothing.
    before, after, year = np.append(0, runs[:-1]), np.append(runs[1:], 0), runs // 100 * 100
    shifts -= (runs % 100 >= 52) & (after == year + 1) & ~np.isin(runs - before, range(1, 14))
    is_followed = np.isin(after - year, (101, 102)) | (after == 0)
    shifts += (runs % 100 == 1) & np.isin(before - year, (52, 53)) & is_followed
    if not shifts.any():
        return years
    notes.add("weeks", "the years are calendar years: weeks at New Year went by the rows around")
    moved = years.copy()
    moved[rows] += shifts[np.cumsum(opens) - 1]
    return moved


def _against_days(layout: Layout, ends: np.ndarray, notes: Notes) -> np.ndarray:
    """The rows whose week contradicts a day with no year, such as 'May 12', that stands beside it.

    A day that is only a little off is let pass, unless another row has the same week.
    """
    offsets, years = np.zeros(len(ends)), years_of(ends)
    words = [column for column in layout.columns("word") if hints.TIME(layout.headings[column])]
    for column in layout.columns("date") + words:
        if (found := yearless_days(layout, column)) and not found.swappable.any():
            near = (calendar_days(years + n, found.firsts, found.seconds) for n in (-1, 0, 1))
            lags = np.array([(days - ends) / DAY for days in near])
            lag = np.fmax.reduce(np.where(np.abs(lags) < 183, lags, np.nan))
            # Each year apart, since in some the weeks of the two systems lie six days off.
            for year in np.unique(years[~np.isnan(lag)]):
                own = lag[years == year]
                off = np.abs(own - np.nanmedian(own))
                offsets[years == year] = np.fmax(offsets[years == year], off)
    clashing = (offsets > 3) | ((offsets >= 1) & np.isin(ends, ends[offsets < 1]))
    if clashing.any():
        rows = ", ".join(map(str, layout.rows[clashing][:10] + 1))
        count = counted(int(clashing.sum()), "row")
        notes.warn("dropped", f"Left out {count} whose dates contradict their weeks: {rows}.")
    return clashing


def _week_ranges(layout: Layout, column: int) -> np.ndarray:
    """The rows that hold several weeks together, such as 51-52."""

    def is_range(text: str) -> bool:
        match = _WEEK_RANGE.fullmatch(text[:30])
        return match is not None and 0 < (int(match[2]) - int(match[1])) % 52 < _MOST_WEEKS_IN_A_ROW

    return layout.labels(column).each(is_range, bool)


def _empty(layout: Layout, found: Stamps, rows: np.ndarray) -> np.ndarray:
    """Which of these rows have no value. A form may list a week 53 for every year."""
    empty = rows.copy()
    for columns in (layout.kinds, range(layout.grid.width)):  # The edges mostly settle it.
        cells = layout.grid.texts(
            layout.rows[empty], [c for c in columns if c not in found.columns]
        )
        empty[empty] = [not any(map(is_number, texts)) for texts in cells]
    return empty


def _numbered_form(layout: Layout, found: Stamps, settings: ReadSettings) -> str:
    """Whether 2015-07 is a week, a month or a season."""
    dated = found.years > 0
    years, numbers = found.years[dated], found.firsts[dated]
    heading = layout.headings[found.columns[-1]]
    if found.are_years():
        return "year"
    if (np.unique(numbers) > 12).sum() > 1 or (numbers > 12).mean() > 0.05:
        return "week"
    if settings.numbered:
        return settings.numbered.removesuffix("s")
    if hints.OF_WEEKS(heading) != hints.OF_MONTHS(heading):
        return "week" if hints.OF_WEEKS(heading) else "month"
    if np.isin(years[numbers == 12] + 1, years[numbers == 1]).any():
        return "month"
    raise InputError(
        f"{found.written(layout, int(dated.argmax()))} may be a week or a month. "
        "Choose with --numbered weeks or --numbered months."
    )


def _mended(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reconcile two columns of days that should be equal. Also return the unresolved rows.

    The right one is on the usual weekday, and fills a hole next to the rows around it.
    """
    agreed = np.flatnonzero(first == second)
    differing = np.flatnonzero((first != second) & ~np.isnat(first) & ~np.isnat(second))
    days = np.where(np.isnat(first), second, first)
    if not len(agreed) or not len(differing):
        return days, differing
    after = np.searchsorted(agreed, differing)
    around = first[agreed[np.clip([after - 1, after], 0, len(agreed) - 1)]]
    taken, weekday = np.sort(first[agreed]), usual_weekday(first[agreed])

    def crowd(options: np.ndarray) -> np.ndarray:
        is_near = (np.abs(around - options) <= 7 * DAY).any(axis=0)
        count = np.searchsorted(taken, options, "right") - np.searchsorted(taken, options)
        is_outside = (options < around.min(axis=0)) | (options > around.max(axis=0))
        return np.where(is_near & (weekdays(options) == weekday), count + is_outside / 2, np.inf)

    ours, theirs = crowd(first[differing]), crowd(second[differing])
    days[differing] = np.where(theirs < ours, second[differing], first[differing])
    return days, differing[ours == theirs]


def _note_mends(
    layout: Layout, days: np.ndarray, written: dict[int, np.ndarray], notes: Notes
) -> None:
    for column, own in written.items():
        if len(rows := layout.rows[(days != own) & ~np.isnat(days)]):
            notes.add(
                "dates",
                f"{quoted(layout.heading(column))} is stray or missing in "
                f"{counted(len(rows), 'row')}, first row {rows[0] + 1}: the other column stands",
            )


def _checked_by_weeks(
    layout: Layout, dates: Dates, found: list[Stamps], settings: ReadSettings, notes: Notes
) -> Dates:
    """Check weekly dates against the week numbers beside them, and mend any stray ones."""
    days, given = dates.days, settings.week_system
    if np.isnat(days).all() or not (weeks := _weeks(layout, days, found)):
        return dates
    steps = np.diff(np.unique(days[~np.isnat(days)]))
    if not len(steps) or np.median(steps) != 7 * DAY:
        return dates
    column, years, numbers = weeks
    named, weekday = named_systems(layout.edge_headings()), usual_weekday(days)
    place = settings.week_dates or dates.place
    ends = {system: own_week_ends(years, numbers, system) for system in SYSTEMS}
    system, lag = max(
        (
            (system, lag * DAY)
            for system in ([given] if given else [*named, *SYSTEMS])
            for lag in _lags(weekday, place, system)
        ),
        key=lambda each: [
            np.count_nonzero(reading + each[1] == days)
            for reading in (ends[each[0]], week_ends(years, numbers, each[0]))
        ],
    )
    by_weeks = ends[system] + lag
    apart = (days - by_weeks)[~np.isnat(days - by_weeks)]
    if not len(apart) or np.median(np.abs(apart)) > _UNRELATED_DAYS * DAY:
        return dates
    agreed, open_rows = _mended(days, by_weeks)
    spanning = _week_ranges(layout, column) | dates.spanning
    if len(open_rows):
        row = open_rows[0]
        clash = (
            f"dates and week numbers disagree in {counted(int((apart != 0).sum()), 'row')}: "
            f"row {layout.rows[row] + 1} is dated {days[row]}, but {SYSTEMS[system]} week "
            f"{numbers[row]} ends on {ends[system][row]}."
        )
        if given:
            notes.warn("dates", f"The {clash} The weeks stand, as --week-system was given.")
            agreed = np.where(np.isnat(by_weeks), days - np.median(apart), by_weeks)
        elif settings.week_dates:
            return dates
        elif named:
            raise InputError(
                f"its {clash} Trust the weeks with --week-system {system}, or the dates with "
                "--week-dates start, middle or end."
            )
        else:
            notes.warn("dates", f"The {clash} The dates stand (see --week-system).")
            return dates
    else:
        _note_mends(layout, agreed, {dates.columns[0]: days, column: by_weeks}, notes)
    agreed[spanning] = NO_DAY
    dates = replace(dates, days=agreed, spanning=spanning, beside=(*dates.beside, column))
    usual = USUAL_PLACE.get(weekday)
    is_as_usual = usual and abs(DAYS_TO_END[usual] * DAY + lag) <= 3 * DAY
    if not given and (place or is_as_usual):
        return dates
    notes.add("weeks", f"{SYSTEMS[system]} weeks, by {quoted(layout.heading(column))}")
    return replace(dates, days=agreed - lag, frequency="weekly")


def _weeks(
    layout: Layout, days: np.ndarray, found: list[Stamps]
) -> tuple[int, np.ndarray, np.ndarray] | None:
    """The column of week numbers, with each row's year and number."""
    if stamps := next((each for each in found if each.form in ("week", "numbered")), None):
        column, years, numbers = stamps.columns[-1], stamps.years, stamps.firsts
    elif (part := part_column(layout, hints.WEEK, 53)) is not None:
        column, numbers = part, column_ordinals(layout, part)
        years = np.zeros_like(numbers)
    else:
        return None
    # A column of years often follows the date, not the week, so a sound date gives the year.
    is_sound = ~np.isnat(days) & ((weekdays(days) == usual_weekday(days)) | (years == 0))
    midyear = days + (26 - numbers) * 7 * DAY
    return column, np.where(is_sound, years_of(midyear), years), numbers


def _lags(weekday: int, place: str | None, system: str) -> list[int]:
    """The possible offsets in days from the end of a numbered week to the date in its row."""
    inside = -((LAST_WEEKDAY[system] - weekday) % 7)
    to_end = DAYS_TO_END[place or ("start" if weekday == calendar.SUNDAY else "middle")]
    return [inside, (inside + to_end + 3) % 7 - 3 - to_end]
