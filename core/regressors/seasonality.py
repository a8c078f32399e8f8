"""What the time of year adds to an estimate made from queries, learned from held-out errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.regressors.base import History
from core.regressors.validation import huber_weights, year_folds

DAYS = 365
REACH = 7.0
"""The standard deviation, in days, of the kernel that averages over the calendar. A holiday's
effect lasts a week or two."""
DOUBT_YEARS = 1.6
"""Errors that recur at a time of year are shrunk as if this many more years had shown none, so that
one year's accident is mostly ignored."""
SHARES = np.linspace(0, 1, 11)
SHARE_TOLERANCE = 0.05
"""Shares whose held-out errors are within about this fraction of the best are averaged, since
the best alone jumps from year to year."""

_OFFSETS = np.arange(-(DAYS // 2), DAYS // 2 + 1)
# The faint long tail lets a time of year with no figures borrow from the nearest that has some.
_KERNEL = np.exp(-0.5 * (_OFFSETS / REACH) ** 2) + 1e-6 * np.exp(-np.abs(_OFFSETS) / REACH)


@dataclass(frozen=True, eq=False)
class Seasonality:
    """Turns an estimate into `trust * estimate + offset(date)`."""

    trust: float
    by_day: np.ndarray
    by_weekday: np.ndarray

    @classmethod
    def learn(
        cls,
        history: History,
        rows: np.ndarray,
        target: np.ndarray,
        held_out: np.ndarray,
        weights: np.ndarray,
        undo: Callable[[np.ndarray], np.ndarray],
    ) -> tuple[Self, np.ndarray]:
        """The adjustment, and the held-out estimates adjusted by the other years alone.

        It corrects recurring errors, such as a holiday dip in searches, and then moves towards the
        seasonal average as far as that helped in the held-out years.
        """
        days, weekdays = _days(history.ends[rows])
        by_weekday = np.zeros(7)
        if history.per_year > DAYS:
            totals = np.bincount(weekdays, weights * (target - held_out), 7)
            by_weekday = totals / (np.bincount(weekdays, weights, 7) + 1)
        target = target - by_weekday[weekdays]
        errors = (target - held_out) * huber_weights(target - held_out)
        doubt = DOUBT_YEARS * max(1, _KERNEL.sum() * history.per_year / DAYS)

        def tables(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            count, error, total = (
                _around_each_day(days, used * weights * values) for values in (1, errors, target)
            )
            return error / (count + doubt), total / count

        corrected, seasonal = held_out.copy(), np.empty(len(rows))
        for held in year_folds(rows, history.per_year):
            correction, average = tables(~held)
            corrected[held] += correction[days[held]]
            seasonal[held] = average[days[held]]
        mixes = corrected[:, None] + np.outer(seasonal - corrected, SHARES)
        losses = weights @ np.abs(undo(mixes) - undo(target)[:, None]) + np.finfo(float).tiny
        odds = np.exp((1 - losses / losses.min()) / SHARE_TOLERANCE)
        share = float(odds @ SHARES / odds.sum())
        correction, average = tables(np.ones(len(rows)))
        adjusted = corrected + share * (seasonal - corrected) + by_weekday[weekdays]
        return cls(1 - share, (1 - share) * correction + share * average, by_weekday), adjusted

    def offset(self, ends: np.ndarray) -> np.ndarray:
        days, weekdays = _days(ends)
        return self.by_day[days] + self.by_weekday[weekdays]


def _days(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each date's place in the year and in the week."""
    in_year = (ends - ends.astype("datetime64[Y]")).astype(int)
    return np.minimum(in_year, DAYS - 1), ends.astype(int) % 7


def _around_each_day(days: np.ndarray, values: np.ndarray) -> np.ndarray:
    totals = np.bincount(days, values, DAYS)
    wrapped = np.concatenate([totals[-(DAYS // 2) :], totals, totals[: DAYS // 2]])
    return np.convolve(wrapped, _KERNEL, "valid")
