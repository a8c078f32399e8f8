"""The one owner of the app's state. An edit is read, ranked, fitted and then nowcast, in turn."""

import datetime as dt
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from core.backtest.explain import describe_turnover
from core.backtest.results import Result, Season
from core.concepts.ranking import Ranking
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.embeddings.space import QuerySpace
from core.engine import Engine
from core.regressors import model_named
from core.selectors.correlation import correlated
from core.study.drafts import Draft
from core.study.edits import is_tuning
from core.study.settings import DEFAULT_MODEL, Study
from core.study.timing import TimingSettings
from core.support.progress import Monitor
from flutui.app.state.document import Document
from flutui.app.state.jobs import Jobs
from flutui.app.state.preferences import Preferences
from flutui.app.state.replay import Replay, earlier_days
from flutui.app.state.runs import Run, Runs, worst_rows
from flutui.plots.text import estimated_rows

if TYPE_CHECKING:
    from core.nowcast import Nowcast

T = TypeVar("T")

TYPING_PAUSE = 0.08
"""Seconds from a typed letter to the start of the refit."""
IDLE_PAUSE = 0.3
"""Seconds without an edit before work of lower priority starts."""
GLIMPSE = 0.2
"""Work that ends sooner than this shows no progress, which would only flicker."""
QUIET_LANES = ("warm", "shares")
"""Work that the user is not told about."""
_PAINT_PAUSE = 0.015
"""A fit holds the interpreter's lock, so a new ranking gets this long to be painted first."""
_STAGES = ("read", "rank", "fit")


@dataclass(frozen=True, eq=False)
class Ranked:
    dataset: Dataset
    space: QuerySpace
    ranking: Ranking


@dataclass(frozen=True, eq=False)
class _Read:
    dataset: Dataset
    today: Dataset | None
    days: tuple[dt.date, ...]


@dataclass(frozen=True, eq=False)
class _Standing:
    dataset: Dataset
    on_topic: np.ndarray
    min_r: float | Literal["off"]


class Store:
    def __init__(self, document: Document, jobs: Jobs, preferences: Preferences) -> None:
        self.document, self.jobs, self.preferences = document, jobs, preferences
        self.engine = Engine()
        self.dataset: Dataset | None = None
        """The current study's data, once it has been read."""
        self.replay = Replay()
        self.today: Dataset | None = None
        """The data as it now stands, while an earlier day's is shown."""
        self.ranked: Ranked | None = None
        self.result: Result | None = None
        """The last good result, which stays through later edits until a newer one is ready."""
        self.stale = False
        self.problem = ""
        self.objection = ""
        """Why the user's last request was refused. It lasts until the next key, like `message`."""
        self.message = ""
        self.turnover = ""
        """Which queries the last edit brought in and took out. It lasts until the next key."""
        self.nowcast: Nowcast | None = None
        self.nowcast_problem = ""
        self.runs = Runs()
        self.pinned: tuple[Run, Result] | None = None
        self.row = 0
        """The period under the plot's cursor. The tables show its season."""
        self._source: Hashable = None
        self._has_read = False
        self._edited = 0.0
        self._warmed: QuerySpace | None = None
        self._standings: dict[int, _Standing] = {}
        """Before and after the latest edit, by the document's version."""

    @property
    def study(self) -> Study:
        return self.document.study

    @property
    def shown_study(self) -> Study:
        """The study on the day looked back to. This is what is run, and `study` what is saved."""
        return self.replay.applied_to(self.study)

    @property
    def min_r(self) -> float | Literal["off"]:
        """The correlation threshold in force, or 'off'."""
        return model_named(self.study.model or DEFAULT_MODEL).threshold(self.study.min_r)

    @property
    def season(self) -> Season | None:
        if not self.result or not self.result.seasons:
            return None
        begun = [each for each in self.result.seasons if each.rows[0] <= self.row]
        return begun[-1] if begun else self.result.seasons[0]

    @property
    def ranking(self) -> Ranking | None:
        """That of the season shown or, until an edit has been fitted, of the latest season."""
        if self.result and self.season and self.ranked and not self.stale:
            return self.result.rankings[self.season.name]
        return self.ranked.ranking if self.ranked else None

    @property
    def warnings(self) -> list[str]:
        result, nowcast, found = self.result, self.nowcast, [self.document.draft_problem]
        if self.ranked and self.stale:
            found += self.ranked.ranking.warnings
        # What was said of a stale result's words is out of date, and the sample is always old.
        moot = [*result.ranking.warnings] if result and self.stale else []
        moot += nowcast.stale if nowcast and self.document.simulated else ()
        for source in filter(None, [result, nowcast]):
            found += [each for each in source.warnings if each not in moot]
        found.append(self.nowcast_problem)
        return list(dict.fromkeys(filter(None, found)))

    @property
    def doubts(self) -> bool:
        """Whether the concept has a word with no vector."""
        return bool(self.ranked and self.ranked.ranking.missing_words)

    @property
    def lagging(self) -> bool:
        """Whether the result has been stale for long enough to notice."""
        return self.stale and (bool(self.problem) or time.monotonic() > self._edited + GLIMPSE)

    @property
    def busy(self) -> bool:
        return any(lane not in QUIET_LANES for lane in self.jobs.running)

    def changed(self) -> None:
        self.jobs.listener()

    def edit(self, study: Study, typing_in: str | None = None) -> None:
        """An edit made by typing in a field is ranked at once and fitted after a pause."""
        if study.chosen() == self.study.chosen():
            return
        watched = self.result and self.result.dataset is self.dataset and len(self.result.scored)
        if self.result and watched and is_tuning(self.study, study):
            seen = self.result.dataset.ends[self.result.scored[-1]].item()
            study = study.changed(tuned_until=max(seen, self.study.tuned_until or seen))
        self.document.edit(study, self.document.job_settings, typing_in)
        self._compute(TYPING_PAUSE if typing_in else 0)

    def edit_job(self, **settings: Any) -> None:
        """Change the settings of the sweep, the comparison or the impact."""
        changed = replace(self.document.job_settings, **settings)
        if changed != self.document.job_settings:
            self.document.edit(self.study, changed)
            self.document.back_up()
        self.changed()

    def undo(self) -> None:
        if self.document.undo():
            self._compute()
        else:
            self.say("Nothing to undo.")

    def redo(self) -> None:
        if self.document.redo():
            self._compute()
        else:
            self.say("Nothing to redo.")

    def open(self, study: Study, path: Path | None) -> None:
        self.document.open(study, path)
        self.replay = Replay()
        self._compute()

    def recover(self, draft: Draft) -> None:
        self.document.recover(draft)
        self._compute()

    def step_reports(self, step: int) -> None:
        if (day := self.replay.stepped(step)) != self.replay.day:
            self.replay.day = day
            self._compute()
        else:
            self.say(f"There is no {'earlier' if step < 0 else 'later'} report.")

    def return_to_today(self) -> None:
        """Stop looking back or, failing that, drop the study's own `as_of`."""
        if self.replay.day:
            self.step_reports(len(self.replay.days))
        else:
            self.edit(self.study.changed(as_of=None))

    def say(self, message: str = "", objection: str = "") -> None:
        if (message, objection, "") != (self.message, self.objection, self.turnover):
            self.message, self.objection, self.turnover = message, objection, ""
            self.changed()

    def refuse(self, objection: str) -> None:
        self.say(objection=objection)

    def save(self, path: Path) -> None:
        self.document.save(path)
        self.changed()

    def rerun(self) -> None:
        """Run again from the files, which may have changed."""
        self._source = None
        self._compute()

    def cancel(self) -> None:
        if any(stage in self.jobs.running for stage in _STAGES):
            self.problem = "Cancelled. Press ctrl+r to run again, or u to undo."
        self.jobs.cancel(*(lane for lane in self.jobs.running if lane not in QUIET_LANES))
        self.changed()

    def move_to(self, row: int) -> None:
        if self.result:
            self.row = int(np.clip(row, 0, estimated_rows(self.result)[-1]))
            self.changed()

    def step_season(self, step: int) -> None:
        """Go to another season, at its largest error."""
        if self.result and self.season:
            seasons = self.result.seasons
            season = seasons[(seasons.index(self.season) + step) % len(seasons)]
            self.move_to(worst_rows(self.result, season.rows)[0])

    def pin(self, run: Run) -> None:
        """Compare against a run from now on, or stop if it is the pinned one."""
        if self.pinned and self.pinned[0].study == run.study:
            self.pinned = None
        elif run is self.runs.current and self.result and not self.replay.day:
            self.pinned = run, self.result
        else:

            def keep(result: Result) -> None:
                self.pinned = run, result

            work = partial(self.engine.run, run.study)
            self.jobs.start("pin", "Pinning", work, keep, self.refuse)
        self.changed()

    def _compute(self, pause: float = 0) -> None:
        if self.replay.basis != (basis := (self.study.part(DataSettings), self.study.as_of)):
            self.replay = Replay(basis)
        study, self._edited = self.shown_study, time.monotonic()
        self.stale, self.problem, self.objection = True, "", ""
        self.jobs.cancel("rank", "fit", "nowcast")
        source = (
            study.part(DataSettings),
            study.part(TimingSettings),
            study.embeddings,
            study.language,
        )
        if source == self._source and self._has_read:
            self._rank(pause)
        elif source != self._source or "read" not in self.jobs.running:
            # Typing does not restart a long read: the latest words are ranked when it ends.
            self._source, self._has_read, self.dataset = source, False, None
            self._stage("read", "Reading", self._reader(), self._embed)
        self.document.back_up()
        self.changed()

    def _stage(
        self,
        lane: str,
        label: str,
        work: Callable[[Monitor], T],
        done: Callable[[T], None],
        pause: float = 0,
    ) -> None:
        self.jobs.start(lane, label, work, done, partial(setattr, self, "problem"), pause)

    def _reader(self) -> Callable[[Monitor], _Read]:
        engine, study, shown = self.engine, self.study, self.shown_study

        def read(monitor: Monitor) -> _Read:
            dataset = engine.archive(shown, monitor).dataset
            today = engine.archive(study.changed(as_of=None)).dataset if shown.as_of else None
            return _Read(dataset, today, earlier_days(engine.dataset(study), study))

        return read

    def _embed(self, read: _Read) -> None:
        def done(space: QuerySpace) -> None:
            self._has_read = True
            self._rank(0, by_text=not self.ranked or self.ranked.space is not space)

        self.dataset, self.today, self.replay.days = read.dataset, read.today, read.days
        self._stage("read", "Embedding", partial(self.engine.space, self.study), done)

    def _rank(self, pause: float, by_text: bool = False) -> None:
        """New data is shown `by_text` first, since measuring how it moves can take a while."""
        study, engine = self.shown_study, self.engine
        rank = engine.text_ranking if by_text else engine.ranking

        def work(monitor: Monitor) -> Ranked:
            dataset, space = engine.archive(study, monitor).dataset, engine.space(study, monitor)
            return Ranked(dataset, space, rank(study, monitor))

        def done(ranked: Ranked) -> None:
            self.ranked, self.dataset = ranked, ranked.dataset
            if by_text:
                self._rank(pause)
                return
            self._note_turnover(ranked)
            left = max(_PAINT_PAUSE, self._edited + pause - time.monotonic())
            self._stage("fit", "Fitting", partial(engine.review, study), self._show, left)

        self._stage("rank", "Ranking", work, done)

    def _note_turnover(self, ranked: Ranked) -> None:
        """A typed word is one edit, however many rankings its letters made."""
        version, ranking = self.document.version, ranked.ranking
        before = [(each, was) for each, was in self._standings.items() if each != version][-1:]
        now = _Standing(ranked.dataset, ranking.on_topic, self.min_r)
        self._standings, self.turnover = dict(before) | {version: now}, ""
        if not before or (was := before[0][1]).dataset is not now.dataset:
            return
        old, new = was.on_topic, now.on_topic
        if was.min_r != now.min_r and self.result and self.result.dataset is now.dataset:
            r = self.result.seasons[-1].correlations
            old, new = (each.on_topic & correlated(r, each.min_r) for each in (was, now))
        self.turnover = describe_turnover(ranked.dataset.names, ranking.order, old, new)

    def _show(self, result: Result) -> None:
        day = self.result.dataset.ends[self.row] if self.result else None
        rows = estimated_rows(result)
        same_day = np.flatnonzero(result.dataset.ends[: rows[-1] + 1] == day)
        latest = result.seasons[-1].rows if result.seasons else rows
        if self.result and self.result.study.as_of != result.study.as_of:
            self.row = int(rows[-1])
        else:
            self.row = int(same_day[0] if len(same_day) else worst_rows(result, latest)[0])
        self.result, self.stale, self.nowcast, self.nowcast_problem = result, False, None, ""
        if not self.replay.day:
            self.runs.record(self.study, result, self.document.version)
        if len(result.pending):
            self._start_nowcast()
        if self.ranked and self.ranked.space is not self._warmed:
            self._warmed = space = self.ranked.space
            self.jobs.start("warm", "", lambda _: space.warm(), _ignore, _ignore, IDLE_PAUSE)

    def _start_nowcast(self) -> None:
        engine, study = self.engine, self.shown_study

        def work(monitor: Monitor) -> "Nowcast":
            from core.nowcast import nowcast

            return nowcast(engine, study, monitor)

        def failed(problem: str) -> None:
            self.nowcast_problem = f"No nowcast: {problem}"

        def done(found: "Nowcast") -> None:
            self.nowcast = found
            if self.result:
                self.result = self.result.with_latest(found.result)

        pause = 0 if self.replay.day else IDLE_PAUSE
        self.jobs.start("nowcast", "Nowcasting", work, done, failed, pause)


def _ignore(outcome: object) -> None:
    """A model that cannot be loaded early is reported when a word needs it."""
