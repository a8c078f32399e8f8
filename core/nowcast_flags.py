"""Reasons to doubt a nowcast: input that is old or incomplete, and one query's spike."""

import datetime as dt

import numpy as np

from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR
from core.results import Result, Share

# An input is stale when it is later than expected by more than both of these.
_GRACE_PERIODS = 2
_GRACE_DAYS = 7
_RECENT_PERIODS = 8
# A query matters when it adds this share of the estimate, and stands alone with this percentage
# of what all the queries add.
_MATERIAL = 0.1
_ALONE = 67


def stale_input(result: Result, today: dt.date) -> tuple[str, ...]:
    dataset = result.dataset
    period, days = PERIOD_NAMES[dataset.frequency], 365.25 / PERIODS_PER_YEAR[dataset.frequency]
    grace = max(_GRACE_PERIODS, _GRACE_DAYS / days)
    found = []
    age = (today - dataset.ends[-1].item()).days
    if age > grace * days:
        found.append(
            f"The queries are stale: they end on {dataset.ends[-1]}, {age:,} days ago. "
            "Download newer ones."
        )
    if len(result.pending) > result.study.truth_delay + grace:
        found.append(
            f"The official figures are stale: they end on {dataset.ends[result.scored[-1]]}, "
            f"{len(result.pending):,} {period}s before the queries. Update the truth file."
        )
    if faults := [(row, fault) for row in result.pending if (fault := _fault(result, row))]:
        row, fault = faults[-1]
        found.append(
            f"The queries for {dataset.ends[row]} look stale: {fault}. Check the download."
        )
    return tuple(found)


def spiking_query(result: Result, row: int, shares: list[Share]) -> str | None:
    """A query that lifts the estimate, and that the guard limited or that has doubled alone."""
    limited = {action.column for action in result.backtest.guard_actions if action.row == row}
    for share in shares:
        material = share.contribution >= _MATERIAL * abs(result.backtest.estimate[row])
        alone = share.percent >= _ALONE and _has_doubled(result, row, share.column)
        if material and (alone or share.column in limited):
            return share.query
    return None


def _has_doubled(result: Result, row: int, column: int) -> bool:
    """Whether a query is at twice its high of the periods up to the last official figure."""
    series = result.dataset.values[:, column]
    past = series[: result.pending[0]]
    zero = np.nanmin(past, initial=0)
    high = np.nanmax(past[-_RECENT_PERIODS:], initial=zero)
    return bool(series[row] - zero > 2 * (high - zero))


def _fault(result: Result, row: int) -> str | None:
    """What is wrong with one period's values of the queries in use."""
    *_, selection = result.backtest.selections.values()
    recent = result.dataset.values[row - _RECENT_PERIODS : row + 1, selection.columns]
    now, before = recent[-1], recent[:-1]
    missing = np.count_nonzero(np.isnan(now))
    if missing > len(now) / 4:
        return f"{missing:,} of the {len(now):,} in use have no value"
    # Sparse or coarse series can be all zero, or stand still, with nothing wrong.
    if not now.any() and np.count_nonzero(before, axis=1).min() >= 3:
        return "all are zero"
    if (now == before[-1]).all() and np.count_nonzero(np.diff(before, axis=0), axis=1).min() >= 3:
        return "all repeat the period before"
    return None
