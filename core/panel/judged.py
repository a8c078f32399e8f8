"""Each report of the figures: how far from final its newest are, and which are doubted."""

import datetime as dt
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.data.dates.periods import period_numbers
from core.data.reports import Reports
from core.data.table import Dataset, Table
from core.panel.doubts import Doubt, Judge
from core.panel.weekdays import scheduled_zeros, weeks_shared_out
from core.regressors.filling import LOG_OFFSET, MEAN_TO_SIGMA, TAIL_FREEDOM, Revisions, are_counts
from core.regressors.transforms import Log
from core.support.memo import Memo

# A backtest passes over its reports several times, and would otherwise judge each again.
_KEPT_REPORTS = 256
# How many of a report's newest figures are taken to be still changing. Older ones change too, but
# by too little, and too late, to learn.
_AGES = {"daily": 21, "weekly": 7, "monthly": 4, "yearly": 2}
# In multiples of those: the half-lives of a report's say in the bias and in the spread. Reporting
# slows as an epidemic grows, so the bias must follow closely.
_BIAS_HALF_LIFE, _SPREAD_HALF_LIFE, _OLDEST = 1.0, 3.0, 15
# A bias that is small beside its spread is mostly chance, and is shrunk as if by this share of it.
_CHANCE = 0.5
# In logs: no smaller revision of a count is an outlier, even where most are never revised at all.
_LEAST_SCALE = 0.1
# After one report, a bias may be out by this share of itself. That falls with each further one.
_FIRST_DOUBT = 0.3
# A change beyond both of these, the second in logs, is a one-off correction. It counts as no more.
_LARGEST_IN_SCALES, _LARGEST_USUAL = 5, 0.5
_MEDIAN_TO_SIGMA = 1.5
_TINY = 1e-4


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
        trusted_days: tuple[dt.date, ...],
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


class Triangle:
    """Each report's newest figures as it gave them: a row per report, and a column per age."""

    def __init__(self, figures: Table, reports: Reports) -> None:
        self.ages = np.arange(_AGES[figures.frequency])
        self.newest = np.zeros(len(reports.days), dtype=int)
        self.first_seen = np.full((len(reports.days), len(self.ages)), np.nan)
        # The padding stands for the periods before the first.
        standing, start = np.full(len(figures.ends) + len(self.ages), np.nan), 0
        for report, stop in enumerate(reports.stops.tolist()):
            standing[reports.rows[start:stop]] = reports.values[start:stop]
            self.newest[report] = np.flatnonzero(np.isfinite(standing)).max(initial=0)
            self.first_seen[report], start = standing[self.newest[report] - self.ages], stop

    def revisions(self, report: int, standing: np.ndarray) -> Revisions | None:
        """What the reports up to this one say of its own newest figures. `standing` is its table.

        A figure's final value is not known yet. Its present one stands in, less the bias that is
        left at its present age. So the ages are learned oldest first, as in the chain ladder.
        """
        count, newest = len(self.ages), self.newest[report]
        since = newest - self.newest[:report]
        earlier = np.flatnonzero((since > 0) & (since <= _OLDEST * count))
        if not len(earlier):
            return None
        since, logs = since[earlier], Log.of(standing, LOG_OFFSET)
        padded = np.append(standing, np.full(count, np.nan))
        now = padded[self.newest[earlier, None] - self.ages]
        changes = logs(self.first_seen[earlier]) - logs(now)
        # A report from the period before has shown only a part of its revisions.
        maturity = 1 - 0.5**since
        bias, spread = np.zeros(count + 1), np.full(count, _TINY)
        is_skewed = are_counts(standing)
        for age in self.ages[::-1]:
            total = changes[:, age] + bias[np.minimum(age + since, count)]
            if (seen := np.isfinite(total)).any():
                bias[age], spread[age] = _usual(
                    total[seen], maturity[seen], since[seen] / count, is_skewed
                )
        return Revisions(
            newest - self.ages, self.first_seen[report], bias[:-1], spread, logs, len(earlier)
        )


def _usual(
    changes: np.ndarray, maturity: np.ndarray, age: np.ndarray, is_skewed: bool
) -> tuple[float, float]:
    """A robust mean and a standard deviation, in which recent reports count most.

    Late reports only ever add to a count, so its revisions are skewed. Their mean is then real even
    when it is small beside their spread, and it is judged by its standard error instead.
    """
    centre = np.median(changes)
    scale = _MEDIAN_TO_SIGMA * np.median(np.abs(changes - centre)) + _TINY
    ordinary = max(scale, _LEAST_SCALE) if is_skewed else scale
    for _ in range(2):
        outlying = 1 + ((changes - centre) / ordinary) ** 2 / TAIL_FREEDOM
        weights = maturity * 0.5 ** (age / _BIAS_HALF_LIFE) / outlying
        centre = weights @ changes / weights.sum()
    variance = scale**2 / weights.sum() if is_skewed else scale**2
    centre *= centre**2 / (centre**2 + _CHANCE * variance)
    weights = maturity * 0.5 ** (age / _SPREAD_HALF_LIFE)
    sizes = np.minimum(np.abs(changes - centre), max(_LARGEST_IN_SCALES * scale, _LARGEST_USUAL))
    spread = MEAN_TO_SIGMA * weights @ sizes / weights.sum()
    return float(centre), float(spread + _FIRST_DOUBT * abs(centre) / len(changes) + _TINY)
