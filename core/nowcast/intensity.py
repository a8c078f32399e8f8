"""How high a rate is against earlier seasons, in the manner of the moving epidemic method.

The highest figures of ordinary earlier seasons are taken to be log-normal. The 40th, 90th and
97.5th percentiles of that distribution are where a moderate, a high and a very high rate begin.
"""

from bisect import bisect_left
from itertools import compress
from statistics import NormalDist
from typing import Literal, NamedTuple, get_args

import numpy as np

from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR, Table

Intensity = Literal["low", "moderate", "high", "very high"]

_PERCENTILES = 0.4, 0.9, 0.975
_LEAST_SEASONS = 2
_MOST_SEASONS = 10
# In years: the least that counts as a season, the peaks taken from all, and the most from one.
_LEAST_SEASON = 0.4
_ALL_PEAKS = 30 / 52
_ONE_PEAK = 6 / 52
# A season's height is the mean of this much of its highest figures, in years.
_HEIGHT = 3 / 52
# A season is left out when its height is this many robust standard deviations from the middle
# season's, and also outside these multiples of it. Hard seasons stray further than mild ones.
_OUTLYING_SPREADS = 2.5
_MILDEST, _HARDEST = 0.5, 3.0
# However much the others differ, a season under this share of the middle one is left out.
_NEAR_ZERO = 0.1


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
    rates, per_year = figures.values[:, 0], PERIODS_PER_YEAR[figures.frequency]
    years, known = season_years(figures.ends, season_start), np.isfinite(rates)
    earlier = range(years[0], season_years(np.array([end]), season_start)[0])
    seasons = [np.sort(rates[known & (years == year)]) for year in earlier]
    seasons = [each for each in seasons if len(each) >= _LEAST_SEASON * per_year and each[-1] > 0]
    seasons = _ordinary(seasons[-_MOST_SEASONS:], max(1, round(_HEIGHT * per_year)))
    if len(seasons) < _LEAST_SEASONS:
        return None
    count = max(1, round(min(_ALL_PEAKS / len(seasons), _ONE_PEAK) * per_year))
    peaks = np.concatenate([each[-count:] for each in seasons])
    logs = np.log(peaks[peaks > 0])
    scores = np.array([NormalDist().inv_cdf(share) for share in _PERCENTILES])
    # However much the seasons differ, a rate above all their peaks is high.
    spread = min(logs.std(ddof=1), (logs.max() - logs.mean()) / scores[1])
    return Thresholds(*np.exp(logs.mean() + scores * spread).tolist())


def _ordinary(seasons: list[np.ndarray], count: int) -> list[np.ndarray]:
    """Without those that hardly happened, or were a pandemic. Each season's figures are sorted."""
    if not seasons:
        return []
    heights = np.log([each[-count:][each[-count:] > 0].mean() for each in seasons])
    distances = heights - np.sort(heights)[len(heights) // 2]
    spread = np.median(np.abs(distances)) / NormalDist().inv_cdf(0.75)
    reach = _OUTLYING_SPREADS * spread
    least = np.clip(-reach, np.log(_NEAR_ZERO), np.log(_MILDEST))
    most = max(reach, np.log(_HARDEST))
    return list(compress(seasons, (least <= distances) & (distances <= most)))
