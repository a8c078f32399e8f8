"""Predictive quantiles, calibrated on a model's earlier out-of-sample errors.

Errors are ratios, so an interval widens with the rate. Each is measured against the size that the
errors just before it predicted. The bounds are weighted conformal quantiles of those measures:
recent errors count most, and few errors give a wider interval.
"""

import numpy as np

from core.regressors.transforms import Log, one_case

LEVELS = np.array([0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99])
"""The hubverse's 23 quantile levels."""
LOWER, MEDIAN, UPPER = 2, 11, 20
"""Where the 5%, 50% and 95% levels stand in `LEVELS`."""

_HALF_LIFE_YEARS, _LEAST_HALF_LIFE = 1.5, 30
"""An error's weight halves in this time, but a 90% bound needs some dozens of errors."""
_HALF_LIVES_KEPT = 6
"""Older errors weigh under 2% in all."""
_OFFSET_MEANS = 0.25
"""Added to both sides of a ratio with a few cases, so that it is finite at zero."""
_MOST_SLOPE, _SLOPE_PENALTY = 0.5, 15.0
"""Ratios may grow or shrink with the rate, by up to this power of it, and need evidence to."""
_RUN_WEEKS = 1.5
"""The half-life of the errors that predict the next one's size. It is at least as many periods."""
_LEAST_PERSISTENCE, _MOST_PERSISTENCE = 0.15, 0.9
"""As in a GARCH model, the next error's size is a blend of the usual size and the recent one. The
recent one's weight is the first of these plus the errors' autocorrelation, since errors that come
in runs say more. The cap keeps a run of exact estimates from closing the interval."""
_DRIFT = 0.2
"""Times log(1 + years since the last figure): the 90% bound, in logs, of the drift since then. Fits
to US searches that were left alone for two to five years had drifted by about 0.3."""
_POISSON_BOUND = 1.645
"""The standard deviations of a count that its 90% interval spans on each side, at the least."""
_UNKNOWN_ERROR, _WIDEST = 0.5, 7.0
"""In logs: the size of an error when none is known, and the widest that any bound may be."""

_SIDES = np.sign(LEVELS - 0.5)
_TAILS = -np.log1p(-np.abs(2 * LEVELS - 1))
"""Each level's central interval, as a quantile of errors whose sizes are exponential."""
_SHAPE = _TAILS / _TAILS[UPPER]


def quantiles(
    past_truth: np.ndarray,
    past_estimates: np.ndarray,
    estimates: np.ndarray,
    per_year: float,
    distance: int = 1,
) -> np.ndarray:
    """(estimates, levels), with each estimate as its median.

    The past is consecutive periods, oldest first, with NaN for none. The estimates are for
    `distance` periods after its last figure. No quantile is below zero unless a past figure is, as
    in a standardised target.
    """
    figures = past_truth[np.isfinite(past_truth)]
    logs, distance = Log.of(figures, _OFFSET_MEANS), max(distance, 1)
    half_life = max(_HALF_LIFE_YEARS * per_year, _LEAST_HALF_LIFE)
    paired = np.flatnonzero(np.isfinite(past_truth) & np.isfinite(past_estimates))
    paired = paired[-round(_HALF_LIVES_KEPT * half_life) :]
    past, now = logs(past_estimates[paired]), logs(estimates)
    errors = logs(past_truth[paired]) - past
    if not len(errors):
        past, errors = np.zeros(1), np.full(1, _UNKNOWN_ERROR)
    weights = np.exp2(np.arange(1 - len(errors), 1) / half_life)

    slope = _slope(past, np.abs(errors), weights)
    errors /= np.exp(slope * past)
    scales, next_scale = _volatility(errors, weights, per_year, distance)
    growth = next_scale * np.exp(slope * now.clip(past.min(), past.max()))
    widths = growth[:, None] * _central_widths(np.abs(errors) / scales, weights)
    if logs.zero == 0 and not figures.all():
        # Zeros show that cases are few, and a run of them says nothing of the chance in a rise.
        chance = np.sqrt(one_case(figures) * np.maximum(estimates, 0)) / np.exp(now)
        widths = np.maximum(widths, _POISSON_BOUND * chance[:, None] * _SHAPE)
    drift = _DRIFT * np.log1p((distance - 1) / per_year) * _SHAPE
    ratios = np.expm1(_SIDES * np.minimum(np.hypot(widths, drift), _WIDEST))
    bounds = estimates[:, None] + np.exp(now)[:, None] * ratios
    return bounds if logs.zero < 0 else np.maximum(bounds, 0)


def chance_above(quantiles: np.ndarray, value: float) -> float:
    """From one period's quantiles at `LEVELS`."""
    return 1 - float(np.interp(value, quantiles, LEVELS))


def mixed(quantiles: np.ndarray, others: np.ndarray, weight: float) -> np.ndarray:
    """(periods, levels): the mixture in which the second distribution has this weight."""
    result = np.empty(quantiles.shape)
    for at, (first, second) in enumerate(zip(quantiles, others, strict=True)):
        values = np.sort(np.append(first, second))
        below = [np.interp(values, each, LEVELS, left=0, right=1) for each in (first, second)]
        result[at] = np.interp(LEVELS, (1 - weight) * below[0] + weight * below[1], values)
    return result


def weighted_interval_score(truth: np.ndarray, quantiles: np.ndarray) -> float:
    """The mean score of Bracher, Ray, Gneiting and Reich (2021): twice the mean pinball loss."""
    misses = truth[:, None] - quantiles
    misses = misses[np.isfinite(misses).all(axis=1)]
    return float(2 * np.mean(misses * (LEVELS - (misses < 0)))) if len(misses) else np.nan


def _slope(levels: np.ndarray, sizes: np.ndarray, weights: np.ndarray) -> float:
    """The power of the rate by which the errors grow."""
    shares = weights / weights.sum()
    centred, relative = levels - shares @ levels, sizes / (shares @ sizes or 1)
    slope = (weights * centred) @ relative / (weights @ centred**2 + _SLOPE_PENALTY)
    return float(min(max(slope, -_MOST_SLOPE), _MOST_SLOPE))


def _volatility(
    errors: np.ndarray, weights: np.ndarray, per_year: float, distance: int
) -> tuple[np.ndarray, float]:
    """The size expected of each error `distance` periods before it, and that of the next one.

    A model that is refitted once a season errs in long runs, so its last errors say much. One that
    reads the latest figures does not, and then the usual size stands.
    """
    sizes, weighted = np.abs(errors), weights * errors
    usual = weights @ sizes / weights.sum() or 1.0
    autocorrelation = weighted[1:] @ errors[:-1] / (weighted @ errors or 1.0)
    persistence = min(_LEAST_PERSISTENCE + max(autocorrelation, 0), _MOST_PERSISTENCE)
    persistence **= np.sqrt(distance)
    half_life = _RUN_WEEKS * max(per_year / 52, 1)
    fading = np.exp2(-np.arange(_HALF_LIVES_KEPT * half_life) / half_life)
    surprises = np.convolve(sizes - usual, fading / fading.sum())[: len(sizes)]
    forecast = usual + persistence * np.concatenate([np.zeros(distance), surprises])
    return forecast[: len(sizes)], float(forecast[-1])


def _central_widths(sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each level, the error size that bounds its central interval.

    The next error takes a share of the weight. Past the largest one, the tail is exponential.
    """
    order, total = sizes.argsort(), weights.sum()
    seen = -np.log1p(-weights[order].cumsum() / (total + weights @ weights / total))
    widths = np.interp(_TAILS, np.concatenate([[0], seen]), np.concatenate([[0], sizes[order]]))
    return widths * np.maximum(_TAILS / seen[-1], 1)
