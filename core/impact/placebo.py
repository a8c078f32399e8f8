"""The default method: judge the effect against the 'effects' found in untreated areas."""

import math

import numpy as np

from core.impact.design import Design
from core.impact.result import POWER, EffectEstimate, relative_effect
from core.impact.synthetic import Projection, Projector
from core.metrics.significance import SIGNIFICANCE
from core.support.progress import Monitor

MIN_CONTROLS = 10
_MOST_PLACEBOS = 200
_SHARED_NOISE = 0.1
_TAIL = 3
"""Past the largest placebo, p falls as this power of the score: as slowly as Student's t(3)."""


def placebo_estimate(design: Design, monitor: Monitor) -> EffectEstimate:
    projector = Projector(design)
    real = projector.project(design.observed)
    if len(design.candidates) < MIN_CONTROLS:
        return EffectEstimate(real.rates, real.weights)
    areas = np.random.default_rng(0).permutation(len(design.candidates))[:_MOST_PLACEBOS]
    placebos: list[Projection] = []
    for area in areas.tolist():
        monitor.step("Running placebos", len(placebos) / len(areas))
        placebos.append(projector.project(design.rates[:, area], itself=area))

    # A series that happened to fit very well is not trusted to go on doing so.
    shared = max(_SHARED_NOISE * float(np.median([each.noise for each in placebos])) ** 2, 1e-12)

    def scale(projection: Projection) -> float:
        return math.sqrt(projection.noise**2 + shared)

    scores = np.sort([abs(each.shift) / scale(each) for each in placebos]).clip(min=1e-3)
    reach = critical_score(scores, SIGNIFICANCE) * scale(real)
    p = p_value(scores, abs(real.shift) / scale(real))
    lower, upper = np.expm1(np.clip([real.shift - reach, real.shift + reach], -50, 50))

    # The test's root scale gives peaks less weight than θ does. So the interval is widened to cover
    # θ, by its full reach on the side of larger effects, and opposite signs are no finding.
    theta = relative_effect(design.observed[design.affected], real.rates[design.affected])
    furthest = (1 + theta) * math.exp(math.copysign(min(reach, 50), theta)) - 1
    if theta * real.shift <= 0:
        p = 1.0
    margin = critical_score(scores, 2 * (1 - POWER)) * scale(real)
    return EffectEstimate(
        real.rates,
        real.weights,
        lower=float(min(lower, theta, furthest)),
        upper=float(max(upper, theta, furthest)),
        p=p,
        detectable=-math.expm1(-reach - margin),
        placebos=len(placebos),
    )


def p_value(scores: np.ndarray, score: float) -> float:
    """The share of the rising placebo `scores` past `score`, interpolated between their ranks."""
    count = len(scores)
    if score > scores[-1]:
        return float((scores[-1] / score) ** _TAIL / (count + 1))
    return float(np.interp(score, [0, *scores], np.arange(count + 1, 0, -1) / (count + 1)))


def critical_score(scores: np.ndarray, p: float) -> float:
    """The inverse of `p_value`."""
    rank = p * (len(scores) + 1)
    if rank < 1:
        return float(scores[-1] / rank ** (1 / _TAIL))
    return float(np.interp(rank, np.arange(1, len(scores) + 2), [*scores[::-1], 0]))
