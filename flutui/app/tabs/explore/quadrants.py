"""Meaning against movement: a point for each query, over a list of them with their reasons."""

from collections.abc import Iterable
from itertools import groupby
from typing import ClassVar

import numpy as np
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from core.concepts.quadrants import KINDS, Quadrants
from core.concepts.ranking import Ranking
from core.concepts.reasons import reasons
from flutui.app.dialogs.pickers import ListDialog
from flutui.app.widgets.grid import Grid
from flutui.app.widgets.sheet import Column, Sheet
from flutui.app.widgets.view import View, plain

_GLYPHS, _ASCII = "•+○·─│┼◉", "*+o.-|+@"
"""One for each kind, then the two thresholds, their crossing, and the chosen query."""
_STYLES = "$primary", "bold $success", "$primary", "$warning", "dim", "dim", "dim", "bold reverse"
_LISTED = np.array([3, 0, 2, 1])
"""Each kind's turn in the list. The rescued and those left out are what one came to see."""


class Scatter(View):
    def __init__(self, points: Quadrants) -> None:
        super().__init__()
        self.points = points
        self.chosen: int | None = None

    def render(self) -> Content:
        points, (width, height) = self.points, self.size
        if height < 4:
            return Content()
        glyphs = _ASCII if self.marker == "ascii" else _GLYPHS
        rows = height - 2
        x, x_rule = _cells(points.meaning, points.spans[0], width)
        y, y_rule = _cells(points.movement, points.spans[1], rows)
        cells = np.full((rows, width), -1)
        cells[y_rule], cells[:, x_rule], cells[y_rule, x_rule] = 4, 5, 6
        rarest_last = np.argsort(-_LISTED[points.kinds], kind="stable")
        cells[y[rarest_last], x[rarest_last]] = points.kinds[rarest_last]
        if self.chosen is not None:
            cells[y[self.chosen], x[self.chosen]] = 7
        lines = [
            Content.assemble(
                *(
                    ((glyphs + " ")[cell] * len(list(run)), (*_STYLES, "")[cell])
                    for cell, run in groupby(line)
                )
            )
            for line in cells[::-1].tolist()
        ]
        counts = np.bincount(points.kinds, minlength=len(KINDS))
        keys = (f"{glyphs[at]} {counts[at]:,} {label}" for at, label in enumerate(KINDS))
        legend = Content("   ").join(map(plain, keys, _STYLES))
        axes = "up: moves with it beyond the season", "right: close in meaning"
        return Content("\n").join(
            [plain(axes[0].ljust(width - len(axes[1])) + axes[1], "dim"), *lines, legend]
        )


class QuadrantsDialog(ListDialog):
    """Answers with the dataset's column of the chosen query."""

    BINDINGS: ClassVar = [Binding("tab", "move(1)")]
    HINT = "↑ ↓ choose   enter detail   esc close"

    def __init__(self, title: str, points: Quadrants, ranking: Ranking, names: list[str]) -> None:
        super().__init__(title, prompt="type to find a query")
        self._points, self._ranking, self._names = points, ranking, names
        self._scatter, self._why = Scatter(points), Static(classes="why")
        self.grid = Grid(self.action_choose, self._moved)
        self.grid.can_focus = False

    def parts(self) -> Iterable[Widget]:
        return self._scatter, self.field, self.grid, self._why

    def on_mount(self) -> None:
        points = self._points
        columns = [
            Column("query", self._names),
            Column("verdict", np.array(KINDS, object)[points.kinds]),
            Column("closeness", points.meaning, ".1f"),
            Column("movement", points.movement, ".1f"),
        ]
        order = np.lexsort((-points.movement, _LISTED[points.kinds]))
        self.grid.show(Sheet(columns, order, ids=points.columns))
        self._moved()

    def typed(self, text: str) -> None:
        self.grid.arrangement.search = text
        self.grid.rearrange()
        self._moved()

    def action_choose(self) -> None:
        self.answer(self.grid.row_id)

    def _moved(self) -> None:
        self._scatter.chosen = row = self.grid.row
        self._scatter.refresh()
        why = reasons(self._ranking, self._points.columns[[] if row is None else [row]])
        self._why.update(plain("".join(why), "$text-secondary"))


def _cells(values: np.ndarray, span: tuple[float, float], count: int) -> tuple[np.ndarray, int]:
    """Each value's cell, and the threshold's, which it has to itself."""
    rule = round(float(np.interp(1, span, (1, count - 2))))
    below = np.interp(values, (span[0], 1), (0, rule - 1))
    above = np.interp(values, (1, span[1]), (rule + 1, count - 1))
    return np.where(values < 1, below, above).round().astype(int), rule
