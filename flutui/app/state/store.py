"""What the user has asked for: the edits, and what is looked at. The pipeline works it out."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from core.backtest.results import Result, TestedSeason
from core.concepts.ranking import Ranking
from core.data.settings import DataSettings
from core.export.result_charts import estimated_rows
from core.regressors import model_named
from core.study.drafts import Draft
from core.study.edits import has_same_truth, is_tuning
from core.study.settings import DEFAULT_MODEL, NOWCAST_MODEL, Study
from flutui.app.state.document import Document
from flutui.app.state.jobs import Jobs
from flutui.app.state.pipeline import Pipeline, StudyViews
from flutui.app.state.preferences import Preferences
from flutui.app.state.runs import Moment, Pin, RunLog, worst_rows


@dataclass
class Replay:
    """Looking back at what would have been said on an earlier day. It is no edit of the study."""

    basis: Hashable = None
    """The data that is looked back on. Other data has other days."""
    day: dt.date | None = None
    """The day looked back to, if any."""
    days: tuple[dt.date, ...] = ()
    """Those that can be, oldest first."""

    @property
    def steps_back(self) -> int:
        return sum(each >= self.day for each in self.days) if self.day else 0

    def stepped(self, step: int) -> dt.date | None:
        """The day so many reports later. None is the study's own."""
        back = min(max(self.steps_back - step, 0), len(self.days))
        return self.days[-back] if back else None


class Store:
    def __init__(self, document: Document, jobs: Jobs, preferences: Preferences) -> None:
        self.document, self.jobs, self.preferences = document, jobs, preferences
        self.replay = Replay()
        self.is_switched = False
        """Whether Explore shows the other kind of model than the study's. That is no edit."""
        self.pipeline = Pipeline(jobs, self._studies(), self._fitted)
        self.runs, self.pin = RunLog(), Pin(jobs, self.refuse)
        self.before: Moment | None = None
        """How things stood before the last edit."""
        self.message = ""
        self.objection = ""
        """Why the user's last request was refused. It lasts until the next key, like `message`."""
        self.shows_hint = document.simulated
        self.row = 0
        """The period under the plot's cursor. The tables show its season."""
        self._day: np.datetime64 | None = None
        """That period's date, or None while the cursor keeps to the newest."""
        self._version = document.version

    @property
    def study(self) -> Study:
        return self.document.study

    @property
    def dated_study(self) -> Study:
        """The study on the day looked back to. This is what is run, and `study` what is saved."""
        return self.study.changed(as_of=self.replay.day) if self.replay.day else self.study

    @property
    def explored_study(self) -> Study:
        """`dated_study` with the model that Explore shows."""
        study = self.dated_study
        if not self.is_switched:
            return study
        uses_truth = model_named(study.review_model).uses_truth
        return study.changed(model=DEFAULT_MODEL if uses_truth else NOWCAST_MODEL)

    @property
    def min_r(self) -> float | Literal["off"]:
        """The correlation threshold in force, or 'off'."""
        if self.pipeline.result and not self.pipeline.result.is_checked:
            return "off"
        return model_named(self.explored_study.review_model).threshold(self.study.min_r)

    @property
    def now(self) -> Moment:
        pipeline = self.pipeline
        result = None if pipeline.stale else pipeline.result
        outcomes = pipeline.outcomes if pipeline.is_nowcast else {}
        return Moment(self.study, pipeline.region, self.min_r, pipeline.ranked, result, outcomes)

    @property
    def season(self) -> TestedSeason | None:
        """With nothing to score, the latest."""
        seasons = self.pipeline.result.seasons if self.pipeline.result else ()
        begun = [each for each in seasons if not len(each.rows) or each.rows[0] <= self.row]
        return begun[-1] if begun else next(iter(seasons), None)

    @property
    def ranking(self) -> Ranking | None:
        """That of the season shown or, until an edit has been fitted, of the latest season."""
        result, ranked = self.pipeline.result, self.pipeline.ranked
        if result and self.season and ranked and not self.pipeline.stale:
            return result.rankings[self.season.name]
        return ranked.ranking if ranked else None

    @property
    def warnings(self) -> list[str]:
        pipeline, found = self.pipeline, [self.document.draft_problem]
        result, nowcast = pipeline.result, pipeline.nowcast
        if pipeline.ranked and pipeline.stale:
            found += pipeline.ranked.ranking.warnings
        # What was said of earlier words is out of date, and the sample is always old.
        moot = [*result.ranking.warnings] if result and pipeline.stale else []
        moot += nowcast.stale if nowcast and self.document.simulated else ()
        if result:
            found += [each for each in result.warnings if each not in moot]
        if result and pipeline.is_nowcast and (len(result.pending) or self.study.horizon):
            outcome = pipeline.outcomes.get(pipeline.region, "its data has changed.")
            said = [f"No nowcast: {outcome}"] if isinstance(outcome, str) else outcome.warnings
            found += [each for each in said if each not in moot]
        return list(dict.fromkeys(filter(None, [*found, *pipeline.warnings])))

    def changed(self) -> None:
        self.jobs.listener()

    def say(self, message: str = "", objection: str = "") -> None:
        if (message, objection) != (self.message, self.objection):
            self.message, self.objection = message, objection
            self.changed()

    def refuse(self, objection: str) -> None:
        self.say(objection=objection)

    # Edits

    def edit(self, study: Study, is_typed: bool = False) -> None:
        """Edits that are typed in a row count as one."""
        if study.chosen() == self.study.chosen():
            return
        result, before = self.pipeline.result, self.now
        watched = result and result.dataset is self.pipeline.dataset and len(result.scored)
        if result and watched and is_tuning(self.study, study):
            seen = result.dataset.ends[result.scored[-1]].item()
            study = study.changed(tuned_until=max(seen, self.study.tuned_until or seen))
        self.document.edit(study, self.document.job_settings, is_typed)
        self._edited(before, is_typed)

    def edit_job(self, **settings: Any) -> None:
        """Change the settings of the sweep, the comparison or the impact."""
        changed = replace(self.document.job_settings, **settings)
        if changed != self.document.job_settings:
            self.document.edit(self.study, changed)
            self.document.back_up()
        self.changed()

    def undo(self, redo: bool = False) -> None:
        before = self.now
        if self.document.undo(redo):
            self._edited(before)
        else:
            self.say(f"Nothing to {'redo' if redo else 'undo'}.")

    def open(self, study: Study, path: Path | None) -> None:
        self.document.open(study, path)
        self.replay, self.before, self.pipeline.outcomes = Replay(), None, {}
        self.is_switched = self.shows_hint = False
        self._day = None
        self.run()

    def recover(self, draft: Draft) -> None:
        before = self.now
        self.document.recover(draft)
        self._edited(before)

    def _edited(self, before: Moment, is_typed: bool = False) -> None:
        """Edits that come faster than their results are reported together."""
        is_next, self._version = self.document.version != self._version, self.document.version
        if is_next and (before.outcomes or not self.before):
            self.before = before
        # A longer outlook changes neither this week nor the past.
        is_outlook = before.study.changed(horizon=self.study.horizon) == self.study != before.study
        if is_outlook or (self.before and not has_same_truth(self.before.study, self.study)):
            self.before = None
        self.is_switched &= before.study.model == self.study.model
        self.shows_hint = False
        self.run(is_typed)

    def run(self, is_typed: bool = False, reread: bool = False) -> None:
        if self.replay.basis != (basis := (self.study.part(DataSettings), self.study.as_of)):
            self.replay = Replay(basis)
        self.objection = ""
        self.pipeline.run(self._studies(), is_typed, reread)
        self.pin.follow(self.study)
        self.document.back_up()
        self.changed()

    def _studies(self) -> StudyViews:
        return StudyViews(self.study, self.dated_study, self.explored_study)

    def _fitted(self, result: Result) -> None:
        """The cursor stays on its date, if the new result has it."""
        rows = estimated_rows(result)
        same_day = np.flatnonzero(result.dataset.ends[: rows[-1] + 1] == self._day)
        self.row = int(same_day[0] if len(same_day) else rows[-1])
        if loaded := self.pipeline.loaded:
            self.replay.days = loaded.days
        if not self.replay.day:
            version = self.document.version, self.is_switched
            is_ready = self.pipeline.is_nowcast and self.pipeline.nowcast and len(result.pending)
            this_week = result.backtest.estimate[-1] if is_ready else np.nan
            region = self.pipeline.region_name
            self.runs.record(self.explored_study, result, version, region, this_week)

    # What is looked at

    def switch_model(self) -> None:
        if self.pipeline.result and not self.pipeline.result.is_checked:
            self.say("With no official figures, there is only the search index.")
            return
        self.is_switched, self.before = not self.is_switched, None
        self.run()

    def step_reports(self, step: int) -> None:
        if (day := self.replay.stepped(step)) != self.replay.day:
            self.replay.day, self.before, self._day = day, None, None
            self.run()
        else:
            self.say(f"There is no {'earlier' if step < 0 else 'later'} report.")

    def return_to_today(self) -> None:
        """Stop looking back or, failing that, drop the study's own `as_of`."""
        if self.replay.day:
            self.step_reports(len(self.replay.days))
        else:
            self.edit(self.study.changed(as_of=None))

    def move_to(self, row: int | None) -> None:
        """None is the newest period."""
        self._day = None
        if result := self.pipeline.result:
            newest = int(estimated_rows(result)[-1])
            self.row = newest if row is None else int(np.clip(row, 0, newest))
            self._day = None if self.row == newest else result.dataset.ends[self.row]
        self.changed()

    def step_season(self, step: int) -> None:
        """Go to another season, at its largest error."""
        if (result := self.pipeline.result) and self.season and result.is_checked:
            seasons = result.seasons
            season = seasons[(seasons.index(self.season) + step) % len(seasons)]
            self.move_to(worst_rows(result, season.rows)[0])

    def go_to(self, region: str) -> None:
        """Show another region of the same study."""
        if region != self.pipeline.region and region in self.pipeline.names:
            self.pipeline.go_to(region)
            self.pin.refit(self.pipeline.engine)
            self.changed()

    def toggle_pin(self, study: Study, label: str) -> None:
        """Compare against a run from now on, or stop if it is the pinned one."""
        if not has_same_truth(study, self.study):
            self.refuse("That run estimated another series, so it cannot be compared.")
            return
        at_hand = self.now.result if study == self.explored_study else None
        self.pin.toggle(study, label, self.pipeline.engine, at_hand)
        self.changed()
