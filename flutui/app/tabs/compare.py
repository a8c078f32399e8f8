"""Runs side by side in one table, with a choice of what varies between them."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.concepts.concept import PRESETS, all_concepts, delete_concept, save_concept
from core.data.table import Dataset
from core.export.chart import Chart, Line, Pen
from core.export.result_charts import estimated_rows
from core.export.verdict import tuning_remark
from core.study.edits import concept_of
from core.study.jobs import TABLES, CompareSettings, SweepSettings
from core.support.progress import Monitor
from flutui.app.dialogs.choices import pick_model
from flutui.app.dialogs.form import Form
from flutui.app.dialogs.pickers import PathPicker, Picker, Prompt, ask, confirm
from flutui.app.state.runs import estimates_on
from flutui.app.tabs import variations
from flutui.app.tabs.base import TablePane, TextPane, WorkTab, labelled, warning_lines
from flutui.app.tabs.variations import Variant, Variants
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.table import Column, Sheet, title_of
from flutui.app.widgets.view import Text, action, link, plain

_VARIED = {
    "edits": ("your edits", "Every run since the app started"),
    "similarity": ("meaning", TABLES["similarity"]),
    "hybrid": ("correlation", TABLES["hybrid"]),
    "gp": ("GP", TABLES["gp"]),
    "concepts": ("concept", TABLES["concepts"]),
    "models": ("model", "Models, and estimates made elsewhere"),
}
"""Each choice's short name and its title."""
_RIVALS = CompareSettings().models
_MARKS = {"in use": ">", "pinned": "p", "": " "}


class CompareTab(WorkTab[Variants]):
    HELP = f"""Compare
    Each row is a backtest on the same periods: > marks the one in Explore, p the pinned one, and
    the lowest error is in colour. Rows with the same estimates are folded into one. 'error' is the
    mean absolute error, 'corr.' the correlation with the truth, 'fitted' counts the queries given
    to the model, and 'used' those with a weight. 'overlap' is the share of a concept's queries that
    the first keeps too. The peak errors are the estimated peak's height minus the official one's,
    and how many periods late it came. {variations.OPTIMISM}"""
    BINDINGS: ClassVar = [
        action("v", "ask", "What varies", "Choose what differs between the rows", "what varies"),
        action("enter", "use", "Use row", "Give the study this row's settings", "use"),
        action("a", "add", "Add", "Add a model, or save the study's concept as a row", "add"),
        action("x", "remove", "Remove", "Take out this model, or this saved concept", "drop"),
        action("p", "pin", "Pin run", "Compare later runs with this one, or stop doing so", "pin"),
        action("f", "fold", "Fold", "Show the rows that give the same result, or fold them"),
        action("comma", "settings", "Comparison settings", "Set the thresholds or the models"),
        action("", "outside", "Outside estimates", "Compare with estimates from a file"),
        action("", "save_concept", "Save concept", "Save the study's phrases under a name"),
    ]
    varied = "edits"
    _folds = True

    def compose(self) -> ComposeResult:
        self._unchosen = CompareSettings(models=(self.store.study.review_model, *_RIVALS))
        self._growing, self.variants = [Variants()], Variants()
        self._choices, self.about = Text(id="varied"), TextPane("Run", "about")
        self.table = TablePane("Runs", "runs", self.action_use, self._draw_selected)
        self.plot = ChartView("Estimates")
        yield from (self._choices, self.table, Horizontal(self.plot, self.about, classes="beside"))

    @property
    def settings(self) -> SweepSettings | CompareSettings | None:
        """Until the user chooses models, the study's own stands against the usual ones."""
        saved = self.store.document.job_settings
        if self.varied == "models":
            return saved.compare if saved.compare.chosen() else self._unchosen
        return saved.sweep.changed(table=self.varied) if self.varied in TABLES else None

    @property
    def selected(self) -> Variant | None:
        row = self.table.grid.row
        return None if row is None else self.variants.rows[row]

    def action_vary(self, varied: str) -> None:
        if varied != self.varied:
            self.varied, self.outcome, self.problem, self._growing = varied, None, "", [Variants()]
            self.table.grid.place = 0
            self.store.changed()

    def inputs(self) -> Hashable:
        if not (self.settings and self.pipeline.has_region):
            return None
        return self.pipeline.region, self.store.explored_study, self.settings

    def begin(self) -> Callable[[Monitor], Variants]:
        engine, study, settings = self.pipeline.engine, self.store.explored_study, self.settings
        if isinstance(settings, CompareSettings):
            return partial(variations.models, engine, study, settings)
        assert settings
        # Each job fills a list of its own, so a dropped one cannot add to what is shown.
        self._growing, self.outcome = [Variants()], None
        return partial(variations.swept, engine, study, settings, self._growing.append)

    def draw(self) -> None:
        store, dataset = self.store, self.pipeline.dataset
        choices = (
            link(f" {name} ", f"screen.compare({key!r})", "reverse $primary" * (key == self.varied))
            for key, (name, _) in _VARIED.items()
        )
        self._choices.show(plain("What varies: ", "dim") + Content(" ").join(choices))
        self.table.border_title = self.titled(_VARIED[self.varied][1])
        found = self.outcome or self._growing[-1]
        runs = store.runs.all, store.now.result, store.pin.result
        if self.differs("rows", self.varied, found, dataset, self._folds, *runs) and dataset:
            is_log = self.varied == "edits"
            self.variants = variations.edits(store.runs.all, dataset) if is_log else found
            self.table.show(self._sheet(dataset))
        self._draw_selected()

    def _sheet(self, dataset: Dataset) -> Sheet:
        rows, pinned = self.variants.rows, self.store.pin.result
        keys = [_key(row.estimate, dataset) if row.fits(dataset) else row for row in rows]
        groups = np.array([keys.index(each) for each in keys], int)
        self.table.grid.arrangement.groups = groups if self._folds else None
        marks: dict[Hashable, str] = {
            _key(estimates_on(result, dataset.ends), dataset): mark
            for result, mark in [(pinned, "pinned"), (self.store.now.result, "in use")]
            if result
        }
        cells = [row.all_cells(dataset, pinned) for row in rows]
        sheet = Sheet.of(list(cells[0]) if cells else [], (list(each.values()) for each in cells))
        status = Column("status", [marks.get(each, "") for each in keys], marks=_MARKS)
        filled = (each for each in sheet.columns if any(map(each.show, each.values)))
        errors = [row.metrics.mae if row.metrics else np.inf for row in rows]
        return Sheet(
            [status, *filled], tone=lambda row: "chosen" * (errors[row] == min(errors) < np.inf)
        )

    def _draw_selected(self) -> None:
        row, variants, result = self.selected, self.variants, self.pipeline.result
        if not self.differs("selected", row, variants, self.problem, result):
            return
        groups, facts = self.table.grid.arrangement.groups, list(row.facts if row else ())
        if row and groups is not None:
            same = np.flatnonzero(groups == groups[variants.rows.index(row)]).tolist()
            others = [variants.rows[at].name for at in same if variants.rows[at] is not row]
            facts += [("same result", "; ".join(others))] if others else []
        # The scores below the tab say already that the study was tuned.
        said = result and tuning_remark(result)
        warnings = warning_lines(each for each in variants.warnings if each != said)
        verdict = [plain(variants.verdict, "$text-secondary")] if variants.verdict else []
        self.about.border_title = plain(row.name if row else "Run")
        self.about.show(self.status(*labelled(facts), *verdict, *warnings))
        if axis := variations.AXES.get(self.varied):
            chart = variations.error_chart(variants.rows, axis)
            self.plot.show(chart, f"Error by {title_of(axis).removesuffix(' over')}")
        else:
            self.plot.show(self._estimates_chart(row), "Estimates")

    def _estimates_chart(self, row: Variant | None) -> Chart | None:
        result = self.pipeline.result
        if not (row and result and row.fits(result.dataset)):
            return None
        rows = estimated_rows(result)
        truth = Line("truth", result.dataset.truth[rows], Pen.TRUTH)
        return Chart(result.dataset.ends[rows], (Line("this row", row.estimate[rows], 1), truth))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("add", "remove"):
            return self.varied in ("models", "concepts")
        return action != "settings" or bool(self.settings)

    def action_ask(self) -> None:
        names = list(_VARIED)
        sheet = Sheet.of(["", "rows"], _VARIED.values())
        picker = Picker("What varies", sheet, start=names.index(self.varied))
        ask(self, picker, lambda row: self.action_vary(names[row]))

    def action_use(self) -> None:
        if (row := self.selected) and row.settings:
            self.keeping_outcome(partial(self.store.edit, self.store.study.changed(**row.settings)))

    def action_pin(self) -> None:
        if (row := self.selected) and row.settings:
            study = self.store.explored_study.changed(**row.settings)
            label = f"run {row.name.partition(':')[0]}" if self.varied == "edits" else row.name
            self.store.toggle_pin(study, label)

    def action_fold(self) -> None:
        self._folds = not self._folds
        self.draw()

    def action_settings(self) -> None:
        if settings := self.settings:
            start = "r_grid" if self.varied in TABLES else ""
            ask(self, Form("Comparison settings", settings, start=start), self._use_settings)

    def action_add(self) -> None:
        if not isinstance(settings := self.settings, CompareSettings):
            self.action_save_concept()
            return
        models = settings.models
        pick_model(self, "Add a model", models[0], lambda new: self._change(models=(*models, new)))

    def action_remove(self) -> None:
        row, settings = self.selected, self.settings
        if row and isinstance(settings, CompareSettings):
            rest = tuple(name for name in settings.models if name != row.name)
            if not row.settings:
                self._change(outside=None)
            elif rest:
                self._change(models=rest)
        elif row and row.concept and row.concept.name in PRESETS:
            self.tell(f"{row.concept.name} is a preset, and cannot be deleted.")
        elif row and row.concept:
            delete = partial(self._change_concepts, partial(delete_concept, row.concept.name))
            confirm(self, f"Delete the concept {row.concept.name}?", "delete it", delete)

    def action_outside(self) -> None:
        self.action_vary("models")
        picker = PathPicker("Estimates made elsewhere", "")
        ask(self, picker, lambda file: self._change(outside=file))

    def action_save_concept(self) -> None:
        words = concept_of(self.store.study)

        def name_it(name: str) -> None:
            named = replace(words, name=name, topic=name)
            save = partial(self._change_concepts, partial(save_concept, named))
            if name.casefold() in map(str.casefold, all_concepts().keys() - PRESETS.keys()):
                confirm(self, f"There is a concept named {name}. Replace it?", "replace it", save)
            else:
                save()

        ask(self, Prompt("Save the concept as", ", ".join(words.positive)), name_it)

    def _change_concepts(self, change: Callable[[], object]) -> None:
        change()
        self.rerun()
        self.store.changed()

    def _change(self, **changes: object) -> None:
        if self.settings:
            self._use_settings(self.settings.changed(**changes))

    def _use_settings(self, settings: SweepSettings | CompareSettings) -> None:
        if isinstance(settings, SweepSettings):
            self.action_vary(settings.table)
            self.store.edit_job(sweep=settings)
            return
        if not settings.chosen():
            self._unchosen = settings
        self.store.edit_job(compare=settings)


def _key(estimate: np.ndarray, dataset: Dataset) -> bytes:
    """Equal for runs with the same estimates. Those with no figure yet arrive later."""
    compared = estimate[np.isfinite(dataset.truth)] if dataset.has_figures else estimate
    return np.nan_to_num(compared).astype(np.float32).tobytes()
