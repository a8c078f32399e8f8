"""The season ahead: joint paths to its end, and what they say of its peak."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from core.data.dates.periods import period_ends
from core.data.dates.seasons import off_season, season_years
from core.metrics.intervals import LEVELS, UPPER
from core.outlook.observations import Observations, harmonics, interpolated
from core.outlook.pooled import PooledModel
from core.outlook.predictors import typical_figures

SAMPLES = 400
_FIXED_WINDOW = 0.25
"""In years: how far ahead a series with no single season is followed."""
_LEAST_YEARS, _LEAST_YEARLY_SHARE = 1.5, 0.25
"""A yearly cycle is believed when it spans this long and explains this share of the variance."""
_MOST_SECOND_PEAK = 0.25
"""As a share of the usual year's range: a second peak that stands out more is another season."""
_MEMORY_WEEKS, _MEMORY_GROWTH = 12.0, 0.35
"""Errors k weeks apart correlate as exp(-k / the first) * (their horizons' ratio) ** the second."""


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


class Standing(NamedTuple):
    """What one region's season needs besides its values."""

    pending: int = 0
    """How many of its newest values are nowcasts, or figures that will still be revised."""
    high: float | None = None
    """Where the intensity 'high' begins."""
    ceiling: float = np.inf
    is_count: bool = False


def seasons_ahead(
    model: PooledModel,
    observed: Observations,
    standings: Sequence[Standing],
    newest_bounds: np.ndarray | None = None,
    least_steps: int = 1,
    season_start: str | None = None,
) -> list[Season | None]:
    """Each region's, or None for one whose values end before this season.

    The paths join the outlook's own quantiles with a Gaussian copula, so the two agree. They go at
    least `least_steps` past the newest value of all. A season starts on MM-DD, or at the trough.
    """
    newest, year = observed.newest, int(observed.per_year)
    rows = np.arange(newest.max() + max(year, least_steps) + 2)
    calendar = period_ends(rows, observed.ends[0], observed.frequency)
    window, is_fixed = _window(observed, calendar, season_start)
    stop = max(window.stop, newest.max() + least_steps + 1)
    is_current = newest >= window.start - is_fixed * (len(window) - 1)
    steps = stop - 1 - newest[is_current].min()
    quantiles = model.quantiles(observed, steps, newest_bounds)
    scores = _normal_scores(steps, observed.per_year)
    weights = _interpolation(scores[:, 1:])

    def season(region: int, standing: Standing, floor: float) -> Season:
        values = observed.target[: newest[region] + 1, region]
        settled = max(len(values) - standing.pending, 0)
        bounds = values[[-1, -1]] if newest_bounds is None else newest_bounds[region]
        later = (weights @ quantiles[region][:, :, None])[:, :, 0].T
        paths = np.hstack([_revised(values[settled:], bounds, scores[:, 0]), later])
        paths = paths[:, : stop - settled].clip(floor, standing.ceiling)
        paths = paths.round() if standing.is_count else paths

        first = min(window.start, len(values) - 1)
        whole = np.hstack(
            [np.tile(values[first:settled], (SAMPLES, 1)), paths[:, max(first - settled, 0) :]]
        )
        whole = np.nan_to_num(whole[:, : window.stop - first], nan=-np.inf)
        peaks = whole.max(axis=1)
        is_peak = whole == peaks[:, None]
        chances = (is_peak / is_peak.sum(axis=1, keepdims=True)).mean(axis=0)
        return Season(
            ends=calendar[settled:stop],
            paths=paths.astype(np.float32),
            peak_week=dict(zip(calendar[first:].tolist(), chances.tolist(), strict=False)),
            peak_size=dict(zip(LEVELS.tolist(), np.quantile(peaks, LEVELS).tolist(), strict=True)),
            p_peaked=float(is_peak[:, : len(values) - first].any(axis=1).mean()),
            p_high=None if standing.high is None else float(np.mean(peaks > standing.high)),
            is_fixed_window=is_fixed,
        )

    regions = enumerate(zip(standings, observed.floor.tolist(), strict=True))
    return [season(region, *own) if is_current[region] else None for region, own in regions]


def _window(observed: Observations, calendar: np.ndarray, start: str | None) -> tuple[range, bool]:
    """The rows in which the peak is sought, and whether they are a fixed distance and no season."""
    newest, values = int(observed.newest.max()), observed.target - observed.floor
    known = np.isfinite(values)
    typical = np.where(
        known.any(axis=1), typical_figures(np.nan_to_num(values), known)[:, 0], np.nan
    )
    if not (start or _has_yearly_season(typical**0.25, observed)):
        return range(
            newest, newest + 1 + int(np.ceil(_FIXED_WINDOW * int(observed.per_year)))
        ), True
    years = season_years(calendar, start or off_season(observed.ends, typical))
    first, last = np.flatnonzero(years == years[newest])[[0, -1]].tolist()
    return range(first, last + 1), False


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


def _normal_scores(steps: int, per_year: float) -> np.ndarray:
    """(samples, 1 + steps): correlated errors, in the newest value and in each period after it.

    Each column is replaced by evenly spaced quantiles, so that sampling adds no error of its own.
    """
    ahead = np.append(0.25, np.arange(1, steps + 1))
    weeks, logs = ahead * 52 / per_year, np.log(ahead)
    apart = np.abs(weeks - weeks[:, None]) / _MEMORY_WEEKS
    correlation = np.exp(-apart - _MEMORY_GROWTH * np.abs(logs - logs[:, None]))
    draws = np.linalg.cholesky(correlation) @ np.random.default_rng(0).normal(
        size=(len(ahead), SAMPLES)
    )
    return ndtri((draws.T.argsort(axis=0).argsort(axis=0) + 0.5) / SAMPLES)


def _interpolation(scores: np.ndarray) -> np.ndarray:
    """(steps, samples, levels): the weights that turn a period's quantiles into its samples."""
    return np.dstack([np.interp(scores.T, ndtri(LEVELS), unit) for unit in np.eye(len(LEVELS))])


def _revised(values: np.ndarray, bounds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Samples of the values that are not final. Each is half as unsure as the one after it."""
    if not len(values):
        return np.zeros((SAMPLES, 0))
    errors = scores / ndtri(LEVELS[UPPER]) * np.abs(bounds - values[-1])[(scores > 0).astype(int)]
    return interpolated(values[:, None]).T + np.outer(errors, 0.5 ** np.arange(len(values))[::-1])
