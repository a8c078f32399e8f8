"""A frame as query series: their names, leaked targets and outages."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes, counted, listing, quoted
from core.data.series.labels import (
    correlate_target,
    key_labels,
    refuse_several,
    spread,
    with_columns,
)
from core.data.table import PERIOD_NAMES, Table
from core.data.tables.frame import Frame
from core.support.errors import InputError

_REGION = re.compile(r"(.+?) ?[:：] ?[(（](.+)[)）]")
_STEADY_PERIODS = 8


def query_table(frame: Frame, notes: Notes) -> Table:
    if all(re.fullmatch(r"column \d+", name) for name in frame.names):
        raise InputError("it has no header row. Add one that names each query.")
    frame = _without_target(frame, notes)
    keys = key_labels(frame)
    few = frame.names if frame.labels else []
    amounts = [position for position, name in enumerate(few) if hints.VALUE(name)]
    term = next((name for name in (*keys, *frame.labels) if hints.TERM(name)), None)
    others = [name for name in keys if not hints.AREA(name)]
    if term is None and len(others) == 1 and 1 in (len(frame.names), len(amounts)):
        term = others[0]
    refuse_several({name: labels for name, labels in keys.items() if name != term}, "--where")
    key, names = None, frame.names
    if term and (term in keys or 1 in (len(frame.names), len(amounts))):
        frame = with_columns(frame, amounts) if len(amounts) == 1 else frame
        key = keys.get(term) or frame.labels[term].merged(hints.folded)
        suffixes = [f" {name}" for name in frame.names] if len(frame.names) > 1 else [""]
        names = [(text or "(unnamed)") + suffix for text in key.texts for suffix in suffixes]
        notes.add("layout", f"long: {quoted(term)} names the queries in {listing(frame.names)}")
    if unused := [name for name in frame.labels if name != term]:
        notes.add("dropped", f"not numbers: {listing(unused)}")
    values = spread(frame, key, True, notes)
    if len(outages := _outages(values)):
        values[outages] = np.nan
        periods = counted(len(outages), PERIOD_NAMES[frame.frequency])
        notes.warn(
            "outages",
            f"Every query is zero in {periods}, first {frame.ends[outages[0]]}: read as missing.",
        )
    return Table(frame.ends, frame.frequency, without_prefix(names, notes), values)


def without_regions(tables: list[Table]) -> list[Table]:
    """'flu: (France)' is named 'flu', unless that term also comes for another region."""
    names = {name for table in tables for name in table.names if name.endswith((")", "）"))}
    found = {name: match for name in names if (match := _REGION.fullmatch(name))}
    regions = defaultdict(set)
    for match in found.values():
        regions[match[1]].add(match[2].casefold())
    terms = {name: match[1] for name, match in found.items() if len(regions[match[1]]) == 1}
    return [replace(t, names=tuple(terms.get(name, name) for name in t.names)) for t in tables]


def without_prefix(names: list[str], notes: Notes) -> tuple[str, ...]:
    """Drop a tag such as 'symptom:' that every name starts with."""
    tag = re.match(r"\w+:(?=\w)", names[0])
    if not tag or len(names) == 1 or not all(name.startswith(tag[0]) for name in names):
        return tuple(names)
    notes.add("names", f"the prefix {quoted(tag[0])} was dropped")
    return tuple(name.removeprefix(tag[0]) for name in names)


def _without_target(frame: Frame, notes: Notes) -> Frame:
    target = correlate_target(frame)
    if target is None:
        return frame
    if len(frame.names) == 1:
        raise InputError("it holds Google Correlate's target, but no query. Export it again.")
    name = quoted(frame.names[target])
    notes.add("dropped", f"{name} is Google Correlate's target, so it is never a predictor")
    return with_columns(frame, [other for other in range(len(frame.names)) if other != target])


def _outages(values: np.ndarray) -> np.ndarray:
    """Periods in which everything is zero, though several series were steadily well above it.

    The periods before each one decide, or the first few at the start of a table. So zeros among
    sparse queries stand, and later data changes nothing.
    """
    suspects = np.flatnonzero(np.nan_to_num(values[:, :50]).any(axis=1) == 0)
    empty = [row for row in suspects.tolist() if not np.nan_to_num(values[row]).any()]
    if not empty:
        return np.array([], np.int64)
    evidence = ~np.isnan(np.fmax.reduce(values, axis=1))
    first = np.setdiff1d(np.arange(len(values)), empty)[:1].sum()
    evidence[:first] = False
    outages = []
    for row in (row for row in empty if (values[row] == 0).any()):
        others = np.flatnonzero(evidence)
        others = others[others != row]
        if len(others) < _STEADY_PERIODS:
            break
        stop = max(int(np.searchsorted(others, row)), _STEADY_PERIODS)
        floors = values[others[stop - _STEADY_PERIODS : stop]].min(axis=0)
        steady = floors[floors > 0]
        if len(steady) >= 10 or (len(steady) >= 3 and np.median(steady) >= 10):
            outages.append(row)
            evidence[row] = False
    return np.array(outages, np.int64)
