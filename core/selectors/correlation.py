"""Selection by each query's training correlation with the truth."""

from typing import Literal

import numpy as np

from core.data.table import Columns
from core.selectors import guard
from core.support.correlation import column_correlations
from core.support.progress import SILENT, Monitor

# Values per block: small enough that a block's temporaries stay in the processor's cache.
_BLOCK_VALUES = 2**16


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
    result = np.empty((len(targets), values.shape[1]), dtype=np.float32)
    width = max(64, _BLOCK_VALUES // stop, len(targets))
    for first in range(0, values.shape[1], width):
        if first % (64 * width) == 0:
            monitor.step("Correlating queries", first / values.shape[1])
        block = values[:stop, first : first + width]
        gaps = np.isnan(block)
        known = counts - masks @ gaps if gaps.any() else counts
        usable = known > 2
        if guarded:
            nonzero = known if block.all() else known - masks @ (block == 0)
            late = masks @ np.logical_and.accumulate(gaps) if gaps[0].any() else 0
            usable = usable & guard.usable(nonzero, known, counts, late)
        r = column_correlations(block, targets)
        result[:, first : first + width] = np.where(usable, r, np.nan)
    return result


def correlated(r: np.ndarray, min_r: float | Literal["auto", "off"]) -> np.ndarray:
    return np.isfinite(r) if isinstance(min_r, str) else r > min_r
