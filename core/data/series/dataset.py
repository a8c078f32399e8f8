"""Queries joined with a truth, kept in the disk cache by the content of their files."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

from core.data.files.sources import checked_size, table_files
from core.data.notes import about
from core.data.settings import DataSettings
from core.data.table import Dataset, Reading, Table
from core.support.cache import Entry, cached, file_digest
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


def load_dataset(settings: DataSettings, monitor: Monitor = SILENT) -> Dataset:
    if not settings.queries or settings.truth is None:
        raise InputError("Give one or more query files, and the official rates with --truth FILE.")
    files = table_files([*settings.queries, settings.truth])
    for file in files:
        with about(file):
            checked_size(file)
    key = [asdict(settings.part(DataSettings)), [(file, file_digest(file)) for file in files]]

    def build() -> Entry:
        from core.data.series.reader import read_queries

        return join_truth(read_queries(query_paths(settings), settings, monitor), settings, monitor)

    return dataset_of(cached("dataset", key, build))


def query_paths(settings: DataSettings) -> list[Path]:
    """The query files and folders, less a truth file that merely lies in such a folder."""
    truth = settings.truth and settings.truth.resolve()
    paths = []
    for path in settings.queries:
        if truth and truth.is_file() and truth.parent == path.resolve():
            paths += [file for file in table_files([path]) if file.resolve() != truth] or [path]
        else:
            paths.append(path)
    return paths


def join_truth(queries: Table, settings: DataSettings, monitor: Monitor) -> Entry:
    from core.data.series.join import joined
    from core.data.series.reader import read_truth

    assert settings.truth is not None
    dataset = joined(queries, read_truth(settings.truth, settings, monitor, queries))
    return Entry(
        {"ends": dataset.ends, "values": dataset.values, "truth": dataset.truth}
        | {"figure_ends": dataset.figures.ends, "figures": dataset.figures.values},
        {
            "frequency": dataset.frequency,
            "names": dataset.names,
            "truth_name": dataset.truth_name,
            "readings": [astuple(reading) for reading in dataset.readings],
        },
    )


def dataset_of(entry: Entry) -> Dataset:
    return Dataset(
        ends=entry.arrays["ends"],
        frequency=entry.facts["frequency"],
        names=tuple(entry.facts["names"]),
        values=entry.arrays["values"],
        readings=tuple(Reading(*_tuples(each)) for each in entry.facts["readings"]),
        truth=entry.arrays["truth"],
        truth_name=entry.facts["truth_name"],
        figures=Table(
            entry.arrays["figure_ends"],
            entry.facts["frequency"],
            (entry.facts["truth_name"],),
            entry.arrays["figures"],
        ),
    )


def _tuples(stored: Any) -> Any:
    """The cache gives tuples back as lists."""
    return tuple(map(_tuples, stored)) if isinstance(stored, list | tuple) else stored
