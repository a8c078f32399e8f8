"""From a study to an `Experiment`: its folds, their correlations, and each season's topic."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from core.backtest.experiment import Experiment, Request
from core.backtest.folds import Fold, Schedule, schedule
from core.backtest.known import Archive
from core.backtest.plan import Plan, backtest_plan, nowcast_plan
from core.backtest.survivors import hold_survivors, screen
from core.backtest.topics import anomalies_on, openings
from core.concepts.anomalies import Anomalies, worth_measuring
from core.concepts.ranking import Ranking, with_movement
from core.embeddings.space import QuerySpace
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.memo import Memo
from core.support.progress import Monitor
from core.support.threads import map_threads


class Preparer:
    """Remembers each step, so that a concept edit redoes only the topics."""

    def __init__(self) -> None:
        self._schedules = Memo[Schedule](8)
        self._correlations = Memo[dict[Hashable, np.ndarray]](4)
        self._anomalies = Memo[Anomalies | None](32)
        self._rankings = Memo[dict[str, Ranking]](8)

    def with_concept(
        self,
        request: Request,
        archive: Archive,
        ranking: Ranking,
        space: QuerySpace | None,
        monitor: Monitor,
    ) -> Experiment:
        """`ranking` is by the texts alone. Each season adds the queries that move with it."""
        study = request.study.changed(
            positive=ranking.concept.positive,
            negative=ranking.concept.negative,
            min_z=request.study.min_z if np.isfinite(ranking.cutoff) else "off",
        )
        plan = (nowcast_plan if request.is_nowcast else backtest_plan)(study, archive)
        experiment = self.unfiltered(study, plan, archive, monitor)
        by_text = experiment.ranked(dict.fromkeys(experiment.topics, ranking))
        if not (ranking.meaning and space):
            return by_text
        key = ranking, archive, plan, study.unguarded
        rankings = self._rankings(key, lambda: self._with_movement(by_text, space, monitor))
        return experiment.ranked(rankings)

    def unfiltered(
        self, study: Study, plan: Plan, archive: Archive, monitor: Monitor
    ) -> Experiment:
        """With every query on topic."""
        planned = self._schedules((archive, plan), lambda: schedule(plan, archive))
        r = self._screened(study, plan, archive, planned, monitor)
        topics = dict.fromkeys(planned.last_folds(), Topic.everything(len(archive.dataset.names)))
        by_fold = [r[fold.lesson] for fold in planned.folds]
        return Experiment(plan.applied_to(study), plan, archive, planned, by_fold, topics)

    def _screened(
        self, study: Study, plan: Plan, archive: Archive, planned: Schedule, monitor: Monitor
    ) -> dict[Hashable, np.ndarray]:
        folds = [*planned.folds, *openings(plan, archive, planned)]
        key = archive, tuple(fold.lesson for fold in folds), study.unguarded
        return self._correlations(key, lambda: screen(archive, folds, not study.unguarded, monitor))

    def _with_movement(
        self, by_text: Experiment, space: QuerySpace, monitor: Monitor
    ) -> dict[str, Ranking]:
        study, plan, archive = by_text.study, by_text.plan, by_text.archive
        r = self._screened(study, plan, archive, by_text.schedule, monitor)
        folds, rankings = openings(plan, archive, by_text.schedule), dict(by_text.rankings)
        hold_survivors(by_text, monitor, (worth_measuring(r[fold.lesson]) for fold in folds))

        def measured(fold: Fold) -> Anomalies | None:
            measure = partial(anomalies_on, archive, fold, r[fold.lesson])
            return self._anomalies((archive, fold.lesson, study.unguarded), measure)

        found = map_threads(measured, folds, by_text.threads)
        for fold, anomalies in zip(folds, found, strict=True):
            rankings[fold.season] = with_movement(rankings[fold.season], space, anomalies)
        return rankings

    def without_concept(self, experiment: Experiment, monitor: Monitor) -> Experiment:
        """The correlation-only baseline: the same model, or the default if it takes no queries."""
        study, archive = experiment.study, experiment.archive
        if not experiment.model.uses_queries:
            study = study.changed(model=None, min_r="auto", refit=None, window=None)
        return self.unfiltered(study, backtest_plan(study, archive), archive, monitor)
