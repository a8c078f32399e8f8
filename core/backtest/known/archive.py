"""All of a region's data, and when each part of it became known."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest.known.as_of import as_reported_on
from core.backtest.known.catching_up import catching_up, figures_alone
from core.backtest.known.doubts import Doubt, doubtful_figure, old_typos
from core.backtest.known.revisions import Triangle
from core.backtest.known.view import Known
from core.data.reports import Reports
from core.data.table import DAY, PERIODS_PER_YEAR, Columns, Dataset, Table
from core.regressors.base import History
from core.regressors.baselines import last_known, seasonal_average
from core.regressors.filling import Revisions
from core.selectors.background import background_columns
from core.selectors.correlation import correlations
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.memo import Memo

_WITNESSES = 100
# A backtest passes over its reports several times, and would otherwise learn from each again.
_KEPT_REPORTS = 256


@dataclass(frozen=True, eq=False)
class _Report:
    """One report's figures, on the dataset's periods."""

    believed: np.ndarray
    revisions: Revisions | None
    doubt: Doubt | None
    typos: np.ndarray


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
    ) -> None:
        """With `caught_up`, it leaves out the queries and spans that many periods."""
        self._caught_up = caught_up
        self._given, self.timing, self.delay = source, timing, timing.truth_delay
        if timing.as_of:
            source = as_reported_on(source, np.datetime64(timing.as_of), self.delay)
        self.unused_queries_end = source.ends[-1] if caught_up and source.names else None
        """The last period of queries that were left out for being old."""
        if caught_up:
            source = figures_alone(source, caught_up)
        self._source, figures = source, source.figures
        self._first = int(np.searchsorted(figures.ends, source.ends[0]))
        self._triangle = figures.reports and Triangle(figures, figures.reports)
        self._newest = len(figures.reports.days) - 1 if figures.reports else 0
        self._days = source.ends + timing.report_days * DAY
        self._reports = Memo[_Report](_KEPT_REPORTS, judged)
        self._snapshots = Memo[np.ndarray](2)
        self.skipped = self.skipping(source.ends)
        self.reported = source.truth
        """The newest report, as it was given."""
        today = self._report(self._newest)
        self.dataset = replace(source, truth=today.believed)
        """Its truth is the newest report, less the figures that are incomplete or doubted."""
        self.doubt = today.doubt
        self.typos = today.typos
        """The rows of older figures that cannot be right."""
        self.pending = np.arange(
            np.flatnonzero(np.isfinite(today.believed))[-1] + 1, len(source.ends)
        )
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
        """Itself, unless its figures, or the other regions' `newest` period, are past its end."""
        periods = catching_up(self._source, self.delay, newest)
        return Archive(self._given, self.timing, periods) if periods else self

    def on(self, row: int) -> Known:
        """What was known when this period was estimated."""
        is_today = row in self.pending
        day = None if is_today else self._days[row]
        index = self._newest if is_today else _index(self._source.figures.reports, day)
        report = self._report(index)
        truth, revisions = report.believed.copy(), report.revisions
        if not is_today:
            truth[max(row - self.delay + 1, 0) :] = np.nan
            # A report can hold an early count of the very period that is being estimated.
            stop = row + 1 if self.delay == 1 else row - self.delay + 1
            revisions = revisions.within(stop) if revisions and row >= self.first_replayed else None
        last = len(truth) - 1 if is_today else row
        return Known(self.dataset, last, truth, self._values(day), self.skipped, revisions)

    def views(self, rows: range, reads_truth: bool) -> Iterator[tuple[range, Known]]:
        """The periods in runs, each with one view that holds nothing too new for any of them.

        A model that reads no figures needs no later report of them than the one it learned from.
        """
        revised = self._source.reports or (reads_truth and self._triangle)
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

    def chance_wrong(self, row: int) -> float:
        """Of this period's reported figure or, if it has none, of the newest one before it."""
        newest = np.flatnonzero(np.isfinite(self.reported[: row + 1]))[-1]
        return self.doubt.chance if self.doubt and newest in self.doubt.rows else 0.0

    def skipping(self, ends: np.ndarray) -> np.ndarray:
        """Which of these periods nothing may learn from."""
        spans = np.array([each.split(":") for each in self.timing.skip], "M8[D]").reshape(-1, 2)
        inside = (ends[:, None] >= spans[:, 0]) & (ends[:, None] <= spans[:, 1])
        return inside.sum(axis=1) > 0

    @cached_property
    def beyond(self) -> "Archive | None":
        """The figures judged alone, if there are any from before or after the queries."""
        source, figures = self._source, self._source.figures
        if np.isfinite(figures.values).sum() == np.isfinite(self.reported).sum():
            return None
        alone = replace(
            source,
            ends=figures.ends,
            names=(),
            values=np.empty((len(figures.ends), 0)),
            reports=None,
            truth=figures.values[:, 0],
            figures=replace(figures, reports=None),
        )
        return Archive(alone, self.timing.changed(as_of=None))

    def _believed_figures(self) -> np.ndarray:
        """Today's, as a column on the whole calendar."""
        values = self._source.figures.values.astype(float)
        if self.beyond:
            values[:, 0] = self.beyond.dataset.truth
        values[self._first : self._first + len(self.reported), 0] = self.dataset.truth
        return values

    def whole_truth(self) -> Table:
        """Every figure that may be learned from today, those from before the queries too."""
        figures = self._source.figures
        values = self._believed_figures()
        values[self.skipping(figures.ends)] = np.nan
        return replace(figures, values=values, reports=None)

    def course(self, row: int | None = None) -> tuple[Table, float]:
        """Every figure known on the day of `row`, or today, the newest ones less their usual bias.

        With it, the standard deviation of the newest one's revision, in logs. Skipped figures are
        there too, as a start and not as a lesson.
        """
        figures, spread = self._source.figures, 0.0
        if row is None:
            report, values = self._report(self._newest), self._believed_figures()
            truth, revisions, stop = report.believed, report.revisions, len(figures.ends)
        else:
            index, known = _index(figures.reports, self._days[row]), self.on(row)
            report = self._report(index)
            truth, revisions, stop = known.truth, known.revisions, self._first + row + 1
            if reports := figures.reports:
                values = reports.table(reports.days[index], figures.values.shape).astype(float)
            else:
                values = self._believed_figures()
        own = values[self._first : self._first + len(truth), 0]
        own[:] = truth
        if revisions and not report.doubt:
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
        """A report, with what earlier reports say of its newest figures, or else the queries do."""
        source, figures = self._source, self._source.figures
        standing, day, revisions, doubt = figures.values[:, 0], None, None, None
        if figures.reports and self._triangle:
            day = figures.reports.days[index]
            standing = figures.reports.table(day, figures.values.shape)[:, 0]
            revisions = self._triangle.revisions(index, standing)
        believed = standing[self._first : self._first + len(source.ends)].astype(float)
        if revisions:
            revisions = replace(revisions, rows=revisions.rows - self._first).within(len(believed))
        is_newest = index == self._newest
        is_tail = np.isnan(standing[self._first + len(believed) :]).all()
        cycle = 7 if source.frequency == "daily" else 1

        def witnesses(training: np.ndarray) -> History:
            values = self._values(None if is_newest else day)
            known = Known(source, len(believed) - 1, believed, values, self.skipped)
            return _witnesses(known, training)

        typos = old_typos(believed, cycle, witnesses)
        believed[typos] = np.nan
        if is_tail and (revisions is None or (is_newest and not len(revisions.incomplete))):
            doubt = doubtful_figure(source.truth_name, believed, cycle, witnesses)
        if doubt:
            believed[doubt.rows] = np.nan
            revisions = doubt.revisions
        if revisions and len(revisions.incomplete) < np.isfinite(believed).sum():
            believed[revisions.incomplete] = np.nan
        return _Report(believed, revisions, doubt, typos)


def _index(reports: Reports | None, day: np.datetime64 | None) -> int:
    """The newest report by that day, or else the first."""
    return max(reports.count_by(day) - 1, 0) if reports and day is not None else 0


def _witnesses(known: Known, training: np.ndarray) -> History:
    """The queries that a figure is checked against: the best correlated, whatever the concept."""
    everything = np.arange(len(known.dataset.names))
    # Of a set that stays in its files, a sample has to do.
    columns = (
        everything if isinstance(known.values, np.ndarray) else background_columns(known.dataset)
    )
    (r,) = correlations(known.queries(columns), known.only(training)[None])
    best = np.argsort(-r)[: min(_WITNESSES, np.count_nonzero(r > 0))]
    return known.history(np.sort(columns[best]), training, 1, known.truth, Study())[0]
