"""Putting queries and a truth on the same periods."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from core.data.dates.periods import covering_ends
from core.data.notes import NOTE, Notes, counted
from core.data.series.history import moved
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Dataset, Table
from core.support.errors import InputError

TableT = TypeVar("TableT", bound=Table | Dataset)


def joined(queries: Table | None, truth: Table, kind: type = np.float32) -> Dataset:
    """From the first period with queries to the last. With none, on the periods of the truth."""
    notes, like = Notes(), truth
    if queries is None:
        queries = Table(_filled(truth), truth.frequency, (), np.empty((len(_filled(truth)), 0)))
    elif PERIODS_PER_YEAR[queries.frequency] < PERIODS_PER_YEAR[truth.frequency]:
        like = queries
        notes.add(
            NOTE,
            f"The queries are {queries.frequency}, so the {truth.frequency} truth was averaged "
            f"by {PERIOD_NAMES[like.frequency]}.",
        )
    period = PERIOD_NAMES[like.frequency]
    if queries.frequency != like.frequency:
        notes.add("joined", f"the {queries.frequency} queries were averaged by {period}")
    placed = moved(queries, covering_ends([queries], like), like.frequency, kind)
    if queries.names and len(ends := _filled(placed)) < len(placed.ends):
        placed = moved(placed, ends, like.frequency, kind)
    rates = moved(truth, placed.ends, like.frequency)
    if queries.names:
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
    )


def with_notes(table: TableT, notes: Notes) -> TableT:
    """Add what was found about the table as a whole. The last file's reading carries it."""
    *earlier, last = table.readings
    last = replace(last, warnings=(*last.warnings, *notes.warnings))
    if earlier:
        last = replace(last, overall=(*last.overall, *notes.facts))
    else:
        last = replace(last, facts=(*last.facts, *notes.facts))
    return replace(table, readings=(*earlier, last))


def _filled(table: Table) -> np.ndarray:
    """The periods from the first with a value to the last."""
    filled = ~np.isnan(np.fmax.reduce(table.values, axis=1))
    return table.ends[filled.argmax() : len(filled) - filled[::-1].argmax()]
