"""The model of the periods ahead, which all regions and horizons share.

The built-in prior gives each forecast's quantiles. Regressions learned from the target's own
seasons, from US flu, from a related series and from each signal move its median, and the errors
that are left set its spread.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from core.data.table import DAY
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER
from core.outlook.corrections import LEARNED_STEPS, MOST_EXAMPLES, Examples, Guesses
from core.outlook.observations import Observations
from core.outlook.predictors import Predictors, Tasks, scaled
from core.outlook.prior import built_in
from core.outlook.signal_fit import SignalFit, relevance
from core.outlook.sources import HEMISPHERES, sources
from core.outlook.weekdays import WEEK, Weekdays, in_weeks

_SEASONS_PRECISION, _SIGNAL_PRECISION = 7.0, 1.0
"""How firmly the expected weights are held. One season says little of the next."""
_SPREADS, _USUAL_SPREAD, _SPREAD_DOUBT = np.linspace(-0.7, 1, 18), 0.12, 0.15
"""In logs: the factors that the prior's spread may need, and their mean and standard deviation
before any evidence. Real series surprise it more than simulated ones do."""
_SPREAD_EVIDENCE = 4
"""The learning rate of the Gibbs posterior."""
_NARROWED = 0.3
"""In logs: how much less it needs when fully informed, by a calendar or by signals."""
_CARRIED = 1.2
"""An error in the newest value is carried into every later period, and grows as a trend."""


@dataclass(frozen=True, eq=False)
class PooledModel:
    coefficients: Mapping[float, np.ndarray]
    """For `Guesses.terms`, by the shift of its calendar: the weighted sum of all the sources'."""
    replaced: float
    """The share of the prior's median that direct forecasts take the place of."""
    signals: Mapping[str, SignalFit]
    spread: float
    """What the prior's spread is multiplied by."""
    weights: Mapping[str, float]
    """The share of each source's correction, and of each signal's, that is used."""

    @classmethod
    def fit(
        cls, observed: Observations, related: Observations | None = None, nowcast: int = 0
    ) -> Self:
        """From final figures. `predict` will see the target run `nowcast` periods further."""
        observed, prior = observed.above_floor(), built_in()
        if observed.frequency == "daily":
            observed = in_weeks(observed, int(observed.newest.max()))
            nowcast = round(nowcast / WEEK)
        target, signals = _predictors(observed)
        own = Examples.of(prior, target, MOST_EXAMPLES)
        terms = {shift: own.guesses.terms(shift) for shift in HEMISPHERES}

        found = sources(prior, observed, own, terms[0], signals, related)
        corrections = np.column_stack(
            [
                own.out_of_fold(terms[each.shift], each.coefficients)
                - each.is_direct * own.guesses.median
                for each in found
            ]
        )
        expected = np.array([each.expected for each in found])
        shares, own = own.stacked(corrections, expected, _SEASONS_PRECISION)
        coefficients = {shift: np.zeros(each.shape[1]) for shift, each in terms.items()}
        weights, replaced = {each.name: 0.0 for each in found}, 0.0
        for each, share in zip(found, shares.tolist(), strict=True):
            coefficients[each.shift] += share * each.coefficients[-1]
            weights[each.name] += share
            replaced += share * each.is_direct

        fits, news_weights, own = _weighed_signals(own, signals, nowcast)
        spread = _spread(own, min(replaced + sum(news_weights.values()), 1))
        return cls(coefficients, replaced, fits, spread, weights | news_weights)

    def predict(
        self, observed: Observations, steps: int, newest_bounds: np.ndarray | None = None
    ) -> np.ndarray:
        """(regions, steps, levels), from the period after each region's own newest value.

        `newest_bounds` is (regions, 2): the 90% interval of that value.
        """
        newest = observed.target[observed.newest, np.arange(observed.target.shape[1])]
        doubt = np.zeros((len(newest), 2))
        if newest_bounds is not None:
            doubt = np.nan_to_num(newest_bounds - newest[:, None])
        forecast = self._by_day if observed.frequency == "daily" else self._by_period
        return forecast(observed.above_floor(), steps, doubt) + observed.floor[:, None, None]

    def _by_period(self, observed: Observations, steps: int, doubt: np.ndarray) -> np.ndarray:
        target, signals = _predictors(observed)
        regions, ahead = np.indices((len(doubt), steps)).reshape(2, -1)
        tasks = Tasks(observed.newest[regions], regions, ahead + 1)
        guesses = Guesses.of(built_in(), target, tasks)

        # Past the furthest distance that was learned, the correction stays as it was there.
        learned = tasks.where(tasks.steps <= LEARNED_STEPS[-1])
        near = Guesses.of(built_in(), target, learned)
        correction = sum(near.terms(shift) @ each for shift, each in self.coefficients.items())
        correction -= self.replaced * near.median
        for name, fit in self.signals.items():
            correction += self.weights[name] * fit.correction(built_in(), near, signals[name])
        moved = (correction * learned.reach).reshape(len(doubt), -1)
        moved = moved[regions, np.minimum(ahead, moved.shape[1] - 1)] / tasks.reach

        offsets = self.spread * (guesses.quantiles - guesses.median[:, None])
        bounds = target.figures[tasks.origins][:, None] + doubt[regions]
        carried = _CARRIED * np.diff(scaled(bounds, target.peak[tasks.origins][:, None]))
        width = (offsets[:, [UPPER]] - offsets[:, [LOWER]]) * tasks.reach[:, None]
        changes = (guesses.median + moved)[:, None] + offsets * np.hypot(1, carried / width)
        return target.figures_after(tasks, changes).reshape(len(doubt), steps, -1)

    def _by_day(self, daily: Observations, steps: int, doubt: np.ndarray) -> np.ndarray:
        """Each day's mean lies between those of the weeks around it, and it has its own noise."""
        weekly, weekdays = in_weeks(daily, int(daily.newest.max())), Weekdays.of(daily.target)
        regions, days = np.arange(len(doubt))[:, None], np.arange(1, steps + 1)
        into_week = (daily.ends[daily.newest] - weekly.ends[weekly.newest]) / DAY + WEEK // 2
        weeks, share = np.divmod(np.maximum(into_week[:, None] + days, 0) / WEEK, 1)
        weeks, share = weeks.astype(int), share[..., None]

        ahead = self._by_period(weekly, int(weeks.max()) + 1, doubt)
        start = np.nan_to_num(weekly.target[weekly.newest[:, None], regions, None])
        sums = np.concatenate([start + np.zeros_like(ahead[:, :1]), ahead], axis=1)
        means = ((1 - share) * sums[regions, weeks] + share * sums[regions, weeks + 1]) / WEEK
        shares = weekdays.shares[(daily.newest[:, None] + days) % WEEK, regions, None]
        median = means[..., [MEDIAN]]
        noise = weekdays.noise[:, None, None] * np.sqrt(median / np.maximum(shares, 1e-9))
        offsets = np.sign(LEVELS - 0.5) * np.hypot(means - median, noise * ndtri(LEVELS))
        return np.maximum(median + offsets, 0) * shares


def _predictors(observed: Observations) -> tuple[Predictors, dict[str, Predictors]]:
    """Those of the target, and of each signal that has any value."""
    signals = {
        name: Predictors.of(values, observed.years, observed.per_year)
        for name, values in observed.signals.items()
        if np.isfinite(values).any()
    }
    return Predictors.of(observed.target, observed.years, observed.per_year), signals


def _weighed_signals(
    own: Examples, signals: Mapping[str, Predictors], nowcast: int
) -> tuple[dict[str, SignalFit], dict[str, float], Examples]:
    """Each signal's fit and its weight, and the examples with the errors that are left."""
    if not signals:
        return {}, {}, own
    fits, columns = {}, []
    for name, signal in signals.items():
        fits[name], out_of_fold = SignalFit.of(built_in(), own, signal, nowcast)
        columns.append(out_of_fold)
    # Relevance counts half in a correction's size and half in its expected weight, so that a
    # useless signal can neither win a large weight by luck nor dilute a useful one.
    relevant = np.sqrt([relevance(each, own.guesses.predictors) for each in signals.values()])
    shares, own = own.stacked(np.column_stack(columns) * relevant, relevant, _SIGNAL_PRECISION)
    return fits, dict(zip(signals, (shares * relevant).tolist(), strict=True)), own


def _spread(examples: Examples, informed: float) -> float:
    """The factor on the prior's spread: a Gibbs posterior's mean, under the pinball loss."""
    guesses = examples.guesses
    offsets = (guesses.quantiles - guesses.median[:, None]) / examples.scale[:, None]
    errors, losses = (examples.errors / examples.scale)[:, None], []
    for log in _SPREADS:
        misses = errors - np.exp(log) * offsets
        losses.append(examples.evidence @ (misses * (LEVELS - (misses < 0))).mean(axis=1))
    surprise = (_SPREADS - _USUAL_SPREAD + _NARROWED * informed) / _SPREAD_DOUBT
    belief = -_SPREAD_EVIDENCE * np.array(losses) - 0.5 * surprise**2
    return float(np.exp(np.average(_SPREADS, weights=np.exp(belief - belief.max()))))
