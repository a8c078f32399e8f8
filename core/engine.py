"""The one engine call behind the app, the commands and Python: a `Study` in, a `Result` out."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from operator import call
from typing import Any

import numpy as np

from core.backtest import diagnostics
from core.backtest.assessment import assess
from core.backtest.blame import blame
from core.backtest.experiment import Experiment, Request, Rival
from core.backtest.fitting import FittedFold
from core.backtest.known import Archive
from core.backtest.preparation import Preparer
from core.backtest.regional import side_by_side
from core.backtest.results import Backtest, Result, Share
from core.backtest.rivals import FittedRival, fitted_rival
from core.backtest.survivors import hold_survivors
from core.backtest.together import learn_together
from core.backtest.trace import Trace, with_intervals
from core.concepts.ranking import Ranking, rank_unless_unfit
from core.concepts.settings import ConceptSettings
from core.data.series.dataset import NO_QUERIES, load_dataset
from core.data.series.regions import Regions, load_regions, newest_period
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.embeddings.head_start import head_start
from core.embeddings.space import QuerySpace, query_space
from core.regressors import model_named
from core.selectors.hybrid import Topic
from core.selectors.screening.dataset import screened_dataset
from core.study.settings import NOWCAST_MODEL, Study
from core.study.timing import TimingSettings
from core.support.cluster import in_another_process, map_tasks
from core.support.errors import InputError
from core.support.memo import Memo, stamps
from core.support.progress import SILENT, Monitor
from core.support.threads import map_threads, one_thread

_MOST_REGIONS = 10_000
# Fewer fits than this, over all the regions, do not repay starting processes.
_FITS_FOR_PROCESSES = 500


class Engine:
    """Runs studies. Each stage is remembered by its inputs, so an edit redoes only what it must.

    One engine can serve several threads. With the address of a Dask `scheduler`, sweeps, regions
    and screening run there. Without one, regions with many fits each get `processes` of their own.
    """

    def __init__(self, scheduler: str | None = None, processes: bool = True) -> None:
        self.scheduler, self.processes = scheduler, processes
        self._has_workers = False
        self._regions = Memo[Regions](2)
        self._members = Memo[RegionEngine](_MOST_REGIONS)
        self._shared_spaces = Memo[QuerySpace](64)
        self._shared_rankings = Memo[Ranking](256)
        self._together = Memo[dict[str, Trace]](64)
        self._datasets = Memo[Dataset](2)
        self._spaces = Memo[QuerySpace](2)
        self._rankings = Memo[Ranking](16)
        self._archives = Memo[Archive](8)
        self._preparer = Preparer()
        self._experiments = Memo[Experiment](8)
        self._traces = Memo[Trace](128)
        self._backtests = Memo[Backtest](128)
        self._fits = Memo[dict[range, FittedFold]](8)

    def __reduce__(self) -> tuple[Callable[..., "Engine"], tuple[str, ...]]:
        """Sent to a cluster, an engine becomes the worker's own, which all its tasks share."""
        return _worker_engine, ()

    def regions(self, study: Study, monitor: Monitor = SILENT) -> Regions:
        """The data of each region. A study that names none has one, named after its truth."""
        if not study.regions:
            dataset = self.dataset(study, monitor)
            return Regions({dataset.truth_name: dataset}, {}, ())
        settings = study.part(DataSettings)
        key = settings, study.regions, stamps(*study.queries, study.truth)
        return self._regions(key, lambda: load_regions(settings, study.regions, monitor))

    def region(self, name: str) -> "RegionEngine":
        """An engine on which every call is for this one of a study's regions."""
        return self._members(name, lambda: RegionEngine(self, name))

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        if study.regions:
            raise InputError(
                "This needs one region, and the study has --regions. In Python, use "
                "core.regions.run_regions or engine.region(NAME)."
            )
        settings = study.part(DataSettings)
        key = settings, stamps(*study.queries, study.truth)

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
        key = queries, study.embeddings, study.language, stamps(study.embeddings)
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
        study = request.study
        ranking, archive = self.text_ranking(study, monitor), self.archive(study, monitor)
        if request.is_nowcast and model_named(study.model or NOWCAST_MODEL).uses_truth:
            newest = self._newest_period(study, monitor)
            archive = self._archives((archive, newest), partial(archive.caught_up, newest))
        if not archive.dataset.names and len(ranking.scores):
            ranking = Ranking.of_nothing(ranking.concept)

        def build() -> Experiment:
            if request.rival is None:
                space = self._space_if_any(study, monitor)
                return self._preparer.with_concept(request, archive, ranking, space, monitor)
            own = self._requested(replace(request, rival=None), monitor)
            if request.rival == "correlation_only":
                return self._preparer.without_concept(own, monitor)
            nothing = np.zeros(len(own.dataset.names), dtype=bool)
            return own.on(Topic(nothing, nothing))

        # Studies that differ only in `tuned_until` are equal.
        key = request, study.tuned_until, ranking, archive
        return self._experiments(key, lambda: replace(build(), request=request))

    def _newest_period(self, study: Study, monitor: Monitor) -> np.datetime64 | None:
        """Where the queries of most of the study's regions end."""
        return None

    def _space_if_any(self, study: Study, monitor: Monitor) -> QuerySpace | None:
        return self.space(study, monitor) if self.dataset(study, monitor).names else None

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
        experiment = self._preparer.unfiltered(result.study, result.plan, result.archive, monitor)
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
            with one_thread():
                return experiment.trace(monitor, label)

        return self._traces(_fingerprint(experiment), run)

    def _result(self, request: Request, rivals: list[Rival], monitor: Monitor) -> Result:
        experiment = self._requested(request, monitor)
        space = self._space_if_any(request.study, monitor)
        diagnostics.require_queries(experiment, experiment.ranking)
        baselines = {
            name: self._requested(replace(request, rival=name), monitor) for name in rivals
        }
        trace = partial(self._trace, monitor=monitor, label="Fitting")
        jobs: list[Callable[[], Any]] = [partial(trace, experiment)]
        for each in baselines.values():
            jobs.append(partial(fitted_rival, each, _fingerprint(each), partial(trace, each)))
        with one_thread():
            _, *found = map_threads(call, jobs, experiment.threads)
        backtest = self.backtest(experiment, monitor)
        if experiment.plan.is_nowcast:
            pending = experiment.archive.pending
            actions = tuple(action for action in backtest.guard_actions if action.row in pending)
            backtest = replace(backtest, guard_actions=actions)
        fitted: dict[str, FittedRival] = dict(zip(baselines, found, strict=True))
        return assess(
            experiment, (space.name, space.revision) if space else ("", ""), backtest, fitted
        )


class RegionEngine(Engine):
    """One region of a study. It reads and learns together with the others."""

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

    def _newest_period(self, study: Study, monitor: Monitor) -> np.datetime64 | None:
        return newest_period(self._whole.regions(study, monitor), study.as_of)

    def _trace(self, experiment: Experiment, monitor: Monitor, label: str) -> Trace:
        request = experiment.request
        if not (request and request.study.regions):
            return super()._trace(experiment, monitor, label)
        if experiment.model.learns_from_regions or self.scheduler:
            study = request.study.changed(horizon=0, learn_from=None)
            regions = self._whole.regions(study, monitor)
            key = replace(request, study=study), regions, study.resolved_concept()
            traces = self._whole._together(key, lambda: self._all_traces(request, monitor, label))
            if self._name in traces:
                return traces[self._name]
        return self._trace_alone(experiment, monitor, label)

    def _trace_alone(self, experiment: Experiment, monitor: Monitor, label: str) -> Trace:
        regions = self._whole.regions(experiment.study, monitor).datasets
        whole, fits = self._whole, len(regions) * experiment.effort
        if whole.processes and len(regions) > 1 and fits >= _FITS_FOR_PROCESSES:
            whole._has_workers = True
        if not whole._has_workers:
            return super()._trace(experiment, monitor, label)
        work = replace(experiment, rankings={}).trace
        return self._traces(
            _fingerprint(experiment), lambda: in_another_process(work, monitor, label)
        )

    def _all_traces(self, request: Request, monitor: Monitor, label: str) -> dict[str, Trace]:
        """The same request fitted in every region that can be. The others say why when asked."""
        whole, inner = self._whole, monitor.quiet()

        def fit(name: str) -> tuple[Experiment, Trace | None]:
            engine = whole.region(name)
            experiment = engine._requested(request, inner)
            here = None if self.scheduler else engine._trace_alone(experiment, inner, label)
            return experiment, here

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
    return Engine(processes=False)


def _worker_region(name: str) -> Engine:
    return _worker_engine().region(name)


def _fingerprint(experiment: Experiment) -> Hashable:
    """Equal for experiments that must give the same backtest, however their concept is worded."""
    kept = tuple(topic.fingerprint for topic in experiment.topics.values())
    files = tuple(reading.digest for reading in experiment.dataset.readings)
    study = experiment.study.without(ConceptSettings).changed(horizon=0, learn_from=None)
    return files, len(experiment.dataset.ends), study, experiment.plan, kept
