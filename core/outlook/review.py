"""The outlook's backtest: each round from what was known on its day, scored by horizon."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.backtest.known import Archive
from core.backtest.plan import MIN_TRAINING, backtest_plan
from core.backtest.results import Backtest
from core.data.dates.periods import period_numbers
from core.data.table import DAY, PERIODS_PER_YEAR, Table
from core.engine import Engine
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER, weighted_interval_score
from core.metrics.scores import Metrics, score
from core.outlook.ahead import Outlook, furthest, project
from core.outlook.learning import learn
from core.outlook.starts import Start
from core.regions import each_region
from core.regressors.baselines import last_known, seasonal_average
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

_REFIT_DAYS, _MOST_FITS = 91, 8
"""It is refitted each quarter, or less often over a long test."""
_MOST_ROUNDS = 160


class Forecast(NamedTuple):
    region: str
    origin: np.datetime64
    """The last day of the newest data."""
    end: np.datetime64
    horizon: int
    truth: float
    quantiles: dict[str, np.ndarray]
    """Those of the 'outlook', and of the baselines 'naive' and 'seasonal'."""


@dataclass(frozen=True, eq=False)
class Review:
    forecasts: tuple[Forecast, ...]
    warnings: tuple[str, ...]

    def metrics(self, method: str = "outlook", horizon: int | None = None) -> Metrics:
        """Over all the regions, and all horizons unless one is given."""
        chosen = [each for each in self.forecasts if horizon in (None, each.horizon)]
        truth = np.array([each.truth for each in chosen])
        quantiles = np.array([each.quantiles[method] for each in chosen])
        inside = (quantiles[:, LOWER] <= truth) & (truth <= quantiles[:, UPPER])
        wis = weighted_interval_score(truth, quantiles)
        return replace(score(truth, quantiles[:, MEDIAN]), coverage=float(inside.mean()), wis=wis)

    @property
    def horizons(self) -> list[int]:
        return sorted({each.horizon for each in self.forecasts})


@dataclass(frozen=True, eq=False)
class _Region:
    archive: Archive
    nowcasts: Backtest | None
    """None with no queries."""
    rows: dict[np.datetime64, int]
    """The periods on whose day a round is made, by their end."""
    final: Table


def review(engine: Engine, study: Study, monitor: Monitor = SILENT) -> Review:
    """The rounds are the days of the study's test periods."""
    regional = each_region(
        lambda own, watcher: _region(own, study, watcher), engine, study, monitor
    )
    rounds = np.unique([end for each in regional.found.values() for end in each.rows])
    spaced = np.linspace(0, len(rounds) - 1, min(len(rounds), _MOST_ROUNDS))
    rounds = rounds[spaced.round().astype(int)]
    quiet, forecasts = monitor.quiet(), list[Forecast]()
    learned, refit, reach, newest = None, None, 0, None
    for done, end in enumerate(rounds):
        monitor.step("Replaying the outlook", done / len(rounds))
        regions = {name: each for name, each in regional.found.items() if end in each.rows}
        starts = {n: Start.of(r.archive, r.nowcasts, r.rows[end]) for n, r in regions.items()}
        origin = max(start.course.ends[-1] for start in starts.values())
        if origin == newest:
            continue  # Nothing new had been reported.
        newest, ahead = origin, furthest(starts, study.horizon)
        if learned is None or end >= refit or ahead > reach:
            day, reach = end + study.report_days * DAY, max(ahead, reach)
            learned = learn(list(starts.values()), study, reach, day, quiet)
            refit = end + max(_REFIT_DAYS * DAY, (rounds[-1] - rounds[0]) // _MOST_FITS)
        for name, outlook in project(learned, starts, study.horizon).items():
            forecasts += _scored(name, origin, outlook, starts[name], regions[name].final)
    if not (forecasts and learned):
        raise InputError(
            f"The outlook cannot be tested: no test period has {MIN_TRAINING} figures before it "
            "and one after it. Bring a longer series, or change --test-from."
        )
    return Review(tuple(forecasts), learned.warnings)


def _region(engine: Engine, study: Study, monitor: Monitor) -> _Region:
    archive, nowcasts = engine.archive(study, monitor), None
    study = study.changed(model=study.model or NOWCAST_MODEL)
    plan, ends = backtest_plan(study, archive), archive.dataset.ends
    if archive.dataset.names:
        nowcasts = engine.backtest(engine.experiment(study, monitor), monitor)
    figures = np.flatnonzero(np.isfinite(archive.dataset.truth) & ~archive.skipped)
    tested = (ends >= np.datetime64(plan.test_from)) & (ends <= np.datetime64(plan.test_to))
    rows = [row for row in figures[MIN_TRAINING + archive.delay :].tolist() if tested[row]]
    return _Region(archive, nowcasts, {ends[row]: row for row in rows}, archive.whole_truth())


def _scored(
    region: str, origin: np.datetime64, outlook: Outlook, start: Start, final: Table
) -> Iterator[Forecast]:
    """Each period that has a final figure, beside what the figures alone would have said."""
    figures, per_year = start.lesson.values[:, 0], PERIODS_PER_YEAR[final.frequency]
    rows = period_numbers(outlook.ends, final.ends[0], final.frequency).tolist()
    last = int(np.flatnonzero(np.isfinite(figures))[-1])
    for at, row in enumerate(rows):
        horizon = int(outlook.horizons[at])
        if not horizon or row >= len(final.ends) or np.isnan(final.values[row, 0]):
            continue
        known = np.append(figures[: last + 1], np.full(row - last, np.nan))
        guesses = last_known(known, row - last), seasonal_average(known, per_year, row - last)
        quantiles = {"outlook": outlook.quantiles[at]}
        for name, guess in zip(("naive", "seasonal"), guesses, strict=True):
            quantiles[name] = _with_past_errors(guess, known) + start.floor
        truth = float(final.values[row, 0])
        yield Forecast(region, origin, outlook.ends[at], horizon, truth, quantiles)


def _with_past_errors(guesses: np.ndarray, figures: np.ndarray) -> np.ndarray:
    """The last guess, with the earlier ones' errors either way, as the hubs' baseline has them."""
    errors = (figures - guesses)[np.isfinite(figures - guesses)]
    return np.maximum(guesses[-1] + np.quantile([*errors, *-errors] or [0], LEVELS), 0)
