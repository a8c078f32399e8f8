"""Rows that are dated by a year, alone or with the number of a week or a month."""

import re

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import calendar_days
from core.data.dates.weeks import SYSTEMS, named_systems, own_week_ends, week_ends, week_system
from core.data.notes import Notes, listing
from core.data.settings import ReadSettings
from core.data.tables.calendars import Dates
from core.data.tables.date_columns import Stamps
from core.data.tables.layout import Layout
from core.data.tables.numbers import is_number
from core.support.errors import InputError

_WEEK_RANGE = re.compile(r"(?:.*\D)?(\d\d?) ?[-–/+&] ?[wW]?(\d\d?)")
_MOST_WEEKS_IN_A_ROW = 4


def numbered_dates(layout: Layout, found: Stamps, settings: ReadSettings, notes: Notes) -> Dates:
    years, numbers = found.years, found.firsts
    form = _numbered_form(layout, found, settings) if found.form == "numbered" else found.form
    if form != "week":
        days = calendar_days(
            years, np.ones_like(years) if form == "year" else numbers, found.seconds
        )
        whole = np.zeros(len(days), bool)
        return Dates(found.columns, days, whole, "yearly" if form == "year" else "monthly")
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
    spanning = week_ranges(layout, found.columns[-1]) & ~dated
    return Dates(found.columns, days, spanning, "weekly", lost=is_53 & np.isnat(days))


def week_ranges(layout: Layout, column: int) -> np.ndarray:
    """The rows that hold several weeks together, such as 51-52."""

    def is_range(text: str) -> bool:
        match = _WEEK_RANGE.fullmatch(text[:30])
        return match is not None and 0 < (int(match[2]) - int(match[1])) % 52 < _MOST_WEEKS_IN_A_ROW

    return layout.labels(column).each(is_range, bool)


def _empty(layout: Layout, found: Stamps, rows: np.ndarray) -> np.ndarray:
    """Those of the rows that have no value. A form may list a week 53 for every year."""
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
