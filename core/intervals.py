"""Predictive quantiles, calibrated on a model's earlier out-of-sample errors."""

import numpy as np

LEVELS = np.array([0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99])
"""The hubverse's 23 quantile levels."""
LOWER, MEDIAN, UPPER = 2, 11, 20
"""Where the 5%, 50% and 95% levels stand in `LEVELS`."""

_MEMORY_YEARS = 3


def quantiles(
    past_truth: np.ndarray, past_estimates: np.ndarray, estimates: np.ndarray, per_year: float
) -> np.ndarray:
    """(estimates, levels). The past is consecutive periods, oldest first, with NaN for none."""
    known = np.isfinite(past_truth)
    level = float(past_truth[known].mean()) if known.any() else 0.0
    offset = level / 4 if level > 0 else 1.0
    errors = np.log(np.maximum(past_truth, 0) + offset) - np.log(
        np.maximum(past_estimates, 0) + offset
    )
    sizes = np.sort(
        np.abs(errors[np.isfinite(errors)][-max(round(_MEMORY_YEARS * per_year), 60) :])
    )
    if not len(sizes):
        sizes = np.ones(1)
    count = len(sizes)
    ranks = -np.log1p(-np.arange(count + 1) / (count + 1))
    wanted = -np.log1p(-np.abs(2 * LEVELS - 1))
    widths = np.interp(wanted, ranks, np.append(0, sizes)) * np.maximum(wanted / ranks[-1], 1)
    centres = np.maximum(estimates, 0)[:, None]
    return np.maximum(centres + (centres + offset) * np.expm1(np.sign(LEVELS - 0.5) * widths), 0)


def weighted_interval_score(truth: np.ndarray, quantiles: np.ndarray) -> float:
    """The mean score of Bracher, Ray, Gneiting and Reich (2021): twice the mean pinball loss."""
    misses = truth[:, None] - quantiles
    misses = misses[np.isfinite(misses).all(axis=1)]
    return float(2 * np.mean(misses * (LEVELS - (misses < 0)))) if len(misses) else np.nan
