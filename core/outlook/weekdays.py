"""Daily figures are forecast a week at a time, and each weekday's share is then put back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.data.table import DAY
from core.outlook.observations import Observations, interpolated, ratio

WEEK = 7
_RECENT_DAYS = 26 * WEEK
_CLOSED = 0.1
"""A weekday with less than this share of the mean day says nothing of the week."""


@dataclass(frozen=True, eq=False)
class Weekdays:
    shares: np.ndarray
    """(7, regions): what a day multiplies its week's mean by, indexed by its row modulo 7."""
    noise: np.ndarray
    """For each region, a day's standard deviation about its share, over the root of its mean."""

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        from scipy.ndimage import uniform_filter1d

        known = np.isfinite(values)
        since = known[::-1].cumsum(axis=0)[::-1]
        smooth = uniform_filter1d(interpolated(values), WEEK, axis=0, mode="reflect")
        smooth = smooth * (known & (since <= _RECENT_DAYS))
        values = np.where(smooth > 0, values, 0)

        def by_weekday(each: np.ndarray) -> np.ndarray:
            return np.array([each[day::WEEK].sum(axis=0) for day in range(WEEK)])

        expected, count = by_weekday(smooth), by_weekday(smooth > 0)
        seen = np.where(count > 1, ratio(by_weekday(values), expected), 1)
        misses = values - seen[np.arange(len(values)) % WEEK] * smooth
        # Empirical Bayes: a share is believed as far as the weekdays differ by more than chance.
        chance = ratio(by_weekday(misses**2), expected**2) * ratio(count, count - 1)
        real = np.maximum(seen.var(axis=0) - chance.mean(axis=0), 0)
        shares = 1 + (seen - 1) * ratio(real, real + chance)
        misses = values - shares[np.arange(len(values)) % WEEK] * smooth
        return cls(shares, np.sqrt(ratio((misses**2).sum(axis=0), expected.sum(axis=0))))


def in_weeks(daily: Observations, last: int) -> Observations:
    """Sums over seven days, one of which ends at row `last`. Missing days are made up pro rata."""
    before, after = -(last + 1) % WEEK, (last + 1 - len(daily.ends)) % WEEK

    def summed(values: np.ndarray) -> np.ndarray:
        shares = Weekdays.of(values).shares[np.arange(len(values)) % WEEK] * np.isfinite(values)
        total, covered = (
            np.pad(each, ((before, after), (0, 0))).reshape(-1, WEEK, values.shape[1]).sum(axis=1)
            for each in (np.nan_to_num(values), shares)
        )
        is_whole = np.isclose(covered, WEEK, rtol=0.02)
        scaled_up = total * WEEK / np.where(covered > _CLOSED, covered, np.nan)
        return np.where(is_whole, total, scaled_up)

    target = summed(daily.target)
    ends = daily.ends[0] + (WEEK * np.arange(1, len(target) + 1) - 1 - before) * DAY
    signals = {name: summed(values) for name, values in daily.signals.items()}
    return Observations(ends, "weekly", target, signals)
