"""The day on which values were reported, from a column of a table or from the name of its file."""

import calendar
import datetime as dt
import re

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY, period_ends
from core.data.dates.stamps import bare_stamp, stamp
from core.data.dates.weeks import week_ends, weekdays
from core.data.series.folders import DATE_IN_NAME
from core.data.table import DAY, Frequency
from core.data.tables.frame import Frame

_ISSUE_LAG = 6 * DAY
"""A report that is numbered after a week comes out in the next: CDC's on the Friday."""


def report_days(frame: Frame) -> np.ndarray | None:
    """The day of each row's report, if a column says. A row with none is in the first report."""
    if frame.issued is None:
        return None
    codes, texts = frame.issued.codes, frame.issued.texts
    latest = np.full(len(texts), -1)
    np.maximum.at(latest, codes, frame.periods)
    one_of_period = np.zeros(len(frame.ends), codes.dtype)
    one_of_period[frame.periods] = codes
    if not hints.ISSUED(frame.issued_heading) and (one_of_period[frame.periods] == codes).all():
        return None  # Just another way to write the period, such as the end of each week.
    # Of month first and day first, the reading with real dates, closest to what they report.
    days = min(
        np.array([_readings(text, frame.ends[-1], frame.frequency) for text in texts]).T,
        key=lambda days: (np.isnat(days).sum(), _days_apart(days, frame.ends[latest])),
    )
    if np.isnat(days).all():
        return None
    return np.where(np.isnat(days), np.nanmin(days), days)[codes]


def report_order(frame: Frame) -> np.ndarray:
    """A number for each row that rises with its report, also among the reports of one day."""
    days = report_days(frame)
    if days is None or frame.issued is None:
        return np.zeros(len(frame.periods), np.int64)
    ranks = np.unique(frame.issued.texts, return_inverse=True)[1]
    return days.astype(np.int64) * len(ranks) + ranks[frame.issued.codes]


def named_day(
    title: str, last: np.datetime64, frequency: Frequency, exact: bool = False
) -> np.datetime64 | None:
    """The date in a file's name, or else its folder's.

    One that lies before the file's `last` period began cannot be the day of its download. A
    week or a month gives a likely day, but not an `exact` one.
    """
    earliest = period_ends(np.array([-1]), last, frequency)[0] + DAY
    for part in reversed(title.split("/")):
        days = []
        for text in DATE_IN_NAME.findall(part):
            without_time = re.sub(r"(?<=.{8})[-T_]\d{4,6}$", "", text)
            found = stamp(without_time) or bare_stamp(without_time)
            if exact and not (found and found.form in ("day", "either")):
                continue
            readings = _readings(without_time, last, frequency)
            days += sorted(day for day in readings if day >= earliest)[:1]
        if days:
            return max(days)
    return None


def _days_apart(days: np.ndarray, ends: np.ndarray) -> int:
    return int(np.abs((days - ends)[~np.isnat(days)].astype(np.int64)).sum())


def _readings(text: str, end: np.datetime64, frequency: Frequency) -> list[np.datetime64]:
    """The day that a text names with the month first, and with the day first."""
    found = stamp(text) or bare_stamp(text)
    if found is None:
        return [NO_DAY] * 2
    form, year, first, second = found[:4]
    if form == "week" or (form == "numbered" and frequency in ("daily", "weekly")):
        system = "mmwr" if weekdays(np.array([end]))[0] == calendar.SATURDAY else "iso"
        return [week_ends(np.array([year]), np.array([first]), system)[0] + _ISSUE_LAG] * 2
    day = _day(year, first, second)
    if form in ("day", "either"):
        return [day, _day(year, second, first) if form == "either" else day]
    return [period_ends(np.array([0]), day, "yearly" if form == "year" else "monthly")[0]] * 2


def _day(year: int, month: int, day: int) -> np.datetime64:
    try:
        return np.datetime64(dt.date(year, month, day))
    except ValueError:
        return NO_DAY
