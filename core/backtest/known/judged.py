"""Each report of a region's figures, less those that are incomplete or doubted."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.backtest.known.doubts import Doubt, Judge
from core.backtest.known.revisions import Triangle
from core.backtest.known.weekdays import scheduled_zeros, weeks_shared_out
from core.data.dates.periods import period_numbers
from core.data.reports import Reports
from core.data.table import Dataset
from core.regressors.filling import Revisions
from core.support.memo import Memo

# A backtest passes over its reports several times, and would otherwise judge each again.
_KEPT_REPORTS = 256


@dataclass(frozen=True, eq=False)
class JudgedReport:
    """Rows count from the dataset's first period, so the figures before that have negative ones."""

    believed: np.ndarray
    """On the figures' whole calendar, with NaN for those that are incomplete or left out."""
    revisions: Revisions | None
    doubt: Doubt | None
    typos: np.ndarray
    surge: np.ndarray | None
    """If the newest figure is part of one, its level by the period modulo 7."""


class JudgedReports:
    """Indexed from the oldest. A file with no report dates is one with a single report."""

    def __init__(
        self,
        dataset: Dataset,
        trusted_days: tuple[str, ...],
        other_series: Callable[[np.datetime64 | None], Iterable[np.ndarray]],
        judged: Iterable[tuple[Hashable, JudgedReport]] = (),
    ) -> None:
        """`other_series` gives the sources to check against, as they stood on a day or today."""
        self._figures = figures = dataset.figures
        self._name, self._other_series = dataset.truth_name, other_series
        first = int(np.searchsorted(figures.ends, dataset.ends[0]))
        self.span = slice(first, first + len(dataset.ends))
        """Where the dataset's periods lie on the figures' calendar."""
        self.newest = len(figures.reports.days) - 1 if figures.reports else 0
        self.judged = Memo[JudgedReport](_KEPT_REPORTS, judged)
        self._triangle = figures.reports and Triangle(figures, figures.reports)
        days = np.array(trusted_days, "M8[D]")
        self._trusted_rows = period_numbers(days, figures.ends[0], figures.frequency)

    def __getitem__(self, index: int) -> JudgedReport:
        return self.judged(index, partial(self._judge, index))

    def _judge(self, index: int) -> JudgedReport:
        """Earlier reports say how incomplete its figures are, and `Judge` whether any is wrong."""
        figures, is_newest = self._figures, index == self.newest
        believed, day, revisions = figures.values[:, 0].astype(float), None, None
        if figures.reports and self._triangle:
            day = figures.reports.days[index]
            believed = figures.reports.table(day, figures.values.shape)[:, 0].astype(float)
            revisions = _without(self._triangle.revisions(index, believed), self._trusted_rows)
        closed = None
        if figures.frequency == "daily":
            believed = weeks_shared_out(believed)
            closed = scheduled_zeros(believed)
        trusted = np.isin(np.arange(len(believed)), self._trusted_rows)
        sources = partial(self._other_series, None if is_newest else day)
        judge = Judge(believed, closed, trusted, self._name, sources)
        doubt, typos = judge.verdict()

        believed[typos] = np.nan
        if doubt and revisions and (not is_newest or _is_filling_in(doubt, revisions)):
            doubt = None
        if doubt and not doubt.is_believed:
            believed[doubt.rows] = np.nan
            is_learned = revisions and len(revisions.incomplete)
            revisions = _without(revisions, doubt.rows) if is_learned else doubt.revisions

        first, own = self.span.start, believed[self.span]
        revisions = revisions and replace(revisions, rows=revisions.rows - first).within(len(own))
        if revisions and 2 * len(revisions.incomplete) < np.isfinite(own).sum():
            own[revisions.incomplete] = np.nan
        doubt = doubt and replace(doubt, rows=range(doubt.row - first, doubt.rows.stop - first))
        surge = judge.surge(np.isfinite(believed))
        return JudgedReport(believed, revisions, doubt, typos - first, surge)


def report_index(reports: Reports | None, day: np.datetime64) -> int:
    """The newest report by that day, or else the first."""
    return max(reports.count_by(day) - 1, 0) if reports else 0


def _without(revisions: Revisions | None, rows: np.ndarray | range) -> Revisions | None:
    return revisions and revisions.among(~np.isin(revisions.rows, rows))


def _is_filling_in(doubt: Doubt, revisions: Revisions) -> bool:
    """Whether the doubted figures only fall short, as earlier reports show that such figures do."""
    is_leap = doubt.reported > doubt.expected and doubt.row == revisions.rows[0]
    is_long_stop = doubt.fault == "stopped" and len(doubt.rows) > len(revisions.incomplete)
    return bool(len(revisions.incomplete)) and not is_leap and not is_long_stop
