"""Runs side by side in one table, with a choice of what varies between them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.backtest.results import Result
from core.concepts.concept import (
    PRESETS,
    Concept,
    all_concepts,
    delete_concept,
    find_concept,
    save_concept,
)
from core.data.notes import counted
from core.data.table import PERIOD_NAMES, Dataset
from core.engine import Engine
from core.experiments.compare import Contender, compare
from core.experiments.sweep import SweepRow, sweep
from core.export.chart import Chart, Line, Pen
from core.export.result_charts import estimated_rows, on_dates
from core.export.verdict import tuning_remark
from core.metrics.scores import Metrics
from core.metrics.significance import difference
from core.study.edits import concept_of
from core.study.jobs import TABLES, CompareSettings, SweepSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.text import figure
from flutui.app.actions import pick_model
from flutui.app.state.runs import LoggedRun, estimates_on
from flutui.app.tabs.base import TablePane, TextPane, WorkTab, labelled, warning_lines
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.dialogs import Form, PathPicker, Picker, Prompt, ask, confirm, setting_text
from flutui.app.widgets.table import Column, Sheet, title_of
from flutui.app.widgets.view import CHOSEN, Text, action, link, plain

_OPTIMISM = (
    "A setting picked by watching the test seasons has an optimistic score. "
    "Confirm it on seasons that you have not looked at."
)
_AXES = {"similarity": "min_z", "hybrid": "min_r", "gp": "min_r"}
"""The threshold that each of the paper's tables is plotted against."""
_THRESHOLDS = ("min_r", "min_z", "preselect")
_MOST_SIMILAR = 10
_VARIED = {
    "edits": ("your edits", "Every run since the app started"),
    "similarity": ("meaning", TABLES["similarity"]),
    "hybrid": ("correlation", TABLES["hybrid"]),
    "gp": ("GP", TABLES["gp"]),
    "concepts": ("concept", TABLES["concepts"]),
    "models": ("model", "Models, and estimates made elsewhere"),
}
"""Each choice's short name and its title."""
_USUAL_MODELS = CompareSettings().models
_MARKS = {"in use": ">", "pinned": "p", "": " "}


@dataclass(frozen=True, eq=False)
class Variant:
    """A run, as a row."""

    name: str
    settings: dict[str, Any] | None
    """`study.changed(**settings)` is its study. None for estimates made elsewhere."""
    metrics: Metrics | None
    """None if it could not be fitted."""
    estimate: np.ndarray
    """On the dataset's periods."""
    cells: dict[str, Any]
    """The columns that only this kind of run has."""
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Labelled lines about it."""
    concept: Concept | None = None

    def fits(self, dataset: Dataset) -> bool:
        """Whether it has estimates, and they are not left over from other data."""
        return len(self.estimate) == len(dataset.ends)

    def all_cells(self, dataset: Dataset, pinned: Result | None) -> dict[str, Any]:
        scores, gain = vars(self.metrics) if self.metrics else {}, np.nan
        if pinned and self.fits(dataset):
            theirs = estimates_on(pinned, dataset.ends)
            gain = difference(dataset.truth, theirs, self.estimate).mae_change
        first = {"run": self.name, "mae": scores.get("mae"), "gain on pinned": gain}
        return first | self.cells | {name: scores.get(name) for name in ("r", "mape", "rmse")}


@dataclass(frozen=True, eq=False)
class Variants:
    rows: Sequence[Variant] = ()
    verdict: str = ""
    warnings: tuple[str, ...] = ()


class CompareTab(WorkTab[Variants]):
    HELP = f"""Compare
    Each row is a backtest on the same periods: > marks the one in Explore, p the pinned one, and
    the lowest error is in colour. Rows with the same estimates are folded into one. 'error' is the
    mean absolute error, 'corr.' the correlation with the truth, 'fitted' counts the queries given
    to the model, and 'used' those with a weight. 'overlap' is the share of a concept's queries that
    the first keeps too. The peak errors are the estimated peak's height minus the official one's,
    and how many periods late it came. {_OPTIMISM}"""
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
        self._unchosen = CompareSettings(models=(self.store.study.review_model, *_USUAL_MODELS))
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
            return partial(_model_variants, engine, study, settings)
        assert settings
        # Each job fills a list of its own, so a dropped one cannot add to what is shown.
        self._growing, self.outcome = [Variants()], None
        return partial(_sweep_variants, engine, study, settings, self._growing.append)

    def draw(self) -> None:
        store, dataset = self.store, self.pipeline.dataset
        choices = (
            link(f" {name} ", f"screen.compare({key!r})", CHOSEN if key == self.varied else "")
            for key, (name, _) in _VARIED.items()
        )
        self._choices.show(plain("What varies: ", "dim") + Content(" ").join(choices))
        self.table.border_title = self.titled(_VARIED[self.varied][1])
        found = self.outcome or self._growing[-1]
        runs = store.runs.all, store.now.result, store.pin.result
        if self.differs("rows", self.varied, found, dataset, self._folds, *runs) and dataset:
            is_log = self.varied == "edits"
            self.variants = _edit_variants(store.runs.all, dataset) if is_log else found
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
        tones = ["chosen" if error == min(errors) < np.inf else "" for error in errors]
        return Sheet([status, *filled], tone=tones.__getitem__)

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
        if axis := _AXES.get(self.varied):
            chart = _error_chart(variants.rows, axis)
            self.plot.show(chart, f"Error by {title_of(axis).removesuffix(' over')}")
        else:
            self.plot.show(self._estimates_chart(row), "Estimates")

    def _estimates_chart(self, row: Variant | None) -> Chart | None:
        result = self.pipeline.result
        if not (row and result and row.fits(result.dataset)):
            return None
        rows = estimated_rows(result)
        truth = Line("truth", result.dataset.truth[rows], Pen.TRUTH)
        return Chart(
            result.dataset.ends[rows], (Line("this row", row.estimate[rows], Pen.ESTIMATE), truth)
        )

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


def _edit_variants(runs: Iterable[LoggedRun], dataset: Dataset) -> Variants:
    """Newest first."""
    rows = []
    for run in runs:
        study, estimate = run.study, on_dates(dataset.ends, run.ends, run.estimate)
        settings = {name: value for name, value in vars(study).items() if name != "tuned_until"}
        cells = {"newest": run.this_week, "agreement": run.agreement, "region": run.region}
        cells["fitted"] = run.fitted
        facts = [
            *_phrases(concept_of(study)),
            ("settings", f"{run.model}, meaning {study.min_z}, corr. {study.min_r}"),
            ("scored", counted(run.metrics.n, PERIOD_NAMES[dataset.frequency])),
        ]
        name = f"{run.number}: {run.change}"
        rows.append(Variant(name, settings, run.metrics, estimate, cells, facts))
    return Variants(rows[::-1], _OPTIMISM)


def _sweep_variants(
    engine: Engine,
    study: Study,
    settings: SweepSettings,
    so_far: Callable[[Variants], None],
    monitor: Monitor,
) -> Variants:
    """One of the paper's tables. `so_far` gets it each time that it grows."""

    @cache
    def variant(row: SweepRow) -> Variant:
        is_concept = settings.table == "concepts"
        return _concept(engine, study, row, monitor) if is_concept else _thresholds(row)

    def report(rows: Sequence[SweepRow]) -> None:
        so_far(Variants([*map(variant, rows)]))

    found = sweep(engine, study, settings, monitor, report)
    return Variants([*map(variant, found.rows)], found.verdict, found.warnings)


def _model_variants(
    engine: Engine, study: Study, settings: CompareSettings, monitor: Monitor
) -> Variants:
    found = compare(engine, study, settings, monitor)
    rows = [_model(entry, found.entries[0], settings) for entry in found.entries]
    return Variants(rows, warnings=found.warnings)


def _error_chart(rows: Sequence[Variant], axis: str) -> Chart | None:
    """Error against a threshold, with a line for each combination of the other settings."""
    grid = [row.settings or {} for row in rows]
    values = sorted(
        {each[axis] for each in grid},
        key=lambda value: {"off": -np.inf, "auto": np.inf}.get(value, value),
    )
    others = (name for name in _THRESHOLDS if name != axis)
    varied = [name for name in others if len({each.get(name) for each in grid}) > 1]
    errors: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(values), np.nan))
    for row, settings in zip(rows, grid, strict=True):
        if row.metrics:
            errors[_named(settings, varied)][values.index(settings[axis])] = row.metrics.mae
    lines = tuple(Line(label, errors[label], pen) for pen, label in enumerate(errors, 1))
    ticks = tuple(enumerate(map(setting_text, values)))
    return Chart(np.arange(len(values)), lines, ticks=ticks, from_zero=False) if lines else None


def _thresholds(row: SweepRow) -> Variant:
    cells = {"fitted": round(row.fitted), "selected": round(row.selected), "r_train": row.r_train}
    facts = [("problem", row.problem)] if row.problem else []
    estimate = np.zeros(0) if row.estimate is None else row.estimate
    name = _named(row.settings, [each for each in _THRESHOLDS if each in row.settings])
    return Variant(name, row.settings, row.metrics, estimate, cells, facts)


def _concept(engine: Engine, study: Study, row: SweepRow, monitor: Monitor) -> Variant:
    concept, settings = find_concept(row.settings["concept"]), row.settings
    if concept.name not in PRESETS:
        # A saved concept is given by its words, so that the study outlives its deletion.
        words = {"concept": None, "positive": concept.positive, "negative": concept.negative}
        settings = settings | words
    variant = _thresholds(row)
    facts = _phrases(concept) + variant.facts
    with suppress(InputError):
        best = engine.text_ranking(study.changed(**settings), monitor).order[:_MOST_SIMILAR]
        names = engine.dataset(study, monitor).names
        facts.append(("most similar", ", ".join(names[column] for column in best)))
    name = concept.name if concept.topic == concept.name else f"{concept.name} {concept.topic}"
    cells = {"min_r": settings["min_r"], "fitted": round(row.fitted), "% overlap": row.overlap}
    return Variant(name, settings, row.metrics, variant.estimate, cells, facts, concept)


def _model(entry: Contender, first: Contender, settings: CompareSettings) -> Variant:
    test, (height, timing) = entry.difference, entry.peak_errors
    cells = {f"against {first.name}": test.verdict if test else "", "p": test.p if test else None}
    cells |= {"peak_height": height, "peak_timing": timing}
    facts = []
    for each in entry.seasons:
        scores = f"error {figure(each.metrics.mae)}, corr. {figure(each.metrics.r)}"
        peak = f"peak off by {figure(each.peak_height)} and {each.peak_timing} late"
        facts.append((each.season, f"{scores}, {peak}"))
    model = {"model": entry.name} if entry.name in settings.models else None
    return Variant(entry.name, model, entry.metrics, entry.estimate, cells, facts)


def _named(settings: dict[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{title_of(name)} {setting_text(settings[name])}" for name in names)


def _phrases(concept: Concept) -> list[tuple[str, str]]:
    return [("positive", ", ".join(concept.positive)), ("negative", ", ".join(concept.negative))]
