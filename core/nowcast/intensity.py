"""How high a rate is against earlier seasons, in the manner of the moving epidemic method.

The highest figures of ordinary earlier seasons are taken to be log-normal. The 40th, 90th and
97.5th percentiles of that distribution are where a moderate, a high and a very high rate begin.
The highest figures from before each season's epidemic give the threshold of its onset.
"""

from bisect import bisect_left
from functools import lru_cache
from itertools import compress
from statistics import NormalDist
from typing import Literal, NamedTuple, get_args

import numpy as np

from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR, Frequency, Table

Intensity = Literal["low", "moderate", "high", "very high"]

_PERCENTILES = 0.4, 0.9, 0.975
_ONSET_PERCENTILE = 0.95
_LEAST_SEASONS = 2
_MOST_SEASONS = 10
# In years: the least that counts as a season, and the peaks taken from all of them together.
_LEAST_SEASON = 0.4
_ALL_PEAKS = 30 / 52
# A week belongs to the epidemic while it adds 2.8% of its season's sum. This is that, for a year.
_EPIDEMIC_SHARE = 0.028 * 52
# A season's height is the mean of this much of its highest figures, in years.
_HEIGHT = 3 / 52
# A season is left out when its height is this many robust standard deviations from the middle
# season's, and also outside these multiples of it. Hard seasons stray further than mild ones.
_OUTLYING_SPREADS = 2.5
_MILDEST, _HARDEST = 0.5, 3.0
# However much the others differ, a season under this share of the middle one is left out.
_NEAR_ZERO = 0.1
# Every period and every output asks for the same few seasons of each region.
_KEPT = 10_000


class Thresholds(NamedTuple):
    moderate: float
    high: float
    very_high: float

    def intensity(self, rate: float) -> Intensity:
        name: Intensity = get_args(Intensity)[bisect_left(self, rate)]
        return name


def thresholds(figures: Table, season_start: str, end: np.datetime64) -> Thresholds | None:
    """From the seasons before that of the period `end`; None if there are too few ordinary ones.

    `figures` has one column, with NaN for each period that may not be learned from.
    """
    return _limits(figures, season_start, _season_year(end, season_start))[0]


def onset(figures: Table, season_start: str, end: np.datetime64) -> float | None:
    """The epidemic threshold: a season has begun above it. The arguments are `thresholds`'s."""
    return _limits(figures, season_start, _season_year(end, season_start))[1]


@lru_cache(maxsize=_KEPT)
def _season_year(end: np.datetime64, season_start: str) -> int:
    return int(season_years(np.array([end]), season_start)[0])


@lru_cache(maxsize=_KEPT)
def _limits(figures: Table, season_start: str, year: int) -> tuple[Thresholds | None, float | None]:
    epidemics = _earlier_epidemics(figures, season_start, year)
    peaks = _highest([each.during for each in epidemics], figures.frequency)
    logs = np.log(peaks[peaks > 0])
    if len(logs) < _LEAST_SEASONS:
        return None, None
    scores = np.array([NormalDist().inv_cdf(share) for share in _PERCENTILES])
    # However much the seasons differ, a rate above all their peaks is high.
    spread = min(logs.std(ddof=1), (logs.max() - logs.mean()) / scores[1])
    levels = Thresholds(*np.exp(logs.mean() + scores * spread).tolist())
    quiet = _highest([each.before for each in epidemics], figures.frequency)
    if len(quiet) < _LEAST_SEASONS:
        return levels, None
    limit = quiet.mean() + NormalDist().inv_cdf(_ONSET_PERCENTILE) * quiet.std(ddof=1)
    return levels, min(float(limit), levels.moderate)


class _Epidemic(NamedTuple):
    """One season's figures, up to the end of its epidemic."""

    before: np.ndarray
    during: np.ndarray


def _earlier_epidemics(figures: Table, season_start: str, year: int) -> list[_Epidemic]:
    rates, per_year = figures.values[:, 0], PERIODS_PER_YEAR[figures.frequency]
    years, known = season_years(figures.ends, season_start), np.isfinite(rates)
    seasons = [rates[known & (years == each)] for each in range(years[0], year)]
    seasons = [each for each in seasons if len(each) >= _LEAST_SEASON * per_year and each.max() > 0]
    seasons = _ordinary(seasons[-_MOST_SEASONS:], max(1, round(_HEIGHT * per_year)))
    return [_epidemic(each, per_year) for each in seasons] if len(seasons) >= _LEAST_SEASONS else []


def _epidemic(season: np.ndarray, per_year: float) -> _Epidemic:
    """The run with the largest sum, at the length where one more period adds too small a share."""
    least = _EPIDEMIC_SHARE / per_year * season.sum()
    excess = np.append(0, np.cumsum(season - least))
    stop = int(np.argmax(excess - np.minimum.accumulate(excess)))
    if not stop:  # A flat season has no epidemic to set apart.
        return _Epidemic(season[:0], season)
    start = int(np.argmin(excess[:stop]))
    return _Epidemic(season[:start], season[start:stop])


def _highest(seasons: list[np.ndarray], frequency: Frequency) -> np.ndarray:
    """An equal number of each season's highest figures: 30 weeks' worth in all."""
    if not seasons:
        return np.zeros(0)
    count = max(1, round(_ALL_PEAKS * PERIODS_PER_YEAR[frequency] / len(seasons)))
    return np.concatenate([np.sort(each)[-count:] for each in seasons])


def _ordinary(seasons: list[np.ndarray], count: int) -> list[np.ndarray]:
    """Without those that hardly happened, or were a pandemic."""
    if not seasons:
        return []
    heights = np.log([np.sort(each[each > 0])[-count:].mean() for each in seasons])
    distances = heights - np.sort(heights)[len(heights) // 2]
    spread = np.median(np.abs(distances)) / NormalDist().inv_cdf(0.75)
    reach = _OUTLYING_SPREADS * spread
    least = np.clip(-reach, np.log(_NEAR_ZERO), np.log(_MILDEST))
    most = max(reach, np.log(_HARDEST))
    return list(compress(seasons, (least <= distances) & (distances <= most)))
