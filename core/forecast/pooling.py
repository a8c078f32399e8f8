"""Partial pooling: one ridge regression, shared by all regions, corrects each one's own estimates.

Its inputs are a region's own queries, which thus get weights that all the regions share; how high
its own estimate is and how far it moves; how far the others' move; and what it and they got wrong
last time. So other regions' searches, figures and late reports all count.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from core.backtest.trace import Trace
from core.panel.panel import Panel, Snapshot
from core.regressors.transforms import Log

# In means of the truth. The offset is large, so that small figures count little.
_LOG = Log(zero=0.0, offset=0.4)
# The weight of the newest period in a recent average.
_RECENT_RATE = 0.35
# In periods: the half-life of an error's weight, and the oldest error that counts.
_HALF_LIFE, _MEMORY = 120, 300
# The penalties are worth this many errors that show no effect.
_PENALTY, _QUERY_PENALTY = 60.0, 40.0
# Huber weights: an error beyond this many standard deviations counts as one of that size.
_OUTLYING = 1.5
# The level varies far more than the other inputs do, and is scaled down to be held back as much.
_LEVEL = 0.3
# The queries that get a shared weight: those that the most regions have in full.
_SHARED_QUERIES = 100
# More regions than this teach the shared weights nothing more, so a sample of them does.
_MOST_TRAINED = 100


class Pooling:
    """Arrays are (periods, regions) on the panel's calendar, as logs of multiples of a mean."""

    def __init__(self, panel: Panel, traces: Mapping[str, Trace]) -> None:
        self._firsts, self._units = np.full(len(panel.names), np.inf), np.ones(len(panel.names))
        estimate, before, multiple, pending = {}, {}, {}, {}
        for at, (name, archive) in enumerate(panel.archives.items()):
            trace = traces[name]
            first = int(np.isfinite(trace.estimate).argmax())
            known, record = archive.on(first), trace.record_at_delay(archive.delay)
            # A standardised series has no ratios to share.
            if record is not None and known.floor == 0:
                self._firsts[at] = panel.spans[name].start + first
                self._units[at] = np.abs(known.truth[known.rows]).mean() or 1
                earlier = np.append(np.nan, known.truth[:-1])
                before[name] = np.where(np.isnan(trace.before), earlier, trace.before)
                estimate[name], multiple[name] = record, trace.multiple
                pending[name] = np.isin(np.arange(len(record)), archive.pending)
        self._estimate, self._before = (
            self._logs(panel.dense(each)) for each in (estimate, before)
        )
        self._multiple = np.nan_to_num(panel.dense(multiple), nan=1)
        self._is_pending = panel.dense(pending, fill=0) > 0
        self._recent = _moving_average(self._before)
        self._leads = _shared_leads(panel, traces)
        self._wanted, self._corrections = range(0), np.zeros((0, len(panel.names)))
        self._coefficients: np.ndarray | None = None

    def fit(self, snapshot: Snapshot, wanted: range, is_refit: bool) -> None:
        """Correct these rows of the calendar, from the errors known on this day.

        The shared weights are learned again when a region's own are, which `is_refit` says.
        """
        self._wanted, self._corrections = wanted, np.zeros((len(wanted), len(self._firsts)))
        # Until a region's first fit is made, its out-of-fold estimates do not exist.
        members = np.flatnonzero(self._firsts <= snapshot.row)
        rows = slice(max(min(wanted.stop - 1 - _MEMORY, wanted.start), 0), wanted.stop)
        if len(members) < 2:
            return
        estimate = self._estimate[rows, members]
        if snapshot.origin is not None:
            # Today's estimates rest on today's reports, so no earlier day may see them.
            estimate = np.where(self._is_pending[rows, members], np.nan, estimate)
        figures = snapshot.final_figures(snapshot.panel.names[at] for at in members)
        errors = _LOG(figures[rows, members] / self._units[members]) - estimate
        is_known = np.isfinite(errors)
        ages = np.arange(len(errors))[::-1, None]
        weights = is_known * 0.5 ** (ages / _HALF_LIFE) / self._multiple[rows, members] ** 2
        errors, is_active = np.where(is_known, errors, 0), is_known.any(axis=0)
        if is_active.sum() < 2:
            return
        noise = np.sqrt((weights * errors**2).sum(axis=0) / (weights.sum(axis=0) + 1e-12)) + 1e-6
        typical = np.median(noise[is_active])
        # Errors at high rates count most, and those of noisy regions least.
        weights *= np.exp(np.nan_to_num(estimate)) / (1 + _LOG.offset)
        weights *= (typical / np.maximum(noise, typical / 2)) ** 2
        weights /= np.maximum(np.abs(errors) / (_OUTLYING * noise), 1)
        moves = self._moves(estimate, (rows, members), is_active / noise)
        if is_refit or self._coefficients is None:
            sample = np.flatnonzero(is_active)[:: -(-is_active.sum() // _MOST_TRAINED)]
            known = moves[:, sample], self._leads[rows, members[sample]], errors[:, sample]
            self._coefficients = _shared_ridge(*known, weights[:, sample], typical)
        inputs = moves[-len(wanted) :], self._leads[wanted.start : wanted.stop, members]
        self._corrections[:, members] = np.dstack(inputs) @ self._coefficients

    def corrected(self, region: int, row: int, estimates: np.ndarray) -> np.ndarray:
        """Estimates moved by this region's correction for that row of the calendar."""
        if not (correction := self._corrections[row - self._wanted.start, region]):
            return estimates
        unit = self._units[region]
        moved = _LOG.undo(_LOG(estimates / unit) + correction) * unit
        # A correction that is learned at peaks must not swamp a small figure.
        return np.clip(moved, estimates / 2, estimates * 2)

    def _moves(
        self, estimate: np.ndarray, cells: tuple[slice, np.ndarray], trust: np.ndarray
    ) -> np.ndarray:
        """(periods, regions, inputs). `trust` is each region's weight in a mean of the others."""

        def others(values: np.ndarray) -> np.ndarray:
            weights, terms = np.isfinite(values) * trust, np.nan_to_num(values) * trust
            total = weights.sum(axis=1, keepdims=True) - weights
            return (terms.sum(axis=1, keepdims=True) - terms) / np.where(total > 0, total, np.nan)

        def earlier(values: np.ndarray) -> np.ndarray:
            return np.vstack([np.full(len(trust), np.nan), values[:-1]])

        before = self._before[cells]
        last_error = before - earlier(estimate)
        moves = [
            estimate - self._recent[cells],
            others(estimate - before),
            last_error,
            earlier(last_error),
            others(last_error),
            _LEVEL * (estimate - _LOG(np.ones(1))),
            others(estimate) - estimate,
        ]
        return np.nan_to_num(np.stack(moves, axis=-1, dtype=np.float32))

    def _logs(self, values: np.ndarray) -> np.ndarray:
        return _LOG(values / self._units)


def _shared_ridge(
    moves: np.ndarray, leads: np.ndarray, errors: np.ndarray, weights: np.ndarray, noise: float
) -> np.ndarray:
    """The coefficients of the moves and then of the leads. `noise` is a typical error's size."""
    roots = np.sqrt(weights[..., None]).astype(np.float32)
    moves, leads, y = moves * roots, leads * roots, (errors[..., None] * roots).astype(np.float32)
    query_penalty = _QUERY_PENALTY * _design_effect(leads, y) ** 2
    penalties = np.repeat([_PENALTY * noise**2, query_penalty], [moves.shape[2], leads.shape[2]])
    x = np.dstack([moves, leads]).reshape(y.size, -1)
    return np.linalg.solve(x.T @ x + np.diag(penalties), y.ravel() @ x)


def _design_effect(x: np.ndarray, y: np.ndarray) -> float:
    """How many times over the regions repeat each other's evidence, as they do when all have the
    same national queries: the ratio of the variance clustered by period to the plain one."""
    clustered, plain = np.square(y.mT @ x).sum(), np.vdot(np.vecdot(x, x), y**2)
    return max(float(clustered / (plain + 1e-12)), 1.0)


def _moving_average(values: np.ndarray) -> np.ndarray:
    """An exponential one down the rows, which passes over gaps."""
    average = values.copy()
    for row in range(1, len(values)):
        moved = average[row - 1] + _RECENT_RATE * np.nan_to_num(values[row] - average[row - 1])
        average[row] = np.where(np.isnan(moved), values[row], moved)
    return average


def _shared_leads(panel: Panel, traces: Mapping[str, Trace]) -> np.ndarray:
    """(periods, regions, queries). Queries are the same across regions when their names are."""
    leads = {name: trace.leads for name, trace in traces.items() if trace.leads}
    fullness = Counter[str]()
    for each in leads.values():
        fullness.update(dict(zip(each.names, each.weight.tolist(), strict=True)))
    shared = sorted(fullness, key=lambda query: (-fullness[query], query))[:_SHARED_QUERIES]
    places = {query: place for place, query in enumerate(shared)}
    result = np.zeros((len(panel.ends), len(panel.names), len(shared)), np.float32)
    for at, name in enumerate(panel.names):
        if name in leads:
            each = leads[name]
            own = [column for column, query in enumerate(each.names) if query in places]
            theirs = [places[each.names[column]] for column in own]
            result[panel.spans[name], at, theirs] = each.values[:, own]
    return result
