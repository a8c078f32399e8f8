"""Models with one weight, on a sum of queries: a keyword list, and Google Flu Trends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.regressors.base import History, Model
from core.regressors.linear import MOST_DENSE, MOST_PENALISED
from core.regressors.transforms import Logit, Standard, share_out
from core.regressors.validation import choose, solve_weighted
from core.support.correlation import correlations_or_zero

MOST_SUMMED = 100
"""Google Flu Trends tried sums of up to this many queries."""
RESCALED_PEAK = 1e-3
"""Inputs that are not fractions are rescaled so that their highest training value is this."""
ZERO_SHARE = 0.1
"""The share of its mean that is added to a series with zeros, to keep their logits finite."""

Link = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class SumFit:
    """The estimate is undo(line(link(the sum of the `summed` queries)))."""

    summed: np.ndarray
    """1 for a query in the sum, else 0."""
    inputs: Standard
    link: Link
    line: np.ndarray
    """The slope and the intercept."""
    undo: Link
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    @property
    def weights(self) -> np.ndarray:
        step = 1e-4
        return self._effects(step * self.inputs.scale) / step

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self._estimate(history.queries[rows] @ self.summed)

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self._effects(history.queries[row] - self.inputs.mean)

    def _estimate(self, sums: np.ndarray) -> np.ndarray:
        return self.undo(np.polyval(self.line, self.link(sums)))

    def _effects(self, rises: np.ndarray) -> np.ndarray:
        return share_out(rises * self.summed, self.inputs.mean @ self.summed, self._estimate)


def _fit_keywords(history: History, rows: np.ndarray) -> SumFit:
    queries = history.queries[rows]
    sums = queries.sum(axis=1, keepdims=True)
    _, line, held_out = _best_line(sums, history.truth[rows], history, rows, np.asarray)
    everything = np.ones(queries.shape[1])
    return SumFit(everything, Standard.of(queries), np.asarray, line, np.asarray, held_out)


def _fit_gft(history: History, rows: np.ndarray) -> SumFit:
    queries, rate = history.queries[rows], Logit.of(history.truth[rows])
    target = rate(history.truth[rows])
    zeros = np.minimum(queries.min(axis=0), 0)
    shifted = queries - zeros
    are_fractions = not zeros.any() and shifted.sum(axis=1).max() < 1
    unit = 1.0 if are_fractions else (shifted.max() or 1.0) / RESCALED_PEAK

    singles = _logit(shifted, unit, _zero_offsets(shifted))
    order = np.argsort(-correlations_or_zero(singles, target), kind="stable")[:MOST_SUMMED]
    sums = shifted[:, order].cumsum(axis=1)
    offsets = _zero_offsets(sums)
    best, line, held_out = _best_line(_logit(sums, unit, offsets), target, history, rows, rate.undo)
    summed = np.zeros(queries.shape[1])
    summed[order[: best + 1]] = 1
    link = partial(_logit, unit=unit, offset=offsets[best], zero=zeros @ summed)
    return SumFit(summed, Standard.of(queries), link, line, rate.undo, held_out)


def _best_line(
    x: np.ndarray, y: np.ndarray, history: History, rows: np.ndarray, undo: Link
) -> tuple[int, np.ndarray, np.ndarray]:
    """The column whose own line validates best, that line, and its held-out estimates."""
    weights = np.ones(len(rows))
    best, held_out = choose(_line_per_column, x, y, history, rows, weights, undo)
    slopes, intercepts = solve_weighted(_line_per_column, x, y, weights)
    return best, np.array([slopes[best, best], intercepts[best]]), undo(held_out)


def _line_per_column(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    squares = (x**2).sum(axis=0)
    return np.diag(y @ x / np.where(squares > 0, squares, np.inf))


def _zero_offsets(values: np.ndarray) -> np.ndarray:
    return np.where(values.min(axis=0) > 0, 0, ZERO_SHARE * values.mean(axis=0))


def _logit(values: np.ndarray, unit: float, offset: np.ndarray, zero: float = 0) -> np.ndarray:
    return Logit(unit, 0.0)(np.maximum(values - zero, 0) + offset)


KEYWORDS = Model(
    "one weight on the plain sum of the queries", _fit_keywords, most_queries=MOST_PENALISED
)
GFT = Model(
    "Google Flu Trends: one weight on the logit of the best queries' sum",
    _fit_gft,
    most_queries=MOST_DENSE,
)
