"""From dates as written to periods: day or month first, the frequency, and where weeks end."""

import calendar
from dataclasses import dataclass

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import period_ends, period_numbers
from core.data.dates.stamps import RANGE_END
from core.data.dates.weeks import SYSTEMS, week_ends, week_system, weekdays
from core.data.limits import FIRST_YEAR, LAST_YEAR
from core.data.notes import Notes, listing, quoted
from core.data.settings import ReadSettings
from core.data.table import DAY, PERIOD_NAMES, Frequency
from core.data.tables.date_columns import Stamps, ordinals, part_column
from core.data.tables.layout import Layout
from core.support.errors import InputError

NO_DAY = np.datetime64("NaT", "D")
_MONTH_STARTS = np.arange(f"{FIRST_YEAR}-01", f"{LAST_YEAR + 1}-02", dtype="M8[M]").astype("M8[D]")
_STEPS: dict[Frequency, range] = {
    "daily": range(1, 2),
    "weekly": range(6, 9),
    "monthly": range(28, 32),
    "yearly": range(357, 372),
}
_ORDERS = {"dmy": "day first", "mdy": "month first"}
_DAYS_TO_END = {"start": 6, "middle": 3, "end": 0}
_USUAL_PLACE: dict[int, str] = {
    calendar.SUNDAY: "start",
    calendar.MONDAY: "start",
    calendar.SATURDAY: "end",
}


@dataclass(frozen=True)
class Dates:
    columns: tuple[int, ...]
    days: np.ndarray
    """A day in each row's period, or NaT."""
    frequency: Frequency | None = None
    """Known if the rows name weeks, months or years. A week's day is then its last."""
    place: str | None = None
    """Which day of its week a date is, if the table says."""
    lost: np.ndarray | None = None
    """The rows of a week 53 that their year does not have."""


def read_dates(layout: Layout, found: list[Stamps], settings: ReadSettings, notes: Notes) -> Dates:
    stamps, place = found[0], None
    _check_years(layout, stamps)
    if stamps.form not in ("day", "either"):
        return _numbered_dates(layout, stamps, settings, notes)
    days = _days(layout, stamps, settings, notes)
    # Of two columns, the earlier is the period's start or the day reported on.
    heading = layout.headings[stamps.columns[0]]
    for other in found[1:2]:
        if other.form in ("day", "either"):
            _check_years(layout, other)
            others = _days(layout, other, settings, Notes())
            lags = (others - days)[~np.isnat(others - days)].astype(int)
            if lags.any() and heading and heading == layout.headings[other.columns[0]]:
                raise InputError(
                    f"its two columns named {quoted(heading)} hold different dates. "
                    "Give each table a file of its own."
                )
            if len(lags) and np.median(lags) < 0 and not hints.WEEK_START(heading):
                stamps, days = other, others
            place = "start" if len(lags) and abs(np.median(lags)) == 6 else None
    heading = layout.headings[stamps.columns[0]]
    if hints.WEEK_START(heading) or all(map(RANGE_END.search, layout.sample(stamps.columns[0]))):
        place = "start"
    elif hints.WEEK_END(heading) or (not place and _end_iso_weeks(layout, days)):
        place = "end"
    return Dates(stamps.columns, days, place=place)


def to_periods(
    dates: Dates, days: np.ndarray, place: str | None, option: str, notes: Notes
) -> tuple[np.ndarray, np.ndarray, Frequency]:
    """Each day's period, and the last days of all periods from the first to the last."""
    first = days.min()
    offsets = (days - first).astype(np.int64)
    distinct = first + DAY * np.flatnonzero(np.bincount(offsets))
    frequency = _frequency(distinct, dates.frequency)
    inside, anchor = distinct, first
    if frequency == "weekly":
        weekday = int(np.bincount(weekdays(distinct)).argmax())
        if dates.frequency is None:
            inside = distinct + DAY * _days_to_end(weekday, place or dates.place, option, notes)
        anchor = inside[weekdays(distinct) == weekday][0]
        if (weekdays(distinct) != weekday).any():
            notes.warn("assumed", "Weeks dated on other weekdays went to the nearest week.")
        inside = inside - 3 * DAY
    numbers = period_numbers(inside, anchor, frequency)
    if len(clashes := np.flatnonzero(np.diff(numbers) == 0)):
        raise InputError(
            f"its dates are mostly {frequency}, but {distinct[clashes[0]]} and "
            f"{distinct[clashes[0] + 1]} fall in one {PERIOD_NAMES[frequency]}. Correct them."
        )
    ends = period_ends(np.arange(numbers[0], numbers[-1] + 1), anchor, frequency)
    by_offset = np.zeros(offsets.max() + 1, np.int64)
    by_offset[(distinct - first).astype(np.int64)] = numbers - numbers[0]
    return by_offset[offsets], ends, frequency


def calendar_days(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    """NaT where there is no such day."""
    real = (years > 0) & (months >= 1) & (months <= 12) & (days >= 1)
    positions = ((years - FIRST_YEAR) * 12 + months - 1) * real
    result = _MONTH_STARTS[positions] + DAY * (days - 1)
    return np.where(real & (result < _MONTH_STARTS[positions + 1]), result, NO_DAY)


def _check_years(layout: Layout, stamps: Stamps) -> None:
    years = stamps.years
    for row in np.flatnonzero((years > 0) & ((years < FIRST_YEAR) | (years > LAST_YEAR)))[:1]:
        raise InputError(
            f"row {layout.rows[row] + 1} is dated {_written(layout, stamps, int(row))}, outside "
            f"the limit of the years {FIRST_YEAR} to {LAST_YEAR}. Correct it."
        )


def _written(layout: Layout, stamps: Stamps, row: int) -> str:
    return quoted(" ".join(layout.grid.texts(layout.rows[[row]], stamps.columns)[0]))


def _days(layout: Layout, stamps: Stamps, settings: ReadSettings, notes: Notes) -> np.ndarray:
    """Of day first and month first, the reading that gives real dates, or else even ones."""
    years, firsts, seconds, swap = stamps.years, stamps.firsts, stamps.seconds, stamps.swappable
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
            example = _written(layout, stamps, int(np.argmax(swap & (firsts != seconds))))
            raise InputError(
                f"dates such as {example} may have the day or the month first. "
                "Choose with --date-order dmy or --date-order mdy."
            )
    notes.add("date order", _ORDERS[orders[0]])
    return readings[orders[0]]


def _is_even(days: np.ndarray) -> bool:
    steps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return any(steps[np.isin(steps, span)].sum() > steps.sum() / 2 for span in _STEPS.values())


def _end_iso_weeks(layout: Layout, days: np.ndarray) -> bool:
    """Whether the week numbers beside Sundays show that they end ISO weeks."""
    column, dated = part_column(layout, hints.WEEK, 53), ~np.isnat(days)
    if column is None or (weekdays(days[dated]) != calendar.SUNDAY).any():
        return False
    sundays, weeks = days[dated], ordinals(layout, column)[dated]
    years = (sundays - 3 * DAY).astype("datetime64[Y]").astype(int) + 1970
    ending = (week_ends(years, weeks, "iso") == sundays).mean()
    return bool(ending > 0.9)


def _numbered_dates(layout: Layout, stamps: Stamps, settings: ReadSettings, notes: Notes) -> Dates:
    years, numbers = stamps.years, stamps.firsts
    form = _numbered_form(layout, stamps, settings) if stamps.form == "numbered" else stamps.form
    if form != "week":
        days = calendar_days(
            years, np.ones_like(years) if form == "year" else numbers, stamps.seconds
        )
        return Dates(stamps.columns, days, "yearly" if form == "year" else "monthly")
    dated, joined = years > 0, len(stamps.columns) == 1
    system = settings.week_system
    if system:
        notes.add("weeks", f"{SYSTEMS[system]} weeks")
    else:
        headings = [layout.headings[column] for column in layout.kinds]
        spelled = ["iso week"] if joined and stamps.form == "week" else []
        hinted = headings if any(map(hints.MMWR_WEEKS, headings)) else headings + spelled
        system = week_system(years[dated], numbers[dated], hinted, joined, notes)
    days = np.where(dated, week_ends(years, numbers, system), NO_DAY)
    lost = dated & (numbers == 53) & np.isnat(days)
    if lost.any():
        absent = listing(map(str, np.unique(years[lost])))
        notes.warn(
            "dropped", f"Week 53 of {absent} is no {SYSTEMS[system]} week, and was left out."
        )
    return Dates(stamps.columns, days, "weekly", lost=lost)


def _numbered_form(layout: Layout, stamps: Stamps, settings: ReadSettings) -> str:
    """Whether 2015-07 is a week, a month or a season."""
    dated = stamps.years > 0
    years, numbers = stamps.years[dated], stamps.firsts[dated]
    heading = layout.headings[stamps.columns[-1]]
    if ((years + 1) % 100 == numbers).all() and years.min() < years.max():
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
        f"{_written(layout, stamps, int(dated.argmax()))} may be a week or a month. "
        "Choose with --numbered weeks or --numbered months."
    )


def _frequency(distinct: np.ndarray, named: Frequency | None) -> Frequency:
    steps = np.diff(distinct).astype(int)
    if not len(steps) and not named:
        raise InputError(f"all its rows are dated {distinct[0]}. A series needs several dates.")
    widest = int(steps.argmax()) if len(steps) else 0
    if len(steps) > 2 and steps[widest] > max(3653, 2 * (steps.sum() - steps[widest])):
        raise InputError(
            f"its dates jump from {distinct[widest]} to {distinct[widest + 1]}. "
            "Correct the one that is mistyped."
        )
    if named and len(steps) < 6:
        return named
    usual = int(np.sort(steps)[len(steps) // 3])
    for frequency, span in _STEPS.items():
        if usual in span and named in (None, frequency):
            return frequency
    raise InputError(
        f"its dates are about {usual} days apart. Give daily, weekly, monthly or yearly values."
    )


def _days_to_end(weekday: int, place: str | None, option: str, notes: Notes) -> int:
    name = calendar.day_name[weekday]
    chosen = place or _USUAL_PLACE.get(weekday)
    if chosen is None:
        raise InputError(
            f"its dates are {name}s, which may start or end their weeks. "
            f"Choose with {option} start, middle or end."
        )
    fact = f"Each {name} is the {chosen} of its week"
    notes.add("weeks" if place else "assumed", fact if place else f"{fact} (see {option}).")
    return _DAYS_TO_END[chosen]
