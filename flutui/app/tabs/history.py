"""Every run so far, to go back to or to pin."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult

from core.study.edits import concept_of
from flutui.app.state.runs import OPTIMISM, Run
from flutui.app.tabs.base import Paragraph, Tab, TextPane, labelled
from flutui.app.tabs.table import TablePane
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Column, Sheet, title_of
from flutui.app.widgets.view import plain


class HistoryTab(Tab):
    def compose(self) -> ComposeResult:
        self.about = TextPane("Run", "run")
        yield RunsPane(self.about)
        yield self.about


class RunsPane(TablePane):
    HELP = f"""History
    Every run since the app started, newest first: > is on screen, and p is pinned. 'fitted' counts
    the queries given to the model in the latest season. {OPTIMISM}"""
    BINDINGS: ClassVar = [
        action("enter", "choose", "Go to run", "Take this run's settings again", "go back to it"),
        action("p", "pin", "Pin this run", "Compare later runs with it, or stop doing so", "pin"),
    ]

    def __init__(self, about: TextPane) -> None:
        super().__init__("History", id="history")
        self._about = about
        self._runs: tuple[Run, ...] = ()

    @property
    def selected(self) -> Run | None:
        return None if self.grid.row is None else self._runs[self.grid.row]

    def redraw(self) -> None:
        runs, pinned = self.store.runs, self.store.pinned and self.store.pinned[0].study
        if not self.differs("rows", runs.all, runs.current, pinned):
            return
        self._runs = shown = runs.all
        on_screen = ["yes" if run is runs.current else "no" for run in shown]
        regions = [run.region for run in shown]
        columns = [
            Column("on screen", on_screen, marks={"yes": ">", "no": " "}),
            Column("pinned", [str(run.study == pinned) for run in shown], marks=_PIN),
            Column("run", np.array([run.number for run in shown], int)),
            Column("change", [run.change for run in shown]),
            Column("model", [run.model for run in shown], optional=True),
            *[Column("region", regions)] * any(regions),
            Column("fitted", np.array([run.fitted for run in shown], int)),
            *(
                Column(title_of(name), np.array([getattr(run.metrics, name) for run in shown]))
                for name in ("r", "mae", "mape")
            ),
        ]
        order = np.arange(len(shown))[::-1]
        self.show(Sheet(columns, order, lambda row: "chosen" * (shown[row].study == pinned)))

    def moved(self) -> None:
        super().moved()
        lines: list[Paragraph] = [plain(OPTIMISM, "$text-warning")]
        if run := self.selected:
            concept, study = concept_of(run.study), run.study
            self._about.border_title = f"Run {run.number}"
            lines += labelled(
                [
                    ("positive", ", ".join(concept.positive)),
                    ("negative", ", ".join(concept.negative)),
                    ("settings", f"{run.model}, meaning {study.min_z}, corr. {study.min_r}"),
                    ("scored", f"{run.metrics.n:,} periods of {run.scope[0]}"),
                ]
            )
        self._about.show(lines)

    def action_choose(self) -> None:
        if run := self.selected:
            self.store.edit(run.study.changed(tuned_until=self.store.study.tuned_until))

    def action_pin(self) -> None:
        if run := self.selected:
            self.store.pin(run)


_PIN = {"True": "p", "False": " "}
