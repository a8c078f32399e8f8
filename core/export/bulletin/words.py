"""Numbers, dates and lists as a person would write them."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from core.backtest.results import Result
from core.data.dates.months import ENGLISH_MONTHS
from core.data.table import Frequency
from core.support.text import figure

NAMELESS = {"value", "values", "observation", "oracle_value", "y"}
"""Headings that say nothing of what is measured."""
_UNIT_NAMES = {
    "percent": "in percent",
    "proportion": "as a proportion",
    "per-100000": "per 100,000",
    "index": "where 100 is a usual peak",
}
_TAKES_THE = re.compile("(United|District of) .+|.+ (Islands|Republic)|Netherlands|Philippines")
_DIGITS = 3
_MOST_NAMES = 10
# The rest of the page is in English, whatever the locale.
MONTHS = tuple(name.capitalize() for name in ENGLISH_MONTHS)


@dataclass(frozen=True)
class Measure:
    """What a series' numbers are, and how to write them."""

    name: str = ""
    """Such as 'flu hospital admissions'. Empty if nothing says."""
    unit: str = "unknown"
    """One of `Unit`, or 'index'."""
    population: float | None = None

    @classmethod
    def of(cls, result: Result) -> Self:
        if result.unit == "index":
            return cls("search index", result.unit)
        dataset, heading = result.dataset, result.dataset.truth_name
        is_nameless = heading.casefold() in NAMELESS or heading in dataset.place.aliases
        subject = dataset.subject
        # The heading says more than a disease alone, and 'Lyme cases' says more than 'cases'.
        says_more = not subject.measure or re.fullmatch(rf"[\w ]+ {subject}", heading, re.I)
        name = heading if says_more and not is_nameless else str(subject)
        return cls(name, dataset.unit, dataset.place.population)

    @property
    def is_count(self) -> bool:
        return self.unit == "count"

    @property
    def caption(self) -> str:
        """Its name and its unit."""
        return ", ".join(filter(None, [self.name, _UNIT_NAMES.get(self.unit)]))

    def exact(self, value: float) -> str:
        """An official figure."""
        sign = "%" if self.unit == "percent" else ""
        return f"{round(value):,}" if self.is_count else figure(value) + sign

    def rate(self, value: float) -> str:
        """A count for each 100,000 people, if there is a population."""
        return figure(value / self.population * 1e5) if self.is_count and self.population else ""

    def about(self, value: float) -> str:
        """An estimate, with no more digits than it can bear."""
        if self.unit == "index":
            return f"{value:,.0f}"
        return self.exact(float(f"{value:.{_DIGITS}g}"))

    def between(self, lower: float, upper: float) -> str:
        return f"{self.about(lower)} to {self.about(upper)}"


def day_name(day: dt.date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def short_name(end: dt.date, frequency: Frequency) -> str:
    """For a period within a year of the bulletin's own."""
    month = MONTHS[end.month - 1][:3]
    return f"{end.day} {month}" if frequency in ("daily", "weekly") else f"{month} {end.year}"


def period_name(end: dt.date, frequency: Frequency) -> str:
    """It reads well after 'for'."""
    return {
        "daily": day_name(end),
        "weekly": f"the week ending {day_name(end)}",
        "monthly": f"{MONTHS[end.month - 1]} {end.year}",
        "yearly": f"the year ending {day_name(end)}",
    }[frequency]


def chance_text(chance: float) -> str:
    """An estimate is never certain."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves 'RSV' alone."""
    return text[:1].upper() + text[1:]


def with_article(place: str) -> str:
    """As it is said in a sentence: 'the United States'."""
    if place.casefold() in ("total", "all", "overall"):
        return "all regions together"
    return f"the {place}" if _TAKES_THE.fullmatch(place) else place


def joined(parts: Sequence[str]) -> str:
    """'A, B and C', with semicolons if a part has a comma or an 'and' of its own, unbracketed."""
    *first, last = parts
    if first and any(re.search(r"(, | and )(?![^(]*\))", part) for part in parts):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}" if first else last


@dataclass(frozen=True)
class Scope:
    """Says where something holds, among all of a study's regions."""

    count: int
    """Of the regions, without their total."""
    are_named: bool
    """False for a study without regions, which needs no 'where'."""
    has_total: bool = False

    @property
    def is_alone(self) -> bool:
        return self.count == 1 and not self.has_total

    def among(self, names: Sequence[str], most: int = _MOST_NAMES) -> str:
        """Like `where`, but nothing for a region that is alone."""
        return "" if self.is_alone else self.where(names, most)

    def names(self, names: Sequence[str], most: int = _MOST_NAMES) -> str:
        if len(names) == self.count > 1:
            return "both regions" if self.count == 2 else f"all {self.count:,} regions"
        if len(names) > most:
            return f"{len(names):,} of the {self.count:,} regions"
        # A bare code would read as a number.
        noun = "region " if len(names) == 1 else "regions "
        listed = joined([*map(with_article, names)])
        return noun + listed if any(name[:1].isdigit() for name in names) else listed

    def where(self, names: Sequence[str], most: int = _MOST_NAMES, link: str = "in") -> str:
        """Such as ' in Ohio and Utah'."""
        return f" {link} {self.names(names, most)}" if self.are_named else ""
