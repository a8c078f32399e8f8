"""A chart drawn in characters, for the app and the commands. Nothing here imports Textual."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotext

from core.export.chart import Chart, Line, Ticks, round_steps, value_ticks
from core.support.text import printable

NO_INK, AXIS, MARK = -1, -2, -3
# Without colour, "glyphs" and "ascii" still tell the lines apart.
MARKERS = {
    "braille": ("braille",),
    "blocks": ("hd",),
    "glyphs": ("braille", "hd", "•", "+", "×", "o", "#", "*", "·"),
    "ascii": (".", "*", "+", "x", "o", "#"),
}
# Each symbol, and what stands for it in ASCII.
_SYMBOLS = {
    "diamond": "◆@",
    "ring": "○o",
    "cross": "✕X",
    "arrow": "▸>",
    "hatch": "╱/",
    "peak": "▲^",
    "bar": "█#",
}
_HATCH_SPACING = 4
_KEYS = {"braille": "⠒⠒", "hd": "▀▀"}
# Each line is drawn in the palette colour that equals its index, and read back from the output.
_RUN = re.compile(r"((?:\x1b\[[\d;]*m)*)([^\x1b]*)")
_COLOUR = re.compile(r"38;5;(\d+)")


@dataclass(frozen=True, eq=False)
class Drawing:
    """Arrays of (height, width), with the axis labels in them."""

    glyphs: np.ndarray
    inks: np.ndarray
    """A line's pen, or NO_INK, AXIS or MARK."""
    shaded: np.ndarray
    """How many bands cover each cell."""
    columns: np.ndarray
    """The column of each point of the chart."""


def _marker_for(style: str, pen: int) -> str:
    return MARKERS[style][pen % len(MARKERS[style])]


def symbol_for(style: str, name: str) -> str:
    return _SYMBOLS[name][style == "ascii"]


def legend_key(style: str, line: Line) -> str:
    marker = _marker_for(style, line.pen)
    return symbol_for(style, line.symbol) if line.symbol else _KEYS.get(marker, marker * 2)


def draw(chart: Chart, width: int, height: int, style: str) -> Drawing:
    """A drawing of exactly this size, which is blank where there is no room or no data."""
    shape = max(height, 0), max(width, 0)
    glyphs, inks, shaded = np.full(shape, " "), np.full(shape, AXIS), np.zeros(shape, int)
    rows = height - 1
    low, high, y_ticks = row_scale(*chart.y_limits, rows)
    left = max((len(label) for _, label in y_ticks), default=0) + 1
    across = width - left
    if rows < 1 or across < 2 or not len(chart.x):
        return Drawing(glyphs, inks, shaded, np.zeros(len(chart.x), int))

    def height_of(values: np.ndarray) -> np.ndarray:
        return (np.clip(values, low, high) - low) / (high - low)

    def column_of(values: np.ndarray) -> np.ndarray:
        return left + np.minimum((values - first) / (last - first) * across, across - 1).astype(int)

    def row_of(values: np.ndarray) -> np.ndarray:
        return np.minimum((1 - height_of(values)) * rows, rows - 1).astype(int)

    def behind(where: np.ndarray, glyph: str | np.ndarray) -> None:
        empty = where & (inks[area] == NO_INK)
        glyphs[area] = np.where(empty, glyph, glyphs[area])
        inks[area] = np.where(empty, MARK, inks[area])

    x = chart.x.astype(float)
    first, last = chart.x_limits
    area = slice(0, rows), slice(left, width)
    # Heavy glyphs would hide the truth's fine line, so among them it is drawn last.
    distinct = len(MARKERS[style]) > 1
    joined = (line for line in chart.lines if not line.symbol)
    lines = sorted(joined, key=lambda line: not distinct or line.pen > 0)[::-1]
    markers = [_marker_for(style, line.pen) for line in lines]
    heights = [height_of(line.values) for line in lines]
    glyphs[area], drawn = _trace((x - first) / (last - first), heights, markers, across, rows)
    inks[area] = np.array([*(line.pen for line in lines), NO_INK])[drawn]
    for line in (line for line in reversed(chart.lines) if line.symbol):
        known = np.isfinite(line.values)
        cells = row_of(line.values[known]), column_of(x[known])
        glyphs[cells], inks[cells] = symbol_for(style, line.symbol), line.pen
    columns = left + np.arange(across)
    centres = first + (np.arange(across) + 0.5) / across * (last - first)
    middles = 1 - (np.arange(rows)[:, None] + 0.5) / rows
    for band in filter(None, [chart.band, chart.inner_band]):
        lower, upper = (np.interp(centres, x, height_of(edge)) for edge in band)
        # A point with no neighbour in the band still gets its column.
        alone = np.isfinite(band[0]) & np.isnan(lower[column_of(x) - left])
        at = column_of(x[alone]) - left
        lower[at], upper[at] = (height_of(edge[alone]) for edge in band)
        shaded[area] += (lower <= middles) & (middles <= upper)
    if chart.box:
        (start, stop), (bottom, top) = chart.box[0], height_of(np.array(chart.box[1]))
        inside = (start <= centres) & (centres <= stop) & (bottom <= middles) & (middles <= top)
        shaded[area] = np.maximum(shaded[area], inside)
    for value, label in chart.levels[::-1]:
        if low < value < high:
            rule = f"{label} ".ljust(across, "-" if style == "ascii" else "┈")[:across]
            behind(np.arange(rows)[:, None] == row_of(np.array(value)), np.array(list(rule)))
    rules = np.append(x[list(chart.marks)], [value for value, _ in chart.cuts])
    behind(np.isin(columns, column_of(rules)), "|" if style == "ascii" else "┊")
    if chart.skipped is not None:
        hatched = np.interp(centres, x, chart.skipped.astype(float)) > 0.5
        hatched |= np.isin(columns, column_of(x[chart.skipped]))
        stripes = (np.arange(rows)[:, None] + columns) % _HATCH_SPACING == 0
        behind(hatched & stripes, symbol_for(style, "hatch"))
    for value, label in y_ticks:
        glyphs[row_of(np.array(value)), : left - 1] = list(label.rjust(left - 1))
    free = 0
    for value, label in chart.x_ticks(across):
        start = min(int(column_of(np.array(value))) - len(label) // 2, width - len(label))
        if start >= free:
            glyphs[rows, start : start + len(label)] = list(label)
            free = start + len(label) + 1
    return Drawing(glyphs, inks, shaded, column_of(x))


def chart_text(chart: Chart, width: int, height: int) -> str:
    """`height` lines without colour, the first of them a legend."""
    keys = (f"{legend_key('glyphs', line)} {printable(line.label)}" for line in chart.legend)
    rows = ("".join(row).rstrip() for row in draw(chart, width, height - 1, "glyphs").glyphs)
    return "\n".join(["  " + "   ".join(keys), *rows]) + "\n"


def row_scale(low: float, high: float, rows: int) -> tuple[float, float, Ticks]:
    """Tight limits around these that put round values in the middle of evenly spaced rows."""
    rows = max(rows, 2)

    def scale(spacing: int) -> tuple[float, float, float]:
        for step in round_steps((high - low) * spacing / rows):
            unit = step / spacing
            # Rounding can lift it a hair above `low`.
            bottom = min((round(low / unit) - 0.5) * unit, low)
            if bottom + rows * unit >= high:
                break
        return unit, bottom, step

    unit, bottom, step = min(map(scale, range(2, min(max(rows // 2, 2), 5) + 1)))
    return bottom, bottom + rows * unit, value_ticks(bottom, bottom + rows * unit, step)


def _trace(
    x: np.ndarray, lines: Sequence[np.ndarray], markers: Sequence[str], width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's glyph, and the index of the line that drew it. Later lines cover earlier ones.

    Both axes run from 0 to 1. A line breaks at each value that is not finite.

    plotext aborts the process on a NaN or a point far outside its limits, so it is given only
    finite points inside the unit square. Its figure is one shared object: draw on one thread only.
    """
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(width, height)
    figure.axes(False)
    for axis in "xy":
        figure.ruler(axis).frequency(0).lim(0, 1).alignment(lim="edge")
    for index, (y, marker) in enumerate(zip(lines, markers, strict=True)):
        known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        if not len(known):
            continue
        stretch = np.cumsum(np.diff(known, prepend=known[0]) > 1)
        kept = _extremes(x[known], y[known], stretch, 2 * width)
        points = np.clip([x[known[kept]], y[known[kept]]], 1e-4, 1 - 1e-4).tolist()
        pen = plotext.marker(marker, plotext.pixel(foreground=index))
        signal = figure.signal(*points, marker=pen).lines()
        for start in np.flatnonzero(np.diff(stretch[kept])):
            signal.line(int(start) + 1, False)
        figure.draw(signal)
    return _cells(figure.build().string(), width, height)


def _extremes(x: np.ndarray, y: np.ndarray, stretch: np.ndarray, dots: int) -> np.ndarray:
    """The lowest and highest point of each column of dots: all that can be seen of a long line."""
    group = stretch * (dots + 1) + (np.clip(x, 0, 1) * dots).astype(int)
    order = np.lexsort((y, group))
    first = np.flatnonzero(np.diff(group[order], prepend=-1))
    return np.unique(order[np.concatenate([first, first - 1])])


def _cells(drawn: str, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    glyphs, inks = np.full((height, width), " "), np.full((height, width), NO_INK)
    for row, line in enumerate(drawn.split("\n")[:height]):
        column = 0
        for codes, run in _RUN.findall(line):
            cells = row, slice(column, column + len(run))
            glyphs[cells] = list(run)
            if colour := _COLOUR.search(codes):
                inks[cells] = int(colour[1])
            column += len(run)
    inks[glyphs == " "] = NO_INK
    return glyphs, inks
