"""A bordered table with its keys: search, sort, copy and export."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from core.support.files import write_text
from core.support.text import csv_text
from flutui.app.dialogs.pickers import ask_target
from flutui.app.state.jobs import WRITING
from flutui.app.widgets.fields import Field
from flutui.app.widgets.grid import Grid
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import View, plain

# Terminals drop clipboard requests of more than about 100 kB.
_COPIED_ROWS = 500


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
        action("E", "write", "Export table", "Write this table's rows to a CSV file"),
        action("escape", "clear_search", "Clear search", "Show every row again", "clear"),
    ]

    def __init__(
        self,
        title: str = "",
        id: str | None = None,
        chosen: Callable[[], object] = lambda: None,
        moved: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(id=id)
        self._chosen, self._moved = chosen, moved
        self.border_title = title
        self.grid = Grid(self.action_choose, self.moved)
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
        folded = ", folded" if grid.arrangement.groups is not None else ""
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
        self.grid.sort_by(
            titles[(titles.index(sort) + 1) % len(titles)] if sort in titles else None
        )

    def action_reverse(self) -> None:
        self.grid.sort_by(self.grid.arrangement.sort)

    def action_copy(self) -> None:
        rows = self.grid.rows[:_COPIED_ROWS]
        self.app.copy_to_clipboard(_csv(self.grid.sheet, rows))
        rest = " Press E to write them all to a file." if len(rows) < len(self.grid.rows) else ""
        self.tell(f"Sent {len(rows):,} rows to the terminal's clipboard.{rest}")

    def action_write(self) -> None:
        text = partial(_csv, self.grid.sheet, self.grid.rows)

        def write(path: Path) -> None:
            self.store.jobs.start(
                WRITING,
                "Exporting",
                lambda _: write_text(path, text()),
                lambda _: self.tell(f"Wrote {path}."),
                self.complain,
            )

        ask_target(self, "Export this table as", f"{self.id}.csv", write)

    def _search_for(self, text: str) -> None:
        if text != self.grid.arrangement.search:
            self.grid.arrangement.search = text
            if text:
                self.grid.rearrange()
            else:
                self.show(self.grid.sheet)


class _Search(Field):
    BINDINGS: ClassVar = [action("enter,down", "done", "Done", "Keep the rows found", "done")]

    def action_done(self) -> None:
        self.query_ancestor(TablePane).leave_search()


def _csv(sheet: Sheet, rows: np.ndarray) -> str:
    def cells(values: Any) -> Iterator[Any]:
        if isinstance(values, np.ndarray):
            return iter(values[rows].tolist())
        return (values[row] for row in rows)

    columns = (cells(each.values) for each in sheet.columns)
    return csv_text([each.title for each in sheet.columns], zip(*columns, strict=True))
