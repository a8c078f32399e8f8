"""What the forecast reads in a series: its level, recent changes and past seasons, on one scale.

The scale is the fourth root of a figure over the size of its region's past peaks, as in Ray, Wang,
Wolfinger and Reich (2024). On it a small region's season looks like a large one's, and one
disease's like another's. Time and memory are linear in the number of regions.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from core.outlook.observations import (
    are_mostly_whole,
    fading_mean,
    fading_sum,
    interpolated,
    lagged,
    ratio,
)

_ROOT = 4
_OFFSET = 0.02
"""In peaks: added before the root, which would otherwise magnify the noise near zero."""
_PEAK_IN_RMS, _PEAK_HALF_LIFE = 2.3, 3.0
"""A usual peak over the root mean square of a seasonal series, and the years in which it fades.
It is taken from earlier figures alone, so that the model also learns how records are set."""
_LAGS = 1, 2, 3, 4, 6, 9, 13
_RECENT_YEARS, _SEASON_HALF_LIFE = 0.45, 0.2
"""In years: how far back a top and a trough are sought, and how fast the season so far fades."""
_NOISE_HALF_LIFE, _HABIT_HALF_LIFE = 8, 40
"""In periods: the memory for a series' noise, and for how it moves with other series."""
_LEAST_NOISE = 0.01
_SIZES = "noise", "usual noise", "all: noise", "usual pace", "count noise"
"""These are also read as logs, since the spread of a forecast is in proportion to them."""
_PAST_YEARS = 6
_REGIONS_WORTH = 0.3
"""Regions move together, so a period with n of them is only n to this power times the evidence."""
_GROWTH = 0.6
"""Changes grow about as this power of the distance. They are divided by it, to be alike."""
_MOST_CHANGE = 1.0
"""From nothing to beyond a peak, in one step. Anything larger is a fault in the figures."""


class Tasks(NamedTuple):
    """Forecasts to make or to learn from: each goes `steps` on from a row of a region."""

    rows: np.ndarray
    regions: np.ndarray
    steps: np.ndarray

    @property
    def origins(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rows, self.regions

    @property
    def reach(self) -> np.ndarray:
        """What a change is divided by."""
        return self.steps**_GROWTH

    def where(self, chosen: np.ndarray) -> "Tasks":
        return Tasks(*(each[chosen] for each in self))


@dataclass(frozen=True, eq=False)
class Predictors:
    """Arrays are (periods, regions). Later figures reach a row only through the regions' units."""

    MIDDLE_LEVEL: ClassVar = 0.7

    years: np.ndarray
    per_year: float
    known: np.ndarray
    figures: np.ndarray
    """With the gaps filled."""
    peak: np.ndarray
    level: np.ndarray
    precision: np.ndarray
    """Each region's share in a mean over the regions. Those with little noise count most."""
    movement: dict[str, np.ndarray]
    """Distances on the common scale."""
    context: dict[str, np.ndarray]
    """How far the movement can be trusted."""

    @classmethod
    def of(cls, values: np.ndarray, years: np.ndarray, per_year: float) -> Self:
        """`values` has no figure below zero."""
        known, figures = np.isfinite(values), interpolated(values)
        peak = np.sqrt(fading_mean(figures**2, known, _PEAK_HALF_LIFE * per_year))
        peak = np.maximum(_PEAK_IN_RMS * peak, _least_figure(figures, known))
        level = scaled(figures, peak)
        movement = _movement(figures, known, peak, per_year)
        has_bend = known & (known.cumsum(axis=0) > 2)
        bend = np.abs(movement["change 2"] - 2 * movement["change 1"])
        steadiness = known / (fading_mean(bend, has_bend, _HABIT_HALF_LIFE) + _LEAST_NOISE)
        precision = ratio(steadiness, steadiness.sum(axis=1, keepdims=True))
        # The panel's level would identify single past weeks, so only its changes count.
        for lag in _LAGS:
            movement[f"all: change {lag}"] = _mean(movement[f"change {lag}"], precision)
        context = _context(movement, known, has_bend, precision, per_year)
        # The Poisson noise of a count is known even from one figure.
        are_counts = are_mostly_whole(values)
        context["count noise"] = are_counts * (scaled(figures + np.sqrt(figures + 1), peak) - level)
        return cls(years, per_year, known, figures, peak, level, precision, movement, context)

    @property
    def history(self) -> float:
        """How many years have figures."""
        return float(self.known.any(axis=1).sum() / self.per_year)

    @property
    def worth(self) -> np.ndarray:
        """For each period, the share of an independent observation that one region's figure is."""
        return np.maximum(self.known.sum(axis=1), 1) ** (_REGIONS_WORTH - 1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over the regions that have a figure in each row."""
        return _mean(values, self.precision)

    def sample(
        self, steps: np.ndarray, count: int, random: np.random.Generator
    ) -> tuple[Tasks, np.ndarray]:
        """Up to about `count` tasks whose outcomes are known, at a choice of these distances.

        High levels are drawn most, since errors near a peak matter most. With the tasks comes
        the weight of those that each stands for.
        """
        worth = self.known * np.minimum(self.level, 1) ** 2
        rate = count / (len(steps) * worth.sum() or 1)
        rows, regions = np.nonzero(self.known)
        drawn = random.random((len(rows), len(steps))) < rate * worth[rows, regions, None]
        origin, step = np.nonzero(drawn)
        tasks = Tasks(rows[origin], regions[origin], steps[step])
        tasks = tasks.where(tasks.rows + tasks.steps < len(self.known))
        tasks = tasks.where(self.known[tasks.rows + tasks.steps, tasks.regions])
        return tasks, np.maximum(worth[tasks.origins], 1 / rate)

    def changes(self, tasks: Tasks) -> np.ndarray:
        """How far the level had moved by the end of each task, over its reach."""
        later = self.figures[tasks.rows + tasks.steps, tasks.regions]
        moved = scaled(later, self.peak[tasks.origins]) - self.level[tasks.origins]
        return np.clip(moved / tasks.reach, -_MOST_CHANGE, _MOST_CHANGE)

    def figures_after(self, tasks: Tasks, changes: np.ndarray) -> np.ndarray:
        """The inverse of `changes`, for a row of quantiles each."""
        levels = self.level[tasks.origins][:, None] + changes * tasks.reach[:, None]
        in_peaks = np.maximum(levels, 0) ** _ROOT - _OFFSET
        return np.maximum(in_peaks, 0) * self.peak[tasks.origins][:, None]

    def distances(self, tasks: Tasks) -> np.ndarray:
        """A row for each task: the recent movement, and that at this time of earlier years."""
        typical = typical_figures(self.figures, self.known)
        typical_peak = np.sqrt(
            fading_mean(typical**2, typical > 0, _PEAK_HALF_LIFE * self.per_year)
        )
        of_all = tasks._replace(regions=np.zeros_like(tasks.regions))
        is_reported = self.known.sum(axis=1, keepdims=True) > 0
        return np.column_stack(
            [
                *(each[tasks.origins] for each in self.movement.values()),
                *_past_years(self.figures, self.known, self.peak, tasks, self.per_year),
                *_past_years(
                    typical, is_reported, _PEAK_IN_RMS * typical_peak, of_all, self.per_year
                ),
            ]
        )

    def circumstances(self, tasks: Tasks) -> np.ndarray:
        """A row for each task: its context, its distance, and whether periods exceed a week."""
        context = [each[tasks.origins] for each in self.context.values()]
        context += [np.log(self.context[name][tasks.origins] + 0.003) for name in _SIZES]
        is_coarse = np.full(len(tasks.rows), self.per_year < 26)
        return np.column_stack([*context, np.log(tasks.steps), 1 / tasks.steps, is_coarse])


def scaled(figures: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """Figures on the common scale."""
    return np.sqrt(np.sqrt(ratio(np.maximum(figures, 0), peak) + _OFFSET))


def _least_figure(figures: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each region's least figure above zero, or else any region's. It gives zeros a scale."""
    least = figures.min(axis=0, initial=np.inf, where=known & (figures > 0))
    return np.where(np.isfinite(least), least, min(least.min(), 1))


def _mean(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.broadcast_to((values * shares).sum(axis=1, keepdims=True), values.shape)


def _movement(
    figures: np.ndarray, known: np.ndarray, peak: np.ndarray, per_year: float
) -> dict[str, np.ndarray]:
    from scipy.ndimage import maximum_filter1d

    level, span = scaled(figures, peak), max(round(_RECENT_YEARS * per_year), 2)
    smooth = (figures + lagged(figures, 1) + lagged(figures, 2)) / 3

    def highest(values: np.ndarray) -> np.ndarray:
        return maximum_filter1d(values, span, axis=0, mode="nearest", origin=(span - 1) // 2)

    references = {f"change {lag}": lagged(figures, lag) for lag in _LAGS} | {
        "over top": highest(figures),
        "over trough": -highest(-smooth),
        "over season": fading_mean(figures, known, _SEASON_HALF_LIFE * per_year),
    }
    return {"level": level - Predictors.MIDDLE_LEVEL} | {
        name: (level - scaled(each, peak)).astype(np.float32) for name, each in references.items()
    }


def _context(
    movement: dict[str, np.ndarray],
    known: np.ndarray,
    has_bend: np.ndarray,
    precision: np.ndarray,
    per_year: float,
) -> dict[str, np.ndarray]:
    def correlation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Uncentred, exponentially weighted, and shrunk to zero while it rests on little."""
        cross, first, second = (
            fading_sum(each * known, _HABIT_HALF_LIFE) for each in (one * other, one**2, other**2)
        )
        return cross / (np.sqrt(first * second) + _LEAST_NOISE**2)

    change, shared = movement["change 1"], movement["all: change 1"]
    bend, count = movement["change 2"] - 2 * change, known.cumsum(axis=0)
    year, month = round(per_year), movement["change 4"] * known
    last_year = lagged(month, year) * (count > year)
    two_years_ago = lagged(month, 2 * year) * (count > 2 * year)
    seasonality = correlation(month * (count > year), last_year + two_years_ago)
    return {
        "noise": fading_mean(np.abs(bend), has_bend, _NOISE_HALF_LIFE),
        "usual noise": fading_mean(np.abs(bend), has_bend, _HABIT_HALF_LIFE),
        "usual pace": fading_mean(np.abs(month), known, _HABIT_HALF_LIFE),
        "all: noise": fading_mean(np.abs(_mean(bend, precision)), has_bend, _NOISE_HALF_LIFE),
        "all: scatter": _mean(np.abs(change - shared), precision),
        "momentum": correlation(change, lagged(change, 1)),
        "all: momentum": correlation(shared, lagged(shared, 1)),
        "coupling": correlation(movement["change 3"], movement["all: change 3"]),
        "seasonality": seasonality,
        "all: seasonality": _mean(seasonality, precision),
        "newness": 1 / np.maximum(count, 1),
        "history": np.log1p(np.minimum(count / per_year, _PAST_YEARS)),
        "isolation": np.broadcast_to(np.linalg.norm(precision, axis=1, keepdims=True), known.shape),
    }


def typical_figures(figures: np.ndarray, known: np.ndarray) -> np.ndarray:
    """One column that stands for all the regions, each in units of its own mean."""
    size = ratio((figures * known).sum(axis=0), known.sum(axis=0))
    roots = ratio((scaled(figures, size) * known).sum(axis=1), known.sum(axis=1))
    return np.maximum(roots[:, None] ** _ROOT - _OFFSET, 0)


def _past_years(
    figures: np.ndarray, known: np.ndarray, peak: np.ndarray, tasks: Tasks, per_year: float
) -> list[np.ndarray]:
    """What the same weeks of earlier years say: of the level now, and of the change to come."""
    lags = np.round(np.arange(1, _PAST_YEARS + 1) * per_year).astype(int)
    then, regions = tasks.rows[:, None] - lags, tasks.regions[:, None]
    later, size = then + tasks.steps[:, None], peak[tasks.origins][:, None]
    is_seen = (then >= 0) & (later <= tasks.rows[:, None])
    then, later = then * is_seen, later * is_seen
    weights = is_seen * known[then, regions] * known[later, regions] / np.sqrt(lags)
    weights = ratio(weights, weights.sum(axis=1, keepdims=True))

    def level(rows: np.ndarray) -> np.ndarray:
        return scaled(figures[np.maximum(rows, 0), regions], size)

    start, now = level(then), level(tasks.rows[:, None])
    change = (level(later) - start) / tasks.reach[:, None]
    usual = (weights * change).sum(axis=1, keepdims=True)
    found = change, np.abs(change - usual), now - start, start - level(then - 3)
    return [(weights * each).sum(axis=1) for each in found]
