"""Selection by each query's training correlation with the truth."""

from typing import Literal

import numpy as np

from core.data.table import Columns
from core.selectors import guard
from core.support.correlation import column_correlations
from core.support.progress import SILENT, Monitor
from core.support.threads import blocks, map_threads

_LEAST_COLUMNS = 64


def correlations(
    values: Columns, targets: np.ndarray, guarded: bool = True, monitor: Monitor = SILENT
) -> np.ndarray:
    """Pearson's r of each column with each fit's training figures, as (fits, columns).

    `targets` is (fits, periods), with NaN outside the training periods. A constant column gets
    NaN, and so does a nearly empty one when `guarded`.
    """
    stop = int(np.flatnonzero(np.isfinite(targets).any(axis=0))[-1]) + 1
    targets = targets[:, :stop]
    masks = np.isfinite(targets).astype(np.float32)
    counts = masks.sum(axis=1, keepdims=True)

    def correlate(group: slice) -> np.ndarray:
        block = values[:stop, group]
        gaps = np.isnan(block)
        known = counts - masks @ gaps if gaps.any() else counts
        usable = known > 2
        if guarded:
            nonzero = known if block.all() else known - masks @ (block == 0)
            late = masks @ np.logical_and.accumulate(gaps) if gaps[0].any() else 0
            usable = usable & guard.usable(nonzero, known, counts, late)
        return np.where(usable, column_correlations(block, targets), np.nan)

    result = np.empty((len(targets), values.shape[1]), dtype=np.float32)
    groups = blocks(values.shape[1], stop, max(_LEAST_COLUMNS, len(targets)))
    for group, r in zip(groups, map_threads(correlate, groups), strict=True):
        monitor.step("Correlating queries", group.start / (values.shape[1] or 1))
        result[:, group] = r
    return result


def correlated(r: np.ndarray, min_r: float | Literal["auto", "off"]) -> np.ndarray:
    return np.isfinite(r) if isinstance(min_r, str) else r > min_r
