"""What is on topic in each season, decided on its first day from what was known by then."""

from typing import Any

import numpy as np

from core.backtest.folds import Fold, Schedule
from core.backtest.known import Archive
from core.backtest.plan import Plan
from core.concepts.anomalies import Anomalies, anomalies_of, worth_measuring
from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR
from core.support.cache import Entry, array_digests, cached

_LEAST_REMEMBERED = 10_000
"""Queries. Smaller sets often come many regions at a time, and would crowd the disk cache."""


def openings(plan: Plan, archive: Archive, planned: Schedule) -> list[Fold]:
    """For each season, a fold on its first period that learns from everything before it.

    The test range, the refits and the window have no say, so that every model and the nowcast
    agree on a season's topic. A season with nothing before it has no such fold.
    """
    years = season_years(archive.dataset.ends, plan.season_start)
    firsts = {
        season: int(np.searchsorted(years, years[planned.folds[index].rows[0]]))
        for season, index in planned.last_folds().items()
    }
    folds = (Fold(name, range(row, row + 1), archive.on(row).rows) for name, row in firsts.items())
    return [fold for fold in folds if len(fold.training)]


def anomalies_on(archive: Archive, opening: Fold, r: np.ndarray) -> Anomalies | None:
    """`r` is each query's correlation with the truth in the opening's training periods."""
    known, per_year = archive.on(opening.rows[0]), PERIODS_PER_YEAR[archive.dataset.frequency]
    values = known.queries(worth_measuring(r))
    truth = known.only(opening.training)[: len(values)]
    if len(r) < _LEAST_REMEMBERED:
        return anomalies_of(values, truth, per_year, r)

    def build() -> Entry:
        found = anomalies_of(values, truth, per_year, r)
        return Entry(
            {name: np.asarray(part) for name, part in vars(found).items()} if found else {}
        )

    parts = cached("movement", [array_digests(values, truth, r), per_year], build).arrays
    fields: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in parts.items()}
    return Anomalies(**fields) if fields else None
