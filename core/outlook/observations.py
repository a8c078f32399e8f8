"""What a forecast is made from, as dense arrays, and running summaries down their rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.data.table import DAY, PERIODS_PER_YEAR, Frequency

_YEAR = 365.25


@dataclass(frozen=True, eq=False)
class Observations:
    """Arrays are (periods, regions) on one calendar, with NaN where there is no value."""

    ends: np.ndarray
    frequency: Frequency
    target: np.ndarray
    signals: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Each may start or end before or after the target, and cover only some of its regions."""

    @property
    def per_year(self) -> float:
        return PERIODS_PER_YEAR[self.frequency]

    @property
    def years(self) -> np.ndarray:
        """The middle of each period, in years, so that the fraction is the time of year."""
        return (self.ends - np.datetime64("2000-01-01")) / DAY / _YEAR - 0.5 / self.per_year

    @cached_property
    def newest(self) -> np.ndarray:
        """The row of each region's newest value of the target."""
        return last_known_rows(np.isfinite(self.target))[-1].clip(0)

    @property
    def floor(self) -> np.ndarray:
        """The least that each region's target can be: zero, unless it has been below that."""
        return np.fmin.reduce(self.target, initial=0)

    def above_floor(self) -> Self:
        """With each standardised series raised until it is nowhere below zero."""
        signals = {
            name: values - np.fmin.reduce(values, initial=0)
            for name, values in self.signals.items()
        }
        return replace(self, target=self.target - self.floor, signals=signals)


def are_mostly_whole(values: np.ndarray) -> bool:
    """Whether they are counts. The newest may be estimates, which are not whole."""
    return bool(2 * np.sum(values % 1 == 0) > np.isfinite(values).sum())


def last_known_rows(known: np.ndarray) -> np.ndarray:
    """For each cell, the newest row up to its own that has a value, or else -1."""
    return np.maximum.accumulate(np.where(known, np.arange(len(known))[:, None], -1))


def interpolated(values: np.ndarray) -> np.ndarray:
    """Gaps are filled linearly, the ends with the nearest value, and empty columns with zeros."""
    filled, rows = np.zeros(values.shape), np.arange(len(values))
    for column, known in enumerate(np.isfinite(values).T):
        if known.any():
            filled[:, column] = np.interp(rows, rows[known], values[known, column])
    return filled


def lagged(values: np.ndarray, lag: int) -> np.ndarray:
    """Each row's value `lag` rows before. The first row stands in for those before it."""
    return values[np.maximum(np.arange(len(values)) - lag, 0)]


def fading_sum(values: np.ndarray, half_life: float) -> np.ndarray:
    """The exponentially weighted sum of each row and those before it."""
    from scipy.linalg.lapack import dtbtrs

    # The recurrence is a lower triangular system with two bands.
    recurrence = np.repeat([[1], [-(0.5 ** (1 / half_life))]], len(values), axis=1)
    return dtbtrs(recurrence, values, uplo="L", diag="U")[0]


def fading_mean(values: np.ndarray, known: np.ndarray, half_life: float) -> np.ndarray:
    """The exponentially weighted mean of the known values up to each row."""
    return ratio(fading_sum(values * known, half_life), fading_sum(known, half_life))


def harmonics(years: np.ndarray) -> np.ndarray:
    """Columns of sines and cosines, with one, two and three cycles a year."""
    angles = 2 * np.pi * np.outer(years, [1, 2, 3])
    return np.hstack([np.sin(angles), np.cos(angles)])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)
