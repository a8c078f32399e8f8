"""A region's signals as they stood on each day."""

import datetime as dt
from dataclasses import replace
from functools import partial

import numpy as np

from core.backtest.known.catching_up import MOST_BEHIND
from core.data.dates.periods import on_periods, period_ends, period_numbers
from core.data.table import DAY, Dataset, Frequency, Table
from core.support.memo import Memo


class SignalReports:
    """A signal with report dates is replayed. One without is known once its period has ended."""

    def __init__(self, dataset: Dataset, as_of: dt.date | None) -> None:
        self._tables, self._frequency = dataset.signals, dataset.frequency
        self._today = np.datetime64(as_of or dt.date.max)
        self._kept = Memo[np.ndarray](4 * len(self._tables))
        self._anchor = dataset.ends[0]
        self.are_dated = any(table.reports for table in self._tables)

    def on(self, day: np.datetime64 | None, ends: np.ndarray) -> dict[str, np.ndarray]:
        """Each signal's values for these consecutive periods, as known on `day`, or else today."""
        day = self._today if day is None else min(day, self._today)
        found = {}
        for table in self._tables:
            key = table, table.reports and table.reports.count_by(day), ends[0], len(ends)
            values = self._kept(key, partial(self._aligned, table, day, ends))
            found[table.names[0]] = np.where(ends <= day, values, np.nan)
        return found

    def _aligned(self, table: Table, day: np.datetime64, ends: np.ndarray) -> np.ndarray:
        if table.reports:
            table = replace(table, values=table.reports.table(day, table.values.shape))
        return on_periods(table, ends, self._frequency)[:, 0]

    def periods(self) -> int:
        """How many periods there are from the dataset's first to today's newest signal."""
        if not self._tables:
            return 0
        last = min(max(table.ends[-1] for table in self._tables), self._today)
        count = int(period_numbers(np.array(last + DAY), self._anchor, self._frequency)) + 1
        ends = period_ends(np.arange(max(count, 1)), self._anchor, self._frequency)
        known = np.isfinite(list(self.on(None, ends).values())).any(axis=0)
        return int(np.flatnonzero(known).max(initial=-1)) + 1


def signal_delays(signals: dict[str, np.ndarray], row: int, frequency: Frequency) -> dict[str, int]:
    """How many periods before `row` each signal ends. One that ended long before is left out."""
    recent = slice(max(row - MOST_BEHIND[frequency], 0), row + 1)
    known = {name: np.isfinite(values[recent])[::-1] for name, values in signals.items()}
    return {name: int(each.argmax()) for name, each in known.items() if each.any()}
