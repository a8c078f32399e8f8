"""`fusion`: the newest official figures, moved by what the queries and the calendar did since.

One ridge regression on the log rate. Each group of inputs earns its own penalty, so the same
defaults lean on single queries in a large region and on their pool in a small one.
"""

from dataclasses import replace

import numpy as np

from core.regressors.base import Fit, History, Model
from core.regressors.fusion_features import FeatureMaker, Features, Past, row_weights, softened
from core.regressors.grouped_ridge import fit_grouped_ridge
from core.regressors.parts import Parts
from core.regressors.signals import with_signals
from core.regressors.transforms import Standard
from core.support.correlation import correlations_or_zero

# More single queries than this cost time and add nothing to their pool.
_SINGLE_QUERY_INPUTS = 100
# The effect that is expected of each group at first, beside that of the truth's own moves. The
# evidence then adjusts them, so they matter only in short series.
_POOL, _BY_LEVEL, _ALL_SINGLES, _SEASON, _CLOSURES = 0.5, 0.4, 1.4, 0.5, 7.0
# With this many figures to learn from, an estimate makes half of the move that the fit implies.
_HALF_TRUSTED = 12
# The periods held out together, for each further period of delay; and the fewest such blocks.
_OVERLAP, _LEAST_BLOCKS = 3, 12


class Fusion:
    """A `Fit`."""

    warnings: tuple[str, ...] = ()

    def __init__(self, history: History, rows: np.ndarray) -> None:
        self._history, self._rows = history, rows
        weights = row_weights(history, rows, rows[-1])
        self._maker = FeatureMaker(history, rows, weights)
        features = self._maker.training
        logs = self._maker.logs(history.truth[rows])

        # Errors are judged in the truth's units, where the periods with a high rate count most.
        importance = weights * np.exp(features.last)
        r = correlations_or_zero(features.queries, logs - features.last, importance)
        self._singles = np.argsort(-np.abs(r), kind="stable")[:_SINGLE_QUERY_INPUTS]
        # The closer a query is to the concept, the larger the effect that is expected of it.
        favour = np.ones(len(r)) if history.relevance is None else history.relevance
        self._favour = favour[self._singles] / (np.linalg.norm(favour[self._singles]) or 1)
        self._standards = [Standard.of(block) for block in self._measured(features)]

        blocks = self._blocks(features)
        groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        # Estimates from far back overlap, so a period's neighbours would give its error away.
        together = min(1 + _OVERLAP * (history.delay - 1), max(len(rows) // _LEAST_BLOCKS, 1))
        changes = logs - features.guess
        self._ridge = fit_grouped_ridge(np.hstack(blocks), groups, changes, weights, together)
        self._trust = 1 / (1 + (_HALF_TRUSTED / len(rows)) ** 2)
        errors = logs - self._shrunk(logs - self._ridge.held_out_errors, features.last)
        # Undoing a log gives the median. Half the variance more gives the mean.
        self._lift = self._trust * np.average(errors**2, weights=importance) / 2
        self.held_out = self._maker.rates(logs - errors + self._lift)
        self.held_out[Past(history, rows).newest_rows < 0] = np.nan

    @property
    def weights(self) -> np.ndarray:
        """The effect of a rise of one standard deviation, on the last training period."""
        history, row, queries = self._history, self._rows[-1], self._history.queries[self._rows]
        low = np.maximum(queries.mean(axis=0) - queries.std(axis=0) / 2, queries.min(axis=0))
        high = low + queries.std(axis=0)
        return self._with_each(history, row, high) - self._with_each(history, row, low)

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self._estimate(history, rows, history.queries[rows])

    def contributions(self, history: History, row: int) -> np.ndarray:
        """How much lower the estimate would be had each query stayed at its recent average."""
        (usual,) = Past(history, np.array([row])).recent(history.queries)
        actual = self._with_each(history, row, history.queries[row])
        return actual - self._with_each(history, row, usual)

    def parts(self, history: History, row: int) -> Parts:
        """The queries' part is what they change in the estimate of a fit that has none."""
        rows = np.array([row])
        (estimate,) = self.predict(history, rows)
        if history.names:
            parts = Fusion(_no_queries(self._history), self._rows).parts(_no_queries(history), row)
            return replace(parts, queries=estimate - parts.total)
        features = self._maker.read(history, rows, history.queries[rows])
        blocks = self._blocks(features)
        x, dated = np.hstack(blocks), -sum(each.shape[1] for each in blocks[len(self._standards) :])
        x[:, dated:] = self._ridge.x_mean[dated:]
        logs = self._shrunk(features.guess + self._ridge(x), features.last)
        undated = float(self._maker.rates(logs + self._lift)[0])
        last = float(history.truth[Past(history, rows).newest_rows[0]])
        return Parts(last, undated - last, estimate - undated)

    def _with_each(self, history: History, row: int, values: np.ndarray) -> np.ndarray:
        """The estimates of one period with one query at a time set to its entry in `values`."""
        if not len(values):
            return values
        queries = np.where(np.eye(len(values), dtype=bool), values, history.queries[row])
        return self._estimate(history, np.full(len(values), row), queries)

    def _estimate(self, history: History, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
        news = rows[:0] if history.news is None else history.news
        queries = np.vstack([history.queries[news], queries])
        features = self._maker.read(history, np.append(news, rows), queries)
        x = np.hstack(self._blocks(features))
        logs = features.guess + self._ridge(x)
        if len(news):
            errors = self._maker.logs(history.truth[news]) - logs[: len(news)]
            weights = row_weights(history, news, self._rows[-1])
            is_known = news[:, None] <= np.maximum(rows, history.today or 0) - history.delay
            logs[len(news) :] += self._ridge.shifts(x, errors, weights, is_known)
        return self._maker.rates(self._shrunk(logs, features.last)[len(news) :] + self._lift)

    def _shrunk(self, logs: np.ndarray, last: np.ndarray) -> np.ndarray:
        """A short history's estimates stay nearer to the last figure."""
        return last + self._trust * (logs - last)

    def _measured(self, features: Features) -> list[np.ndarray]:
        return [
            features.truth,
            features.pool,
            features.by_level,
            features.queries[:, self._singles],
        ]

    def _blocks(self, features: Features) -> list[np.ndarray]:
        """The groups of inputs, each scaled by the effect that is expected of it at first."""
        pairs = zip(self._standards, self._measured(features), strict=True)
        truth, pool, by_level, singles = (standard(block) for standard, block in pairs)
        return [
            softened(truth),
            _POOL * softened(pool),
            _BY_LEVEL * softened(by_level),
            _ALL_SINGLES * self._favour * softened(singles),
            _SEASON * features.season,
            _CLOSURES * features.closures,
            features.calendar,
        ]


def _no_queries(history: History) -> History:
    return replace(history, queries=history.queries[:, :0], names=(), relevance=None)


def _fit(history: History, rows: np.ndarray) -> Fit:
    return with_signals(Fusion(history, rows), history, rows)


FUSION = Model(
    "recent official figures, moved by what the queries, signals and calendar did since",
    _fit,
    min_r="off",
    refit="step",
    uses_truth=True,
    uses_signals=True,
    least_training=1,
    weighs_relevance=True,
    fills_in=True,
    learns_between_fits=True,
    learns_from_regions=True,
    most_queries=200,
)
