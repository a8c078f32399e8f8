"""Joining the tables of several files on their dates."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from core.data.dates.periods import covering_ends, on_periods
from core.data.limits import check_cells
from core.data.notes import Notes, counted, listing, quoted
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Table
from core.support.errors import InputError

_TRENDS_PEAK = 100


def merge_queries(tables: list[Table], notes: Notes) -> Table:
    """A term that comes twice keeps its earlier-starting download, which the other extends."""
    if len(tables) == 1 and len(set(tables[0].names)) == len(tables[0].names):
        return tables[0]
    blank, aligned = _on_common_periods(tables, notes)
    downloads = defaultdict(list)
    for table, values in zip(tables, aligned, strict=True):
        is_indexed = np.fmax.reduce(table.values, axis=None) == _TRENDS_PEAK
        for name, series in zip(table.names, values.T, strict=True):
            downloads[name].append((series, is_indexed))
    merged = np.empty((len(blank.ends), len(downloads)), order="F")
    for position, (name, copies) in enumerate(downloads.items()):
        if len(copies) > 1:
            copies.sort(key=lambda copy: np.isnan(copy[0]).argmin())
        merged[:, position] = copies[0][0]
        for series, is_indexed in copies[1:]:
            if not _extend(merged[:, position], series) and is_indexed and copies[0][1]:
                raise InputError(
                    f"Two downloads of {quoted(name)} are each scaled to 100 and share no date "
                    "with a value above zero, so they cannot be joined. Download overlapping "
                    "ranges, or one range that covers both."
                )
    twice = {name: copies for name, copies in downloads.items() if len(copies) > 1}
    overlapping = [
        name
        for name, copies in twice.items()
        if np.isfinite([series for series, _ in copies]).sum(axis=0).max() > 1
    ]
    if in_parts := len(twice) - len(overlapping):
        notes.add("repeats", f"{in_parts:,} of the series came in parts, put end to end")
    if overlapping:
        notes.warn(
            "repeats",
            f"{listing(overlapping, 3)} came more than once. The download that starts first "
            "stands. The others fill its gaps, rescaled to it on any earlier dates that "
            "they share.",
        )
    return replace(blank, names=tuple(downloads), values=merged)


def merge_rates(tables: list[Table], notes: Notes) -> Table:
    """Files for successive seasons go end to end. Where two overlap, the later one stands."""
    if len(tables) == 1:
        return tables[0]
    if len({table.frequency for table in tables}) > 1:
        raise InputError("The files differ in frequency. Keep only those of one series.")
    tables = sorted(tables, key=lambda table: table.ends[-1])
    blank, aligned = _on_common_periods(tables, notes)
    positions = {name: 0 for table in tables for name in table.names}
    positions = {name: position for position, name in enumerate(positions)}
    merged, revised = np.full((len(blank.ends), len(positions)), np.nan), 0
    for table, values in zip(tables, aligned, strict=True):
        columns = [positions[name] for name in table.names]
        differing = int((np.abs(merged[:, columns] - values) > 0).sum())
        if differing > max(np.isfinite(values).sum() / 2, 2):
            raise InputError(
                f"{table.readings[0].file} gives other values for most of the dates in another "
                "file. Name one file, or keep only the files of one series in the folder."
            )
        revised += differing
        merged[:, columns] = np.where(np.isnan(values), merged[:, columns], values)
    if revised:
        notes.warn("repeats", f"The files differ on {counted(revised, 'value')}: the later stands.")
    return replace(blank, names=tuple(positions), values=merged)


def _on_common_periods(tables: list[Table], notes: Notes) -> tuple[Table, list[np.ndarray]]:
    """The table with the longest periods, widened to span all, and each one's values on it."""
    like = min(tables, key=lambda table: PERIODS_PER_YEAR[table.frequency])
    if any(table.frequency != like.frequency for table in tables):
        notes.warn(
            "frequency",
            f"The files differ in frequency: all were averaged by {PERIOD_NAMES[like.frequency]}.",
        )
    ends = covering_ends(tables, like)
    width, given = (sum(len(t.names) for t in tables), sum(t.values.size for t in tables))
    check_cells(len(ends), width, given)
    readings = tuple(reading for table in tables for reading in table.readings)
    aligned = [on_periods(table, ends, like.frequency) for table in tables]
    return replace(like, ends=ends, readings=readings), aligned


def _extend(kept: np.ndarray, other: np.ndarray) -> bool:
    """Fill the gaps in `kept`, and say whether the scale of `other` was known for any of them.

    Each value is rescaled by the dates shared up to it, so that it depends on nothing later.
    """
    shared = ~np.isnan(kept) & ~np.isnan(other)
    ours, theirs = (np.cumsum(np.where(shared, np.abs(each), 0)) for each in (kept, other))
    scaled = (ours > 0) & (theirs > 0)
    gaps = np.isnan(kept) & ~np.isnan(other)
    if scaled.any():
        gaps &= scaled
    kept[gaps] = (other * np.divide(ours, theirs, out=np.ones_like(ours), where=scaled))[gaps]
    return bool(scaled.any() or not other[gaps].any())
