"""Estimates for the periods whose official figure is missing, incomplete or doubted."""

import datetime as dt
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest.diagnostics import doubt_sentence
from core.backtest.regional import Regional
from core.backtest.results import Result, Share
from core.data.dates.periods import period_numbers
from core.data.table import Table
from core.engine import Engine
from core.forecast.outlook import OutlookForecaster, outlook_panel
from core.forecast.rolling import rolling_origin
from core.forecast_table import ForecastTable
from core.metrics.intervals import LEVELS
from core.nowcast import flags
from core.nowcast.intensity import Intensity, Thresholds, onset, thresholds
from core.outlook.season import Season
from core.panel.panel import summed_region
from core.regions import each_region
from core.regressors.parts import Parts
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
    unusual: bool | None = None
    """Whether the search index is unusually high for the time of year. None with no index."""

    @property
    def in_season(self) -> bool | None:
        return None if self.onset is None else self.estimate > self.onset


@dataclass(frozen=True, eq=False, repr=False)
class Nowcast:
    result: Result
    """The short backtest that leads up to the estimates."""
    table: ForecastTable
    """Today's rows of the forecast table. `estimates` and `outlook` show the same rows."""
    last_date: dt.date | None
    last_truth: float
    """With `last_date`, the newest official figure that is taken as it is; NaN if none."""
    estimates: tuple[Estimate, ...]
    """Oldest first. Empty when the official figures are up to date."""
    stale: tuple[str, ...]
    """The warnings that say an input is old or incomplete."""
    warnings: tuple[str, ...]
    outlook: tuple[Estimate, ...] = ()
    """With a `horizon`: the periods that follow, oldest first."""
    season: Season | None = None
    """With a `horizon`: the paths to the season's end, and its peak."""

    def __repr__(self) -> str:
        shown = (f"{each.date} {each.estimate:.4g}" for each in self.periods[-NEWEST_SHOWN:])
        return f"<Nowcast: {', '.join(shown) or 'nothing to estimate'}>"

    @property
    def periods(self) -> tuple[Estimate, ...]:
        return self.estimates + self.outlook

    @property
    def parts(self) -> Parts | None:
        """What each source contributes to the newest estimate; None with nothing to estimate."""
        return self.result.backtest.parts

    @property
    def agreement(self) -> str:
        """Whether the sources agree. Empty if past figures are the only one."""
        parts = self.parts
        return parts.agreement if parts and (parts.queries or parts.signals) else ""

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
        newest = self.result.dataset.truth[-1 - self.result.archive.days_closed].item()
        newest = self.estimates[-1].estimate if self.estimates else newest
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
    present = {engine.name(study, monitor): _present(engine, study, monitor, today)}
    (found,) = _with_outlooks(present, study, None, monitor).values()
    return found


def nowcast_regions(
    engine: Engine,
    study: Study,
    monitor: Monitor = SILENT,
    today: dt.date | None = None,
    with_seasons: bool = True,
) -> Regional[Nowcast]:
    regional = each_region(
        lambda own, watcher: _present(own, study, watcher, today), engine, study, monitor
    )
    total = summed_region(engine.regions(study, monitor))
    found = _with_outlooks(regional.found, study, total, monitor, with_seasons)
    return replace(regional, found=found)


def _present(engine: Engine, study: Study, monitor: Monitor, today: dt.date | None) -> Nowcast:
    result = engine.latest(study, monitor)
    dataset, table = result.dataset, result.backtest.table_of(result.pending)
    estimates = _estimates(result, table)
    stale = flags.stale_input(result, study.as_of or today or dt.date.today())
    spikes = [
        f"The estimate for {each.date} rests on one spiking query, '{each.spiking_query}'. "
        "Check it, or leave it out with --exclude."
        for each in estimates[-NEWEST_SHOWN:]
        if each.spiking_query
    ][-1:]
    last = np.flatnonzero(np.isfinite(dataset.truth)).max(initial=0)
    return Nowcast(
        result=result,
        table=table,
        last_date=dataset.ends[last].item() if result.is_checked else None,
        last_truth=float(dataset.truth[last]),
        estimates=estimates,
        stale=stale,
        warnings=(*stale, *spikes, *result.warnings),
    )


def _with_outlooks(
    found: dict[str, Nowcast],
    study: Study,
    total: str | None,
    monitor: Monitor,
    with_seasons: bool = True,
) -> dict[str, Nowcast]:
    everyone, found = found, {name: each for name, each in found.items() if each.result.is_checked}
    if not (study.horizon and found):
        return everyone
    archives = {name: each.result.archive for name, each in found.items()}
    panel = outlook_panel(archives, study, total, monitor)
    nowcasts = {name: each.result.backtest for name, each in found.items()}
    forecaster = OutlookForecaster(panel, study, nowcasts)
    tables = rolling_origin(panel, forecaster, [None], monitor).by_region(panel.names)
    highs = {name: each.thresholds and each.thresholds.high for name, each in found.items()}
    seasons = forecaster.seasons(panel.as_of(None), highs) if with_seasons else {}
    problems = forecaster.start.problems
    return everyone | {
        name: replace(
            each,
            table=ForecastTable.joined([each.table, tables[name]]),
            outlook=_estimates(each.result, tables[name]),
            season=seasons.get(name),
            warnings=each.warnings
            + ((problems[name],) if name in problems else forecaster.warnings),
        )
        for name, each in found.items()
    }


def _estimates(result: Result, table: ForecastTable) -> tuple[Estimate, ...]:
    """Rows of the forecast table, each with what a reader needs beside it."""
    dataset, archive, found = result.dataset, result.archive, []
    figures = archive.whole_truth()
    rows = period_numbers(table.date, dataset.ends[0], dataset.frequency).tolist()
    for at, row in enumerate(rows):
        season = figures, result.plan.season_start, table.date[at]
        estimate, levels = float(table.estimate[at]), thresholds(*season)
        drivers = result.backtest.drivers.get(row)
        shares = drivers.shares(dataset.names) if drivers else []
        reported = float(archive.reported[row]) if drivers else math.nan
        each = Estimate(
            row=row,
            date=table.date[at].item(),
            estimate=estimate,
            lower=float(table.lower[at]),
            upper=float(table.upper[at]),
            quantiles=dict(zip(LEVELS.tolist(), table.quantiles[at].tolist(), strict=True)),
            reported=None if math.isnan(reported) else reported,
            p_rise=float(table.p_rise[at]),
            change=estimate - float(table.before[at]),
            intensity=levels.intensity(estimate) if levels else None,
            thresholds=levels,
            drivers=tuple(shares[:_DRIVERS]),
            spiking_query=flags.spiking_query(result, row, shares) if shares else None,
            horizon=int(table.horizon[at]),
            p_doubt=archive.chance_wrong(row),
            news_effect=float(table.news_effect[at]),
            onset=onset(*season),
            unusual=bool(result.index.unusual[row]) if result.index and drivers else None,
        )
        found.append(each)
    return tuple(found)
