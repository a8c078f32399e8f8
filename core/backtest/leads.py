"""How far each query stands above its recent average, on a scale that suits every region."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.backtest.fitting import FittedFold
from core.regressors.fusion import softened
from core.regressors.fusion_features import saturated

_RECENCY = 0.65 ** np.arange(10) / np.sum(0.65 ** np.arange(10))
"""The weights of a recent average, newest first."""


@dataclass(frozen=True, eq=False)
class Leads:
    """For the queries of a backtest's first fit, each period as it was seen on its own day."""

    columns: np.ndarray
    names: tuple[str, ...]
    scale: np.ndarray
    weight: np.ndarray
    """Low for a query that is often zero, since its moves are mostly noise."""
    values: np.ndarray
    """(periods, columns)."""

    @classmethod
    def of(cls, fitted: FittedFold, periods: int) -> Self:
        training = fitted.fold.training
        raw, queries = _raw(fitted, training), fitted.history.queries[training]
        weight = np.mean(queries > queries.min(axis=0), axis=0) ** 2
        scale, values = raw.std(axis=0) + 1e-3, np.zeros((periods, len(weight)), np.float32)
        leads = cls(fitted.columns, fitted.history.names, scale, weight, values)
        leads.add(fitted, training)
        return leads

    def add(self, fitted: FittedFold, rows: np.ndarray) -> None:
        _, ours, theirs = np.intersect1d(self.columns, fitted.columns, True, return_indices=True)
        standard = _raw(fitted, rows)[:, theirs] / self.scale[ours]
        self.values[np.ix_(rows, ours)] = softened(standard) * self.weight[ours]


def _raw(fitted: FittedFold, rows: np.ndarray) -> np.ndarray:
    queries = fitted.history.queries
    training = queries[fitted.fold.training]
    lowest = training.min(axis=0)
    unit = np.maximum(training.mean(axis=0) - lowest, 1e-12)
    # The periods just before are enough, whether or not they have a figure.
    earlier = np.maximum(rows[:, None] - np.arange(len(_RECENCY) + 1), 0)
    levels = saturated(np.maximum(queries[earlier.min() : rows.max() + 1] - lowest, 0) / unit)
    earlier -= earlier.min()
    return levels[earlier[:, 0]] - sum(
        share * levels[at] for share, at in zip(_RECENCY, earlier.T[1:], strict=True)
    )
