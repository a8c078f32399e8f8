"""A chart as data, and its drawing as a grid of cells that any front end can colour."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from flutui.plots.axes import Ticks, date_ticks, round_steps, row_scale, value_ticks
from flutui.plots.canvas import NO_INK, trace

AXIS = -2
MARK = -3
# Without colour, "glyphs" and "ascii" still tell the lines apart.
MARKERS = {
    "braille": ("braille",),
    "blocks": ("hd",),
    "glyphs": ("braille", "hd", "•", "+", "×", "o", "#"),
    "ascii": (".", "*", "+", "x", "o", "#"),
}
# Each symbol, and what stands for it in ASCII.
_SYMBOLS = {"diamond": "◆@", "ring": "○o", "cross": "✕X", "arrow": "▸>", "hatch": "╱/"}
_HATCH_SPACING = 4
_KEYS = {"braille": "⠒⠒", "hd": "▀▀"}
_LARGEST = 1e15
# The axis ends at this multiple of the largest value of pen 0, which draws the truth.
_REACH = 3
# How far a band may stretch the axis beyond the lines, as a share of their range.
_BAND_ROOM = 0.15


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    values: np.ndarray
    pen: int
    """Picks its colour and its glyph."""
    symbol: str = ""
    """If given, each point is drawn as this symbol, and the points are not joined."""


@dataclass(frozen=True, eq=False)
class Chart:
    x: np.ndarray
    """Rising numbers, or dates as datetime64[D]."""
    lines: tuple[Line, ...]
    """Earlier lines cover later ones."""
    band: tuple[np.ndarray, np.ndarray] | None = None
    marks: tuple[int, ...] = ()
    """The points that get a vertical rule."""
    ticks: Ticks | None = None
    """For the x axis, in place of round values or dates."""
    from_zero: bool = True
    skipped: np.ndarray | None = None
    """A mask of the points whose background is hatched."""
    inner_band: tuple[np.ndarray, np.ndarray] | None = None
    """Shaded more deeply than `band`. The axis makes room for it, as for a line."""
    levels: Ticks = ()
    """Values that get a labelled horizontal rule, if the axis reaches them."""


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


def marker_for(style: str, pen: int) -> str:
    return next(islice(cycle(MARKERS[style]), pen, None))


def symbol_for(style: str, name: str) -> str:
    return _SYMBOLS[name][style == "ascii"]


def legend_key(style: str, line: Line) -> str:
    marker = marker_for(style, line.pen)
    return symbol_for(style, line.symbol) if line.symbol else _KEYS.get(marker, marker * 2)


def draw(chart: Chart, width: int, height: int, style: str) -> Drawing:
    """A drawing of exactly this size, which is blank where there is no room or no data."""
    shape = max(height, 0), max(width, 0)
    glyphs, inks, shaded = np.full(shape, " "), np.full(shape, AXIS), np.zeros(shape, int)
    rows = height - 1
    low, high, y_ticks = row_scale(*_limits(chart), rows)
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
        glyphs[area], inks[area] = (
            np.where(empty, glyph, glyphs[area]),
            np.where(empty, MARK, inks[area]),
        )

    x = chart.x.astype(float)
    first, last = (x[0], x[-1]) if x[-1] > x[0] else (x[0] - 1, x[0] + 1)
    area = slice(0, rows), slice(left, width)
    # Heavy glyphs would hide the truth's fine line, so among them it is drawn last.
    distinct = len(MARKERS[style]) > 1
    joined = (line for line in chart.lines if not line.symbol)
    lines = sorted(joined, key=lambda line: not distinct or line.pen > 0)[::-1]
    markers = [marker_for(style, line.pen) for line in lines]
    heights = [height_of(line.values) for line in lines]
    glyphs[area], drawn = trace((x - first) / (last - first), heights, markers, across, rows)
    inks[area] = np.array([*(line.pen for line in lines), NO_INK])[drawn]
    for line in (line for line in reversed(chart.lines) if line.symbol):
        known = np.isfinite(line.values)
        cells = row_of(line.values[known]), column_of(x[known])
        glyphs[cells], inks[cells] = symbol_for(style, line.symbol), line.pen
    columns = left + np.arange(across)
    centres = first + (np.arange(across) + 0.5) / across * (last - first)
    for band in filter(None, [chart.band, chart.inner_band]):
        lower, upper = (np.interp(centres, x, height_of(edge)) for edge in band)
        # A point with no neighbour in the band still gets its column.
        alone = np.isfinite(band[0]) & np.isnan(lower[column_of(x) - left])
        at = column_of(x[alone]) - left
        lower[at], upper[at] = (height_of(edge[alone]) for edge in band)
        middles = 1 - (np.arange(rows)[:, None] + 0.5) / rows
        shaded[area] += (lower <= middles) & (middles <= upper)
    for value, label in chart.levels[::-1]:
        if low < value < high:
            rule = f"{label} ".ljust(across, "-" if style == "ascii" else "┈")[:across]
            behind(np.arange(rows)[:, None] == row_of(np.array(value)), np.array(list(rule)))
    behind(np.isin(columns, column_of(x[list(chart.marks)])), "|" if style == "ascii" else "┊")
    if chart.skipped is not None:
        hatched = np.interp(centres, x, chart.skipped.astype(float)) > 0.5
        hatched |= np.isin(columns, column_of(x[chart.skipped]))
        stripes = (np.arange(rows)[:, None] + columns) % _HATCH_SPACING == 0
        behind(hatched & stripes, symbol_for(style, "hatch"))
    for value, label in y_ticks:
        glyphs[row_of(np.array(value)), : left - 1] = list(label.rjust(left - 1))
    free = 0
    for value, label in _x_ticks(chart, first, last, across):
        start = min(int(column_of(np.array(value))) - len(label) // 2, width - len(label))
        if start >= free:
            glyphs[rows, start : start + len(label)] = list(label)
            free = start + len(label) + 1
    return Drawing(glyphs, inks, shaded, column_of(x))


def _x_ticks(chart: Chart, first: float, last: float, width: int) -> Ticks:
    if chart.ticks is not None:
        return chart.ticks
    if chart.x.dtype.kind == "M":
        return date_ticks(first, last, width)
    return value_ticks(first, last, next(round_steps(10 * (last - first) / width)))


def _limits(chart: Chart) -> tuple[float, float]:
    """The range of the y axis. A wild line or interval runs off it, and flattens nothing.

    Symbols never do: in a fast rise, the newest estimates are far above every final figure.
    """

    def extent(*series: np.ndarray) -> tuple[float, float]:
        values = np.concatenate([[0.0] * chart.from_zero, *series])
        values = np.clip(values[np.isfinite(values)], -_LARGEST, _LARGEST)
        return (float(values.min()), float(values.max())) if len(values) else (0, 0)

    low, high = extent(*(line.values for line in chart.lines), *(chart.inner_band or ()))
    reach = _REACH * max(map(abs, extent(*(line.values for line in chart.lines if not line.pen))))
    symbols = extent(*(line.values for line in chart.lines if line.symbol))
    if chart.from_zero and reach:
        low, high = max(low, -reach), min(high, max(reach, symbols[1]))
    if chart.band:
        high = max(high, min(extent(chart.band[1])[1], high + _BAND_ROOM * (high - low)))
    if high - low <= max(1e-9 * abs(high), 1 / _LARGEST):
        return low, low + (abs(low) / 10 if abs(low) > 1e-6 else 1)
    return low, high
