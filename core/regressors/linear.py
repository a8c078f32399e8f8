"""The published linear models, on standardised queries and with no further change."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.regressors.base import History, Model
from core.regressors.path import alpha_grid, elastic_net_path
from core.regressors.transforms import Standard
from core.regressors.validation import Solver, choose

MOST_PENALISED, MOST_DENSE = 50_000, 5000
"""Queries. The first covers the paper's 35,572; the second keeps a dense fit to about a second."""
PENALTY_COUNT = 20
"""Held-out error is flat near its least, so a finer path would only cost time."""
PENALTY_DEPTH, WIDE_PENALTY_DEPTH = 1e-3, 1e-2
"""As in glmnet: with more queries than periods, the smallest penalties only interpolate."""
OLS_PERIODS_A_QUERY = 2
"""With fewer, least squares has more error from its weights than from the noise."""
RIDGE_PENALTIES = np.geomspace(1e2, 1e-4, 25)
"""Multiples of the training count, for standardised queries: from nearly flat to nearly OLS."""


@dataclass(frozen=True, eq=False)
class LinearFit:
    inputs: Standard
    level: float
    weights: np.ndarray
    held_out: np.ndarray
    penalty: float
    """In scikit-learn's terms, for a standardised target."""
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self.level + self.inputs(history.queries[rows]) @ self.weights

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self.inputs(history.queries[row]) * self.weights


Family = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, Solver]]
"""From standardised data to the penalties worth trying, and a solver for all of them."""


def _fit(family: Family, history: History, rows: np.ndarray) -> LinearFit:
    x, truth = history.queries[rows], history.truth[rows]
    inputs, target = Standard.of(x), Standard.of(truth)
    x, y = inputs(x), target(truth)
    penalties, solve = family(x, y)
    best, held_out = choose(solve, x, y, history, rows, np.ones(len(rows)), target.undo)
    weights = solve(x, y)[best] * target.scale
    return LinearFit(inputs, float(target.mean), weights, target.undo(held_out), penalties[best])


def _sparse(l1_ratio: float, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, Solver]:
    depth = WIDE_PENALTY_DEPTH if x.shape[1] > len(x) else PENALTY_DEPTH
    alphas = alpha_grid(x, y, l1_ratio, PENALTY_COUNT, depth)
    return alphas, partial(elastic_net_path, alphas=alphas, l1_ratio=l1_ratio)


def _ridge(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, Solver]:
    penalties = len(y) * RIDGE_PENALTIES
    return penalties, partial(_ridge_path, penalties=penalties)


def _ridge_path(x: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """One eigendecomposition, of the smaller of XᵀX and XXᵀ, serves every penalty."""
    wide = x.shape[1] > len(x)
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    solutions = ((y if wide else y @ x) @ vectors / (values + penalties[:, None])) @ vectors.T
    return solutions @ x if wide else solutions


def _unpenalised(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, Solver]:
    return np.zeros(1), lambda x, y: np.linalg.lstsq(x, y)[0][None]


def _fit_ols(history: History, rows: np.ndarray) -> LinearFit:
    fit = _fit(_unpenalised, history, rows)
    if OLS_PERIODS_A_QUERY * len(history.names) <= len(rows):
        return fit
    warning = (
        "ols has fewer than two training periods for each query, so its weights are unreliable. "
        "Keep fewer queries, or use ridge."
    )
    return replace(fit, warnings=(warning,))


def _model(summary: str, family: Family) -> Model:
    return Model(summary, partial(_fit, family), most_queries=MOST_PENALISED)


PAPER_ELASTIC_NET = _model("Eq. 1 as in the paper", partial(_sparse, 0.5))
LASSO = _model("the lasso", partial(_sparse, 1.0))
RIDGE = _model("ridge regression", _ridge)
OLS = Model("ordinary least squares", _fit_ols, most_queries=MOST_DENSE)
