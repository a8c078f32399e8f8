"""A dataset for each region of a study, kept in the disk cache by the content of their files."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from statistics import multimode

import numpy as np

from core.data.series.folders import fingerprints, query_files, truth_files
from core.data.series.stored import dataset_of, entry_of, packed, unpacked
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.support.cache import Entry, cached
from core.support.progress import SILENT, Monitor


@dataclass(frozen=True, eq=False)
class Regions:
    datasets: dict[str, Dataset]
    """By each region's name as the truth spells it. One with no queries has no series."""
    problems: dict[str, str]
    """Why each of the other regions has no dataset."""
    warnings: tuple[str, ...]
    """About the study as a whole, such as what could not be matched. Datasets have their own."""
    total: str | None = None
    """The region that all the others are parts of, such as the nation among its states."""
    adds_up: bool = False
    """Whether the total's figures are counts that equal the sum of the other datasets'."""


@lru_cache(maxsize=2)
def newest_period(regions: Regions, day: dt.date | None) -> np.datetime64 | None:
    """Where the queries of most regions end, by `day` if one is given. None with no queries."""
    searched = (each.ends for each in regions.datasets.values() if each.names)
    lasts = [end for ends in searched for end in ends[ends <= np.datetime64(day or "9999")][-1:]]
    return max(multimode(lasts), default=None)


def load_regions(
    settings: DataSettings, regions: Sequence[str] = ("all",), monitor: Monitor = SILENT
) -> Regions:
    """These regions in any spelling, or all that the truth has. Query files are optional."""
    files = query_files(settings, by_region=True) + truth_files(settings, by_region=True)
    key = [asdict(settings.part(DataSettings)), list(regions), fingerprints(files)]

    def build() -> Entry:
        from core.data.series.regional.reader import read_regions

        datasets, problems, warnings = read_regions(settings, regions, monitor)
        entry = packed([entry_of(dataset) for dataset in datasets.values()])
        return Entry(entry.arrays, [entry.facts, list(datasets), problems, warnings])

    entry = cached("regions", key, build)
    facts, names, problems, warnings = entry.facts
    datasets = map(dataset_of, unpacked(Entry(entry.arrays, facts)))
    return Regions(dict(zip(names, datasets, strict=True)), problems, tuple(warnings))
