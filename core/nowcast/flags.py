"""Reasons to doubt a nowcast: input that is old or incomplete, and one query's spike."""

import datetime as dt

import numpy as np

from core.backtest.results import Result, Share
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR

# An input is stale when it is later than expected by more than both of these.
_GRACE_PERIODS = 2
_GRACE_DAYS = 7
_RECENT_PERIODS = 8
# A query matters when it adds this share of the estimate, and has jumped when it has grown this
# many times more than the others.
_MATERIAL = 0.05
_JUMP = 2


def stale_input(result: Result, today: dt.date) -> tuple[str, ...]:
    dataset = result.dataset
    period, days = PERIOD_NAMES[dataset.frequency], 365.25 / PERIODS_PER_YEAR[dataset.frequency]
    grace = max(_GRACE_PERIODS, _GRACE_DAYS / days)
    found = []
    age = (today - dataset.ends[-1].item()).days
    if age > grace * days:
        inputs = "queries" if dataset.names else "official figures"
        found.append(
            f"The {inputs} are stale: they end on {dataset.ends[-1]}, {age:,} days ago. "
            "Download newer ones."
        )
    last = int(np.flatnonzero(np.isfinite(result.archive.reported))[-1])
    if (behind := len(dataset.ends) - 1 - last) > result.study.truth_delay + grace:
        found.append(
            f"The official figures are stale: they end on {dataset.ends[last]}, "
            f"{behind:,} {period}s before the queries. Update the truth file."
        )
    if faults := [(row, fault) for row in result.pending if (fault := _fault(result, row))]:
        row, fault = faults[-1]
        found.append(
            f"The queries for {dataset.ends[row]} look stale: {fault}. Check the download."
        )
    return tuple(found)


def spiking_query(result: Result, row: int, shares: list[Share]) -> str | None:
    """A query that lifts the estimate, and that the guard limited or that jumped on its own."""
    limited = {action.column for action in result.backtest.guard_actions if action.row == row}
    growth = _growth(result, row, [share.column for share in shares])
    for place, share in enumerate(shares):
        if share.contribution > _MATERIAL * abs(result.backtest.estimate[row]):
            others = np.median(np.delete(growth, place)) if len(shares) > 1 else 1
            if share.column in limited or growth[place] > _JUMP * max(others, 1):
                return share.query
    return None


def _growth(result: Result, row: int, columns: list[int]) -> np.ndarray:
    """Each query over its high just before the pending periods, or its usual value if higher.

    The usual value leaves out zeros, so crossing a privacy threshold is not a jump.
    """
    values = result.dataset.values[:, np.array(columns, int)].astype(float)
    values -= np.nanmin(values[: result.pending[0]], axis=0, initial=0)
    past = np.nan_to_num(values[: result.pending[0]])
    usual = past.sum(axis=0) / np.count_nonzero(past, axis=0)
    return np.nan_to_num(values[row] / np.maximum(past[-_RECENT_PERIODS:].max(axis=0), usual))


def _fault(result: Result, row: int) -> str | None:
    """What is wrong with one period's values of the queries in use."""
    *_, selection = result.backtest.selections.values()
    recent = result.dataset.values[row - _RECENT_PERIODS : row + 1, selection.columns]
    now, before = recent[-1], recent[:-1]
    missing = np.count_nonzero(np.isnan(now))
    if missing > len(now) / 4:
        return f"{missing:,} of the {len(now):,} in use have no value"
    # Sparse or coarse series can stand still with nothing wrong.
    if (now == before[-1]).all() and np.count_nonzero(np.diff(before, axis=0), axis=1).min() >= 3:
        return "all repeat the period before"
    return None
