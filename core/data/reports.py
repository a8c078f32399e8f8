"""The history of a table whose values are revised: what each report changed."""

from collections.abc import Iterable
from dataclasses import dataclass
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
        """From the whole (periods, series) table as it stood on each day, oldest first."""
        days, changes, before = [], [], np.array(np.nan)
        for day, table in snapshots:
            rows, columns = np.nonzero((table != before) & ~(np.isnan(table) & np.isnan(before)))
            days.append(day)
            changes.append((rows.astype(np.int32), columns.astype(np.int32), table[rows, columns]))
            before = table.copy()
        stops = np.cumsum([len(rows) for rows, _, _ in changes])
        parts = (np.concatenate(part) for part in zip(*changes, strict=True))
        return cls(np.array(days, "M8[D]"), stops, *parts)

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
