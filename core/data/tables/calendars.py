"""From each row's date to periods: the frequency, and where weeks end."""

import calendar
from dataclasses import dataclass

import numpy as np

from core.data.dates.periods import period_ends, period_numbers, weekdays
from core.data.notes import NOTE, Misfit, Notes
from core.data.table import DAY, PERIOD_NAMES, Frequency
from core.support.errors import InputError

STEPS: dict[Frequency, range] = {
    "daily": range(1, 2),
    "weekly": range(6, 9),
    "monthly": range(28, 32),
    "yearly": range(357, 372),
}
DAYS_TO_END = {"start": 6, "middle": 3, "end": 0}
USUAL_PLACE: dict[int, str] = {
    calendar.SUNDAY: "start",
    calendar.MONDAY: "start",
    calendar.SATURDAY: "end",
}


@dataclass(frozen=True)
class Dates:
    columns: tuple[int, ...]
    days: np.ndarray
    """A day in each row's period, or NaT."""
    spanning: np.ndarray
    """The rows that cover another length of time than the rest, such as a year among weeks."""
    frequency: Frequency | None = None
    """Known if the rows name weeks, months or years. A week's day is then its last."""
    place: str | None = None
    """Which day of its week a date is, if the table says."""
    lost: np.ndarray | None = None
    """Rows that were left out with a word, such as a week 53 that their year does not have."""
    beside: tuple[int, ...] = ()
    """Other columns that say the same."""
    is_timed: bool = False
    """Whether each day has a row for each of its hours, or other times."""


def to_periods(
    dates: Dates, place: str | None, option: str, notes: Notes, is_sparse: bool = False
) -> tuple[np.ndarray, np.ndarray, Frequency]:
    """Each day's period, and the last days of all periods from the first to the last.

    If `is_sparse`, days with no regular spacing are daily values with gaps.
    """
    days, first = dates.days, dates.days.min()
    offsets = (days - first).view(np.int64)
    distinct = first + DAY * np.flatnonzero(np.bincount(offsets))
    frequency = _frequency(distinct, dates.frequency, is_sparse)
    inside, anchor = distinct, first
    if frequency == "weekly":
        weekday = usual_weekday(distinct)
        if dates.frequency is None:
            inside = distinct + DAY * _days_to_end(weekday, place or dates.place, option, notes)
        anchor = inside[weekdays(distinct) == weekday][0]
        if (weekdays(distinct) != weekday).any():
            notes.add(NOTE, "Weeks dated on other weekdays went to the nearest week.")
        inside = inside - 3 * DAY
    numbers = period_numbers(inside, anchor, frequency)
    if len(clashes := np.flatnonzero(np.diff(numbers) == 0)):
        raise Misfit(
            f"its dates are mostly {frequency}, but {distinct[clashes[0]]} and "
            f"{distinct[clashes[0] + 1]} fall in one {PERIOD_NAMES[frequency]}.",
            "Correct them.",
        )
    ends = period_ends(np.arange(numbers[0], numbers[-1] + 1), anchor, frequency)
    by_offset = np.zeros(offsets.max() + 1, np.int64)
    by_offset[(distinct - first).astype(np.int64)] = numbers - numbers[0]
    return by_offset.take(offsets, out=offsets, mode="clip"), ends, frequency


def usual_weekday(days: np.ndarray) -> int:
    return int(np.bincount(weekdays(days[~np.isnat(days)])).argmax())


def assumed_weeks(weekday: int, place: str, option: str) -> tuple[str, str]:
    return (
        "assumed",
        f"Each {calendar.day_name[weekday]} is the {place} of its week (see {option}).",
    )


def _frequency(distinct: np.ndarray, named: Frequency | None, is_sparse: bool) -> Frequency:
    steps = np.diff(distinct).astype(int)
    if not len(steps) and not named:
        raise InputError(f"all its rows are dated {distinct[0]}. A series needs several dates.")
    widest = int(steps.argmax()) if len(steps) else 0
    if len(steps) > 2 and steps[widest] > max(3653, 2 * (steps.sum() - steps[widest])):
        raise Misfit(
            f"its dates jump from {distinct[widest]} to {distinct[widest + 1]}.",
            "Correct the one that is mistyped.",
        )
    if named and (len(steps) < 6 or named == "daily"):
        return named
    usual = int(np.sort(steps)[len(steps) // 3])
    for frequency, span in STEPS.items():
        if usual in span and named in (None, frequency):
            return frequency
    if steps.min() == 7 and not (steps % 7).any():
        return "weekly"
    if is_sparse and (named or steps.min() < 6):
        return named or "daily"
    raise Misfit(
        f"its dates are about {usual} days apart.", "Give daily, weekly, monthly or yearly values."
    )


def _days_to_end(weekday: int, place: str | None, option: str, notes: Notes) -> int:
    name = calendar.day_name[weekday]
    chosen = place or USUAL_PLACE.get(weekday)
    if chosen is None:
        raise InputError(
            f"its dates are {name}s, which may start or end their weeks. "
            f"Choose with {option} start, middle or end."
        )
    if place:
        notes.add("weeks", f"Each {name} is the {place} of its week")
    else:
        notes.add(*assumed_weeks(weekday, chosen, option))
    return DAYS_TO_END[chosen]
