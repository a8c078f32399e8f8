"""Joining the tables of several files on their dates. The newer download stands."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from core.data.dates.periods import covering_ends
from core.data.limits import check_cells
from core.data.notes import NOTE, Notes, counted, listing
from core.data.reports import Reports
from core.data.series.downloads import Download, as_reports, oldest_first
from core.data.series.history import moved
from core.data.series.revisions import described
from core.data.series.standing import Standing, is_scaled_to_100
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Table
from core.support.errors import InputError

_REVISED = 0.02
"""Two downloads of one truth differ by less than this share in most of their periods."""

Version = tuple[np.datetime64, np.ndarray, np.ndarray, bool]
"""A day, some columns, their values as given by that day, and whether they are scaled to 100."""


def merge_queries(downloads: list[Download], notes: Notes) -> Table:
    """Where a term comes again, older downloads only extend the newest, rescaled to it."""
    counts = Counter(name for each in downloads for name in each.table.names)
    repeated = [name for name, count in counts.items() if count > 1]
    if len(downloads) == 1 and not repeated:
        return downloads[0].table
    blank, ordered = _blank(downloads, notes), oldest_first(downloads)
    standing, dated = Standing(blank.ends, blank.names), as_reports(ordered)
    places = {name: place for place, name in enumerate(blank.names)}
    if repeated:
        rule = "the newest download stands, and older ones extend it, rescaled"
        notes.add("repeats", f"{listing(repeated, 3)} came more than once: {rule}")
    if dated is None:
        for each in ordered:
            for version in _versions(each, blank, places):
                standing.renew(*version[1:])
        return replace(blank, values=standing.values)

    def snapshots() -> Iterator[tuple[np.datetime64, np.ndarray]]:
        streams = (_versions(each, blank, places) for each in dated)
        for day, versions in groupby(heapq.merge(*streams, key=_day), _day):
            for version in versions:
                standing.renew(*version[1:])
            yield day, standing.values

    return _reported(replace(blank, values=standing.values), Reports.of(snapshots()), notes)


def merge_rates(downloads: list[Download], notes: Notes) -> Table:
    """Files for successive seasons go end to end. Where two overlap, the newer one stands."""
    if len(downloads) == 1:
        return downloads[0].table
    if len({each.table.frequency for each in downloads}) > 1:
        raise InputError("The files differ in frequency. Keep only those of one series.")
    ordered = oldest_first(downloads)
    blank, dated = _blank(ordered, notes), as_reports(ordered)
    places = {name: place for place, name in enumerate(blank.names)}
    merged, revised, changes = np.full((len(blank.ends), len(places)), np.nan), 0, []
    is_one_name = len({each.words for each in ordered}) == 1
    for each in dated or ordered:
        table = moved(each.table, blank.ends, blank.frequency)
        columns, values = np.array([places[name] for name in table.names]), table.values
        if dated:
            reports = table.reports or Reports.of([(each.day or each.last, values)])
            cells = reports.rows, columns[reports.columns]
            changes.append((reports.change_days(), *cells, reports.values))
            if is_one_name:
                continue  # Reports of one name may revise all that they hold.
        gaps = np.abs(merged[:, columns] - values)
        if (gaps > _REVISED * np.abs(values)).sum() > max(np.isfinite(values).sum() / 2, 2):
            raise InputError(
                f"{each.file} gives other values for most of the dates in another "
                "file. Name one file, or keep only the files of one series in the folder."
            )
        revised += int((gaps > 0).sum())
        merged[:, columns] = np.where(np.isnan(values), merged[:, columns], values)
    if dated:
        reports = Reports.of_rows(*map(np.concatenate, zip(*changes, strict=True)))
        newest = reports.table(reports.days[-1], merged.shape)
        return _reported(replace(blank, values=newest), reports, notes)
    if revised:
        notes.add("repeats", f"the files differ on {counted(revised, 'value')}: the newer stands")
    return replace(blank, values=merged)


def _blank(downloads: list[Download], notes: Notes) -> Table:
    """The table with the longest periods, widened to span all the dates and names."""
    tables = [each.table for each in downloads]
    like = min(tables, key=lambda table: PERIODS_PER_YEAR[table.frequency])
    if any(table.frequency != like.frequency for table in tables):
        notes.add(
            NOTE,
            f"The files differ in frequency: all were averaged by {PERIOD_NAMES[like.frequency]}.",
        )
    ends = covering_ends(tables, like)
    names = tuple(dict.fromkeys(name for table in tables for name in table.names))
    check_cells(len(ends), len(names), sum(table.values.size for table in tables))
    readings = tuple(reading for table in tables for reading in table.readings)
    return replace(like, ends=ends, names=names, readings=readings, reports=None)


def _versions(download: Download, blank: Table, places: dict[str, int]) -> Iterator[Version]:
    """What a download gave on each of its days. Of a name that it has twice, the first stands."""
    is_indexed = is_scaled_to_100(download.table.values)
    table = moved(download.table, blank.ends, blank.frequency)
    columns = np.array([places[name] for name in table.names])
    once = [(download.day or download.last, table.values)]
    for day, values in table.reports.replay(table.values.shape) if table.reports else once:
        if len(np.unique(columns)) == len(columns):
            yield day, columns, values, is_indexed
        else:
            for position in reversed(range(len(columns))):
                yield day, columns[[position]], values[:, [position]], is_indexed


def _day(version: Version) -> np.datetime64:
    return version[0]


def _reported(table: Table, reports: Reports, notes: Notes) -> Table:
    notes.add("reports", described(reports))
    return replace(table, reports=reports if len(reports.days) > 1 else None)
