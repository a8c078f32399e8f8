"""One file's series, with what tells it from other files: its place, its name and its age."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import period_ends
from core.data.dates.stamps import bare_stamp, stamp
from core.data.limits import check_cells
from core.data.notes import Notes, about, counted
from core.data.series.folders import DATE_IN_NAME, undated
from core.data.series.sources import Source
from core.data.table import DAY, PERIOD_NAMES, Frequency, Reading, Role, Table
from core.data.tables.frame import Frame, day_readings


@dataclass(frozen=True, eq=False)
class Download:
    table: Table
    title: str = ""
    day: np.datetime64 | None = None
    """When its newest values were reported, if a column or its name says."""
    place: tuple[str, ...] = ()
    """What its columns of regions say, where all rows agree."""
    headings: tuple[str, ...] = ()
    """All the file's columns of numbers, read or not."""

    @cached_property
    def last(self) -> np.datetime64:
        return last_filled(self.table.ends, self.table.values)

    @property
    def file(self) -> str:
        return self.table.readings[0].file

    @property
    def words(self) -> tuple[str, ...]:
        """The words of its title that stay the same from one download to the next."""
        return tuple(re.findall(r"[^\W_]+", undated(self.title)))

    def named(self, names: tuple[str, ...]) -> "Download":
        return replace(self, table=replace(self.table, names=names))


def downloads_of(
    sources: Iterable[Source], role: Role, shape: Callable[[Frame, Notes], Table]
) -> list[Download]:
    """Shape each source. The limit on cells is on their sum, as many small ones can be sparse."""
    downloads, cells, given = [], 0, 0
    for source in sources:
        downloads.append(download := download_of(source, role, shape))
        periods, series = download.table.values.shape
        cells, given = cells + periods * series, given + source.frame.values.size
        with about(source.name):
            check_cells(periods, cells // periods, given)
    return downloads


def download_of(source: Source, role: Role, shape: Callable[[Frame, Notes], Table]) -> Download:
    """Shape a source's rows into series, and write down how they were read."""
    frame, notes = source.frame, Notes([*source.notes.facts], [*source.notes.warnings])
    with about(source.name):
        table = shape(frame, notes)
    period = PERIOD_NAMES[table.frequency]
    span = f"{counted(len(table.ends), period)}, ending {table.ends[0]} to {table.ends[-1]}"
    notes.add("periods", span)
    missing = np.isnan(table.values)
    if len(gaps := table.ends[missing.all(axis=1)]):
        notes.add("gaps", f"{counted(len(gaps), period)} with no value, first {gaps[0]}")
    share = np.count_nonzero(missing) / missing.size
    notes.add("series", f"{len(table.names):,}, with {share:.1%} of values missing")
    warnings = tuple(f"{Path(source.name).name}: {warning}" for warning in notes.warnings)
    reading = Reading(source.name, role, source.digest, tuple(notes.facts), warnings)
    title, days = source.file.title, frame.report_days
    last = last_filled(table.ends, table.values)
    day = named_day(title, last, table.frequency) if days is None else days.max()
    areas = [each.texts for name, each in frame.labels.items() if hints.AREA(name)]
    place = tuple(texts[0] for texts in areas if len(texts) == 1)
    return Download(replace(table, readings=(reading,)), title, day, place, tuple(frame.names))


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
            readings = day_readings(without_time, last, frequency)
            days += sorted(day for day in readings if day >= earliest)[:1]
        if days:
            return max(days)
    return None


def last_filled(ends: np.ndarray, values: np.ndarray) -> np.datetime64:
    """The last period that has a value."""
    filled = (row for row in reversed(range(len(ends))) if not np.isnan(values[row]).all())
    return ends[next(filled, 0)]


def oldest_first(downloads: list[Download]) -> list[Download]:
    """Sort by last period, report date and then name, so that 'x (10)' follows 'x (9)' and 'x'.

    A file's own time has no say, since copying it or a checkout changes that.
    """

    def age(download: Download) -> tuple[object, ...]:
        parts = re.split(r"(\d{1,18})", download.title.casefold())
        name = [int(part) if position % 2 else part for position, part in enumerate(parts)]
        return download.last, download.day is None, download.day, name

    return sorted(downloads, key=age)


def as_reports(downloads: list[Download]) -> list[Download] | None:
    """Give each download, oldest first, a report date. Returns None if they show no history.

    An undated one that renews dated ones came as long after its last period as they did. Other
    undated ones are part of the first report.
    """
    dated = [(each.day, each) for each in downloads if each.day is not None]
    has_history = any(each.table.reports for each in downloads)
    seen: dict[str, tuple[np.datetime64, np.datetime64]] = {}
    for day, each in dated:
        for name in each.table.names:
            earlier_day, earlier_last = seen.get(name, (day, each.last))
            has_history |= bool(earlier_day != day and earlier_last >= each.table.ends[0])
            seen[name] = day, each.last
    if not has_history:
        return None
    first = min(each.table.reports.days[0] if each.table.reports else day for day, each in dated)
    lag = DAY * int(np.median([(day - each.last) / DAY for day, each in dated]))
    reports, newest = [], first
    for each in downloads:
        if each.day is not None:
            newest = max(newest, each.day)
        elif seen.keys().isdisjoint(each.table.names):
            each = replace(each, day=first)
        else:
            each = replace(each, day=max(newest, each.last + lag))
        reports.append(each)
    return reports
