"""Periods and numbered weeks. A period is joined where most of its days fall, never by number.

ISO weeks run from Monday and MMWR weeks from Sunday. In both, week 1 holds 4 January. So week N of
one usually starts a day from week N of the other, but six days when that 4 January is a Sunday.
"""

from collections.abc import Callable, Sequence

import numpy as np

from core.data import headings as hints
from core.data.limits import FIRST_YEAR, LAST_YEAR
from core.data.notes import Notes
from core.data.table import DAY, PERIODS_PER_YEAR, Frequency, Table
from core.support.errors import InputError

Combiner = Callable[[np.ndarray], np.ndarray]
_UNITS = {"daily": "D", "weekly": "D", "monthly": "M", "yearly": "Y"}
NO_DAY = np.datetime64("NaT", "D")
_ROWS_AT_ONCE = 2**18
_MONTH_STARTS = np.arange(f"{FIRST_YEAR}-01", f"{LAST_YEAR + 1}-02", dtype="M8[M]").astype("M8[D]")
SYSTEMS = {"iso": "ISO", "mmwr": "MMWR"}
LAST_WEEKDAY = {"iso": 6, "mmwr": 5}
_YEARS_BETWEEN_53S = 5
"""In any calendar of whole weeks, the years that have 53 lie at least this far apart."""


def calendar_days(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Combine years, months and days into dates, with NaT where there is no such day."""
    result = np.empty(len(years), "datetime64[D]")
    for first in range(0, len(years), _ROWS_AT_ONCE):
        year, month, day = (part[first : first + _ROWS_AT_ONCE] for part in (years, months, days))
        real = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= 12)
        positions = ((year - FIRST_YEAR) * 12 + month - 1) * real
        found = _MONTH_STARTS[positions] + DAY * (day - 1)
        real &= (day >= 1) & (found < _MONTH_STARTS[positions + 1])
        result[first : first + _ROWS_AT_ONCE] = np.where(real, found, NO_DAY)
    return result


def years_of(days: np.ndarray) -> np.ndarray:
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


def period_numbers(days: np.ndarray, end: np.datetime64, frequency: Frequency) -> np.ndarray:
    """The period that each day falls in, counting from the one that closes on `end`."""
    unit = f"datetime64[{_UNITS[frequency]}]"
    steps = (days.astype(unit) - end.astype(unit)).astype(np.int64)
    return (steps + 6) // 7 if frequency == "weekly" else steps


def period_ends(numbers: np.ndarray, end: np.datetime64, frequency: Frequency) -> np.ndarray:
    """The last day of each numbered period: the inverse of `period_numbers`."""
    steps = numbers * 7 if frequency == "weekly" else numbers
    unit = _UNITS[frequency]
    following = end.astype(f"datetime64[{unit}]") + (steps + 1).astype(f"timedelta64[{unit}]")
    return following.astype("datetime64[D]") - DAY


def middle_days(ends: np.ndarray, frequency: Frequency) -> np.ndarray:
    return ends - DAY * int(365.25 / PERIODS_PER_YEAR[frequency] / 2)


def coarsest(*tables: Table) -> Table:
    """The first of the tables that have the longest periods."""
    return min(tables, key=lambda table: PERIODS_PER_YEAR[table.frequency])


def covering_ends(tables: list[Table], like: Table) -> np.ndarray:
    """The periods of `like`, continued either way so as to span `tables`."""
    days = np.concatenate([middle_days(table.ends[[0, -1]], table.frequency) for table in tables])
    numbers = period_numbers(days, like.ends[0], like.frequency)
    return period_ends(np.arange(numbers.min(), numbers.max() + 1), like.ends[0], like.frequency)


def known_mean(values: np.ndarray) -> np.ndarray:
    """The mean down each column of the values that are not missing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0, dtype=np.float64) / (~np.isnan(values)).sum(axis=0)


def on_periods(
    table: Table,
    ends: np.ndarray,
    frequency: Frequency,
    kind: type = np.float64,
    combine: Combiner = known_mean,
) -> np.ndarray:
    """The table's values on other periods, as (len(ends), series) in Fortran order.

    `combine` makes one row of the shorter periods in a longer one. A longer period that the table
    only partly spans is missing.
    """
    if PERIODS_PER_YEAR[table.frequency] < PERIODS_PER_YEAR[frequency]:
        raise InputError(f"{table.frequency.capitalize()} values cannot be made {frequency}.")
    anchor = ends[0] if len(ends) else table.ends[0]
    wanted = period_numbers(ends, anchor, frequency)
    # One period more at each edge tells whether the first and last longer periods are whole.
    padded = period_ends(np.arange(-1, len(table.ends) + 1), table.ends[0], table.frequency)
    homes = period_numbers(middle_days(padded, table.frequency), anchor, frequency)
    starts, stops = np.searchsorted(homes, wanted), np.searchsorted(homes, wanted, "right")
    whole = np.flatnonzero((starts > 0) & (stops < len(homes)))
    result: np.ndarray = np.empty((len(ends), len(table.names)), kind, "F")
    result[np.setdiff1d(np.arange(len(ends)), whole)] = np.nan
    if table.frequency != frequency:
        for row in whole:
            result[row] = combine(table.values[starts[row] - 1 : stops[row] - 1])
        return result
    # A strip at a time, so that turning rows into columns stays in the processor's cache.
    for first in range(0, len(table.names), 256):
        strip = slice(first, first + 256)
        result[whole, strip] = table.values[starts[whole] - 1, strip]
    return result


def weekdays(days: np.ndarray) -> np.ndarray:
    """Each day's number in its week, counting Monday as 0."""
    return (days.astype(np.int64) + 3) % 7


def week_ends(years: np.ndarray, weeks: np.ndarray, system: str) -> np.ndarray:
    """The last day of each week, or NaT where the year has no such week."""
    first, following = _first_end(years, system), _first_end(years + 1, system)
    ends = first + 7 * DAY * (weeks - 1)
    return np.where((years > 0) & (weeks >= 1) & (ends < following), ends, NO_DAY)


def own_week_ends(years: np.ndarray, weeks: np.ndarray, system: str) -> np.ndarray:
    """As `week_ends`, but following a national calendar that has its week 53 in another year.

    That week stands for the system's nearest one, so the weeks between the two move by one.
    """
    ends = week_ends(years, weeks, system)
    long_years = np.unique(years[(weeks == 53) & (years > 0)])
    for year in long_years:
        if np.count_nonzero(np.abs(long_years - year) < _YEARS_BETWEEN_53S) > 1:
            continue  # Such a week 53 is only the end of a year, cut off from the next week 1.
        near = year + np.array([0, -1, 1, -2, 2, -3, 3])
        usual = near[~np.isnat(week_ends(near, np.array(53), system))][0]
        between = (years > min(year, usual)) & (years <= max(year, usual))
        ends[between] += 7 * DAY * np.sign(usual - year)
        ends[(years == year) & (weeks == 53)] = week_ends(year, np.array(52), system) + 7 * DAY * (
            usual >= year
        )
    return ends


def named_systems(headings: Sequence[str]) -> list[str]:
    named = (("iso", hints.ISO_WEEKS), ("mmwr", hints.MMWR_WEEKS))
    return [system for system, hint in named if any(map(hint, headings))]


def week_system(
    years: np.ndarray, weeks: np.ndarray, named: Sequence[str], joined: bool, notes: Notes
) -> str:
    """Choose ISO or MMWR weeks, by the years that have a week 53 or else by the headings.

    A missing week 53 proves nothing, as holiday weeks are often left out.
    `joined` says that year and week share a cell, as in 2016-42, which is an ISO habit.
    """
    numbered = np.unique(years * 100 + weeks)
    years, weeks = np.divmod(numbered, 100)
    ends = {system: week_ends(years, weeks, system) for system in SYSTEMS}
    possible = [system for system in SYSTEMS if not np.isnat(ends[system]).any()]
    for systems, reason in (
        (possible, "the years that have a week 53"),
        (named, "the headings"),
    ):
        if len(systems) == 1:
            notes.add("weeks", f"{SYSTEMS[systems[0]]} weeks, going by {reason}")
            return systems[0]
    apart = years[np.abs(ends["iso"] - ends["mmwr"]) > np.timedelta64(1, "D")]
    if len(apart) and not joined:
        raise InputError(
            f"its weeks may be ISO or MMWR weeks, which lie six days apart in {apart[0]}. "
            "Choose with --week-system iso or --week-system mmwr."
        )
    note = notes.warn if len(apart) else notes.add
    note("assumed", "The weeks were taken as ISO weeks (see --week-system).")
    return "iso"


def _first_end(years: np.ndarray, system: str) -> np.ndarray:
    fourth = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]") + 3 * DAY
    return fourth + (LAST_WEEKDAY[system] - weekdays(fourth)) % 7 * DAY
