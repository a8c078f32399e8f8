"""Joining queries with a truth, once: the result is kept in the disk cache by content."""

from dataclasses import astuple

import numpy as np

from core.cache import Entry, cached, file_digest
from core.data.settings import DataSettings
from core.data.table import Dataset, Reading
from core.errors import InputError
from core.progress import SILENT, Monitor


def load_dataset(settings: DataSettings, monitor: Monitor = SILENT) -> Dataset:
    if not settings.queries or settings.truth is None:
        raise InputError("Give one or more query files, and the official rates with --truth FILE.")
    files = [(file, file_digest(file)) for file in (*settings.queries, settings.truth)]
    key = [0, files, settings.truth_column, settings.where]
    entry = cached("dataset", key, lambda: _build(settings, monitor))
    return Dataset(
        ends=entry.arrays["ends"],
        frequency=entry.facts["frequency"],
        names=tuple(entry.facts["names"]),
        values=entry.arrays["values"],
        readings=tuple(
            Reading(file, role, digest, tuple(map(tuple, facts)), tuple(warnings))
            for file, role, digest, facts, warnings in entry.facts["readings"]
        ),
        truth=entry.arrays["truth"],
        truth_name=entry.facts["truth_name"],
    )


def _build(settings: DataSettings, monitor: Monitor) -> Entry:
    from core.data.align import covering_ends, on_periods
    from core.data.reader import read_queries, read_truth

    assert settings.truth is not None
    truth = read_truth(settings.truth, settings, monitor)
    queries = read_queries(settings.queries, settings, monitor)
    ends = covering_ends([queries], truth)
    arrays = {
        "ends": ends,
        "values": np.asfortranarray(on_periods(queries, ends, truth.frequency), np.float32),
        "truth": on_periods(truth, ends, truth.frequency)[:, 0],
    }
    readings = [astuple(each) for each in queries.readings + truth.readings]
    facts = {"frequency": truth.frequency, "names": queries.names, "truth_name": truth.names[0]}
    return Entry(arrays, facts | {"readings": readings})
