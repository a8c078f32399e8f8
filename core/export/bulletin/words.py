"""Numbers, dates and lists as a person would write them."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from core.backtest.known.doubts import is_percentage
from core.data.dates.months import ENGLISH_MONTHS
from core.data.table import Dataset, Frequency
from core.regressors.filling import are_counts
from core.support.text import figure

_DIGITS = 3
_MOST_NAMES = 10
# The rest of the page is in English, whatever the locale.
MONTHS = tuple(name.capitalize() for name in ENGLISH_MONTHS)


@dataclass(frozen=True)
class Unit:
    is_count: bool
    suffix: str

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        if is_percentage(dataset.truth_name, dataset.truth):
            return cls(False, "%")
        return cls(are_counts(dataset.truth), "")

    def exact(self, value: float) -> str:
        """An official figure."""
        return (f"{round(value):,}" if self.is_count else figure(value)) + self.suffix

    def about(self, value: float) -> str:
        """An estimate, with no more digits than it can bear."""
        return self.exact(float(f"{value:.{_DIGITS}g}"))

    def between(self, lower: float, upper: float) -> str:
        return f"{self.about(lower)} to {self.about(upper)}"


def day_name(day: dt.date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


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


def joined(parts: Sequence[str]) -> str:
    """'A, B and C', with semicolons if a part has a comma or an 'and' of its own, unbracketed."""
    *first, last = parts
    if first and any(re.search(r"(, | and )(?![^(]*\))", part) for part in parts):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}" if first else last


@dataclass(frozen=True)
class Places:
    """Says where something holds, among all of a study's regions."""

    total: int
    are_named: bool
    """False for a study without regions, which needs no 'where'."""

    def names(self, names: Sequence[str], most: int = _MOST_NAMES) -> str:
        if len(names) == self.total > 1:
            return "both regions" if self.total == 2 else f"all {self.total:,} regions"
        if len(names) > most:
            return f"{len(names):,} of the {self.total:,} regions"
        # A bare code would read as a number.
        noun = "region " if len(names) == 1 else "regions "
        return noun * any(name[:1].isdigit() for name in names) + joined(names)

    def where(self, names: Sequence[str], most: int = _MOST_NAMES, link: str = "in") -> str:
        """Such as ' in Ohio and Utah'."""
        return f" {link} {self.names(names, most)}" if self.are_named else ""
