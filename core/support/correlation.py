"""Pearson's r of many columns at once."""

import numpy as np

# A spread below this share of the sum of squares is rounding error: the series is constant.
_ROUNDING = 1e-11


def column_correlations(
    values: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Each column's r with `target`, over the periods in which both are known.

    `values` is (periods, columns). A target of (targets, periods) gives (targets, columns). The
    result is NaN where either series is constant.
    """
    known = np.isfinite(np.atleast_2d(target))
    counted = known * (1.0 if weights is None else weights)
    # Sums of squares stay exact about a typical value. It is taken from a period that every
    # target has reached, so that nothing later can touch the result.
    lasts = known.shape[1] - 1 - known[:, ::-1].argmax(axis=1)
    y = np.atleast_2d(target)
    y = np.where(known, y - y[np.arange(len(y)), lasts, None], 0)
    x = np.subtract(values, np.nan_to_num(values[lasts.min()]), dtype=float)
    moments = np.concatenate([counted, counted * y, counted * y**2])
    if (gaps := np.isnan(x)).any():
        x[gaps] = 0
        n, sum_y, sum_yy = (moments @ ~gaps).reshape(3, len(y), -1)
    else:
        n, sum_y, sum_yy = moments.sum(axis=1).reshape(3, len(y), 1)
    sum_x, sum_xy = (moments[: 2 * len(y)] @ x).reshape(2, len(y), -1)
    sum_xx = counted @ np.square(x, out=x)
    spread_x, spread_y = n * sum_xx - sum_x**2, n * sum_yy - sum_y**2
    varies = (spread_x > _ROUNDING * n * sum_xx) & (spread_y > _ROUNDING * n * sum_yy)
    r = (n * sum_xy - sum_x * sum_y) / np.sqrt(np.where(varies, spread_x * spread_y, np.nan))
    return r if target.ndim > 1 else r[0]


def correlations_or_zero(
    values: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """The same, with zero for a constant series."""
    return np.nan_to_num(column_correlations(values, target, weights))
