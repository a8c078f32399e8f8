"""Models and outside estimates side by side."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal

from core.experiments.compare import Comparison, Entry, compare
from core.export.tables import comparison_tables
from core.export.verdict import tuning_remark
from core.study.experiments import CompareSettings
from core.study.settings import DEFAULT_MODEL
from core.support.progress import Monitor
from flutui.app.dialogs.choices import pick_model
from flutui.app.dialogs.form import Form
from flutui.app.dialogs.pickers import PathPicker, ask
from flutui.app.tabs.base import TextPane, WorkTab, warning_lines
from flutui.app.tabs.runs_table import RunsTable
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet
from flutui.plots.chart import Chart, Line

_RIVALS = CompareSettings().models


class ModelsTab(WorkTab[Comparison]):
    HELP = """Models
    Each model on the study's queries and test periods, tested against the first. The peak errors
    are the estimated peak's height minus the official one's, and how many periods late it came."""
    BINDINGS: ClassVar = [
        action("enter", "use", "Use model", "Give the study this model", "use"),
        action("a", "add", "Add model", "Add a model to the comparison", "add"),
        action("d", "drop", "Drop model", "Take this row out of the comparison", "drop"),
        action("f", "outside", "Outside estimates", "Add estimates from a file", "outside file"),
        action("=", "settings", "Comparison settings", "Order the models, or describe the file"),
    ]

    def compose(self) -> ComposeResult:
        self._unchosen = CompareSettings(models=(self.store.study.model or DEFAULT_MODEL, *_RIVALS))
        self.table = RunsTable("Models", "models", self.action_use, self._draw_selected)
        self.seasons, self.plot = RunsTable("By season", "seasons"), ChartView("Estimates")
        self.notes = TextPane("Notes", "notes")
        yield self.table
        yield Horizontal(self.plot, self.seasons, classes="beside")
        yield self.notes

    @property
    def settings(self) -> CompareSettings:
        """Until the user chooses any, the study's model stands against the usual ones."""
        saved = self.store.document.job_settings.compare
        return saved if saved.chosen() else self._unchosen

    @property
    def selected(self) -> Entry | None:
        row = self.table.grid.row
        return self.outcome.entries[row] if self.outcome and row is not None else None

    def inputs(self) -> Hashable:
        return self.on_region(self.store.shown_study.changed(model=None), self.settings)

    def begin(self) -> Callable[[Monitor], Comparison]:
        return partial(compare, self.store.engine, self.store.shown_study, self.settings)

    def draw(self) -> None:
        outcome = self.outcome
        if outcome and self.differs("rows", outcome, self.store.pinned):
            self._show_tables(outcome)
        self.table.border_title = self.titled("Models")
        # The scores below the tab say already that the study was tuned.
        said = self.store.result and tuning_remark(self.store.result)
        warnings = tuple(each for each in outcome.warnings if each != said) if outcome else ()
        notes = self.status(*warning_lines(warnings))
        self.notes.show(notes)
        self.notes.display = self.notes.can_focus = bool(notes)

    def action_use(self) -> None:
        if (entry := self.selected) and entry.name in self.settings.models:
            self.store.edit(self.store.study.changed(model=entry.name))

    def action_add(self) -> None:
        models = self.settings.models
        pick_model(
            self, "Add a model", models[0], lambda name: self._change(models=(*models, name))
        )

    def action_drop(self) -> None:
        if entry := self.selected:
            rest = tuple(name for name in self.settings.models if name != entry.name)
            if rest == self.settings.models:
                self._change(outside=None)
            elif rest:
                self._change(models=rest)

    def action_outside(self) -> None:
        ask(
            self,
            PathPicker("Estimates made elsewhere", ""),
            lambda file: self._change(outside=file),
        )

    def action_settings(self) -> None:
        ask(self, Form("Comparison settings", self.settings), self._use)

    def _change(self, **changes: object) -> None:
        self._use(self.settings.changed(**changes))

    def _use(self, settings: CompareSettings) -> None:
        if not settings.chosen():
            self._unchosen = settings
        self.store.edit_job(compare=settings)

    def _show_tables(self, outcome: Comparison) -> None:
        tables, periods = comparison_tables(outcome), np.arange(len(outcome.ends))
        named = {entry.name: entry.estimate for entry in outcome.entries}
        estimates = [
            np.where(np.isin(periods, outcome.seasons[season]), named[model], np.nan)
            for season, model, *_ in tables["seasons"][1]
        ]
        self.seasons.show_runs(Sheet.of(*tables["seasons"]), estimates, outcome.ends, outcome.truth)
        estimates = list(named.values())
        self.table.show_runs(Sheet.of(*tables["models"]), estimates, outcome.ends, outcome.truth)

    def _draw_selected(self) -> None:
        outcome, entry = self.outcome, self.selected
        if outcome and entry and self.differs("plot", entry):
            rows = np.arange(outcome.scored[0], outcome.scored[-1] + 1)
            entries = dict.fromkeys([outcome.entries[0], entry])
            lines = [
                Line(each.name, each.estimate[rows], pen) for pen, each in enumerate(entries, 1)
            ]
            truth = Line("truth", outcome.truth[rows], 0)
            self.plot.show(Chart(outcome.ends[rows], (*lines[::-1], truth)))
