"""A dataset and its signals as they stood on a day: cut back to it, or brought up to it.

A nowcast whose queries have fallen behind, or that has none, catches up from its figures alone.
"""

import datetime as dt
from dataclasses import replace
from functools import partial

import numpy as np

from core.data.dates.periods import on_periods, period_ends, period_numbers
from core.data.reports import Reports
from core.data.table import DAY, Dataset, Frequency, Table
from core.support.errors import InputError
from core.support.memo import Memo

MOST_BEHIND = {"daily": 28, "weekly": 8, "monthly": 3, "yearly": 2}
"""Periods. Data that end further back than this are not brought up to the other regions'."""


def as_reported_on(dataset: Dataset, day: np.datetime64, delay: int) -> Dataset:
    """Later periods and later reports are gone.

    Where no report is that old, the oldest stands in, less its last `delay` periods.
    """
    figures = dataset.figures
    stop, ended = (int(np.searchsorted(each.ends, day, "right")) for each in (dataset, figures))
    rates, rate_reports = _stood(figures.values, figures.reports, day, ended)
    if not (figures.reports and figures.reports.count_by(day)):
        # By the calendar, since the day may lie past the end of the files.
        due = period_numbers(np.array(day + DAY), figures.ends[0], figures.frequency) - delay
        rates, rate_reports = np.where(np.arange(ended)[:, None] < due, rates, np.nan), None
    if not dataset.names:
        # With no queries, the data end at the last figure, as a file saved that day would.
        stop = ended = int(np.flatnonzero(np.isfinite(rates)).max(initial=-1)) + 1
        rates = rates[:ended]
        rate_reports = rate_reports and rate_reports.keeping(rate_reports.rows < ended)
    truth = rates[np.searchsorted(figures.ends, dataset.ends[0]) :, 0][:stop]
    if not len(truth):
        raise InputError(
            f"By --as-of {day} no period had ended. The data run "
            f"from {dataset.ends[0]} to {dataset.ends[-1]}."
        )
    values, reports = dataset.values, None
    # Values that stay in their files have one report, and are cut as they are read.
    if isinstance(values, np.ndarray):
        values, reports = _stood(values, dataset.reports, day, stop)
    return replace(
        dataset,
        ends=dataset.ends[:stop],
        values=values,
        reports=reports,
        truth=truth,
        figures=replace(figures, ends=figures.ends[:ended], values=rates, reports=rate_reports),
    )


def _stood(
    values: np.ndarray, reports: Reports | None, day: np.datetime64, stop: int
) -> tuple[np.ndarray, Reports | None]:
    """The first `stop` periods of a table on that day, and its history until then."""
    if reports is None:
        return values[:stop], None
    day = max(day, reports.days[0])
    reports = reports.keeping((reports.rows < stop) & (reports.change_days() <= day))
    count = reports.count_by(day)
    reports = replace(reports, days=reports.days[:count], stops=reports.stops[:count])
    return reports.table(day, (stop, values.shape[1])), reports


def catching_up(dataset: Dataset, delay: int, newest: np.datetime64 | None) -> int | None:
    """How many periods figures alone should span, if that is more than the dataset does.

    `newest` is where the queries of most regions end.
    """
    figures = dataset.figures
    known = np.flatnonzero(np.isfinite(figures.values[:, 0]))
    # A figure long after the rest has a mistyped date.
    is_alone = len(known) > 1 and known[-1] - known[-2] > MOST_BEHIND[dataset.frequency]
    end = figures.ends[known[-2 if is_alone else -1]]
    reported, wanted = period_numbers(
        np.append(end, end if newest is None else newest), dataset.ends[0], dataset.frequency
    ).tolist()
    last = len(dataset.ends) - 1
    # Queries that reach well past the figures say more than those do, however old both are.
    is_in_reach = wanted - reported <= MOST_BEHIND[dataset.frequency] and last <= reported + delay
    stop = max(reported, wanted) if is_in_reach else reported
    return stop + 1 if stop > last else None


def figures_alone(dataset: Dataset, periods: int) -> Dataset:
    """With no queries, over this many periods from the same first one."""
    figures = dataset.figures
    first = int(np.searchsorted(figures.ends, dataset.ends[0]))
    count = max(first + periods, len(figures.ends))
    ends = period_ends(np.arange(count), figures.ends[0], figures.frequency)
    values = np.pad(
        figures.values, ((0, count - len(figures.ends)), (0, 0)), constant_values=np.nan
    )
    return replace(
        dataset,
        ends=ends[first : first + periods],
        names=(),
        values=np.empty((periods, 0), np.float32),
        reports=None,
        truth=values[first : first + periods, 0],
        figures=replace(figures, ends=ends, values=values),
    )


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
