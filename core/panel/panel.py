"""The `Panel`: every region's series on one calendar. A forecaster sees it only as a `Snapshot`."""

import datetime as dt
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from heapq import nlargest

import numpy as np

from core.data.dates.periods import (
    covering_ends,
    middle_days,
    on_periods,
    period_ends,
    period_numbers,
)
from core.data.table import Dataset, Frequency, Regions, Table
from core.panel.archive import Archive
from core.panel.as_of import as_reported_on
from core.panel.known import Known
from core.study.timing import TimingSettings
from core.support.errors import InputError

_MOST_PEERS = 50


class Panel:
    """Region x period x series, with every report of each. One region is a panel of one."""

    def __init__(
        self,
        archives: Mapping[str, Archive],
        total: str | None = None,
        related: "Panel | None" = None,
    ) -> None:
        """`total` is the region that the others add up to, and `related` is `--learn-from`."""
        self.archives, self.names, self.related = archives, tuple(archives), related
        self.columns = {name: at for at, name in enumerate(archives)}
        self.total = total if total in archives and len(archives) > 1 else None
        self.frequency = _one_frequency(archives)
        datasets = [archive.dataset for archive in archives.values()]
        anchor = max(each.ends[-1] for each in datasets)

        def numbers(ends: list[np.datetime64]) -> np.ndarray:
            days = middle_days(np.array(ends), self.frequency)
            return period_numbers(days, anchor, self.frequency)

        tables = [table for each in datasets for table in (each.figures, *each.signals)]
        first = numbers([table.ends[0] for table in tables]).min()
        last = numbers([anchor, *(table.ends[-1] for table in tables)]).max()
        self.ends = period_ends(np.arange(first, last + 1), anchor, self.frequency)
        """Each period's last day. A region's own weeks may end a day or two from these."""
        starts = (numbers([each.ends[0] for each in datasets]) - first).tolist()
        self.spans = {
            name: slice(start, start + len(dataset.ends))
            for name, start, dataset in zip(archives, starts, datasets, strict=True)
        }
        """Where each region's own periods lie on the calendar."""

    def as_of(self, origin: np.datetime64 | None) -> "Snapshot":
        """What was known when the period that ends on `origin` was estimated. None is today."""
        return Snapshot(self, origin)

    def rows_of(self, ends: np.ndarray) -> np.ndarray:
        """Where these periods lie on the calendar, or would if it went on."""
        return period_numbers(middle_days(ends, self.frequency), self.ends[0], self.frequency)

    def own_end(self, name: str, end: np.datetime64) -> np.datetime64:
        """The last day of a period of the calendar, as this region dates it."""
        row = self.rows_of(np.array([end])) - self.spans[name].start
        (own,) = period_ends(row, self.archives[name].dataset.ends[0], self.frequency)
        return own

    def dense(self, series: Mapping[str, np.ndarray], fill: float = np.nan) -> np.ndarray:
        """(periods, regions), from each region's values on its own periods."""
        result = np.full((len(self.ends), len(self.names)), fill)
        for at, name in enumerate(self.names):
            if name in series:
                result[self.spans[name], at] = series[name]
        return result


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A panel as it stood on one day. Arrays are (periods, regions), with NaN for the unknown."""

    panel: Panel
    origin: np.datetime64 | None
    _regions: dict[str, Known] = field(default_factory=dict)

    @cached_property
    def row(self) -> int:
        """The origin's place on the calendar."""
        ends = self.panel.ends
        return len(ends) - 1 if self.origin is None else int(ends.searchsorted(self.origin))

    @cached_property
    def rows(self) -> dict[str, int]:
        """For each region that had begun, the period of its own whose day's view stands."""
        found = {}
        for name, archive in self.panel.archives.items():
            last = len(archive.dataset.ends) - 1
            if self.origin is not None:
                # Pending periods are estimated from today's reports, which no earlier day may see.
                last = min(self.row - self.panel.spans[name].start, last - len(archive.pending))
            if last >= 0:
                found[name] = last
        return found

    def region(self, name: str) -> Known:
        """One region's figures, queries and signals."""
        if name not in self._regions:
            self._regions[name] = self.panel.archives[name].on(self.rows[name])
        return self._regions[name]

    def final_figures(self, names: Iterable[str] | None = None) -> np.ndarray:
        """Those that are complete, believed and not skipped: what errors are measured against.

        With `names`, only those regions' columns are filled.
        """

        def final(name: str) -> np.ndarray:
            archive = self.panel.archives[name]
            truth = archive.dataset.truth if self.origin is None else self.region(name).truth
            return np.where(archive.skipped, np.nan, truth)

        return self.panel.dense({name: final(name) for name in names or self.rows})

    @cached_property
    def _latest(self) -> tuple[np.ndarray, np.ndarray]:
        panel = self.panel
        values = np.full((len(panel.ends), len(panel.names)), np.nan)
        spreads = np.zeros(len(panel.names))
        for at, name in enumerate(panel.names):
            if name in self.rows:
                row = None if self.origin is None else self.rows[name]
                table, spreads[at] = panel.archives[name].vintage(row)
                first = int(panel.rows_of(table.ends[:1])[0])
                values[first : first + len(table.ends), at] = table.values[:, 0]
        return values, spreads

    @property
    def figures(self) -> np.ndarray:
        """All that had been reported and is believed, the newest less their usual revision."""
        return self._latest[0]

    @property
    def revision_spreads(self) -> np.ndarray:
        """For each region, the standard deviation in logs of its newest figure's revision."""
        return self._latest[1]

    @cached_property
    def signals(self) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for at, name in enumerate(self.panel.names):
            if name in self.rows:
                row = None if self.origin is None else self.rows[name]
                own = self.panel.archives[name].signals(row, self.panel.ends)
                for signal, values in own.items():
                    found.setdefault(signal, np.full(self.figures.shape, np.nan))[:, at] = values
        return found

    def sum_of_parts(self, estimates: np.ndarray) -> np.ndarray:
        """For each period, what the total must be: bottom-up reconciliation.

        `estimates` may run past the calendar. A part that has none counts with its newest value.
        """
        figures = np.full(estimates.shape, np.nan)
        figures[: len(self.panel.ends)] = self.final_figures()[: len(figures)]
        values = np.where(np.isnan(estimates), figures, estimates)
        is_total = np.array([name == self.panel.total for name in self.panel.names])
        parts = values[:, ~is_total]
        newest = np.where(np.isfinite(parts), np.arange(len(parts))[:, None], 0)
        sums = np.nansum(np.take_along_axis(parts, np.maximum.accumulate(newest), 0), axis=1)
        # A part that could not be estimated is not in the panel. It keeps its latest share.
        is_reported = np.isfinite(figures).all(axis=1) & np.isnan(estimates).all(axis=1)
        whole = np.flatnonzero(is_reported & (sums > 0))[-1:]
        return sums * np.max(figures[whole, is_total.argmax()] / sums[whole], initial=1)


def summed_region(regions: Regions) -> str | None:
    """The total, if it is a count that the other regions add up to."""
    return regions.total if regions.adds_up else None


def peer_figures(regions: Regions, own: Dataset, timing: TimingSettings) -> Table:
    """The largest other regions' figures as they stood today, to check one region's against."""
    table, datasets = _largest_regions(regions, timing.as_of, timing.truth_delay, own.frequency)
    return replace(table, values=table.values[:, [each is not own for each in datasets]])


@lru_cache(maxsize=2)
def _largest_regions(
    regions: Regions, as_of: dt.date | None, delay: int, frequency: Frequency
) -> tuple[Table, list[Dataset]]:
    parts = (each for name, each in regions.datasets.items() if name != regions.total)
    alike = [each for each in parts if each.frequency == frequency]
    tables = {}
    for dataset in nlargest(_MOST_PEERS, alike, key=lambda each: np.nansum(each.figures.values)):
        with suppress(InputError):  # It had no figures yet.
            stood = as_reported_on(dataset, np.datetime64(as_of), delay) if as_of else dataset
            tables[dataset] = stood.figures
    like = next(iter(regions.datasets.values())).figures
    ends = covering_ends([like, *tables.values()], next(iter(tables.values()), like))
    values = [on_periods(each, ends, frequency) for each in tables.values()]
    return Table(ends, frequency, (), np.hstack([np.zeros((len(ends), 0)), *values])), list(tables)


def _one_frequency(archives: Mapping[str, Archive]) -> Frequency:
    first, *others = sorted({archive.dataset.frequency for archive in archives.values()})
    if others:
        raise InputError(
            f"An outlook needs one kind of period, and some regions are {first} and others "
            f"{others[0]}. Run them apart, with --regions."
        )
    return first
