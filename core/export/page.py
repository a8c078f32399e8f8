"""One self-contained HTML page, and its charts as inline SVG.

It has no script and loads nothing from elsewhere. `page.css` gives each pen of a chart its look.
"""

import html
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.export.chart import Chart, Line, round_steps, value_ticks
from core.support.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = Path(__file__).with_suffix(".css")
# In the drawing's own units: the margins, and the size of a character.
_TOP, _RIGHT, _BOTTOM = 8, 12, 22
_LETTER_WIDTH, _LINE_HEIGHT = 6.5, 11
_TICK_SPACING = 28
_HEADROOM = 0.05
# Each symbol's outline, as a path from its centre.
_ROUND = "m-3,0a3,3 0 1 0 6,0a3,3 0 1 0-6,0"
_SYMBOLS = {
    "diamond": "m-4,0l4,-4 4,4 -4,4z",
    "arrow": "m-2,-2.5l5,2.5 -5,2.5z",
    "peak": "m0,-5l5,8h-10z",
    "cross": "m-3,-3l6,6m0,-6l-6,6",
}


def page(title: str, body: Iterable[str]) -> str:
    """`title` and `body` are HTML."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n"
        f"<style>\n{_STYLE.read_text('utf-8')}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def escaped(text: str) -> str:
    return html.escape(printable(text))


@dataclass(frozen=True)
class _Plot:
    """The area inside the axes, whose top left corner is the origin."""

    chart: Chart
    width: float
    height: float
    y_limits: tuple[float, float]

    def x(self, values: np.ndarray | float) -> np.ndarray:
        places = np.interp(np.asarray(values).astype(float), self.chart.x_limits, (0, self.width))
        return np.asarray(places).round(1)

    def y(self, values: np.ndarray | float) -> np.ndarray:
        """What runs far off the axis is brought nearer, though still out of sight."""
        low, high = self.y_limits
        return (self.height * np.clip((high - np.asarray(values)) / (high - low), -9, 9)).round(1)

    @property
    def spacing(self) -> float:
        return self.width / max(len(self.chart.x) - 1, 1)

    def points(self, rows: np.ndarray, values: np.ndarray) -> list[str]:
        pairs = zip(self.x(self.chart.x[rows]).tolist(), self.y(values[rows]).tolist(), strict=True)
        return [f"{x:g},{y:g}" for x, y in pairs]


def chart_svg(chart: Chart, title: str, width: int = 960, height: int = 320) -> str:
    """`title` is for a reader who cannot see it."""
    low, high = chart.y_limits
    high += _HEADROOM * (high - low)
    inner_height = height - _TOP - _BOTTOM
    ticks = value_ticks(low, high, next(round_steps((high - low) * _TICK_SPACING / inner_height)))
    left = round(8 + _LETTER_WIDTH * max(len(label) for _, label in ticks))
    plot = _Plot(chart, width - left - _RIGHT, inner_height, (low, high))
    axes = [
        f'<path class="grid" d="M0,{plot.y(value):g}h{plot.width}"/>'
        + _text(-6, plot.y(value) + 4, label, "end")
        for value, label in ticks
    ] + [
        _text(plot.x(value), plot.height + 16, label, "middle")
        for value, label in chart.x_ticks(int(plot.width / _LETTER_WIDTH))
    ]
    joined = (_line(plot, line) for line in reversed(chart.lines) if not line.symbol)
    symbols = (_symbols(plot, line) for line in reversed(chart.lines) if line.symbol)
    # An inner <svg> cuts off what runs past the axes.
    clipped = f'<svg width="{plot.width}" height="{plot.height + 1}">'
    parts = [*axes, clipped, *_shades(plot), *joined, "</svg>", *_rules(plot), *symbols]
    return (
        f'<svg class="chart" viewBox="{-left} {-_TOP} {width} {height}" role="img" '
        f'aria-label="{escaped(title)}">{"".join([*parts, *_tips(plot)])}</svg>'
    )


def legend_html(charts: Iterable[Chart], names: Mapping[str, str]) -> str:
    """What any of the charts has. `names` rewords labels, and names the 'band' and the 'box'."""
    keys = {}
    for chart in charts:
        for line in sorted(chart.legend, key=lambda line: line.pen):
            shape = f"M13,6{_SYMBOLS.get(line.symbol, _ROUND)}" if line.symbol else "M0,6H26"
            keys[line.label] = f'<path class="{_classes(line)}" d="{shape}"/>'
        for shade in ("band", "box"):
            if (edges := getattr(chart, shade)) and np.isfinite(edges).any():
                keys[shade] = f'<path class="{shade}" d="M0,0H26V12H0z"/>'
    shown = (
        f"<span><svg>{key}</svg>{escaped(names.get(label, label))}</span>"
        for label, key in keys.items()
    )
    return f'<p class="legend">{" ".join(shown)}</p>'


def _line(plot: _Plot, line: Line) -> str:
    """Each stretch begins by staying where it is, so that a lone point shows."""
    stretches = (plot.points(rows, line.values) for rows in _stretches(line.values))
    path = "".join(f"M{points[0]} {' '.join(points)}" for points in stretches)
    return f'<path class="{_classes(line)}" d="{path}"/>'


def _symbols(plot: _Plot, line: Line) -> str:
    points = plot.points(np.flatnonzero(np.isfinite(line.values)), line.values)
    shape = f"V{plot.y(0):g}" if line.symbol == "bar" else _SYMBOLS.get(line.symbol, _ROUND)
    width = f' stroke-width="{0.9 * plot.spacing:.1f}"' if line.symbol == "bar" else ""
    path = "".join(f"M{point}{shape}" for point in points)
    return f'<path class="{_classes(line)}"{width} d="{path}"/>'


def _shades(plot: _Plot) -> Iterator[str]:
    chart = plot.chart
    if chart.box:
        (left, right), (low, high) = plot.x(np.array(chart.box[0])), plot.y(np.array(chart.box[1]))
        yield f'<path class="box" d="M{left:g},{low:g}H{right:g}V{high:g}H{left:g}z"/>'
    for lower, upper in filter(None, [chart.band, chart.inner_band]):
        for rows in _stretches(lower + upper):
            outline = " ".join([*plot.points(rows, lower), *plot.points(rows[::-1], upper)])
            kind = "band lone" if len(rows) == 1 else "band"
            yield f'<path class="{kind}" d="M{outline}z"/>'


def _rules(plot: _Plot) -> Iterator[str]:
    chart = plot.chart
    for x in plot.x(chart.x[list(chart.marks)]):
        yield f'<path class="mark" d="M{x:g},0v{plot.height}"/>'
    for value, label in chart.cuts:
        yield f'<path class="rule" d="M{plot.x(value):g},0v{plot.height}"/>'
        yield _text(plot.x(value) + 4, _LINE_HEIGHT, label, "label")
    free = 0.0  # A label is left out where it would overlap the one above.
    for value, label in sorted(chart.levels, reverse=True):
        if 0 <= (y := float(plot.y(value))) <= plot.height:
            yield f'<path class="rule" d="M0,{y:g}h{plot.width}"/>'
            if y >= free:
                free = y + _LINE_HEIGHT
                yield _text(3, y - 3, label, "label")


def _tips(plot: _Plot) -> Iterator[str]:
    """A strip to point at for each point."""
    spacing = plot.spacing
    for x, tip in zip(plot.x(plot.chart.x), plot.chart.tips, strict=False):
        strip = f"M{x - spacing / 2:.1f},0h{spacing:.1f}v{plot.height}h{-spacing:.1f}z"
        text = "\n".join(map(escaped, tip.split("\n")))
        yield f'<path class="strip" d="{strip}"><title>{text}</title></path>'


def _text(x: np.ndarray | float, y: np.ndarray | float, text: str, kind: str) -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y:g}">{escaped(text)}</text>'


def _classes(line: Line) -> str:
    return f"pen{line.pen} {line.symbol or 'line'}"


def _stretches(values: np.ndarray) -> list[np.ndarray]:
    """The rows of each stretch without a gap."""
    rows = np.flatnonzero(np.isfinite(values))
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
