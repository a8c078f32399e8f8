"""Reasons to doubt a nowcast: input that is old or incomplete, and one query's spike."""

import datetime as dt
from typing import Literal

import numpy as np

from core.backtest.results import Result, Share
from core.data.series.outages import OUTAGES
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR

Reporting = Literal["normal", "late", "stopped"]

# An input is stale when it is later than expected by more than both of these.
_GRACE_PERIODS = 2
_GRACE_DAYS = 7
_RECENT_PERIODS = 8
# A query matters when it adds this share of the estimate, and has jumped when it has grown this
# many times more than the others.
_MATERIAL = 0.05
_JUMP = 2
_REPEATED = "all repeat the period before"


def reporting(result: Result) -> Reporting:
    """It is late if the newest figure is overdue, incomplete, a false zero or a batch."""
    doubt = result.archive.doubt
    if doubt and not doubt.is_believed:
        if doubt.fault == "stopped" and len(doubt.rows) > 1:
            return "stopped"
        is_newest = result.archive.chance_wrong(len(result.dataset.ends) - 1) > 0
        if is_newest and (doubt.fault != "wrong" or doubt.reported == 0):
            return "late"
    return "late" if periods_behind(result) else "normal"


def stale_input(result: Result, today: dt.date) -> tuple[str, ...]:
    dataset, found = result.dataset, []
    if (end := result.archive.unused_queries_end) is not None:
        found.append(
            f"The queries are stale: they end on {end}, so the nowcast is from the official "
            "figures alone. Download newer ones."
        )
    if age := days_old(result, today):
        inputs = "queries" if dataset.names else "official figures"
        if not dataset.names and dataset.signals and np.isnan(result.archive.reported[-1]):
            inputs = "signals"
        found.append(
            f"The {inputs} are stale: they end on {dataset.ends[-1]}, {age:,} days ago. "
            "Download newer ones."
        )
    if behind := periods_behind(result):
        found.append(
            f"The official figures are stale: they end on {dataset.ends[-1 - behind]}, "
            f"{behind:,} {PERIOD_NAMES[dataset.frequency]}s before the "
            f"{'queries' if dataset.names else 'newest data'}. Update the truth file."
        )
    faults = query_faults(result)
    # Values that were read as missing have a warning of their own, which names them.
    if _warned_of_outage(result):
        faults = {row: fault for row, fault in faults.items() if fault == _REPEATED}
    if faults:
        row, fault = faults.popitem()
        found.append(
            f"The queries for {dataset.ends[row]} look stale: {fault}. Check the download."
        )
    return tuple(found)


def days_old(result: Result, today: dt.date) -> int:
    """The age of the newest period if it is stale, or else 0."""
    age: int = (today - result.dataset.ends[-1].item()).days
    return age if age > _grace(result) * _period_days(result) else 0


def periods_behind(result: Result) -> int:
    """How far the official figures end before the queries if they are stale, or else 0."""
    behind = int(np.isfinite(result.archive.reported)[::-1].argmax())
    return behind if behind > result.study.truth_delay + _grace(result) else 0


def query_faults(result: Result) -> dict[int, str]:
    """What is wrong with the queries of each pending period that has a fault."""
    return {row: fault for row in result.pending.tolist() if (fault := _fault(result, row))}


def spiking_query(result: Result, row: int, shares: list[Share]) -> str | None:
    """A query that lifts the estimate, and that jumped on its own or was held far back."""
    limited = {
        action.column
        for action in result.backtest.guard_actions
        if action.row == row and abs(action.value) > _JUMP * abs(action.limited_to)
    }
    growth = _growth(result, row, [share.column for share in shares])
    # Queries drift apart by themselves, the more so the longer the figures have been out.
    jump = _JUMP ** np.sqrt(row - result.pending[0] + 1)
    for place, share in enumerate(shares):
        if share.contribution > _MATERIAL * abs(result.backtest.estimate[row]):
            others = np.median(np.delete(growth, place)) if len(shares) > 1 else 1
            if share.column in limited or growth[place] > jump * max(others, 1):
                return share.query
    return None


def _warned_of_outage(result: Result) -> bool:
    return any(
        label == OUTAGES and fact in reading.warnings
        for reading in result.dataset.readings
        for label, fact in (*reading.facts, *reading.overall)
    )


def _period_days(result: Result) -> float:
    return 365.25 / PERIODS_PER_YEAR[result.dataset.frequency]


def _grace(result: Result) -> float:
    return max(_GRACE_PERIODS, _GRACE_DAYS / _period_days(result))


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
    recent = result.dataset.values[max(row - _RECENT_PERIODS, 0) : row + 1, selection.columns]
    now, before = recent[-1], recent[:-1]
    missing = np.count_nonzero(np.isnan(now))
    if missing > len(now) / 4:
        return f"{missing:,} of the {len(now):,} in use have no value"
    # Sparse or coarse series can stand still with nothing wrong.
    moved = np.count_nonzero(np.diff(before, axis=0), axis=1)
    return _REPEATED if len(moved) and moved.min() >= 3 and (now == before[-1]).all() else None
