"""A table as columns of arrays, and the rows that a search, a sort and a fold leave of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from rich.cells import cell_len

from core.support.text import printable

BAR = "bar"
"""The form of numbers from 0 to 1 that are drawn as bars."""
_BAR_WIDTH = 5
_MEASURED_ROWS = 200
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
        columns = [
            Column(
                title_of(name),
                _typed(values),
                "+" * name.startswith("gain"),
                optional=name in _OPTIONAL,
            )
            for name, values in zip(header, cells, strict=True)
        ]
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
