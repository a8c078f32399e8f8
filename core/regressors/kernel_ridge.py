"""The default model: kernel ridge regression of the log rate on drift-free queries and the date.

Two periods are expected to have like rates if their queries are alike, if they fall at the same
time of year, or if they are close in time. It is the mean of a Gaussian process whose parameters
are fixed, so one linear solve fits it. `python -m benchmarks.parts` measures each part.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.regressors.base import History, Model
from core.regressors.drift import DriftFeatures, explained
from core.regressors.records import Excess
from core.regressors.transforms import Log, Standard, share_out
from core.regressors.validation import huber_weights, year_folds
from core.support.correlation import correlations_or_zero

YEARS, MOST_PERIODS = 10, 530
"""Older years add little, and the solve is cubic in the periods. Daily data is thinned."""
MOST_QUERIES = 500
"""More add little but time, and a concept edit must show at once."""
FAVOUR_POWER = 2
"""A query counts in the distance between periods by this power of its correlation."""
SHRINKAGE = 0.25
"""A fully relevant query's correlation is moved this share of the way to the best one's."""
LAST_WEEK = 0.6
"""How much last week's queries count beside this week's. People search before they see a doctor."""
NOISE, LEAST_UNEXPLAINED = 0.8, 0.01
"""The noise variance over the share that the pooled queries leave unexplained, so that weak
queries are fitted more smoothly. Variances are in units of the log rate's."""
QUERY_VARIANCE, QUERY_LENGTH = 4.0, 6.0
"""Periods are one or two units apart, so this Matérn 3/2 kernel is a gently bending plane."""
MEAN_VARIANCE = 10.0
"""Large, to leave the intercept free."""
LEVEL_VARIANCE, LEVEL_YEARS = 0.06, 3.0
"""The slow change in how much illness a search stands for. It is shared by periods with like
queries, so what was learned in a summer says little of the next peak."""
SEASON_VARIANCE, SEASON_YEARS = 0.55, 0.07
"""What recurs within a few weeks of the same date, such as a holiday's dip in consultations. Like
the noise it grows with what the queries leave, so useless ones give way to the seasonal average."""
WEEKDAY_VARIANCE = 0.3
"""Daily figures can halve at weekends. In weekly ones this only adds to the intercept."""
OUTLIER_POWER = 1.5
"""Above Huber's 1, so that a pandemic or a scare counts for less than an ordinary error does."""
SIDE_YEARS, SIDE_QUERIES = 3, 100
"""The ill and the worried side each learn from this much, so that they cost little."""
LEAST_ILL_SHARE = 0.05
"""Of the queries' say in the fit. Less than this is too little for the ill side to go by."""
USUAL_GAP, DOUBT_YEARS = 2.2, 2
"""A gap between the sides is usual up to this many times the median one out of fold. That is
doubled with `DOUBT_YEARS` of training, since a short history has shown few kinds of season."""
SCARE_QUANTILE = 0.75
"""No estimate is held below this quantile of the rates. Down there the sides often part."""
NEWS_YEARS = 0.5
"""News fades. A gap that has lasted for most of this time is a new kind of epidemic, as in 2009."""
SLOPE_POINTS = 64
"""Slopes are averaged over this many periods, or steps on the way to one."""
_DAYS = 365.25
_NEAR = 1e-4
"""A point that is this close to another is the same, and has no direction from it."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """From drift-free logs to the points between which distance is measured."""

    excess: Excess
    standard: Standard
    favour: np.ndarray
    week: int
    """The periods in a week, and at least one."""

    @classmethod
    def of(
        cls,
        logs: np.ndarray,
        rows: np.ndarray,
        target: np.ndarray,
        per_year: float,
        relevance: np.ndarray | None,
    ) -> Self:
        r = np.abs(correlations_or_zero(logs[rows], target))
        prior = 1.0 if relevance is None else relevance
        if relevance is not None:
            r += SHRINKAGE * relevance * (r.max() - r)
        favour = prior * r**FAVOUR_POWER
        favour /= np.linalg.norm(favour) or 1
        week = max(1, round(7 * per_year / _DAYS))
        return cls(Excess.of(logs[rows], target, prior), Standard.of(logs[rows]), favour, week)

    def __call__(self, logs: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points of these rows, and the excess that was taken out of each."""
        before = np.maximum(np.arange(len(logs)) - self.week, 0)
        excess = self.excess(logs, before)
        now, earlier = (
            self.standard(logs[at] - excess[at, None]) * self.favour for at in (rows, before[rows])
        )
        return np.hstack([now, LAST_WEEK * earlier]), excess[rows]

    def by_query(self, values: np.ndarray) -> np.ndarray:
        """Adds up the two coordinates that each query has in a point."""
        return values.reshape(2, -1).sum(axis=0)


@dataclass(frozen=True, eq=False)
class KernelFit:
    features: DriftFeatures
    inputs: Inputs
    log: Log
    target: Standard
    points: np.ndarray
    days: np.ndarray
    """With `points`: the periods that it learned from."""
    unexplained: float
    """The share of the log rate's variance that the pooled queries leave."""
    duals: np.ndarray
    held_out: np.ndarray
    warnings: tuple[str, ...] = ()

    @cached_property
    def weights(self) -> np.ndarray:
        """The mean slope over evenly spread training periods, for a rise that lasts."""
        spread = self.points[:: -(-len(self.points) // SLOPE_POINTS)]
        slope = self._mean_slope(spread, self.days[-1])
        rise = np.outer([1, LAST_WEEK], self.inputs.favour).ravel()
        return self.inputs.by_query(slope * rise) * np.exp(self.target.mean)

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self.log.undo(self.log_rates(self.features(history), history, rows))

    def log_rates(self, logs: np.ndarray, history: History, rows: np.ndarray) -> np.ndarray:
        """The estimates as logs, given its queries' features."""
        points, excess = self.inputs(logs, rows)
        return self._logs(points, history.ends[rows]) + excess

    def contributions(self, history: History, row: int) -> np.ndarray:
        """Integrated gradients from the training means, and each query's share of any excess."""
        (point,), excess = self.inputs(self.features(history), np.array([row]))
        way = np.outer((np.arange(SLOPE_POINTS) + 0.5) / SLOPE_POINTS, point)
        parts = self.inputs.by_query(self._mean_slope(way, history.ends[row].astype(int)) * point)
        base = self._logs(np.zeros((1, len(point))), history.ends[[row]])[0]
        return share_out(parts + excess * self.inputs.excess.shares, base, self.log.undo)

    def _logs(self, points: np.ndarray, ends: np.ndarray) -> np.ndarray:
        covariance = _covariance(points, ends.astype(int), self.points, self.days, self.unexplained)
        return self.target.undo(covariance @ self.duals)

    def _mean_slope(self, points: np.ndarray, day: int) -> np.ndarray:
        """The gradient of the log rate on this day, averaged over `points`."""
        distances = _distances(points, self.points)
        level = _level(np.abs(self.days - day), self.unexplained) / np.maximum(distances, _NEAR)
        pulls = (QUERY_VARIANCE + level) * np.exp(-distances) * self.duals
        slope = pulls.sum(axis=0) @ self.points - pulls.sum(axis=1) @ points
        return slope * 3 / QUERY_LENGTH**2 * self.target.scale / len(points)


@dataclass(frozen=True, eq=False)
class NewsAwareFit:
    """A fit that is held down while the worried search far more than the ill do.

    Each side's queries give an estimate of their own. What the gap between the two has beyond its
    usual size is put down to news, and taken off by the worried side's share in the whole fit.
    """

    whole: KernelFit
    sides: list[tuple[np.ndarray, KernelFit]]
    """The ill side's columns and fit, then the worried side's."""
    is_worried: np.ndarray
    usual_gap: float
    least_held: np.ndarray
    warnings: tuple[str, ...] = ()

    @property
    def weights(self) -> np.ndarray:
        return self.whole.weights

    @property
    def held_out(self) -> np.ndarray:
        return self.whole.held_out

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self._with_and_without_news(history, rows)[1]

    def news_effect(self, history: History, rows: np.ndarray) -> np.ndarray:
        plain, held = self._with_and_without_news(history, rows)
        return np.divide(plain - held, plain, out=np.zeros(len(rows)), where=held > 0)

    def contributions(self, history: History, row: int) -> np.ndarray:
        """What was taken off comes from the worried side's queries, each by its part."""
        parts = self.whole.contributions(history, row)
        plain, held = self._with_and_without_news(history, np.array([row]))
        blame = np.maximum(parts, 0) * self.is_worried
        return parts - (plain - held) * blame / (blame.sum() or 1)

    def _with_and_without_news(
        self, history: History, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        logs, log = self.whole.features(history), self.whole.log
        plain = self.whole.log_rates(logs, history, rows)
        memory = max(round(NEWS_YEARS * history.per_year), 3)
        span = np.arange(rows.min() - memory + 1, rows.max() + 1).clip(0)
        ill, worried = (fit.log_rates(logs[:, at], history, span) for at, fit in self.sides)
        gaps, now = sliding_window_view(worried - ill, memory), rows - rows.min()
        sudden = gaps[now, -1] - np.median(gaps[now], axis=1).clip(0)
        news = (self.whole.inputs.favour**2 @ self.is_worried) * (sudden - self.usual_gap)
        lowest = np.maximum(ill[memory - 1 + now], log(self.least_held))
        news = np.minimum(news, plain - lowest).clip(0)
        return log.undo(plain), log.undo(plain - news)


def fit_kernel_ridge(history: History, rows: np.ndarray) -> KernelFit | NewsAwareFit:
    recent = rows[rows > rows[-1] - YEARS * history.per_year]
    features, logs = DriftFeatures.of(history, recent)
    log = Log.of(history.truth[recent])
    fit = partial(_fit, history, rows, features, log)
    if history.relevance is None or history.worried is None:
        return fit(logs, recent, history.relevance)

    # The less the queries explain, the more their meaning must say which of them to trust.
    doubt = np.cbrt(1 - explained(logs[recent], log(history.truth[recent])))
    relevance = history.relevance * (1 - doubt * history.worried)
    whole, on_topic = fit(logs, recent, relevance), history.relevance >= 0.5
    favour = whole.inputs.favour
    is_worried = _worried_side(history.worried, favour**2 * on_topic)
    if not (on_topic & is_worried).any():
        return whole

    latest, order = recent[-round(SIDE_YEARS * history.per_year) :], np.argsort(-favour)
    columns = (order[side[order]][:SIDE_QUERIES] for side in (~is_worried, is_worried))
    sides = [(at, fit(logs[:, at], latest, relevance[at])) for at in columns]
    ill, worried = (log(side.held_out) for _, side in sides)
    years = (np.ptp(recent) + 1) / history.per_year
    usual_gap = USUAL_GAP * np.nanmedian(np.abs(worried - ill)) * (1 + DOUBT_YEARS / years)
    least_held = np.quantile(history.truth[recent], SCARE_QUANTILE)
    return NewsAwareFit(whole, sides, is_worried, usual_gap, least_held)


def _worried_side(worried: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """All but the least worried queries that have enough of a say to be gone by."""
    order = np.argsort(worried)
    enough = np.cumsum(shares[order]) >= LEAST_ILL_SHARE * shares.sum()
    return worried > worried[order[enough.argmax()]]


def _fit(
    history: History,
    rows: np.ndarray,
    features: DriftFeatures,
    log: Log,
    logs: np.ndarray,
    recent: np.ndarray,
    relevance: np.ndarray | None,
) -> KernelFit:
    """It learns from `recent`, which are the last of the training `rows`."""
    rates = log(history.truth[recent])
    inputs = Inputs.of(logs, recent, rates, history.per_year, relevance)
    pool = inputs.standard(logs[recent]) @ inputs.excess.shares
    unexplained = max(1 - explained(pool[:, None], rates), LEAST_UNEXPLAINED)

    used = _thinned(recent)
    (points, excess), days = inputs(logs, used), history.ends[used].astype(int)
    rates = log(history.truth[used]) - excess
    target = Standard.of(rates)
    covariance = _covariance(points, days, points, days, unexplained)
    folds = year_folds(used, history.per_year)
    duals, errors = _solve(covariance, target(rates), NOISE * unexplained, folds)

    held_out = np.full(len(rows), np.nan)
    held_out[np.searchsorted(rows, used)] = log.undo(rates + excess - errors * target.scale)
    return KernelFit(features, inputs, log, target, points, days, unexplained, duals, held_out)


def _thinned(rows: np.ndarray) -> np.ndarray:
    """At most `MOST_PERIODS`, evenly spread. The step visits every day of the week."""
    step = -(-len(rows) // MOST_PERIODS)
    return rows[:: -(step + (step % 7 == 0))][::-1]


def _solve(
    covariance: np.ndarray, target: np.ndarray, noise: float, folds: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each period's dual weight, and its error had its fold been left out.

    The weights come from a second pass, in which periods with large errors have more noise.
    """
    precision = np.linalg.inv(covariance + noise * np.eye(len(target)))
    duals, errors = precision @ target, np.empty(len(target))
    for held in folds:
        errors[held] = np.linalg.solve(precision[np.ix_(held, held)], duals[held])
    noises = noise / huber_weights(errors) ** OUTLIER_POWER
    return np.linalg.solve(covariance + np.diag(noises), target), errors


def _covariance(
    points: np.ndarray,
    days: np.ndarray,
    others: np.ndarray,
    other_days: np.ndarray,
    unexplained: float,
) -> np.ndarray:
    apart = np.abs(days[:, None] - other_days)
    gaps = np.arange(apart.max(initial=0) + 1)
    from_anniversary = np.abs(np.sin(np.pi * gaps / _DAYS)) / np.pi
    by_date = (
        MEAN_VARIANCE
        + SEASON_VARIANCE * unexplained * np.exp(-from_anniversary / SEASON_YEARS)
        + WEEKDAY_VARIANCE * (gaps % 7 == 0)
    )
    distances, level = _distances(points, others), _level(gaps, unexplained)[apart]
    return (QUERY_VARIANCE * (1 + distances) + level) * np.exp(-distances) + by_date[apart]


def _level(gaps: np.ndarray, unexplained: float) -> np.ndarray:
    """It is held to what the queries leave, so that it takes no trend from them."""
    return min(LEVEL_VARIANCE, unexplained) * np.exp(-gaps / _DAYS / LEVEL_YEARS)


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Scaled as the Matérn 3/2 kernel takes them."""
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * (points @ others.T)
    return np.sqrt(np.maximum(squares, 0)) * (np.sqrt(3) / QUERY_LENGTH)


KERNEL_RIDGE = Model(
    "kernel ridge regression on drift-free queries and the date",
    fit_kernel_ridge,
    most_queries=MOST_QUERIES,
    weighs_relevance=True,
)
