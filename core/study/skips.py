"""Adding a skipped span to a study, and taking one away."""

import datetime as dt

from core.study.settings import Study


def skipping(study: Study, one_end: dt.date, other_end: dt.date) -> Study:
    """Learn nothing from the periods between these days either."""
    first, last = sorted([one_end, other_end])
    return study.changed(skip=(*study.skip, f"{first}:{last}"))


def unskipping(study: Study, day: dt.date) -> Study:
    """Without the skips that hold this day."""
    spans = (span.split(":") for span in study.skip)
    kept = (f"{first}:{last}" for first, last in spans if not first <= str(day) <= last)
    return study.changed(skip=tuple(kept))
