"""The published method (Lampos, Yom-Tov, Pebody and Cox, 2015): one line, and a bootstrap."""

from statistics import NormalDist

import numpy as np

from core.impact.design import Design
from core.impact.result import POWER, EffectEstimate
from core.metrics.scores import pearson
from core.metrics.significance import SIGNIFICANCE
from core.support.errors import InputError
from core.support.progress import Monitor

MIN_R = 0.6
_BATCHES, _BATCH = 9, 1111
"""9,999 draws, so that the 95% interval ends on a draw."""


def bootstrap_estimate(design: Design, as_group: bool, monitor: Monitor) -> EffectEstimate:
    """Project from the best-correlated candidate or, `as_group`, from the mean of them all."""
    fitted, count = design.fitted, len(design.candidates)
    weights = np.full(count, 1 / count)
    if not as_group:
        r = [pearson(rates, design.observed[fitted]) for rates in design.rates[fitted].T]
        weights = (np.arange(count) == np.argmax(r)).astype(float)
    control = design.rates @ weights
    best = pearson(control[fitted], design.observed[fitted])
    if not best >= MIN_R:
        raise InputError(
            f"The published method needs a control with r ≥ {MIN_R}, and the best here has "
            f"{best:.2f}. Leave out --method, or choose other --controls."
        )
    line = np.polyval(np.polyfit(control[fitted], design.observed[fitted], 1), control)

    random, batches = np.random.default_rng(0), []
    for batch in range(_BATCHES):
        monitor.step("Resampling", batch / _BATCHES)
        batches.append(_resampled_thetas(design, control, line, random))
    thetas = np.sort(np.concatenate(batches))
    tail = round(SIGNIFICANCE / 2 * (len(thetas) + 1)) - 1
    beyond_zero = min(np.sum(thetas <= 0), np.sum(thetas >= 0))
    z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)
    lower, upper = float(thetas[tail - 1]), float(thetas[-tail])
    error = (upper - lower) / (2 * z)
    return EffectEstimate(
        line,
        weights,
        lower=lower,
        upper=upper,
        p=min(1.0, float(2 * (beyond_zero + 1) / (len(thetas) + 1))),
        detectable=min(1.0, error * (z + NormalDist().inv_cdf(POWER))),
    )


def _resampled_thetas(
    design: Design, control: np.ndarray, line: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Refit on resampled residuals, and resample the two later series independently."""

    def resampled(values: np.ndarray) -> np.ndarray:
        return random.choice(values, (len(values), _BATCH))

    fitted, affected = design.fitted, design.affected
    earlier = line[fitted, None] + resampled((design.observed - line)[fitted])
    slopes, intercepts = np.polyfit(control[fitted], earlier, 1)
    projected = slopes * resampled(control[affected]).mean(axis=0) + intercepts
    return resampled(design.observed[affected]).mean(axis=0) / projected.clip(min=1e-100) - 1
