"""A frame as query series: their names, leaked targets and unfinished periods."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes, counted, listing, quoted
from core.data.series.downloads import named_day
from core.data.series.labels import (
    correlate_target,
    key_labels,
    refuse_several,
    with_columns,
    with_rows,
)
from core.data.series.revisions import revised_queries
from core.data.series.sources import Source
from core.data.table import DAY, PERIOD_NAMES, Table
from core.data.tables.frame import Frame
from core.support.errors import InputError

_REGION = re.compile(r"(.+?) ?[:：] ?[(（](.+)[)）]")
_QUOTED = re.compile(r'[«“„"「‘]\s*([^«»“”„"「」‘’\n]{1,100}?)\s*[»”“"」’]')
_LABELLED = re.compile(r"^([^:\n]{1,30}):[ ]*(\S.{0,100})$", re.MULTILINE)
_MOST_MEASURES = 5


def query_table(frame: Frame, notes: Notes) -> Table:
    if all(re.fullmatch(r"column \d+", name) for name in frame.names):
        raise InputError("it has no header row. Add one that names each query.")
    frame = named_by_title(_without_target(frame, notes), notes)
    keys = key_labels(frame)
    few = frame.names if frame.labels else []
    amounts = [position for position, name in enumerate(few) if hints.VALUE(name)]
    term = next((name for name in (*keys, *frame.labels) if hints.TERM(name)), None)
    others = [name for name in keys if not hints.AREA(name)]
    if term is None and len(others) == 1 and 1 in (len(frame.names), len(amounts)):
        term = others[0]
    refuse_several(
        frame, {name: labels for name, labels in keys.items() if name != term}, "--where"
    )
    key, names = None, frame.names
    if term and (term in keys or 1 in (len(frame.names), len(amounts))):
        frame = with_columns(frame, amounts) if len(amounts) == 1 else frame
        key = keys.get(term) or frame.labels[term].merged(hints.folded)
        suffixes = [f" {name}" for name in frame.names] if len(frame.names) > 1 else [""]
        names = [(text or "(unnamed)") + suffix for text in key.texts for suffix in suffixes]
        notes.add("layout", f"long: {quoted(term)} names the queries in {listing(frame.names)}")
    if unused := [name for name in frame.labels if name != term]:
        notes.add("dropped", f"not numbers: {listing(unused)}")
    return revised_queries(frame, key, without_prefix(names, notes), notes)


def finished(source: Source) -> Source:
    """Drop the rows of periods that had not ended when they were downloaded."""
    frame = source.frame
    days, ends = frame.report_days, frame.ends[frame.periods]
    named = named_day(source.file.title, frame.ends[-1], frame.frequency, exact=True)
    unfinished = ends > (days if days is not None else named or frame.ends[-1])
    # A file that was saved during its last period cannot hold all of it.
    saved = np.datetime64(source.file.saved) - DAY * (frame.frequency == "daily")
    if np.count_nonzero(frame.ends > saved) == 1:
        unfinished |= ends > saved
    if unfinished.all() or not unfinished.any():
        return source
    periods = counted(len(np.unique(ends[unfinished])), PERIOD_NAMES[frame.frequency])
    fact = f"{periods} that had not ended when downloaded, last {ends[unfinished].max()}"
    notes = Notes([*source.notes.facts, ("dropped", fact)], source.notes.warnings)
    return replace(source, frame=with_rows(frame, np.flatnonzero(~unfinished)), notes=notes)


def term_and_region(name: str) -> tuple[str, str]:
    """The parts of Google Trends' 'flu: (France)'. Other names have '' for a region."""
    match = _REGION.fullmatch(name) if name.endswith((")", "）")) else None
    return (match[1], match[2]) if match else (name, "")


def without_regions(files: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """'flu: (France)' is named 'flu', unless that term also comes for another region."""
    found = {name: term_and_region(name) for names in files for name in names if name[-1:] in ")）"}
    regions = defaultdict(set)
    for term, region in found.values():
        regions[term].add(region.casefold())
    terms = {name: term for name, (term, _) in found.items() if len(regions[term]) == 1}
    return [tuple(terms.get(name, name) for name in names) for names in files]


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


def named_by_title(frame: Frame, notes: Notes) -> Frame:
    """Name a lone query after the title, which stands above the table or heads an empty column."""
    if len(frame.names) > _MOST_MEASURES or any(map(hints.TERM, frame.labels)):
        return frame
    filled = np.flatnonzero(~np.isnan(frame.values).all(axis=0)).tolist()
    filled.sort(key=lambda position: "%" in frame.names[position])  # A count before its share.
    measures = [frame.names[position] for position in filled]
    title = "\n".join([frame.preamble, *(name for name in frame.names if name not in measures)])
    terms = {term for label, term in _LABELLED.findall(title) if hints.TERM(label)}
    terms = {term.strip('"') for term in terms} or set(_QUOTED.findall(title))
    if len(terms) != 1 or not measures or not all(map(hints.MEASURE, measures)):
        return frame
    notes.add("names", f"by the title, {quoted(measures[0])} is of {listing(terms)}")
    if measures[1:]:
        notes.add("dropped", f"other measures of the same query: {listing(measures[1:])}")
    frame = with_columns(frame, filled[:1])
    frame.check()
    return replace(frame, names=[*terms])
