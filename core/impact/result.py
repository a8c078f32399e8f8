"""What an assessment gives: plain data, with the wording that the app and the command share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.data.dates.written import with_week_starts
from core.impact.areas import listed
from core.metrics.significance import SIGNIFICANCE
from core.support.text import Rows, figure

POWER = 0.8


@dataclass(frozen=True, eq=False)
class EffectEstimate:
    """What a method finds. With too few controls for a verdict, the figures are NaN."""

    projected: np.ndarray
    weights: np.ndarray
    lower: float = math.nan
    upper: float = math.nan
    p: float = math.nan
    detectable: float = math.nan
    placebos: int = 0


@dataclass(frozen=True)
class Control:
    name: str
    weight: float
    r: float
    """Its correlation with the treated rate in the fitting period."""


def relative_effect(observed: np.ndarray, projected: np.ndarray) -> float:
    return float(observed.mean() / projected.mean() - 1)


@dataclass(frozen=True, eq=False)
class Impact:
    """Arrays run from the first fitted period to the last affected one."""

    method: str
    period: str
    """Such as 'week'."""
    treated: tuple[str, ...]
    controls: tuple[Control, ...]
    """Largest weight first."""
    candidates: int
    placebos: int
    ends: np.ndarray
    observed: np.ndarray
    projected: np.ndarray
    fitted: np.ndarray
    affected: np.ndarray
    theta_lower: float
    theta_upper: float
    """With `theta_lower`, the 95% interval. It excludes zero exactly when `significant`."""
    p: float
    detectable: float
    """The smallest drop, as a fraction, that would be found with probability `POWER`."""
    fit_r: float
    fit_error: float
    """The earlier fit's mean absolute error, as a fraction of the mean rate."""
    warnings: tuple[str, ...]

    @property
    def baseline(self) -> float:
        """The mean projected rate."""
        return float(self.projected[self.affected].mean())

    @property
    def theta(self) -> float:
        return relative_effect(self.observed[self.affected], self.projected[self.affected])

    @property
    def delta(self) -> float:
        return self.theta * self.baseline

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE

    @property
    def verdict(self) -> str:
        change = f"{abs(self.theta):.1%} {'below' if self.theta < 0 else 'above'} the projection"
        if math.isnan(self.p):
            return f"Too few controls for a verdict: the rate was {change}."
        p = "p-value under 0.001" if self.p < 0.001 else f"p-value {self.p:.3f}"
        finding = "A significant effect" if self.significant else "No significant effect"
        return f"{finding}: the rate was {change} ({p})."

    def figures(self) -> dict[str, Any]:
        """Every single figure, by its name in the JSON."""
        return {
            "delta": self.delta,
            "delta_lower": self.theta_lower * self.baseline,
            "delta_upper": self.theta_upper * self.baseline,
            "theta": self.theta,
            "theta_lower": self.theta_lower,
            "theta_upper": self.theta_upper,
            "p": self.p,
            "significant": self.significant,
            "verdict": self.verdict,
            "detectable": self.detectable,
            "fit_r": self.fit_r,
            "fit_error": self.fit_error,
            "method": self.method,
            "candidates": self.candidates,
            "placebos": self.placebos,
        }

    def summary(self) -> list[tuple[str, str]]:
        """Labelled lines that go with the verdict."""
        theta, delta, detectable = f"{self.theta:+.1%}", figure(self.delta), "unknown"
        if not math.isnan(self.p):
            low, high = self.theta_lower, self.theta_upper
            theta += f" (95%: {low:+.1%} to {high:+.1%})"
            delta += f" (95%: {figure(low * self.baseline)} to {figure(high * self.baseline)})"
            detectable = f"a drop of {self.detectable:.0%} or more, with {POWER:.0%} power"
        quality = f"r {figure(self.fit_r, 2)}, error {self.fit_error:.1%}"
        placebos = f"; {self.placebos} placebos" if self.placebos else ""
        return [
            ("treated", listed(self.treated)),
            ("measured", self._span(self.affected)),
            ("effect", theta),
            ("difference", f"{delta} against a projected {figure(self.baseline)}"),
            ("detectable", detectable),
            ("earlier fit", f"{self._span(self.fitted)}; {quality}"),
            ("controls", f"{len(self.controls)} of {self.candidates:,} areas{placebos}"),
        ]

    def _span(self, periods: np.ndarray) -> str:
        ends = self.ends[periods]
        return f"{len(ends):,} {self.period}{'s' * (len(ends) > 1)}, {ends[0]} to {ends[-1]}"


def impact_tables(impact: Impact) -> dict[str, Rows]:
    """Each table's header and rows, by name."""
    phases = np.select([impact.fitted, impact.affected], ["fit", "effect"], "gap")
    columns = impact.ends.astype(str), impact.observed, impact.projected, phases
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    figures = impact.figures()
    return {
        "impact": (list(figures), [tuple(figures.values())]),
        "controls": (
            ["control", "weight", "r"],
            [(control.name, control.weight, control.r) for control in impact.controls],
        ),
        "series": with_week_starts((["date", "observed", "projected", "phase"], rows), impact.ends),
    }
