"""The study's files: open others, choose the truth's series, and see how each was read."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.content import Content

from core.data.settings import DataSettings
from core.study.file import sample_study
from core.study.settings import Study
from core.support.progress import Monitor
from core.support.settings import option_name
from flutui.app.dialogs.form import Form
from flutui.app.dialogs.pickers import PathPicker, Picker, ask
from flutui.app.dialogs.suggesting import LEAD_IN, suggest_queries
from flutui.app.state.document import in_sample
from flutui.app.tabs.base import Paragraph, Tab, TextPane, labelled, warning_lines
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.fields import setting_text
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import link, plain
from flutui.plots.chart import Chart, Line


class DataTab(Tab):
    HELP = """Data
    The files behind the study, and everything that was assumed or dropped in reading them."""
    BINDINGS: ClassVar = [
        action("f", "queries", "Open queries", "Open a file or folder of query series", "queries"),
        action("a", "queries(True)", "Add queries", "Join another file to the queries", "add"),
        action("n", "suggest", "Suggest queries", "Propose terms to get from Google Trends", "new"),
        action("t", "truth", "Open truth", "Open the file of official rates", "truth"),
        action("c", "series", "Choose series", "Choose the truth's column or region", "column"),
        action("v", "vectors", "Open vectors", "Use a model folder or a word-vector file"),
        action("=", "settings", "Data settings", "Edit how the files are read", "settings"),
    ]

    def compose(self) -> ComposeResult:
        self.readings, self.plot = TextPane("Files", "files"), ChartView("Truth")
        yield self.readings
        yield self.plot

    def shows_result(self) -> bool:
        return self.store.dataset is not None

    def redraw(self) -> None:
        study, dataset = self.store.study, self.store.dataset
        if not self.differs("state", study, dataset, self.store.problem):
            return
        lines = self._sources(study)
        if not study.queries:
            lines += [Content(), plain(LEAD_IN, "bold")]
        elif dataset is None and self.store.problem:
            error = f"Error: {self.store.problem}".splitlines()
            lines += [Content(), plain("Press a key above, or = for every option.", "bold")]
            lines += [plain(line, "$text-error") for line in error]
        for reading in dataset.readings if dataset else ():
            heading = f"{reading.role}: {Path(reading.file).name}"
            lines += [Content(), plain(heading, "bold $secondary")]
            lines += labelled(reading.facts + reading.overall)
            lines += warning_lines(reading.warnings)
        self.readings.show(lines)
        self.plot.display = self.plot.can_focus = dataset is not None
        if dataset:
            self.plot.show(Chart(dataset.ends, (Line(dataset.truth_name, dataset.truth, 0),)))

    def action_queries(self, add: bool = False) -> None:
        def use(file: Path) -> None:
            study = self._own_study()
            self.store.edit(study.changed(queries=(*study.queries * add, file)))

        ask(self, PathPicker("Query series: a file or a folder", self._folder(), folders=True), use)

    def action_suggest(self) -> None:
        suggest_queries(self)

    def action_truth(self) -> None:
        def use(file: Path) -> None:
            self.store.edit(
                self.store.study.changed(truth=file, sheet=None, truth_column=None, where=())
            )

        ask(self, PathPicker("Official rates", self._folder()), use)

    def action_vectors(self) -> None:
        def use(file: Path) -> None:
            self.store.edit(self.store.study.changed(embeddings=file.absolute()))

        ask(self, PathPicker("Word vectors or a model folder", "", folders=True), use)

    def action_settings(self) -> None:
        ask(self, Form("Data settings", self.store.study, DataSettings), self.store.edit)

    def action_series(self) -> None:
        study = self.store.study
        if (truth := study.truth) is None:
            self.tell("Open the file of official rates first: press t.")
        else:
            work = partial(_read_choices, truth, study)
            self.store.jobs.start("choices", "Reading", work, self._pick_series, self.complain)

    def _pick_series(self, choices: list[tuple[str, str]]) -> None:
        def use(row: int) -> None:
            study, (setting, value) = self.store.study, choices[row]
            if setting == "where":
                column = value.partition("=")[0].casefold()
                others = (
                    each for each in study.where if each.partition("=")[0].casefold() != column
                )
                self.store.edit(study.changed(where=(*others, value)))
            else:
                self.store.edit(study.changed(**{setting: value}))

        sheet = Sheet.of(
            ["choice", "sets"], ((value, option_name(name)) for name, value in choices)
        )
        ask(self, Picker("The truth's column, or its rows", sheet), use)

    def _sources(self, study: Study) -> list[Paragraph]:
        series = ", ".join(filter(None, [study.sheet, study.truth_column, *study.where]))
        rows = [
            ("f", "queries", setting_text(study.queries) or "none yet"),
            ("t", "truth", setting_text(study.truth) or "none yet"),
            ("c", "series", series or "chosen from the file"),
            ("v", "vectors", study.embeddings or "the default model"),
        ]
        texts = labelled([row[1:] for row in rows])
        keys = (link(f"{key} ", f"app.simulate_key({key!r})", "bold $primary") for key, *_ in rows)
        note: list[Paragraph] = [plain("Simulated data: no figure in it is real.", "$text-warning")]
        return note * self.store.document.simulated + [
            (key + label, text) for key, (label, text) in zip(keys, texts, strict=True)
        ]

    def _own_study(self) -> Study:
        """The sample's truth and vectors do not go with other queries."""
        study, sample = self.store.study, sample_study(regional=bool(self.store.study.regions))
        if not self.store.document.simulated:
            return study
        same = (
            name
            for name in ("truth", "embeddings")
            if getattr(study, name) == getattr(sample, name)
        )
        return study.changed(queries=(), regions=(), tuned_until=None, **dict.fromkeys(same))

    def _folder(self) -> str:
        """Where the user's last file was."""
        files = [file for file in self.store.study.files() if not in_sample(file)]
        return f"{files[-1].parent}/".removeprefix("./") if files else ""


def _read_choices(truth: Path, study: Study, monitor: Monitor) -> list[tuple[str, str]]:
    """Each setting and value that picks a part of the truth file."""
    from core.data.series.reader import truth_choices

    choices = truth_choices(truth, study)
    return [
        *(("truth_column", column) for column in choices.columns),
        *(("sheet", sheet) for sheet in choices.sheets),
        *(("where", f"{name}={each}") for name, values in choices.where.items() for each in values),
    ]
