"""All of a region's data, and when each part of it became known."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest.known.as_of import as_reported_on
from core.backtest.known.catching_up import catching_up, figures_alone
from core.backtest.known.doubts import Doubt, Judge, after_surge
from core.backtest.known.revisions import Triangle
from core.backtest.known.signals import SignalReports
from core.backtest.known.view import Known
from core.backtest.known.weekdays import scheduled_zeros, weeks_shared_out
from core.data.dates.periods import period_numbers
from core.data.reports import Reports
from core.data.table import DAY, PERIODS_PER_YEAR, Columns, Dataset, Table
from core.regressors.base import MIN_TRAINING
from core.regressors.baselines import last_known, seasonal_average
from core.regressors.filling import Revisions
from core.selectors.background import background_columns
from core.study.timing import TimingSettings
from core.support.memo import Memo

# A backtest passes over its reports several times, and would otherwise learn from each again.
_KEPT_REPORTS = 256


@dataclass(frozen=True, eq=False)
class _Report:
    """One report's figures, judged. Rows count from the dataset's first period."""

    believed: np.ndarray
    """On the figures' whole calendar, with NaN for those that are incomplete or left out."""
    revisions: Revisions | None
    doubt: Doubt | None
    typos: np.ndarray
    surge: float
    """Its level, if the newest figure is believed and is part of one. Otherwise 0."""


class Archive:
    """All the data of one region, and the rules that say when each part of it became known.

    A period from before the first report is estimated from that report, less its latest figures.
    So a file with no report dates is simply one with a single report.
    """

    def __init__(
        self,
        source: Dataset,
        timing: TimingSettings,
        caught_up: int | None = None,
        judged: Iterable[tuple[Hashable, _Report]] = (),
        others: Table | Callable[[], Table] | None = None,
    ) -> None:
        """With `caught_up`, it leaves out the queries and spans that many periods.

        `others` are other regions' figures as they stand today, to check today's report against.
        """
        self._caught_up, self._others = caught_up, others
        self._given, self.timing, self.delay = source, timing, timing.truth_delay
        if timing.as_of:
            source = as_reported_on(source, np.datetime64(timing.as_of), self.delay)
        self.unused_queries_end = source.ends[-1] if caught_up and source.names else None
        """The last period of queries that were left out for being old."""
        self._with_queries = source
        if caught_up:
            source = figures_alone(source, caught_up)
        self._source, figures = source, source.figures
        self._first = int(np.searchsorted(figures.ends, source.ends[0]))
        self._own = slice(self._first, self._first + len(source.ends))
        self._triangle = figures.reports and Triangle(figures, figures.reports)
        self._newest = len(figures.reports.days) - 1 if figures.reports else 0
        self._days = source.ends + timing.report_days * DAY
        self._reports = Memo[_Report](_KEPT_REPORTS, judged)
        self._snapshots = Memo[np.ndarray](2)
        self._signals = SignalReports(source, timing.as_of)
        self.skipped = self.skipping(source.ends)
        self.reported = source.truth
        """The newest report, as it was given."""
        today = self._report(self._newest)
        self.dataset = replace(source, truth=today.believed[self._own])
        """Its truth is the newest report, less the figures that are incomplete or left out."""
        self.doubt = today.doubt
        """About the newest figures, which can be later than the dataset's last period."""
        self.typos = today.typos
        """The rows of older figures that cannot be right. They too can be outside the dataset."""
        known = np.flatnonzero(np.isfinite(self.dataset.truth))
        self.pending = np.arange(known.max(initial=-1) + 1, len(source.ends))
        """The periods after the last figure that is believed. They are estimated today."""
        reports = figures.reports
        self.first_replayed = (
            int(np.searchsorted(self._days, reports.days[0])) if reports else len(source.ends)
        )
        """From this period on, a backtest sees the figures as they were reported."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """For another process, which need not judge the same reports again."""
        return Archive, (self._given, self.timing, self._caught_up, self._reports.items())

    def caught_up(self, newest: np.datetime64 | None) -> "Archive":
        """Itself, unless its figures, signals or the others' `newest` period are past its end."""
        periods = catching_up(self._source, self.delay, newest)
        spanned, signalled = periods or len(self.reported), self._signals.periods()
        # Queries that reach past the figures are not given up for a signal that reaches further.
        if signalled > spanned and (periods or np.isfinite(self.reported[-1])):
            periods = signalled
        return Archive(self._given, self.timing, periods, others=self._others) if periods else self

    def on(self, row: int) -> Known:
        """What was known when this period was estimated."""
        is_today = row in self.pending
        day = None if is_today else self._days[row]
        index = self._newest if is_today else self._report_for(row)
        report = self._report(index)
        truth, revisions = report.believed[self._own].copy(), report.revisions
        if not is_today:
            truth[max(row - self.delay + 1, 0) :] = np.nan
            # A report can hold an early count of the very period that is being estimated.
            stop = row + 1 if self.delay == 1 else row - self.delay + 1
            is_own_report = index == _index(self._source.figures.reports, day)
            is_replayed = row >= self.first_replayed and is_own_report
            revisions = revisions.within(stop) if revisions and is_replayed else None
        last = len(truth) - 1 if is_today else row
        values, signals = self._values(day), self._signals.on(day, self.dataset.ends)
        return Known(self.dataset, last, truth, values, self.skipped, revisions, signals)

    def signals(self, row: int | None, ends: np.ndarray) -> dict[str, np.ndarray]:
        """On these periods, which may lie outside the dataset's: on the day of `row`, or today."""
        return self._signals.on(None if row is None else self._days[row], ends)

    def lacks_history(self, row: int) -> bool:
        """Whether a later report has to stand in for that of this period's day."""
        return self._report_for(row) != _index(self._source.figures.reports, self._days[row])

    def _report_for(self, row: int) -> int:
        """That of the period's day or, if most history came later, the first report that has it."""
        index = _index(self._source.figures.reports, self._days[row])
        if index == self._newest:
            return index
        before = slice(max(row - self.delay + 1, 0))

        def figures_in(report: int) -> int:
            believed = self._report(report).believed[self._own]
            return int(np.count_nonzero(np.isfinite(believed[before]) & ~self.skipped[before]))

        needed = min(figures_in(self._newest) / 2, MIN_TRAINING)
        return next(at for at in range(index, self._newest + 1) if figures_in(at) >= needed)

    def views(self, rows: range, reads_truth: bool) -> Iterator[tuple[range, Known]]:
        """The periods in runs, each with one view that holds nothing too new for any of them.

        A model that reads no figures needs no later report of them than the one it learned from.
        """
        revised = self._source.reports or (
            reads_truth and (self._triangle or self._signals.are_dated)
        )
        starts = [row for row in rows[1:] if revised and row - 1 not in self.pending]
        for run in map(range, [rows.start, *starts], [*starts, rows.stop]):
            known = self.on(run[-1])
            if self._triangle and not reads_truth:
                known = replace(known, truth=self.on(rows.start).truth, revisions=None)
            yield run, known

    def baselines(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """These periods' last known value and seasonal average, from what was known then."""
        per_year = PERIODS_PER_YEAR[self.dataset.frequency]
        naive, seasonal = np.full((2, len(self.dataset.ends)), np.nan)
        for run, known in self.views(range(rows[0], rows[-1] + 1), reads_truth=True):
            naive[run] = last_known(known.truth, self.delay)[run]
            seasonal[run] = seasonal_average(known.only(known.rows), per_year, self.delay)[run]
        naive[self.pending] = self.dataset.truth[self.pending[:1] - 1]
        return {"naive": naive, "seasonal": seasonal}

    def figure_at(self, row: int) -> tuple[np.datetime64, float]:
        """A period's last day and its figure as reported, inside the dataset or not."""
        figures = self._source.figures
        return figures.ends[self._first + row], float(figures.values[self._first + row, 0])

    def chance_wrong(self, row: int) -> float:
        """Of this period's reported figure or, if it has none, of the newest one before it."""
        reported = self._source.figures.values[: self._first + row + 1, 0]
        newest = np.flatnonzero(np.isfinite(reported)).max(initial=0) - self._first
        return self.doubt.chance if self.doubt and newest in self.doubt.rows else 0.0

    def weighed(self, quantiles: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Today's (periods, levels) for the periods after the last believed figure, made safe.

        They do not undo a surge, they hold both readings of a doubtful newest figure, and they are
        0 on a weekday whose figure always is. Any model's estimates pass through here.
        """
        figures, report = self._source.figures, self._report(self._newest)
        periods = period_numbers(ends, figures.ends[0], figures.frequency)
        stop = np.flatnonzero(np.isfinite(report.believed))[-1] + 1
        if report.surge:
            least = after_surge(report.surge, np.maximum(periods - stop + 1, 1))
            quantiles = np.maximum(quantiles, least)
        if report.doubt and self.chance_wrong(len(figures.ends)):
            quantiles = report.doubt.covering(quantiles, periods - self._first)
        if figures.frequency == "daily":
            closed = np.flatnonzero(scheduled_zeros(report.believed[:stop]))
            is_closed = np.isin(periods % 7, closed[closed >= stop - 7] % 7)
            quantiles = np.where(is_closed[:, None], 0, quantiles)
        return np.minimum(quantiles, self.on(len(self.reported) - 1).ceiling)

    def skipping(self, ends: np.ndarray) -> np.ndarray:
        """Which of these periods nothing may learn from."""
        spans = np.array([each.split(":") for each in self.timing.skip], "M8[D]").reshape(-1, 2)
        inside = (ends[:, None] >= spans[:, 0]) & (ends[:, None] <= spans[:, 1])
        return inside.sum(axis=1) > 0

    def _believed_figures(self) -> np.ndarray:
        """Today's, as a column on the whole calendar."""
        return self._report(self._newest).believed[:, None].copy()

    def whole_truth(self) -> Table:
        """Every figure that may be learned from today, those from before the queries too."""
        return self._whole_truth

    @cached_property
    def _whole_truth(self) -> Table:
        figures = self._source.figures
        values = self._believed_figures()
        values[self.skipping(figures.ends)] = np.nan
        return replace(figures, values=values, reports=None)

    def course(self, row: int | None = None) -> tuple[Table, float]:
        """Every figure known on the day of `row`, or today, the newest ones less their usual bias.

        With it, the standard deviation of the newest one's revision, in logs. Skipped figures are
        there too, to start from and not to train on.
        """
        figures, spread = self._source.figures, 0.0
        if row is None:
            report, values = self._report(self._newest), self._believed_figures()
            truth, revisions, stop = self.dataset.truth, report.revisions, len(figures.ends)
        else:
            index, known = _index(figures.reports, self._days[row]), self.on(row)
            truth, revisions, stop = known.truth, known.revisions, self._first + row + 1
            if reports := figures.reports:
                values = reports.table(reports.days[index], figures.values.shape).astype(float)
            else:
                values = self._believed_figures()
        own = values[self._own, 0]
        own[:] = truth
        if revisions and revisions.reports is not None:
            logs, spread = revisions.logs, float(revisions.spread[0])
            own[revisions.rows] = logs.undo(logs(revisions.reported) - revisions.bias)
        return Table(figures.ends[:stop], figures.frequency, figures.names, values[:stop]), spread

    def _values(self, day: np.datetime64 | None) -> Columns:
        source = self._source
        if (reports := source.reports) is None or day is None:
            return source.values
        index, shape = _index(reports, day), (len(source.ends), len(source.names))
        return self._snapshots(index, lambda: reports.table(reports.days[index], shape))

    def _report(self, index: int) -> _Report:
        return self._reports(index, lambda: self._judged(index))

    def _judged(self, index: int) -> _Report:
        """A report, with what earlier reports say of its newest figures, and any doubt."""
        figures, is_newest = self._source.figures, index == self._newest
        believed, day, revisions = figures.values[:, 0].astype(float), None, None
        trusted_rows = self._trusted_rows()
        trusted = np.isin(np.arange(len(believed)), trusted_rows)
        if figures.reports and self._triangle:
            day = figures.reports.days[index]
            believed = figures.reports.table(day, figures.values.shape)[:, 0].astype(float)
            revisions = self._triangle.revisions(index, believed)
            revisions = revisions and revisions.among(~np.isin(revisions.rows, trusted_rows))
        closed = None
        if figures.frequency == "daily":
            believed = weeks_shared_out(believed)
            closed = scheduled_zeros(believed)
        judge = Judge(
            believed,
            closed,
            trusted,
            self._source.truth_name,
            lambda: list(self._other_series(None if is_newest else day)),
        )
        doubt, typos = judge.verdict()
        believed[typos] = np.nan
        if doubt and revisions and (not is_newest or _is_filling_in(doubt, revisions)):
            doubt = None
        if doubt and not doubt.is_believed:
            believed[doubt.rows] = np.nan
            if revisions and len(revisions.incomplete):
                revisions = revisions.among(~np.isin(revisions.rows, doubt.rows))
            else:
                revisions = doubt.revisions
        if revisions:
            revisions = replace(revisions, rows=revisions.rows - self._first)
            revisions = revisions.within(len(self._source.ends))
        own = believed[self._own]
        if revisions and 2 * len(revisions.incomplete) < np.isfinite(own).sum():
            own[revisions.incomplete] = np.nan
        if doubt:
            doubt = replace(
                doubt, rows=range(doubt.row - self._first, doubt.rows.stop - self._first)
            )
        surge = judge.surge(np.isfinite(believed))
        return _Report(believed, revisions, doubt, typos - self._first, surge)

    def _trusted_rows(self) -> np.ndarray:
        """On the figures' calendar. Any day of a period names it."""
        figures = self._source.figures
        days = np.array(self.timing.trust, "M8[D]")
        return period_numbers(days, figures.ends[0], figures.frequency)

    def _other_series(self, day: np.datetime64 | None) -> Iterator[np.ndarray]:
        """The queries, whatever the concept, and the other regions, on the figures' calendar."""
        source, ends = self._with_queries, self._source.figures.ends
        values = source.values if self._caught_up else self._values(day)
        if not isinstance(values, np.ndarray):
            # Of a set that stays in its files, a sample has to do.
            values = values[: len(source.ends), background_columns(source)]
        yield _on_calendar(ends, source.ends, values)
        others = self._others() if callable(self._others) else self._others
        if others and day is None:
            yield _on_calendar(ends, others.ends, others.values)


def _is_filling_in(doubt: Doubt, revisions: Revisions) -> bool:
    """Whether the doubted figures only fall short, as earlier reports show that such figures do."""
    is_leap = doubt.reported > doubt.expected and doubt.row == revisions.rows[0]
    is_long_stop = doubt.fault == "stopped" and len(doubt.rows) > len(revisions.incomplete)
    return bool(len(revisions.incomplete)) and not is_leap and not is_long_stop


def _on_calendar(wanted: np.ndarray, ends: np.ndarray, values: np.ndarray) -> np.ndarray:
    _, here, there = np.intersect1d(wanted, ends, return_indices=True)
    placed = np.full((len(wanted), values.shape[1]), np.nan, np.float32)
    placed[here] = values[there]
    return placed


def _index(reports: Reports | None, day: np.datetime64 | None) -> int:
    """The newest report by that day, or else the first."""
    return max(reports.count_by(day) - 1, 0) if reports and day is not None else 0
