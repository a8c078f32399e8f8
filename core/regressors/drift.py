"""Take out of the queries what is not the disease: shared traffic, and each one's slow drift.

A query's drift shows in its floor, the level that it keeps out of season. But an epidemic that
outlasts the season lifts the floor too, so the floor is called drift only as far as the truth
agrees: not when the truth's own trough has moved, and not past the last figure.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.regressors.base import History
from core.regressors.transforms import Log, Standard
from core.regressors.validation import years_back
from core.selectors.guard import carry_forward, column_quantiles
from core.support.correlation import correlations_or_zero

LEAST_BACKGROUND = 20
"""Fewer steady queries than this say nothing about the traffic."""
DAMPING = 0.85
"""Training standard deviations added to a query, to damp the noise of its small values."""
POOL_POWER = 4
"""Queries are pooled by this power of their correlation, so that the best ones decide."""
FLOORS_A_YEAR = 13
"""A floor moves slowly, and each costs a sort."""
TROUGH_QUANTILE, TROUGH_SHIFT = 0.25, 0.005
"""A year's trough is this quantile of its figures, plus just enough of the mean to have a log."""
RECENT_TROUGHS = 2
USUAL_MOVE, UNUSUAL_MOVE = 0.35, 0.5
"""Drift removal fades out as a recent trough stands this far in logs from the earlier ones.
US flu's moved by about 0.3 in 2010, and by 0.5 with COVID-19."""
HARMLESS, HARMFUL = 2.5, 4.0
"""It also fades out as it multiplies by this much what the queries leave unexplained. After a
pandemic it can double that and still be right."""
WEAK, STRONG = 0.7, 0.85
"""Queries that explain less of the truth than `WEAK` drift more than they tell, so their floors
are followed past the last figure too. Page views are mostly below it, national searches above."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """What all the queries share, such as a site's audience: the median of the steady ones in the
    background, each over its own training median."""

    columns: np.ndarray
    medians: np.ndarray
    highest: float = np.inf
    """A rise of everything beyond the training record is left in: it may be an epidemic."""

    @classmethod
    def of(cls, background: np.ndarray, rows: np.ndarray) -> Self | None:
        low, medians = column_quantiles(background[rows], 0.1, 0.5)
        columns = np.flatnonzero(low > 0)
        if len(columns) < LEAST_BACKGROUND:
            return None
        traffic = cls(columns, medians[columns])
        return replace(traffic, highest=traffic._levels(background)[rows].max())

    def divide(self, queries: np.ndarray, background: np.ndarray) -> np.ndarray:
        """The queries per unit of traffic. A period with none repeats the one before."""
        levels = self._levels(background)
        return carry_forward(queries / np.where(levels > 0, levels, np.nan)[:, None])

    def _levels(self, background: np.ndarray) -> np.ndarray:
        (levels,) = column_quantiles((background[:, self.columns] / self.medians).T, 0.5)
        return np.minimum(levels, self.highest)


@dataclass(frozen=True, eq=False)
class DriftFeatures:
    """The logs of the queries, free of traffic and drift, on every row of a history."""

    zero: np.ndarray
    """Each query's origin, which is below zero for a standardised one."""
    unit: np.ndarray
    traffic: Traffic | None = None
    floors: np.ndarray | None = None
    """Their logs, up to the last training row."""
    drift_removal: float = 0.0
    """From 0 for none to 1 for all of it."""
    following: float = 0.0
    """The same, for how far the floors are followed after the last training row."""

    @classmethod
    def of(cls, history: History, rows: np.ndarray) -> tuple[Self, np.ndarray]:
        """Also returns the features of the history, which ends with the last of `rows`."""
        training, truth = history.queries[rows], history.truth[rows]
        target = Log.of(truth)(truth)
        features = cls(np.minimum(training.min(axis=0), 0), Standard.of(training).scale)
        levels = features._levels(history)
        if history.background is not None and (traffic := Traffic.of(history.background, rows)):
            # Where most queries follow the disease, their median is the signal and must stay.
            divided = replace(features, traffic=traffic)
            quotients = divided._levels(history)
            before, after = (pool_weights(each[rows], truth).sum() for each in (levels, quotients))
            if after > before:
                features, levels = divided, quotients
        logs = np.log(levels)
        if not (removal := _steadiness(truth, rows, history.per_year)):
            return features, logs
        year, last = round(history.per_year), rows[-1] + 1
        # Counting back from the last row makes the last floor as fresh as it can be.
        first = max(_first_real_row(history, rows), rows[0] - year)
        first += (last - year - first) % _stride(year)
        floors = np.log(trailing_floor(levels[first:last], _observed(history)[first:last], year))
        floors = np.pad(floors, [(first, 0), (0, 0)], "edge")
        # Troughs can be small and steady beside the peaks and still foretell them, as in dengue.
        kept, removed = (
            1 - explained(each, target) for each in (logs[rows], (logs - floors)[rows])
        )
        removal *= float(np.interp(removed / max(kept, 1e-9), [HARMLESS, HARMFUL], [1, 0]))
        logs -= removal * floors
        following = np.interp(explained(logs[rows], target), [WEAK, STRONG], [1, 0])
        return replace(features, floors=floors, drift_removal=removal, following=following), logs

    def __call__(self, history: History) -> np.ndarray:
        levels = self._levels(history)
        logs = np.log(levels)
        if self.floors is None:
            return logs
        year, last = round(history.per_year), len(self.floors)
        floors = self.floors[np.minimum(np.arange(len(logs)), last - 1)]
        if self.following and len(logs) > last:
            since = slice(last - year, None)
            later = trailing_floor(levels[since], _observed(history)[since], year)[year:]
            floors[last:] += self.following * (np.log(later) - floors[last:])
        return logs - self.drift_removal * floors

    def _levels(self, history: History) -> np.ndarray:
        values = np.maximum(history.queries - self.zero, 0) / self.unit
        if self.traffic and history.background is not None:
            values = self.traffic.divide(values, history.background)
        return values + DAMPING


def pool_weights(features: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each query's say in one series that stands for them all."""
    return np.maximum(correlations_or_zero(features, target), 0) ** POOL_POWER


def explained(features: np.ndarray, target: np.ndarray) -> float:
    """The share of the target's variance that the pooled queries explain."""
    pool = Standard.of(features)(features) @ pool_weights(features, target)
    return float(correlations_or_zero(pool[:, None], target)[0] ** 2)


def trailing_floor(values: np.ndarray, observed: np.ndarray, year: int) -> np.ndarray:
    """The mean of the lower half of each column's last `year` rows: its out-of-season level.

    Only `observed` rows count, so a source that stops each summer gets its floor from real values.
    The first year, which is always training data, shares one floor.
    """
    stride, floors = _stride(year), []
    for start in range(0, len(values) - year + 1, stride):
        window, seen = values[start : start + year], observed[start : start + year]
        ordered = np.sort(window[seen] if seen.any() else window, axis=0)
        floors.append(ordered[: -(-len(ordered) // 2)].mean(axis=0))
    return np.array(floors)[np.maximum(np.arange(len(values)) - year + 1, 0) // stride]


def _stride(year: int) -> int:
    return max(1, year // FLOORS_A_YEAR)


def _observed(history: History) -> np.ndarray:
    if history.background is None:
        return np.ones(len(history.ends), dtype=bool)
    return ~np.isnan(history.background).all(axis=1)


def _first_real_row(history: History, rows: np.ndarray) -> int:
    """Where most queries begin. Before it they are filled in, and must set no floor."""
    if history.background is None or not history.background.size:
        return 0
    return min(int(np.median(np.isnan(history.background).argmin(axis=0))), int(rows[0]))


def _steadiness(truth: np.ndarray, rows: np.ndarray, per_year: float) -> float:
    """1 if the truth's recent troughs are as usual; 0 if not, or if it is too short to say."""
    years = years_back(rows, per_year)
    if not years.any():
        return 0.0
    by_year = np.split(Log.of(truth, TROUGH_SHIFT)(truth), np.flatnonzero(np.diff(years)) + 1)
    troughs = np.array([np.sort(year)[int(TROUGH_QUANTILE * len(year))] for year in by_year])
    move = np.abs(troughs[-RECENT_TROUGHS:] - np.median(troughs[:-1])).max()
    return float(np.interp(move, [USUAL_MOVE, UNUSUAL_MOVE], [1, 0]))
