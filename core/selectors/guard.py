"""Keep one nearly empty, spiking or missing query from wrecking an estimate.

Each query is put on a common scale, with 0 at its training median and 1 at its training high.
The *crowd* is the level that a quarter of the queries reach in a period. A query may stand only
so far above the crowd, so a lone spike is held back while an epidemic that lifts them all is not.
With too few queries for a crowd, `few.py` weighs what else is known.
"""

from typing import NamedTuple

import numpy as np

from core.selectors.few import FEW, Evidence, follow
from core.support.correlation import correlations_or_zero
from core.support.threads import blocks, map_threads


class GuardAction(NamedTuple):
    """A value that was held back."""

    row: int
    column: int
    value: float
    limited_to: float
    doubt: tuple[float, float] | None = None
    """When nothing could tell a spike from an epidemic: the value to go by in each case."""


LEAST_NONZERO = 8
NONZERO_SHARE = 0.05
KNOWN_SHARE = 0.5
SHORTEST_SPAN = 104
"""A query that starts late is judged on at least this many periods, so it needs a year of weeks."""
CROWD_SHARE, LEAST_CROWD = 0.25, 3
"""A crowd is this share of the queries, and at least this many or else a majority."""
CROWD_HEADROOM, LEAD_HEADROOM = 1.25, 1.5
"""A query's ceiling: these multiples of the crowd and of its own highest usual lead over it."""
LEAST_LEAD = 0.5
FLOOR = -2.5
ABSURD = 3.0
"""Past this many times its allowance, a value is pulled back towards what was expected."""
WITNESS_R = 0.6
"""A query that was filtered out joins a small crowd if it follows the truth this closely."""
_LEAST_PERIODS = 16
"""Queries lie one after another in memory, so reading fewer periods at a time saves nothing."""


def usable(
    nonzero_counts: np.ndarray,
    known_counts: np.ndarray,
    training_count: int | np.ndarray,
    late_counts: int | np.ndarray = 0,
) -> np.ndarray:
    """Which queries have enough known and enough nonzero training values to learn from.

    The `late_counts` periods before a shorter download begins do not count against it.
    """
    span = np.maximum(training_count - late_counts, np.minimum(training_count, SHORTEST_SPAN))
    least = np.clip(span / 2, None, np.maximum(LEAST_NONZERO, NONZERO_SHARE * span))
    return (nonzero_counts >= least) & (known_counts >= KNOWN_SHARE * span)


def shared_training(values: np.ndarray, train_rows: np.ndarray) -> np.ndarray:
    """The training rows from when most queries had begun. Earlier ones would be mostly guesses."""
    if not values.size or not np.isnan(values[train_rows[0]]).any():
        return train_rows
    starts = np.sort(np.isnan(values[train_rows]).argmin(axis=0))
    latest = max(len(train_rows) - int(KNOWN_SHARE * SHORTEST_SPAN), 0)
    return train_rows[min(starts[len(starts) // 2], latest) :]


def prepare(
    values: np.ndarray, train_rows: np.ndarray, guarded: bool, evidence: Evidence | None = None
) -> tuple[np.ndarray, list[GuardAction]]:
    """Fill the gaps in (periods, queries) and, if `guarded`, limit the spikes.

    Every statistic comes from `train_rows`, and no row depends on a later one outside them.
    The actions cover the rows after the training ones.
    """
    values = np.array(values, dtype=np.float64)
    if not values.size or not (guarded or np.isnan(values).any()):
        return values, []
    periods, width = values.shape
    groups = blocks(width, periods)
    scales = map_threads(lambda group: _scale(values[:, group], train_rows), groups)
    lows, middles, spans = np.hstack(list(scales))
    runs = (values[run] for run in blocks(periods, width, _LEAST_PERIODS))
    crowds = map_threads(lambda run: _crowd(np.subtract(run, middles, order="C") / spans), runs)
    crowd = carry_forward(np.concatenate(list(crowds)))

    def mend(group: slice) -> list[GuardAction]:
        own, low, middle, span = values[:, group], lows[group], middles[group], spans[group]
        levels, gaps, actions = (own - middle) / span, np.isnan(own), []
        if guarded:
            rows, columns, limits = _limits(levels, crowd, train_rows, evidence or Evidence())
            levels[rows, columns] = limits[0]
            limits = middle[columns] + span[columns] * limits
            parts = rows, group.start + columns, own[rows, columns], *limits
            later = zip(*(part[rows > train_rows.max()].tolist() for part in parts), strict=True)
            actions = [
                GuardAction(row, column, value, limit, (least, most) if most > least else None)
                for row, column, value, limit, least, most in later
            ]
            own[rows, columns] = limits[0]
        if gaps.any():
            own[gaps] = np.maximum(middle + span * _follow(levels, crowd), low)[gaps]
        return actions

    return values, sorted(action for actions in map_threads(mend, groups) for action in actions)


def _scale(values: np.ndarray, train_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each column's training low, its median, and the distance that makes a level of 1."""
    low, middle, high = column_quantiles(values[train_rows], 0.01, 0.5, 0.99)
    span = np.maximum(high - middle, middle - low)
    return low, middle, np.where(span == 0, 1.0, span)


def _levels(values: np.ndarray, train_rows: np.ndarray) -> np.ndarray:
    _, middle, span = _scale(values, train_rows)
    return (values - middle) / span


def column_quantiles(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    """Each column's quantiles over its known values; zero for a column with none."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    columns = np.arange(values.shape[1])
    return list(np.nan_to_num(ordered[np.rint(np.outer(shares, last)).astype(int), columns]))


def _crowd(levels: np.ndarray) -> np.ndarray:
    """Each period's crowd level, as a column. No query sets it alone: it is then NaN."""
    known = np.count_nonzero(~np.isnan(levels), axis=1)
    rank = np.maximum(
        np.minimum(known // 2 + 1, LEAST_CROWD), np.ceil(CROWD_SHARE * known).astype(int)
    )
    crowd = np.sort(levels, axis=1)[np.arange(len(levels)), np.maximum(known - rank, 0)]
    return np.where(known > 1, crowd, np.nan)[:, None]


def _limits(
    levels: np.ndarray, crowd: np.ndarray, train_rows: np.ndarray, evidence: Evidence
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns of the levels that are out of bounds, and three levels for each.

    They are what it becomes and, if it is in doubt, the least and the most that it may stand for.
    """
    crowd = np.maximum(crowd, 0)
    (lead,) = column_quantiles(levels[train_rows] - crowd[train_rows], 0.99)
    ceiling = CROWD_HEADROOM * crowd + LEAD_HEADROOM * np.maximum(lead, LEAST_LEAD)
    expected, doubtful = np.broadcast_to(crowd, levels.shape), None
    if levels.shape[1] <= FEW and (levels > ceiling).any():
        expected, ceiling, doubtful = _among_few(levels, crowd, ceiling, train_rows, evidence)
    outside = np.flatnonzero((levels > ceiling) | (levels < FLOOR))
    rows, columns = at = np.unravel_index(outside, levels.shape)
    level, usual = levels[at], expected[at]
    allowed = np.where(level > usual, ceiling[at], FLOOR) - usual
    limited = usual + allowed * np.minimum(1, ABSURD * allowed / (level - usual))
    most = usual if doubtful is None else np.where(doubtful[at], ABSURD * ceiling[at], usual)
    return rows, columns, np.stack([limited, usual, np.minimum(level, most)])


def _among_few(
    levels: np.ndarray,
    crowd: np.ndarray,
    ceiling: np.ndarray,
    train_rows: np.ndarray,
    evidence: Evidence,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What is expected of each level, its ceiling, and whether nothing speaks against a rise."""
    truth, voters = np.full(len(levels), np.nan), levels
    if evidence.truth is not None:
        truth = _levels(evidence.truth[:, None], train_rows)[:, 0]
    if evidence.others is not None:
        others = evidence.others.astype(float)
        r = correlations_or_zero(others[train_rows], truth[train_rows])
        voters = np.hstack([levels, _levels(others[:, r > WITNESS_R], train_rows)])
    raised = np.maximum(crowd, carry_forward(_crowd(voters)))
    expected = np.repeat(raised, levels.shape[1], axis=1)
    ceiling = ceiling + CROWD_HEADROOM * (raised - crowd)
    newest = np.arange(len(levels))
    newest[train_rows.max() + 1 :] -= evidence.delay
    outvoted = voters.shape[1] >= LEAST_CROWD
    denied = follow(levels, expected, ceiling, truth, newest, evidence.per_year, outvoted)
    return expected, ceiling, ~denied


def _follow(levels: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """Through a gap, a query keeps its last distance from the crowd."""
    return crowd + carry_forward(levels - crowd)


def carry_forward(values: np.ndarray) -> np.ndarray:
    """Each column's last known value; zero before its first."""
    rows = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.nan_to_num(np.take_along_axis(values, np.maximum.accumulate(rows), axis=0))
