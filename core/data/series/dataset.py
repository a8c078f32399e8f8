"""Queries joined with a truth, kept in the disk cache by the content of their files."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict

from core.data.series.folders import fingerprints, query_files, truth_files
from core.data.series.stored import dataset_of, entry_of
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.support.cache import Entry, cached
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

NO_QUERIES = (
    "Give one or more query files, and the official rates with --truth FILE. With no queries yet, "
    "start from 'flutui suggest', or run 'flutui nowcast' on the rates alone."
)


def load_dataset(
    settings: DataSettings,
    monitor: Monitor = SILENT,
    meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Dataset:
    """Without query files it has no series, and the truth's periods.

    `meanwhile` surrounds the reading of the files, which the cache may spare.
    """
    if settings.truth is None:
        asked = "Give the official rates with --truth FILE."
        raise InputError(asked if settings.queries else NO_QUERIES)
    files = query_files(settings) + truth_files(settings)
    key = [asdict(settings.part(DataSettings)), fingerprints(files)]

    def build() -> Entry:
        with meanwhile():
            from core.data.series.join import joined
            from core.data.series.reader import read_both

            return entry_of(joined(*read_both(settings, monitor)))

    return dataset_of(cached("dataset", key, build))
