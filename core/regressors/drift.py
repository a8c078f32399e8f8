"""Take out of the queries what is not the disease: shared traffic, and each one's slow drift."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.regressors.base import History
from core.regressors.transforms import Standard
from core.regressors.validation import years_back
from core.selectors.guard import carry_forward, column_quantiles
from core.support.correlation import correlations_or_zero

LEAST_BACKGROUND = 20
"""Fewer steady queries than this say nothing about the traffic."""
OUTAGE = 0.5
OUTAGE_PERIODS = 9
"""Traffic under `OUTAGE` times its median over this many periods is a fault in the source."""
FLOORS_A_YEAR = 13
STEADY, UNSTEADY = 0.3, 0.45
"""The spread of the truth's yearly troughs, over its whole spread, that allows or stops drift
removal. A disease whose own trough wanders would lose its signal with the drift."""
HARMLESS, HARMFUL = 2.0, 3.0
"""The same, for how many times over the removal multiplies what the queries leave unexplained."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """The median of the steady background queries, each over its own training median."""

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
        """The queries per unit of traffic. An outage repeats the period before it."""
        levels = self._levels(background)
        padded = np.pad(levels, (OUTAGE_PERIODS - 1, 0), constant_values=levels[0])
        recent = np.sort(sliding_window_view(padded, OUTAGE_PERIODS))[:, OUTAGE_PERIODS // 2]
        working = (levels > OUTAGE * recent) & (levels > 0)
        return carry_forward(queries / np.where(working, levels, np.nan)[:, None])

    def _levels(self, background: np.ndarray) -> np.ndarray:
        (levels,) = column_quantiles((background[:, self.columns] / self.medians).T, 0.5)
        return np.minimum(levels, self.highest)


@dataclass(frozen=True, eq=False)
class Features:
    """The square roots of the queries, free of traffic and drift, on every row of a history."""

    zero: np.ndarray
    """Each query's origin, which is below zero for a standardised one."""
    unit: np.ndarray
    """Its training standard deviation. Adding one unit damps the noise of small counts."""
    traffic: Traffic | None = None
    drift_removal: float = 0.0
    """From 0 for none to 1 for all of it."""
    start: int = 0
    """The row where most queries begin. Before it they are filled in, and must set no floor."""

    @classmethod
    def of(cls, history: History, rows: np.ndarray) -> Self:
        training, truth = history.queries[rows], history.truth[rows]
        features = cls(np.minimum(training.min(axis=0), 0), Standard.of(training).scale)
        if history.background is not None and history.background.size:
            begun = np.median(np.isnan(history.background).argmin(axis=0))
            features = replace(features, start=min(int(begun), int(rows[0])))
        if history.background is not None and (traffic := Traffic.of(history.background, rows)):
            # Where most queries follow the disease, their median is the signal and must stay.
            # The fourth power lets the best queries decide.
            divided = replace(features, traffic=traffic)
            fits = [
                correlations_or_zero(each(history)[rows], truth) for each in (features, divided)
            ]
            if np.mean(fits[1] ** 4) > np.mean(fits[0] ** 4):
                features = divided
        roots = np.sqrt(truth - min(truth.min(), 0))
        removal = _steadiness(roots, rows, history.per_year)
        if removal:
            # Troughs can be small beside the peaks and still foretell them, as in dengue.
            kept, removed = (
                _unexplained(each(history)[rows], roots)
                for each in (features, replace(features, drift_removal=removal))
            )
            removal *= float(np.interp(removed / kept, [HARMLESS, HARMFUL], [1, 0]))
        return replace(features, drift_removal=removal)

    def __call__(self, history: History) -> np.ndarray:
        values = np.maximum(history.queries - self.zero, 0) / self.unit
        if self.traffic and history.background is not None:
            values = self.traffic.divide(values, history.background)
        values += 1
        if self.drift_removal:
            observed = np.ones(len(values), dtype=bool)
            if history.background is not None:
                observed = ~np.isnan(history.background).all(axis=1)
            begun = slice(self.start, None)
            floors = trailing_floor(values[begun], observed[begun], round(history.per_year))
            values[begun] /= floors**self.drift_removal
        return np.sqrt(values)


def trailing_floor(values: np.ndarray, observed: np.ndarray, year: int) -> np.ndarray:
    """The mean of the lower half of each column's last `year` rows: its out-of-season level.

    Only `observed` rows count, so a source that stops each summer gets its floor from real values.
    The first year, which is always training data, shares one floor.
    """
    stride = max(1, year // FLOORS_A_YEAR)
    floors = []
    for start in range(0, len(values) - year + 1, stride):
        window, seen = values[start : start + year], observed[start : start + year]
        ordered = np.sort(window[seen] if seen.any() else window, axis=0)
        floors.append(ordered[: -(-len(ordered) // 2)].mean(axis=0))
    return np.array(floors)[np.maximum(np.arange(len(values)) - year + 1, 0) // stride]


def _unexplained(features: np.ndarray, roots: np.ndarray) -> float:
    """The share of variance in the truth's root that a pool of the best queries leaves."""
    pool = (
        Standard.of(features)(features) @ np.maximum(correlations_or_zero(features, roots), 0) ** 4
    )
    return max(1 - float(correlations_or_zero(pool[:, None], roots)[0]) ** 2, 1e-9)


def _steadiness(roots: np.ndarray, rows: np.ndarray, per_year: float) -> float:
    """1 if the truth returns to the same trough each year; 0 if not, or if it is too short."""
    years = years_back(rows, per_year)
    if not years.any() or not roots.std():
        return 0.0
    by_year = np.split(roots, np.flatnonzero(np.diff(years)) + 1)
    troughs = [np.sort(year)[len(year) // 4] for year in by_year]
    return float(np.interp(np.std(troughs, ddof=1) / roots.std(), [STEADY, UNSTEADY], [1, 0]))
