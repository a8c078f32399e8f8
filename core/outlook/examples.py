"""The rows that the outlook's models read: one for each start, region and horizon."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from core.outlook.panel import earlier
from core.outlook.signals import Signals

_FOLDS = 3
_MOST_EXAMPLES = 40_000
"""More were no more accurate: the regions of one week tell much the same story."""
_HIGHEST_WEIGHT = 1.2
"""An example weighs as its level squared, up to this, since the errors near peaks matter most."""
_REGIONS_WORTH = 0.3
"""A period with n regions weighs as n to this power."""
_OWN_YEARS, _MOST_OWN_WEIGHT = 1.5, 4.0
"""Beside a lent period, the series' own weighs 1 for each so many years that it has, from 1 up."""
_GROWTH = 0.6
"""Changes grow about as this power of the distance. They are divided by it, to be alike."""
_MOST_CHANGE = 1.0
"""From nothing to beyond a peak, in one step. Anything larger is a fault in the figures."""
_SIZE_JITTER = 0.1
"""Past seasons are rescaled at random by about this share, lest the next be taken to match one."""
_CALENDAR_JITTER = 2 / 52
"""In years. A calendar that has been moved keeps its seasons, but must lose its holidays."""
_WARM_UP_STEPS = 3


@dataclass(frozen=True, eq=False)
class Inputs:
    course: np.ndarray
    usual: np.ndarray
    """With `course`: a column for each of those signals. The level comes first."""
    noise: np.ndarray
    steps: np.ndarray
    start: np.ndarray
    end: np.ndarray
    """With `start`: the time of year, from 0 to 1, of the last figure and of the one wanted."""
    is_lent: np.ndarray

    @classmethod
    def of(cls, signals: Signals, rows: np.ndarray, regions: np.ndarray, ahead: np.ndarray) -> Self:
        panel = signals.panel
        course, usual = (
            np.column_stack([each[rows, regions] for each in named.values()])
            for named in (signals.course, signals.usual)
        )
        start, noise = panel.years[rows], signals.course["noise"][rows, regions]
        end = start + (panel.steps(ahead) * panel.stride) / panel.per_year
        is_lent = np.full(len(rows), panel.is_lent)
        return cls(course, usual, noise, panel.steps(ahead), start % 1, end % 1, is_lent)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def reach(self) -> np.ndarray:
        """What the change is divided by."""
        return np.maximum(self.steps, 1) ** _GROWTH


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Inputs
    changes: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    """Whole years, or thirds of a short series, so that a held-out season is really unseen."""

    @classmethod
    def of(cls, panels: Sequence[Signals], steps: int) -> Self:
        """A sample of the starts in these panels, each with what followed up to `steps` later."""
        random = np.random.default_rng(0)
        worth = [_worth(each) for each in panels]
        total = sum(w.sum() * steps * s.panel.stride for w, s in zip(worth, panels, strict=True))
        inputs, *rest = zip(
            *(
                _drawn(signals, weights, steps, _MOST_EXAMPLES / (total or 1), random)
                for signals, weights in zip(panels, worth, strict=True)
            ),
            strict=True,
        )
        return cls(Inputs.joined(inputs), *map(np.concatenate, rest))


def _worth(signals: Signals) -> np.ndarray:
    panel = signals.panel
    known = np.isfinite(panel.values)
    warm_up = _WARM_UP_STEPS * panel.stride
    usable = known & earlier(known, warm_up) & (np.arange(len(known)) >= warm_up)[:, None]
    share = np.maximum(known.sum(axis=1, keepdims=True), 1) ** (_REGIONS_WORTH - 1)
    own = 1 if panel.is_lent else np.clip(panel.history / _OWN_YEARS, 1, _MOST_OWN_WEIGHT)
    height = np.minimum(signals.course["level"] ** 2, _HIGHEST_WEIGHT)
    return usable * share * own * height / panel.stride**2


def _drawn(
    signals: Signals, worth: np.ndarray, steps: int, rate: float, random: "np.random.Generator"
) -> tuple[Inputs, np.ndarray, np.ndarray, np.ndarray]:
    panel, chance = signals.panel, np.minimum(worth * rate, 1)
    drawn = []
    for distance in range(1, steps * panel.stride + 1):
        rows, regions = np.nonzero((random.random(chance.shape) < chance)[:-distance])
        drawn.append(np.stack([rows, regions, np.full(len(rows), distance)]))
    found = np.hstack(drawn)
    rows, regions, ahead = found[:, np.isfinite(signals.changes(*found))]

    inputs = Inputs.of(signals, rows, regions, ahead)
    changes = np.clip(
        signals.changes(rows, regions, ahead) / inputs.reach, -_MOST_CHANGE, _MOST_CHANGE
    )
    size = np.exp(random.normal(0, _SIZE_JITTER, len(rows)))
    blur = random.normal(0, _CALENDAR_JITTER * bool(panel.moved), len(rows))
    inputs = replace(
        inputs,
        course=inputs.course * size[:, None],
        usual=inputs.usual * size[:, None],
        noise=inputs.noise * size,
        start=(inputs.start + blur) % 1,
        end=(inputs.end + blur) % 1,
    )
    return inputs, changes * size, (worth / (chance + 1e-300))[rows, regions], _folds(signals, rows)


def _folds(signals: Signals, rows: np.ndarray) -> np.ndarray:
    """Years run from one trough to the next."""
    panel, starts = signals.panel, np.unique(rows)
    if len(starts) < _FOLDS * panel.per_year:
        return np.searchsorted(starts, rows) * _FOLDS // max(len(starts), 1)
    years, level = panel.years, signals.course["level"].mean(axis=1)
    trough = np.angle(-(level - level.mean()) @ np.exp(2j * np.pi * years)) / (2 * np.pi)
    return np.floor(years[rows] - trough).astype(int) % _FOLDS
