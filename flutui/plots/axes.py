"""Round values and calendar dates to label the axes with."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

Ticks = tuple[tuple[float, str], ...]

# Steps in days and months, finest first.
_DATE_STEPS = [(1, "D"), (7, "D"), (14, "D")] + [
    (months, "M") for months in (1, 2, 3, 6, 12, 24, 60, 120, 600)
]


def round_steps(least: float) -> Iterator[float]:
    """One digit times a power of ten, rising from `least`."""
    for power in count(math.floor(math.log10(least))):
        yield from (step for size in (1, 2, 3, 4, 5) if (step := size * 10.0**power) >= least)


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
