"""Each row's date, from the columns that write it: day or month first, and starts beside ends."""

from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY, calendar_days
from core.data.dates.stamps import DAY_FORMS, stamps
from core.data.limits import FIRST_YEAR, LAST_YEAR
from core.data.notes import Notes, quoted
from core.data.settings import ReadSettings
from core.data.table import DAY
from core.data.tables.calendars import STEPS, Dates
from core.data.tables.date_columns import LEAP_YEAR, Stamps
from core.data.tables.layout import Layout
from core.data.tables.week_numbers import checked_by_weeks, mended, note_mends, numbered_dates
from core.support.errors import InputError

_ORDERS = {"dmy": "day first", "mdy": "month first"}


def read_dates(layout: Layout, found: list[Stamps], settings: ReadSettings, notes: Notes) -> Dates:
    if found[0].form not in DAY_FORMS:
        _check_years(layout, found[0])
        return numbered_dates(layout, found[0], settings, notes)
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
    return checked_by_weeks(layout, dates, found, settings, notes)


def _from_two(layout: Layout, first: Dates, last: Dates, notes: Notes) -> Dates:
    """Of two columns, the earlier is the period's start or the day reported on."""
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
    days, open_rows = mended(starts, ends - 6 * DAY)
    for row in open_rows[:1]:
        notes.warn(
            "dates", f"Row {layout.rows[row] + 1} runs from {starts[row]} to {ends[row]}: no week."
        )
    note_mends(layout, days, {first.columns[0]: starts, last.columns[0]: ends - 6 * DAY}, notes)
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
    """Of day first and month first, the reading that gives real dates, or else even ones."""
    if found.lacks_year:
        found = _with_years(layout, found, settings.first_year)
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


def _with_years(layout: Layout, found: Stamps, first_year: int | None) -> Stamps:
    if first_year is None:
        example = found.written(layout, int(found.years.argmax()))
        raise InputError(
            f"dates such as {example} have no year. Name the first row's with --first-year."
        )
    return replace(found, years=(found.years + first_year - LEAP_YEAR) * (found.years > 0))


def _is_even(days: np.ndarray) -> bool:
    steps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return any(steps[np.isin(steps, span)].sum() > steps.sum() / 2 for span in STEPS.values())
