"""A backtest's estimates before they get their intervals, and the step that adds those."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from core.backtest.fitting import FittedFold
from core.backtest.known import Archive, Known
from core.backtest.leads import Leads
from core.backtest.results import Backtest, Selection
from core.backtest.widening import quantile_shifts
from core.data.table import PERIODS_PER_YEAR
from core.metrics import intervals
from core.regressors.base import news_effect
from core.regressors.filling import LOG_OFFSET
from core.regressors.transforms import Log, one_case
from core.selectors.guard import GuardAction

# However far from the last figure, this share of a period's error is its own: the queries' noise.
_LEAST_OWN_SHARE = 0.5
_UPPER_SHARES = np.clip((intervals.LEVELS - 0.5) / 0.4, 0, 1)


@dataclass(eq=False)
class Trace:
    """Arrays have a row per period, NaN where not estimated. A backtest fills them in turn."""

    estimate: np.ndarray
    before: np.ndarray
    """The period before, as the model read it on the same day; NaN if it did not."""
    multiple: np.ndarray
    """How many times the fit's usual error each estimate's is expected to be."""
    delay: np.ndarray
    oldest: np.ndarray
    """The first period that each estimate's fit learned from."""
    shifts: np.ndarray
    """What is added to each quantile, where a query's rise is in doubt."""
    news_effect: np.ndarray
    """The share that was taken off each estimate for a media scare."""
    held_out: dict[int, np.ndarray] = field(default_factory=dict)
    """By delay: each training period's estimate from the first fit that could hold it out."""
    settled: dict[int, np.ndarray] = field(default_factory=dict)
    """By delay: the periods whose errors an interval has used, so no later fit may supply one."""
    selections: dict[str, Selection] = field(default_factory=dict)
    drivers: dict[int, Selection] = field(default_factory=dict)
    guard_actions: list[GuardAction] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    leads: Leads | None = None
    """Kept only for regions that learn from each other."""

    @classmethod
    def empty(cls, periods: int) -> Self:
        estimate, before, multiple = np.full((3, periods), np.nan)
        delay, oldest = np.zeros((2, periods), dtype=int)
        shifts = np.zeros((periods, len(intervals.LEVELS)))
        return cls(estimate, before, multiple, delay, oldest, shifts, np.zeros(periods))

    def add_fit(self, fitted: FittedFold, is_seasons_last: bool, known_by_end: np.ndarray) -> None:
        """`known_by_end` are the periods that have a figure on the day of its last estimate."""
        fold = fitted.fold
        held_out = self.held_out.setdefault(fold.delay, np.full(len(self.estimate), np.nan))
        settled = self.settled.setdefault(fold.delay, np.zeros(len(self.estimate), dtype=bool))
        fresh = ~settled[fold.training]
        settled[known_by_end] = True
        held_out[fold.training[fresh]] = fitted.bounded(fitted.fit.held_out)[fresh]
        self.delay[fold.rows], self.oldest[fold.rows] = fold.delay, fold.training[0]
        self.warnings.extend(fitted.warnings)
        if is_seasons_last:
            self.selections[fold.season] = Selection(fitted.columns, fitted.fit.weights)

    def add_estimates(self, fitted: FittedFold, run: range) -> None:
        rows = np.array(run)
        self.estimate[rows], self.multiple[rows] = (
            fitted.estimates(rows),
            fitted.error_multiples(rows),
        )
        if fitted.study.regions and fitted.model.learns_from_regions and len(fitted.columns):
            self.leads = self.leads or Leads.of(fitted, len(self.estimate))
            self.leads.add(fitted, rows)
        self.news_effect[rows] = news_effect(fitted.fit, fitted.history, rows)
        # A scare may be an epidemic after all, so the upper bound has back what was taken off.
        taken_off = self.estimate[rows] * self.news_effect[rows] / (1 - self.news_effect[rows])
        self.shifts[rows] = quantile_shifts(fitted, rows) + np.outer(taken_off, _UPPER_SHARES)
        if fitted.model.uses_truth and fitted.fold.delay == 1:
            self.before[rows] = fitted.history.truth[rows - 1]
        self.guard_actions.extend(action for action in fitted.guard_actions if action.row in run)

    def record(self, delay: int) -> np.ndarray:
        """The estimates made at this delay, with held-out ones for the periods that got none."""
        made = np.isfinite(self.estimate) & (self.delay == delay)
        return np.where(made, self.estimate, self.held_out[delay])


def with_intervals(trace: Trace, archive: Archive) -> Backtest:
    """Each period's quantiles are calibrated on the errors that were known on its own day."""
    periods, per_year = len(trace.estimate), PERIODS_PER_YEAR[archive.dataset.frequency]
    quantiles, p_rise = np.full((periods, len(intervals.LEVELS)), np.nan), np.full(periods, np.nan)
    estimate = trace.estimate.copy()
    records = {delay: trace.record(delay) for delay in trace.held_out}
    for row in np.flatnonzero(np.isfinite(trace.estimate)).tolist():
        known, delay = archive.on(row), trace.delay[row]
        truth = known.only(known.rows[known.rows >= trace.oldest[row]])[: known.rows[-1] + 1]
        multiples = np.where(trace.delay == delay, np.nan_to_num(trace.multiple, nan=1), 1)
        past = _rescaled(truth, records[delay][: len(truth)], trace.multiple[row] / multiples)
        distance = row - known.newest()
        (found,) = intervals.quantiles(truth, past, trace.estimate[[row]], per_year, distance)
        quantiles[row] = np.clip(found + trace.shifts[row], known.floor, known.ceiling)
        if row in archive.pending:
            quantiles[[row]] = archive.weighed(quantiles[[row]], archive.dataset.ends[[row]])
            estimate[row] = quantiles[row, intervals.MEDIAN]
        p_rise[row] = _chance_of_rise(trace, row, quantiles[row], known)
    return Backtest(
        estimate,
        quantiles,
        p_rise,
        trace.selections,
        trace.drivers,
        tuple(trace.guard_actions),
        tuple(dict.fromkeys(trace.warnings)),
    )


def _rescaled(truth: np.ndarray, estimates: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The estimates with their errors multiplied, to make them like the one to come."""
    if (factors[: len(truth)] == 1).all():
        return estimates
    logs = Log.of(truth, LOG_OFFSET)
    return logs.undo(logs(truth) + factors[: len(truth)] * (logs(estimates) - logs(truth)))


def _chance_of_rise(trace: Trace, row: int, quantiles: np.ndarray, known: Known) -> float:
    """The error that a period shares with the one before has no bearing on the change."""
    estimate, before, own_share = trace.estimate[row], trace.before[row], 1.0
    if np.isnan(before):
        before = known.truth[row - 1]
    if np.isnan(before):
        before = trace.estimate[row - 1]
        own_share = max(1 / np.sqrt(max(row - known.newest(), 1)), _LEAST_OWN_SHARE)
    changes = estimate - before + (quantiles - estimate) * own_share / max(trace.multiple[row], 1)
    # Small counts often stay as they are, and that is no rise.
    return intervals.chance_above(changes, one_case(known.truth[known.rows]) / 2)
