"""Estimates for the periods that have queries but no official figure yet."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np

from core.backtest import diagnostics
from core.backtest.assessment import assess
from core.backtest.results import Result, Share
from core.backtest.seasons import MIN_TRAINING, with_test_range
from core.data.table import PERIOD_NAMES, Dataset
from core.engine import Engine
from core.metrics.intervals import LEVELS
from core.nowcast import flags
from core.nowcast.intensity import Intensity, thresholds
from core.regressors import model_named
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

# How many past periods are refitted for their errors. Older ones get the fit's held-out errors.
_CHECKED_PERIODS = 52
_DRIVERS = 10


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
    change: float
    """From the period before: its official figure if it has one, or else its estimate."""
    intensity: Intensity | None
    """None with fewer than two earlier seasons."""
    drivers: tuple[Share, ...]
    """Largest first."""
    spiking_query: str | None
    """The query on whose spike the estimate rests, if there is one."""


@dataclass(frozen=True, eq=False)
class Nowcast:
    result: Result
    """The short backtest that leads up to the estimates. It has no baselines."""
    last_date: dt.date
    last_truth: float
    """With `last_date`, the newest official figure."""
    estimates: tuple[Estimate, ...]
    """Oldest first. Empty when the official figures are up to date."""
    stale: tuple[str, ...]
    """The warnings that say an input is old or incomplete."""
    warnings: tuple[str, ...]


def nowcast(
    engine: Engine, study: Study, monitor: Monitor = SILENT, today: dt.date | None = None
) -> Nowcast:
    """The study's test range plays no part. Input is judged stale against `today`."""
    dataset = engine.dataset(study, monitor)
    study = _leading_up(study.changed(model=study.model or NOWCAST_MODEL), dataset)
    result = _run(engine, study, monitor)
    estimates = tuple(
        _estimate(result, row, engine.shares(result, row, monitor))
        for row in result.pending.tolist()
    )
    stale = flags.stale_input(result, today or dt.date.today())
    spikes = [
        f"The estimate for {each.date} rests on one spiking query, '{each.spiking_query}'. "
        "Check it, or leave it out with --exclude."
        for each in estimates
        if each.spiking_query
    ]
    last = result.scored[-1]
    return Nowcast(
        result=result,
        last_date=dataset.ends[last].item(),
        last_truth=float(dataset.truth[last]),
        estimates=estimates,
        stale=stale,
        warnings=(*stale, *spikes, *result.warnings),
    )


def _leading_up(study: Study, dataset: Dataset) -> Study:
    """The study with a test range that ends at the last figure and is no longer than needed."""
    assert study.model
    known = np.flatnonzero(np.isfinite(dataset.truth))
    testable = known[np.searchsorted(known, known - study.truth_delay, "right") >= MIN_TRAINING]
    if not len(testable):
        raise InputError(
            f"Too little history: {len(known)} {PERIOD_NAMES[dataset.frequency]}s have both "
            "queries and an official figure, and a nowcast needs "
            f"{MIN_TRAINING + study.truth_delay}. Bring a longer series."
        )
    # The season start, and a season's fit, are those of the default backtest.
    study = with_test_range(study.changed(test_from=None, test_to=None), dataset)
    dates = dataset.ends[testable].tolist()
    if known[-1] == len(dataset.ends) - 1:
        first = dates[-1]
    elif (study.refit or model_named(study.model or "").refit) == "step":
        first = dates[-_CHECKED_PERIODS:][0]
    else:
        first = max(study.test_from or dates[0], dates[0])
    return study.changed(test_from=first, test_to=dates[-1])


def _run(engine: Engine, study: Study, monitor: Monitor) -> Result:
    """`Engine.run` without the baselines, and with only the guard's actions on pending periods."""
    ranking, space = engine.ranking(study, monitor), engine.space(study, monitor)
    experiment = engine.experiment(study, monitor)
    diagnostics.require_queries(experiment, ranking)
    backtest = engine.backtest(experiment, monitor)
    pending = experiment.schedule.pending
    actions = tuple(action for action in backtest.guard_actions if action.row in pending)
    backtest = replace(backtest, guard_actions=actions)
    return assess(experiment, ranking, (space.name, space.revision), backtest)


def _estimate(result: Result, row: int, shares: list[Share]) -> Estimate:
    dataset, backtest = result.dataset, result.backtest
    assert result.study.season_start
    estimate = float(backtest.estimate[row])
    before = (backtest.estimate if row > result.pending[0] else dataset.truth)[row - 1]
    levels = thresholds(dataset, result.study.season_start, row)
    return Estimate(
        row=row,
        date=dataset.ends[row].item(),
        estimate=estimate,
        lower=float(backtest.lower[row]),
        upper=float(backtest.upper[row]),
        quantiles=dict(zip(LEVELS.tolist(), backtest.quantiles[row].tolist(), strict=True)),
        change=estimate - float(before),
        intensity=levels.intensity(estimate) if levels else None,
        drivers=tuple(shares[:_DRIVERS]),
        spiking_query=flags.spiking_query(result, row, shares),
    )
