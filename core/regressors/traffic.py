"""The traffic that all the queries share, such as a site's audience, and its outages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.selectors.guard import carry_forward, column_quantiles

LEAST_BACKGROUND = 20
"""Fewer steady queries than this say nothing about the traffic."""
STEADY_QUANTILE = 0.1
"""A steady query is above zero at this quantile, so a few outages do not disqualify it."""
OUTAGE = 0.5
OUTAGE_PERIODS = 9
"""Traffic under `OUTAGE` times its median over this many periods is a fault in the source."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """The median of the steady background queries, each over its own training median."""

    columns: np.ndarray
    medians: np.ndarray
    highest: float = np.inf
    """A rise of everything beyond the training record is left in: it may be an epidemic."""

    @classmethod
    def of(cls, background: np.ndarray, rows: np.ndarray) -> Self | None:
        low, medians = column_quantiles(background[rows], STEADY_QUANTILE, 0.5)
        columns = np.flatnonzero(low > 0)
        if len(columns) < LEAST_BACKGROUND:
            return None
        traffic = cls(columns, medians[columns])
        return replace(traffic, highest=traffic._levels(background)[rows].max())

    def divide(self, queries: np.ndarray, background: np.ndarray) -> np.ndarray:
        """The queries per unit of traffic. An outage repeats the period before it."""
        levels = self._levels(background)
        padded = np.pad(levels, (OUTAGE_PERIODS - 1, 0), constant_values=levels[0])
        recent = np.sort(sliding_window_view(padded, OUTAGE_PERIODS))[:, OUTAGE_PERIODS // 2]
        working = (levels > OUTAGE * recent) & (levels > 0)
        return carry_forward(queries / np.where(working, levels, np.nan)[:, None])

    def _levels(self, background: np.ndarray) -> np.ndarray:
        (levels,) = column_quantiles((background[:, self.columns] / self.medians).T, 0.5)
        return np.minimum(levels, self.highest)
