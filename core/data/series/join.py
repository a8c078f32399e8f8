"""Putting tables, with the history of their reports, on common periods."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import (
    Combiner,
    coarsest,
    covering_ends,
    known_mean,
    middle_days,
    on_periods,
    period_numbers,
)
from core.data.notes import NOTE, Notes, counted
from core.data.reports import Reports
from core.data.table import PERIOD_NAMES, Dataset, Frequency, Table
from core.support.errors import InputError

TableT = TypeVar("TableT", bound=Table | Dataset)


def joined(queries: Table | None, truth: Table, kind: type = np.float32) -> Dataset:
    """Join on the span of the queries or, if there are none, on the periods of the truth."""
    notes, like = Notes(), truth
    if queries is None:
        queries = Table(_filled(truth), truth.frequency, (), np.empty((len(_filled(truth)), 0)))
    elif coarsest(truth, queries) is not truth:
        like, truth = queries, _on_longer_periods(truth, queries, notes)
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
    """A dataset whose truth is all missing, on the periods and in the unit of `like` if given."""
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


def _on_longer_periods(truth: Table, like: Table, notes: Notes) -> Table:
    """The truth on the periods of `like`. Counts of events are summed, and the rest is averaged.

    Weeks do not add up to months, so weekly counts are averaged too, and are then no counts.
    """
    is_summed = truth.unit == "count" and truth.frequency != "weekly"
    is_summed &= not hints.STOCK(truth.names[0])
    ends, period = covering_ends([truth], like), PERIOD_NAMES[like.frequency]
    notes.add(
        NOTE,
        f"The queries are {like.frequency}, so the {truth.frequency} truth was "
        f"{'summed' if is_summed else 'averaged'} by {period}.",
    )
    means = moved(truth, ends, like.frequency)
    if not is_summed:
        return replace(means, unit="unknown") if truth.unit == "count" else means
    sums = moved(truth, ends, like.frequency, combine=partial(np.sum, axis=0))
    if np.isfinite(sums.values).sum() < np.isfinite(means.values).sum() / 2:
        part = PERIOD_NAMES[truth.frequency]
        raise InputError(
            f"The truth's counts cannot be summed by {period}, since most {period}s lack a {part}. "
            f"If no cases were counted on those {part}s, give --absent zero, and write 0 in any "
            "empty cell."
        )
    return sums


def _filled(table: Table) -> np.ndarray:
    """The periods from the first with a value to the last."""
    filled = ~np.isnan(np.fmax.reduce(table.values, axis=1))
    return table.ends[filled.argmax() : len(filled) - filled[::-1].argmax()]


def moved(
    table: Table,
    ends: np.ndarray,
    frequency: Frequency,
    kind: type = np.float64,
    combine: Combiner = known_mean,
) -> Table:
    """The table and its reports on other periods, as `on_periods` does for the values alone."""
    place = partial(on_periods, ends=ends, frequency=frequency, kind=kind, combine=combine)
    values, reports = place(table), table.reports
    if reports and frequency == table.frequency:
        first = period_numbers(middle_days(table.ends[:1], frequency), ends[0], frequency)
        rows = reports.rows + int(first[0])
        reports = replace(reports, rows=rows, values=reports.values.astype(kind))
        reports = reports.keeping((rows >= 0) & (rows < len(ends)))
    elif reports:
        reports = Reports.of((day, place(each)) for day, each in _as_it_stood(table, reports))
    return replace(table, ends=ends, frequency=frequency, values=values, reports=reports)


def with_series(table: Table, kept: np.ndarray) -> Table:
    """Keep only the series in this mask, with their reports."""
    reports = table.reports and table.reports.keeping(kept[table.reports.columns])
    places = np.cumsum(kept, dtype=np.int32) - 1
    return replace(
        table,
        names=tuple(name for name, is_kept in zip(table.names, kept, strict=True) if is_kept),
        values=table.values[:, kept],
        reports=reports and replace(reports, columns=places[reports.columns]),
    )


def _as_it_stood(table: Table, reports: Reports) -> Iterator[tuple[np.datetime64, Table]]:
    """Yield each vintage cut at its last value, so that a period it spans in part is missing."""
    for day, values in reports.replay(table.values.shape):
        stop = np.flatnonzero(~np.isnan(values).all(axis=1)).max(initial=0) + 1
        yield day, replace(table, ends=table.ends[:stop], values=values[:stop])
