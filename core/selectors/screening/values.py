"""A dataset's values that stay in their files, except for the columns that a fit asks for."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from core.data.series.folders import File
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.support.cache import Entry, cached, load, store
from core.support.cluster import map_tasks
from core.support.progress import SILENT, Monitor

_SPARE_VALUES = 25_000_000
"""Earlier survivors are kept up to this size, in case they are wanted again."""


class ChunkedValues:
    """Stands in for a (periods, queries) array, as far as `[rows, columns]` goes."""

    def __init__(
        self,
        periods: Dataset,
        files: list[tuple[File, str]],
        columns: list[np.ndarray],
        settings: DataSettings,
        scheduler: str | None,
        key: Any,
    ) -> None:
        """`columns` says, for each file and digest, where its queries are in the whole set."""
        self.shape = len(periods.ends), max(int(each.max(initial=0)) for each in columns) + 1
        self._periods, self._settings, self._scheduler = periods, settings, scheduler
        self._files, self._columns, self._key = files, columns, key
        self._holding = threading.Lock()
        self._held = {"columns": np.zeros(0, np.intp), "values": np.zeros((self.shape[0], 0), "f4")}
        if earlier := load("survivors", key):
            self._held = dict(earlier.arrays)

    def __getitem__(self, index: tuple[slice, slice | np.ndarray | int]) -> np.ndarray:
        rows, columns = index
        if isinstance(columns, slice):
            columns = np.arange(self.shape[1])[columns]
        held = self.hold([np.ravel(columns)])
        return held["values"][rows, np.searchsorted(held["columns"], columns)]

    def correlations(self, targets: np.ndarray, guarded: bool, monitor: Monitor) -> np.ndarray:
        """What `selectors.correlations` would give for the whole array."""

        def screen() -> Entry:
            from core.selectors.screening.jobs import correlate

            summarise = partial(correlate, np.array(self._periods.truth), targets, guarded)
            r = np.empty((len(targets), self.shape[1]), np.float32)
            self._scan(summarise, np.arange(self.shape[1]), r, monitor, "Screening queries")
            return Entry({"r": r})

        return cached("screening", [self._key, targets.tolist(), guarded], screen).arrays["r"]

    def hold(
        self, selections: Iterable[np.ndarray], monitor: Monitor = SILENT
    ) -> dict[str, np.ndarray]:
        """Bring these columns into memory, in one pass over the files that have any missing."""
        wanted = np.zeros(self.shape[1], bool)
        for selection in selections:
            wanted[selection] = True
        held = self._held
        if wanted[held["columns"]].sum() == wanted.sum():
            return held
        with self._holding:
            old, old_values = self._held["columns"], self._held["values"]
            wanted[old] |= old_values.size <= _SPARE_VALUES
            columns, kept = np.flatnonzero(wanted), wanted[old]
            values = np.empty((self.shape[0], len(columns)), np.float32, order="F")
            values[:, np.searchsorted(columns, old[kept])] = old_values[:, kept]
            self._scan(np.asarray, columns, values, monitor, "Reading the survivors", old)
            self._held = held = {"columns": columns, "values": values}
            store("survivors", self._key, Entry(held))
        return held

    def _scan(
        self,
        summarise: Callable[[np.ndarray], np.ndarray],
        columns: np.ndarray,
        into: np.ndarray,
        monitor: Monitor,
        label: str,
        known: np.ndarray | None = None,
    ) -> None:
        """Fill `into` with a summary of each of the rising `columns` that is not `known`."""
        from core.selectors.screening.jobs import Piece, plan, run_job

        files = [
            Piece(file, digest, np.arange(len(places)), places)
            for (file, digest), places in zip(self._files, self._columns, strict=True)
        ]
        wanted = np.zeros(self.shape[1], bool)
        wanted[columns] = True
        if known is not None:
            wanted[known] = False
        jobs, periods = plan(files, wanted, self.shape[0]), self._periods
        calendar = np.array(periods.ends), periods.frequency
        task = partial(run_job, summarise, len(into), self._settings, *calendar)
        outcomes = map_tasks(task, jobs, self._scheduler, monitor, label)
        for job, outcome in zip(jobs, outcomes, strict=True):
            into[:, np.searchsorted(columns, job.columns)] = outcome
