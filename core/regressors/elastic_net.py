"""The default model."""

from dataclasses import dataclass

import numpy as np

from core.regressors.base import History, Model
from core.regressors.path import alpha_grid, elastic_net_path
from core.regressors.transforms import Standard
from core.regressors.validation import penalty_folds


@dataclass(frozen=True, eq=False)
class NetFit:
    inputs: Standard
    level: float
    weights: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self.level + self.inputs(history.queries[rows]) @ self.weights

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self.inputs(history.queries[row]) * self.weights


def _fit(history: History, rows: np.ndarray) -> NetFit:
    inputs, target = Standard.of(history.queries[rows]), Standard.of(history.truth[rows])
    x, y = inputs(history.queries[rows]), target(history.truth[rows])
    alphas = alpha_grid(x, y, count=10, depth=1e-2)
    held = np.full((len(y), len(alphas)), np.nan)
    for out in penalty_folds(history, rows):
        centre, level = x[~out].mean(axis=0), y[~out].mean()
        path = elastic_net_path(x[~out] - centre, y[~out] - level, alphas)
        held[out] = level + (x[out] - centre) @ path.T
    best = np.nanmean(np.abs(held - y[:, None]), axis=0).argmin()
    weights = elastic_net_path(x, y, alphas[: best + 1])[-1] * target.scale
    return NetFit(inputs, float(target.mean), weights, target.undo(held[:, best]))


ELASTIC_NET = Model("the elastic net", _fit)
