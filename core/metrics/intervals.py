"""Predictive quantiles, calibrated on a model's earlier out-of-sample errors.

Errors are ratios, so an interval widens with the rate. Its bounds are weighted conformal
quantiles of their sizes: recent errors count most, and few errors give a wider interval.
"""

import numpy as np

LEVELS = np.array([0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99])
"""The hubverse's 23 quantile levels."""
LOWER, MEDIAN, UPPER = 2, 11, 20
"""Where the 5%, 50% and 95% levels stand in `LEVELS`."""

_HALF_LIFE_YEARS = 1.5
_LEAST_HALF_LIFE = 30
# In means of the truth: added to both sides of a ratio, so that it is finite at zero.
_OFFSET = 0.25
# Ratios may grow or shrink with the rate, by up to this power of it, and need evidence to.
_MOST_SLOPE = 0.5
_SLOPE_PENALTY = 15.0
# In logs: the size of an error when none is known, and the widest that any bound may be.
_UNKNOWN_ERROR = 0.5
_WIDEST = 7.0


def quantiles(
    past_truth: np.ndarray, past_estimates: np.ndarray, estimates: np.ndarray, per_year: float
) -> np.ndarray:
    """(estimates, levels), with each estimate as its median.

    The past is consecutive periods, oldest first, with NaN for none. No quantile is below zero
    unless a past figure is, as in a standardised target.
    """
    figures = past_truth[np.isfinite(past_truth)]
    zero = figures.min(initial=0)
    offset = _OFFSET * (figures - zero).sum() / max(len(figures), 1) or 1.0

    def logs(rates: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(rates - zero, 0) + offset)

    paired = np.isfinite(past_truth) & np.isfinite(past_estimates)
    past, now = logs(past_estimates[paired]), logs(estimates)
    sizes = np.abs(logs(past_truth[paired]) - past)
    if not len(sizes):
        past, sizes = np.zeros(1), np.full(1, _UNKNOWN_ERROR)
    half_life = max(_HALF_LIFE_YEARS * per_year, _LEAST_HALF_LIFE)
    weights = 0.5 ** (np.arange(len(sizes))[::-1] / half_life)

    slope = _slope(past, sizes, weights)
    growth = np.exp(slope * now.clip(past.min(), past.max()))
    widths = np.outer(growth, _central_widths(sizes / np.exp(slope * past), weights))
    ratios = np.expm1(np.sign(LEVELS - 0.5) * np.minimum(widths, _WIDEST))
    bounds = estimates[:, None] + np.exp(now)[:, None] * ratios
    return bounds if zero < 0 else np.maximum(bounds, 0)


def weighted_interval_score(truth: np.ndarray, quantiles: np.ndarray) -> float:
    """The mean score of Bracher, Ray, Gneiting and Reich (2021): twice the mean pinball loss."""
    misses = truth[:, None] - quantiles
    misses = misses[np.isfinite(misses).all(axis=1)]
    return float(2 * np.mean(misses * (LEVELS - (misses < 0)))) if len(misses) else np.nan


def _slope(levels: np.ndarray, sizes: np.ndarray, weights: np.ndarray) -> float:
    """The power of the rate by which the errors grow."""
    centred = levels - np.average(levels, weights=weights)
    relative = sizes / (np.average(sizes, weights=weights) or 1)
    slope = (weights * centred) @ relative / (weights @ centred**2 + _SLOPE_PENALTY)
    return float(np.clip(slope, -_MOST_SLOPE, _MOST_SLOPE))


def _central_widths(sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each level, the error size that bounds its central interval.

    The next error takes a share of the weight. Past the largest one, the tail is exponential.
    """
    order = np.argsort(sizes)
    shares = weights[order].cumsum() / (weights.sum() + np.average(weights, weights=weights))
    seen, wanted = -np.log1p(-shares), -np.log1p(-np.abs(2 * LEVELS - 1))
    widths = np.interp(wanted, np.append(0, seen), np.append(0, sizes[order]))
    return widths * np.maximum(wanted / seen[-1], 1)
