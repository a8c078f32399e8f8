"""The one owner of the app's state. An edit is read, ranked, fitted and then nowcast, in turn."""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from core.backtest.results import Result, Season
from core.concepts.ranking import Ranking
from core.data.series.regions import Regions
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.embeddings.space import QuerySpace
from core.engine import Engine
from core.regressors import model_named
from core.study.drafts import Draft
from core.study.edits import has_same_truth, is_tuning
from core.study.settings import DEFAULT_MODEL, Study
from core.study.timing import TimingSettings
from core.support.progress import Monitor
from flutui.app.state import stages
from flutui.app.state.cursor import Cursor
from flutui.app.state.document import Document
from flutui.app.state.jobs import Jobs
from flutui.app.state.pinned import Pin
from flutui.app.state.preferences import Preferences
from flutui.app.state.replay import Replay
from flutui.app.state.runs import Run, Runs, worst_rows
from flutui.app.state.survey import PREFETCHING, Survey
from flutui.app.state.turnover import Filters, Turnover

if TYPE_CHECKING:
    from core.nowcast import Nowcast

T = TypeVar("T")

TYPING_PAUSE = 0.08
"""Seconds from a typed letter to the start of the refit."""
IDLE_PAUSE = 0.3
"""Seconds without an edit before work of lower priority starts."""
GLIMPSE = 0.2
"""Work that ends sooner than this shows no progress, which would only flicker."""
QUIET_LANES = ("warm", "shares", PREFETCHING)
"""Work that the user is not told about."""
_PAINT_PAUSE = 0.015
"""A fit holds the interpreter's lock, so a new ranking gets this long to be painted first."""
_STAGES = ("read", "rank", "fit")


class Store:
    def __init__(self, document: Document, jobs: Jobs, preferences: Preferences) -> None:
        self.document, self.jobs, self.preferences = document, jobs, preferences
        # Textual's stand-in for stderr cannot be handed on to another process.
        self.whole = Engine(processes=False)
        """For all the study's regions."""
        self.survey = Survey(self.whole, jobs, self._join_nowcast)
        self.region = ""
        """The one on screen, to which all below belongs. Empty in a study without regions."""
        self.dataset: Dataset | None = None
        """The current study's data, once it has been read."""
        self.replay = Replay()
        self.today: Dataset | None = None
        """The data as it now stands, while an earlier day's is shown."""
        self.ranked: stages.Ranked | None = None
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
        self._pin, self._cursor = Pin(jobs, self.refuse), Cursor()
        self._source: Hashable = None
        self._has_read = False
        self._edited = 0.0
        self._warmed: QuerySpace | None = None
        self._turnover = Turnover()

    @property
    def study(self) -> Study:
        return self.document.study

    @property
    def shown_study(self) -> Study:
        """The study on the day looked back to. This is what is run, and `study` what is saved."""
        return self.replay.applied_to(self.study)

    @property
    def engine(self) -> Engine:
        return self.survey.engine(self.region)

    @property
    def has_region(self) -> bool:
        """Whether `engine` suits the study. It does not until a study's regions have been read."""
        return bool(self.region) == bool(self.study.regions)

    @property
    def min_r(self) -> float | Literal["off"]:
        """The correlation threshold in force, or 'off'."""
        return model_named(self.study.model or DEFAULT_MODEL).threshold(self.study.min_r)

    @property
    def pinned(self) -> tuple[Run, Result] | None:
        return self._pin.fitted

    @property
    def row(self) -> int:
        return self._cursor.row

    @property
    def season(self) -> Season | None:
        return self._cursor.season(self.result) if self.result else None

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
        found += [self.nowcast_problem, *self.survey.warnings]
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
        self.replay, self.survey.outcomes = Replay(), {}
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
        self.jobs.cancel(
            PREFETCHING, *(lane for lane in self.jobs.running if lane not in QUIET_LANES)
        )
        self.changed()

    def move_to(self, row: int) -> None:
        if self.result:
            self._cursor.place(self.result, row)
        self.changed()

    def step_season(self, step: int) -> None:
        """Go to another season, at its largest error."""
        if self.result and self.season:
            seasons = self.result.seasons
            season = seasons[(seasons.index(self.season) + step) % len(seasons)]
            self.move_to(worst_rows(self.result, season.rows)[0])

    def step_region(self, step: int) -> None:
        if self.region in (names := self.survey.names):
            self.go_to(names[(names.index(self.region) + step) % len(names)])

    def go_to(self, region: str) -> None:
        """Show another region of the same study. Like looking back, it is no edit."""
        if region == self.region or region not in self.survey.names:
            return
        self._enter(region)
        self.jobs.cancel(*_STAGES)
        self.problem, self.turnover = "", ""
        if review := self.survey.reviews.get(region):
            self._take(review.read)
            self._has_read, self.ranked = True, review.ranked
            self._note_turnover()
            self._show(review.result)
        else:
            self._read_data()
        self.changed()

    def pin(self, run: Run) -> None:
        """Compare against a run from now on, or stop if it is the pinned one."""
        if not has_same_truth(run.study, self.study):
            self.refuse(f"Run {run.number} estimated another series, so it cannot be compared.")
            return
        is_on_screen = run is self.runs.current and not (self.replay.day or self.stale)
        self._pin.toggle(run, self.engine, self.result if is_on_screen else None)
        self.changed()

    def _enter(self, region: str) -> None:
        """Nothing of one region may stand in for another, even as stale."""
        self.region = self.survey.first = region
        self.stale = True
        self.dataset = self.ranked = self.result = self.nowcast = None
        self._pin.refit(self.engine)

    def _compute(self, pause: float = 0) -> None:
        if self.replay.basis != (basis := (self.study.part(DataSettings), self.study.as_of)):
            self.replay = Replay(basis)
        study, self._edited = self.shown_study, time.monotonic()
        self.stale, self.problem, self.objection = True, "", ""
        self.jobs.cancel("rank", "fit")
        self.survey.reset()
        self._pin.follow(study)
        source = (
            study.part(DataSettings),
            study.part(TimingSettings),
            study.regions,
            study.embeddings,
            study.language,
        )
        if source == self._source and self._has_read:
            self._rank(pause)
        elif source != self._source or "read" not in self.jobs.running:
            # Typing does not restart a long read: the latest words are ranked when it ends.
            self._source = source
            self._read_data()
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
        self.jobs.start(lane, label, work, done, self._fail, pause)

    def _fail(self, problem: str) -> None:
        """The other regions may still work, and so may a nowcast."""
        self.problem = problem
        self._survey()

    def _read_data(self) -> None:
        def failed(problem: str) -> None:
            self.survey.cover(None, self.study)
            self.problem = problem

        def done(regions: Regions) -> None:
            self.survey.cover(regions, self.study)
            if self.region not in self.survey.names:
                self._enter(self.survey.names[0])
            work = partial(stages.read, self.engine, self.study, self.shown_study)
            self._stage("read", "Reading", work, self._embed)

        self._has_read, self.dataset = False, None
        self.jobs.start("read", "Reading", partial(self.whole.regions, self.study), done, failed)

    def _take(self, read: stages.Read) -> None:
        self.dataset, self.today, self.replay.days = read.dataset, read.today, read.days

    def _embed(self, read: stages.Read) -> None:
        def done(space: QuerySpace | None) -> None:
            self._has_read = True
            self._rank(0, by_text=not self.ranked or self.ranked.space is not space)

        self._take(read)
        if read.dataset.names:
            self._stage("read", "Embedding", partial(self.engine.space, self.study), done)
        else:
            done(None)

    def _rank(self, pause: float, by_text: bool = False) -> None:
        """New data is shown `by_text` first, since measuring how it moves can take a while."""
        study, engine = self.shown_study, self.engine

        def done(ranked: stages.Ranked | None) -> None:
            self.ranked, self.dataset = ranked, ranked.dataset if ranked else self.dataset
            if by_text:
                self._rank(pause)
                return
            self._note_turnover()
            left = max(_PAINT_PAUSE, self._edited + pause - time.monotonic())
            self._stage("fit", "Fitting", partial(stages.fit, engine, study), self._show, left)
            if self.survey.watched:
                self._survey()

        self._stage("rank", "Ranking", partial(stages.rank, engine, study, by_text=by_text), done)

    def _note_turnover(self) -> None:
        if self.ranked:
            filters = Filters(self.ranked, self.min_r)
            self.turnover = self._turnover.after(self.document.version, filters, self.result)

    def _show(self, result: Result) -> None:
        self._cursor.carry_over(self.result, result)
        self.result, self.stale, self.nowcast, self.nowcast_problem = result, False, None, ""
        if not self.replay.day:
            self.runs.record(self.study, result, self.document.version, self.region)
        self._join_nowcast()
        self._survey()
        if self.ranked and self.ranked.space is not self._warmed:
            self._warmed = space = self.ranked.space
            self.jobs.start("warm", "", lambda _: space.warm(), _ignore, _ignore, IDLE_PAUSE)

    def _survey(self) -> None:
        pause = 0 if self.replay.day or self.survey.watched else IDLE_PAUSE
        self.survey.resume(self.study, self.shown_study, pause)

    def _join_nowcast(self) -> None:
        if self.stale or not self.survey.is_fresh:
            return
        if self.result and (len(self.result.pending) or self.study.horizon):
            found = self.survey.outcomes.get(self.region, "its data has changed.")
            if isinstance(found, str):
                self.nowcast_problem = f"No nowcast: {found}"
            else:
                self.nowcast, self.result = found, self.result.with_latest(found.result)


def _ignore(outcome: object) -> None:
    """A model that cannot be loaded early is reported when a word needs it."""
