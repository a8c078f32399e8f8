"""The one engine behind the app, the commands and Python: a `Study` in, a `Result` out."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from operator import call
from typing import Any

from core.backtest import diagnostics
from core.backtest.assessment import assess, is_idle, unfitted
from core.backtest.experiment import Experiment, RunRequest
from core.backtest.explain import blame
from core.backtest.fitting import FittedFold
from core.backtest.preparation import Preparer
from core.backtest.regional import side_by_side
from core.backtest.results import Backtest, Result, Share
from core.backtest.rivals import fitted_rival, rival_names, without_source
from core.backtest.survivors import hold_survivors
from core.backtest.trace import Trace
from core.concepts.ranking import Ranking, rank_unless_unfit
from core.concepts.settings import ConceptSettings
from core.data.series.dataset import NO_QUERIES, load_dataset
from core.data.series.regions import load_regions, newest_period
from core.data.settings import DataSettings
from core.data.table import Dataset, Regions, Table
from core.embeddings.head_start import head_start
from core.embeddings.space import QuerySpace, query_space
from core.forecast import few_figures
from core.forecast.few_figures import Indexed
from core.forecast.nowcaster import backtests_of
from core.panel.archive import Archive
from core.panel.panel import Panel, peer_figures, summed_region
from core.regressors import model_named
from core.selectors.screening.dataset import screened_dataset
from core.study.settings import NOWCAST_MODEL, Study
from core.study.timing import TimingSettings
from core.support.cluster import in_another_process, map_tasks
from core.support.errors import InputError
from core.support.memo import Memo, stamps
from core.support.progress import SILENT, Monitor
from core.support.threads import map_threads, one_thread

_MOST_REGIONS = 10_000
# Fewer fits than these, over all the regions and in one, do not repay the use of processes.
_FITS_FOR_PROCESSES, _LEAST_FITS_SENT = 500, 8
# Regions with nothing to estimate are fitted only for the others to learn from. So many suffice.
_IDLE_REGIONS_FITTED = 100


def _memo(size: int) -> Any:
    return field(default_factory=partial(Memo, size))


@dataclass(eq=False)
class _Shared:
    """What an engine remembers for all the regions."""

    regions: Memo[Regions] = _memo(2)
    views: "Memo[Engine]" = _memo(_MOST_REGIONS)
    spaces: Memo[QuerySpace] = _memo(64)
    rankings: Memo[Ranking] = _memo(256)
    backtests: Memo[dict[str, Backtest]] = _memo(64)


class Engine:
    """Runs studies. Each stage is remembered by its inputs, so an edit redoes only what it must.

    One engine can serve several threads. With the address of a Dask `scheduler`, sweeps, regions
    and screening run there. Without one, regions with many fits each get `processes` of their own.
    """

    def __init__(self, scheduler: str | None = None, processes: bool = True) -> None:
        self.scheduler, self.processes = scheduler, processes
        self._name: str | None = None
        self._shared = _Shared()
        self._spaces, self._rankings = Memo[QuerySpace](2), Memo[Ranking](16)
        self._archives, self._experiments = Memo[Archive](8), Memo[Experiment](8)
        self._traces, self._backtests = Memo[Trace](128), Memo[Backtest](128)
        self._fits = Memo[dict[range, FittedFold]](8)
        self._indices, self._preparer = Memo[Indexed](8), Preparer()

    def __reduce__(self) -> tuple[Callable[..., "Engine"], tuple[str | None]]:
        """Sent to a cluster, an engine becomes the worker's own, which all its tasks share."""
        return _worker_engine, (self._name,)

    def region(self, name: str) -> "Engine":
        """An engine on which every call is for this one of a study's regions."""

        def view() -> Engine:
            engine, shared = Engine(self.scheduler, self.processes), self._shared
            engine._name, engine._shared = name, shared
            engine._spaces, engine._rankings = shared.spaces, shared.rankings
            return engine

        return self._shared.views(name, view)

    def regions(self, study: Study, monitor: Monitor = SILENT) -> Regions:
        """The data of each region. A study that names none has one, named after its truth."""
        settings = study.part(DataSettings)

        def load() -> Regions:
            if study.regions:
                return load_regions(settings, study.regions, monitor)
            screened = screened_dataset(settings, self.scheduler, monitor)
            embedding = partial(head_start, study.queries, study, monitor)
            dataset = screened or load_dataset(settings, monitor, embedding)
            return Regions({dataset.truth_name: dataset}, {}, ())

        files = stamps(*study.queries, *study.signal, study.truth, study.population)
        return self._shared.regions((settings, study.regions, files), load)

    def name(self, study: Study, monitor: Monitor = SILENT) -> str:
        """The region that this engine's calls are for."""
        if study.regions and self._name is None:
            raise InputError(
                "This needs one region, and the study has --regions. In Python, use "
                "core.regions.run_regions or engine.region(NAME)."
            )
        return (study.regions and self._name) or next(iter(self.regions(study, monitor).datasets))

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        name, regions = self.name(study, monitor), self.regions(study, monitor)
        if name not in regions.datasets:
            raise InputError(regions.problems.get(name, f"The study has no region {name!r}."))
        return regions.datasets[name]

    def archive(self, study: Study, monitor: Monitor = SILENT) -> Archive:
        """The region's part of the panel."""
        dataset, timing = self.dataset(study, monitor), study.part(TimingSettings)
        others: Callable[[], Table] | None = None
        if len((regions := self.regions(study, monitor)).datasets) > 1:
            others = partial(peer_figures, regions, dataset, timing)
        return self._archives((dataset, timing), lambda: Archive(dataset, timing, others=others))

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
        dataset = self.dataset(study, monitor)
        if not dataset.names:
            return Ranking.of_nothing(study.resolved_concept())
        space, settings = self.space(study, monitor), study.part(ConceptSettings)
        if signals := {each.names[0] for each in dataset.signals}:
            signals.difference_update(dataset.names)
            settings = settings.changed(exclude=[q for q in settings.exclude if q not in signals])
        key = space, settings, study.resolved_concept()
        return self._rankings(key, lambda: rank_unless_unfit(space, settings, monitor))

    def run(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The backtest, with the nowcast's estimates for the periods that have no figure yet."""
        result = self.review(study, monitor)
        return result.with_latest(self.latest(study, monitor)) if len(result.pending) else result

    def review(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The first half of `run`: the test seasons alone."""
        study = few_figures.with_short_history_model(study, self.archive(study, monitor))
        return self._result(RunRequest(study), monitor)

    def latest(self, study: Study, monitor: Monitor = SILENT) -> Result:
        """The second half: the pending periods, after a short backtest that leads up to them."""
        return self._result(RunRequest(study, is_nowcast=True), monitor)

    def experiment(self, study: Study, monitor: Monitor = SILENT) -> Experiment:
        """The study set against its data, ready to be fitted."""
        if not self.dataset(study, monitor).has_figures:
            raise InputError("This needs official figures to compare with. Give them with --truth.")
        return self._requested(RunRequest(study), monitor)

    def backtest(
        self, experiment: Experiment, monitor: Monitor = SILENT, label: str = "Fitting"
    ) -> Backtest:
        """The experiment's rows of the forecast table. A short history's lean on the index."""
        backtest = self._fitted_backtest(experiment, monitor, label)
        if indexed := self._index_behind(experiment, monitor):
            key = backtest, indexed
            return self._backtests(key, partial(few_figures.handed_over, *key))
        return backtest

    def _fitted_backtest(self, experiment: Experiment, monitor: Monitor, label: str) -> Backtest:
        """Made with the other regions if need be."""
        request, name = experiment.request, self.name(experiment.study, monitor)
        if request and request.study.regions:
            regions = self.regions(request.study, monitor)
            is_total = summed_region(regions) == name
            if experiment.model.learns_from_regions or is_total or self.scheduler:
                study = request.study.changed(horizon=0, learn_from=None)
                key = replace(request, study=study), regions, study.resolved_concept()
                every = partial(self._all_backtests, experiment, request, monitor, label)
                if found := self._shared.backtests(key, every).get(name):
                    return found
        trace, calibrates = self._trace(experiment, monitor, label), not (request and request.rival)

        def alone() -> Backtest:
            panel = Panel({name: experiment.archive})
            return backtests_of(panel, {name: trace}, experiment.plan.model, calibrates)[name]

        return self._backtests((trace, calibrates), alone)

    def shares(self, result: Result, row: int, monitor: Monitor = SILENT) -> list[Share]:
        """Each query's part in the estimate of one period, largest first."""
        if not (found := result.backtest.drivers.get(row)):
            if not (result.is_checked and (fitted := self._fit_behind(result, row, monitor))):
                return []
            found = fitted.contributions(row)
        return found.shares(result.dataset.names)

    def blame(self, result: Result, row: int, monitor: Monitor = SILENT) -> str:
        """Which queries are behind a period's error; empty unless it is above the average error."""
        truth = result.dataset.truth[row]
        is_large = abs(result.backtest.estimate[row] - truth) > result.metrics.mae
        fitted = self._fit_behind(result, row, monitor) if is_large else None
        return blame(fitted, row, truth) if fitted else ""

    def _requested(self, request: RunRequest, monitor: Monitor) -> Experiment:
        study = request.study
        ranking, archive = self.text_ranking(study, monitor), self.archive(study, monitor)
        if request.is_nowcast and model_named(study.model or NOWCAST_MODEL).uses_truth:
            regions = self.regions(study, monitor)
            newest = newest_period(regions, study.as_of) if study.regions else None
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
            return without_source(own, request.rival)

        # Studies that differ only in `tuned_until` are equal.
        key = request, study.tuned_until, ranking, archive
        return self._experiments(key, lambda: replace(build(), request=request))

    def _space_if_any(self, study: Study, monitor: Monitor) -> QuerySpace | None:
        return self.space(study, monitor) if self.dataset(study, monitor).names else None

    def _indexed(self, study: Study, monitor: Monitor) -> Indexed:
        key = self.archive(study, monitor), self.text_ranking(study, monitor)
        return self._indices(key, lambda: Indexed(*key, self.space(study, monitor)))

    def _index_behind(self, experiment: Experiment, monitor: Monitor) -> Indexed | None:
        """Regions that must add up to a total do without: each index has a scale of its own."""
        request = experiment.request
        if not request or request.rival or not few_figures.leans_on_index(experiment):
            return None
        indexed = self._indexed(request.study, monitor)
        is_summed = summed_region(self.regions(request.study, monitor))
        return indexed if indexed.exists and not is_summed else None

    def _unchecked(self, request: RunRequest, monitor: Monitor) -> Result:
        study, name = request.study, self.name(request.study, monitor)
        others = (
            self.region(each) for each in self.regions(study, monitor).datasets if each != name
        )
        lenders = [
            each._indexed(study, monitor.quiet())
            for each in others
            if few_figures.can_lend(each.archive(study, monitor))
        ]
        own = self._indexed(study, monitor)
        return few_figures.unchecked_result(study, name, own, lenders, request.is_nowcast)

    def _result(self, request: RunRequest, monitor: Monitor) -> Result:
        if few_figures.lacks_figures(self.archive(request.study, monitor)):
            return self._unchecked(request, monitor)
        experiment = self._requested(request, monitor)
        space = self._space_if_any(request.study, monitor)
        if not (indexed := self._index_behind(experiment, monitor)):
            diagnostics.require_queries(experiment, experiment.ranking)
        if is_idle(experiment):
            return unfitted(experiment)
        names = rival_names(experiment)
        jobs: list[Callable[[], Any]] = [partial(self.backtest, experiment, monitor)]
        for name in names:
            rival = self._requested(replace(request, rival=name), monitor)
            run = partial(self.backtest, rival, monitor)
            jobs.append(partial(fitted_rival, rival, _fingerprint(rival), run))
        with one_thread():
            backtest, *rivals = map_threads(call, jobs, experiment.threads)
        embeddings = (space.name, space.revision) if space else ("", "")
        result = assess(experiment, embeddings, backtest, dict(zip(names, rivals, strict=True)))
        return few_figures.with_index(result, indexed) if indexed else result

    def _all_backtests(
        self, own: Experiment, request: RunRequest, monitor: Monitor, label: str
    ) -> dict[str, Backtest]:
        """The same request in every region that is like this one. The others say why when asked."""
        regions, inner = self.regions(request.study, monitor), monitor.quiet()
        spare = set([] if summed_region(regions) else [*regions.datasets][_IDLE_REGIONS_FITTED:])

        def fit(name: str) -> tuple[Experiment, Trace | None]:
            engine = self.region(name)
            if few_figures.lacks_figures(engine.archive(request.study, inner)):
                raise InputError("It has too few figures to fit on.")
            experiment = engine._requested(request, inner)
            if experiment.dataset.frequency != own.dataset.frequency:
                raise InputError("Its periods are of another kind.")
            if name in spare and is_idle(experiment):
                raise InputError("It has nothing to estimate.")
            return experiment, None if self.scheduler else engine._trace(experiment, inner, label)

        found = side_by_side(fit, regions, monitor, label).found
        bare = [replace(experiment, rankings={}) for experiment, _ in found.values()]
        remote = map_tasks(Experiment.trace, bare, self.scheduler, monitor, label)
        traces = {name: trace or next(remote) for name, (_, trace) in found.items()}
        archives = {name: experiment.archive for name, (experiment, _) in found.items()}
        panel = Panel(archives, summed_region(regions))
        return backtests_of(panel, traces, own.plan.model, not request.rival, monitor)

    def _trace(self, experiment: Experiment, monitor: Monitor, label: str) -> Trace:
        """The region's own fits: in another process, if the regions have enough between them."""

        def run() -> Trace:
            count = len(self.regions(experiment.study, monitor).datasets)
            least = max(_FITS_FOR_PROCESSES / count, _LEAST_FITS_SENT)
            if self.processes and count > 1 and experiment.effort >= least:
                return in_another_process(replace(experiment, rankings={}).trace, monitor, label)
            hold_survivors(experiment, monitor)
            with one_thread():
                return experiment.trace(monitor, label)

        return self._traces(_fingerprint(experiment), run)

    def _fit_behind(self, result: Result, row: int, monitor: Monitor) -> FittedFold | None:
        experiment = self._preparer.unfiltered(result.study, result.plan, result.archive, monitor)
        experiment = experiment.ranked(result.rankings)
        folds = experiment.schedule.folds
        index = next((index for index, fold in enumerate(folds) if row in fold.rows), None)
        if index is None:
            return None
        fits = self._fits((_fingerprint(experiment), index), lambda: dict(experiment.fits(index)))
        return next(fitted for run, fitted in fits.items() if row in run)


@cache
def _worker_engine(name: str | None) -> Engine:
    return Engine(processes=False) if name is None else _worker_engine(None).region(name)


def _fingerprint(experiment: Experiment) -> Hashable:
    """Equal for experiments that must give the same backtest, however their concept is worded."""
    kept = tuple(topic.fingerprint for topic in experiment.topics.values())
    files = tuple(reading.digest for reading in experiment.dataset.readings)
    study = experiment.study.without(ConceptSettings).changed(horizon=0, learn_from=None)
    signals = tuple(
        each.names[0] in experiment.study.exclude for each in experiment.dataset.signals
    )
    return files, signals, len(experiment.dataset.ends), study, experiment.plan, kept
