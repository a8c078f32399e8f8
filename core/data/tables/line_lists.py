"""A line list has a row for each case. Only its dates and regions are read, and its rows counted.

Its other columns are about people, so their cells reach no frame, cache or message.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import NO_DAY, weekdays
from core.data.files.grid import Labels
from core.data.notes import NOTE, Misfit, Notes, Unrelated, counted, listing, quoted
from core.data.settings import column_of
from core.data.table import DAY
from core.data.tables.calendars import Dates, to_periods
from core.data.tables.date_columns import date_candidates
from core.data.tables.frame import Frame, Issued
from core.data.tables.layout import Layout
from core.data.tables.row_dates import read_dates
from core.data.tables.rows import Request, find_name, matching_rows
from core.support.errors import InputError

_SAMPLE_ROWS = 2000
_FIGURES = ("cases", "count", "value")
_MOST_MEASUREMENTS = 30
"""A table with more columns of unexplained numbers holds series."""
_FURTHEST_YEARS = 40
_EARLIEST_REPORT, _LATEST_REPORT = -14 * DAY, 366 * DAY
"""A case's date is mistyped unless its report comes this long after it."""


def line_list_evidence(layout: Layout) -> Literal["certain", "likely", "none"]:
    """A line list has no column of figures, and its dates repeat unevenly.

    It is only likely if some column of numbers could be the figures under an unknown heading.
    """
    # The first rows may all have one date, so rows from the whole table join them.
    spread = layout.rows[:: len(layout.rows) // _SAMPLE_ROWS + 1]
    sample = replace(layout, rows=np.union1d(layout.rows[:_SAMPLE_ROWS], spread))
    headings = layout.headings
    numbers = [c for c in layout.columns("number") if not _describes_a_case(headings[c])]
    if len(numbers) > _MOST_MEASUREMENTS or not any(headings):
        return "none"
    numbers = [column for column in numbers if sample.labels(column).texts != ["1"]]
    names_people = any(map(hints.IDENTITY, layout.edge_headings()))
    figures = [] if names_people else numbers + layout.columns("blank")
    figures += [c for c in numbers + layout.columns("word") if headings[c].lower() in _FIGURES]
    if any(hints.COUNTED(headings[column]) for column in figures):
        return "none"
    if not (found := date_candidates(_dated_by(layout, _date_columns(layout)))):
        return "none"
    if numbers and not names_people and found[0].form == "year":
        return "none"  # Its weeks or months may stand under a heading in another language.
    counts = np.unique(found[0].numbers()[found[0].years > 0], return_counts=True)[1]
    sizes = np.unique(counts).tolist()
    personal = [column for column in layout.kinds if hints.PERSONAL(headings[column])]
    has_ages = bool({*personal} & {*layout.columns("number")})
    if len(sizes) < 2:
        return "certain" if sizes == [1] and has_ages and not numbers else "none"
    if names_people:
        return "certain"
    if not numbers:
        return "certain" if personal or _has_no_key(sample) else "none"
    return "likely" if len(sizes) > 2 and (has_ages or _has_no_key(sample)) else "none"


def counted_cases(
    layout: Layout, request: Request, dated_by: str | None, by_region: bool, notes: Notes
) -> Frame:
    """Count the cases into a row for each region, period and report that added some."""
    layout = matching_cases(layout, request, notes)
    dates, reported, heading = _case_dates(layout, request, dated_by, notes)
    if not (is_dated := ~np.isnat(dates.days)).any():
        raise Unrelated("none of its cases has a date. Export it again.")
    if undated := int((~is_dated).sum()):
        notes.warn("dropped", f"Left out {counted(undated, 'row')} with no readable date.")
    layout, days = layout.keeping(is_dated), dates.days[is_dated]
    reported = None if reported is None else np.fmax(reported[is_dated], days)
    if not (dates.frequency or _name_longer_periods(np.unique(days))):
        dates = replace(dates, frequency="daily")
    # The days up to the last report belong to the series, even if they have no case yet.
    last = reported.max() if reported is not None and dates.frequency == "daily" else days.max()
    try:
        spanned, place = replace(dates, days=np.append(days, last)), request.settings.week_dates
        periods, ends, frequency = to_periods(spanned, place, "--week-dates", notes, True)
    except Misfit as error:
        raise InputError(f"{error} {error.remedy}") from error
    labels = _areas(layout, by_region)
    parts = [periods[:-1], *(each.codes for each in labels.values() if len(each.texts) > 1)]
    if reported is not None:
        parts.append((reported - reported.min()).astype(np.int64))
    cells = np.ravel_multi_index(parts, [int(part.max()) + 1 for part in parts])
    _, rows, counts = np.unique(cells, return_index=True, return_counts=True)
    dating = listing(layout.heading(column) for column in dates.columns)
    notes.add("layout", "a line list: a row for each case")
    notes.add(NOTE, f"The line list's {len(days):,} cases were counted by {dating}.")
    return Frame(
        ends=ends,
        frequency=frequency,
        periods=periods[rows],
        names=["cases"],
        values=counts[:, None].astype(float),
        labels={name: Labels(each.texts, each.codes[rows]) for name, each in labels.items()},
        issued=None if reported is None else Issued.on(heading, reported[rows]),
    )


def _describes_a_case(heading: str) -> bool:
    is_personal = hints.PERSONAL(heading) or hints.IDENTITY(heading) or hints.COORDINATE(heading)
    is_code = hints.ALIAS(heading) or hints.INDEX(heading) or heading[-3:].lower() in ("_id", " id")
    return is_personal or is_code or _is_place_or_time(heading)


def _has_no_key(sample: Layout) -> bool:
    """Whether the labels fail to tell the rows apart, or do so only by an identifier."""
    places = [c for c in sample.columns("number") if _is_place_or_time(sample.headings[c])]
    rows = sample.grid.texts(sample.rows, sample.columns("word", "date") + places)
    words = (sample.labels(column) for column in sample.columns("word"))
    has_identifier = any(len(labels.texts) == len(rows) for labels in words)
    return has_identifier or len(Counter(map(tuple, rows))) < 0.9 * len(rows)


def _is_place_or_time(heading: str) -> bool:
    kinds = (hints.AREA, hints.ISSUED, hints.YEAR, hints.MONTH, hints.WEEK, hints.DAY, hints.DATE)
    return any(hint(heading) for hint in kinds) and not hints.COUNTED(heading)


def matching_cases(layout: Layout, request: Request, notes: Notes) -> Layout:
    """Apply `--where` as `matching_rows` does, but never list personal values in an error."""
    conditions = request.conditions(layout.edge_headings())
    try:
        return matching_rows(layout, conditions, request.option("where"), notes)
    except Unrelated:
        if all(hints.AREA(column_of(condition)) for condition in conditions):
            raise
        raise Unrelated(f"none of its cases has {listing(conditions)}.") from None


def _date_columns(layout: Layout) -> list[int]:
    """The columns that may date a case, with the one closest to its illness first."""

    def remoteness(column: int) -> tuple[int, bool]:
        fits = [hint(layout.headings[column]) for hint in hints.CASE_DATES]
        return [*fits, True].index(True), hints.NOTIFIED(layout.headings[column])

    dates = [
        column
        for column, kind in layout.kinds.items()
        if kind == "date" or (kind != "blank" and hints.DATE(layout.headings[column]))
    ]
    return sorted((c for c in dates if not hints.BIRTH(layout.headings[c])), key=remoteness)


def _dated_by(layout: Layout, dates: list[int]) -> Layout:
    """With only the first of these columns to date its rows or, with none, its years and weeks."""
    headings = layout.headings
    parts = [c for c in layout.kinds if hints.TIME(headings[c]) and not hints.BIRTH(headings[c])]
    return layout.with_only(dates[:1] or parts)


def _case_dates(
    layout: Layout, request: Request, dated_by: str | None, notes: Notes
) -> tuple[Dates, np.ndarray | None, str]:
    """Each case's date and, if a column has them, the day of its report with that heading.

    A case with no usable date takes the next best. That is not so for a date that the user named:
    a case with no date of death is no death.
    """
    columns, headings = _date_columns(layout), layout.headings
    spares = [c for c in columns[1:] if any(hint(headings[c]) for hint in hints.CASE_DATES)]
    if dated_by and hints.folded(dated_by) != "cases":
        if (chosen := find_name(dated_by, [headings[column] for column in columns])) is None:
            raise InputError(
                "its rows are counted, so --truth-column can only choose the date to count them "
                f"by: {listing(headings[column] for column in columns)}."
            )
        columns, spares = [columns.pop(chosen), *columns], []
    if (dates := _read(_dated_by(layout, columns), request, notes)) is None:
        raise Unrelated("no column holds the dates of its cases. Add one.")

    @cache
    def days_in(column: int) -> np.ndarray:
        found = _read(layout.with_only([column]), request, Notes())
        return found.days if found else np.full(len(layout.rows), NO_DAY)

    reports = [c for c in columns[1:] if hints.NOTIFIED(headings[c])]
    report = next((c for c in reports if not np.isnat(days_in(c)).all()), None)
    reported, heading = (None, "") if report is None else (days_in(report), headings[report])
    if dates.frequency or not spares:
        return dates, reported, heading

    def usable(days: np.ndarray) -> np.ndarray:
        delays = (days if reported is None else reported) - days
        return np.where((delays < _EARLIEST_REPORT) | (delays > _LATEST_REPORT), NO_DAY, days)

    days = usable(dates.days)
    for column in spares:
        if np.isnat(days).any():
            is_taken = np.isnat(days) & ~np.isnat(spare := usable(days_in(column)))
            days = np.where(is_taken, spare, days)
            if is_taken.any():
                cases, other = counted(int(is_taken.sum()), "case"), quoted(headings[column])
                notes.add(NOTE, f"{cases} with no usable date of their own went by {other}.")
    return replace(dates, days=days), reported, heading


def _read(layout: Layout, request: Request, notes: Notes) -> Dates | None:
    """Read the dates. A mistyped year loses its own case, and does not stop the reading."""
    if not (found := date_candidates(layout)):
        return None
    years = found[0].years
    is_near = np.abs(years - np.median(years[years > 0])) < _FURTHEST_YEARS
    return read_dates(layout, [replace(found[0], years=years * is_near)], request.settings, notes)


def _name_longer_periods(days: np.ndarray) -> bool:
    """Whether the days are all one weekday, or all first days of months."""
    return len({*weekdays(days).tolist()}) == 1 or bool((days.astype("M8[M]") == days).all())


def _areas(layout: Layout, by_region: bool) -> dict[str, Labels]:
    """The places that all the cases share and, if `by_region`, the broadest that they do not."""
    columns = [c for c in layout.columns("word", "number") if hints.AREA(layout.headings[c])]
    areas = {layout.headings[c]: layout.labels(c).merged(hints.folded) for c in columns}
    shared = {name: each for name, each in areas.items() if len(each.texts) == 1}
    varied = [name for name in areas if name not in shared]
    if not (by_region and varied):
        return shared
    name = min(varied, key=lambda name: (len(areas[name].texts), areas[name].texts[0].isdigit()))
    return shared | {name: areas[name]}
