"""The two rivals that need no queries: the last known value and the seasonal average."""

from dataclasses import dataclass

import numpy as np

from core.regressors.base import History, Model


def last_known(truth: np.ndarray, delay: int) -> np.ndarray:
    """For each period, the newest figure that is at least `delay` periods old."""
    newest = np.maximum.accumulate(np.where(np.isfinite(truth), np.arange(len(truth)), 0))
    return shifted(truth[newest], delay)


def seasonal_average(truth: np.ndarray, per_year: float, delay: int = 1) -> np.ndarray:
    """The mean of the same period in earlier years; without one, of all earlier periods."""
    known, figures = np.isfinite(truth).astype(float), np.nan_to_num(truth)
    lags = np.round(np.arange(1, len(truth) / per_year + 1) * per_year).astype(int)
    total, count = np.zeros((2, len(truth)))
    for lag in lags[lags >= delay]:
        total += shifted(figures, lag, 0)
        count += shifted(known, lag, 0)
    with np.errstate(invalid="ignore"):
        overall = shifted(figures.cumsum() / known.cumsum(), delay)
        return np.where(count > 0, total / count, overall)


def shifted(values: np.ndarray, lag: int, fill: float = np.nan) -> np.ndarray:
    return np.concatenate([np.full(min(lag, len(values)), fill), values])[: len(values)]


@dataclass(frozen=True, eq=False)
class _SeasonalFit:
    held_out: np.ndarray
    weights: np.ndarray
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return seasonal_average(history.truth, history.per_year, history.delay)[rows]

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self.weights


def _fit_seasonal(history: History, rows: np.ndarray) -> _SeasonalFit:
    return _SeasonalFit(seasonal_average(history.truth, history.per_year)[rows], np.zeros(0))


SEASONAL_AVERAGE = Model("the seasonal average", _fit_seasonal, uses_queries=False)
