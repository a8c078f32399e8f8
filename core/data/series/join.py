"""Putting tables, with the history of their reports, on common periods."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from core.data.dates.periods import (
    covering_ends,
    middle_days,
    on_periods,
    period_ends,
    period_numbers,
)
from core.data.notes import LINE_LIST, NOTE, Notes, counted
from core.data.reports import Reports
from core.data.table import DAY, PERIOD_NAMES, PERIODS_PER_YEAR, Dataset, Frequency, Table
from core.support.errors import InputError

TableT = TypeVar("TableT", bound=Table | Dataset)


def joined(queries: Table | None, truth: Table, kind: type = np.float32) -> Dataset:
    """From the first period with queries to the last. With none, on the periods of the truth."""
    notes, like = Notes(), truth
    if queries is None:
        queries = Table(_filled(truth), truth.frequency, (), np.empty((len(_filled(truth)), 0)))
    elif PERIODS_PER_YEAR[queries.frequency] < PERIODS_PER_YEAR[truth.frequency]:
        like, truth = queries, _for_longer_periods(truth, queries, notes)
    period = PERIOD_NAMES[like.frequency]
    if queries.frequency != like.frequency:
        notes.add("joined", f"the {queries.frequency} queries were averaged by {period}")
    placed = moved(queries, covering_ends([queries], like), like.frequency, kind)
    if queries.names and len(ends := _filled(placed)) < len(placed.ends):
        placed = moved(placed, ends, like.frequency, kind)
    rates = moved(truth, placed.ends, like.frequency)
    if queries.names and truth.readings:
        shared = ~np.isnan(np.fmax.reduce(placed.values, axis=1) + rates.values[:, 0])
        if not shared.any():
            raise InputError(
                f"The queries ({queries.ends[0]} to {queries.ends[-1]}) and the truth "
                f"({truth.ends[0]} to {truth.ends[-1]}) have no {period} with values in common. "
                "Give files that overlap; 'flutui inspect' shows how their dates were read."
            )
        notes.add("joined", f"{counted(int(shared.sum()), period)} with both queries and a truth")
    figures = moved(truth, covering_ends([queries, truth], like), like.frequency)
    return Dataset(
        ends=placed.ends,
        frequency=like.frequency,
        names=placed.names,
        values=placed.values,
        readings=queries.readings + with_notes(truth, notes).readings,
        reports=placed.reports,
        truth=rates.values[:, 0],
        truth_name=truth.names[0],
        figures=replace(figures, readings=()),
        unit=truth.unit,
        subject=truth.subject,
        place=truth.place,
    )


def without_figures(queries: Table, like: Table | None = None) -> Dataset:
    """With a truth that is all missing: on the periods and in the unit of `like`, if given."""
    like = like or Table(queries.ends, queries.frequency, ("index",), queries.values)
    ends = covering_ends([queries], like)
    values = np.full((len(ends), 1), np.nan)
    return joined(queries, replace(like, ends=ends, values=values, readings=(), reports=None))


def with_notes(table: TableT, notes: Notes) -> TableT:
    """Add what was found about the table as a whole. The last file's reading carries it."""
    if not (table.readings and notes.facts):
        return table
    *earlier, last = table.readings
    last = replace(last, warnings=(*last.warnings, *notes.warnings))
    if earlier:
        last = replace(last, overall=(*last.overall, *notes.facts))
    else:
        last = replace(last, facts=(*last.facts, *notes.facts))
    return replace(table, readings=(*earlier, last))


def _for_longer_periods(truth: Table, like: Table, notes: Notes) -> Table:
    """To be averaged over the periods of `like`: a line list's days are scaled to give sums."""
    is_summed = truth.frequency == "daily" and any(LINE_LIST in r.facts for r in truth.readings)
    notes.add(
        NOTE,
        f"The queries are {like.frequency}, so the {truth.frequency} truth was "
        f"{'summed' if is_summed else 'averaged'} by {PERIOD_NAMES[like.frequency]}.",
    )
    if not is_summed:  # A mean of counts is no count of the longer period.
        return replace(truth, unit="unknown") if truth.unit == "count" else truth
    homes = period_numbers(truth.ends, like.ends[0], like.frequency)
    days = np.diff(period_ends(homes[:, None] - [1, 0], like.ends[0], like.frequency)) / DAY
    reports = truth.reports
    reports = reports and replace(reports, values=reports.values * days[reports.rows, 0])
    return replace(truth, values=truth.values * days, reports=reports)


def _filled(table: Table) -> np.ndarray:
    """The periods from the first with a value to the last."""
    filled = ~np.isnan(np.fmax.reduce(table.values, axis=1))
    return table.ends[filled.argmax() : len(filled) - filled[::-1].argmax()]


def moved(table: Table, ends: np.ndarray, frequency: Frequency, kind: type = np.float64) -> Table:
    """As `on_periods` does for the values alone."""
    values, reports = on_periods(table, ends, frequency, kind), table.reports
    if reports and frequency == table.frequency:
        first = period_numbers(middle_days(table.ends[:1], frequency), ends[0], frequency)
        rows = reports.rows + int(first[0])
        reports = replace(reports, rows=rows, values=reports.values.astype(kind))
        reports = reports.keeping((rows >= 0) & (rows < len(ends)))
    elif reports:
        earlier = _as_it_stood(table, reports)
        reports = Reports.of((day, on_periods(t, ends, frequency, kind)) for day, t in earlier)
    return replace(table, ends=ends, frequency=frequency, values=values, reports=reports)


def with_series(table: Table, kept: np.ndarray) -> Table:
    """Only the series in this mask."""
    reports = table.reports and table.reports.keeping(kept[table.reports.columns])
    places = np.cumsum(kept, dtype=np.int32) - 1
    return replace(
        table,
        names=tuple(name for name, is_kept in zip(table.names, kept, strict=True) if is_kept),
        values=table.values[:, kept],
        reports=reports and replace(reports, columns=places[reports.columns]),
    )


def _as_it_stood(table: Table, reports: Reports) -> Iterator[tuple[np.datetime64, Table]]:
    """Each ends with its last value, so that a longer period that it spans in part is missing."""
    for day, values in reports.replay(table.values.shape):
        stop = np.flatnonzero(~np.isnan(values).all(axis=1)).max(initial=0) + 1
        yield day, replace(table, ends=table.ends[:stop], values=values[:stop])
