"""The one table: columns of arrays, the rows that a search or a fold leaves, and its widget.

Only the rows in sight are drawn, so their number hardly matters.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from core.support.text import printable

Hook = Callable[[], object]
BAR = "bar"
"""The form of numbers from 0 to 1 that are drawn as bars."""
_BAR_WIDTH = 5
_MEASURED_ROWS = 200
# Widths for the elastic column: before the table scrolls, before columns are left out, and at most.
_LEAST_TEXT, _ENOUGH_TEXT, _ROOMY_TEXT = 12, 18, 48
_TONES = ("header", "cursor", "muted", "chosen", "positive", "negative")
_TITLES = {
    "min_z": "meaning",
    "min_r": "corr. over",
    "n": "periods",
    "r": "corr.",
    "r_train": "training corr.",
    "mae": "error",
    "mape": "% error",
    "rmse": "RMS error",
    "p": "p-value",
    "selected": "used",
}
"""What the screen calls the columns that files and the paper know by a symbol."""
_OPTIONAL = ("n", "r", "mape", "rmse", "p", "ratio", "selected", "peak_height", "peak_timing")


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Sequence[Any] | np.ndarray
    """An array of numbers, or anything else as text."""
    form: str = ""
    """A format for numbers; by default, `digits` of the largest. '+' adds sign and colour."""
    unit: str = ""
    digits: int = 3
    marks: dict[str, str] | None = None
    """One character to show for each value. Such a column has no title on screen."""
    optional: bool = False
    """Left out when the table is too narrow."""
    keys: np.ndarray | None = None
    """For text: the numbers that it is sorted by."""
    right: bool = False
    """For text: aligned as numbers are."""

    @property
    def numeric(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.dtype.kind in "iuf"

    @property
    def sorts_as_number(self) -> bool:
        return self.numeric or self.keys is not None

    @property
    def is_text(self) -> bool:
        return not self.numeric and not self.marks

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        known = np.asarray(self.values)[np.isfinite(self.values)]
        return (known.min(), known.max()) if len(known) else (0, 0)

    @cached_property
    def _format(self) -> str:
        if self.form.strip("+"):
            return self.form
        largest = max(map(abs, self._extremes))
        if np.asarray(self.values).dtype.kind != "f" or not largest:
            return self.form + ",.0f"
        places = self.digits - 1 - int(np.floor(np.log10(largest)))
        return self.form + (f",.{max(places, 0)}f" if -7 < places < 7 else ".1e")

    @cached_property
    def width(self) -> int:
        if self.marks:
            return 1
        values = self._extremes if self.numeric else self.values[:_MEASURED_ROWS]
        # A number's sort arrow stands in the space before its title. A title of several words
        # needs a wider gap, or it runs into its neighbour.
        title = cell_len(self.title) + (not self.numeric or " " in self.title)
        return max([title, *(cell_len(self.show(each)) for each in values)])

    def show(self, value: Any) -> str:
        if not self.numeric:
            return self.marks[value] if self.marks else printable(str(value))
        if not np.isfinite(value):
            return ""
        if self.form == BAR:
            return ("■" * round(value * _BAR_WIDTH)).ljust(_BAR_WIDTH, "·")
        return "·" if value == 0 and "+" in self.form else f"{value:{self._format}}{self.unit}"


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: Sequence[Column] = ()
    order: np.ndarray | None = None
    tone: Callable[[int], str] = lambda row: ""
    """A row's look: '', 'muted' or 'chosen'."""
    ids: np.ndarray | None = None
    """What each row stands for, such as a query's column; by default, its own number."""
    empty: str = ""
    """What to say when there are no rows."""

    @classmethod
    def of(cls, header: Sequence[str], rows: Iterable[Sequence[Any]], **rest: Any) -> "Sheet":
        cells = list(zip(*rows, strict=True)) or [()] * len(header)
        columns = []
        for name, values in zip(header, cells, strict=True):
            form = "+" if name.startswith("gain") else ""
            columns.append(Column(title_of(name), _typed(values), form, optional=name in _OPTIONAL))
        return cls(columns, **rest)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @cached_property
    def name_column(self) -> Column | None:
        """The first column of text, which is the one searched."""
        return next((each for each in self.columns if each.is_text), None)


@dataclass
class Arrangement:
    """How the user wants to see a table. It outlives the table's data."""

    search: str = ""
    sort: str | None = None
    reverse: bool = False
    groups: np.ndarray | None = None
    """A group for each row id. Only the first row of a group is shown."""
    _memo: dict[str, tuple[Any, Any, Any]] = field(default_factory=dict)

    def rows(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """The rows to show, and how many more are folded into each."""
        rows = np.arange(len(sheet)) if sheet.order is None else sheet.order
        column = next((each for each in sheet.columns if each.title == self.sort), None)
        if column and column.sorts_as_number:
            # Largest first, and blanks last in either direction.
            values = np.asarray(column.values if column.keys is None else column.keys, float)[rows]
            values = np.where(values == 0, np.nan, values) if "+" in column.form else values
            rows = rows[np.argsort(values if self.reverse else -values, kind="stable")]
        else:
            if column:
                ranks = self._remembered("ranks", column.values, None, _ranks)
                rows = rows[np.argsort(ranks[rows], kind="stable")]
            rows = rows[::-1] if self.reverse else rows
        if self.search.strip() and sheet.name_column:
            names = sheet.name_column.values
            rows = rows[self._remembered("found", names, self.search, self._found)[rows]]
        if self.groups is None:
            return rows, np.zeros(len(rows), int)
        groups = self.groups[rows if sheet.ids is None else sheet.ids[rows]]
        _, first, counts = np.unique(groups, return_index=True, return_counts=True)
        return rows[np.sort(first)], counts[np.argsort(first)] - 1

    def _found(self, names: Sequence[Any]) -> np.ndarray:
        folded = self._remembered("folded", names, None, _folded)
        found = np.ones(len(names), bool)
        for word in self.search.casefold().split():
            found &= np.fromiter((word in name for name in folded), bool, len(folded))
        return found

    def _remembered(self, name: str, values: Any, key: Any, make: Callable[[Any], Any]) -> Any:
        """Work on text is the slow part, and the same names come back with every ranking."""
        held = self._memo.get(name)
        if held is None or held[0] is not values or held[1] != key:
            held = self._memo[name] = values, key, make(values)
        return held[2]


def no_hook() -> None:
    pass


def title_of(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))


def _folded(names: Sequence[Any]) -> list[str]:
    return [str(name).casefold() for name in names]


def _ranks(names: Sequence[Any]) -> np.ndarray:
    folded = _folded(names)
    return np.argsort(sorted(range(len(folded)), key=folded.__getitem__))


def _typed(values: Sequence[Any]) -> Sequence[Any] | np.ndarray:
    known = [each for each in values if each is not None]
    if not known or any(isinstance(each, bool) or not isinstance(each, Real) for each in known):
        words = {None: "", True: "yes", False: "no"}
        return [words[each] if each is None or isinstance(each, bool) else each for each in values]
    whole = len(known) == len(values) and all(isinstance(each, Integral) for each in known)
    return np.array(values, int if whole else float)


class SheetView(ScrollView, can_focus=True):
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

    def __init__(self, chosen: Hook, moved: Hook = no_hook) -> None:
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
        """Keep the optional columns that fit. The widest column of text takes what is left."""
        columns = list(self.sheet.columns)
        optional = [each for each in columns if each.optional]
        needed = [each for each in columns if not each.optional]
        texts = [each for each in needed if each.is_text]
        names = (each for each in texts if each.keys is None)
        elastic = max(names, key=lambda each: each.width, default=None)
        natural = elastic.width if elastic else 0
        most = max(natural, _ROOMY_TEXT) if len(texts) == 1 else natural
        spare = self.size.width - 2 - sum(each.width + 1 for each in needed) + natural
        for column in optional:
            if spare - column.width - 1 >= min(natural, _ENOUGH_TEXT):
                spare -= column.width + 1
            else:
                columns.remove(column)
        width = min(max(spare, min(natural, _LEAST_TEXT)), most)
        self._columns = [(each, width if each is elastic else each.width) for each in columns]
        self.virtual_size = Size(sum(width + 1 for _, width in self._columns), len(self.rows) + 1)

    def _heading(self, column: Column, width: int) -> str:
        arrow = "↑" if self.arrangement.reverse == column.sorts_as_number else "↓"
        arrow = arrow if column.title == self.arrangement.sort else ""
        title = "" if column.marks else column.title
        if column.numeric or column.right:
            return (arrow + title).rjust(width + 1)
        return _padded(title + arrow, width, False)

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
                more = f" (+{self.folded[place]})"
                text = _padded(text, max(1, width - len(more)), False).strip() + more
            if "+" in column.form and value and tone != "muted":
                style += self._tones["positive" if value > 0 else "negative"]
            text = _padded(text, width, column.numeric or column.right)
            cells.append(Segment(text, style + cursor))
        return cells


def _padded(text: str, width: int, right: bool) -> str:
    """A space, then exactly `width` cells."""
    gap = width - cell_len(text)
    if gap < 0:
        return f" {set_cell_size(text, width - 1)}…"
    return f" {' ' * gap}{text}" if right else f" {text}{' ' * gap}"
