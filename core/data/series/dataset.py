"""Queries joined with a truth, kept in the disk cache by the content of their files."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, fields
from typing import Any, cast

import numpy as np
import orjson

from core.data.reports import Reports
from core.data.series.folders import fingerprints, input_files
from core.data.settings import DataSettings
from core.data.table import Dataset, Place, Reading, Subject, Table
from core.support.cache import Entry, cached
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

NO_QUERIES = (
    "Give one or more query files, the official rates with --truth FILE, or both. With no queries "
    "yet, start from 'flutui suggest', or run 'flutui nowcast' on the rates alone."
)
_FACTS: dict[str, Callable[[Any], Any]] = {
    "frequency": str,
    "names": tuple,
    "readings": lambda stored: tuple(Reading(*_tuples([*each.values()])) for each in stored),
    "unit": str,
    "subject": lambda stored: Subject(**stored),
    "place": lambda stored: Place(*_tuples([*stored.values()])),
}
"""The fields of a table that are kept as JSON, and how each is restored."""


def load_dataset(
    settings: DataSettings,
    monitor: Monitor = SILENT,
    meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Dataset:
    """Read a study's files. Without query files it has no series, and without a truth no figures.

    `meanwhile` surrounds the reading of the files, which the cache may spare.
    """

    def build() -> Entry:
        with meanwhile():
            from core.data.series.reader import dataset_from, read_both

            return entry_of(dataset_from(*read_both(settings, monitor), settings, monitor))

    return dataset_of(cached("dataset", cache_key(settings), build))


def cache_key(settings: DataSettings, by_region: bool = False) -> list[object]:
    if not (settings.queries or settings.truth):
        raise InputError(NO_QUERIES)
    return [asdict(settings.part(DataSettings)), fingerprints(input_files(settings, by_region))]


def entry_of(dataset: Dataset) -> Entry:
    arrays, facts = {"truth": dataset.truth}, []
    tables: list[Table | Dataset] = [dataset, dataset.figures, *dataset.signals]
    for number, table in enumerate(tables):
        own = {"ends": table.ends, "values": table.values[:, :]}
        if table.reports:
            own |= {f"report_{part}": array for part, array in vars(table.reports).items()}
        arrays |= {f"{name}{number or ''}": array for name, array in own.items()}
        facts.append({name: getattr(table, name) for name in _FACTS})
    # As the cache will give them back, so that a first run and later ones cannot differ.
    queries, *others = orjson.loads(orjson.dumps(facts))
    return Entry(arrays, queries | {"others": others})


def dataset_of(entry: Entry) -> Dataset:
    def table(suffix: object, facts: dict[str, Any]) -> dict[str, Any]:
        parts = [entry.arrays.get(f"report_{part.name}{suffix}") for part in fields(Reports)]
        return {
            "ends": entry.arrays[f"ends{suffix}"],
            "values": entry.arrays[f"values{suffix}"],
            "reports": None if parts[0] is None else Reports(*cast(list[np.ndarray], parts)),
            **{name: restore(facts[name]) for name, restore in _FACTS.items()},
        }

    numbered = enumerate(entry.facts["others"], 1)
    figures, *signals = (Table(**table(number, facts)) for number, facts in numbered)
    return Dataset(
        **table("", entry.facts),
        truth=entry.arrays["truth"],
        truth_name=figures.names[0],
        figures=figures,
        signals=tuple(signals),
    )


def packed(entries: list[Entry]) -> Entry:
    """Concatenate the arrays of one name, since each array of an entry keeps a file open."""
    parts = defaultdict(list)
    for entry in entries:
        for name, array in entry.arrays.items():
            parts[name].append(array.ravel("F"))
    shapes = [{name: array.shape for name, array in entry.arrays.items()} for entry in entries]
    facts = list(zip(shapes, (entry.facts for entry in entries), strict=True))
    return Entry({name: np.concatenate(arrays) for name, arrays in parts.items()}, facts)


def unpacked(entry: Entry) -> Iterator[Entry]:
    rest = dict(entry.arrays)
    for shapes, facts in entry.facts:
        arrays = {}
        for name, shape in shapes.items():
            size = math.prod(shape)
            flat, rest[name] = rest[name][:size], rest[name][size:]
            arrays[name] = flat.reshape(shape, order="F")
        yield Entry(arrays, facts)


def _tuples(stored: Any) -> Any:
    """The cache gives tuples back as lists."""
    return tuple(map(_tuples, stored)) if isinstance(stored, list | tuple) else stored
