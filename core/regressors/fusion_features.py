"""What `fusion` reads: how the truth, the queries and the calendar have moved of late.

Queries are compared with themselves over the periods that have a usable official figure. So a
gap, a long delay and a slow drift in a query's volume need no rules of their own.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from core.data.table import PERIODS_PER_YEAR
from core.regressors.base import History
from core.regressors.transforms import Standard
from core.support.correlation import correlations_or_zero

# The weight of the newest period in a recent average, and the most it has in a yearly one.
_RECENT_RATE = 0.3
_YEARLY_RATE = 0.1
# In training means: what is added to the truth before its log, and where a query half saturates.
_TRUTH_OFFSET = 0.2
_QUERY_KNEE = 1.8
# The first guess gives up this share of the last figure's lead for the pool's, if there is a pool.
_FOLLOWING = 0.6
# A week's bump is a little wider than half a week, so that a holiday may move by some days.
_BUMP_DAYS = 4.5
# No query counts as more correlated than this, lest one near copy of the truth be the whole pool.
_HIGHEST_R = 0.98
# A moving average leaves out the periods that would have less than this weight together.
_FORGOTTEN = 0.01
# Search habits drift, so a period's weight halves in this time, but no sooner than a fit can bear.
_HALF_LIFE_YEARS = 2
_LEAST_HALF_LIFE = 100
# A period with no figure before it teaches next to nothing about changes.
_UNANCHORED_WEIGHT = 0.05
# In standard deviations: past this, an input made of queries or a signal grows only as a log.
_SOFT_LIMIT = 2.5


class Past:
    """Looks back from some rows, at the periods whose truth each may use.

    Zero stands for the periods before the first, so it suits a centred series.
    """

    def __init__(self, history: History, rows: np.ndarray) -> None:
        self._known = np.flatnonzero(np.isfinite(history.truth))
        self._counts = np.searchsorted(self._known, rows - history.delay, side="right")
        self._yearly_rate = min(1 / history.per_year, _YEARLY_RATE)
        self.newest_rows = np.append(-1, self._known)[self._counts]

    def last(self, series: np.ndarray, back: int = 0) -> np.ndarray:
        padded = np.concatenate([np.zeros_like(series[:1]), series[self._known]])
        return padded[np.maximum(self._counts - back, 0)]

    def recent(self, series: np.ndarray) -> np.ndarray:
        return self._average(series, _RECENT_RATE)

    def yearly(self, series: np.ndarray) -> np.ndarray:
        return self._average(series, self._yearly_rate)

    def _average(self, series: np.ndarray, rate: float) -> np.ndarray:
        """An exponential moving average, by doubling the span that each value sums."""
        reach = _reach(rate)
        first = max(self._counts.min(initial=len(self._known)) - reach + 1, 0)
        sums, span = series[self._known[max(first - 1, 0) : self._counts.max(initial=0)]], 1
        if not first:
            sums = np.concatenate([np.zeros_like(series[:1]), sums])
        while span < reach:
            sums[span:] += (1 - rate) ** span * sums[:-span]
            span *= 2
        return sums[self._counts - first] * (rate / (1 - (1 - rate) ** reach))


def _reach(rate: float) -> int:
    """How many periods a moving average spans: a power of two."""
    return 2 ** math.ceil(math.log2(math.log(_FORGOTTEN) / math.log(1 - rate)))


class Features(NamedTuple):
    """A row per period. A *step* is since the last figure, a *lead* is over the recent average."""

    last: np.ndarray
    """The log of the last figure."""
    guess: np.ndarray
    """A first guess at this period's log, for the regression to correct."""
    truth: np.ndarray
    pool: np.ndarray
    by_level: np.ndarray
    """Steps and leads times the pool's level: high rates move differently from low ones."""
    queries: np.ndarray
    """Every query's lead. Their steps are noisier, and would crowd the leads out."""
    season: np.ndarray
    closures: np.ndarray
    """The turn of the year and, in daily data, the weekday: when most surgeries close."""
    calendar: np.ndarray


@dataclass(frozen=True, eq=False)
class _Scale:
    """Multiples of the training mean, counted from `zero`."""

    zero: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, zero: np.ndarray) -> Self:
        unit = values.mean(axis=0) - zero
        return cls(zero, np.where(unit > 1e-12 * np.abs(zero), unit, 1.0))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        multiples = np.maximum(values, self.zero)
        multiples -= self.zero
        multiples *= 1 / self.unit
        return multiples


class FeatureMaker:
    """Turns a history into features, with scales and a pool learned from the training rows.

    The *pool* is one weighted sum of all the queries. It is dense where each is mostly zeros.
    """

    def __init__(self, history: History, rows: np.ndarray, weights: np.ndarray) -> None:
        truth, queries = history.truth[rows], history.queries[rows]
        self._truth_scale = _Scale.of(truth, np.minimum(truth.min(), 0))
        self._query_scale = _Scale.of(queries, queries.min(axis=0))
        self._truth_centre = 0.0
        self._truth_centre = self.logs(truth).mean()
        levels = saturated(self._query_scale(history.queries))
        self._query_centre = levels[rows].mean(axis=0)
        levels -= self._query_centre

        past, logs = Past(history, rows), self.logs(history.truth)
        leads, importance = levels[rows] - past.yearly(levels), weights * np.exp(past.last(logs))
        r = correlations_or_zero(leads, logs[rows] - past.yearly(logs), importance)
        shares = importance / importance.sum()
        spread = np.sqrt(np.maximum(shares @ leads**2 - (shares @ leads) ** 2, 0)) + 1e-9
        # Signal over noise would be r / (1 - r²). The cube mutes chance correlations as well.
        r = np.clip(r, 0, _HIGHEST_R)
        pool = r**3 / (1 - r**2) / spread
        if history.relevance is not None:
            pool *= np.sqrt(history.relevance)
        self._pool = pool * logs[rows].std() / Standard.of(levels[rows] @ pool).scale
        self.training = self._features(history, rows, levels, levels[rows])

    def logs(self, truth: np.ndarray) -> np.ndarray:
        return np.log(self._truth_scale(truth) + _TRUTH_OFFSET) - self._truth_centre

    def rates(self, logs: np.ndarray) -> np.ndarray:
        multiples = np.exp(logs + self._truth_centre) - _TRUTH_OFFSET
        return multiples * self._truth_scale.unit + self._truth_scale.zero

    def read(self, history: History, rows: np.ndarray, queries: np.ndarray) -> Features:
        """The features of `rows`, whose own query values are taken to be `queries`."""
        return self._features(history, rows, self._levels(history.queries), self._levels(queries))

    def _features(
        self, history: History, rows: np.ndarray, levels: np.ndarray, now: np.ndarray
    ) -> Features:
        past, logs = Past(history, rows), self.logs(history.truth)
        last = past.last(logs)
        step, lead = last - past.last(logs, 1), last - past.recent(logs)
        leads, pools = now - past.recent(levels), levels @ self._pool
        pool, pool_lead, pool_yearly = now @ self._pool, leads @ self._pool, past.yearly(pools)
        pool_step = pool - past.last(pools)

        # The last figure holds its own date's holiday effect, so only the difference counts.
        days = (history.ends - history.ends.astype("M8[Y]")).astype(int)
        calendar = _BUMPS[days[rows]] - _BUMPS[days[np.maximum(past.newest_rows, 0)]]
        closures = calendar[:, [-1, 0]]
        if history.per_year == PERIODS_PER_YEAR["daily"]:
            weekdays = np.eye(7)[history.ends.astype(int) % 7] - 1 / 7
            closures = np.hstack([closures, weekdays[rows] - past.last(weekdays)])
        return Features(
            last=last,
            guess=last + _FOLLOWING * (pool_lead - lead) * self._pool.any(),
            truth=np.column_stack([step, lead, last, last - past.yearly(logs)]),
            pool=np.column_stack([pool_step, pool_lead, pool, pool - pool_yearly]),
            by_level=np.column_stack([step, lead, pool_step, pool_lead]) * pool[:, None],
            queries=leads,
            season=_WAVES[days[rows]],
            closures=closures,
            calendar=calendar,
        )

    def _levels(self, queries: np.ndarray) -> np.ndarray:
        return saturated(self._query_scale(queries)) - self._query_centre


def row_weights(history: History, rows: np.ndarray, latest: int) -> np.ndarray:
    """Old periods count for less, and so do those whose last figure is older than usual."""
    half_life = max(_HALF_LIFE_YEARS * history.per_year, _LEAST_HALF_LIFE)
    newest = Past(history, rows).newest_rows
    freshness = np.where(newest < 0, _UNANCHORED_WEIGHT, history.delay / (rows - newest))
    return freshness * 0.5 ** ((latest - rows) / half_life)


def softened(values: np.ndarray) -> np.ndarray:
    """Standardised values, with the large ones reined in."""
    return _SOFT_LIMIT * np.arcsinh(values / _SOFT_LIMIT)


def saturated(multiples: np.ndarray) -> np.ndarray:
    """Multiples of a query's mean: like their log, but finite at zero and bounded in a spike."""
    return -1 / (multiples + _QUERY_KNEE)


def _calendar_tables() -> tuple[np.ndarray, np.ndarray]:
    """By day of the year: a narrow bump for each of 52 weeks, and two smooth annual waves."""
    turns = np.arange(366)[:, None] / 365.25
    distances = ((turns - np.arange(52) / 52 + 0.5) % 1 - 0.5) * 365.25
    waves = np.exp(2j * np.pi * turns * [1, 2]) / [1, 2]
    return np.exp(-0.5 * (distances / _BUMP_DAYS) ** 2), np.hstack([waves.real, waves.imag])


_BUMPS, _WAVES = _calendar_tables()
