"""Where one region stands, and what its numbers are strong enough to claim."""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Literal, NamedTuple

import numpy as np

from core.backtest.results import Result
from core.data.notes import counted
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Frequency
from core.export.bulletin.words import Measure, chance_text, day_name, period_name, short_name
from core.export.result_charts import Peak, likely_peak, own_line
from core.export.verdict import LEAST_NEWS, interval_remark
from core.metrics.intervals import chance_above
from core.nowcast import Estimate, Nowcast, flags
from core.nowcast.intensity import Intensity

Direction = Literal["rising", "falling", "no clear change"]

HIGH = "high", "very high"
LEVEL_NAMES = "unknown", "not unusual", "quiet", "low", "moderate", "unusual", *HIGH
# The chance at which something is said to be probable, and to be clear.
PROBABLE, _CLEAR = 0.7, 0.95
# A smaller change is none to a reader, however sure it is.
_LEAST_CHANGE = 0.03
# A count that has grown this many times is on its way up.
_STEEP = 1.5
# No claim rests on an estimate that is this many years, and periods, from the last official figure.
_FURTHEST, _FURTHEST_PERIODS = 0.25, 3


class Check(NamedTuple):
    label: str
    """Short enough for a table."""
    sentence: str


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
    """As the truth spells it."""
    label: str
    """The place's name for a reader. Empty if a study without regions names none."""
    nowcast: Nowcast
    today: dt.date
    others_date: dt.date
    """The newest period of most regions."""
    earlier: float | None = None
    """The estimate of the period before, as it would have been made a period ago."""
    last_outlook: Estimate | None = None
    """The newest period, in the outlook of a period ago."""

    @property
    def result(self) -> Result:
        return self.nowcast.result

    @property
    def is_total(self) -> bool:
        return self.result.dataset.place.is_total

    @property
    def is_index(self) -> bool:
        return self.result.unit == "index"

    @property
    def is_unusual(self) -> bool:
        """Whether searches are unusually high for the time of year."""
        return bool(self.estimate and self.estimate.unusual)

    @property
    def has_stopped(self) -> bool:
        return self.nowcast.reporting == "stopped"

    @property
    def estimate(self) -> Estimate | None:
        return self.nowcast.estimates[-1] if self.nowcast.estimates else None

    @property
    def outlook(self) -> tuple[Estimate, ...]:
        return self.nowcast.outlook

    @property
    def frequency(self) -> Frequency:
        return self.result.dataset.frequency

    @property
    def period(self) -> str:
        return PERIOD_NAMES[self.frequency]

    @property
    def date(self) -> dt.date:
        return newest_date(self.nowcast)

    @property
    def periods_short(self) -> int:
        """By how many periods its data end before most regions'."""
        days = (self.others_date - self.date).days
        return round(days * PERIODS_PER_YEAR[self.frequency] / PERIODS_PER_YEAR["daily"])

    @cached_property
    def unit(self) -> Measure:
        return Measure.of(self.result)

    @cached_property
    def series(self) -> np.ndarray:
        """Every period's final figure, and then the estimates."""
        values = own_line(self.result).values.copy()
        for each in self.nowcast.estimates:
            values[each.row] = each.estimate
        return values

    @property
    def value(self) -> float:
        return float(self.series[-1])

    @property
    def value_text(self) -> str:
        return (self.unit.about if self.estimate else self.unit.exact)(self.value)

    @property
    def range_text(self) -> str:
        estimate = self.estimate
        return self.unit.between(estimate.lower, estimate.upper) if estimate else "official"

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """The reasons for care, the gravest first."""
        return tuple(starmap(Check, _checks(self)))

    @cached_property
    def is_current(self) -> bool:
        """Whether its data are recent enough for a level or a direction to be claimed."""
        result = self.result
        doubt, gap = result.archive.doubt, flags.periods_behind(result)
        if self.has_stopped and not (result.dataset.names or result.dataset.signals):
            return False
        if doubt and not (doubt.revisions or doubt.is_believed):
            # Figures that are not believed tell no more than missing ones.
            gap = max(gap, len(result.pending))
        is_too_far = gap > max(_FURTHEST * PERIODS_PER_YEAR[self.frequency], _FURTHEST_PERIODS)
        return not (is_too_far or flags.days_old(result, self.others_date))

    def level_of(self, value: float) -> Intensity | None:
        thresholds = self.nowcast.thresholds
        return thresholds.intensity(value) if thresholds and self.is_current else None

    def level_name(self, value: float) -> str:
        """A low level is 'quiet' below the season's onset."""
        level = None if math.isnan(value) else self.level_of(value)
        onset = self.nowcast.onset
        return "quiet" if level and onset is not None and value <= onset else level or "unknown"

    def level_before(self, periods: int) -> str:
        """With no official figures there are no levels, but a period may be unusual."""
        result = self.result
        if result.is_checked or not result.index or np.isnan(result.index.usual[-1 - periods]):
            return self.level_name(self._height(periods))
        return "unusual" if result.index.unusual[-1 - periods] else "not unusual"

    @property
    def level(self) -> Intensity | None:
        return self.level_of(self._height(0))

    @property
    def level_text(self) -> str:
        return self.level_before(0)

    @property
    def in_season(self) -> bool:
        onset = self.nowcast.onset
        return onset is not None and self._height(0) > onset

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
        estimate = self.estimate
        return bool(estimate and self.level in HIGH and self.level_of(estimate.lower) not in HIGH)

    @cached_property
    def chance_of_rise(self) -> float:
        """Over the first of `LAGS`. NaN for an official figure."""
        lag = LAGS[self.frequency][0].periods
        if not self.estimate:
            return math.nan
        return self.estimate.p_rise if lag == 1 else _chance_above(self.estimate, self.before(lag))

    @cached_property
    def direction(self) -> Direction | None:
        """Over the first of `LAGS`. None if that cannot be told."""
        lag = LAGS[self.frequency][0].periods
        now, before, earlier = (self.before(each * lag) for each in range(3))
        found = self._direction(before, now, self.chance_of_rise, PROBABLE)
        if self.estimate:
            # An estimate that only takes back the last step is regression to the mean, not a trend.
            is_return = before < now <= earlier or before > now >= earlier
            return "no clear change" if found and is_return else found
        # Small counts can double twice, though neither step is beyond chance by itself.
        if found == "no clear change" and _is_growth(earlier, before) and _is_growth(before, now):
            return self._direction(earlier, now, math.nan, PROBABLE)
        return found

    @property
    def direction_text(self) -> str:
        """With the chance of that direction, as in 'rising (82%)'."""
        if not self.estimate or self.direction not in ("rising", "falling"):
            return self.direction or "unknown"
        return f"{self.direction} ({self.direction_chance})"

    @property
    def direction_chance(self) -> str:
        return chance_text(max(self.chance_of_rise, 1 - self.chance_of_rise))

    @property
    def longer_direction(self) -> Direction | None:
        """Over the second of `LAGS`, and only if it is clear."""
        before = self.before(LAGS[self.frequency][1].periods)
        chance = _chance_above(self.estimate, before) if self.estimate else math.nan
        return self._direction(before, self.before(0), chance, _CLEAR)

    @property
    def direction_ahead(self) -> Direction | None:
        """From the newest period to the last of the outlook."""
        if not self.outlook:
            return None
        last = self.outlook[-1]
        return self._direction(self.value, last.estimate, _chance_above(last, self.value), PROBABLE)

    @property
    def outlook_text(self) -> str:
        """For its last period."""
        if not self.outlook:
            return ""
        last, unit = self.outlook[-1], self.unit
        period, span = period_name(last.date, self.frequency), unit.between(last.lower, last.upper)
        return f"The outlook for {period} is {unit.about(last.estimate)} ({span})."

    @property
    def news_text(self) -> str:
        if not self.estimate or self.estimate.news_effect < LEAST_NEWS:
            return ""
        share = f"{self.estimate.news_effect:.0%}"
        return f"News seems to be prompting searches, so {share} was taken off the estimate."

    @cached_property
    def peak(self) -> Peak | None:
        season = self.nowcast.season
        return likely_peak(season) if season and self.is_current else None

    @property
    def peak_text(self) -> str:
        """When the peak is likely, such as '1 Feb' or 'passed (21 Dec)'."""
        if not (self.peak and (season := self.nowcast.season)):
            return ""
        day = short_name(self.peak.dates[1], self.frequency)
        has_passed = season.p_peaked >= PROBABLE and not season.is_fixed_window
        return f"passed ({day})" if has_passed else day

    @property
    def peak_window(self) -> str:
        """Such as 'highest until 12 Apr', if there is no yearly season to have a peak."""
        season = self.nowcast.season
        if not (self.peak and season and season.is_fixed_window):
            return ""
        return f"highest until {short_name(season.ends[-1].item(), self.frequency)}"

    @property
    def peak_range(self) -> str:
        """The likely range of the peak's size. It is empty once the size is as good as known."""
        lower, _, upper = map(self.unit.about, self.peak.sizes if self.peak else (0, 0, 0))
        return "" if lower == upper else f"{lower} to {upper}"

    @property
    def season_text(self) -> str:
        """When the peak is likely, how high, and how sure that is."""
        if not (self.peak and (season := self.nowcast.season)):
            return ""
        first, _, last = (short_name(day, self.frequency) for day in self.peak.dates)
        lower, size, upper = self.peak.sizes
        when, about = period_name(self.peak.dates[1], self.frequency), self.unit.about(size)
        expected = (
            f"is expected around {when} ({first} to {last}), at about {about} "
            f"({self.unit.between(lower, upper)})"
        )
        passed, most = chance_text(season.p_peaked), self.unit.about(upper)
        if season.is_fixed_window:
            said = (
                "The figures show no single yearly season, so this looks only as far as "
                f"{day_name(season.ends[-1].item())}. "
            )
            if self.peak.dates[1] <= self.date or about == self.unit.about(self.value):
                said += f"The newest figure may be the highest, but a later one could reach {most}."
            else:
                said += f"Until then the highest figure {expected}."
        elif season.p_peaked >= PROBABLE:
            return f"The peak has probably passed (a chance of {passed}): {about}, for {when}."
        elif self.peak.dates[1] <= self.date < self.peak.dates[2]:
            said = (
                f"The peak may have passed (a chance of {passed}): about {about}, for {when}. "
                f"It could still come as late as {last}, and reach {most}."
            )
        else:
            said = f"The peak {expected}. The chance that it has passed is {passed}."
        if season.p_high is not None and self.level_of(lower) not in HIGH:
            said += f" The chance that it reaches a high level is {chance_text(season.p_high)}."
        return said

    def before(self, periods: int) -> float:
        """Counted from the newest period that is not a scheduled zero, such as a weekend's."""
        periods += self.result.archive.days_closed
        return float(self.series[-1 - periods]) if periods < len(self.series) else math.nan

    def _height(self, periods: int) -> float:
        """What a level is judged by. A day counts as no less than the median of its week, because
        a quiet Sunday says nothing of the season."""
        own = self.before(periods)
        if self.frequency != "daily" or math.isnan(own):
            return own
        return max(own, float(np.nanmedian([self.before(periods + back) for back in range(7)])))

    def _direction(
        self, before: float, after: float, chance: float, needed: float
    ) -> Direction | None:
        """`chance` is that of a rise, or NaN if both are official figures."""
        is_spike = self.estimate and self.estimate.spiking_query
        is_late = self.nowcast.reporting != "normal"
        if math.isnan(before) or is_spike or is_late or not self.is_current:
            return None
        least = _LEAST_CHANGE * max(abs(before), abs(after))
        if self.unit.is_count:
            # Counts differ by chance alone. An estimate's chance of a rise allows for that already.
            least = max(least, 2 * math.sqrt(abs(before + after)) if math.isnan(chance) else 1)
        if after - before > least and not chance < needed:
            return "rising"
        doubt = self.result.archive.doubt
        if doubt and doubt.reported < doubt.expected and not self.estimate:
            return None  # A figure that may be too low can show a rise, but nothing else.
        if before - after > least and not chance > 1 - needed:
            return "falling"
        return "no clear change"


def _is_growth(before: float, after: float) -> bool:
    return after > _STEEP * before


def newest_date(nowcast: Nowcast) -> dt.date:
    date: dt.date = nowcast.result.dataset.ends[-1].item()
    return date


def _checks(region: Standing) -> Iterator[tuple[str, str]]:
    nowcast, result, dataset = region.nowcast, region.result, region.result.dataset

    def named(row: int) -> str:
        return period_name(dataset.ends[row].item(), dataset.frequency)

    if nowcast.hedge:
        yield "stopped" if region.has_stopped else "odd figure", nowcast.hedge
    if result.borrowed:
        said = "There are no official figures, so the estimate borrows other regions' scale."
        yield "borrowed", said
    if region.date < region.others_date:
        yield "old data", f"The data end early, on {day_name(region.date)}."
    if behind := flags.periods_behind(result):
        said = f"There has been no official figure for {counted(behind, region.period)}"
        yield "late figures", f"{said}, so the estimate is rougher than usual."
    if np.isfinite(dataset.figures.values[dataset.figures.ends > dataset.ends[-1]]).any():
        said = "The search data end before the official figures, so the newest are not shown."
        yield "old searches", said
    elif (searched := result.archive.unused_queries_end) is not None:
        said = f"The search data end early, on {day_name(searched.item())}, and were not used."
        yield "old searches", said
    elif result.study.queries and not dataset.names and region.estimate:
        yield "no searches", "There are no search data, so the estimate is rougher."
    if region.estimate and (query := region.estimate.spiking_query):
        said = f"The estimate rests on a jump in one search, '{query}', which may be a false alarm."
        yield "search spike", said
    if leaps := [each.since for each in result.backtest.guard_actions if each.doubt and each.since]:
        said = (
            f"All the searches moved together in {named(leaps[-1])}, which may be a fault in the "
            "data. The likely range is wide, to allow for both."
        )
        yield "search leap", said
    if faults := flags.query_faults(result):
        said = f"Some search data for {named(max(faults))} are missing or were not updated."
        yield "search gap", said
    if interval_remark(result.metrics):
        said = "The likely range has often missed the final figure, so allow a wider one."
        yield "weak record", said
    if region.news_text:
        yield "news", region.news_text


def _chance_above(estimate: Estimate, value: float) -> float:
    return chance_above(np.array([*estimate.quantiles.values()]), value)
