"""The history of a table whose values are revised: what each report changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Reports:
    """Only changes are kept, oldest report first, so memory grows with what was revised.

    A table with one report needs none of this.
    """

    days: np.ndarray
    """The day of each report, rising, as datetime64[D]."""
    stops: np.ndarray
    """For each report, how many changes it and all earlier ones made."""
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    """With `rows` and `columns`, each change. NaN withdraws a value."""

    @classmethod
    def of(cls, snapshots: Iterable[tuple[np.datetime64, np.ndarray]]) -> Self:
        """Build from the whole (periods, series) table as it stood on each day, oldest first."""
        days, changes, before = [], [], np.array(np.nan)
        for day, table in snapshots:
            rows, columns = np.nonzero(_differs(table, before))
            days.append(day)
            changes.append((rows.astype(np.int32), columns.astype(np.int32), table[rows, columns]))
            before = table.copy()
        stops = np.cumsum([len(rows) for rows, _, _ in changes])
        parts = (np.concatenate(part) for part in zip(*changes, strict=True))
        return cls(np.array(days, "M8[D]"), stops, *parts)

    @classmethod
    def of_rows(
        cls, days: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
    ) -> Self:
        """Build from dated values. Of several for one cell and day, the last one stands."""
        cells = rows.astype(np.int64) << 32 | columns
        order = np.lexsort((days, cells))
        is_last = np.diff(cells[order], append=-1) != 0
        is_last[:-1] |= days[order[1:]] != days[order[:-1]]
        order = order[is_last]
        before = np.where(np.diff(cells[order], prepend=-1), np.nan, np.roll(values[order], 1))
        order = order[_differs(values[order], before)]
        order = order[np.argsort(days[order], kind="stable")]
        distinct = np.unique(days)
        stops = np.searchsorted(days[order], distinct, side="right")
        cell = rows[order].astype(np.int32), columns[order].astype(np.int32)
        return cls(distinct, stops, *cell, values[order])

    def change_days(self) -> np.ndarray:
        """The day of each change."""
        return np.repeat(self.days, np.diff(self.stops, prepend=0))

    def keeping(self, kept: np.ndarray) -> Self:
        """Keep only the changes in this mask."""
        stops, values = np.append(0, np.cumsum(kept))[self.stops], self.values[kept]
        rows, columns = self.rows[kept], self.columns[kept]
        return replace(self, stops=stops, rows=rows, columns=columns, values=values)

    def replay(self, shape: tuple[int, int]) -> Iterator[tuple[np.datetime64, np.ndarray]]:
        """Each day with the table as it then stood. The next step overwrites that table."""
        table = np.full(shape, np.nan, self.values.dtype)
        for day, start, stop in zip(self.days, [0, *self.stops], self.stops, strict=False):
            table[self.rows[start:stop], self.columns[start:stop]] = self.values[start:stop]
            yield day, table

    def count_by(self, day: np.datetime64) -> int:
        """How many reports had been made by the end of `day`."""
        return int(np.searchsorted(self.days, day, side="right"))

    def table(self, day: np.datetime64, shape: tuple[int, int]) -> np.ndarray:
        """The (periods, series) table as it stood at the end of `day`."""
        made = slice(np.append(0, self.stops)[self.count_by(day)])
        cells = self.rows[made].astype(np.intp) * shape[1] + self.columns[made]
        newest = np.full(shape[0] * shape[1], -1)
        np.maximum.at(newest, cells, np.arange(len(cells)))
        return np.append(self.values[made], self.values.dtype.type(np.nan))[newest].reshape(shape)


def _differs(values: np.ndarray, before: np.ndarray) -> np.ndarray:
    return (values != before) & ~(np.isnan(values) & np.isnan(before))
