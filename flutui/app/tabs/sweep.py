"""The paper's tables of thresholds, filled in row by row."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult

from core.experiments.sweep import Sweep, SweepRow, sweep
from core.export.tables import sweep_table
from core.study.experiments import TABLES, SweepSettings
from core.support.progress import Monitor
from core.support.text import printable
from flutui.app.dialogs.form import Form
from flutui.app.dialogs.pickers import Picker, ask
from flutui.app.tabs.base import TextPane, WorkTab, warning_lines
from flutui.app.tabs.runs_table import RunsTable
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.fields import setting_text
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet, title_of
from flutui.app.widgets.view import plain
from flutui.plots.chart import Chart, Line

_AXES = {"similarity": "min_z", "hybrid": "min_r", "gp": "min_r", "concepts": "concept"}


class SweepingTab(WorkTab[Sweep]):
    """A tab whose work is a sweep. `rows` grows while it runs."""

    table: RunsTable
    _tables: Sequence[tuple[SweepRow, ...]] = ((),)

    @property
    def settings(self) -> SweepSettings:
        return self.store.document.job_settings.sweep

    @property
    def rows(self) -> tuple[SweepRow, ...]:
        return self._tables[-1]

    def show_rows(self, sheet: Sheet, rows: Sequence[SweepRow | None]) -> None:
        if dataset := self.store.dataset:
            estimates = [row.estimate if row else None for row in rows]
            self.table.show_runs(sheet, estimates, dataset.ends, dataset.truth)
        else:
            self.table.show(sheet)

    def inputs(self) -> Hashable:
        return self.on_region(self.store.shown_study, self.settings)

    def begin(self) -> Callable[[Monitor], Sweep]:
        # Each job fills a list of its own, so a dropped one cannot add to what is shown.
        tables: list[tuple[SweepRow, ...]] = [()]
        self._tables, self.outcome, store = tables, None, self.store
        work = partial(sweep, store.engine, store.shown_study, self.settings)
        return partial(work, on_rows=tables.append)


class SweepTab(SweepingTab):
    HELP = """Sweep
    One backtest for each setting of a grid, with the error plotted against the threshold. The best
    row is marked *. It is picked on the test seasons, so the verdict also gives the honest score
    of picking a setting on earlier seasons only."""
    BINDINGS: ClassVar = [
        action("enter", "apply", "Apply row", "Give the study this row's settings", "apply row"),
        action("t", "table", "Sweep table", "Choose which of the paper's tables to run", "table"),
        action("=", "grid", "Sweep grid", "Type your own thresholds", "grid"),
    ]

    def compose(self) -> ComposeResult:
        self.table = RunsTable(id="sweep", chosen=self.action_apply, moved=self._mark_row)
        self.plot, self.verdict = ChartView("Error"), TextPane("Verdict", "verdict")
        yield self.table
        yield self.plot
        yield self.verdict

    def draw(self) -> None:
        rows, outcome = self.rows, self.outcome
        if self.differs("rows", rows, outcome, self.inputs(), self.store.pinned):
            best = rows.index(outcome.best) if outcome and outcome.best in rows else None
            header, cells = sweep_table(self.settings.table, rows)
            named = header.index("candidates")
            header = [*header[:named], "fitted", *header[named + 1 :]]
            marked = [
                [
                    "*" * (index == best),
                    *map(setting_text, each[:named]),
                    round(rows[index].fitted),
                    *each[named + 1 :],
                ]
                for index, each in enumerate(cells)
            ]
            sheet = Sheet.of(["", *header], marked, tone=lambda row: "chosen" * (row == best))
            self.table.border_title = self.titled(TABLES[self.settings.table])
            self.plot.cursor = None
            self.plot.show(*_chart(rows, self.settings.table))
            self.show_rows(sheet if rows else Sheet(), rows)
        lines = [plain(outcome.verdict), *warning_lines(outcome.warnings)] if outcome else []
        self.verdict.show(self.status(*lines))

    def action_apply(self) -> None:
        row = self.table.grid.row
        if row is not None and row < len(self.rows):
            self.tell(self.rows[row].problem or f"Applied: {self.rows[row].label}.")
            study = self.store.study.changed(**self.rows[row].settings)
            # The rows stay as they are, so that another can be tried.
            self.differs(
                "inputs", self.on_region(self.store.replay.applied_to(study), self.settings)
            )
            self.store.edit(study)

    def action_table(self) -> None:
        names = list(TABLES)
        picker = Picker(
            "Sweep",
            Sheet.of(["table"], zip(TABLES.values())),
            start=names.index(self.settings.table),
        )
        ask(self, picker, lambda row: self._use(self.settings.changed(table=names[row])))

    def action_grid(self) -> None:
        ask(self, Form("Sweep settings", self.settings, start="r_grid"), self._use)

    def _use(self, settings: SweepSettings) -> None:
        self.store.edit_job(sweep=settings)

    def _mark_row(self) -> None:
        row, chart = self.table.grid.row, self.plot.chart
        if chart and chart.ticks and row is not None and row < len(self.rows):
            labels = [label for _, label in chart.ticks]
            label = _tick(self.rows[row].settings[_AXES[self.settings.table]])
            self.plot.cursor = labels.index(label) if label in labels else None
            self.plot.refresh()


def _chart(rows: tuple[SweepRow, ...], table: str) -> tuple[Chart | None, str]:
    """A line for each combination of the settings that are not on the x axis."""
    axis = _AXES[table]
    values = list(dict.fromkeys(row.settings[axis] for row in rows))
    if axis != "concept":
        values.sort(key=lambda value: {"off": -np.inf, "auto": np.inf}.get(value, value))
    shown = [name for name in ("min_r", "min_z", "preselect") if name != axis != "concept"]
    varied = [name for name in shown if len({row.settings.get(name) for row in rows}) > 1]
    errors: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(values), np.nan))
    for row in (row for row in rows if row.metrics):
        label = ", ".join(f"{title_of(name)} {setting_text(row.settings[name])}" for name in varied)
        errors[label][values.index(row.settings[axis])] = row.mae
    lines = tuple(Line(label, errors[label], pen) for pen, label in enumerate(errors, 1))
    ticks = tuple(enumerate(map(_tick, values)))
    chart = Chart(np.arange(len(values)), lines, ticks=ticks, from_zero=False)
    return chart if lines else None, f"Error by {title_of(axis)}"


def _tick(value: float | str) -> str:
    """An axis has one cell for each character."""
    return printable(setting_text(value)).encode("ascii", "replace").decode()
