"""Widening an interval where nothing could tell a fault in the queries from an epidemic."""

from dataclasses import replace

import numpy as np

from core.backtest.fitting import FittedFold
from core.metrics.intervals import LEVELS
from core.selectors.guard import readings

# The outer tenth on each side moves all the way to its case, and the median stays.
_PULL = np.minimum(np.abs(LEVELS - 0.5) / 0.4, 1)


def quantile_shifts(fitted: FittedFold, rows: np.ndarray) -> np.ndarray:
    """(rows, levels): down to the estimate if a rise is a spike, and up to that if it is real."""
    doubted = [action for action in fitted.guard_actions if action.doubt and action.row in rows]
    if not doubted:
        return np.zeros((len(rows), len(LEVELS)))
    cases = [fitted.estimates(rows)]
    for queries in readings(fitted.history.queries, fitted.columns, doubted):
        case = replace(fitted, history=replace(fitted.history, queries=queries))
        cases.append(case.estimates(rows))
    shifts = (np.array(cases) - cases[0])[:, :, None]
    return np.where(LEVELS < 0.5, shifts.min(axis=0), shifts.max(axis=0)) * _PULL
