"""From a study to its results, stage by stage, each as a job.

The region on screen is read, ranked and fitted. Then all the regions are nowcast together, and
last the others are fitted ahead of need. A study without regions has one, whose name is empty.
"""

import datetime as dt
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from core.backtest.results import Result
from core.concepts.ranking import Ranking
from core.data.series.regions import Regions
from core.data.settings import DataSettings
from core.data.table import DAY, Dataset
from core.embeddings.space import QuerySpace
from core.engine import Engine
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.progress import Monitor
from flutui.app.state.jobs import GLIMPSE, Jobs

if TYPE_CHECKING:
    from core.nowcast import Nowcast

T = TypeVar("T")
Outcomes = dict[str, "Nowcast | str"]
"""Each region's nowcast, or why it has none."""

TYPING_PAUSE = 0.08
"""Seconds from a typed letter to the start of the refit."""
IDLE_PAUSE = 0.3
"""Seconds without an edit before work of lower priority starts."""
_PAINT_PAUSE = 0.015
"""A fit holds the interpreter's lock, so what came before it gets this long to be painted."""
PLOT_PAUSE = 0.05
"""The same for a new plot."""
_STAGES = ("read", "rank", "fit")


class StudyViews(NamedTuple):
    edited: Study
    dated: Study
    """The same on the day that is looked back to. The nowcast runs this one."""
    explored: Study
    """That with the model that Explore shows."""


@dataclass(frozen=True, eq=False)
class Loaded:
    dataset: Dataset
    today: Dataset | None
    """The data as it now stands, if `dataset` is that of an earlier day."""
    days: tuple[dt.date, ...]
    """Those that can be looked back to."""


@dataclass(frozen=True, eq=False)
class Ranked:
    dataset: Dataset
    space: QuerySpace
    ranking: Ranking


_Prefetched = tuple[Loaded, Ranked | None, Result]


class Pipeline:
    def __init__(self, jobs: Jobs, studies: StudyViews, fitted: Callable[[Result], object]) -> None:
        self._jobs, self._studies, self._fitted = jobs, studies, fitted
        # Textual's stand-in for stderr cannot be handed on to another process.
        self.whole = Engine(processes=False)
        """For all the study's regions."""
        self.names: tuple[str, ...] = ()
        self._places: dict[str, str] = {}
        self.warnings: tuple[str, ...] = ()
        """About the study as a whole."""
        self.outcomes: Outcomes = {}
        """They stay until newer ones are ready."""
        self.is_nowcast = False
        """Whether `outcomes` are those of the current settings."""

        self.region = ""
        """The one on screen, to which all below belongs."""
        self.loaded: Loaded | None = None
        self.ranked: Ranked | None = None
        self.result: Result | None = None
        """The last good result, which stays through later edits until a newer one is ready."""
        self.nowcast: Nowcast | None = None
        """The one whose estimates `result` has for the pending periods."""
        self.stale = False
        self.problem = ""

        self._prefetched: dict[str, _Prefetched | None] = {}
        self._source: Hashable = None
        self._has_read = self._is_typed = False
        self._began = 0.0
        self._warmed: QuerySpace | None = None

    @property
    def engine(self) -> Engine:
        return self._engine_of(self.region)

    @property
    def dataset(self) -> Dataset | None:
        return self.loaded.dataset if self.loaded else None

    @property
    def today(self) -> Dataset | None:
        return self.loaded.today if self.loaded else None

    def name_of(self, region: str) -> str:
        """A region's name for a reader, since its key may be a code."""
        return self._places.get(region) or region

    @property
    def region_name(self) -> str:
        return self.name_of(self.region)

    @property
    def has_region(self) -> bool:
        """Whether `engine` suits the study. It does not until a study's regions have been read."""
        return bool(self.region) == bool(self._studies.edited.regions)

    @property
    def lagging(self) -> bool:
        """Whether the result has been stale for long enough to notice."""
        return self.stale and (bool(self.problem) or time.monotonic() > self._began + GLIMPSE)

    def run(self, studies: StudyViews, is_typed: bool = False, reread: bool = False) -> None:
        """An edit that `is_typed` is ranked at once, and fitted after a pause."""
        self._studies, self._is_typed, self._began = studies, is_typed, time.monotonic()
        self.stale, self.is_nowcast, self.problem, self._prefetched = True, False, "", {}
        self._jobs.cancel("rank", "fit", "nowcast", "prefetch")
        study = studies.dated
        data = study.part(DataSettings), study.part(TimingSettings), study.regions
        source = data, study.embeddings, study.language
        is_new, self._source = reread or source != self._source, source
        if self._has_read and not is_new:
            self._rank()
        elif is_new or "read" not in self._jobs.running:
            # Typing does not restart a long read: the latest words are ranked when it ends.
            self._read()

    def go_to(self, region: str) -> None:
        self._enter(region)
        self._jobs.cancel(*_STAGES)
        self.problem = ""
        if prefetched := self._prefetched.get(region):
            self.loaded, self.ranked, result = prefetched
            self._has_read = True
            self._show(result)
        else:
            self._read()

    def cancel(self) -> None:
        if any(stage in self._jobs.running for stage in (*_STAGES, "nowcast")):
            self.problem = "Cancelled. Press ctrl+r to run again, or u to undo."
        self._jobs.cancel("prefetch", *self._jobs.announced)

    def _engine_of(self, region: str) -> Engine:
        return self.whole.region(region) if region else self.whole

    def _enter(self, region: str) -> None:
        """Nothing of one region may stand in for another, even as stale."""
        self.region, self.stale = region, True
        self.loaded = self.ranked = self.result = self.nowcast = None

    def _stage(
        self,
        lane: str,
        label: str,
        work: Callable[[Monitor], T],
        done: Callable[[T], None],
        pause: float = 0,
    ) -> None:
        def failed(problem: str) -> None:
            # The other regions may still work, and so may a nowcast.
            self.problem = problem
            self._survey(_PAINT_PAUSE)

        self._jobs.start(lane, label, work, done, failed, pause)

    def _read(self) -> None:
        def failed(problem: str) -> None:
            self.names, self.warnings, self.outcomes, self.problem = (), (), {}, problem

        def done(regions: Regions) -> None:
            self.names = (*regions.datasets, *regions.problems) if study.regions else ("",)
            self._places = {key: each.place.name for key, each in regions.datasets.items()}
            self.warnings = regions.warnings
            self.outcomes = {key: each for key, each in self.outcomes.items() if key in self.names}
            if self.region not in self.names:
                self._enter(self.names[0])
            self._stage("read", "Reading", partial(_load, self.engine, self._studies), self._embed)

        study, self._has_read, self.loaded = self._studies.edited, False, None
        self._jobs.start("read", "Reading", partial(self.whole.regions, study), done, failed)

    def _embed(self, loaded: Loaded) -> None:
        def done(space: QuerySpace | None) -> None:
            self._has_read = True
            self._rank(by_text=not self.ranked or self.ranked.space is not space)

        self.loaded = loaded
        if loaded.dataset.names:
            self._stage("read", "Embedding", partial(self.engine.space, self._studies.edited), done)
        else:
            done(None)

    def _rank(self, by_text: bool = False) -> None:
        """New data is shown `by_text` first, since measuring how it moves can take a while."""
        study, engine = self._studies.explored, self.engine

        def done(ranked: Ranked | None) -> None:
            self.ranked = ranked
            if ranked and self.loaded:
                self.loaded = replace(self.loaded, dataset=ranked.dataset)
            if by_text:
                self._rank()
                return
            due = self._began + (TYPING_PAUSE if self._is_typed else 0)
            pause = max(_PAINT_PAUSE, due - time.monotonic())
            self._stage("fit", "Fitting", partial(_fit, engine, study), self._show, pause)

        self._stage("rank", "Ranking", partial(_rank, engine, study, by_text=by_text), done)

    def _show(self, result: Result) -> None:
        # An earlier nowcast of the same data stays until the next, so the plot does not flicker.
        if not (self.result and same_data(self.result.dataset, result.dataset)):
            self.nowcast = None
        self.result, self.stale = result, False
        self._join_nowcast()
        self._survey(IDLE_PAUSE if self._is_typed else PLOT_PAUSE)
        if self.ranked and self.ranked.space is not self._warmed:
            self._warmed = space = self.ranked.space
            self._jobs.start("warm", "", lambda _: space.warm(), _ignore, _ignore, IDLE_PAUSE)

    def _join_nowcast(self) -> None:
        if self.stale or not self.result:
            return
        if self.is_nowcast:
            found = self.outcomes.get(self.region)
            self.nowcast = None if isinstance(found, str) else found
        if self.nowcast:
            self.result = self.result.with_latest(self.nowcast.result)
        self._fitted(self.result)

    def _survey(self, pause: float = 0) -> None:
        """Start the next piece of work for all the regions, unless one is under way."""

        def nowcast(outcomes: Outcomes) -> None:
            self.outcomes, self.is_nowcast = outcomes, True
            self._join_nowcast()
            self._survey(IDLE_PAUSE)

        def failed(problem: str) -> None:
            nowcast(dict.fromkeys(self.names, problem))

        def keep(prefetched: _Prefetched | None) -> None:
            self._prefetched[due[0]] = prefetched
            self._survey()

        if {"nowcast", "prefetch"} & self._jobs.running.keys() or self.region not in self.names:
            return
        start = self.names.index(self.region)
        order = self.names[start:] + self.names[:start]
        due = [name for name in order if name and name not in self._prefetched]
        if not self.is_nowcast:
            work = partial(_nowcast, self.whole, self._studies.dated)
            self._jobs.start("nowcast", "Nowcasting", work, nowcast, failed, pause)
        elif due:
            prefetch = partial(_prefetch, self._engine_of(due[0]), self._studies)
            self._jobs.start("prefetch", "", prefetch, keep, lambda _: keep(None), pause)


def same_data(one: Dataset, other: Dataset) -> bool:
    """An index has a dataset of its own, without figures, on the same queries."""
    return one is other or (one.values is other.values and not one.has_figures)


def _load(engine: Engine, studies: StudyViews, monitor: Monitor) -> Loaded:
    study, dated = studies.edited, studies.dated
    dataset = engine.archive(dated, monitor).dataset
    today = engine.archive(study.changed(as_of=None), monitor).dataset if dated.as_of else None
    return Loaded(dataset, today, _earlier_days(engine.dataset(study, monitor), study))


def _earlier_days(source: Dataset, study: Study) -> tuple[dt.date, ...]:
    """The report dates on which less was known than now or, with one report, a day a period."""
    reports = source.figures.reports
    days = reports.days if reports else source.ends + study.report_days * DAY
    now = np.datetime64(study.as_of) if study.as_of else max(days[-1], source.ends[-1])
    return tuple(days[(days >= source.ends[0]) & (days < now)].tolist())


def _rank(engine: Engine, study: Study, monitor: Monitor, by_text: bool = False) -> Ranked | None:
    """None if there are no queries."""
    dataset = engine.archive(study, monitor).dataset
    if not dataset.names:
        return None
    space, rank = engine.space(study, monitor), engine.text_ranking if by_text else engine.ranking
    return Ranked(dataset, space, rank(study, monitor))


def _fit(engine: Engine, study: Study, monitor: Monitor) -> Result:
    """With neither queries nor signals to test, the only run is the nowcast's."""
    dataset = engine.dataset(study, monitor)
    return (engine.review if dataset.names or dataset.signals else engine.latest)(study, monitor)


def _nowcast(engine: Engine, study: Study, monitor: Monitor) -> Outcomes:
    """All the regions at once, since they learn from each other."""
    from core.nowcast import nowcast_regions

    regional = nowcast_regions(engine, study, monitor)
    found = {name if study.regions else "": each for name, each in regional.found.items()}
    return {**found, **regional.problems}


def _prefetch(engine: Engine, studies: StudyViews, monitor: Monitor) -> _Prefetched:
    loaded, study = _load(engine, studies, monitor), studies.explored
    return loaded, _rank(engine, study, monitor), _fit(engine, study, monitor)


def _ignore(outcome: object) -> None:
    """A model that cannot be loaded early is reported when a word needs it."""
