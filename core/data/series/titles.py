"""A file of one query, whose title names it while its headings say only what was counted."""

import re
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes, listing, quoted
from core.data.series.labels import with_columns
from core.data.tables.frame import Frame

_QUOTED = re.compile(r'[«“„"「‘]\s*([^«»“”„"「」‘’\n]{1,100}?)\s*[»”“"」’]')
_LABELLED = re.compile(r"^([^:\n]{1,30}):[ ]*(\S.{0,100})$", re.MULTILINE)
_MOST_MEASURES = 5


def named_by_title(frame: Frame, notes: Notes) -> Frame:
    """The title may stand above the table, or head an empty column."""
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
