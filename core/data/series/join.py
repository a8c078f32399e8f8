"""Putting queries on a truth's periods, without the truth itself among them."""

import numpy as np

from core.data.dates.periods import covering_ends, on_periods
from core.data.notes import Notes, counted, listing
from core.data.series.reader import with_notes
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Dataset, Table
from core.support.errors import InputError

COMPARED_PERIODS = 52
_COPY_CORRELATION = 0.99999


def joined(queries: Table, truth: Table, kind: type = np.float32) -> Dataset:
    notes = Notes()
    like = min(truth, queries, key=lambda table: PERIODS_PER_YEAR[table.frequency])
    period = PERIOD_NAMES[like.frequency]
    if truth.frequency != like.frequency:
        notes.warn(
            "joined",
            f"The queries are {queries.frequency}, so the {truth.frequency} truth was averaged "
            f"by {period}.",
        )
    elif queries.frequency != like.frequency:
        notes.add("joined", f"the {queries.frequency} queries were averaged by {period}")
    ends = covering_ends([queries], like)
    values = on_periods(queries, ends, like.frequency, kind)
    rates = on_periods(truth, ends, like.frequency)[:, 0]
    has_queries = ~np.isnan(np.fmax.reduce(values, axis=1))
    shared = np.flatnonzero(has_queries & ~np.isnan(rates))
    if not len(shared):
        raise InputError(
            f"The queries ({queries.ends[0]} to {queries.ends[-1]}) and the truth "
            f"({truth.ends[0]} to {truth.ends[-1]}) have no {period} with values in common. "
            "Give files that overlap; 'flutui inspect' shows how their dates were read."
        )
    notes.add("joined", f"{counted(len(shared), period)} with both queries and a truth")

    early = shared[:COMPARED_PERIODS]
    leaks = copies(values[early], rates[early])
    if {each.digest for each in queries.readings} & {each.digest for each in truth.readings}:
        leaks |= np.isin(queries.names, truth.names)
    names = queries.names
    if leaks.all():
        raise InputError("The only query is the truth itself. Give a file of query series.")
    if leaks.any():
        dropped = [name for name, leak in zip(names, leaks, strict=True) if leak]
        note = notes.add if tuple(dropped) == truth.names else notes.warn
        note("dropped", f"Left out of the queries, as the truth or a copy: {listing(dropped)}.")
        names = tuple(name for name, leak in zip(names, leaks, strict=True) if not leak)
        values = values[:, ~leaks]
        has_queries = ~np.isnan(np.fmax.reduce(values, axis=1))
    span = slice(has_queries.argmax(), len(ends) - has_queries[::-1].argmax())
    whole = covering_ends([queries, truth], like)
    return Dataset(
        ends=ends[span],
        frequency=like.frequency,
        names=names,
        values=np.asfortranarray(values[span]),
        readings=queries.readings + with_notes(truth, notes).readings,
        truth=rates[span],
        truth_name=truth.names[0],
        figures=Table(whole, like.frequency, truth.names, on_periods(truth, whole, like.frequency)),
    )


def copies(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The queries that are the truth on another scale.

    Only the first periods are compared, so that later data cannot change the answer.
    """
    known = ~np.isnan(values)
    counts = known.sum(axis=0)
    if len(np.unique(truth)) < 10:
        return np.zeros(len(counts), bool)
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y = np.where(known, values, np.float64(0)), known * truth[:, None]
        x, y = ((each - each.sum(axis=0) / counts) * known for each in (x, y))
        r = (x * y).sum(axis=0) / np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0))
    return (np.abs(r) > _COPY_CORRELATION) & (counts > len(truth) / 2)
