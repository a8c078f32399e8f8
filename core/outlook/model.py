"""The outlook's model: how far the level will move, and how unsure that is.

A ridge regression and boosted trees each learn the change, for all regions and horizons at once.
More trees learn the size of their errors in seasons that they had not seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from core.metrics.intervals import LEVELS, MEDIAN
from core.outlook.examples import Examples, Inputs
from core.support.threads import map_threads, one_thread

_LINEAR_SHARE = 0.65
"""The ridge regression was the better of the two on most data, and their blend better still."""
_PENALTY = 0.5
_SMALL_ERROR = 0.02
"""Errors above this are weighed by their size and not its square, which aims at the median."""
_LEAST_ERROR = 1e-3
_TREES = {"max_iter": 70, "max_leaf_nodes": 16, "min_samples_leaf": 40, "learning_rate": 0.12}
_TREES |= {"max_features": 0.4, "max_bins": 63, "early_stopping": False, "random_state": 0}
"""Few and small: a decade holds only ten seasons, and larger models learned them by heart."""
_SIZE_TREES = {"loss": "gamma", "max_iter": 40, "max_leaf_nodes": 8, "min_samples_leaf": 100}
_HARMONICS = 3
_MOST_KNOTS = 52
"""The calendar is learned week by week, since holidays turn an epidemic sharply."""
_NOISY = 0.3
"""The noisier a series, the less its last changes say, up to this."""
_MIDDLE_LEVEL, _MIDDLE_STEPS_LOG2 = 0.6, 1.15
"""Taken off the level and the distance, so that a product with either is zero in the usual case."""
_BY_NOISE, _SEASON, _BY_DISTANCE, _SIZES, _CALENDAR = 5, 0.1, 0.6, 0.7, 0.3
"""What each group of terms is multiplied by. The larger, the less the penalty holds it back."""
_HALF_TRUSTED = 0.9
"""In years. Less than a whole season shows a rise or a fall, and not that either ends."""
_OWN_SAY = 5.0
"""How much more the series' own errors say of their shape than those of a lent one."""
_UNSEEN_SEASONS, _MOST_WIDENED = 0.08, 5
"""Over the years of history: how much wider each further step is, for seasons unlike any seen.
Only so many steps add to it."""
_FEW_ERRORS = 30
"""So few errors would have to be doubled to allow for those not yet seen."""


@dataclass(frozen=True, eq=False)
class Model:
    knots: int
    trust: float
    """The share of the learned change that is used. The rest stays at the last figure."""
    widening: float
    """For each step after the first."""
    linear: np.ndarray
    trees: Sequence[HistGradientBoostingRegressor]
    """One for each held-out fold."""
    size: HistGradientBoostingRegressor
    shape: np.ndarray
    """The quantiles of an error over its expected size."""

    @classmethod
    def fit(cls, examples: Examples, per_year: float, years: float) -> Self:
        """`years` is how much history the examples come from."""
        trust = 1 / (1 + (_HALF_TRUSTED / years) ** 4)
        inputs, changes = examples.inputs, examples.changes
        knots = min(round(per_year), _MOST_KNOTS)
        columns = _columns(inputs)
        folds = [examples.folds == fold for fold in np.unique(examples.folds)]
        jobs: list[Callable[[], Any]] = [partial(_linear, examples, knots, folds)]
        jobs += [partial(_unseeing_trees, columns, changes, held) for held in folds]
        (linear, by_linear), *fitted = map_threads(call, jobs)
        trees, by_trees = zip(*fitted, strict=True)
        errors = np.zeros(len(changes))
        for held, one, other in zip(folds, by_linear, by_trees, strict=True):
            errors[held] = changes[held] - trust * _blend(one, other)
        size = _trees(columns, np.abs(errors) + _LEAST_ERROR, **_SIZE_TREES)
        shape = _shape(errors / size.predict(columns), examples)
        return cls(knots, trust, _UNSEEN_SEASONS / max(years, 1), linear, trees, size, shape)

    def predict(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """The median change of each row, and each quantile's distance from it."""
        columns = _columns(inputs)
        by_trees = np.mean([each.predict(columns) for each in self.trees], axis=0)
        change = _blend(_terms(inputs, self.knots) @ self.linear, by_trees)
        further = np.clip(inputs.steps - 1, 0, _MOST_WIDENED)
        size = self.size.predict(columns) * (1 + self.widening * further)
        return self.trust * change * inputs.reach, np.outer(size * inputs.reach, self.shape)


def _blend(linear: np.ndarray, trees: np.ndarray) -> np.ndarray:
    return _LINEAR_SHARE * linear + (1 - _LINEAR_SHARE) * trees


def _linear(
    examples: Examples, knots: int, folds: list[np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The ridge regression's weights, and each fold's changes as the other folds foretell them."""
    changes, weights = examples.changes, examples.weights / examples.weights.mean()
    tables = [np.column_stack([_terms(examples.inputs[f], knots), changes[f]]) for f in folds]

    def products(weights: np.ndarray) -> np.ndarray:
        """Each fold's weighted cross-products. One pass serves all the fits."""
        weighted = (t * np.sqrt(weights[f, None]) for t, f in zip(tables, folds, strict=True))
        return np.array([table.T @ table for table in weighted])

    first, robust = _ridge(products(weights).sum(axis=0)), weights.copy()
    for table, fold in zip(tables, folds, strict=True):
        robust[fold] /= np.maximum(np.abs(table @ np.append(first, -1)), _SMALL_ERROR)
    by_fold = products(robust / robust.mean())
    total = by_fold.sum(axis=0)
    unseen = zip(tables, by_fold, strict=True)
    return _ridge(total), [table[:, :-1] @ _ridge(total - own) for table, own in unseen]


def _ridge(products: np.ndarray) -> np.ndarray:
    """The weight of each term. The first is the constant, which has no penalty.

    The last row and column of the cross-products are the change's.
    """
    penalty = _PENALTY * np.diag(np.arange(len(products) - 1) > 0)
    return np.linalg.solve(products[:-1, :-1] + penalty, products[:-1, -1])


def _unseeing_trees(
    columns: np.ndarray, changes: np.ndarray, held: np.ndarray
) -> tuple[HistGradientBoostingRegressor, np.ndarray]:
    """Trees that have not seen the `held` rows, and their estimates of those."""
    trees = _trees(columns[~held], changes[~held])
    with one_thread("openmp"):
        return trees, trees.predict(columns[held])


def _trees(columns: np.ndarray, wanted: np.ndarray, **other: Any) -> HistGradientBoostingRegressor:
    with one_thread("openmp"):
        return HistGradientBoostingRegressor(**_TREES | other).fit(columns, wanted)


def _columns(inputs: Inputs) -> np.ndarray:
    """What the trees read. The second calendar lets them join the two ends of the year."""
    calendar = inputs.start, (inputs.start + 0.5) % 1, inputs.end
    return np.column_stack([inputs.course, inputs.steps, inputs.is_lent, *calendar])


def _terms(inputs: Inputs, knots: int) -> np.ndarray:
    """What the ridge regression reads."""
    signals, level = np.hstack([inputs.course, inputs.usual]), inputs.course[:, :1]
    height, noise = level - _MIDDLE_LEVEL, _BY_NOISE * np.minimum(inputs.noise, _NOISY)[:, None]
    angles = 2 * np.pi * np.outer(inputs.start, np.arange(1, _HARMONICS + 1))
    season = _SEASON * np.hstack([np.sin(angles), np.cos(angles)])
    near = np.hstack([signals, signals * height, signals * noise, season, season * height])
    distance = _BY_DISTANCE * (np.log2(inputs.steps) - _MIDDLE_STEPS_LOG2)[:, None]
    calendar = (_tents(inputs.end, knots) - _tents(inputs.start, knots)) / inputs.reach[:, None]
    terms = near, near * distance, distance, _SIZES * np.abs(signals), _CALENDAR * level * calendar
    return np.hstack([np.ones_like(level), *terms])


def _tents(time_of_year: np.ndarray, knots: int) -> np.ndarray:
    """Each time's share in the two knots of the year that it lies between."""
    knot, share = np.divmod(time_of_year * knots, 1)
    tents, rows = np.zeros((len(share), knots)), np.arange(len(share))
    tents[rows, knot.astype(int) % knots] = 1 - share
    tents[rows, (knot.astype(int) + 1) % knots] += share
    return tents


def _shape(errors: np.ndarray, examples: Examples) -> np.ndarray:
    weights = examples.weights * np.where(examples.inputs.is_lent, 1, _OWN_SAY)
    order = np.argsort(errors)
    shares = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    found = np.interp(LEVELS, shares, errors[order])
    return (found - found[MEDIAN]) * (1 + _FEW_ERRORS / len(errors))
