"""Many regions' figures on one calendar, and the running summaries that the outlook takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.data.dates.periods import covering_ends, on_periods
from core.data.table import DAY, PERIODS_PER_YEAR, Frequency, Table

YEAR = 365.25


@dataclass(frozen=True, eq=False)
class Panel:
    ends: np.ndarray
    frequency: Frequency
    values: np.ndarray
    """(periods, regions), with NaN for a missing figure."""
    is_lent: bool = False
    """Whether it is the related series, and not the one whose outlook is wanted."""
    moved: float = 0.0
    """The years by which its calendar is moved, so that its seasons fall when ours do."""

    @classmethod
    def of(cls, tables: Sequence[Table]) -> "Panel":
        """From one table for each region. It starts at the first figure."""
        newest = max(tables, key=lambda table: table.ends[-1])
        ends, frequency = covering_ends(list(tables), newest), newest.frequency
        values = np.hstack([on_periods(table, ends, frequency) for table in tables])
        first = int(np.isfinite(values).any(axis=1).argmax())
        return cls(ends[first:], frequency, values[first:])

    @property
    def per_year(self) -> float:
        return PERIODS_PER_YEAR[self.frequency]

    @property
    def stride(self) -> int:
        """The periods in one step of the model, which reads daily figures a week at a time."""
        return 7 if self.frequency == "daily" else 1

    @property
    def years(self) -> np.ndarray:
        """Each period's end in years, so that the fraction is the time of year."""
        return (self.ends - np.datetime64("2000-01-01")) / DAY / YEAR + self.moved

    @property
    def history(self) -> float:
        """How many years have figures."""
        return float(np.isfinite(self.values).any(axis=1).sum() / self.per_year)

    def periods(self, years: float) -> int:
        """How many periods span so many years; at least two steps."""
        return max(round(years * self.per_year), 2 * self.stride)

    def steps(self, horizons: np.ndarray) -> np.ndarray:
        """How far a period this many ahead is from the middle of the last step."""
        return (horizons + (self.stride - 1) / 2) / self.stride


def earlier(values: np.ndarray, lag: int) -> np.ndarray:
    """Each row's value `lag` rows before. The first row stands in for those before it."""
    return values[np.maximum(np.arange(len(values)) - lag, 0)]


def windows(values: np.ndarray, length: int) -> np.ndarray:
    """Along a new last axis, each row's value and those just before it."""
    padded = np.concatenate([np.repeat(values[:1], length - 1, axis=0), values])
    return np.lib.stride_tricks.sliding_window_view(padded, length, axis=0)


def gaps_filled(values: np.ndarray) -> np.ndarray:
    """Each missing figure is the last one before it, or else the first of all, or else zero."""
    known = np.isfinite(values)
    rows = np.where(known, np.arange(len(values))[:, None], known.argmax(axis=0))
    return np.nan_to_num(np.take_along_axis(values, np.maximum.accumulate(rows), axis=0))


def fading_mean(values: np.ndarray, known: np.ndarray, half_life: float) -> np.ndarray:
    """Each row's mean of the known values so far, in which recent ones count most."""
    sums, kept = np.stack([values * known, known], axis=1), 0.5 ** (1 / half_life)
    for row in range(1, len(sums)):
        sums[row] += kept * sums[row - 1]
    return ratio(sums[:, 0], sums[:, 1])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)
