"""The elastic net (Eq. 1) made robust: a sparse, linear alternative to the default model.

It fits the square root of the truth on drift-free square roots of the queries. Recent years count
for more and outlying periods for less, a query's penalty falls with its correlation, and the time
of year has as much say as it earned in held-out years.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from core.regressors.base import History, Model
from core.regressors.drift import DriftFeatures
from core.regressors.path import alpha_grid, elastic_net_path
from core.regressors.seasonality import Seasonality
from core.regressors.transforms import Root, Standard, share_out
from core.regressors.validation import choose, huber_weights, solve_weighted
from core.support.correlation import correlations_or_zero

L1_RATIO = 0.3
"""Below the paper's half, so that weight spreads over many good queries."""
PENALTY_COUNT, PENALTY_DEPTH = 6, 0.02
"""A short, coarse path: smaller penalties fit the drift, and cost the most time."""
HALF_LIFE_YEARS, LEAST_HALF_LIFE = 3, 48
"""Search habits change within a few years, but monthly data needs this many periods to count."""
MOST_QUERIES = 500
"""More add little but time, and a concept edit must show at once."""


@dataclass(frozen=True, eq=False)
class NetFit:
    features: DriftFeatures
    inputs: Standard
    coefficients: np.ndarray
    intercept: float
    seasonality: Seasonality
    root: Root
    weights: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        x = self.inputs(_roots(self.features(history)[rows]))
        return self.root.undo(self._base(history.ends[rows]) + x @ self.coefficients)

    def contributions(self, history: History, row: int) -> np.ndarray:
        parts = self.inputs(_roots(self.features(history)[row])) * self.coefficients
        return share_out(parts, self._base(history.ends[[row]])[0], self.root.undo)

    def _base(self, ends: np.ndarray) -> np.ndarray:
        """The root of the estimate if every query were at its training mean."""
        return self.intercept + self.seasonality.offset(ends)


def _roots(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs / 2)


def fit_elastic_net(history: History, rows: np.ndarray) -> NetFit:
    root = Root.of(history.truth[rows])
    roots = root(history.truth[rows])
    target = Standard.of(roots)
    features, logs = DriftFeatures.of(history, rows)
    raw = _roots(logs[rows])
    inputs = Standard.of(raw)
    # Scaling a column up is the same as lowering its penalty.
    favour = np.abs(correlations_or_zero(raw, roots))
    favour /= favour.max() or 1
    x, y = inputs(raw) * favour, target(roots)
    recency = 0.5 ** ((rows[-1] - rows) / max(HALF_LIFE_YEARS * history.per_year, LEAST_HALF_LIFE))
    recency /= recency.mean()

    alphas = alpha_grid(x, y, L1_RATIO, PENALTY_COUNT, PENALTY_DEPTH)
    solve = partial(elastic_net_path, alphas=alphas, l1_ratio=L1_RATIO)
    best, held_out = choose(
        solve, x, y, history, rows, recency, lambda values: root.undo(target.undo(values))
    )
    solve = partial(solve, alphas=alphas[: best + 1])
    path, intercepts = solve_weighted(solve, x, y, recency * huber_weights(y - held_out))
    seasonality, held_out = Seasonality.learn(
        history, rows, roots, target.undo(held_out), recency, root.undo
    )

    coefficients = seasonality.trust * target.scale * favour * path[-1]
    weights = 2 * target.mean * coefficients  # The square's slope at the mean.
    intercept = seasonality.trust * float(target.undo(intercepts[-1]))
    return NetFit(
        features, inputs, coefficients, intercept, seasonality, root, weights, root.undo(held_out)
    )


ELASTIC_NET = Model(
    "an elastic net on drift-free queries, with the time of year",
    fit_elastic_net,
    most_queries=MOST_QUERIES,
)
