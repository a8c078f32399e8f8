"""What the nowcast would have said one period earlier, at the cost of a single fit."""

import datetime as dt
from dataclasses import replace

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.folds import schedule
from core.backtest.plan import nowcast_plan
from core.backtest.results import Result
from core.backtest.survivors import hold_survivors, screen
from core.data.table import Dataset
from core.panel.archive import Archive
from core.selectors.hybrid import Topic
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.threads import one_thread


def earlier_estimate(result: Result, source: Dataset, monitor: Monitor = SILENT) -> float | None:
    """Of the period before the newest, from what was known when that one was the newest.

    `result` is a nowcast's, and `source` its data as they were read. What regions learn from each
    other would need every region's backtest again. So it counts only where the nowcast's own
    backtest has estimated that period.
    """
    if not len(result.pending):
        return None
    row, study = int(result.pending[-1]) - 1, result.study
    if study.regions and row in result.scored:
        return float(result.backtest.estimate[row])
    if len(source.names) > len(result.dataset.names):
        return None  # Its queries were left out, and a period earlier may not have been.
    try:
        archive = _earlier_archive(result, source)
        plan = nowcast_plan(study, archive)
        if plan.refit == "step":
            plan = replace(plan, test_from=plan.test_to)
        planned = schedule(plan, archive)
    except InputError:
        return None
    if row not in archive.pending:
        return None
    fold = next(each for each in planned.folds if row in each.rows)
    (r,) = screen(archive, [fold], not study.unguarded, monitor).values()
    topics = {fold.season: Topic.of(result.rankings.get(fold.season, result.ranking))}
    experiment = Experiment(study, plan, archive, replace(planned, folds=(fold,)), [r], topics)
    hold_survivors(experiment, monitor)
    with one_thread():
        return float(experiment.trace().estimate[row])


def _earlier_archive(result: Result, source: Dataset) -> Archive:
    """Figures with no report dates are taken to have been as late then as they are now."""
    dataset, figures = result.dataset, source.figures
    dated = [each for each in (dataset.reports, dataset.figures.reports) if each]
    newest = max([dataset.ends[-1], *(each.days[-1] for each in dated)])
    day: dt.date = (newest - (dataset.ends[-1] - dataset.ends[-2])).item()
    if not figures.reports:
        is_earlier = figures.ends < dataset.ends[np.isfinite(result.archive.reported)][-1]
        values = np.where(is_earlier[:, None], figures.values, np.nan)
        source = replace(source, figures=replace(figures, values=values))
    return Archive(source, result.archive.timing.changed(as_of=day))
