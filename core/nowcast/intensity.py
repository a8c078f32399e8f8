"""How high a rate is against earlier seasons, in the manner of the moving epidemic method.

The highest figures of each earlier season are taken to be log-normal. The 40th, 90th and 97.5th
percentiles of that distribution are where a moderate, a high and a very high rate begin.
"""

from bisect import bisect_left
from statistics import NormalDist
from typing import Literal, NamedTuple, get_args

import numpy as np

from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR, Dataset

Intensity = Literal["low", "moderate", "high", "very high"]

_PERCENTILES = 0.4, 0.9, 0.975
_LEAST_SEASONS = 2
_MOST_SEASONS = 10
# In years: the least that counts as a season, the peaks taken from all, and the most from one.
_LEAST_SEASON = 0.4
_ALL_PEAKS = 30 / 52
_ONE_PEAK = 6 / 52


class Thresholds(NamedTuple):
    moderate: float
    high: float
    very_high: float

    def intensity(self, rate: float) -> Intensity:
        name: Intensity = get_args(Intensity)[bisect_left(self, rate)]
        return name


def thresholds(dataset: Dataset, season_start: str, row: int) -> Thresholds | None:
    """From the seasons before that of `row`; None if too few have figures above zero."""
    per_year, years = PERIODS_PER_YEAR[dataset.frequency], season_years(dataset.ends, season_start)
    known = np.isfinite(dataset.truth)
    seasons = [dataset.truth[known & (years == year)] for year in range(years[0], years[row])]
    seasons = [each for each in seasons if len(each) >= _LEAST_SEASON * per_year][-_MOST_SEASONS:]
    if len(seasons) < _LEAST_SEASONS:
        return None
    count = max(1, round(min(_ALL_PEAKS / len(seasons), _ONE_PEAK) * per_year))
    peaks = np.concatenate([np.sort(each)[-count:] for each in seasons])
    logs = np.log(peaks[peaks > 0])
    if len(logs) < _LEAST_SEASONS:
        return None
    scores = np.array([NormalDist().inv_cdf(share) for share in _PERCENTILES])
    return Thresholds(*np.exp(logs.mean() + scores * logs.std(ddof=1)).tolist())
