"""Deciding that a query set is screened in chunks, and its `Dataset`: all names, but no values."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from core.data.files.sources import table_files, undamaged
from core.data.notes import Notes, Unrelated, about, counted
from core.data.series.dataset import dataset_of, join_truth, query_paths
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.selectors.screening.values import ChunkedValues
from core.support.cache import Entry, cached, file_digest
from core.support.cluster import map_tasks
from core.support.progress import Monitor

LARGE_CELLS = 25_000_000
_SMALL_BYTES = 4 * 2**20


def screened_dataset(
    settings: DataSettings, scheduler: str | None, monitor: Monitor
) -> Dataset | None:
    """None for queries that are better held whole, or are not all in Parquet files."""
    if not settings.queries or settings.truth is None:
        return None
    paths = [path.absolute() for path in table_files(query_paths(settings))]
    truths = table_files([settings.truth])
    answers = {path.resolve() for path in truths}
    if any(path.suffix.lower() != ".parquet" or path.resolve() in answers for path in paths):
        return None
    if not scheduler and sum(path.stat().st_size for path in paths) < _SMALL_BYTES:
        return None
    digests = list(map_tasks(file_digest, paths, scheduler, monitor, "Checking the files"))
    if not scheduler and not cached("size", digests, lambda: Entry(facts=_is_large(paths))).facts:
        return None

    files = list(zip(paths, digests, strict=True))
    key = [files, list(map(file_digest, truths)), asdict(settings)]
    entry = cached("index", key, lambda: _index(files, settings, scheduler, monitor))
    dataset, names = dataset_of(entry), tuple(entry.facts["queries"])
    columns = np.split(entry.arrays["columns"], entry.arrays["file_starts"])
    values = ChunkedValues(dataset, files, columns, settings, scheduler, key)
    return replace(dataset, names=names, values=cast(np.ndarray, values))


def _is_large(paths: Sequence[Path]) -> bool:
    from core.selectors.screening.query_file import open_parquet

    cells = 0
    for path in paths:
        with about(path), undamaged("Parquet file"):
            shape = open_parquet(path).metadata
        if (cells := cells + shape.num_rows * shape.num_columns) > LARGE_CELLS:
            return True
    return False


def _index(
    files: list[tuple[Path, str]], settings: DataSettings, scheduler: str | None, monitor: Monitor
) -> Entry:
    """The truth on the periods that the files span, and each file's columns in the whole set."""
    from core.data.series.merge import merge_queries
    from core.data.series.reader import with_notes
    from core.selectors.screening.jobs import outline

    places: dict[str, int] = {}
    outlines, columns, notes = [], [], Notes()
    task = partial(outline, settings)
    outcomes = map_tasks(task, files, scheduler, monitor, "Listing the queries")
    named = {path.absolute() for path in settings.queries}
    for (path, _), outcome in zip(files, outcomes, strict=True):
        names: tuple[str, ...] = ()
        if not isinstance(outcome, Unrelated):
            outlines.append(outcome[0])
            names = outcome[1]
        elif path in named or (path == files[-1][0] and not outlines):
            raise outcome
        else:
            notes.warn("dropped", f"Passed over {outcome}")
        columns.append(np.array([places.setdefault(name, len(places)) for name in names], np.intp))
    if repeats := sum(map(len, columns)) - len(places):
        notes.warn("repeats", f"{counted(repeats, 'name')} came again: those series were joined.")
    spans = merge_queries(outlines, notes)
    span = replace(spans, names=("queries",), values=np.fmax.reduce(spans.values, 1, keepdims=True))
    joined = join_truth(with_notes(span, notes), settings, monitor)
    starts = np.cumsum([len(each) for each in columns[:-1]], dtype=np.intp)
    arrays = {**joined.arrays, "columns": np.concatenate(columns), "file_starts": starts}
    return Entry(arrays, joined.facts | {"queries": list(places)})
