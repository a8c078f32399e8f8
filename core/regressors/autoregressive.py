"""The baselines that read recent official figures: the last value, an autoregression, and ARGO."""

from dataclasses import dataclass

import numpy as np

from core.regressors.base import History, Model


def last_known(history: History) -> np.ndarray:
    """The newest truth that each period may use; NaN before the first."""
    rows = np.arange(len(history.truth))
    newest = np.maximum.accumulate(np.where(np.isfinite(history.truth), rows, 0))
    return np.where(
        rows >= history.delay, history.truth[newest[np.maximum(rows - history.delay, 0)]], np.nan
    )


@dataclass(frozen=True, eq=False)
class LastValue:
    weights: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return last_known(history)[rows]

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self.weights


def _fit_naive(history: History, rows: np.ndarray) -> LastValue:
    return LastValue(np.zeros(len(history.names)), last_known(history)[rows])


NAIVE = Model(
    "the last known official figure",
    _fit_naive,
    min_r="off",
    refit="step",
    uses_queries=False,
    uses_truth=True,
)
