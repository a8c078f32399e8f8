"""Every region's outlook, from its start and one model that they all share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.backtest.known.catching_up import MOST_BEHIND, ends_alone
from core.backtest.results import Result
from core.data.dates.periods import middle_days, period_ends, period_numbers
from core.data.notes import counted
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Frequency
from core.metrics.intervals import LOWER, MEDIAN, UPPER, chance_above
from core.outlook.examples import Inputs
from core.outlook.learning import Learned, learn
from core.outlook.panel import Panel
from core.outlook.signals import Signals, scaled
from core.outlook.starts import Start
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor

_CARRIED = 1.2
"""An error in the start is carried into every later period, and a little grown, as a trend."""
_FURTHEST = 4
"""Periods, where that is more than the year which is otherwise the limit."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """One region's. Arrays have a row per period, oldest first."""

    start: float
    """The figure or estimate of the period before the first."""
    ends: np.ndarray
    horizons: np.ndarray
    """Periods past the newest data of any region; 0 for those that only this region lacks."""
    quantiles: np.ndarray
    """(periods, len(intervals.LEVELS))."""
    p_rise: np.ndarray
    warnings: tuple[str, ...]


def look_ahead(results: Mapping[str, Result], study: Study, monitor: Monitor) -> dict[str, Outlook]:
    """From each region's nowcast, as `Engine.latest` gives it."""
    starts = {name: Start.of(each.archive, each.backtest) for name, each in results.items()}
    strays = _strays(starts)
    starts = {name: start for name, start in starts.items() if name not in strays}
    learned = learn(list(starts.values()), study, furthest(starts, study.horizon), None, monitor)
    return project(learned, starts, study.horizon) | strays


def _strays(starts: Mapping[str, Start]) -> dict[str, Outlook]:
    """Empty outlooks for the regions whose newest figure is alone, long after all the others."""
    courses = {name: start.course for name, start in starts.items()}
    sound = [each.ends[-1] for each in courses.values() if not ends_alone(each)]
    nothing, strays = np.zeros(0), {}
    for name, course in courses.items():
        if sound and course.ends[-1] > max(sound):
            warning = f"No outlook: its figure for {course.ends[-1]} stands alone. Check its date."
            strays[name] = Outlook(np.nan, nothing, nothing, nothing, nothing, (warning,))
    return strays


def furthest(starts: Mapping[str, Start], horizon: int) -> int:
    """The most periods that any region's outlook must span."""
    frequency = _frequency(starts)
    if horizon > (most := max(int(PERIODS_PER_YEAR[frequency]), _FURTHEST)):
        raise InputError(
            f"--horizon {horizon} is too far: an outlook reaches at most "
            f"{counted(most, PERIOD_NAMES[frequency])}."
        )
    behind = _behind(starts).values()
    return horizon + max(each for each in behind if each <= MOST_BEHIND[frequency])


def project(learned: Learned, starts: Mapping[str, Start], horizon: int) -> dict[str, Outlook]:
    panel, behind = Panel.of([start.course for start in starts.values()]), _behind(starts)
    signals, gaps = Signals.of(panel), np.array(list(behind.values()))
    counts = np.where(gaps <= MOST_BEHIND[panel.frequency], gaps + horizon, 0)
    regions = np.repeat(np.arange(len(starts)), counts)
    rows = len(panel.ends) - 1 - gaps[regions]
    ahead = np.concatenate([np.arange(1, count + 1) for count in counts])

    change, spread = learned.model.predict(Inputs.of(signals, rows, regions, ahead))
    bounds = np.array([start.bounds for start in starts.values()])[regions]
    doubt = (
        _CARRIED * np.diff(scaled(bounds, signals.peak[rows, regions, None])) / panel.stride**0.5
    )
    widened = spread * np.hypot(1, doubt / (spread[:, [UPPER]] - spread[:, [LOWER]] + 1e-9))
    quantiles = signals.figures(rows, regions, ahead, change[:, None] + widened)
    one_period = spread[np.arange(len(ahead)) - ahead + 1]
    steps = signals.figures(rows, regions, ahead, change[:, None] + one_period)

    outlooks = {}
    for at, (name, start) in enumerate(starts.items()):
        own, course = regions == at, start.course
        befores = np.append(course.values[-1], quantiles[own, MEDIAN])
        found = np.minimum(quantiles[own] + start.floor, start.ceiling)
        outlooks[name] = Outlook(
            start=float(befores[0] + start.floor),
            ends=period_ends(ahead[own], course.ends[-1], course.frequency),
            horizons=np.maximum(ahead[own] - behind[name], 0),
            # A lower bound of 0.2 cases would leave out the zeros that it means to hold.
            quantiles=found.round() if start.is_count else found,
            p_rise=np.array(list(map(chance_above, steps[own], befores))),
            warnings=learned.warnings,
        )
        if not own.any():
            late = f"No outlook: its data end on {course.ends[-1]}, long before the others'."
            outlooks[name] = replace(outlooks[name], warnings=(late,))
    return outlooks


def _behind(starts: Mapping[str, Start]) -> dict[str, int]:
    """How many periods each region's data end before the newest of all."""
    ends = np.array([start.course.ends[-1] for start in starts.values()])
    days = middle_days(ends, frequency := _frequency(starts))
    return dict(zip(starts, (-period_numbers(days, ends.max(), frequency)).tolist(), strict=True))


def _frequency(starts: Mapping[str, Start]) -> Frequency:
    first, *others = sorted({start.course.frequency for start in starts.values()})
    if others:
        raise InputError(
            f"An outlook needs one kind of period, and some regions are {first} and others "
            f"{others[0]}. Run them apart, with --regions."
        )
    return first
