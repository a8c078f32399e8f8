"""Learning from earlier reports how a truth's newest figures fill in."""

import numpy as np

from core.data.reports import Reports
from core.data.table import Table
from core.regressors.filling import LOG_OFFSET, MEAN_TO_SIGMA, TAIL_FREEDOM, Revisions
from core.regressors.transforms import Log

# How many of a report's newest figures are taken to be still changing. Older ones change too, but
# by too little, and too late, to learn.
_AGES = {"daily": 21, "weekly": 7, "monthly": 4, "yearly": 2}
# In multiples of those: the half-lives of a report's say in the bias and in the spread. Reporting
# slows as an epidemic grows, so the bias must follow closely.
_BIAS_HALF_LIFE, _SPREAD_HALF_LIFE, _OLDEST = 1.0, 3.0, 15
# A bias that is small beside its spread is mostly chance, and is shrunk as if by this share of it.
_CHANCE = 0.5
# After one report, a bias may be out by this share of itself. That falls with each further one.
_FIRST_DOUBT = 0.3
# A change beyond both of these, the second in logs, is a one-off correction. It counts as no more.
_LARGEST_IN_SCALES, _LARGEST_USUAL = 5, 0.5
_MEDIAN_TO_SIGMA = 1.5
_TINY = 1e-4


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
        for age in self.ages[::-1]:
            total = changes[:, age] + bias[np.minimum(age + since, count)]
            if (seen := np.isfinite(total)).any():
                bias[age], spread[age] = _usual(total[seen], maturity[seen], since[seen] / count)
        return Revisions(
            newest - self.ages, self.first_seen[report], bias[:-1], spread, logs, len(earlier)
        )


def _usual(changes: np.ndarray, maturity: np.ndarray, age: np.ndarray) -> tuple[float, float]:
    """A robust mean and a standard deviation, in which recent reports count most."""
    centre = np.median(changes)
    scale = _MEDIAN_TO_SIGMA * np.median(np.abs(changes - centre)) + _TINY
    for _ in range(2):
        outlying = 1 + ((changes - centre) / scale) ** 2 / TAIL_FREEDOM
        weights = maturity * 0.5 ** (age / _BIAS_HALF_LIFE) / outlying
        centre = weights @ changes / weights.sum()
    centre *= centre**2 / (centre**2 + _CHANCE * scale**2)
    weights = maturity * 0.5 ** (age / _SPREAD_HALF_LIFE)
    sizes = np.minimum(np.abs(changes - centre), max(_LARGEST_IN_SCALES * scale, _LARGEST_USUAL))
    spread = MEAN_TO_SIGMA * weights @ sizes / weights.sum()
    return float(centre), float(spread + _FIRST_DOUBT * abs(centre) / len(changes) + _TINY)
