"""The study's files: open others, choose the truth's series, and see how each was read."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.data.settings import DataSettings
from core.export.chart import Chart, Line
from core.study.file import sample_study
from core.study.settings import Study
from core.support.progress import Monitor
from core.support.settings import option_name
from flutui.app.actions import LEAD_IN
from flutui.app.state.document import in_sample
from flutui.app.tabs.base import MenuPane, Paragraph, Tab, TextPane, labelled, warning_lines
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.dialogs import Form, PathPicker, Picker, ask
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import action, plain

_SOURCES = {
    "queries": "Query series: a file or a folder",
    "truth": "Official figures",
    "signal": "A measured series, such as emergency visits",
    "embeddings": "Word vectors or a model folder",
}
_LISTS = ("queries", "signal")
_SERIES = ("sheet", "truth_column", "where")
"""The settings that pick a part of the truth file."""


class DataTab(Tab):
    HELP = """Data
    The files behind the study, and everything that was assumed or dropped in reading them."""
    BINDINGS: ClassVar = [
        action("a", "add", "Add", "Join another file to the queries, or to the signals", "add"),
        action("x", "remove", "Remove", "Do without this row's files", "drop"),
        action("comma", "settings", "Data settings", "Edit how the files are read", "settings"),
        action("", "open('queries')", "Open queries", _SOURCES["queries"]),
        action("", "open('truth')", "Open truth", _SOURCES["truth"]),
        action("", "series", "Choose series", "Choose the truth's column or region"),
        action("", "open('signal')", "Open signal", _SOURCES["signal"]),
        action("", "open('embeddings')", "Open vectors", _SOURCES["embeddings"]),
    ]

    def compose(self) -> ComposeResult:
        self.sources, self.plot = MenuPane("Sources", "sources"), ChartView("Truth")
        self.readings = TextPane("Files", "files")
        yield Horizontal(self.sources, self.plot, classes="menu")
        yield self.readings

    def shows_result(self) -> bool:
        return self.pipeline.dataset is not None

    def redraw(self) -> None:
        study, dataset = self.store.study, self.pipeline.dataset
        if not self.differs("state", study, dataset, self.pipeline.problem):
            return
        rows = [(name, _names(getattr(study, name)), f"open({name!r})") for name in _SOURCES]
        series = ", ".join(filter(None, [study.sheet, study.truth_column, *study.where]))
        rows.insert(2, ("series", series or "chosen from the file", "series"))
        self.sources.offer(rows)
        lines: list[Paragraph] = []
        if self.store.document.simulated:
            lines.append(plain("Simulated data: no figure in it is real.", "$text-warning"))
        if not study.queries:
            lines += [plain(LEAD_IN, "bold")]
        elif dataset is None and self.pipeline.problem:
            error = f"Error: {self.pipeline.problem}".splitlines()
            lines += [plain("Change a source above, or press , for every option.", "bold")]
            lines += [plain(line, "$text-error") for line in error]
        for reading in dataset.readings if dataset else ():
            heading = f"{reading.role}: {Path(reading.file).name}"
            if lines:
                lines.append(Content())
            lines.append(plain(heading, "bold $secondary"))
            lines += labelled(reading.facts + reading.overall)
            lines += warning_lines(reading.warnings)
        self.readings.show(lines)
        self.plot.display, self.plot.can_focus = bool(dataset and dataset.has_figures), False
        if dataset:
            self.plot.show(Chart(dataset.ends, (Line(dataset.truth_name, dataset.truth, 0),)))

    def action_open(self, setting: str, add: bool = False) -> None:
        def use(file: Path) -> None:
            study = self._own_study() if setting == "queries" else self.store.study
            file = file.absolute() if setting == "embeddings" else file
            files = (*getattr(study, setting) * add, file) if setting in _LISTS else file
            self.store.edit(study.changed(**_cleared(setting) | {setting: files}))

        # The picker starts where the user's last file was.
        used = [file for file in self.store.study.files() if not in_sample(file)]
        folder = f"{used[-1].parent}/".removeprefix("./") if used else ""
        ask(self, PathPicker(_SOURCES[setting], folder, folders=setting != "truth"), use)

    def action_add(self) -> None:
        self.action_open("signal" if self.sources.label == "signal" else "queries", add=True)

    def action_remove(self) -> None:
        self.store.edit(self.store.study.changed(**_cleared(self.sources.label)))

    def action_settings(self) -> None:
        ask(self, Form("Data settings", self.store.study, DataSettings), self.store.edit)

    def action_series(self) -> None:
        study = self.store.study
        if (truth := study.truth) is None:
            self.tell("Open the file of official figures first.")
        else:
            work = partial(_read_choices, truth, study)
            self.store.jobs.start("choices", "Reading", work, self._pick_series, self.complain)

    def _pick_series(self, choices: list[tuple[str, str]]) -> None:
        def use(row: int) -> None:
            study, (setting, value) = self.store.study, choices[row]
            column = value.partition("=")[0].casefold()
            others = [each for each in study.where if each.partition("=")[0].casefold() != column]
            chosen = (*others, value) if setting == "where" else value
            self.store.edit(study.changed(**{setting: chosen}))

        rows = ((value, option_name(name)) for name, value in choices)
        ask(self, Picker("The truth's column or rows", Sheet.of(["choice", "sets"], rows)), use)

    def _own_study(self) -> Study:
        """The sample's truth and vectors do not go with other queries."""
        study, sample = self.store.study, sample_study(regional=bool(self.store.study.regions))
        if not self.store.document.simulated:
            return study
        same = [name for name in _SOURCES if getattr(study, name) == getattr(sample, name)]
        without = {name: getattr(Study(), name) for name in ("queries", "regions", *same)}
        return study.changed(tuned_until=None, **without)


def _names(files: object) -> str:
    each = files if isinstance(files, tuple) else (files,)
    return ", ".join(Path(str(file)).name for file in each if file) or "none chosen"


def _cleared(source: str) -> dict[str, object]:
    """A source's settings at their defaults. What picks a part of the truth goes with it."""
    names = [source] if source in _SOURCES else []
    if source in ("truth", "series"):
        names += _SERIES
    return {name: getattr(Study(), name) for name in names}


def _read_choices(truth: Path, study: Study, monitor: Monitor) -> list[tuple[str, str]]:
    """Each setting and value that picks a part of the truth file."""
    from core.data.series.reader import truth_choices

    choices = truth_choices(truth, study)
    return [
        *(("truth_column", column) for column in choices.columns),
        *(("sheet", sheet) for sheet in choices.sheets),
        *(("where", f"{name}={each}") for name, values in choices.where.items() for each in values),
    ]
