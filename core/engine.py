"""The one engine call behind the app, the commands and Python: a `Study` in, a `Result` out."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from core.backtest import diagnostics
from core.backtest.assessment import assess
from core.backtest.blame import blame
from core.backtest.experiment import Experiment
from core.backtest.fitting import FittedFold
from core.backtest.folds import Schedule, schedule
from core.backtest.known import Archive
from core.backtest.plan import Plan, backtest_plan, nowcast_plan
from core.backtest.results import Backtest, Result, Share
from core.backtest.survivors import hold_survivors, screen
from core.backtest.topics import anomalies_on, openings
from core.backtest.trace import Trace, with_intervals
from core.concepts.anomalies import Anomalies, worth_measuring
from core.concepts.ranking import Ranking, rank, with_movement
from core.concepts.settings import ConceptSettings
from core.data.series.dataset import NO_QUERIES, load_dataset
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.embeddings.space import QuerySpace, query_space
from core.selectors.hybrid import Topic
from core.selectors.screening.dataset import screened_dataset
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.memo import Memo, memo
from core.support.progress import SILENT, Monitor


class Engine:
    """Runs studies. Each stage is remembered by its inputs, so an edit redoes only what it must.

    One engine can serve several threads. With the address of a Dask `scheduler`, sweeps and
    screening run there.
    """

    def __init__(self, scheduler: str | None = None) -> None:
        self.scheduler = scheduler
        self._datasets: Memo[Dataset] = memo(2)
        self._spaces: Memo[QuerySpace] = memo(2)
        self._rankings: Memo[Ranking] = memo(16)
        self._archives: Memo[Archive] = memo(8)
        self._schedules: Memo[Schedule] = memo(8)
        self._correlations: Memo[dict[Hashable, np.ndarray]] = memo(4)
        self._anomalies: Memo[Anomalies | None] = memo(32)
        self._seasonal_rankings: Memo[dict[str, Ranking]] = memo(8)
        self._traces: Memo[Trace] = memo(128)
        self._backtests: Memo[Backtest] = memo(128)
        self._fits: Memo[dict[range, FittedFold]] = memo(8)

    def __reduce__(self) -> tuple[Callable[[], "Engine"], tuple[()]]:
        """Sent to a cluster, an engine becomes the worker's own, which all its tasks share."""
        return _worker_engine, ()

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        settings = study.part(DataSettings)
        key = settings.absolute(), _stamps(*study.queries, study.truth)

        def load() -> Dataset:
            screened = screened_dataset(settings, self.scheduler, monitor)
            return screened or load_dataset(settings, monitor)

        return self._datasets(key, load)

    def space(self, study: Study, monitor: Monitor = SILENT) -> QuerySpace:
        dataset = self.dataset(study, monitor)
        if not dataset.names:
            raise InputError(NO_QUERIES)
        key = dataset, study.embeddings, study.language, _stamps(study.embeddings)
        return self._spaces(key, lambda: query_space(dataset.names, study, monitor))

    def ranking(self, study: Study, monitor: Monitor = SILENT) -> Ranking:
        """What is on topic in the latest test season; by text alone if there can be no test."""
        by_text = self.text_ranking(study, monitor)
        try:
            return self.experiment(study, monitor).ranking if by_text.meaning else by_text
        except InputError:
            return by_text

    def text_ranking(self, study: Study, monitor: Monitor = SILENT) -> Ranking:
        """What is on topic by the queries' texts alone."""
        if not self.dataset(study, monitor).names:
            return Ranking.of_nothing(study.resolved_concept())
        space, settings = self.space(study, monitor), study.part(ConceptSettings)
        key = space, settings, study.resolved_concept()
        ranking = self._rankings(key, lambda: rank(space, settings, monitor))
        untouched = (study.concept, study.positive, study.min_z) == (None, None, "auto")
        if untouched and not ranking.fits:
            # Nobody chose this concept, so it may not filter queries that it says nothing about.
            return replace(self.text_ranking(study.changed(min_z="off"), monitor), fits=False)
        return ranking

    def run(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The backtest, with the nowcast's estimates for the periods that have no figure yet."""
        result = self.review(study, monitor)
        return result.with_latest(self.latest(study, monitor)) if len(result.pending) else result

    def review(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The first half of `run`: the test seasons alone."""
        experiment = self.experiment(study, monitor)
        unfiltered = self._without_concept(experiment, monitor)
        return self._result(study, experiment, {"correlation_only": unfiltered}, monitor)

    def latest(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The second half: the pending periods, after a short backtest that leads up to them."""
        experiment, rivals = self.experiment(study, monitor, nowcast_plan), {}
        if experiment.model.uses_truth and len(experiment.columns(-1)):
            nothing = np.zeros(len(experiment.dataset.names), dtype=bool)
            rivals["without_queries"] = experiment.on(Topic(nothing, nothing))
        return self._result(study, experiment, rivals, monitor)

    def archive(self, study: Study, monitor: Monitor = SILENT) -> Archive:
        rules = self.dataset(study, monitor), study.part(TimingSettings)
        return self._archives(rules, lambda: Archive(*rules))

    def experiment(
        self,
        study: Study,
        monitor: Monitor = SILENT,
        planner: Callable[[Study, Archive], Plan] = backtest_plan,
    ) -> Experiment:
        """The study set against its data, ready to be fitted."""
        ranking, archive = self.text_ranking(study, monitor), self.archive(study, monitor)
        study = study.changed(
            positive=ranking.concept.positive,
            negative=ranking.concept.negative,
            min_z=study.min_z if np.isfinite(ranking.cutoff) else "off",
        )
        experiment = self._prepare(study, planner(study, archive), archive, monitor)
        by_text = experiment.ranked(dict.fromkeys(experiment.topics, ranking))
        if not ranking.meaning:
            return by_text
        key = ranking, archive, experiment.plan, study.unguarded
        rankings = self._seasonal_rankings(key, lambda: self._with_movement(by_text, monitor))
        return experiment.ranked(rankings)

    def backtest(
        self, experiment: Experiment, monitor: Monitor = SILENT, label: str = "Fitting"
    ) -> Backtest:
        def run() -> Backtest:
            return with_intervals(self._trace(experiment, monitor, label), experiment.archive)

        return self._backtests(_fingerprint(experiment), run)

    def shares(self, result: Result, row: int, monitor: Monitor = SILENT) -> list[Share]:
        """Each query's part in the estimate of one period, largest first."""
        if not (found := result.backtest.drivers.get(row)):
            if not (fitted := self._fit_behind(result, row, monitor)):
                return []
            found = fitted.contributions(row)
        parts = found.weights
        total = float(np.abs(parts).sum())
        largest = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)]
        return [
            Share(column, result.dataset.names[column], part, 100 * part / total)
            for column, part in zip(
                found.columns[largest].tolist(), parts[largest].tolist(), strict=True
            )
        ]

    def blame(self, result: Result, row: int, monitor: Monitor = SILENT) -> str:
        """Which queries are behind a period's error; empty unless it is above the average error."""
        truth = result.dataset.truth[row]
        is_large = abs(result.backtest.estimate[row] - truth) > result.metrics.mae
        fitted = self._fit_behind(result, row, monitor) if is_large else None
        return blame(fitted, row, truth) if fitted else ""

    def _fit_behind(self, result: Result, row: int, monitor: Monitor) -> FittedFold | None:
        experiment = self._prepare(result.study, result.plan, result.archive, monitor)
        experiment = experiment.ranked(result.rankings)
        folds = experiment.schedule.folds
        index = next((index for index, fold in enumerate(folds) if row in fold.rows), None)
        if index is None:
            return None
        fits = self._fits((_fingerprint(experiment), index), lambda: dict(experiment.fits(index)))
        return next(fitted for run, fitted in fits.items() if row in run)

    def _trace(self, experiment: Experiment, monitor: Monitor, label: str) -> Trace:
        def run() -> Trace:
            hold_survivors(experiment, monitor)
            with threadpool_limits(1, "blas"):
                return experiment.trace(monitor, label)

        return self._traces(_fingerprint(experiment), run)

    def _result(
        self, study: Study, experiment: Experiment, rivals: dict[str, Experiment], monitor: Monitor
    ) -> Result:
        space = self.space(study, monitor) if experiment.dataset.names else None
        diagnostics.require_queries(experiment, experiment.ranking)
        backtest = self.backtest(experiment, monitor)
        if experiment.plan.is_nowcast:
            pending = experiment.archive.pending
            actions = tuple(action for action in backtest.guard_actions if action.row in pending)
            backtest = replace(backtest, guard_actions=actions)
        fitted = {
            name: self._trace(rival, monitor, "Fitting a baseline")
            for name, rival in rivals.items()
        }
        return assess(
            experiment, (space.name, space.revision) if space else ("", ""), backtest, fitted
        )

    def _prepare(self, study: Study, plan: Plan, archive: Archive, monitor: Monitor) -> Experiment:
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

    def _with_movement(self, by_text: Experiment, monitor: Monitor) -> dict[str, Ranking]:
        study, plan, archive = by_text.study, by_text.plan, by_text.archive
        r = self._screened(study, plan, archive, by_text.schedule, monitor)
        folds, rankings = openings(plan, archive, by_text.schedule), dict(by_text.rankings)
        hold_survivors(by_text, monitor, (worth_measuring(r[fold.lesson]) for fold in folds))
        space = self.space(study, monitor)
        for fold in folds:
            measure = partial(anomalies_on, archive, fold, r[fold.lesson])
            anomalies = self._anomalies((archive, fold.lesson, study.unguarded), measure)
            rankings[fold.season] = with_movement(rankings[fold.season], space, anomalies)
        return rankings

    def _without_concept(self, experiment: Experiment, monitor: Monitor) -> Experiment:
        """The correlation-only baseline: the same model, or the default if it takes no queries."""
        study, archive = experiment.study, experiment.archive
        if not experiment.model.uses_queries:
            study = study.changed(model=None, min_r="auto", refit=None, window=None)
        return self._prepare(study, backtest_plan(study, archive), archive, monitor)


@cache
def _worker_engine() -> Engine:
    return Engine()


def _fingerprint(experiment: Experiment) -> Hashable:
    """Equal for experiments that must give the same backtest, however their concept is worded."""
    kept = tuple(topic.fingerprint for topic in experiment.topics.values())
    files = tuple(reading.digest for reading in experiment.dataset.readings)
    return files, experiment.study.without(ConceptSettings), experiment.plan, kept


def _stamps(*paths: Path | str | None) -> Hashable:
    """Changes when a file does, so that a long-lived engine reads it again."""
    stamps = []
    for path in map(Path, filter(None, paths)):
        with suppress(OSError):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                status = file.stat()
                stamps.append(
                    (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                )
    return tuple(stamps)
