"""Keeping the truth out of the queries: itself, its earlier downloads and all their columns."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import coarsest, on_periods
from core.data.notes import Notes, listing
from core.data.series.downloads import Download
from core.data.series.join import with_series
from core.data.table import Table
from core.support.correlation import column_correlations
from core.support.errors import InputError

_COMPARED_PERIODS = 52
_LEAST_DISTINCT = 10
"""With fewer distinct values than this, a query can match the truth by chance."""
_EXACT, _SUSPECT = 0.99999, 0.8
"""The correlations of a copy on another scale, and of one that has since been revised."""
_UNREVISED_SHARE = 2 / 3
_REVISION = 0.1
"""A column with the truth's own name is the truth, if it is usually within this share of it."""


def without_truth(downloads: list[Download], truth: Download, notes: Notes) -> list[Download]:
    """Prevent target leakage: drop every copy of the truth, and files that hold nothing else."""
    digests = {reading.digest for reading in truth.table.readings}
    is_own = [each.table.readings[0].digest in digests for each in downloads]
    # One file may hold both the truth and the queries. Then its other columns are no leak.
    is_mixed = any(is_own) and not _is_official(truth.headings)
    headings = set(map(hints.squeezed, truth.table.names if is_mixed else truth.headings))
    kept = []
    for each, is_truth in zip(downloads, is_own, strict=True):
        table, file = each.table, Path(each.file).name
        leaks = leaking(table, truth.table) | (is_truth and np.isin(table.names, truth.table.names))
        if _is_official(each.headings) and (leaks.any() or truth.table.names[0] in each.headings):
            leaks[:] = True
        elif leaks.any():
            leaks |= [hints.squeezed(name) in headings for name in table.names]
        dropped = [name for name, leak in zip(table.names, leaks, strict=True) if leak]
        if leaks.all():
            notes.add("dropped", f"{file} is a copy of the truth, so none of it is a query")
            continue
        if dropped:
            note = notes.add if tuple(dropped) == truth.table.names else notes.warn
            note("dropped", f"Left out of the queries, as the truth or a copy: {listing(dropped)}.")
        kept.append(replace(each, table=with_series(table, ~leaks)) if dropped else each)
    if downloads and not kept:
        raise InputError(
            "The only query is the truth itself, or a column of a copy of its file. "
            "Give a file of query series. One that holds both must be given as both."
        )
    return kept


def copies(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Which columns are the truth: on another scale, rounded, or as it was before revisions.

    Only each one's first periods are compared, so that later data cannot change the answer.
    """
    rows, found = np.flatnonzero(np.isfinite(truth)), np.zeros(values.shape[1], bool)
    if not len(rows):
        return found
    starts, late = np.zeros(len(found), int), np.flatnonzero(np.isnan(values[rows[0]]))
    starts[late] = np.isnan(values[np.ix_(rows, late)]).argmin(axis=0)
    for start in np.unique(starts):
        early, columns = rows[start : start + _COMPARED_PERIODS], np.flatnonzero(starts == start)
        r = np.abs(column_correlations(values[np.ix_(early, columns)], truth[early]))
        for column, strength in zip(columns[r > _SUSPECT], r[r > _SUSPECT], strict=True):
            found[column] = _is_copy(values[early, column], truth[early], strength)
    return found


def _is_copy(series: np.ndarray, truth: np.ndarray, r: float) -> bool:
    telling = np.isfinite(series) & (series != 0) & (truth != 0)
    series, truth = series[telling], truth[telling]
    if len(np.unique(series)) < _LEAST_DISTINCT:
        return False
    rounded = [truth.round(decimals) for decimals in range(4)]
    equal = np.isclose([np.median(series / truth) * truth, *rounded], series, 1e-4, 0)
    return bool(r > _EXACT or equal.mean(axis=1).max() > _UNREVISED_SHARE)


def leaking(table: Table, truth: Table) -> np.ndarray:
    """Which of the table's series are copies of the truth."""
    like = coarsest(table, truth)
    values = table.values if like is table else on_periods(table, like.ends, like.frequency)
    figures = on_periods(truth, like.ends, like.frequency)[:, 0]
    leaks = copies(values, figures)
    if truth.names[0] in table.names:
        column = table.names.index(truth.names[0])
        gaps = np.abs(values[:, column] - figures) - _REVISION * np.abs(figures)
        early = gaps[np.isfinite(gaps) & (figures != 0)][:_COMPARED_PERIODS]
        leaks[column] |= (early <= 0).sum() > len(early) / 2
    return leaks


def _is_official(headings: tuple[str, ...]) -> bool:
    """Whether a file counts patients, as a surveillance report does and no query file would."""
    return any(map(hints.DENOMINATOR, headings[:50]))
