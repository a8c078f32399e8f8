"""`fusion`: the newest official figures, moved by what the queries and the calendar did since.

One ridge regression on the log rate. Each group of inputs earns its own penalty, so the same
defaults lean on single queries in a large region and on their pool in a small one.
"""

import numpy as np

from core.regressors.base import History, Model
from core.regressors.fusion_signals import Past, Reader, Signals
from core.regressors.grouped_ridge import fit_grouped_ridge
from core.regressors.transforms import Standard
from core.support.correlation import correlations_or_zero

# Search habits drift, so a period's weight halves in this time, but no sooner than a fit can bear.
_HALF_LIFE_YEARS = 2
_LEAST_HALF_LIFE = 100
# A period with no figure before it teaches next to nothing about changes.
_UNANCHORED_WEIGHT = 0.05
# More single queries than this cost time and add nothing to their pool.
_SINGLE_QUERY_INPUTS = 100
# The effect that is expected of each group at first, beside that of the truth's own moves. The
# evidence then adjusts them, so they matter only in short series.
_POOL, _BY_LEVEL, _ALL_SINGLES, _SEASON, _CLOSURES = 0.5, 0.4, 1.4, 0.5, 7.0
# In standard deviations: past this, an input made of queries grows only as a log.
_SOFT_LIMIT = 2.5


class Fusion:
    """A `Fit`."""

    warnings: tuple[str, ...] = ()

    def __init__(self, history: History, rows: np.ndarray) -> None:
        self._history, self._rows = history, rows
        weights = _row_weights(history, rows, rows[-1])
        self._reader = Reader(history, rows, weights)
        signals = self._reader.training
        logs = self._reader.logs(history.truth[rows])

        # Errors are judged in the truth's units, where the periods with a high rate count most.
        importance = weights * np.exp(signals.last)
        r = correlations_or_zero(signals.queries, logs - signals.last, importance)
        self._singles = np.argsort(-np.abs(r), kind="stable")[:_SINGLE_QUERY_INPUTS]
        # The closer a query is to the concept, the larger the effect that is expected of it.
        favour = np.ones(len(r)) if history.relevance is None else history.relevance
        self._favour = favour[self._singles] / (np.linalg.norm(favour[self._singles]) or 1)
        self._standards = [Standard.of(block) for block in self._measured(signals)]

        blocks = self._blocks(signals)
        groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        self._ridge = fit_grouped_ridge(np.hstack(blocks), groups, logs - signals.guess, weights)
        errors = self._ridge.held_out_errors
        # Undoing a log gives the median. Half the variance more gives the mean.
        self._lift = np.average(errors**2, weights=importance) / 2
        self.held_out = self._reader.rates(logs - errors + self._lift)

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

    def _with_each(self, history: History, row: int, values: np.ndarray) -> np.ndarray:
        """The estimates of one period with one query at a time set to its entry in `values`."""
        queries = np.where(np.eye(len(values), dtype=bool), values, history.queries[row])
        return self._estimate(history, np.full(len(values), row), queries)

    def _estimate(self, history: History, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
        news = rows[:0] if history.news is None else history.news
        queries = np.vstack([history.queries[news], queries])
        signals = self._reader.read(history, np.append(news, rows), queries)
        x = np.hstack(self._blocks(signals))
        logs = signals.guess + self._ridge(x)
        if len(news):
            errors = self._reader.logs(history.truth[news]) - logs[: len(news)]
            weights = _row_weights(history, news, self._rows[-1])
            is_known = news[:, None] <= np.maximum(rows, history.today or 0) - history.delay
            logs[len(news) :] += self._ridge.shifts(x, errors, weights, is_known)
        return self._reader.rates(logs[len(news) :] + self._lift)

    def _measured(self, signals: Signals) -> list[np.ndarray]:
        return [signals.truth, signals.pool, signals.by_level, signals.queries[:, self._singles]]

    def _blocks(self, signals: Signals) -> list[np.ndarray]:
        """The groups of inputs, each scaled by the effect that is expected of it at first."""
        pairs = zip(self._standards, self._measured(signals), strict=True)
        truth, pool, by_level, singles = (standard(block) for standard, block in pairs)
        return [
            truth,
            _POOL * softened(pool),
            _BY_LEVEL * softened(by_level),
            _ALL_SINGLES * self._favour * softened(singles),
            _SEASON * signals.season,
            _CLOSURES * signals.closures,
            signals.calendar,
        ]


def _row_weights(history: History, rows: np.ndarray, latest: int) -> np.ndarray:
    """Old periods count for less, and so do those whose last figure is older than usual."""
    half_life = max(_HALF_LIFE_YEARS * history.per_year, _LEAST_HALF_LIFE)
    newest = Past(history, rows).newest_rows
    freshness = np.where(newest < 0, _UNANCHORED_WEIGHT, history.delay / (rows - newest))
    return freshness * 0.5 ** ((latest - rows) / half_life)


def softened(values: np.ndarray) -> np.ndarray:
    """Standardised values, with the large ones reined in."""
    return _SOFT_LIMIT * np.arcsinh(values / _SOFT_LIMIT)


FUSION = Model(
    "recent official figures, moved by what the queries and the calendar did since",
    Fusion,
    min_r="off",
    refit="step",
    uses_truth=True,
    fills_in=True,
    learns_between_fits=True,
    learns_from_regions=True,
    most_queries=200,
)
