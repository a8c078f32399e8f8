"""Leaps: all the queries move by one factor in one period, as when a source changes its scale.

An epidemic moves queries by different amounts and over several periods, and it shows in the
official figures. A leap that does none of this is divided out for as long as it lasts. Everything
here is in logs, and no period depends on a later one.
"""

from dataclasses import dataclass

import numpy as np

from core.data.series.outages import fault_chance

USUAL_MOVES, HOLIDAY_MOVE, LONE_MOVE = 4.5, 0.28, 1.3
"""A shared move is as likely a fault as not at the largest of three sizes: this many usual ones;
what a holiday can do; and this over the root of the number of queries, as few agree by chance."""
LEAST_CHANCE = 0.4
"""A move that is less likely to be a fault is believed, and one less likely to be real is divided
out. In between it only widens the interval."""
QUORUM = 3
"""A leap is divided out only if over this many queries show it, and over one in this many. Fewer
may well leap together in an outbreak, and say little of the rest."""
SETTLING = 4
"""A leap that lasts for this many periods is the new scale."""
_LEAST_MOVE = 0.04
"""A rounded query can stand still, and must not outweigh the rest for that."""
_STEADY, _YEAR = 8, 52


@dataclass(frozen=True, eq=False)
class Leap:
    row: int
    limit: float
    """The size at which it would as likely be a fault as not."""
    is_fault: bool
    """Whether that is the likelier reading, by the queries alone."""
    left: np.ndarray
    """How much of it is still there in each period from its own. The last holds from then on."""

    def unexplained(self, truth: np.ndarray, newest: np.ndarray) -> np.ndarray:
        """Its size in each period from its own, less the leap that the figures then known show.

        `newest` is the last period whose figure each period may use.
        Searches can lead the figures by a period, and can move twice as far.
        """
        since = np.arange(len(truth) - self.row)
        left = np.abs(self.left[np.minimum(since, len(self.left) - 1)])
        rows = np.flatnonzero(truth > 0)
        moves = np.diff(np.log(truth[rows])) * np.sign(self.left[0])
        first = np.searchsorted(rows[1:], self.row)
        ordinary = 3 * np.abs(moves[:first][-_YEAR:]).mean() if first else 0
        for row, move in zip(rows[1:][first : first + 2], moves[first : first + 2], strict=True):
            left -= 2 * max(move - ordinary, 0) * (newest[self.row :] >= row)
        return np.sign(self.left[0]) * np.where(left > self.limit / 2, left, 0)


def find_leaps(values: np.ndarray) -> list[Leap]:
    """The leaps in (periods, queries). A standardised table has no factors, and so none."""
    is_standardised = np.logical_or.accumulate((values < 0).any(axis=1, keepdims=True))
    logs = np.log(np.where((values > 0) & ~is_standardised, values, np.nan))
    moves = np.diff(logs, axis=0, prepend=np.nan)
    # Inverse variances, so that the steadiest queries decide. They follow the disease least.
    weights = np.nan_to_num(1 / (_usual_size(moves) ** 2 + _LEAST_MOVE**2))
    # A query that was zero lately is a small count, and doubles or halves by a single search.
    weights[_sum_before(values == 0, _STEADY) > 0] = 0
    low, middle, high = _weighted_quartiles(moves, weights)
    voters = np.count_nonzero(weights * np.isfinite(moves), axis=1)
    least = np.maximum(HOLIDAY_MOVE, LONE_MOVE / np.sqrt(voters.clip(1)))
    limits = np.maximum(USUAL_MOVES * _usual_size(middle), least)
    # A move that only carries on from the one before is a trend.
    trend = np.clip(np.nan_to_num(np.append(0, middle[:-1]) * np.sign(middle)), 0, np.abs(middle))
    chances = fault_chance(np.abs(middle) - trend / 2, limits) * (voters > 1) * (low * high > 0)

    # A change of scale leaves the queries as far apart as ever, and an outbreak does not.
    is_even = high - low <= 2 * _usual_size(high - low) + _LEAST_MOVE
    has_quorum = voters > np.maximum(QUORUM, np.isfinite(values).sum(axis=1) / QUORUM)
    is_fault = (chances > 1 - LEAST_CHANCE) & is_even & has_quorum

    leaps: list[Leap] = []
    for row in np.flatnonzero(chances > LEAST_CHANCE).tolist():
        around = logs[row - SETTLING : row + SETTLING] - logs[row - 1]
        shares = _weighted_quartiles(around, weights[row])[1] / middle[row]
        before, since = shares[:SETTLING], shares[SETTLING:]
        # The way back from a dip or from an earlier leap is no new leap.
        if not (before > 0.5).any():
            # A leap lasts until the queries are half way back. Smaller moves are the disease's.
            left = np.minimum.accumulate(np.where(since < 0.5, np.maximum(since, 0), 1))
            leaps.append(Leap(row, limits[row], is_fault[row], middle[row] * left))
    return leaps


def _usual_size(moves: np.ndarray) -> np.ndarray:
    """The mean size of the known moves in the year before each period; NaN if they are few."""
    counts = _sum_before(np.isfinite(moves), _YEAR)
    sizes = _sum_before(np.nan_to_num(np.abs(moves)), _YEAR)
    return sizes / np.where(counts < _STEADY, np.nan, counts)


def _sum_before(values: np.ndarray, periods: int) -> np.ndarray:
    totals = np.cumsum(values, axis=0) - values
    totals[periods:] -= totals[:-periods].copy()
    return np.asarray(totals)


def _weighted_quartiles(moves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's three quartiles; NaN for a row in which no move has weight."""
    weights = weights * np.isfinite(moves)
    found, rows = np.full((3, len(moves)), np.nan), weights.any(axis=1)
    order = moves[rows].argsort(axis=1)
    cumulated = np.take_along_axis(weights[rows], order, axis=1).cumsum(axis=1)
    for quartile in range(3):
        places = (cumulated < (quartile + 1) / 4 * cumulated[:, -1:]).sum(axis=1, keepdims=True)
        found[quartile, rows] = moves[rows, np.take_along_axis(order, places, axis=1)[:, 0]]
    return found
