"""A chart as data, with its axes. `page.py` draws it on a page and `flutui.plots` in a terminal."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

Ticks = tuple[tuple[float, str], ...]
"""Positions on an axis, with their labels."""

# Steps in days and months, finest first.
_DATE_STEPS = [(1, "D"), (7, "D"), (14, "D")] + [
    (months, "M") for months in (1, 2, 3, 6, 12, 24, 60, 120, 600)
]
_LARGEST = 1e15
# The axis ends at this multiple of the largest value of the truth.
_REACH = 3
# How far a band may stretch the axis beyond the lines, as a share of their range.
_BAND_ROOM = 0.15


class Pen:
    """The usual lines of a chart. A pen's number picks its colour and its glyph."""

    TRUTH, ESTIMATE, BASELINE, PINNED, NOWCAST, INCOMPLETE, LATER, OUTLOOK, PAST, PEAK = range(10)


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    values: np.ndarray
    pen: int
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
    cuts: Ticks = ()
    """Values of x that get a labelled vertical rule."""
    box: tuple[tuple[float, float], tuple[float, float]] | None = None
    """A shaded range of x and of y. Dates are given as day numbers."""
    top: float | None = None
    """Where the y axis ends, in place of what the lines need."""
    tips: Sequence[str] = ()
    """What each point says when it is pointed at, on a page."""

    @property
    def legend(self) -> list[Line]:
        """One line for each label."""
        return list({line.label: line for line in self.lines}.values())

    @property
    def x_limits(self) -> tuple[float, float]:
        first, last = self.x[[0, -1]].astype(float).tolist()
        return (first, last) if last > first else (first - 1, first + 1)

    @property
    def y_limits(self) -> tuple[float, float]:
        """A wild line or interval runs off the axis, and flattens nothing.

        Symbols never do: in a fast rise, the newest estimates are far above every final figure.
        """

        def extent(*series: np.ndarray) -> tuple[float, float]:
            values = np.concatenate([[0.0] if self.from_zero else [], *series])
            values = np.clip(values[np.isfinite(values)], -_LARGEST, _LARGEST)
            return (float(values.min()), float(values.max())) if len(values) else (0, 0)

        low, high = extent(*(line.values for line in self.lines), *(self.inner_band or ()))
        truth = extent(*(line.values for line in self.lines if line.pen == Pen.TRUTH))
        symbols = extent(*(line.values for line in self.lines if line.symbol))
        if self.from_zero and (reach := _REACH * max(map(abs, truth))):
            low, high = max(low, -reach), min(high, max(reach, symbols[1]))
        if self.band:
            high = max(high, min(extent(self.band[1])[1], high + _BAND_ROOM * (high - low)))
        high = self.top or high
        if high - low <= max(1e-9 * abs(high), 1 / _LARGEST):
            return low, low + (abs(low) / 10 if abs(low) > 1e-6 else 1)
        return low, high

    def x_ticks(self, width: int) -> Ticks:
        """For an axis with room for this many characters."""
        first, last = self.x_limits
        if self.ticks is not None:
            return self.ticks
        if self.x.dtype.kind == "M":
            return date_ticks(first, last, width)
        return value_ticks(first, last, next(round_steps(10 * (last - first) / width)))


def round_steps(least: float) -> Iterator[float]:
    """One digit times a power of ten, rising from `least`."""
    for power in count(math.floor(math.log10(least))):
        yield from (step for size in (1, 2, 3, 4, 5) if (step := size * 10.0**power) >= least)


def value_ticks(low: float, high: float, step: float) -> Ticks:
    places = max(0, -math.floor(math.log10(step) + 1e-9))
    form = ".1e" if places > 6 or max(-low, high) >= 1e8 else f",.{places}f"
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return tuple((each * step, format(each * step, form)) for each in multiples)


def date_ticks(first: float, last: float, width: int) -> Ticks:
    """Dates between two day numbers, as finely spaced as their labels allow."""
    start, stop = np.array([math.ceil(first), math.floor(last)]).astype("datetime64[D]")
    for size, unit in _DATE_STEPS:
        form = "%d %b %y" if unit == "D" else "%b %Y" if size < 12 else "%Y"
        days = size * (1 if unit == "D" else 30.4)
        if days / (last - first) * width >= len(f"{start.item():{form}}") + 3:
            break
    low, high = np.array([start, stop], f"datetime64[{unit}]").astype(int)
    steps = np.arange(low, high + 1)
    dates = steps[steps % size == 0].astype(f"datetime64[{unit}]").astype("datetime64[D]")
    return tuple((float(day.astype(int)), f"{day.item():{form}}") for day in dates[dates >= start])
