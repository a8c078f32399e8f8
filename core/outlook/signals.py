"""What the outlook reads in a panel: each series' level and recent course, on a common scale.

The scale is the fourth root of a figure over the size of its region's past peaks, as in Ray, Wang,
Wolfinger and Reich (2024). On it a small region's season looks like a large one's, and one
disease's like another's.
"""

from dataclasses import dataclass

import numpy as np

from core.outlook.panel import Panel, earlier, fading_mean, gaps_filled, ratio, windows

_ROOT = 4
_OFFSET = 0.02
"""In peaks: added before the root, which would otherwise magnify the noise near zero."""
_PEAK_IN_RMS, _PEAK_HALF_LIFE = 2.3, 3.0
"""A usual peak over the root mean square of a seasonal series, and the years in which it fades.
It is taken from earlier figures alone, so that the model also learns how records are set."""
_LEAST_PEAK = 0.05
"""As a share of the whole series' peak. It gives a scale to an opening run of zeros."""
_WEEKDAY_WEEKS, _CLOSED = 26, 0.1
"""The weeks that show each weekday's share, and the share below which a day says nothing."""
_PAST_YEARS = 5
_SHARED = "change 1", "change 2", "change 3", "bend"
"""Also read as means over all regions. More would let the trees recognise single past weeks."""
_NEIGHBOURLY = "level", "change 1", "change 3"
_LEAST_NOISE = 0.01
_CHANGE_STEPS, _USUAL_CHANGE_STEPS = (1, 2, 3, 5, 8), (2, 4)
_MONTH, _TOP_YEARS, _TROUGH_YEARS, _SEASON_HALF_LIFE = 1 / 13, 0.4, 0.5, 0.2
"""In years: what smooths a trough, how far back a top and a trough are sought, and what fades."""
_NOISE_HALF_LIFE, _SAY_HALF_LIFE = 8, 26
"""In steps: of a series' noise as the model reads it, and as it sets its say among the regions."""


@dataclass(frozen=True, eq=False)
class Signals:
    """Arrays have a row per period and a column per region."""

    panel: Panel
    peak: np.ndarray
    weekdays: np.ndarray
    """(stride, regions): what each day of the week multiplies a figure by, by row number."""
    course: dict[str, np.ndarray]
    """All in the units of the common scale."""
    usual: dict[str, np.ndarray]
    """The same, for what happened at this time of earlier years."""

    @classmethod
    def of(cls, panel: Panel) -> "Signals":
        known, stride = np.isfinite(panel.values), panel.stride
        weekdays = _weekdays(panel)
        open_days = weekdays[np.arange(len(known)) % stride]
        days = gaps_filled(panel.values / np.where(open_days > _CLOSED, open_days, np.nan))
        figures = windows(days, stride).mean(axis=-1)
        peak = np.sqrt(fading_mean(figures**2, known, panel.periods(_PEAK_HALF_LIFE)))
        peak = _PEAK_IN_RMS * np.maximum(peak, _LEAST_PEAK * peak.max(axis=0))
        peak[peak == 0] = 1
        course = _course(panel, days, figures, peak)
        return cls(panel, peak, weekdays, course | _of_others(panel, course), _usual(panel, course))

    def changes(self, rows: np.ndarray, regions: np.ndarray, ahead: np.ndarray) -> np.ndarray:
        """How far the level had moved `ahead` periods after each of these; NaN if not known."""
        share = self.weekdays[(rows + ahead) % self.panel.stride, regions]
        later = self.panel.values[rows + ahead, regions] / np.where(share > _CLOSED, share, np.nan)
        return scaled(later, self.peak[rows, regions]) - self.course["level"][rows, regions]

    def figures(
        self, rows: np.ndarray, regions: np.ndarray, ahead: np.ndarray, changes: np.ndarray
    ) -> np.ndarray:
        """The inverse of `changes`, for a row of quantiles each."""
        levels = np.maximum(self.course["level"][rows, regions, None] + changes, 0)
        unit = self.peak[rows, regions] * self.weekdays[(rows + ahead) % self.panel.stride, regions]
        return np.maximum(levels**_ROOT - _OFFSET, 0) * unit[:, None]


def scaled(figures: np.ndarray, peak: np.ndarray) -> np.ndarray:
    return (np.maximum(figures, 0) / peak + _OFFSET) ** (1 / _ROOT)


def _weekdays(panel: Panel) -> np.ndarray:
    stride, filled = panel.stride, gaps_filled(panel.values)
    rows = np.arange(len(filled))[-_WEEKDAY_WEEKS * stride :]
    rows = rows[len(rows) % stride :]
    sums = np.stack([filled[rows[rows % stride == day]].sum(axis=0) for day in range(stride)])
    # One more week, with all its days alike, steadies a short or sparse series.
    sums += sums.mean(axis=0) / max(len(rows) / stride, 1)
    return np.where(sums.any(axis=0), ratio(sums, sums.mean(axis=0)), 1)


def _course(
    panel: Panel, days: np.ndarray, figures: np.ndarray, peak: np.ndarray
) -> dict[str, np.ndarray]:
    known, stride = np.isfinite(panel.values), panel.stride
    now, *past = (
        scaled(earlier(figures, steps * stride), peak) for steps in range(max(_CHANGE_STEPS) + 1)
    )
    bend = now - 2 * past[0] + past[1]
    month = windows(figures, panel.periods(_MONTH)).mean(axis=-1)
    return {
        "level": now,
        **{f"change {steps}": now - past[steps - 1] for steps in _CHANGE_STEPS},
        "change before": past[0] - past[1],
        "slope": (now + past[0] - past[1] - past[2]) / 2,
        "bend": bend,
        "wide bend": now + past[0] - 2 * (past[1] + past[2]) + past[3] + past[4],
        "last days": scaled(windows(days, (stride + 1) // 3 or 1).mean(axis=-1), peak) - now,
        "below top": now - scaled(windows(figures, panel.periods(_TOP_YEARS)).max(axis=-1), peak),
        "above trough": now
        - scaled(windows(month, panel.periods(_TROUGH_YEARS)).min(axis=-1), peak),
        "season so far": scaled(
            fading_mean(figures, known, panel.periods(_SEASON_HALF_LIFE)), peak
        ),
        "noise": fading_mean(np.abs(bend), known, _NOISE_HALF_LIFE * stride),
    }


def _of_others(panel: Panel, course: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What all the regions are doing, and those that move most like each. Quiet ones count most."""
    known = np.isfinite(panel.values)
    say = known / (
        fading_mean(np.abs(course["bend"]), known, _SAY_HALF_LIFE * panel.stride) + _LEAST_NOISE
    )

    def shared(name: str) -> np.ndarray:
        mean = ratio((say * course[name]).sum(axis=1), say.sum(axis=1))
        return np.broadcast_to(mean[:, None], known.shape)

    moves = (course["change 2"] - shared("change 2")) * known * course["level"]
    moves = ratio(moves, np.linalg.norm(moves, axis=0))
    alike = np.maximum(moves.T @ moves, 0) ** 2
    np.fill_diagonal(alike, 0)
    found = {f"all: {name}": shared(name) for name in _SHARED}
    for name in _NEIGHBOURLY:
        apart = found[f"apart: {name}"] = course[name] - shared(name)
        found[f"neighbours: {name}"] = ratio((say * apart) @ alike, say @ alike)
    return found


def _usual(panel: Panel, course: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    level, known = course["level"], np.isfinite(panel.values)
    years = [round(year * panel.per_year) for year in range(1, _PAST_YEARS + 1)]

    def then(steps: int) -> np.ndarray:
        """The mean level this many steps after the same day of earlier years, or NaN."""
        total, count = np.zeros((2, *level.shape))
        for lag in (lag for year in years if (lag := year - steps * panel.stride) > 0):
            total[lag:] += (level * known)[:-lag]
            count[lag:] += known[:-lag]
        return total / np.where(count > 0, count, np.nan)

    usual = then(0)
    found = {"above usual": np.nan_to_num(level - usual)}
    for steps in _USUAL_CHANGE_STEPS:
        change = then(steps) - usual
        mean = ratio(np.nansum(change, axis=1), np.isfinite(change).sum(axis=1))
        found[f"usual change {steps}"] = np.broadcast_to(mean[:, None], level.shape)
    return found
