"""A `Dataset` as the arrays and facts of an entry in the disk cache."""

from dataclasses import astuple, fields
from typing import Any

import numpy as np

from core.data.reports import Reports
from core.data.table import Dataset, Reading, Table
from core.support.cache import Entry


def entry_of(dataset: Dataset, prefix: str = "") -> Entry:
    """With a `prefix` each, the arrays of several datasets can share an entry."""
    figures = dataset.figures
    arrays = {"ends": dataset.ends, "values": dataset.values[:, :], "truth": dataset.truth}
    arrays |= {"figure_ends": figures.ends, "figures": figures.values}
    histories = {"queries": dataset.reports, "truth": dataset.truth_reports}
    for name, reports in (histories | {"figures": figures.reports}).items():
        if reports:
            arrays |= {f"{name}_{part}": array for part, array in vars(reports).items()}
    facts = {
        "frequency": dataset.frequency,
        "names": dataset.names,
        "truth_name": dataset.truth_name,
        "readings": [astuple(reading) for reading in dataset.readings],
    }
    return Entry({prefix + name: array for name, array in arrays.items()}, facts)


def dataset_of(entry: Entry, prefix: str = "") -> Dataset:
    def array(name: str) -> np.ndarray:
        return entry.arrays[prefix + name]

    def reports(name: str) -> Reports | None:
        if f"{prefix}{name}_days" not in entry.arrays:
            return None
        return Reports(*(array(f"{name}_{part.name}") for part in fields(Reports)))

    frequency, name = entry.facts["frequency"], entry.facts["truth_name"]
    figures = Table(
        array("figure_ends"), frequency, (name,), array("figures"), (), reports("figures")
    )
    return Dataset(
        ends=array("ends"),
        frequency=frequency,
        names=tuple(entry.facts["names"]),
        values=array("values"),
        readings=tuple(Reading(*_tuples(each)) for each in entry.facts["readings"]),
        reports=reports("queries"),
        truth=array("truth"),
        truth_name=name,
        figures=figures,
        truth_reports=reports("truth"),
    )


def _tuples(stored: Any) -> Any:
    """The cache gives tuples back as lists."""
    return tuple(map(_tuples, stored)) if isinstance(stored, list | tuple) else stored
