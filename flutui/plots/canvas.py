"""Every call to plotext, which aborts the process on a NaN or a point far outside its limits.

It is therefore given only finite points inside the unit square. Its figure is one shared object,
so draw on one thread only.
"""

import re
from collections.abc import Sequence

import numpy as np
import plotext

NO_INK = -1
# Each line is drawn in the palette colour that equals its index, and read back from the output.
_RUN = re.compile(r"((?:\x1b\[[\d;]*m)*)([^\x1b]*)")
_COLOUR = re.compile(r"38;5;(\d+)")


def trace(
    x: np.ndarray, lines: Sequence[np.ndarray], markers: Sequence[str], width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's glyph, and the index of the line that drew it. Later lines cover earlier ones.

    Both axes run from 0 to 1. A line breaks at each value that is not finite.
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
