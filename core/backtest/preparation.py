"""From a study to an `Experiment`: its folds, their correlations, and each season's topic."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from core.backtest.experiment import Experiment, RunRequest
from core.backtest.folds import Fold, Schedule, schedule
from core.backtest.plan import Plan, backtest_plan, nowcast_plan
from core.backtest.survivors import hold_survivors, screen
from core.concepts.ranking import Ranking
from core.concepts.tracking import Tracking, tracking_of, worth_measuring
from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR
from core.embeddings.space import QuerySpace
from core.panel.archive import Archive
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.cache import Entry, array_digests, cached
from core.support.memo import Memo
from core.support.progress import Monitor
from core.support.threads import map_threads

_LEAST_REMEMBERED = 10_000
"""Queries. Smaller sets often come many regions at a time, and would crowd the disk cache."""


class Preparer:
    """Remembers each step, so that a concept edit redoes only the topics."""

    def __init__(self) -> None:
        self._schedules = Memo[Schedule](8)
        self._correlations = Memo[dict[Hashable, np.ndarray]](4)
        self._trackings = Memo[Tracking](32)
        self._rankings = Memo[dict[str, Ranking]](8)

    def with_concept(
        self,
        request: RunRequest,
        archive: Archive,
        ranking: Ranking,
        space: QuerySpace | None,
        monitor: Monitor,
    ) -> Experiment:
        """`ranking` is by the texts alone. Each season adds the queries that track the truth."""
        study = request.study.changed(
            positive=ranking.concept.positive,
            negative=ranking.concept.negative,
            min_z=request.study.min_z if np.isfinite(ranking.cutoff) else "off",
        )
        plan = (nowcast_plan if request.is_nowcast else backtest_plan)(study, archive)
        experiment = self.unfiltered(study, plan, archive, monitor)
        by_text = experiment.ranked(dict.fromkeys(experiment.topics, ranking))
        if not ranking.meaning:
            return by_text
        key = ranking, archive, plan, study.unguarded
        rankings = self._rankings(key, lambda: self._with_tracking(by_text, monitor))
        return experiment.ranked(rankings)

    def unfiltered(
        self, study: Study, plan: Plan, archive: Archive, monitor: Monitor
    ) -> Experiment:
        """With every query on topic."""
        planned = self._schedules((archive, plan), lambda: schedule(plan, archive))
        r = self._screened(study, plan, archive, planned, monitor)
        topics = dict.fromkeys(planned.last_folds(), Topic.everything(len(archive.dataset.names)))
        by_fold = [r[fold.training_key] for fold in planned.folds]
        return Experiment(plan.applied_to(study), plan, archive, planned, by_fold, topics)

    def _screened(
        self, study: Study, plan: Plan, archive: Archive, planned: Schedule, monitor: Monitor
    ) -> dict[Hashable, np.ndarray]:
        folds = [*planned.folds, *_openings(plan, archive, planned)]
        key = archive, tuple(fold.training_key for fold in folds), study.unguarded
        return self._correlations(key, lambda: screen(archive, folds, not study.unguarded, monitor))

    def _with_tracking(self, by_text: Experiment, monitor: Monitor) -> dict[str, Ranking]:
        study, plan, archive = by_text.study, by_text.plan, by_text.archive
        r = self._screened(study, plan, archive, by_text.schedule, monitor)
        folds, rankings = _openings(plan, archive, by_text.schedule), dict(by_text.rankings)
        hold_survivors(by_text, monitor, (worth_measuring(r[fold.training_key]) for fold in folds))

        def measured(fold: Fold) -> Tracking:
            measure = partial(_tracking_on, archive, fold, r[fold.training_key])
            return self._trackings((archive, fold.training_key, study.unguarded), measure)

        found = map_threads(measured, folds, by_text.threads)
        for fold, tracking in zip(folds, found, strict=True):
            rankings[fold.season] = rankings[fold.season].with_tracking(tracking)
        return rankings

    def without_concept(self, experiment: Experiment, monitor: Monitor) -> Experiment:
        """The correlation-only baseline: the same model, or the default if it takes no queries."""
        study, archive = experiment.study, experiment.archive
        if not experiment.model.uses_queries:
            study = study.changed(model=None, min_r="auto", refit=None, window=None)
        return self.unfiltered(study, backtest_plan(study, archive), archive, monitor)


def _openings(plan: Plan, archive: Archive, planned: Schedule) -> list[Fold]:
    """For each season, a fold on its first period that learns from everything before it.

    The test range, the refits and the window have no say, so that every model and the nowcast
    agree on a season's topic. A season with nothing before it has no such fold.
    """
    years = season_years(archive.dataset.ends, plan.season_start)
    firsts = {
        season: int(np.searchsorted(years, years[planned.folds[index].rows[0]]))
        for season, index in planned.last_folds().items()
    }
    folds = (Fold(name, range(row, row + 1), archive.on(row).rows) for name, row in firsts.items())
    return [fold for fold in folds if len(fold.training)]


def _tracking_on(archive: Archive, opening: Fold, r: np.ndarray) -> Tracking:
    """`r` is each query's correlation with the truth in the opening's training periods."""
    known, per_year = archive.on(opening.rows[0]), PERIODS_PER_YEAR[archive.dataset.frequency]
    values = known.queries(worth_measuring(r))
    truth = known.only(opening.training)[: len(values)]
    measure = partial(tracking_of, values, truth, per_year, r)
    if len(r) < _LEAST_REMEMBERED:
        return measure()
    key = [array_digests(values, truth, r), per_year]
    return Tracking(**cached("movement", key, lambda: Entry(measure()._asdict())).arrays)
