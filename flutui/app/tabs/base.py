"""What the tabs are built from: a tab, one with work of its own, and panes of text and of rows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from core.export.verdict import verdict
from core.support.files import write_text
from core.support.progress import Monitor
from core.support.text import csv_text
from flutui.app.state.jobs import CANCELLED, WRITING
from flutui.app.state.runs import has_scores
from flutui.app.widgets.dialogs import ask_target
from flutui.app.widgets.table import Hook, Sheet, SheetView, no_hook
from flutui.app.widgets.view import Field, Text, View, action, plain
from flutui.output import table_text

Outcome = TypeVar("Outcome")
Paragraph = Content | tuple[Content, Content]
"""Text, or a label and text that hangs beside it."""
_SCORES = (
    "r is the correlation with the truth, MAE the average error, MAPE the percentage error and "
    "RMSE the root mean squared error. p tests the difference from this run (Diebold-Mariano)."
)
_NARROWEST = 20
# Terminals drop clipboard requests of more than about 100 kB.
_COPIED_ROWS = 500
_AROUND_ROWS = 3
"""A table's borders and its headings."""


class Tab(Container, View):
    last_focused: Widget | None = None
    notice = Content()
    """What the tab shows below itself in place of the warnings."""
    record: Sequence[Content] = ()
    """The sentences that it shows in place of the scores, as far as there is room."""

    def shows_result(self) -> bool:
        """Whether the study's metrics, warnings and problem go below this tab."""
        return True

    def report(self) -> list[Content]:
        """Every problem, warning and note, and then the scores under their usual names."""
        result = self.pipeline.result
        lines = [plain(line, "$text-error") for line in self.pipeline.problem.splitlines()]
        lines += [plain(f"! {warning}") for warning in self.store.warnings]
        lines = lines or [plain("There are no warnings.")]
        lines += [plain(note, "dim") for note in result.notes] if result else []
        if not (result and has_scores(result)):
            return lines
        lines.append(plain(verdict(result)))
        if result.is_checked:
            runs = [(e.label, e.metrics, e.difference.p) for e in result.baselines.values()]
            runs.insert(0, ("this run", result.metrics, np.nan))
            rows = ((name, own.r, own.mae, own.mape, own.rmse, p) for name, own, p in runs)
            table = table_text("", ["", "r", "MAE", "MAPE", "RMSE", "p"], rows).splitlines()
            lines += [Content("\n").join(map(plain, table)), plain(_SCORES, "dim")]
        return lines

    def stops(self) -> list[Widget]:
        """What the Tab key visits."""
        widgets = self.walk_children(Widget)
        return [each for each in widgets if each.can_focus and not each.has_class("search")]

    def focus_on(self, widget: Widget | None = None) -> None:
        self.screen.set_focus(widget or self.last_focused or self.stops()[0])

    def step_region(self, step: int) -> None:
        names, region = self.pipeline.names, self.pipeline.region
        if region in names:
            self.store.go_to(names[(names.index(region) + step) % len(names)])

    def hidden(self) -> None:
        """Called when another tab takes its place."""

    def rerun(self) -> None:
        """Do the tab's own work again."""


class WorkTab(Tab, Generic[Outcome]):
    """A tab with a job of its own, which runs while the tab shows and its inputs are new."""

    outcome: Outcome | None = None
    problem = ""
    _finished, _is_keeping = True, False

    def inputs(self) -> Hashable:
        """What the work depends on, or None if there is nothing to do yet."""
        raise NotImplementedError

    def begin(self) -> Callable[[Monitor], Outcome]:
        """The work for the current inputs. It runs on another thread."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self.id in self.store.jobs.running

    def redraw(self) -> None:
        if self.differs("inputs", inputs := self.inputs()) and not self._is_keeping:
            self.store.jobs.cancel(str(self.id))
            self.problem, self._finished = "", inputs is None
            if inputs is not None:
                failed = partial(setattr, self, "problem")
                self.store.jobs.start(str(self.id), "Working", self.begin(), self._finish, failed)
        if not (self._finished or self.busy or self.problem):
            self.problem = CANCELLED
        self.draw()

    def keeping_outcome(self, edit: Callable[[], object]) -> None:
        """Make an edit that comes from the outcome. That stays, so that another can be tried."""
        self._is_keeping = True
        edit()
        self._is_keeping = False

    def titled(self, title: str, by_region: bool = True) -> Content:
        """The title with any region, marked while the outcome is that of earlier inputs."""
        title += f": {self.pipeline.region_name}" if by_region and self.pipeline.region else ""
        return plain(title if self._finished or self.outcome is None else f"{title} (stale)")

    def _finish(self, outcome: Outcome) -> None:
        self.outcome, self._finished = outcome, True

    def hidden(self) -> None:
        if self.busy:
            self.store.jobs.cancel(str(self.id))
            self.rerun()

    def rerun(self) -> None:
        self.differs("inputs")

    def status(self, *lines: Paragraph) -> list[Paragraph]:
        """The lines, after any problem."""
        return [error_line(self.problem), *lines] if self.problem else list(lines)


class TextPane(VerticalScroll, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"

    def __init__(self, title: str, id: str) -> None:
        self._text = Text()
        self._lines: Sequence[Paragraph] = ()
        super().__init__(self._text, id=id)
        self.border_title = title

    def show(self, lines: Sequence[Paragraph]) -> None:
        self._lines, width = lines, self.size.width - 3
        shown = []
        for line in lines:
            label, text = line if isinstance(line, tuple) else (Content(), line)
            first, *rest = text.wrap(max(width - len(label), _NARROWEST)) or [text]
            shown += [label + first, *(each.pad_left(len(label)) for each in rest)]
        self._text.show(Content("\n").join(shown))

    def on_resize(self) -> None:
        self.show(self._lines)


def labelled(pairs: Sequence[tuple[str, str]]) -> list[tuple[Content, Content]]:
    width = max((len(label) for label, _ in pairs), default=0)
    return [(plain(f"{label:<{width}}  ", "dim"), plain(text)) for label, text in pairs]


def error_line(problem: str) -> Content:
    return plain(f"Error: {' '.join(problem.split())}", "$text-error")


def warning_lines(warnings: Iterable[str]) -> list[Content]:
    return [plain(f"! {warning}", "$text-warning") for warning in warnings]


class TablePane(Vertical, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"
    HELP = """Table
    Left and right scroll a table that is wider than its pane."""
    BINDINGS: ClassVar = [
        action("/", "search", "Search", "Show the rows that hold the words you type", "search"),
        action(".", "sort", "Sort", "Sort by the next column, or click a heading"),
        action("r", "reverse", "Reverse", "Reverse the order"),
        action("y", "copy", "Copy table", "Copy the rows as CSV, through the terminal (OSC 52)"),
        action("", "write", "Export table", "Write this table's rows to a CSV file"),
        action("escape", "clear_search", "Clear search", "Show every row again", "clear"),
    ]

    def __init__(self, title: str, id: str, chosen: Hook = no_hook, moved: Hook = no_hook) -> None:
        super().__init__(id=id)
        self._chosen, self._moved = chosen, moved
        self.border_title = title
        self.grid = SheetView(self.action_choose, self.moved)
        self.search = _Search(self._search_for, placeholder="search", classes="search")
        self.search.display = False

    def compose(self) -> ComposeResult:
        yield self.grid
        yield self.search

    def show(self, sheet: Sheet, follow: bool = True) -> None:
        self.grid.show(sheet, follow)
        self.moved()

    def moved(self) -> None:
        """Called when the cursor or the rows have changed."""
        grid = self.grid
        count = f"{grid.place + 1:,} of {len(grid.rows):,}" if len(grid.rows) else ""
        folded = ", folded" if grid.folded.any() else ""
        self.border_subtitle = self.hint() + plain(count + folded)
        self._moved()

    def hint(self) -> Content:
        return Content()

    def action_choose(self) -> None:
        """Called on Enter or a double click."""
        self._chosen()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.search.display or action != "clear_search"

    def action_search(self) -> None:
        self.search.display = True
        self.screen.set_focus(self.search)

    def leave_search(self) -> None:
        self.screen.set_focus(self.grid)
        self.search.display = bool(self.search.value)

    def action_clear_search(self) -> None:
        self.search.value = ""
        self.leave_search()

    def action_sort(self) -> None:
        titles = [None, *(each.title for each in self.grid.sheet.columns if not each.marks)]
        sort = self.grid.arrangement.sort
        place = titles.index(sort) + 1 if sort in titles else 0
        self.grid.sort_by(titles[place % len(titles)])

    def action_reverse(self) -> None:
        self.grid.sort_by(self.grid.arrangement.sort)

    def action_copy(self) -> None:
        rows = self.grid.rows[:_COPIED_ROWS]
        self.app.copy_to_clipboard(_csv(self.grid.sheet, rows))
        is_cut = len(rows) < len(self.grid.rows)
        rest = " The command 'Export table' writes them all." if is_cut else ""
        self.tell(f"Sent {len(rows):,} rows to the terminal's clipboard.{rest}")

    def action_write(self) -> None:
        text = partial(_csv, self.grid.sheet, self.grid.rows)

        def write(path: Path) -> None:
            def work(_: Monitor) -> str:
                write_text(path, text())
                return f"Wrote {path}."

            self.store.jobs.start(WRITING, "Exporting", work, self.tell, self.complain)

        ask_target(self, "Export this table as", f"{self.id}.csv", write)

    def _search_for(self, text: str) -> None:
        if text != self.grid.arrangement.search:
            self.grid.arrangement.search = text
            if text:
                self.grid.rearrange()
            else:
                self.show(self.grid.sheet)


class MenuPane(TablePane):
    """Labelled settings. Enter runs the action of the row, on the tab."""

    HELP = """Settings
    The arrows choose a row."""
    BINDINGS: ClassVar = [action("enter", "choose", "Change", "Change this row", "change")]

    def offer(self, rows: Sequence[tuple[str, str, str]]) -> None:
        """Each row is a label, a value and an action."""
        if self.differs("rows", rows):
            self._rows, self.styles.height = rows, len(rows) + _AROUND_ROWS
            self.show(Sheet.of(["what", "now"], (row[:2] for row in rows)))

    @property
    def label(self) -> str:
        return "" if self.grid.row is None else self._rows[self.grid.row][0]

    def action_choose(self) -> None:
        if (row := self.grid.row) is not None:
            self.app.call_next(self.app.run_action, self._rows[row][2], self.query_ancestor(Tab))


class _Search(Field):
    BINDINGS: ClassVar = [action("enter,down", "done", "Done", "Keep the rows found", "done")]

    def action_done(self) -> None:
        self.query_ancestor(TablePane).leave_search()


def _csv(sheet: Sheet, rows: np.ndarray) -> str:
    def cells(values: Any) -> Any:
        is_array = isinstance(values, np.ndarray)
        return values[rows].tolist() if is_array else [values[row] for row in rows]

    columns = (cells(each.values) for each in sheet.columns)
    return csv_text([each.title for each in sheet.columns], zip(*columns, strict=True))
