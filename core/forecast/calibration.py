"""Turning one estimate into quantiles and a chance of a rise, from the errors known on its day."""

import numpy as np

from core.backtest.trace import Trace
from core.data.table import PERIODS_PER_YEAR
from core.metrics import intervals
from core.panel.known import Known
from core.regressors.filling import LOG_OFFSET
from core.regressors.transforms import Log, one_case

# However far from the last figure, this share of a period's error is its own: the queries' noise.
_LEAST_OWN_SHARE = 0.5


def calibrated(trace: Trace, estimates: np.ndarray, row: int, known: Known) -> np.ndarray:
    """`estimates` are the trace's, as the other regions have corrected them so far."""
    lags, per_year = trace.lags[row], PERIODS_PER_YEAR[known.dataset.frequency]
    truth = known.only(known.rows[known.rows >= trace.oldest[row]])[: known.rows[-1] + 1]
    multiples = np.where(trace.kinds[lags].made, trace.multiple, 1)[: len(truth)]
    past = trace.record(lags, estimates)[: len(truth)]
    past = _rescaled(truth, past, trace.multiple[row] / multiples)
    (found,) = intervals.quantiles(truth, past, estimates[[row]], per_year, row - known.newest())
    return np.clip(found + trace.shifts[row], known.floor, known.ceiling)


def chance_of_rise(
    trace: Trace, estimates: np.ndarray, row: int, quantiles: np.ndarray, known: Known
) -> float:
    """The error that a period shares with the one before has no bearing on the change."""
    estimate, before, own_share = estimates[row], trace.before[row], 1.0
    if np.isnan(before):
        before = known.truth[row - 1]
    if np.isnan(before):
        before = estimates[row - 1]
        own_share = max(1 / np.sqrt(max(row - known.newest(), 1)), _LEAST_OWN_SHARE)
    changes = estimate - before + (quantiles - estimate) * own_share / max(trace.multiple[row], 1)
    # Small counts often stay as they are, and that is no rise.
    return intervals.chance_above(changes, one_case(known.truth[known.rows]) / 2)


def _rescaled(truth: np.ndarray, estimates: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The estimates with their errors multiplied, to make them like the one to come."""
    if (factors == 1).all():
        return estimates
    logs = Log.of(truth, LOG_OFFSET)
    return logs.undo(logs(truth) + factors * (logs(estimates) - logs(truth)))
