"""Projecting one series from a blend of other areas, fitted on the earlier period alone.

Rates are divided by their earlier mean and put on a root scale, where an epidemic's peak does not
drown the rest of the year and a zero needs no offset.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from core.impact.design import Design

ROOT = 0.4
_MOST_CONTROLS = 80
_RIDGE = 0.3
_SUM_TO_ONE = 3.0
_PERSISTENCE = 0.9
"""The share of an area's lasting departure from its blend that is left a week (or period) on."""
_ANCHOR_PERIODS = 400


@dataclass(frozen=True, eq=False)
class Projection:
    rates: np.ndarray
    weights: np.ndarray
    """One per candidate, summing to about 1."""
    shift: float
    """The log of the factor by which the affected periods differ from their projection."""
    noise: float
    """How loosely this series follows its blend, whatever the shift."""


class Projector:
    """Treats the real treated series and every placebo in exactly the same way."""

    def __init__(self, design: Design) -> None:
        self._fitted, self._affected = np.flatnonzero(design.fitted), design.affected
        ages = self._fitted[-1] - self._fitted
        recency = 0.5 ** (2 * ages / ages[0])
        self._recency = recency / recency.sum()
        self._controls = self._rooted(design.rates)
        self._controls -= self._recency @ self._controls[self._fitted]
        self._earlier = np.sqrt(self._recency)[:, None] * self._controls[self._fitted]
        self._later = np.arange(self._fitted[-1] + 1, len(design.ends))
        self._anchor = _anchor(self._fitted[-_ANCHOR_PERIODS:], self._later, design.per_year)

    def project(self, rates: np.ndarray, itself: int | None = None) -> Projection:
        """Project `rates` from the candidates. A placebo is one of them, and names `itself`."""
        target, fitted = self._rooted(rates), self._fitted
        level = self._recency @ target[fitted]
        weights = self._weights(target[fitted] - level, itself)
        blend = level + self._controls @ weights
        errors = (target - blend)[fitted]
        blend[self._later] += self._anchor @ errors[-_ANCHOR_PERIODS:]
        blend = np.maximum(blend, 1e-3)

        observed, expected = target[self._affected], blend[self._affected]
        factor = max(observed.sum() / expected.sum(), 1e-3)
        noise = errors.std() / target[fitted].mean()
        if len(observed) >= 6:
            # Reporting often gets noisier or steadier, which the earlier fit cannot know.
            noise = np.sqrt(noise * _wobble(observed, expected) / max(factor, 0.5))
        projected = blend ** (1 / ROOT)
        projected *= rates[fitted].sum() / projected[fitted].sum()
        return Projection(projected, weights, float(np.log(factor)) / ROOT, float(noise))

    def _rooted(self, rates: np.ndarray) -> np.ndarray:
        return (rates / rates[self._fitted].mean(axis=0)) ** ROOT

    def _weights(self, target: np.ndarray, itself: int | None) -> np.ndarray:
        """Non-negative ridge on the nearest candidates, with weights drawn to a sum of 1."""
        target = np.sqrt(self._recency) * target
        distances = np.linalg.norm(self._earlier - target[:, None], axis=0)
        nearest = np.argsort(distances, kind="stable")
        nearest = nearest[nearest != itself][:_MOST_CONTROLS]
        count, typical = len(nearest), max(np.median(distances[nearest]), 1e-6)
        ridge, total = np.sqrt(_RIDGE) * typical, _SUM_TO_ONE * typical
        system = np.vstack([self._earlier[:, nearest], ridge * np.eye(count), [total] * count])
        weights = np.zeros(len(distances))
        weights[nearest] = nnls(system, np.concatenate([target, np.zeros(count), [total]]))[0]
        return weights


def _anchor(earlier: np.ndarray, later: np.ndarray, per_year: float) -> np.ndarray:
    """Maps earlier errors to expected later ones, taking half of an error to be lasting."""
    persistence = _PERSISTENCE ** min(1, 52 / per_year)
    among = persistence ** np.abs(earlier[:, None] - earlier) + np.eye(len(earlier))
    return np.linalg.solve(among, persistence ** (later - earlier[:, None])).T


def _wobble(observed: np.ndarray, expected: np.ndarray) -> float:
    """The relative error left after allowing any effect that is steady or grows steadily."""
    shapes = expected[:, None] * np.vander(np.linspace(-1, 1, len(expected)), 2)
    left = observed - shapes @ np.linalg.lstsq(shapes, observed)[0]
    return float(left.std() / expected.mean())
