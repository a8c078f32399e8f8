"""One region's own estimates, fold by fold, with all that their calibration will need."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from core.backtest.fitting import FittedFold
from core.backtest.leads import Leads
from core.backtest.results import Selection
from core.metrics import intervals
from core.metrics.intervals import LEVELS
from core.regressors.base import news_effect
from core.regressors.parts import Parts, parts_of
from core.selectors.guard import GuardAction, readings

_UPPER_SHARES = np.clip((intervals.LEVELS - 0.5) / 0.4, 0, 1)
# The outer tenth on each side moves all the way to its case, and the median stays.
_PULL = np.minimum(np.abs(LEVELS - 0.5) / 0.4, 1)


class Lags(NamedTuple):
    """How old a fit's newest inputs were. Only errors made with the same lags are comparable."""

    figures: int
    signals: tuple[tuple[str, int], ...]


@dataclass(frozen=True, eq=False)
class _Kind:
    """What is known of the errors with one set of lags. Arrays have a row per period."""

    made: np.ndarray
    """Whether the period was estimated with them."""
    held_out: np.ndarray
    """Each training period's estimate from the first fit that could hold it out."""
    settled: np.ndarray
    """Whether an interval has used the period's error, so that no later fit may supply one."""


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
    lags: dict[int, Lags] = field(default_factory=dict)
    """By row."""
    fitted_on: set[int] = field(default_factory=set)
    """The rows on whose day a fit was made."""
    kinds: dict[Lags, _Kind] = field(default_factory=dict)
    parts: Parts | None = None
    """Of the newest pending period's estimate."""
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
        fold, periods = fitted.fold, len(self.estimate)
        lags = Lags(fold.delay, tuple(fitted.signal_delays.items()))
        unused = _Kind(np.zeros(periods, bool), np.full(periods, np.nan), np.zeros(periods, bool))
        kind = self.kinds.setdefault(lags, unused)
        fresh = ~kind.settled[fold.training]
        kind.made[fold.rows] = kind.settled[known_by_end] = True
        kind.held_out[fold.training[fresh]] = fitted.bounded(fitted.fit.held_out)[fresh]
        self.fitted_on.add(fold.rows.start)
        self.lags |= dict.fromkeys(fold.rows, lags)
        self.delay[fold.rows], self.oldest[fold.rows] = fold.delay, fold.training[0]
        self.warnings.extend(fitted.warnings)
        if is_seasons_last:
            self.selections[fold.season] = Selection(fitted.columns, fitted.fit.weights)

    def add_estimates(self, fitted: FittedFold, run: range) -> None:
        rows = np.array(run)
        self.estimate[rows] = fitted.estimates(rows)
        self.multiple[rows] = fitted.error_multiples(rows)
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
        if run.stop == len(self.estimate) and np.isnan(fitted.known.dataset.truth[-1]):
            self._add_parts(fitted, run[-1])

    def _add_parts(self, fitted: FittedFold, row: int) -> None:
        """What a period's own incomplete figure says is counted with the last figure."""
        parts = parts_of(fitted.fit, fitted.history, row)
        rest = self.estimate[row] - parts.total if row in fitted.filled else 0.0
        self.parts = replace(parts, last_figure=parts.last_figure + rest)

    def record(self, lags: Lags, estimates: np.ndarray) -> np.ndarray:
        """The `estimates` that were made with these lags, and out-of-fold ones elsewhere."""
        kind = self.kinds[lags]
        return np.where(kind.made, estimates, kind.held_out)

    def record_at_delay(self, delay: int) -> np.ndarray | None:
        """The same for the figures' delay alone, however late the signals were."""
        first = next((kind for lags, kind in self.kinds.items() if lags.figures == delay), None)
        return np.where(self.delay == delay, self.estimate, first.held_out) if first else None


def quantile_shifts(fitted: FittedFold, rows: np.ndarray) -> np.ndarray:
    """(rows, levels): down to the estimate if a rise is a spike, and up to that if it is real."""
    doubted = [action for action in fitted.guard_actions if action.doubt and action.row in rows]
    if not doubted:
        return np.zeros((len(rows), len(LEVELS)))
    cases = [fitted.estimates(rows)]
    for queries in readings(fitted.history.queries, fitted.columns, doubted):
        case = replace(fitted, history=replace(fitted.history, queries=queries))
        cases.append(case.estimates(rows))
    shifts = (np.array(cases) - cases[0])[:, :, None]
    return np.where(LEVELS < 0.5, shifts.min(axis=0), shifts.max(axis=0)) * _PULL
