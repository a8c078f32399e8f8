"""The season ahead: joint paths to its end, and what they say of its peak."""

import datetime as dt
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from core.data.dates.periods import period_ends
from core.data.dates.seasons import off_season, season_years
from core.metrics.intervals import LEVELS, LOWER, UPPER, weighted_interval_score
from core.outlook.observations import Observations, harmonics, interpolated, ratio
from core.outlook.predictors import typical_figures

SAMPLES = 400
_FIXED_WINDOW = 0.25
"""In years: how far ahead a series with no single season is followed."""
_LEAST_YEARS, _LEAST_YEARLY_SHARE = 1.5, 0.25
"""A yearly cycle is believed when it spans this long and explains this share of the variance."""
_MOST_SECOND_PEAK = 0.25
"""As a share of the usual year's range: a second peak that stands out more is another season."""
_MEMORY_GROWTH = 0.15
"""Errors k weeks apart correlate as exp(-k / their memory) * (their horizons' ratio) ** this."""
_LAG_WEEKS, _MEMORY_MULTIPLE, _MEMORY_WEEKS = 8, 3, (10, 200)
"""Errors last this many times as long as the series' own anomalies, within these limits."""


class PeakScore(NamedTuple):
    size_wis: float
    size_coverage: float
    """Whether, or how often, the 90% range held the peak's size."""
    near_peak_week: float
    """The chance that was given to the peak's period and the two beside it."""


@dataclass(frozen=True, eq=False)
class Season:
    """One region's. The peak is that of the whole season, with the figures already reported."""

    ends: np.ndarray
    """The periods of `paths`, from the first with no complete figure."""
    paths: np.ndarray
    """(samples, periods), in the truth's units. Each row is one way that the season may go."""
    peak_week: dict[dt.date, float]
    """The chance that the peak is in each period, by its last day, oldest first. They sum to 1."""
    peak_size: dict[float, float]
    """The peak's quantiles, at the hubs' 23 levels."""
    p_peaked: float
    """The chance that no later figure will be above the season's highest so far."""
    p_high: float | None
    """The chance that the peak is 'high' or above. None if too few seasons define that level."""
    is_fixed_window: bool
    """Whether the series has no single yearly season, so that the paths run a fixed distance and
    the peak is the highest figure from the newest one on."""

    def score(self, final: np.ndarray) -> PeakScore:
        """Against the final figures of the periods in `peak_week`."""
        at, sizes = int(np.nanargmax(final)), np.array(list(self.peak_size.values()))
        return PeakScore(
            weighted_interval_score(final[[at]], sizes[None]),
            float(sizes[LOWER] <= final[at] <= sizes[UPPER]),
            sum(list(self.peak_week.values())[max(at - 1, 0) : at + 2]),
        )


@dataclass(frozen=True, eq=False)
class SeasonWindow:
    """The periods in which the regions' peaks are sought, and the errors that their paths share."""

    observed: Observations
    calendar: np.ndarray
    """The ends of the observed periods, continued to the end of the paths."""
    rows: range
    is_fixed: bool
    memory: int
    """In weeks: how long an error lasts."""

    @classmethod
    def of(cls, observed: Observations, horizon: int = 1, start: str | None = None) -> Self:
        """The paths go on for at least `horizon`. A season starts on MM-DD, or at the trough."""
        newest, year = int(observed.newest.max()), int(observed.per_year)
        calendar = period_ends(
            np.arange(newest + year + horizon + 2), observed.ends[0], observed.frequency
        )
        values = observed.target - observed.floor
        known = np.isfinite(values)
        typical = typical_figures(np.nan_to_num(values), known)[:, 0]
        typical[~known.any(axis=1)] = np.nan
        if is_fixed := not (start or _has_yearly_season(typical**0.25, observed)):
            first, last = newest, newest + math.ceil(_FIXED_WINDOW * year)
        else:
            years = season_years(calendar, start or off_season(observed.ends, typical))
            first, last = np.flatnonzero(years == years[newest])[[0, -1]].tolist()
        calendar = calendar[: max(last, newest + horizon) + 1]
        return cls(observed, calendar, range(first, last + 1), is_fixed, _memory(observed))

    @property
    def horizon(self) -> int:
        """How far the paths go past the newest value of all."""
        return len(self.calendar) - 1 - int(self.observed.newest.max())

    def season(
        self,
        region: int,
        quantiles: np.ndarray,
        newest_bounds: np.ndarray,
        pending: int = 0,
        high: float | None = None,
    ) -> Season:
        """The paths join the outlook's own `quantiles` with a Gaussian copula, so the two agree.

        The newest `pending` values are not final. `high` is where that intensity begins.
        """
        values = self.observed.target[: len(self.calendar) - len(quantiles), region]
        settled = max(len(values) - pending, 0)
        first = len(values) - 1 if self.is_fixed else self.rows.start
        scores, weights = _copula(len(quantiles), self.observed.per_year, self.memory)
        later = (weights @ quantiles[:, :, None])[:, :, 0].T
        paths = np.hstack([_revised(values[settled:], newest_bounds, scores), later])
        paths = np.maximum(paths, np.fmin.reduce(values, initial=0))
        paths = paths if (quantiles % 1).any() else paths.round()

        past = np.nan_to_num(values[first:settled], nan=-np.inf)
        whole = np.hstack([np.tile(past, (SAMPLES, 1)), paths[:, max(first - settled, 0) :]])
        whole = whole[:, : self.rows.stop - first]
        peaks = whole.max(axis=1)
        is_peak = whole == peaks[:, None]
        chances = (is_peak / is_peak.sum(axis=1, keepdims=True)).mean(axis=0)
        return Season(
            ends=self.calendar[settled:],
            paths=paths.astype(np.float32),
            peak_week=dict(zip(self.calendar[first:].tolist(), chances.tolist(), strict=False)),
            peak_size=dict(zip(LEVELS.tolist(), np.quantile(peaks, LEVELS).tolist(), strict=True)),
            p_peaked=float(is_peak[:, : max(len(values) - first, 0)].any(axis=1).mean()),
            p_high=None if high is None else float(np.mean(peaks > high)),
            is_fixed_window=self.is_fixed,
        )


def _has_yearly_season(levels: np.ndarray, observed: Observations) -> bool:
    """By harmonic regression: the usual year must explain much, and have no second peak."""
    known = np.isfinite(levels)
    years, levels = observed.years[known], levels[known]
    if observed.frequency == "yearly" or np.ptp(years) < _LEAST_YEARS:
        return False
    # A series that is reported only in its season shows that it has one.
    if len(np.unique(np.floor(years * 12) % 12)) <= 9:
        return True
    trend = np.column_stack([np.ones(len(years)), years - years.mean()])
    fitted = np.linalg.lstsq(np.hstack([harmonics(years), trend]), levels)[0][:-2]
    curve = harmonics(np.linspace(0, 1, 53)) @ fitted
    # A curve with one peak travels its range twice. Any more is the prominence of other peaks.
    others = np.abs(np.diff(curve)).sum() / 2 - np.ptp(curve)
    is_strong = curve.var() > _LEAST_YEARLY_SHARE * levels.var()
    return bool(is_strong and others < _MOST_SECOND_PEAK * np.ptp(curve))


def _memory(observed: Observations) -> int:
    """From the autocorrelation of departures from the usual year.

    A dengue season that starts low stays low for months, while a late flu season soon catches up.
    """
    levels = np.maximum(observed.target - observed.floor, 0) ** 0.25
    known = np.isfinite(levels)
    levels /= ratio(np.nansum(levels, axis=0), known.sum(axis=0)) + 1e-9
    cycle, rows = np.hstack([harmonics(observed.years), np.ones((len(levels), 1))]), known.any(1)
    usual = cycle @ np.linalg.lstsq(cycle[rows], np.nanmean(levels[rows], axis=1))[0]
    anomalies = np.nan_to_num(levels - usual[:, None])
    lag = max(round(_LAG_WEEKS * observed.per_year / 52), 1)
    r = ratio(np.sum(anomalies[lag:] * anomalies[:-lag]), np.sum(anomalies**2))
    weeks = -lag * 52 / observed.per_year / np.log(np.clip(r, 0.01, 0.99))
    return round(np.clip(_MEMORY_MULTIPLE * weeks, *_MEMORY_WEEKS))


@lru_cache(maxsize=8)
def _copula(steps: int, per_year: float, memory: int) -> tuple[np.ndarray, np.ndarray]:
    """Correlated errors: the newest value's normal scores, and weights for each later period.

    Those are (steps, samples, levels), and turn a period's quantiles into its samples.
    """
    ahead = np.append(0.25, np.arange(1, steps + 1))
    weeks, logs = ahead * 52 / per_year, np.log(ahead)
    apart = np.abs(weeks - weeks[:, None]) / memory
    correlation = np.exp(-apart - _MEMORY_GROWTH * np.abs(logs - logs[:, None]))
    noise = np.random.default_rng(0).normal(size=(len(ahead), SAMPLES))
    # Only the draws' ranks are kept, so that sampling adds no error to any period's quantiles.
    ranks = (np.linalg.cholesky(correlation) @ noise).argsort().argsort()
    newest, *later = ndtri((ranks + 0.5) / SAMPLES)
    return newest, np.dstack([np.interp(later, ndtri(LEVELS), one) for one in np.eye(len(LEVELS))])


def _revised(values: np.ndarray, bounds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Samples of the values that are not final. Each is half as unsure as the one after it."""
    if not len(values):
        return np.zeros((SAMPLES, 0))
    errors = scores / ndtri(LEVELS[UPPER]) * np.abs(bounds - values[-1])[(scores > 0).astype(int)]
    return interpolated(values[:, None]).T + np.outer(errors, 0.5 ** np.arange(len(values))[::-1])
