"""Queries joined with a truth, kept in the disk cache by the content of their files."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict

from core.data.series.folders import NO_QUERIES, fingerprints, input_files
from core.data.series.stored import dataset_of, entry_of
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.support.cache import Entry, cached
from core.support.progress import SILENT, Monitor

__all__ = ["NO_QUERIES", "load_dataset"]


def load_dataset(
    settings: DataSettings,
    monitor: Monitor = SILENT,
    meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Dataset:
    """Without query files it has no series, and without a truth no figures.

    `meanwhile` surrounds the reading of the files, which the cache may spare.
    """
    key = [asdict(settings.part(DataSettings)), fingerprints(input_files(settings))]

    def build() -> Entry:
        with meanwhile():
            from core.data.series.reader import dataset_from, read_both

            return entry_of(dataset_from(*read_both(settings, monitor), settings, monitor))

    return dataset_of(cached("dataset", key, build))
