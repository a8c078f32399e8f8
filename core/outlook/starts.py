"""Where each region's outlook starts: its figures as they were known, then the nowcast's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.backtest.known import Archive
from core.backtest.results import Backtest
from core.data.table import PERIODS_PER_YEAR, Table
from core.metrics.intervals import LOWER, UPPER
from core.regressors.filling import are_counts

_SIGMAS_IN_90 = 1.645


@dataclass(frozen=True, eq=False)
class Start:
    lesson: Table
    """The figures that may be learned from."""
    course: Table
    """Those to go on from. It ends at the newest figure or estimate."""
    bounds: tuple[float, float]
    """The 90% interval of that newest value."""
    floor: float
    """What was taken off all of these, so that a standardised series is not below zero."""
    ceiling: float
    is_count: bool

    @classmethod
    def of(cls, archive: Archive, backtest: Backtest | None, row: int | None = None) -> Self:
        """On the day of `row`, or today. `backtest` has that day's estimates, if it made any."""
        figures, spread = archive.course(row)
        values, skipped = figures.values.copy(), archive.skipping(figures.ends)[:, None]
        estimated = archive.pending if row is None else np.array([row])
        last = int(np.flatnonzero(np.isfinite(values))[-1])
        floor = min(float(np.nanmin(values)), 0)
        lesson = _until(figures, np.where(skipped, np.nan, values - floor), last)
        ratios = np.exp(np.array([-1, 1]) * _SIGMAS_IN_90 * spread)
        bounds = (values[last, 0] - floor) * ratios
        if backtest and len(estimated := estimated[np.isfinite(backtest.estimate[estimated])]):
            rows = np.searchsorted(figures.ends, archive.dataset.ends[estimated])
            # An official figure can be newer than the queries.
            if rows[-1] >= last:
                values[rows, 0], last = backtest.estimate[estimated], int(rows[-1])
                bounds = backtest.quantiles[estimated[-1], [LOWER, UPPER]] - floor
        is_old = np.arange(len(values))[:, None] < last - PERIODS_PER_YEAR[figures.frequency]
        course = np.where(skipped & is_old, np.nan, values - floor)
        return cls(
            lesson,
            _until(figures, course, last),
            (float(bounds[0]), float(bounds[1])),
            floor,
            archive.on(len(archive.reported) - 1 if row is None else row).ceiling,
            are_counts(archive.reported[:row]),
        )


def _until(figures: Table, values: np.ndarray, last: int) -> Table:
    return replace(figures, ends=figures.ends[: last + 1], values=values[: last + 1])
