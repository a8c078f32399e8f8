"""Estimates for the periods whose official figure is missing, incomplete or doubted."""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest.diagnostics import doubt_sentence
from core.backtest.regional import Regional
from core.backtest.results import Result, Share
from core.data.dates.periods import period_numbers
from core.data.table import Table
from core.engine import Engine
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER, chance_above
from core.nowcast import flags
from core.nowcast.intensity import Intensity, Thresholds, onset, thresholds
from core.outlook.ahead import Outlook, look_ahead
from core.outlook.season import Season
from core.regions import each_region
from core.regressors.filling import are_counts
from core.study.settings import Study
from core.support.progress import SILENT, Monitor

_DRIVERS = 10
NEWEST_SHOWN = 8
"""Of a long run of estimates, only this many are spelled out for a reader."""


@dataclass(frozen=True, eq=False)
class Estimate:
    row: int
    date: dt.date
    estimate: float
    lower: float
    upper: float
    """With `lower`, the 90% interval."""
    quantiles: dict[float, float]
    """By level."""
    reported: float | None
    """The official figure, if there is one that is incomplete or doubted."""
    p_rise: float
    """The chance that the final figure is above that of the period before."""
    change: float
    """From the period before: its official figure if it has one, or else its estimate."""
    intensity: Intensity | None
    thresholds: Thresholds | None
    """With `intensity`: None with fewer than two ordinary earlier seasons."""
    drivers: tuple[Share, ...]
    """Largest first."""
    spiking_query: str | None
    """The query on whose spike the estimate rests, if there is one."""
    horizon: int = 0
    """How many periods it is past the newest data. Then `row` is past the dataset's end."""
    p_doubt: float = 0.0
    """The chance that its reported figure is wrong or, if it has none, the newest one before it."""
    news_effect: float = 0.0
    """The share that was taken off the estimate for a media scare."""
    onset: float | None = None
    """The rate above which a season has begun. None with too few earlier seasons."""

    @property
    def in_season(self) -> bool | None:
        return None if self.onset is None else self.estimate > self.onset


@dataclass(frozen=True, eq=False)
class Nowcast:
    result: Result
    """The short backtest that leads up to the estimates."""
    last_date: dt.date
    last_truth: float
    """With `last_date`, the newest official figure that is taken as it is."""
    estimates: tuple[Estimate, ...]
    """Oldest first. Empty when the official figures are up to date."""
    stale: tuple[str, ...]
    """The warnings that say an input is old or incomplete."""
    warnings: tuple[str, ...]
    outlook: tuple[Estimate, ...] = ()
    """With a `horizon`: the periods that follow, oldest first."""
    season: Season | None = None
    """With a `horizon`: the paths to the season's end, and its peak."""

    @property
    def periods(self) -> tuple[Estimate, ...]:
        return self.estimates + self.outlook

    @property
    def reporting(self) -> flags.Reporting:
        return flags.reporting(self.result)

    @property
    def hedge(self) -> str:
        """What a headline must add, if a doubt about the newest figures could change it."""
        return doubt_sentence(self.result.archive)

    @property
    def p_doubt(self) -> float:
        """The chance that the newest reported figure is wrong."""
        return self.result.archive.chance_wrong(len(self.result.dataset.ends) - 1)

    @property
    def in_season(self) -> bool | None:
        """Of the newest period: its estimate or, with nothing to estimate, its official figure."""
        newest = self.estimates[-1].estimate if self.estimates else self.last_truth
        return None if self.onset is None else newest > self.onset

    @cached_property
    def onset(self) -> float | None:
        """With `thresholds`, those of the newest period."""
        return onset(*self._newest_season)

    @cached_property
    def thresholds(self) -> Thresholds | None:
        return thresholds(*self._newest_season)

    @cached_property
    def _newest_season(self) -> tuple[Table, str, np.datetime64]:
        result = self.result
        return result.archive.whole_truth(), result.plan.season_start, result.dataset.ends[-1]


def nowcast(
    engine: Engine, study: Study, monitor: Monitor = SILENT, today: dt.date | None = None
) -> Nowcast:
    """The study's test range plays no part. Input is judged stale against `as_of` or `today`."""
    (found,) = _with_outlooks(
        {"": _present(engine, study, monitor, today)}, study, monitor
    ).values()
    return found


def nowcast_regions(
    engine: Engine, study: Study, monitor: Monitor = SILENT, today: dt.date | None = None
) -> Regional[Nowcast]:
    regional = each_region(
        lambda own, watcher: _present(own, study, watcher, today), engine, study, monitor
    )
    return replace(regional, found=_with_outlooks(regional.found, study, monitor))


def _present(engine: Engine, study: Study, monitor: Monitor, today: dt.date | None) -> Nowcast:
    result = engine.latest(study, monitor)
    dataset, figures = result.dataset, result.archive.whole_truth()
    estimates = tuple(
        _estimate(result, figures, row, engine.shares(result, row, monitor))
        for row in result.pending.tolist()
    )
    stale = flags.stale_input(result, study.as_of or today or dt.date.today())
    spikes = [
        f"The estimate for {each.date} rests on one spiking query, '{each.spiking_query}'. "
        "Check it, or leave it out with --exclude."
        for each in estimates[-NEWEST_SHOWN:]
        if each.spiking_query
    ][-1:]
    last = np.flatnonzero(np.isfinite(dataset.truth))[-1]
    return Nowcast(
        result=result,
        last_date=dataset.ends[last].item(),
        last_truth=float(dataset.truth[last]),
        estimates=estimates,
        stale=stale,
        warnings=(*stale, *spikes, *result.warnings),
    )


def _with_outlooks(found: dict[str, Nowcast], study: Study, monitor: Monitor) -> dict[str, Nowcast]:
    if not study.horizon:
        return found
    outlooks = look_ahead({name: each.result for name, each in found.items()}, study, monitor)
    return {
        name: replace(
            each,
            outlook=tuple(_ahead(each.result, outlooks[name])),
            warnings=each.warnings + outlooks[name].warnings,
        )
        for name, each in found.items()
    }


def _ahead(result: Result, outlook: Outlook) -> Iterator[Estimate]:
    if not len(outlook.ends):
        return
    dataset, figures, before = result.dataset, result.archive.whole_truth(), outlook.start
    rows = period_numbers(outlook.ends, dataset.ends[0], dataset.frequency).tolist()
    weighed = result.archive.weighed(outlook.quantiles, outlook.ends)
    if are_counts(result.archive.reported):
        weighed = weighed.round()
    for at, (end, quantiles) in enumerate(zip(outlook.ends, weighed.tolist(), strict=True)):
        is_moved = quantiles != outlook.quantiles[at].tolist()
        levels, estimate = thresholds(figures, result.plan.season_start, end), quantiles[MEDIAN]
        yield Estimate(
            row=rows[at],
            date=end.item(),
            estimate=estimate,
            lower=quantiles[LOWER],
            upper=quantiles[UPPER],
            quantiles=dict(zip(LEVELS.tolist(), quantiles, strict=True)),
            reported=None,
            p_rise=chance_above(weighed[at], before) if is_moved else float(outlook.p_rise[at]),
            change=estimate - before,
            intensity=levels.intensity(estimate) if levels else None,
            thresholds=levels,
            drivers=(),
            spiking_query=None,
            horizon=int(outlook.horizons[at]),
            p_doubt=result.archive.chance_wrong(rows[at]),
            onset=onset(figures, result.plan.season_start, end),
        )
        before = estimate


def _estimate(result: Result, figures: Table, row: int, shares: list[Share]) -> Estimate:
    dataset, backtest = result.dataset, result.backtest
    estimate, reported = float(backtest.estimate[row]), float(result.archive.reported[row])
    before = (backtest.estimate if row > result.pending[0] else dataset.truth)[row - 1]
    levels = thresholds(figures, result.plan.season_start, dataset.ends[row])
    return Estimate(
        row=row,
        date=dataset.ends[row].item(),
        estimate=estimate,
        lower=float(backtest.lower[row]),
        upper=float(backtest.upper[row]),
        quantiles=dict(zip(LEVELS.tolist(), backtest.quantiles[row].tolist(), strict=True)),
        reported=None if math.isnan(reported) else reported,
        p_rise=float(backtest.p_rise[row]),
        change=estimate - float(before),
        intensity=levels.intensity(estimate) if levels else None,
        thresholds=levels,
        drivers=tuple(shares[:_DRIVERS]),
        spiking_query=flags.spiking_query(result, row, shares),
        p_doubt=result.archive.chance_wrong(row),
        onset=onset(figures, result.plan.season_start, dataset.ends[row]),
    )
