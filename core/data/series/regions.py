"""A dataset for each region of a study, kept in the disk cache by the content of their files."""

import datetime as dt
from collections.abc import Sequence
from functools import lru_cache
from statistics import multimode

import numpy as np

from core.data.series.dataset import cache_key, dataset_of, entry_of, packed, unpacked
from core.data.settings import DataSettings
from core.data.table import Regions
from core.support.cache import Entry, cached
from core.support.progress import SILENT, Monitor

__all__ = ["Regions", "load_regions", "newest_period"]


@lru_cache(maxsize=2)
def newest_period(regions: Regions, day: dt.date | None) -> np.datetime64 | None:
    """Where the queries of most regions end, by `day` if one is given. None with no queries."""
    searched = (each.ends for each in regions.datasets.values() if each.names)
    lasts = [end for ends in searched for end in ends[ends <= np.datetime64(day or "9999")][-1:]]
    return max(multimode(lasts), default=None)


def load_regions(
    settings: DataSettings, regions: Sequence[str] = ("all",), monitor: Monitor = SILENT
) -> Regions:
    """Read these regions, in any spelling, or all. The queries or the truth may be absent."""

    def build() -> Entry:
        from core.data.series.regional import read_regions

        found = read_regions(settings, regions, monitor)
        entry = packed([entry_of(dataset) for dataset in found.datasets.values()])
        about = [found.problems, found.warnings, found.total, found.adds_up]
        return Entry(entry.arrays, [entry.facts, list(found.datasets), *about])

    entry = cached("regions", [*cache_key(settings, by_region=True), list(regions)], build)
    facts, names, problems, warnings, *total = entry.facts
    datasets = map(dataset_of, unpacked(Entry(entry.arrays, facts)))
    return Regions(dict(zip(names, datasets, strict=True)), problems, tuple(warnings), *total)
