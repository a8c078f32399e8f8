"""A nowcast whose queries have fallen behind, or that has none, goes on from its figures alone."""

from dataclasses import replace

import numpy as np

from core.data.dates.periods import period_ends, period_numbers
from core.data.table import Dataset, Table

MOST_BEHIND = {"daily": 28, "weekly": 8, "monthly": 3, "yearly": 2}
"""Periods. Data that end further back than this are not brought up to the other regions'."""


def ends_alone(table: Table) -> bool:
    """Whether its newest figure comes long after the rest, as one with a mistyped date does."""
    known = np.flatnonzero(np.isfinite(table.values[:, 0]))
    return len(known) > 1 and bool(known[-1] - known[-2] > MOST_BEHIND[table.frequency])


def catching_up(dataset: Dataset, delay: int, newest: np.datetime64 | None) -> int | None:
    """How many periods figures alone should span, if that is more than the dataset does.

    `newest` is where the queries of most regions end.
    """
    figures = dataset.figures
    end = figures.ends[np.isfinite(figures.values[:, 0])][-1 - ends_alone(figures)]
    reported, wanted = period_numbers(
        np.append(end, end if newest is None else newest), dataset.ends[0], dataset.frequency
    ).tolist()
    last = len(dataset.ends) - 1
    # Queries that reach well past the figures say more than those do, however old both are.
    is_in_reach = wanted - reported <= MOST_BEHIND[dataset.frequency] and last <= reported + delay
    stop = max(reported, wanted) if is_in_reach else reported
    return stop + 1 if stop > last else None


def figures_alone(dataset: Dataset, periods: int) -> Dataset:
    """With no queries, over this many periods from the same first one."""
    figures = dataset.figures
    first = int(np.searchsorted(figures.ends, dataset.ends[0]))
    count = max(first + periods, len(figures.ends))
    ends = period_ends(np.arange(count), figures.ends[0], figures.frequency)
    values = np.pad(
        figures.values, ((0, count - len(figures.ends)), (0, 0)), constant_values=np.nan
    )
    return replace(
        dataset,
        ends=ends[first : first + periods],
        names=(),
        values=np.empty((periods, 0), np.float32),
        reports=None,
        truth=values[first : first + periods, 0],
        figures=replace(figures, ends=ends, values=values),
    )
