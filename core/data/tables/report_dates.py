"""The day on which values were reported, from a column of their table."""

import calendar
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY, calendar_days, period_ends
from core.data.dates.stamps import DAY_FORMS, bare_stamp, stamp
from core.data.dates.weeks import week_ends, weekdays
from core.data.files.grid import Labels
from core.data.table import DAY, Frequency

_ISSUE_LAG = 6 * DAY
"""A report that is numbered after a week comes out in the next: CDC's on the Friday."""


@dataclass(frozen=True, eq=False)
class Issued:
    """The report or download that each row came in."""

    heading: str
    codes: np.ndarray
    """A number for each row that tells apart the reports of one day, in their order."""
    days: np.ndarray | None
    """None if the column holds no dates, as where it numbers samples."""

    @classmethod
    def on(cls, heading: str, days: np.ndarray) -> Self:
        return cls(heading, np.zeros(len(days), np.int32), days)

    @classmethod
    def read(
        cls,
        heading: str,
        labels: Labels,
        periods: np.ndarray,
        ends: np.ndarray,
        frequency: Frequency,
    ) -> Self:
        ranks = np.unique(labels.texts, return_inverse=True)[1].astype(np.int32)[labels.codes]
        one_of_period = np.zeros(len(ends), ranks.dtype)
        one_of_period[periods] = ranks
        if not hints.ISSUED(heading) and (one_of_period[periods] == ranks).all():
            return cls(heading, ranks, None)  # Just the period again, such as each week's end.
        latest = np.full(len(labels.texts), -1)
        np.maximum.at(latest, labels.codes, periods)
        # Of month first and day first, the reading with real dates, closest to what they report.
        days = min(
            np.array([day_readings(text, ends[-1], frequency) for text in labels.texts]).T,
            key=lambda days: (np.isnat(days).sum(), _days_apart(days, ends[latest])),
        )
        if np.isnat(days).all():
            return cls(heading, ranks, None)
        # A row with no day is in the first report.
        return cls(heading, ranks, np.where(np.isnat(days), np.nanmin(days), days)[labels.codes])

    def among(self, rows: np.ndarray) -> "Issued":
        return Issued(
            self.heading, self.codes[rows], None if self.days is None else self.days[rows]
        )


def _days_apart(days: np.ndarray, ends: np.ndarray) -> int:
    return int(np.abs((days - ends)[~np.isnat(days)].astype(np.int64)).sum())


def day_readings(text: str, end: np.datetime64, frequency: Frequency) -> list[np.datetime64]:
    """The day that a text names with the month first, and with the day first."""
    found = stamp(text) or bare_stamp(text)
    if found is None:
        return [NO_DAY] * 2
    form, year, first = found[:3]
    if form == "week" or (form == "numbered" and frequency in ("daily", "weekly")):
        system = "mmwr" if weekdays(np.array([end]))[0] == calendar.SATURDAY else "iso"
        return [week_ends(np.array([year]), np.array([first]), system)[0] + _ISSUE_LAG] * 2
    days = calendar_days(*np.array([found.day(False), found.day(True)]).T)
    if form in DAY_FORMS:
        return list(days)
    return [period_ends(np.array([0]), days[0], "yearly" if form == "year" else "monthly")[0]] * 2
