"""Ridge regressions that correct the prior, and the stacking that weighs them.

Each source of past seasons gets its own regression. Its weight starts from what is expected of it,
and moves with how it does on the target, out of fold.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.metrics.intervals import LOWER, MEDIAN, UPPER
from core.outlook.observations import harmonics
from core.outlook.predictors import Predictors, Tasks
from core.outlook.prior import Prior

LEARNED_STEPS = np.array([1, 2, 3, 4])
"""The distances that corrections are learned at. They never depend on the horizon asked for."""
MOST_EXAMPLES = 12_000
"""From each source. More were no more accurate: the regions of one week tell much the same."""
_FOLDS = 4
_KNOTS = 52
"""The calendar has a smooth part, and one for each week, as holidays turn an epidemic sharply."""
_HARMONIC_SCALE, _KNOT_SCALE, _DISTANCE_SCALE = 0.1, 0.3, 0.6
"""What each group of terms is multiplied by. The larger, the less the penalty holds it back."""
_NOISE_SCALE, _MOST_NOISE = 5, 0.3
"""The noisier a series, the less its last changes say, up to this noise."""
_SIGMAS_ACROSS_90 = 3.3
_OUTLYING = 1.5
"""Huber's threshold, in the errors that the prior expects."""


@dataclass(frozen=True, eq=False)
class Guesses:
    """The prior's quantiles for some tasks, with what it read. Arrays have a row per task."""

    predictors: Predictors
    tasks: Tasks
    distances: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def of(cls, prior: Prior, predictors: Predictors, tasks: Tasks) -> Self:
        distances = predictors.distances(tasks)
        inputs = np.hstack([distances, predictors.circumstances(tasks)])
        return cls(predictors, tasks, distances, prior.quantiles(inputs))

    @property
    def median(self) -> np.ndarray:
        return self.quantiles[:, MEDIAN]

    @property
    def years(self) -> np.ndarray:
        return self.predictors.years[self.tasks.rows]

    def terms(self, shift: float = 0) -> np.ndarray:
        """What a correction reads, with the calendar moved on by `shift` years."""
        tasks, level = self.tasks, self.predictors.level[self.tasks.origins][:, None]
        start, height = self.years + shift, level - self.predictors.MIDDLE_LEVEL
        smooth = _HARMONIC_SCALE * np.column_stack([np.ones(len(start)), harmonics(start)])
        plain = np.hstack([self.distances, smooth])
        noise = np.minimum(self.predictors.context["noise"][tasks.origins], _MOST_NOISE)[:, None]
        end = start + tasks.steps / self.predictors.per_year
        weekly = (_linear_splines(end) - _linear_splines(start)) / tasks.reach[:, None]
        near = np.hstack([plain, plain * height, self.distances * _NOISE_SCALE * noise])
        rest = _DISTANCE_SCALE * np.abs(self.distances), _KNOT_SCALE * level * weekly
        return np.hstack([by_distance(near, tasks), *rest])


@dataclass(frozen=True, eq=False)
class Examples:
    """Past tasks of one series, to learn from. Arrays have a row for each."""

    guesses: Guesses
    errors: np.ndarray
    """The change that followed, less the forecast of it so far."""
    evidence: np.ndarray
    """The share of an independent observation that each is."""

    @classmethod
    def of(cls, prior: Prior, predictors: Predictors, count: int) -> Self:
        """From a sample of about `count` tasks at most."""
        tasks, stands_for = predictors.sample(LEARNED_STEPS, count, np.random.default_rng(0))
        guesses = Guesses.of(prior, predictors, tasks)
        evidence = stands_for * predictors.worth[tasks.rows] / len(LEARNED_STEPS)
        evidence *= predictors.level[tasks.origins]
        return cls(guesses, predictors.changes(tasks) - guesses.median, evidence)

    @property
    def scale(self) -> np.ndarray:
        """The size of error that the prior expects."""
        return np.ptp(self.guesses.quantiles[:, [LOWER, UPPER]], axis=1) / _SIGMAS_ACROSS_90

    @property
    def weights(self) -> np.ndarray:
        """Huber's: large errors count by their size and not its square."""
        return self.evidence / np.maximum(np.abs(self.errors), _OUTLYING * self.scale)

    @property
    def fold_edges(self) -> np.ndarray:
        """The times, in years, that cut the examples into consecutive folds."""
        years = self.guesses.years
        return np.quantile(years, np.arange(1, _FOLDS) / _FOLDS) if len(years) else years

    def ridge(
        self, terms: np.ndarray, wanted: np.ndarray, penalty: float, edges: np.ndarray
    ) -> np.ndarray:
        """Rows of coefficients: those fitted without each fold in turn, and then on them all."""
        folds = np.searchsorted(edges, self.guesses.years)
        table = np.column_stack([terms, wanted]) * np.sqrt(self.weights)[:, None]
        parts = (table[folds == fold] for fold in range(len(edges) + 2))
        products = np.array([part.T @ part for part in parts])
        rest = products.sum(axis=0) - products
        grams = rest[:, :-1, :-1] + penalty * np.eye(terms.shape[1])
        return np.linalg.solve(grams, rest[:, :-1, -1:])[:, :, 0]

    def out_of_fold(self, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Each example's correction, by the row of `ridge` that did not see its time."""
        folds = np.searchsorted(self.fold_edges, self.guesses.years)
        return (terms @ coefficients.T)[np.arange(len(folds)), folds]

    def stacked(
        self, corrections: np.ndarray, expected: np.ndarray, precision: float
    ) -> tuple[np.ndarray, Self]:
        """A weight for each column of corrections, by non-negative least squares (Breiman 1996).

        With little evidence they stay near the `expected` ones. They sum to 1 at most. With them
        come the examples, with the errors that are left.
        """
        from scipy.optimize import nnls

        roots, pull = np.sqrt(self.weights), np.sqrt(precision)
        design = np.vstack([corrections * roots[:, None], pull * np.eye(len(expected))])
        weights = nnls(design, np.append(self.errors * roots, pull * expected))[0]
        weights /= max(weights.sum(), 1)
        return weights, replace(self, errors=self.errors - corrections @ weights)


def by_distance(terms: np.ndarray, tasks: Tasks) -> np.ndarray:
    """The terms, and their products with the distance, so that each horizon has its own weights."""
    distance = np.log2(tasks.steps) - np.log2(LEARNED_STEPS).mean()
    return np.hstack([terms, terms * _DISTANCE_SCALE * distance[:, None]])


def _linear_splines(years: np.ndarray) -> np.ndarray:
    """A periodic basis: each time's share in the two weeks of the year that it lies between."""
    knot, share = np.divmod(years * _KNOTS, 1)
    basis, rows = np.zeros((len(share), _KNOTS)), np.arange(len(share))
    basis[rows, knot.astype(int) % _KNOTS] = 1 - share
    basis[rows, (knot.astype(int) + 1) % _KNOTS] = share
    return basis
