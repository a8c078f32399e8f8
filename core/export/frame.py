"""What every SVG chart is drawn on: its scales and axes, with lines and bands that skip gaps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.export.page import escaped

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 960, 56, 16, 22, 26


@dataclass(frozen=True)
class Frame:
    """Maps data to the drawing's coordinates."""

    x_span: tuple[float, float]
    y_span: tuple[float, float]
    height: int
    width: int = WIDTH
    left: int = LEFT
    most_ticks: int = 6

    def x(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self.x_span, (self.left, self.width - RIGHT))).round(1)

    def y(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self.y_span, (self.height - BOTTOM, TOP))).round(1)

    def line(self, x: np.ndarray, y: np.ndarray, kind: str) -> str:
        path = "".join(
            f"M{self._points(x[run[:1]], y[run[:1]])} {self._points(x[run], y[run])}"
            for run in _runs(y)
        )
        return f'<path class="{kind}" d="{path}"/>'

    def band(self, x: np.ndarray, lower: np.ndarray, upper: np.ndarray, kind: str = "band") -> str:
        return "".join(
            f'<polygon class="{kind}" points="{self._points(x[run], lower[run])} '
            f'{self._points(x[run[::-1]], upper[run[::-1]])}"/>'
            for run in _runs(lower)
        )

    def mark(self, x: float, label: str, kind: str = "mark") -> str:
        at = self.x(x)
        return (
            f'<path class="{kind}" d="M{at},{TOP - 14}V{self.height - BOTTOM}"/>'
            f'<text x="{at + 5}" y="{TOP - 5}">{escaped(label)}</text>'
        )

    def rule(self, y: float, kind: str) -> str:
        return f'<path class="{kind}" d="M{self.left},{self.y(y)}H{self.width - RIGHT}"/>'

    def svg(self, title: str, x_ticks: Mapping[float, str], body: str) -> str:
        axes = [
            f'{self.rule(tick, "grid")}<text x="{self.left - 8}" y="{self.y(tick) + 4:g}" '
            f'text-anchor="end">{tick_text(tick)}</text>'
            for tick in round_ticks(*self.y_span, self.most_ticks)
        ] + [
            f'<text x="{self.x(at)}" y="{self.height - 8}" text-anchor="middle">{label}</text>'
            for at, label in x_ticks.items()
        ]
        return (
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" '
            f'aria-label="{escaped(title)}">{"".join(axes)}{body}</svg>'
        )

    def _points(self, x: np.ndarray, y: np.ndarray) -> str:
        pairs = zip(self.x(x).tolist(), self.y(y).tolist(), strict=True)
        return " ".join(f"{a},{b}" for a, b in pairs)


def round_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Round numbers that cut the span into no more than about `most` parts."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    steps = (power * each for each in (1, 2, 5, 10))
    step = next(each for each in steps if (high - low) / each <= most + 0.5)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def tick_text(tick: float) -> str:
    return f"{tick:,.10g}"


def _runs(values: np.ndarray) -> list[np.ndarray]:
    """The rows of each stretch without a gap."""
    rows = np.flatnonzero(np.isfinite(values))
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
