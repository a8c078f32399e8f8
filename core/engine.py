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
from core.backtest.experiment import Experiment, Request, Rival
from core.backtest.fitting import FittedFold
from core.backtest.folds import Fold, Schedule, schedule
from core.backtest.known import Archive
from core.backtest.plan import Plan, backtest_plan, nowcast_plan
from core.backtest.regional import side_by_side
from core.backtest.results import Backtest, Result, Share
from core.backtest.survivors import hold_survivors, screen
from core.backtest.together import learn_together
from core.backtest.topics import anomalies_on, openings
from core.backtest.trace import Trace, with_intervals
from core.concepts.anomalies import Anomalies, worth_measuring
from core.concepts.ranking import Ranking, rank_unless_unfit, with_movement
from core.concepts.settings import ConceptSettings
from core.data.series.dataset import NO_QUERIES, load_dataset
from core.data.series.regions import Regions, load_regions
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.embeddings.head_start import head_start
from core.embeddings.space import QuerySpace, query_space
from core.selectors.hybrid import Topic
from core.selectors.screening.dataset import screened_dataset
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.cluster import map_tasks
from core.support.errors import InputError
from core.support.memo import Memo, memo
from core.support.progress import SILENT, Monitor
from core.support.threads import map_threads

_MOST_REGIONS = 10_000


class Engine:
    """Runs studies. Each stage is remembered by its inputs, so an edit redoes only what it must.

    One engine can serve several threads. With the address of a Dask `scheduler`, sweeps, regions
    and screening run there.
    """

    def __init__(self, scheduler: str | None = None) -> None:
        self.scheduler = scheduler
        self._regions: Memo[Regions] = memo(2)
        self._members: Memo[Engine] = memo(_MOST_REGIONS)
        self._shared_spaces: Memo[QuerySpace] = memo(64)
        self._shared_rankings: Memo[Ranking] = memo(256)
        self._together: Memo[dict[str, Trace]] = memo(64)
        self._datasets: Memo[Dataset] = memo(2)
        self._spaces: Memo[QuerySpace] = memo(2)
        self._rankings: Memo[Ranking] = memo(16)
        self._archives: Memo[Archive] = memo(8)
        self._schedules: Memo[Schedule] = memo(8)
        self._correlations: Memo[dict[Hashable, np.ndarray]] = memo(4)
        self._anomalies: Memo[Anomalies | None] = memo(32)
        self._seasonal_rankings: Memo[dict[str, Ranking]] = memo(8)
        self._experiments: Memo[Experiment] = memo(8)
        self._traces: Memo[Trace] = memo(128)
        self._backtests: Memo[Backtest] = memo(128)
        self._fits: Memo[dict[range, FittedFold]] = memo(8)

    def __reduce__(self) -> tuple[Callable[..., "Engine"], tuple[str, ...]]:
        """Sent to a cluster, an engine becomes the worker's own, which all its tasks share."""
        return _worker_engine, ()

    def regions(self, study: Study, monitor: Monitor = SILENT) -> Regions:
        """The data of each region. A study that names none has one, named after its truth."""
        if not study.regions:
            dataset = self.dataset(study, monitor)
            return Regions({dataset.truth_name: dataset}, {}, ())
        settings = study.part(DataSettings)
        key = settings.absolute(), study.regions, _stamps(*study.queries, study.truth)
        return self._regions(key, lambda: load_regions(settings, study.regions, monitor))

    def region(self, name: str) -> "Engine":
        """An engine on which every call is for this one of a study's regions."""
        return self._members(name, lambda: _RegionEngine(self, name))

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        if study.regions:
            raise InputError(
                "This needs one region, and the study has --regions. In Python, use "
                "core.regions.run_regions or engine.region(NAME)."
            )
        settings = study.part(DataSettings)
        key = settings.absolute(), _stamps(*study.queries, study.truth)

        def load() -> Dataset:
            screened = screened_dataset(settings, self.scheduler, monitor)
            embedding = partial(head_start, study.queries, study, monitor)
            return screened or load_dataset(settings, monitor, embedding)

        return self._datasets(key, load)

    def space(self, study: Study, monitor: Monitor = SILENT) -> QuerySpace:
        dataset = self.dataset(study, monitor)
        if not dataset.names:
            raise InputError(NO_QUERIES)
        # Regions with the same queries share one space. A large set's names are slow to compare.
        queries = dataset.names if study.regions else dataset
        key = queries, study.embeddings, study.language, _stamps(study.embeddings)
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
        return self._rankings(key, lambda: rank_unless_unfit(space, settings, monitor))

    def run(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The backtest, with the nowcast's estimates for the periods that have no figure yet."""
        result = self.review(study, monitor)
        return result.with_latest(self.latest(study, monitor)) if len(result.pending) else result

    def review(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The first half of `run`: the test seasons alone."""
        return self._result(Request(study), ["correlation_only"], monitor)

    def latest(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The second half: the pending periods, after a short backtest that leads up to them."""
        request = Request(study, is_nowcast=True)
        experiment = self._requested(request, monitor)
        reads_both = experiment.model.uses_truth and len(experiment.columns(-1))
        return self._result(request, ["without_queries"] if reads_both else [], monitor)

    def archive(self, study: Study, monitor: Monitor = SILENT) -> Archive:
        rules = self.dataset(study, monitor), study.part(TimingSettings)
        return self._archives(rules, lambda: Archive(*rules))

    def experiment(self, study: Study, monitor: Monitor = SILENT) -> Experiment:
        """The study set against its data, ready to be fitted."""
        return self._requested(Request(study), monitor)

    def _requested(self, request: Request, monitor: Monitor) -> Experiment:
        def build() -> Experiment:
            if request.rival is None:
                return replace(self._ranked(request, monitor), request=request)
            own = self._requested(replace(request, rival=None), monitor)
            if request.rival == "correlation_only":
                return replace(self._without_concept(own, monitor), request=request)
            nothing = np.zeros(len(own.dataset.names), dtype=bool)
            return replace(own.on(Topic(nothing, nothing)), request=request)

        study = request.study
        key = (
            request,
            study.tuned_until,
            self.text_ranking(study, monitor),
            self.archive(study, monitor),
        )
        return self._experiments(key, build)

    def _ranked(self, request: Request, monitor: Monitor) -> Experiment:
        study, planner = request.study, nowcast_plan if request.is_nowcast else backtest_plan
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
        trace = self._trace(experiment, monitor, label)
        return self._backtests(trace, lambda: with_intervals(trace, experiment.archive))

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

    def _result(self, request: Request, rivals: list[Rival], monitor: Monitor) -> Result:
        experiment = self._requested(request, monitor)
        space = self.space(request.study, monitor) if experiment.dataset.names else None
        diagnostics.require_queries(experiment, experiment.ranking)
        baselines = {
            name: self._requested(replace(request, rival=name), monitor) for name in rivals
        }
        trace = partial(self._trace, monitor=monitor, label="Fitting")
        with threadpool_limits(1, "blas"):
            _, *traces = map_threads(trace, [experiment, *baselines.values()], experiment.threads)
        backtest = self.backtest(experiment, monitor)
        if experiment.plan.is_nowcast:
            pending = experiment.archive.pending
            actions = tuple(action for action in backtest.guard_actions if action.row in pending)
            backtest = replace(backtest, guard_actions=actions)
        fitted: dict[str, Trace] = dict(zip(baselines, traces, strict=True))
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

        def measured(fold: Fold) -> Anomalies | None:
            measure = partial(anomalies_on, archive, fold, r[fold.lesson])
            return self._anomalies((archive, fold.lesson, study.unguarded), measure)

        for fold, anomalies in zip(
            folds, map_threads(measured, folds, by_text.threads), strict=True
        ):
            rankings[fold.season] = with_movement(rankings[fold.season], space, anomalies)
        return rankings

    def _without_concept(self, experiment: Experiment, monitor: Monitor) -> Experiment:
        """The correlation-only baseline: the same model, or the default if it takes no queries."""
        study, archive = experiment.study, experiment.archive
        if not experiment.model.uses_queries:
            study = study.changed(model=None, min_r="auto", refit=None, window=None)
        return self._prepare(study, backtest_plan(study, archive), archive, monitor)


class _RegionEngine(Engine):
    def __init__(self, whole: Engine, name: str) -> None:
        super().__init__(whole.scheduler)
        self._whole, self._name = whole, name
        self._spaces, self._rankings = whole._shared_spaces, whole._shared_rankings

    def __reduce__(self) -> tuple[Callable[..., Engine], tuple[str, ...]]:
        return _worker_region, (self._name,)

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        if not study.regions:
            return self._whole.dataset(study, monitor)
        regions = self._whole.regions(study, monitor)
        if self._name not in regions.datasets:
            missing = f"The study has no region {self._name!r}."
            raise InputError(regions.problems.get(self._name, missing))
        return regions.datasets[self._name]

    def _trace(self, experiment: Experiment, monitor: Monitor, label: str) -> Trace:
        request = experiment.request
        if not (request and request.study.regions):
            return super()._trace(experiment, monitor, label)
        if experiment.model.learns_from_regions or self.scheduler:
            key = (
                request,
                self._whole.regions(request.study, monitor),
                request.study.resolved_concept(),
            )
            traces = self._whole._together(key, lambda: self._all_traces(request, monitor, label))
            if self._name in traces:
                return traces[self._name]
        return super()._trace(experiment, monitor, label)

    def _all_traces(self, request: Request, monitor: Monitor, label: str) -> dict[str, Trace]:
        """The same request fitted in every region that can be. The others say why when asked."""
        whole, inner = self._whole, Monitor(should_stop=monitor.should_stop)

        def fit(name: str) -> tuple[Experiment, Trace | None]:
            engine = whole.region(name)
            experiment = engine._requested(request, inner)
            return experiment, None if self.scheduler else Engine._trace(
                engine, experiment, inner, ""
            )

        found = side_by_side(fit, whole.regions(request.study, monitor), monitor, label).found
        bare = [replace(experiment, rankings={}) for experiment, _ in found.values()]
        remote = map_tasks(Experiment.trace, bare, self.scheduler, monitor, label)
        alone = {
            name: (each.archive, trace or next(remote)) for name, (each, trace) in found.items()
        }
        if bare and bare[0].model.learns_from_regions:
            return learn_together(alone)
        return {name: trace for name, (_, trace) in alone.items()}


@cache
def _worker_engine() -> Engine:
    return Engine()


def _worker_region(name: str) -> Engine:
    return _worker_engine().region(name)


def _fingerprint(experiment: Experiment) -> Hashable:
    """Equal for experiments that must give the same backtest, however their concept is worded."""
    kept = tuple(topic.fingerprint for topic in experiment.topics.values())
    files = tuple(reading.digest for reading in experiment.dataset.readings)
    study = experiment.study.without(ConceptSettings).changed(horizon=0, learn_from=None)
    return files, study, experiment.plan, kept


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
