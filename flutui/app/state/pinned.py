"""The pinned run's figures, lined up with those of another run."""

import numpy as np

from core.backtest.results import Result
from core.data.table import Dataset
from flutui.plots.newest import on_dates


def estimates_on(result: Result, ends: np.ndarray) -> np.ndarray:
    """A result's estimates on other dates; NaN where it has none."""
    return on_dates(ends, result.dataset.ends, result.backtest.estimate)


def gain_over(pinned: Result, ends: np.ndarray, truth: np.ndarray, estimate: np.ndarray) -> float:
    """How much smaller the average error is than the pinned run's, where both have estimates."""
    gains = np.abs(estimates_on(pinned, ends) - truth) - np.abs(estimate - truth)
    return float(np.nanmean(gains)) if np.isfinite(gains).any() else np.nan


def by_name(amounts: dict[str, float], dataset: Dataset) -> np.ndarray:
    """An amount for each of the dataset's queries; NaN for one that has none."""
    return np.array([amounts.get(name, np.nan) for name in dataset.names])


def weights_by_name(pinned: Result, season_name: str, dataset: Dataset) -> np.ndarray:
    """The pinned run's weights in the season of this name, for the queries of `dataset`."""
    fits = (each.selection for each in pinned.seasons if each.name == season_name)
    pairs = (pair for fit in fits for pair in zip(fit.columns, fit.weights, strict=True))
    return by_name({pinned.dataset.names[column]: weight for column, weight in pairs}, dataset)
