"""Selection by each query's training correlation with the truth."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from core.selectors import guard
from core.support.progress import SILENT, Monitor

# Values per block: small enough that a block's temporaries stay in the processor's cache.
_BLOCK_VALUES = 2**16


def correlations(
    values: np.ndarray,
    truth: np.ndarray,
    trainings: Sequence[range],
    guarded: bool = True,
    monitor: Monitor = SILENT,
) -> np.ndarray:
    """Pearson's r of each column with the truth in each training range, as (ranges, columns).

    Periods where either is missing are left out. A constant column gets NaN, and so does a nearly
    empty one when `guarded`.
    """
    stop, earliest = max(each.stop for each in trainings), min(each.stop for each in trainings)
    masks = np.zeros((len(trainings), stop))
    for mask, training in zip(masks, trainings, strict=True):
        mask[training.start : training.stop] = np.isfinite(truth[training.start : training.stop])
    counts = masks.sum(axis=1, keepdims=True)
    # Shifting by early values keeps the sums of squares exact without a look at later ones.
    target = np.nan_to_num(truth[:stop] - np.nanmean(truth[:earliest]))
    moments = np.concatenate([masks, masks * target, masks * target**2])
    whole = moments.sum(axis=1, keepdims=True)

    result = np.empty((len(trainings), values.shape[1]), dtype=np.float32)
    width = max(64, _BLOCK_VALUES // stop)
    for first in range(0, values.shape[1], width):
        if first % (64 * width) == 0:
            monitor.step("Correlating queries", first / values.shape[1])
        block = values[:stop, first : first + width].astype(float)
        gaps = np.isnan(block)
        has_gaps = gaps.any()
        n, sum_y, sum_yy = (moments @ ~gaps if has_gaps else whole).reshape(3, len(masks), -1)
        nonzero = n if block.all() else n - masks @ (block == 0)
        block -= np.nan_to_num(block[earliest - 1]) if has_gaps else block[earliest - 1].copy()
        if has_gaps:
            block[gaps] = 0
        sum_x, sum_xy = (moments[: 2 * len(masks)] @ block).reshape(2, len(masks), -1)
        sum_xx = masks @ np.square(block, out=block)
        spread_x, spread_y = n * sum_xx - sum_x**2, n * sum_yy - sum_y**2
        valid = (spread_x > 1e-11 * n * sum_xx) & (spread_y > 1e-11 * n * sum_yy) & (n > 2)
        if guarded:
            valid &= guard.usable(nonzero, n, counts)
        scale = np.sqrt(np.where(valid, spread_x * spread_y, np.nan))
        result[:, first : first + width] = (n * sum_xy - sum_x * sum_y) / scale
    return result


def correlated(r: np.ndarray, min_r: float | Literal["auto", "off"]) -> np.ndarray:
    return np.isfinite(r) if isinstance(min_r, str) else r > min_r
