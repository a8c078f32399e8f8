"""Numbered weeks as dates. ISO weeks run from Monday and MMWR weeks from Sunday.

In both, week 1 is the one that holds 4 January. So week N of one system usually starts a day
from week N of the other, but six days from it when that 4 January is a Sunday.
"""

from collections.abc import Sequence

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes
from core.data.table import DAY
from core.support.errors import InputError

SYSTEMS = {"iso": "ISO", "mmwr": "MMWR"}
_LAST_WEEKDAY = {"iso": 6, "mmwr": 5}


def weekdays(days: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (days.astype(np.int64) + 3) % 7


def week_ends(years: np.ndarray, weeks: np.ndarray, system: str) -> np.ndarray:
    """The last day of each week, or NaT where the year has no such week."""
    first, following = _first_end(years, system), _first_end(years + 1, system)
    ends = first + 7 * DAY * (weeks - 1)
    return np.where((weeks >= 1) & (ends < following), ends, np.datetime64("NaT", "D"))


def week_system(
    years: np.ndarray, weeks: np.ndarray, headings: Sequence[str], joined: bool, notes: Notes
) -> str:
    """The system that the weeks 53 prove, or that the headings name.

    A missing week 53 proves nothing, as holiday weeks are often left out.
    `joined` says that year and week share a cell, as in 2016-42, which is an ISO habit.
    """
    numbered = np.unique(years * 100 + weeks)
    years, weeks = np.divmod(numbered, 100)
    ends = {system: week_ends(years, weeks, system) for system in SYSTEMS}
    possible = [system for system in SYSTEMS if not np.isnat(ends[system]).any()]
    named = [
        system
        for system, hint in (("iso", hints.ISO_WEEKS), ("mmwr", hints.MMWR_WEEKS))
        if any(map(hint, headings))
    ]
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
    return fourth + (_LAST_WEEKDAY[system] - weekdays(fourth)) % 7 * DAY
