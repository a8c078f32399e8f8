"""`fusion`: the newest official figures, moved by what the queries and the calendar did since."""

import numpy as np

from core.regressors.base import History, Model
from core.regressors.fusion_signals import Past, Reader, Signals, correlate
from core.regressors.grouped_ridge import fit_grouped_ridge
from core.regressors.transforms import Standard

_HALF_LIFE_YEARS = 2.5
_LEAST_HALF_LIFE = 100
_SINGLE_QUERY_INPUTS = 80
# In standard deviations: past this, an input made of queries grows only as a log.
_SOFT_LIMIT = 2.0
_P = dict(truth=1, pool=0.7, by=0.3, per=1, sea=0.5, ny=3, cal=1, cwp=1, sm=1, rp=1, wp=0)


class Fusion:
    warnings: tuple[str, ...] = ()

    def __init__(self, history: History, rows: np.ndarray) -> None:
        self._history, self._rows = history, rows
        weights = _row_weights(history, rows)
        self._reader = Reader(history, rows, weights)
        guess, signals = self._reader.read(history, rows, history.queries[rows])
        logs = self._reader.logs(history.truth[rows])

        last = signals.truth[:, 2]
        r, _ = correlate(signals.queries, logs - last, weights * np.exp(_P["cwp"] * last))
        self._singles = np.argsort(-np.abs(r), kind="stable")[:_SINGLE_QUERY_INPUTS]
        r = np.abs(r[self._singles]) ** _P["rp"]
        self._single_sizes = _P["per"] * r / (np.linalg.norm(r) or 1)
        self._standards = [Standard.of(block) for block in self._measured(signals)]

        blocks = self._blocks(signals)
        groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        self._ridge = fit_grouped_ridge(
            np.hstack(blocks), groups, logs - guess, weights * np.exp(_P["wp"] * guess)
        )
        errors = self._ridge.held_out_errors
        # Undoing a log gives the median. Half the variance more gives the mean.
        self._lift = (
            _P["sm"] * np.average(errors**2, weights=weights * np.exp(_P["cwp"] * last)) / 2
        )
        self.held_out = self._reader.rates(logs - errors + self._lift)

    @property
    def weights(self) -> np.ndarray:
        queries = self._history.queries[self._rows]
        lower, upper = (queries.mean(axis=0) + side * queries.std(axis=0) for side in (-0.5, 0.5))
        row = self._rows[-1]
        return self._with_each(self._history, row, upper) - self._with_each(
            self._history, row, lower
        )

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self._estimate(history, rows, history.queries[rows])

    def contributions(self, history: History, row: int) -> np.ndarray:
        """How much lower the estimate would be had each query stayed at its recent average."""
        rows = np.array([row])
        (usual,) = Past(history, rows).recent(history.queries)
        return self.predict(history, rows) - self._with_each(history, row, usual)

    def _with_each(self, history: History, row: int, values: np.ndarray) -> np.ndarray:
        """The estimates of one period with one query at a time set to its entry in `values`."""
        queries = np.where(np.eye(len(values), dtype=bool), values, history.queries[row])
        return self._estimate(history, np.full(len(values), row), queries)

    def _estimate(self, history: History, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
        guess, signals = self._reader.read(history, rows, queries)
        change = self._ridge(np.hstack(self._blocks(signals)))
        return self._reader.rates(guess + change + self._lift)

    def _measured(self, signals: Signals) -> list[np.ndarray]:
        return [signals.truth, signals.pool, signals.by_level, signals.queries[:, self._singles]]

    def _blocks(self, signals: Signals) -> list[np.ndarray]:
        """The groups of inputs, each as large as the effect that is expected of it."""
        pairs = zip(self._standards, self._measured(signals), strict=True)
        truth, pool, by_level, singles = (standard(block) for standard, block in pairs)
        return [
            _P["truth"] * truth,
            _P["pool"] * _softened(pool),
            _P["by"] * _softened(by_level),
            self._single_sizes * _softened(singles),
            _P["sea"] * signals.season,
            _P["ny"] * signals.new_year,
            _P["cal"] * signals.calendar,
        ]


def _row_weights(history: History, rows: np.ndarray) -> np.ndarray:
    """Old periods count for less, and so do those just after a gap in the truth."""
    half_life = max(_HALF_LIFE_YEARS * history.per_year, _LEAST_HALF_LIFE)
    newest = Past(history, rows).newest_rows
    freshness = np.where(newest < 0, 0.05, history.delay / (rows - newest))
    return freshness * 0.5 ** ((rows[-1] - rows) / half_life)


def _softened(values: np.ndarray) -> np.ndarray:
    return _SOFT_LIMIT * np.arcsinh(values / _SOFT_LIMIT)


FUSION = Model(
    "recent official figures, moved by what the queries and the calendar did since",
    Fusion,
    min_r="off",
    refit="step",
    uses_truth=True,
)
