"""The one table widget. It draws only the rows in sight, so their number hardly matters."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from flutui.app.widgets.sheet import Arrangement, Column, Sheet

# Widths for the elastic column: before the table scrolls, before columns are left out, and at most.
_LEAST_TEXT, _ENOUGH_TEXT, _ROOMY_TEXT = 12, 18, 48
_TONES = ("header", "cursor", "muted", "chosen", "positive", "negative")


class Grid(ScrollView, can_focus=True):
    ALLOW_MAXIMIZE = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"grid--{tone}" for tone in _TONES}
    BINDINGS: ClassVar = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home,g", "page(-1e9)"),
        Binding("end,G", "page(1e9)"),
    ]

    def __init__(
        self, chosen: Callable[[], object], moved: Callable[[], object] = lambda: None
    ) -> None:
        super().__init__()
        self.sheet, self.arrangement = Sheet(), Arrangement()
        self.rows = self.folded = np.zeros(0, int)
        self.place = 0
        """The cursor's place among the rows shown."""
        self._chosen, self._moved = chosen, moved
        self._tones: dict[str, Style] = {}
        self._columns: list[tuple[Column, int]] = []

    @property
    def row(self) -> int | None:
        return int(self.rows[self.place]) if len(self.rows) else None

    @property
    def row_id(self) -> int | None:
        ids = self.sheet.ids
        return self.row if ids is None or self.row is None else int(ids[self.row])

    def show(self, sheet: Sheet, follow: bool = True) -> None:
        """The cursor follows its row, unless it is at the top, where the best rows arrive."""
        held = self.row_id if follow and self.place else None
        line = self.place - self.scroll_offset.y
        self.sheet = sheet
        self.rows, self.folded = self.arrangement.rows(sheet)
        ids = self.rows if sheet.ids is None else sheet.ids[self.rows]
        found = np.flatnonzero(ids == held)
        self.place = int(found[0]) if len(found) else max(0, min(self.place, len(ids) - 1))
        self._measure()
        self._scroll_to_line(self.place - line)

    def rearrange(self) -> None:
        """Show the first rows after a change of search or order."""
        self.place = 0
        self.show(self.sheet)
        self.move_to(0)

    def sort_by(self, title: str | None) -> None:
        self.arrangement.reverse = title == self.arrangement.sort and not self.arrangement.reverse
        self.arrangement.sort = title
        self.rearrange()

    def move_to(self, place: int) -> None:
        self.place = max(0, min(place, len(self.rows) - 1))
        self._scroll_to_line(self.scroll_offset.y)
        self._moved()

    def move_to_row(self, row: int) -> None:
        """To a row of the sheet, if it is shown."""
        for place in np.flatnonzero(self.rows == row):
            self.move_to(int(place))

    def action_move(self, step: int) -> None:
        self.move_to(self.place + step)

    def action_page(self, pages: float) -> None:
        self.move_to(self.place + int(pages * self._page))

    def on_resize(self) -> None:
        self._measure()
        self._scroll_to_line(self.scroll_offset.y)

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot is None:
            return
        if spot.y == 0:
            edges = np.cumsum([width + 1 for _, width in self._columns])
            index = np.searchsorted(edges, spot.x + self.scroll_offset.x, "right")
            if index < len(self._columns):
                self.sort_by(self._columns[index][0].title)
        elif (place := spot.y - 1 + self.scroll_offset.y) < len(self.rows):
            self.move_to(place)
            if event.chain == 2:
                self._chosen()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Styles are slow to look up, so once serves all the lines.
        self._tones = {"": self.rich_style} | {
            name: self.get_component_rich_style(f"grid--{name}", partial=True) for name in _TONES
        }
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        place, width = self.scroll_offset.y + y - 1, self.size.width
        if y == 0:
            style = self._tones[""] + self._tones["header"]
            cells = [Segment(self._heading(*each), style) for each in self._columns]
        elif place < len(self.rows):
            cells = self._cells(place)
        else:
            message = "Nothing matches." if len(self.sheet) else self.sheet.empty
            text = f" {message}" if place == 0 else ""
            cells = [Segment(text, self._tones[""] + self._tones["muted"])]
        left = self.scroll_offset.x
        return Strip(cells).crop_extend(left, left + width, self._tones[""])

    @property
    def _page(self) -> int:
        return max(1, self.scrollable_content_region.height - 1)

    def _scroll_to_line(self, top: int) -> None:
        top = min(max(top, self.place - self._page + 1), self.place)
        self.scroll_to(y=top, animate=False, force=True)
        self.refresh()

    def _measure(self) -> None:
        """The widest column of text gives or takes what the others leave."""
        columns = list(self.sheet.columns)
        texts = [
            each for each in columns if each.is_text and not each.optional and each.keys is None
        ]
        elastic = max(texts, key=lambda each: each.width, default=None)
        least, most = (min(elastic.width, _LEAST_TEXT), elastic.width) if elastic else (0, 0)
        most = (
            max(most, _ROOMY_TEXT)
            if sum(each.is_text and not each.optional for each in columns) == 1
            else most
        )

        def spare() -> int:
            return (
                self.size.width
                - 2
                - sum(1 + each.width * (each is not elastic) for each in columns)
            )

        for column in reversed(self.sheet.columns):
            if column.optional and spare() < min(most, _ENOUGH_TEXT):
                columns.remove(column)
        width = min(max(spare(), least), most)
        self._columns = [(each, width if each is elastic else each.width) for each in columns]
        self.virtual_size = Size(sum(width + 1 for _, width in self._columns), len(self.rows) + 1)

    def _heading(self, column: Column, width: int) -> str:
        arrow = "↑" if self.arrangement.reverse == column.sorts_as_number else "↓"
        arrow = arrow if column.title == self.arrangement.sort else ""
        title = "" if column.marks else column.title
        if column.numeric or column.right:
            return (arrow + title).rjust(width + 1)
        return _fitted(title + arrow, width, False)

    def _cells(self, place: int) -> list[Segment]:
        row = int(self.rows[place])
        tone = self.sheet.tone(row)
        base = self._tones[""] + self._tones[tone]
        cursor = self._tones["cursor"] if place == self.place else None
        cells = []
        for column, width in self._columns:
            value, style = column.values[row], base
            text = column.show(value)
            if column is self.sheet.name_column and self.folded[place]:
                more = f" +{self.folded[place]}"
                text = _fitted(text, max(1, width - len(more)), False).strip() + more
            if "+" in column.form and value and tone != "muted":
                style += self._tones["positive" if value > 0 else "negative"]
            cells.append(
                Segment(_fitted(text, width, column.numeric or column.right), style + cursor)
            )
        return cells


def _fitted(text: str, width: int, right: bool) -> str:
    """A space, then exactly `width` cells."""
    gap = width - cell_len(text)
    if gap < 0:
        return f" {set_cell_size(text, width - 1)}…"
    return f" {' ' * gap}{text}" if right else f" {text}{' ' * gap}"
