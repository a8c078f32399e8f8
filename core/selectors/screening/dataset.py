"""Deciding that a query set is screened in chunks, and its `Dataset`: all names, but no values."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from core.data.files.sources import undamaged
from core.data.notes import NOTE, Notes, Unrelated, about
from core.data.series.dataset import dataset_of, entry_of
from core.data.series.folders import File, fingerprints, input_files, query_files, truth_files
from core.data.settings import DataSettings
from core.data.table import Dataset
from core.selectors.screening.values import ChunkedValues
from core.support.cache import Entry, cached, file_digest
from core.support.cluster import map_tasks
from core.support.progress import Monitor

LARGE_CELLS, LARGE_COLUMNS = 25_000_000, 50_000
_SMALL_BYTES = 4 * 2**20


def screened_dataset(
    settings: DataSettings, scheduler: str | None, monitor: Monitor
) -> Dataset | None:
    """None for queries that are better held whole, or are not all in Parquet files."""
    if not settings.queries or settings.truth is None:
        return None
    found = [replace(file, path=file.path.absolute()) for file in query_files(settings)]
    paths, truths = [file.path for file in found], truth_files(settings)
    answers = {file.path.resolve() for file in truths}
    if any(path.suffix.lower() != ".parquet" or path.resolve() in answers for path in paths):
        return None
    if not scheduler and sum(path.stat().st_size for path in paths) < _SMALL_BYTES:
        return None
    digests = list(map_tasks(file_digest, paths, scheduler, monitor, "Checking the files"))
    if not scheduler and not cached("size", digests, lambda: Entry(facts=_is_large(paths))).facts:
        return None

    files = list(zip(found, digests, strict=True))
    key = [files, fingerprints(input_files(settings.changed(queries=()))), asdict(settings)]
    entry = cached("index", key, lambda: _index(files, settings, scheduler, monitor))
    dataset, names = dataset_of(entry), tuple(entry.facts["queries"])
    columns = np.split(entry.arrays["columns"], entry.arrays["file_starts"])
    values = ChunkedValues(dataset, files, columns, settings, scheduler, key)
    return replace(dataset, names=names, values=values)


def _is_large(paths: Sequence[Path]) -> bool:
    from core.selectors.screening.query_file import open_parquet

    cells = 0
    for path in paths:
        with about(path), undamaged("Parquet file"):
            shape = open_parquet(path).metadata
        cells += shape.num_rows * shape.num_columns
        if cells > LARGE_CELLS or shape.num_columns > LARGE_COLUMNS:
            return True
    return False


def _index(
    files: list[tuple[File, str]], settings: DataSettings, scheduler: str | None, monitor: Monitor
) -> Entry:
    """The truth on the periods that the files span, and each file's columns in the whole set."""
    from core.data.series.downloads import as_reports, oldest_first
    from core.data.series.join import with_notes
    from core.data.series.merge import merge_queries
    from core.data.series.official import truth_download
    from core.data.series.queries import without_regions
    from core.data.series.reader import dataset_from, queries_for
    from core.selectors.screening.jobs import outline

    outlines, notes = {}, Notes()
    task = partial(outline, settings)
    outcomes = map_tasks(task, files, scheduler, monitor, "Listing the queries")
    for (file, _), outcome in zip(files, outcomes, strict=True):
        if not isinstance(outcome, Unrelated):
            outlines[str(file.path)] = outcome
        elif file.is_named or (file is files[-1][0] and not outlines):
            raise outcome
        else:
            notes.pass_over(outcome)
    samples = [each.sample for each in outlines.values()]
    truth = truth_download(settings, [each.table.readings[0] for each in samples], monitor)
    samples = queries_for(truth, samples, notes)
    if as_reports(oldest_first(samples)):
        notes.add(NOTE, "Screened queries are backtested as last reported, not as first.")
    kept = {each.file: outlines[each.file] for each in samples}
    names = dict(zip(kept, without_regions([each.names for each in kept.values()]), strict=True))
    places: dict[str, int] = {}
    listed = (names.get(str(file.path), ()) for file, _ in files)
    columns = [np.array([places.setdefault(n, len(places)) for n in each], int) for each in listed]
    spans = merge_queries([each.periods for each in kept.values()], notes)
    span = replace(spans, names=("queries",), values=np.fmax.reduce(spans.values, 1, keepdims=True))
    entry = entry_of(dataset_from(with_notes(span, notes), truth.table, settings, monitor))
    starts = np.cumsum([len(each) for each in columns[:-1]], dtype=np.intp)
    arrays = {**entry.arrays, "columns": np.concatenate(columns), "file_starts": starts}
    return Entry(arrays, entry.facts | {"queries": list(places)})
