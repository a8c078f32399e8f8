"""Charts as inline SVG. They need no script: a period's figures are in its tooltip."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from core.concepts.quadrants import KINDS, Quadrants
from core.concepts.ranking import AUTO_RULE, Ranking
from core.support.text import figure, printable

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 960, 56, 16, 22, 26


@dataclass(frozen=True)
class _Frame:
    """Maps data to the drawing's coordinates."""

    x_span: tuple[float, float]
    y_span: tuple[float, float]
    height: int

    def x(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self.x_span, (_LEFT, _WIDTH - _RIGHT))).round(1)

    def y(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self.y_span, (self.height - _BOTTOM, _TOP))).round(1)

    def mark(self, x: float, label: str, kind: str = "mark") -> str:
        at = self.x(x)
        return (
            f'<path class="{kind}" d="M{at},{_TOP - 14}V{self.height - _BOTTOM}"/>'
            f'<text x="{at + 5}" y="{_TOP - 5}">{escape(label)}</text>'
        )

    def svg(self, title: str, x_ticks: Mapping[float, str], body: str) -> str:
        axes = [
            f'<path class="grid" d="M{_LEFT},{self.y(tick)}H{_WIDTH - _RIGHT}"/><text '
            f'x="{_LEFT - 8}" y="{self.y(tick) + 4}" text-anchor="end">{tick:,g}</text>'
            for tick in _ticks(*self.y_span)
        ] + [
            f'<text x="{self.x(at)}" y="{self.height - 8}" text-anchor="middle">{label}</text>'
            for at, label in x_ticks.items()
        ]
        return (
            f'<svg viewBox="0 0 {_WIDTH} {self.height}" role="img" aria-label="{escape(title)}">'
            f"{''.join(axes)}{body}</svg>"
        )


def time_chart(
    ends: np.ndarray,
    lines: Mapping[str, np.ndarray],
    band: tuple[np.ndarray, np.ndarray],
    marks: Mapping[int, str],
) -> str:
    """Lines styled by their position in `lines`, over a band, with labelled rows marked.

    The first two lines and the band set the scale; the others are clipped to it.
    """
    scaled = np.concatenate([*list(lines.values())[:2], *band])
    low, high = min(0.0, np.nanmin(scaled)), np.nanmax(scaled)
    rows = np.arange(len(ends))
    frame = _Frame((0, max(len(rows) - 1, 1)), (low, high if high > low else low + 1), 340)
    x = frame.x(rows)

    def points(run: np.ndarray, values: np.ndarray) -> str:
        return " ".join(f"{a},{b}" for a, b in zip(x[run], frame.y(values[run]), strict=True))

    parts = [
        f'<polygon class="band" points="{points(run, band[0])} {points(run[::-1], band[1])}"/>'
        for run in _runs(band[0])
    ]
    parts += [frame.mark(row, label) for row, label in marks.items()]
    for index, values in reversed(list(enumerate(lines.values()))):
        path = "".join(f"M{points(run[:1], values)} {points(run, values)}" for run in _runs(values))
        parts.append(f'<path class="line line{index}" d="{path}"/>')
    step = (_WIDTH - _LEFT - _RIGHT) / len(rows)
    for row in rows:
        figures = "\n".join(f"{name}: {figure(values[row])}" for name, values in lines.items())
        interval = f"90% interval: {figure(band[0][row])} to {figure(band[1][row])}"
        parts.append(
            f'<rect class="period" x="{x[row] - step / 2:.1f}" y="{_TOP}" width="{step:.1f}" '
            f'height="{frame.height - _TOP - _BOTTOM}">'
            f"<title>{ends[row]}\n{escape(figures)}\n{interval}</title></rect>"
        )
    ticks = {row: str(ends[row]) for row in np.linspace(0, rows[-1], 15).astype(int)[1::2]}
    return frame.svg("Estimates against the truth", ticks, "".join(parts))


def histogram(ranking: Ranking) -> str:
    """Each bar's queries that are on topic, in front of all of them."""
    scored = np.isfinite(ranking.scores)
    counts, edges = np.histogram(ranking.scores[scored], bins=60)
    kept = np.histogram(ranking.scores[scored & ranking.on_topic], edges)[0]
    frame = _Frame((edges[0], edges[-1]), (0, int(counts.max(initial=1))), 190)
    x, floor = frame.x(edges), frame.y(0)
    parts = [
        f'<rect class="{kind}" x="{x[at]}" y="{frame.y(bars[at])}" '
        f'width="{x[at + 1] - x[at] - 1:.1f}" height="{floor - frame.y(bars[at]):.1f}">'
        f"<title>{kept[at]:,} of {counts[at]:,} queries on topic</title></rect>"
        for kind, bars in (("dropped", counts), ("kept", kept))
        for at in np.flatnonzero(bars)
    ]
    if ranking.rule not in ("off", AUTO_RULE):
        parts.append(frame.mark(ranking.cutoff, ranking.rule, "cutoff"))
    ticks = {tick: f"{tick:,g}" for tick in _ticks(edges[0], edges[-1])}
    return frame.svg("The queries' concept scores", ticks, "".join(parts))


def quadrants_chart(points: Quadrants, names: Sequence[str]) -> str:
    x_span, y_span = points.spans
    frame = _Frame(x_span, y_span, 340)
    places = frame.x(points.meaning), frame.y(points.movement), points.kinds, points.columns
    parts = [
        frame.mark(1, "close in meaning →", "cutoff"),
        f'<path class="cutoff" d="M{_LEFT},{frame.y(1)}H{_WIDTH - _RIGHT}"/>'
        f'<text x="{_LEFT + 5}" y="{frame.y(1) - 5}">↑ moves with it</text>',
        *(
            f'<circle class="kind{kind}" cx="{x}" cy="{y}" r="4">'
            f"<title>{escape(printable(names[column]))}: {KINDS[kind]}</title></circle>"
            for x, y, kind, column in zip(*places, strict=True)
        ),
    ]
    ticks = {tick: f"{tick:,g}" for tick in _ticks(*x_span)}
    legend = "".join(
        f'<span><svg viewBox="0 0 26 12"><circle class="kind{kind}" cx="18" cy="6" r="4"/></svg>'
        f"{label}</span>"
        for kind, label in enumerate(KINDS)
    )
    chart = frame.svg("Meaning against movement", ticks, "".join(parts))
    return f'<p class="legend">{legend}</p>{chart}'


def _runs(values: np.ndarray) -> list[np.ndarray]:
    """The rows of each stretch without a gap."""
    rows = np.flatnonzero(np.isfinite(values))
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []


def _ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 6.5)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
