"""The table of queries as it stands while newer downloads arrive, each on a scale of its own."""

from collections.abc import Sequence

import numpy as np

from core.data.notes import quoted
from core.data.series.downloads import last_filled
from core.support.errors import InputError

_TRENDS_PEAK = 100
"""Google Trends scales every download so that this is its highest value."""


def is_scaled_to_100(values: np.ndarray) -> bool:
    return bool(np.fmax.reduce(values, axis=None) == _TRENDS_PEAK)


class Standing:
    def __init__(self, ends: np.ndarray, names: Sequence[str]) -> None:
        self.values = np.full((len(ends), len(names)), np.nan, order="F")
        self._ends, self._names = ends, names
        self._reach = np.full(len(names), np.datetime64("NaT", "D"))
        """For each series, the last period of the download that stands."""
        self._indexed = np.zeros(len(names), bool)

    def renew(self, columns: np.ndarray, values: np.ndarray, is_indexed: bool) -> None:
        """Take in a download of these distinct columns. It stands, unless it ends earlier."""
        last, reach = last_filled(self._ends, values), self._reach[columns]
        if np.isnat(reach).all():
            self.values[:, columns], self._indexed[columns] = values, is_indexed
            self._reach[columns] = last
            return
        given = ~np.isnan(values).all(axis=0)
        columns, values, reach = columns[given], values[:, given], reach[given]
        stands, held = ~(reach > last), self.values[:, columns]
        newer, older = np.where(stands, values, held), np.where(stands, held, values)
        indexed = is_indexed & (self._indexed[columns] | np.isnat(reach))
        overlaps = (np.isfinite(newer) & np.isfinite(older)).any(axis=0)
        for column in columns[indexed & ~overlaps & (older > 0).any(axis=0)][:1]:
            raise InputError(
                f"Two downloads of {quoted(self._names[column])} are each scaled to 100 and share "
                "no date, so they cannot be joined. Download overlapping ranges, or one range "
                "that covers both."
            )
        self.values[:, columns] = _extended(newer, older, indexed)
        self._reach[columns], self._indexed[columns] = np.where(stands, last, reach), indexed


def _extended(newer: np.ndarray, older: np.ndarray, indexed: np.ndarray) -> np.ndarray:
    """`newer`, and where it has no value `older`, rescaled by the periods that they share."""
    shared = np.isfinite(newer) & np.isfinite(older)
    # The older download's last period may not have ended by then, so it counts only if it must.
    lasts = len(older) - 1 - np.isfinite(older)[::-1].argmax(axis=0)
    doubtful = (np.arange(len(older))[:, None] == lasts) & (shared.sum(axis=0) > 1)
    shared &= ~doubtful
    ours, theirs, equal = (
        np.abs(each).sum(axis=0, where=shared) for each in (newer, older, newer * (newer == older))
    )
    # Counts that were only revised are on one scale. An index of all zeros tells of no scale.
    scale = np.where(indexed, np.nan, 1.0)
    np.divide(ours, theirs, out=scale, where=(ours > 0) & (theirs > 0))
    scale[equal > ours / 2] = 1
    rescaled = np.where(doubtful, np.nan, np.where(older == 0, 0, older * scale))
    return np.where(np.isnan(newer), rescaled, newer)
