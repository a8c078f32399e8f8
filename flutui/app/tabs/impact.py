"""The effect of an intervention: what was observed against what the controls project."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal

from core.data.table import Table
from core.export.chart import Chart, Line
from core.impact.assess import assess, assess_study, read_areas
from core.impact.result import Impact, impact_tables
from core.study.file import sample_path
from core.study.impact import ImpactSettings
from core.support.progress import Monitor
from flutui.app.tabs.base import MenuPane, TablePane, TextPane, WorkTab, labelled, warning_lines
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.dialogs import Form, PathPicker, Picker, ask
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import action, plain

_SAMPLE = ImpactSettings(
    panel=sample_path().with_name("panel.csv"),
    treated=("Alder", "Birch"),
    start="2023-11-01",  # type: ignore[arg-type]
    end="2024-04-30",  # type: ignore[arg-type]
)


class ImpactTab(WorkTab[Impact]):
    HELP = """Impact
    From a table of rates by area: controls are chosen before the intervention and project what
    would have happened. 'difference' is the mean gap from that projection (delta), and 'effect' is
    that gap as a share (theta)."""
    BINDINGS: ClassVar = [
        action("comma", "settings", "Impact settings", "Set the dates and the method", "settings"),
        action("", "panel", "Open panel", "Open a table of rates by area"),
        action("", "treated", "Treated areas", "Add or remove a treated area"),
    ]

    def compose(self) -> ComposeResult:
        self.menu, self.summary = MenuPane("Intervention", "design"), TextPane("Impact", "effect")
        self.plot, self.controls = ChartView("Treated areas"), TablePane("Controls", "controls")
        yield self.menu
        yield self.summary
        yield Horizontal(self.plot, self.controls, classes="beside")

    @property
    def settings(self) -> ImpactSettings:
        saved = self.store.document.job_settings.impact
        return _SAMPLE if self.store.document.simulated and not saved.chosen() else saved

    def shows_result(self) -> bool:
        return False

    def inputs(self) -> Hashable:
        settings = self.settings
        if self._is_of_study:
            return (settings, self.store.dated_study) if settings.treated else None
        return settings if settings.panel else None

    @property
    def _is_of_study(self) -> bool:
        """With no panel, the areas are the study's regions, as estimated from their queries."""
        return bool(self.store.study.regions) and not self.settings.panel

    def begin(self) -> Callable[[Monitor], Impact]:
        engine, study, settings = self.pipeline.whole, self.store.dated_study, self.settings
        if self._is_of_study:
            return partial(assess_study, engine, study, settings, None)
        return partial(assess, settings)

    def draw(self) -> None:
        settings, panel = self.settings, self.settings.panel
        if self.differs("panel", panel):
            self.outcome = None
        name = "simulated panel" if panel == _SAMPLE.panel else panel.name if panel else "no panel"
        dates = f"{settings.start} to {settings.end or 'the end'}" if settings.start else "none yet"
        rows = [
            ("panel", "the regions' estimates" if self._is_of_study else name, "panel"),
            ("treated", ", ".join(settings.treated) or "none yet", "treated"),
            ("dates", dates, "settings"),
        ]
        self.menu.offer(rows)
        self.summary.border_title = self.titled("Impact", by_region=False)
        if not self.differs("outcome", impact := self.outcome, self.problem):
            return
        if impact is None:
            self.summary.show(self.status(plain("Choose a panel, the areas and the dates.")))
            self.controls.show(Sheet())
            self.plot.show(None)
            return
        summary, warnings = labelled(impact.summary()), warning_lines(impact.warnings)
        self.summary.show(self.status(plain(impact.verdict, "bold"), *summary, *warnings))
        self.controls.show(Sheet.of(*impact_tables(impact)["controls"]))
        series = Line("observed", impact.observed, 0), Line("projected", impact.projected, 1)
        self.plot.show(Chart(impact.ends, series, marks=(int(impact.affected.argmax()),)))

    def action_panel(self) -> None:
        picker = PathPicker("Open a panel of areas", "")
        ask(self, picker, lambda file: self._use(ImpactSettings(panel=file)))

    def action_treated(self) -> None:
        def pick(areas: Table) -> None:
            self._pick_area(areas.names, f"It runs from {areas.ends[0]} to {areas.ends[-1]}.")

        if self._is_of_study:
            self._pick_area(self.pipeline.names, "The study's regions.")
        else:
            work = partial(read_areas, self.settings)
            self.store.jobs.start("areas", "Reading", work, pick, self.complain)

    def action_settings(self) -> None:
        start = "start" if self.settings.treated else "treated" if self.settings.panel else ""
        ask(self, Form("Impact settings", self.settings, start=start), self._use)

    def _pick_area(self, names: tuple[str, ...], note: str) -> None:
        treated = self.settings.treated

        def toggle(row: int) -> None:
            rest = tuple(name for name in treated if name != names[row])
            self._use(
                self.settings.changed(treated=(*rest, names[row]) if rest == treated else rest)
            )

        sheet = Sheet.of(
            ["area", ""], ((name, "treated" if name in treated else "") for name in names)
        )
        ask(self, Picker("Add or remove a treated area", sheet, note), toggle)

    def _use(self, settings: ImpactSettings) -> None:
        self.store.edit_job(impact=settings)
