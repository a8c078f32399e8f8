"""The baselines that read recent official figures: the last value, an autoregression, and ARGO.

ARGO is from Yang, Santillana and Kou (PNAS 2015): a lasso on the logit of the rate, from a year of
its own lags and the log queries, trained on the last two years.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from core.regressors.base import History, Model
from core.regressors.baselines import last_known
from core.regressors.path import alpha_grid, walk_path
from core.regressors.transforms import Logit, Standard, share_out

# The lags and the folds are those of the ARGO paper and its baseline.
AR_LAGS = 3
ARGO_LAGS = 52
_FOLDS = 10
# Cross-validation tries this many penalties, down to this share of the largest.
_PENALTIES, _PENALTY_DEPTH = 25, 0.005
# No period's held-out error is taken as more than ten times its fitted one.
_MOST_LEVERAGE = 0.9
# Cross-validation stops after this many penalties with no new best error.
_PATIENCE = 4
# In logits: how far a figure may stand above the highest training one. A count has no true
# ceiling, so the logit of a new record could otherwise be infinite.
_HEADROOM = 2.0
# In training means: what is added to a truth that has zeros, lest they swamp its other lags.
_ZERO_OFFSET = 0.25
# A standardised query has lost its zero. It is put this share of its range below its lowest value.
_LOST_ZERO = 0.05

Solver = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From centred inputs and target: the weights, and each row's held-out estimate."""


@dataclass(frozen=True, eq=False)
class LastValue:
    weights: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return last_known(history.truth, history.delay)[rows]

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self.weights


@dataclass(frozen=True, eq=False)
class _Inputs:
    """The logit of the newest known figures, then the log of each query on a scale of 0 to 100."""

    lags: int
    logit: Logit
    figures: np.ndarray
    """The logits of the training figures."""
    query_zero: np.ndarray
    query_span: np.ndarray

    @classmethod
    def of(cls, history: History, rows: np.ndarray, lags: int) -> Self:
        truth, queries = history.truth[rows], history.queries[rows]
        logit = Logit.of(truth)
        if logit.offset:
            logit = replace(logit, offset=max(logit.offset, _ZERO_OFFSET * truth.mean()))
        lowest, highest = queries.min(axis=0), queries.max(axis=0)
        zero = np.where(lowest < 0, lowest - _LOST_ZERO * (highest - lowest), 0)
        span = highest - zero
        return cls(lags, logit, logit(truth), zero, np.where(span > 0, span, 1))

    def __call__(self, history: History, rows: np.ndarray) -> np.ndarray:
        newest = self.logit(last_known(history.truth, history.delay))
        newest = np.clip(newest, self.figures.min() - _HEADROOM, self.figures.max() + _HEADROOM)
        newest[np.isnan(newest)] = self.figures.mean()
        lagged = newest[np.maximum(rows[:, None] - np.arange(self.lags), 0)]
        percent = 100 * np.maximum(history.queries[rows] - self.query_zero, 0) / self.query_span
        return np.hstack([lagged, np.log((percent + 0.5) / 100)])


@dataclass(frozen=True, eq=False)
class LaggedFit:
    inputs: _Inputs
    standard: Standard
    coefficients: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    @property
    def weights(self) -> np.ndarray:
        centre, undo = self.inputs.figures.mean(), self.inputs.logit.undo
        return undo(centre + self.coefficients[self.inputs.lags :]) - undo(centre)

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        logits = self.inputs.figures.mean() + self._terms(history, rows).sum(axis=1)
        return self.inputs.logit.undo(logits)

    def contributions(self, history: History, row: int) -> np.ndarray:
        (terms,) = self._terms(history, np.array([row]))
        lagged, queries = np.split(terms, [self.inputs.lags])
        return share_out(queries, self.inputs.figures.mean() + lagged.sum(), self.inputs.logit.undo)

    def _terms(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self.standard(self.inputs(history, rows)) * self.coefficients


def _fit_naive(history: History, rows: np.ndarray) -> LastValue:
    return LastValue(np.zeros(len(history.names)), last_known(history.truth, history.delay)[rows])


def _fit_lagged(history: History, rows: np.ndarray, most_lags: int, solve: Solver) -> LaggedFit:
    inputs = _Inputs.of(history, rows, min(most_lags, max(round(history.per_year), AR_LAGS)))
    values, centre = inputs(history, rows), inputs.figures.mean()
    standard = Standard.of(values)
    coefficients, held_out = solve(standard(values), inputs.figures - centre)
    return LaggedFit(inputs, standard, coefficients, inputs.logit.undo(centre + held_out))


def _least_squares(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inverse = np.linalg.pinv(x, 1e-8)
    weights, leverage = inverse @ y, np.einsum("ij,ji->i", x, inverse) + 1 / len(y)
    return weights, y - (y - x @ weights) / (1 - np.minimum(leverage, _MOST_LEVERAGE))


def _cross_validated_lasso(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest penalty whose ten-fold error is within one standard error of the least."""
    alphas = alpha_grid(x, y, 1.0, _PENALTIES, _PENALTY_DEPTH)
    folds = [np.arange(len(y)) % _FOLDS == fold for fold in range(min(_FOLDS, len(y)))]
    centred = [(x - x[~held].mean(axis=0), y[~held].mean(), held) for held in folds]
    walks = [walk_path(own[~held], y[~held] - mean, alphas, 1.0) for own, mean, held in centred]
    estimates, errors = np.zeros((len(alphas), len(y))), np.full((len(alphas), len(folds)), np.inf)
    best = 0
    for step, solutions in enumerate(zip(*walks, strict=True)):
        for (own, mean, held), weights in zip(centred, solutions, strict=True):
            estimates[step, held] = mean + own[held] @ weights
        errors[step] = [np.mean((estimates[step, held] - y[held]) ** 2) for held in folds]
        best = int(errors.mean(axis=1).argmin())
        if step - best >= _PATIENCE:
            break
    limit = errors[best].mean() + errors[best].std(ddof=1) / np.sqrt(len(folds))
    chosen = int(np.argmax(errors.mean(axis=1) <= limit))
    *_, weights = walk_path(x, y, alphas[: chosen + 1], 1.0)
    return weights, estimates[chosen]


NAIVE = Model(
    "the last known official figure",
    _fit_naive,
    min_r="off",
    refit="step",
    uses_queries=False,
    uses_truth=True,
)
AR = Model(
    "least squares on the last three official figures",
    partial(_fit_lagged, most_lags=AR_LAGS, solve=_least_squares),
    min_r="off",
    refit="step",
    window_years=2,
    uses_queries=False,
    uses_truth=True,
)
ARGO = Model(
    "ARGO: a lasso on a year of official figures and the queries",
    partial(_fit_lagged, most_lags=ARGO_LAGS, solve=_cross_validated_lasso),
    min_r="off",
    refit="step",
    window_years=2,
    uses_truth=True,
    most_queries=500,
)
