"""Numbered weeks as dates. ISO weeks run from Monday and MMWR weeks from Sunday.

In both, week 1 is the one that holds 4 January. So week N of one system usually starts a day
from week N of the other, but six days from it when that 4 January is a Sunday.
"""

from collections.abc import Sequence

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY
from core.data.notes import Notes
from core.data.table import DAY
from core.support.errors import InputError

SYSTEMS = {"iso": "ISO", "mmwr": "MMWR"}
LAST_WEEKDAY = {"iso": 6, "mmwr": 5}
_YEARS_BETWEEN_53S = 5
"""In any calendar of whole weeks, the years that have 53 lie at least this far apart."""


def weekdays(days: np.ndarray) -> np.ndarray:
    """Monday is 0."""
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
    """The system that the weeks 53 prove, or that the headings name.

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
