"""Where one region stands, and what its numbers are strong enough to claim."""

import datetime as dt
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Frequency
from core.export.bulletin.checks import Check, checks_of
from core.export.bulletin.words import Unit, chance_text
from core.export.courses import newest_thresholds
from core.metrics.intervals import chance_above
from core.nowcast import Estimate, Nowcast, flags
from core.nowcast.intensity import Intensity, Thresholds

Direction = Literal["rising", "falling", "no clear change"]

# The chance at which something is said to be probable, and to be clear.
PROBABLE, _CLEAR = 0.7, 0.95
# A smaller change is none to a reader, however sure it is.
_LEAST_CHANGE = 0.03
# No claim rests on an estimate that is this many years, and periods, from the last official figure.
_FURTHEST, _FURTHEST_PERIODS = 0.25, 3


class Lag(NamedTuple):
    periods: int
    words: str


# What the newest period is set against. Days differ by weekday, so they go back whole weeks.
LAGS: dict[Frequency, tuple[Lag, Lag]] = {
    "daily": (Lag(7, "a week earlier"), Lag(28, "four weeks earlier")),
    "weekly": (Lag(1, "the week before"), Lag(4, "four weeks earlier")),
    "monthly": (Lag(1, "the month before"), Lag(3, "three months earlier")),
    "yearly": (Lag(1, "the year before"), Lag(3, "three years earlier")),
}


@dataclass(frozen=True, eq=False)
class Standing:
    """A region's newest period: its estimate or, with nothing to estimate, its official figure."""

    name: str
    nowcast: Nowcast
    today: dt.date
    others_date: dt.date
    """The newest period of most regions."""
    earlier: float | None = None
    """The estimate of the period before, as it would have been made a period ago."""

    @property
    def estimate(self) -> Estimate | None:
        return self.nowcast.estimates[-1] if self.nowcast.estimates else None

    @property
    def outlook(self) -> tuple[Estimate, ...]:
        return self.nowcast.outlook

    @property
    def frequency(self) -> Frequency:
        return self.nowcast.result.dataset.frequency

    @property
    def period(self) -> str:
        return PERIOD_NAMES[self.frequency]

    @property
    def date(self) -> dt.date:
        return newest_date(self.nowcast)

    @cached_property
    def unit(self) -> Unit:
        return Unit.of(self.nowcast.result.dataset)

    @cached_property
    def course(self) -> np.ndarray:
        """Every period's final figure, and then the estimates."""
        course = self.nowcast.result.dataset.truth.copy()
        for each in self.nowcast.estimates:
            course[each.row] = each.estimate
        return course

    @property
    def value(self) -> float:
        return float(self.course[-1])

    @property
    def value_text(self) -> str:
        return (self.unit.about if self.estimate else self.unit.exact)(self.value)

    @property
    def range_text(self) -> str:
        estimate = self.estimate
        return self.unit.between(estimate.lower, estimate.upper) if estimate else "official"

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return checks_of(self.nowcast, self.others_date)

    @cached_property
    def is_current(self) -> bool:
        """Whether its data are recent enough for a level or a direction to be claimed."""
        result = self.nowcast.result
        doubt, gap = result.archive.doubt, flags.periods_behind(result)
        if doubt and not doubt.revisions:
            # Figures that are not believed tell no more than missing ones.
            gap = max(gap, len(result.pending))
        is_adrift = gap > max(_FURTHEST * PERIODS_PER_YEAR[self.frequency], _FURTHEST_PERIODS)
        return not (is_adrift or flags.days_old(result, self.others_date))

    @cached_property
    def thresholds(self) -> Thresholds | None:
        return newest_thresholds(self.nowcast)

    def level_of(self, value: float) -> Intensity | None:
        return self.thresholds.intensity(value) if self.thresholds and self.is_current else None

    @property
    def level(self) -> Intensity | None:
        return self.level_of(self.value)

    @property
    def level_doubt(self) -> str:
        """Such as 'could be high', when the likely range reaches into other levels."""
        if not (self.estimate and self.level):
            return ""
        ends = self.level_of(self.estimate.lower), self.level_of(self.estimate.upper)
        others = " to ".join(each for each in ends if each and each != self.level)
        return others and f"could be {others}"

    @property
    def may_not_be_high(self) -> bool:
        """Whether the estimate is high or very high, and the low end of its range is not."""
        if not (self.estimate and self.thresholds and self.level):
            return False
        return self.estimate.lower <= self.thresholds.high < self.value

    @cached_property
    def chance_of_rise(self) -> float:
        """Over the first of `LAGS`. NaN for an official figure."""
        lag = LAGS[self.frequency][0].periods
        if not self.estimate:
            return math.nan
        return self.estimate.p_rise if lag == 1 else _chance_above(self.estimate, self.before(lag))

    @property
    def direction(self) -> Direction | None:
        """Over the first of `LAGS`. None if that cannot be told."""
        before = self.before(LAGS[self.frequency][0].periods)
        return self._direction(before, self.value, self.chance_of_rise, PROBABLE)

    @property
    def direction_text(self) -> str:
        """With the chance of that direction, as in 'rising (82%)'."""
        if not self.estimate or self.direction not in ("rising", "falling"):
            return self.direction or "unknown"
        return (
            f"{self.direction} ({chance_text(max(self.chance_of_rise, 1 - self.chance_of_rise))})"
        )

    @property
    def longer_direction(self) -> Direction | None:
        """Over the second of `LAGS`, and only if it is clear."""
        before = self.before(LAGS[self.frequency][1].periods)
        chance = _chance_above(self.estimate, before) if self.estimate else math.nan
        return self._direction(before, self.value, chance, _CLEAR)

    @property
    def direction_ahead(self) -> Direction | None:
        """From the newest period to the last of the outlook."""
        if not self.outlook:
            return None
        last = self.outlook[-1]
        return self._direction(self.value, last.estimate, _chance_above(last, self.value), PROBABLE)

    def before(self, periods: int) -> float:
        return float(self.course[-1 - periods]) if periods < len(self.course) else math.nan

    def _direction(
        self, before: float, after: float, chance: float, needed: float
    ) -> Direction | None:
        """`chance` is that of a rise, or NaN if both are official figures."""
        is_spike = self.estimate and self.estimate.spiking_query
        is_late = flags.periods_behind(self.nowcast.result)
        if math.isnan(before) or is_spike or is_late or not self.is_current:
            return None
        least = _LEAST_CHANGE * max(abs(before), abs(after))
        if self.unit.is_count:
            # Counts differ by chance alone. An estimate's chance of a rise allows for that already.
            least = max(least, 2 * math.sqrt(abs(before + after)) if math.isnan(chance) else 1)
        if after - before > least and not chance < needed:
            return "rising"
        if before - after > least and not chance > 1 - needed:
            return "falling"
        return "no clear change"


def newest_date(nowcast: Nowcast) -> dt.date:
    date: dt.date = nowcast.result.dataset.ends[-1].item()
    return date


def _chance_above(estimate: Estimate, value: float) -> float:
    return chance_above(np.array([*estimate.quantiles.values()]), value)
