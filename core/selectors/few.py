"""Telling a spike from an epidemic when the queries are too few to make a crowd.

An epidemic builds up, lasts, and shows in the official figures. A spike does none of these. All
levels are on the guard's scale: 0 at a series' training median, and 1 at its training high.
"""

from dataclasses import dataclass

import numpy as np

FEW = 3
"""Up to this many queries cannot vouch for each other: one may simply not respond."""
# An epidemic can grow this much in a week or less, and twice that in a month.
_GROWTH = 1.75
# How many of the newest known periods speak for the truth. The very newest may be incomplete.
_TRUTH_PERIODS = 4
# The truth denies a rise that it follows by less than this share.
_DENIED = 0.25
# A query that it has denied stays this near to what is expected.
_REFUTED_ROOM = 0.25


@dataclass(frozen=True, eq=False)
class Evidence:
    """What else is known. Arrays have a row for each period of the queries."""

    per_year: float = 52
    truth: np.ndarray | None = None
    """NaN where there is no figure."""
    delay: int = 1
    """After the training periods, a figure counts only this many periods later."""
    others: np.ndarray | None = None
    """Raw values of queries that were filtered out."""


def follow(
    levels: np.ndarray,
    expected: np.ndarray,
    ceiling: np.ndarray,
    truth: np.ndarray,
    newest: np.ndarray,
    per_year: float,
    outvoted: bool,
) -> np.ndarray:
    """Move `expected` and `ceiling`, in place, to what the periods before each one bear out.

    `newest` is, for each period, the last one whose `truth` was known then. With `outvoted`, there
    are enough calm queries that a jump is not believed merely because it lasts.
    Returns which levels the truth had denied.
    """
    levels, denied = np.nan_to_num(levels), np.zeros(levels.shape, dtype=bool)
    believed = levels.copy()
    # Two periods ride out a dip, and a week of days takes in every weekday.
    reach, growth = max(2, round(per_year / 52)), _GROWTH * (2 if per_year < 52 else 1)
    for row in np.flatnonzero((levels > ceiling).any(axis=1)).tolist():
        before = believed[max(row - reach, 0) : row].max(axis=0, initial=0)
        checked = np.arange(max(newest[row] - _TRUTH_PERIODS + 1, 0), newest[row] + 1)
        if len(checked := checked[np.isfinite(truth[checked])]):
            reported, searched = truth[checked].max(), levels[checked].max(axis=0)
            denied[row] = (searched > ceiling[row]) & (reported < np.minimum(_DENIED * searched, 1))
            before = np.maximum(np.where(denied[row], 0, before), reported)
        expected[row] = np.maximum(expected[row], before)
        ceiling[row] = np.maximum(ceiling[row], growth * before)
        refuted = denied[row] & (levels[row] > ceiling[row])
        ceiling[row, refuted] = expected[row, refuted] + _REFUTED_ROOM
        leapt = outvoted & (levels[row] > growth * ceiling[row])
        believed[row] = np.where(leapt, expected[row], np.minimum(levels[row], ceiling[row]))
    return denied
