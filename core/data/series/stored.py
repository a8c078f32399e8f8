"""A `Dataset` as the arrays and facts of an entry in the disk cache."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, fields, replace
from typing import Any

import numpy as np

from core.data.reports import Reports
from core.data.table import Dataset, Reading, Table
from core.support.cache import Entry


def entry_of(dataset: Dataset) -> Entry:
    figures = dataset.figures
    arrays = {"ends": dataset.ends, "values": dataset.values[:, :], "truth": dataset.truth}
    arrays |= {"figure_ends": figures.ends, "figures": figures.values}
    for name, reports in {"queries": dataset.reports, "figures": figures.reports}.items():
        if reports:
            arrays |= {f"{name}_{part}": array for part, array in vars(reports).items()}
    facts = {
        "frequency": dataset.frequency,
        "names": dataset.names,
        "truth_name": dataset.truth_name,
        "readings": [astuple(reading) for reading in dataset.readings],
    }
    return Entry(arrays, facts)


def dataset_of(entry: Entry) -> Dataset:
    arrays, frequency, name = entry.arrays, entry.facts["frequency"], entry.facts["truth_name"]

    def reports(of: str) -> Reports | None:
        parts = [f"{of}_{part.name}" for part in fields(Reports)]
        return Reports(*(arrays[part] for part in parts)) if parts[0] in arrays else None

    figures = Table(arrays["figure_ends"], frequency, (name,), arrays["figures"])
    return Dataset(
        ends=arrays["ends"],
        frequency=frequency,
        names=tuple(entry.facts["names"]),
        values=arrays["values"],
        readings=tuple(Reading(*_tuples(each)) for each in entry.facts["readings"]),
        reports=reports("queries"),
        truth=arrays["truth"],
        truth_name=name,
        figures=replace(figures, reports=reports("figures")),
    )


def packed(entries: list[Entry]) -> Entry:
    """Arrays of one name go end to end, since each array of an entry keeps a file open."""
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
            flat, rest[name] = np.split(rest[name], [math.prod(shape)])
            arrays[name] = flat.reshape(shape, order="F")
        yield Entry(arrays, facts)


def _tuples(stored: Any) -> Any:
    """The cache gives tuples back as lists."""
    return tuple(map(_tuples, stored)) if isinstance(stored, list | tuple) else stored
