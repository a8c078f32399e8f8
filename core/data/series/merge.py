"""Joining the tables of several files on their dates. The newer download of one place stands."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from core.data.dates.periods import coarsest, covering_ends, on_periods
from core.data.limits import check_cells
from core.data.notes import NOTE, Notes, counted, listing
from core.data.reports import Reports
from core.data.series.downloads import Download, as_reports, oldest_first
from core.data.series.join import moved
from core.data.series.places import Places, codes_of, country_of
from core.data.series.queries import term_and_region, without_regions
from core.data.series.revisions import LatestReport, is_scaled_to_100, with_reports
from core.data.table import PERIOD_NAMES, Table
from core.support.errors import InputError

_REVISED = 0.02
"""Two downloads of one truth differ by less than this share in most of their periods."""

Version = tuple[np.datetime64, np.ndarray, np.ndarray, bool]
"""A day, some columns, their values as given by that day, and whether they are scaled to 100."""
_LEAST_SHARED = 8
_MOST_COMPARED = 200
_RESAMPLED = 0.15
"""Google samples anew for each download. A week apart, those of 12 in 13 Brazilian states lay at
most this far from each other, and those of two states nearly always further."""
_REDUNDANT = 0.02
"""A second file of the same terms and dates has no purpose, unless it is for another place."""


def merge_queries(downloads: list[Download], notes: Notes) -> Table:
    """Where a term comes again, older downloads only extend the newest, rescaled to it."""
    counts = Counter(name for each in downloads for name in each.table.names)
    repeated = [name for name, count in counts.items() if count > 1]
    if len(downloads) == 1 and not repeated:
        return downloads[0].table
    blank, ordered = _blank(downloads, notes), oldest_first(downloads)
    standing, dated = LatestReport(blank.ends, blank.names), as_reports(ordered)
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
        for day, versions in groupby(heapq.merge(*streams, key=itemgetter(0)), itemgetter(0)):
            for version in versions:
                standing.renew(*version[1:])
            yield day, standing.values

    return with_reports(replace(blank, values=standing.values), Reports.of(snapshots()), notes)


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
        return with_reports(replace(blank, values=newest), reports, notes)
    if revised:
        notes.add("repeats", f"the files differ on {counted(revised, 'value')}: the newer stands")
    return replace(blank, values=merged)


def _blank(downloads: list[Download], notes: Notes) -> Table:
    """A table on the longest of the periods that spans all dates and names, to be filled in."""
    tables = [each.table for each in downloads]
    like = coarsest(*tables)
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


def of_one_place(downloads: list[Download], wanted: list[str], notes: Notes) -> list[Download]:
    """Where files of several places hold the same series, keep those of the `wanted` place."""
    if (problem := _clash(downloads)) is None:
        return downloads
    places = Places(wanted)
    ours = [each for each in downloads if any(map(places.find, _places_of(each, places)))]
    names = {name for each in ours for name in each.table.names}
    kept = [each for each in downloads if each in ours or names.isdisjoint(each.table.names)]
    if len(kept) == len(downloads) or _clash(kept):
        raise InputError(problem)
    others = listing(each.title for each in downloads if each not in kept)
    notes.add(NOTE, f"Not used, as for another place than the truth's: {others}.")
    return kept


def plainly_named(downloads: list[Download]) -> list[Download]:
    """Move the region of a name such as 'flu: (France)' into its download's place."""
    plain, named = without_regions([each.table.names for each in downloads]), []
    for each, names in zip(downloads, plain, strict=True):
        regions = dict.fromkeys(term_and_region(name)[1] for name in each.table.names)
        named.append(replace(each.named(names), place=tuple(filter(None, regions)) or each.place))
    return named


def _places_of(download: Download, places: Places) -> tuple[str, ...]:
    return download.place or tuple(filter(None, [places.named_in(download.title)]))


def _clash(downloads: list[Download]) -> str | None:
    """What to tell the user of the first two files that cannot be downloads of one series."""
    holders: dict[str, Download] = {}
    for newer in oldest_first(plainly_named(downloads)) if len(downloads) > 1 else ():
        shared = defaultdict(list)
        for name in newer.table.names:
            if holders.get(name, newer) is not newer:
                shared[holders[name]].append(name)
            holders[name] = newer
        for older, names in shared.items():
            if reason := _why_apart(older, newer, names):
                return (
                    f"{older.file} and {newer.file} both hold {listing(names, 2)}, but {reason}. "
                    "Give the files of one place only. If they are downloads of the same series, "
                    "give them one name with each one's date, as in flu-2025-01-27.csv."
                )
    return None


def _why_apart(older: Download, newer: Download, names: list[str]) -> str | None:
    if older.place and newer.place:
        is_same = any(map(Places(older.place).find, newer.place))
        return None if is_same else f"for {listing(older.place)} and {listing(newer.place)}"
    first, second = (each.words for each in (older, newer))
    own = [" ".join(w for w in a if w not in b) for a, b in ((first, second), (second, first))]
    if any(own) and _are_two_places(*own):
        return "are named after different places"
    is_later = older.last != newer.last or older.day != newer.day
    if (is_later and not any(own)) or older.table.readings[0].role != "queries":
        return None
    is_redundant = any(own) and not is_later and len(names) > len(newer.table.names) / 2
    if _distance(older, newer, names) > (_REDUNDANT if is_redundant else _RESAMPLED):
        return "with values so different that they may be for different places"
    return None


def _are_two_places(first: str, second: str) -> bool:
    for text in (first, second):
        # Words such as 'old' and 'mar' are codes too, but only in capitals are they meant so.
        if len(text) < 2 or text.isdigit() or (len(text) == 3 and not text.isupper()):
            return False
    ours, theirs = codes_of(first), codes_of(second)
    # Many short words are a code somewhere, so both must be of one country, or be countries.
    kinds = [set(map(country_of, codes)) for codes in (ours, theirs)]
    return ours.isdisjoint(theirs) and bool(kinds[0] & kinds[1])


def _distance(older: Download, newer: Download, names: list[str]) -> float:
    """The median total variation distance between two downloads' series, net of rounding."""
    like = coarsest(older.table, newer.table)
    ends, pair = like.ends[like.ends < older.last], []
    for table in (older.table, newer.table):
        places = {name: place for place, name in enumerate(table.names)}
        columns = [places[name] for name in names[:_MOST_COMPARED]]
        pair.append(on_periods(table, ends, like.frequency)[:, columns])
    shared = np.isfinite(pair).all(axis=0)
    values = np.where(shared, pair, 0)
    totals = np.abs(values).sum(axis=1, keepdims=True)
    telling = (shared.sum(axis=0) >= _LEAST_SHARED) & (totals > 0).all(axis=(0, 1))
    if not telling.any():
        return 0.0
    values, totals = values[..., telling], totals[..., telling]
    rounding = 0.5 * (values % 0.5 == 0).all(axis=1, keepdims=True) / totals
    gaps = np.abs(np.subtract(*values / totals)) - rounding.sum(axis=0)
    return float(np.median(np.maximum(gaps, 0).sum(axis=0) / 2))
