"""The paper's Tables 1 and 6: each concept's most similar queries, its accuracy and its overlap."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.content import Content

from core.concepts.concept import PRESETS, Concept
from core.concepts.store import all_concepts, delete_concept, save_concept
from core.experiments.sweep import Sweep
from core.study.edits import concept_of
from core.study.experiments import SweepSettings
from core.support.errors import FlutuiError, InputError
from core.support.progress import Monitor
from flutui.app.dialogs.pickers import Prompt, ask, confirm
from flutui.app.tabs.base import TextPane, labelled
from flutui.app.tabs.runs_table import RunsTable
from flutui.app.tabs.sweep import SweepingTab
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Column, Sheet, title_of
from flutui.app.widgets.view import plain

_MOST_SIMILAR = 10


class ConceptsTab(SweepingTab):
    HELP = """Concepts
    The paper's seven concepts and your own. Each is scored at its best correlation threshold, and
    'overlap' is the share of its queries that the first concept keeps too."""
    BINDINGS: ClassVar = [
        action("enter", "apply", "Use concept", "Give the study this concept's words", "use"),
        action("a", "add", "Save concept", "Save the study's words as a concept", "save current"),
        action("d", "delete", "Delete concept", "Delete a concept that you saved", "delete"),
    ]

    @property
    def settings(self) -> SweepSettings:
        return SweepSettings(table="concepts")

    def compose(self) -> ComposeResult:
        self.concepts = self._stored()
        self._similar: dict[str, str] = {}
        self.table = RunsTable("Concepts", "concepts", self.action_apply, self._describe)
        self.about = TextPane("Concept", "about")
        yield self.table
        yield self.about

    @property
    def selected(self) -> Concept | None:
        return None if self.table.grid.row is None else self.concepts[self.table.grid.row]

    def inputs(self) -> Hashable:
        study = self.store.shown_study
        wordless = study.changed(concept=None, positive=None, negative=None)
        return self.on_region(wordless, self.concepts)

    def begin(self) -> Callable[[Monitor], Sweep]:
        run_sweep, engine, study = super().begin(), self.store.engine, self.store.shown_study
        self._similar = {}
        concepts, similar = self.concepts, self._similar

        def work(monitor: Monitor) -> Sweep:
            names = engine.dataset(study, monitor).names
            for concept in concepts:
                with suppress(InputError):
                    best = engine.text_ranking(study.changed(**_named(concept)), monitor).order
                    similar[concept.name] = ", ".join(names[at] for at in best[:_MOST_SIMILAR])
            return run_sweep(monitor)

        return work

    def draw(self) -> None:
        self.table.border_title = self.titled("Concepts")
        current = concept_of(self.store.study)
        if self.differs(
            "rows", self.rows, len(self._similar), self.concepts, current, self.store.pinned
        ):
            self._show_table(current)
        self._describe()

    def action_apply(self) -> None:
        if concept := self.selected:
            self.store.edit(self.store.study.changed(**_named(concept)))

    def action_add(self) -> None:
        words = concept_of(self.store.study)

        def add(name: str) -> None:
            save = partial(self._change, save_concept, replace(words, name=name, topic=name))
            saved = {each.name.casefold() for each in self.concepts if each.name not in PRESETS}
            if name.casefold() in saved:
                confirm(self, f"There is a concept named {name}. Replace it?", "replace it", save)
            else:
                save()

        ask(self, Prompt("Save the concept as", ", ".join(words.positive), prompt="a name"), add)

    def action_delete(self) -> None:
        concept = self.selected
        if concept and concept.name in PRESETS:
            self.tell(f"{concept.name} is a preset, and cannot be deleted.")
        elif concept:
            delete = partial(self._change, delete_concept, concept.name)
            confirm(self, f"Delete the concept {concept.name}?", "delete it", delete)

    def _change(self, change: Callable[..., None], argument: object) -> None:
        try:
            change(argument)
        except FlutuiError as error:
            self.complain(str(error))
        self.concepts = self._stored()
        self.store.changed()

    def _stored(self) -> tuple[Concept, ...]:
        try:
            return tuple(all_concepts().values())
        except InputError as error:
            self.complain(str(error))
            return tuple(PRESETS.values())

    def _show_table(self, current: Concept) -> None:
        concepts = self.concepts
        by_name = {row.settings["concept"]: row for row in self.rows if row.metrics}
        rows = [by_name.get(concept.name) for concept in concepts]
        figures = np.array(
            [
                (row.settings["min_r"], row.fitted, row.overlap, row.metrics.r, row.mae)
                if row and row.metrics
                else [np.nan] * 5
                for row in rows
            ]
        )
        min_r, fitted, overlap, r, mae = figures.T
        used = [
            (each.positive, each.negative) == (current.positive, current.negative)
            for each in concepts
        ]
        columns = [
            Column("in use", [str(each) for each in used], marks={"True": ">", "False": " "}),
            Column("concept", [_title(each) for each in concepts]),
            Column(title_of("min_r"), min_r, ".1f", optional=True),
            Column("fitted", fitted, ",.0f"),
            Column("overlap", overlap, ".0f", "%"),
            Column(title_of("r"), r, optional=True),
            Column(title_of("mae"), mae),
            Column(
                "most similar queries",
                [self._similar.get(each.name, "") for each in concepts],
                optional=True,
            ),
        ]
        self.show_rows(Sheet(columns, tone=lambda row: "chosen" * used[row]), rows)

    def _describe(self) -> None:
        lines = []
        if concept := self.selected:
            self.about.border_title = plain(_title(concept))
            lines = labelled(
                [
                    ("positive", ", ".join(concept.positive)),
                    ("negative", ", ".join(concept.negative)),
                    ("most similar", self._similar.get(concept.name, "")),
                ]
            )
        verdict = [Content(), plain(self.outcome.verdict)] if self.outcome else []
        self.about.show(self.status(*lines, *verdict))


def _title(concept: Concept) -> str:
    return concept.name if concept.topic == concept.name else f"{concept.name} {concept.topic}"


def _named(concept: Concept) -> dict[str, object]:
    """A saved concept is given by its words, so that the study outlives its deletion."""
    if concept.name in PRESETS:
        return {"concept": concept.name, "positive": None, "negative": None}
    return {"concept": None, "positive": concept.positive, "negative": concept.negative}
