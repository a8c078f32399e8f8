"""All of a region's data, and when each part of it became known."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from core.data.dates.periods import on_periods, period_numbers
from core.data.table import DAY, PERIODS_PER_YEAR, Columns, Dataset, Table
from core.panel.as_of import SignalReports, as_reported_on, catching_up, figures_alone
from core.panel.doubts import after_surge
from core.panel.judged import JudgedReport, JudgedReports, report_index
from core.panel.known import Known
from core.panel.weekdays import scheduled_zeros
from core.regressors.base import MIN_TRAINING
from core.regressors.baselines import last_known, seasonal_average
from core.selectors.background import background_columns
from core.study.timing import TimingSettings
from core.support.memo import Memo


class Archive:
    """One region's vintages: its figures, queries and signals as they stood on each day.

    The attributes describe today, and `on` gives the day on which a period was estimated. A period
    from before the first report is estimated from that report, less its latest figures. A *row*
    counts from the dataset's first period, and the figures can reach past both its ends.
    """

    def __init__(
        self,
        source: Dataset,
        timing: TimingSettings,
        caught_up: int | None = None,
        judged: Iterable[tuple[Hashable, JudgedReport]] = (),
        others: Callable[[], Table] | None = None,
    ) -> None:
        """With `caught_up`, it leaves out the queries and spans that many periods.

        `others` gives other regions' figures as they stand today, to check today's report against.
        """
        self._given, self._caught_up, self._others = source, caught_up, others
        self.timing, self.delay = timing, timing.truth_delay
        if timing.as_of:
            source = as_reported_on(source, np.datetime64(timing.as_of), self.delay)
        self._with_queries = source
        self.unused_queries_end = source.ends[-1] if caught_up and source.names else None
        """The last period of queries that were left out for being old."""
        self._source = source = figures_alone(source, caught_up) if caught_up else source
        self._days = source.ends + timing.report_days * DAY
        self._query_vintages = Memo[np.ndarray](2)
        self._signals = SignalReports(source, timing.as_of)
        self._reports = JudgedReports(source, timing.trust, self._other_series, judged)
        self._span, self._today = self._reports.span, self._reports[self._reports.newest]

        self.skipped = self.skipping(source.ends)
        self.reported = source.truth
        """The newest report, as it was given."""
        self.dataset = replace(source, truth=self._today.believed[self._span])
        """Its truth is the newest report, less the figures that are incomplete or left out."""
        self.doubt = self._today.doubt
        """About the newest figures."""
        self.is_surging = self._today.surge is not None
        """Whether the newest figure is far above those of a few periods ago."""
        self.typos = self._today.typos
        """The rows of older figures that cannot be right."""
        known = np.flatnonzero(np.isfinite(self.dataset.truth))
        self.pending = np.arange(known.max(initial=-1) + 1, len(source.ends))
        """The periods after the last figure that is believed. They are estimated today."""
        reports = source.figures.reports
        self.first_replayed = (
            int(np.searchsorted(self._days, reports.days[0])) if reports else len(source.ends)
        )
        """From this period on, a backtest sees the figures as they were reported."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """For another process, which need not judge the same reports again."""
        return Archive, (self._given, self.timing, self._caught_up, self._reports.judged.items())

    def caught_up(self, newest: np.datetime64 | None) -> "Archive":
        """Itself, unless its figures, signals or the others' `newest` period are past its end."""
        periods = catching_up(self._source, self.delay, newest)
        spanned, signalled = periods or len(self.reported), self._signals.periods()
        # Queries that reach past the figures are not given up for a signal that reaches further.
        if signalled > spanned and (periods or np.isfinite(self.reported[-1])):
            periods = signalled
        return Archive(self._given, self.timing, periods, others=self._others) if periods else self

    # What was known on a given day.

    def on(self, row: int) -> Known:
        """What was known when this period was estimated."""
        is_today = row in self.pending
        day = None if is_today else self._days[row]
        report = self._today if is_today else self._reports[self._usable_report(row)]
        truth, revisions = report.believed[self._span].copy(), report.revisions
        if not is_today:
            truth[max(row - self.delay + 1, 0) :] = np.nan
            # A report can hold an early count of the very period that is being estimated.
            stop = row + 1 if self.delay == 1 else row - self.delay + 1
            is_replayed = row >= self.first_replayed and not self.lacks_history(row)
            revisions = revisions.within(stop) if revisions and is_replayed else None
        last = len(truth) - 1 if is_today else row
        queries, signals = self._queries(day), self._signals.on(day, self.dataset.ends)
        return Known(self.dataset, last, truth, queries, self.skipped, revisions, signals)

    def views(self, rows: range, reads_truth: bool) -> Iterator[tuple[range, Known]]:
        """The periods in runs, each with one view that holds nothing too new for any of them.

        A model that reads no figures needs no later report of them than the one it learned from.
        """
        are_dated = self._source.figures.reports
        revised = self._source.reports or (reads_truth and (are_dated or self._signals.are_dated))
        starts = [row for row in rows[1:] if revised and row - 1 not in self.pending]
        for run in map(range, [rows.start, *starts], [*starts, rows.stop]):
            known = self.on(run[-1])
            if are_dated and not reads_truth:
                known = replace(known, truth=self.on(rows.start).truth, revisions=None)
            yield run, known

    def vintage(self, row: int | None = None) -> tuple[Table, float]:
        """Every figure known on the day of `row`, or today, the newest ones less their usual bias.

        With it, the standard deviation of the newest one's revision, in logs. Skipped figures are
        there too, to start from and not to train on.
        """
        figures, spread = self._source.figures, 0.0
        values, revisions, stop = self._today.believed.copy(), self._today.revisions, None
        if row is not None:
            known, stop = self.on(row), self._span.start + row + 1
            values = self._reports[self._report_on(row)].believed.copy()
            values[self._span], revisions = known.truth, known.revisions
        if revisions and revisions.reports is not None:
            logs, spread = revisions.logs, float(revisions.spread[0])
            corrected = logs.undo(logs(revisions.reported) - revisions.bias)
            values[self._span][revisions.rows] = corrected
        table = Table(figures.ends[:stop], figures.frequency, figures.names, values[:stop, None])
        return table, spread

    def signals(self, row: int | None, ends: np.ndarray) -> dict[str, np.ndarray]:
        """On these periods, which may lie outside the dataset's: on the day of `row`, or today."""
        return self._signals.on(None if row is None else self._days[row], ends)

    def baselines(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """These periods' last known value and seasonal average, from what was known then."""
        per_year = PERIODS_PER_YEAR[self.dataset.frequency]
        naive, seasonal = np.full((2, len(self.dataset.ends)), np.nan)
        for run, known in self.views(range(rows[0], rows[-1] + 1), reads_truth=True):
            naive[run] = last_known(known.truth, self.delay)[run]
            seasonal[run] = seasonal_average(known.only(known.rows), per_year, self.delay)[run]
        naive[self.pending] = self.dataset.truth[self.pending[:1] - 1]
        return {"naive": naive, "seasonal": seasonal}

    def lacks_history(self, row: int) -> bool:
        """Whether a later report has to stand in for that of this period's day."""
        return self._usable_report(row) != self._report_on(row)

    def _report_on(self, row: int) -> int:
        return report_index(self._source.figures.reports, self._days[row])

    def _usable_report(self, row: int) -> int:
        """That of the period's day or, if most history came later, the first report that has it."""
        index, newest = self._report_on(row), self._reports.newest
        if index == newest:
            return index
        before = slice(max(row - self.delay + 1, 0))

        def figures_in(report: int) -> int:
            believed = self._reports[report].believed[self._span]
            return int(np.count_nonzero(np.isfinite(believed[before]) & ~self.skipped[before]))

        needed = min(figures_in(newest) / 2, MIN_TRAINING)
        return next(at for at in range(index, newest + 1) if figures_in(at) >= needed)

    def _queries(self, day: np.datetime64 | None) -> Columns:
        source = self._source
        if (reports := source.reports) is None or day is None:
            return source.values
        index, shape = report_index(reports, day), (len(source.ends), len(source.names))
        return self._query_vintages(index, lambda: reports.table(reports.days[index], shape))

    def _other_series(self, day: np.datetime64 | None) -> Iterator[np.ndarray]:
        """All the queries, each signal and the other regions, on the figures' calendar."""
        source, ends = self._with_queries, self._source.figures.ends

        def placed(own_ends: np.ndarray, values: np.ndarray) -> np.ndarray:
            table = Table(own_ends, source.frequency, ("",) * values.shape[1], values)
            return on_periods(table, ends, source.frequency, np.float32)

        values = source.values if self._caught_up else self._queries(day)
        if not isinstance(values, np.ndarray):
            # Of a set that stays in its files, a sample has to do.
            values = values[: len(source.ends), background_columns(source)]
        yield placed(source.ends, values)
        yield from (each[:, None] for each in self._signals.on(day, ends).values())
        if self._others and day is None:
            others = self._others()
            yield placed(others.ends, others.values)

    # Today's figures, and what any doubt about them does to today's estimates.

    def whole_truth(self) -> Table:
        """Every figure that may be learned from today, those from before the queries too."""
        return self._whole_truth

    @cached_property
    def _whole_truth(self) -> Table:
        figures = self._source.figures
        values = np.where(self.skipping(figures.ends), np.nan, self._today.believed)
        return replace(figures, values=values[:, None], reports=None)

    def skipping(self, ends: np.ndarray) -> np.ndarray:
        """Which of these periods nothing may learn from."""
        spans = np.array([each.split(":") for each in self.timing.skip], "M8[D]").reshape(-1, 2)
        inside = (ends[:, None] >= spans[:, 0]) & (ends[:, None] <= spans[:, 1])
        return inside.sum(axis=1) > 0

    def figure_at(self, row: int) -> tuple[np.datetime64, float]:
        """A period's last day and its figure as reported."""
        figures, at = self._source.figures, self._span.start + row
        return figures.ends[at], float(figures.values[at, 0])

    def chance_wrong(self, row: int) -> float:
        """Of this period's reported figure or, if it has none, of the newest one before it."""
        reported = self._source.figures.values[: self._span.start + row + 1, 0]
        newest = np.flatnonzero(np.isfinite(reported)).max(initial=0) - self._span.start
        return self.doubt.chance if self.doubt and newest in self.doubt.rows else 0.0

    @cached_property
    def days_closed(self) -> int:
        """How many of the newest figures are scheduled zeros, which say nothing of the level."""
        is_closed = self._are_closed(self.dataset.ends[-7:]) & (self.dataset.truth[-7:] == 0)
        return int(is_closed[::-1].argmin())

    def _are_closed(self, ends: np.ndarray) -> np.ndarray:
        """Which of these periods fall on a weekday whose figure is by now always 0."""
        figures, believed = self._source.figures, self._today.believed
        if figures.frequency != "daily":
            return np.zeros(len(ends), dtype=bool)
        stop = np.flatnonzero(np.isfinite(believed)).max(initial=0) + 1
        closed = np.flatnonzero(scheduled_zeros(believed[:stop]))
        return np.isin((ends - figures.ends[0]) // DAY % 7, closed[closed >= stop - 7] % 7)

    def weighed(self, quantiles: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Today's (periods, levels) for the periods after the last believed figure, made safe.

        They do not undo a surge, they hold both readings of a doubtful newest figure, and they are
        0 on a weekday whose figure always is. Any model's estimates pass through here.
        """
        figures, report = self._source.figures, self._today
        periods = period_numbers(ends, figures.ends[0], figures.frequency)
        stop = np.flatnonzero(np.isfinite(report.believed))[-1] + 1
        if report.surge is not None:
            least = after_surge(report.surge[periods % 7], np.maximum(periods - stop + 1, 1))
            quantiles = np.maximum(quantiles, least)
        if report.doubt and self.chance_wrong(len(figures.ends)):
            quantiles = report.doubt.covering(quantiles, periods - self._span.start)
        quantiles = np.where(self._are_closed(ends)[:, None], 0, quantiles)
        return np.minimum(quantiles, self.on(len(self.reported) - 1).ceiling)
