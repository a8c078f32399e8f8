"""Round values and calendar dates to label the axes with."""

import math

import numpy as np

Ticks = tuple[tuple[float, str], ...]

# Steps in days and months, finest first.
_DATE_STEPS = [(1, "D"), (7, "D"), (14, "D")] + [
    (months, "M") for months in (1, 2, 3, 6, 12, 24, 60, 120, 600)
]


def value_ticks(low: float, high: float, count: int) -> Ticks:
    """At most about `count` multiples of 1, 2 or 5 times a power of ten."""
    rough = (high - low) / max(count, 1)
    power = math.floor(math.log10(rough))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= rough)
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
    steps = np.arange(start.astype(f"datetime64[{unit}]"), stop.astype(f"datetime64[{unit}]") + 1)
    dates = steps[steps.astype(int) % size == 0].astype("datetime64[D]")
    return tuple((float(day.astype(int)), f"{day.item():{form}}") for day in dates[dates >= start])
