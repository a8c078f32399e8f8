"""Reading query, truth and panel files, one or many, and saying how they were read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from core.data.files.formats import open_sheets
from core.data.files.sources import contents
from core.data.notes import NOTE, Notes, about, listing
from core.data.series.copies import without_truth
from core.data.series.downloads import Download, downloads_of
from core.data.series.figures import FigureKind
from core.data.series.folders import File, files_in, query_files
from core.data.series.join import joined, with_notes, without_figures
from core.data.series.labels import key_labels
from core.data.series.merge import merge_queries, merge_rates, of_one_place
from core.data.series.official import Signals, truth_download
from core.data.series.outages import mended
from core.data.series.queries import finished, query_table, without_regions
from core.data.series.rates import filled_columns, panel_table
from core.data.series.sources import query_request, read_source, read_sources
from core.data.settings import DataSettings, ReadSettings
from core.data.table import Dataset, Reading, Table
from core.data.tables.rows import Request
from core.data.tables.shapes import dated_sheets
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

_MEASUREMENT = re.compile(
    r"^(?:(?:\w+_)?(?:nssp|pct|percent|wastewater|positivity|admissions|ed_?visits)(?:_\w+)?"
    r"|% ?\w.*|test positivity|(?:ed|emergency) visits)$",
    re.IGNORECASE | re.MULTILINE,
)
"""Headings that nobody would type as a search."""


@dataclass(frozen=True)
class Choices:
    """What can be chosen in a truth file. The rest is empty while a sheet is yet to be chosen."""

    columns: tuple[str, ...]
    where: dict[str, tuple[str, ...]]
    sheets: tuple[str, ...]


def read_queries(paths: Sequence[Path], settings: ReadSettings, monitor: Monitor = SILENT) -> Table:
    """Every query in the files and folders, joined on dates."""
    notes = Notes()
    downloads = _query_downloads(files_in(paths), settings, notes, monitor)
    return merged_queries(of_one_place(downloads, [], notes), notes)


def read_truth(path: Path, settings: DataSettings, monitor: Monitor = SILENT) -> Table:
    """The one series that the settings choose from a file, or from a folder of them."""
    return truth_download(settings.changed(truth=path), [], monitor).table


def read_both(
    settings: DataSettings, monitor: Monitor = SILENT
) -> tuple[Table | None, Table | None]:
    """The queries and the truth, of which they hold no copy. Either may be absent."""
    notes, files, truth = Notes(), query_files(settings), None
    downloads = _query_downloads(files, settings, notes, monitor) if files else []
    with suppress(InputError):  # A subfolder that cannot be opened was not going to be read.
        unread = {file.path for file in query_files(settings, True)} - {each.path for each in files}
        if folders := listing(sorted({path.parent.name for path in unread}), 3):
            notes.add(NOTE, f"Not read, as subfolders that are not named after a date: {folders}.")
    if settings.truth:
        truth = truth_download(settings, [each.table.readings[0] for each in downloads], monitor)
    downloads = queries_for(truth, downloads, notes)
    return merged_queries(downloads, notes) if downloads else None, truth.table if truth else None


def dataset_from(
    queries: Table | None,
    truth: Table | None,
    settings: DataSettings,
    monitor: Monitor,
    kind: type = np.float32,
) -> Dataset:
    """Join the queries with the truth, and add the study's signals."""
    if truth:
        dataset = joined(queries, truth, kind)
    elif queries:
        dataset = without_figures(queries)
    else:
        raise InputError("Name query files, or a truth file with --truth FILE.")
    region = dataset.place.name
    return Signals(settings, {region: dataset.place}, monitor).added_to(dataset, region)


def read_panel(
    path: Path, settings: ReadSettings, column: str | None = None, monitor: Monitor = SILENT
) -> Table:
    """A series for each area: every column of a wide table, or `column` of a long one."""
    notes = Notes()
    sources = read_sources(files_in([path]), Request(settings), notes, monitor)
    downloads = downloads_of(sources, "panel", partial(panel_table, column))
    return with_notes(merge_rates(downloads, notes), notes)


def truth_choices(path: Path, settings: ReadSettings) -> Choices:
    file = files_in([path])[0]
    members = contents(file.path)
    with about(members[0][0]):
        sheets = open_sheets(members[0][1], settings, Notes(), SILENT)
        names = tuple(dated_sheets(sheets, settings)) if len(sheets) > 1 else ()
    if len(names) > 1 and not settings.sheet:
        return Choices((), {}, names)
    figures = settings.figures if isinstance(settings, DataSettings) else None
    kind, request = FigureKind(figures, may_ask=False), Request(settings.changed(where=()))
    frame = read_source(file, members, request, SILENT, kind.frame).frame
    where = {name: tuple(sorted(labels.texts)) for name, labels in key_labels(frame).items()}
    return Choices(tuple(filled_columns(frame)), where, names)


def queries_for(truth: Download | None, downloads: list[Download], notes: Notes) -> list[Download]:
    """The downloads that may predict this truth: no copy of it, and none for another place."""
    if truth is None or not downloads:
        return of_one_place(downloads, [], notes)
    return of_one_place(without_truth(downloads, truth, notes), list(truth.place), notes)


def merged_queries(downloads: list[Download], notes: Notes) -> Table:
    names = without_regions([each.table.names for each in downloads])
    pairs = zip(downloads, names, strict=True)
    named = [each.named(plain) for each, plain in pairs]
    table = mended(merge_queries(named, notes), notes)
    if measured := listing(_MEASUREMENT.findall("\n".join(table.names)), 3):
        notes.add(NOTE, f"Give a measurement such as {measured} with --signal, not as a query.")
    return with_notes(table, notes)


def _query_downloads(
    files: list[File], settings: ReadSettings, notes: Notes, monitor: Monitor
) -> list[Download]:
    sources = read_sources(files, query_request(settings), notes, monitor)
    return downloads_of(map(finished, sources), "queries", query_table)


def inspect(settings: DataSettings, monitor: Monitor = SILENT) -> Table:
    """The queries or the truth as read. Given both, the truth and then the queries, joined."""
    queries, truth = read_both(settings, monitor)
    queries = queries and with_notes(queries, _idle_series(queries))
    both = dataset_from(queries, truth, settings, monitor, np.float64)
    if len(given := list(filter(None, (queries, truth)))) == 1:
        return replace(given[0], readings=both.readings)
    values = np.column_stack([both.truth, both.values[:, :]])
    return Table(both.ends, both.frequency, (both.truth_name, *both.names), values, both.readings)


def grouped_facts(readings: Sequence[Reading]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Titled lists of facts. What several files of one role have in common is said once."""
    for role, group in groupby(readings, lambda reading: reading.role):
        first, *others = files = list(group)
        common = [fact for fact in first.facts if all(fact in each.facts for each in others)]
        if common:
            yield f"{f'Each of {len(files)} files' if others else first.file} ({role})", common
        alike = defaultdict(list)
        for each in files:
            own = tuple(fact for fact in each.facts if fact not in common)
            alike[own].append(Path(each.file).name)
        yield from ((listing(names, 3), list(own)) for own, names in alike.items() if own)
        if files[-1].overall:
            yield f"The {len(files)} files together ({role})", list(files[-1].overall)


def summaries(table: Table) -> list[dict[str, object]]:
    """Each series' span, gaps and range."""
    known = ~np.isnan(table.values)
    counts, zeros = known.sum(axis=0), (table.values == 0).sum(axis=0)
    firsts, lasts = table.ends[known.argmax(axis=0)], table.ends[::-1][known[::-1].argmax(axis=0)]
    lowest, highest = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    return [
        {
            "name": name,
            "first": str(firsts[column]) if counts[column] else None,
            "last": str(lasts[column]) if counts[column] else None,
            "missing": len(known) - int(counts[column]),
            "zeros": int(zeros[column]),
            "min": float(lowest[column]),
            "max": float(highest[column]),
        }
        for column, name in enumerate(table.names)
    ]


def _idle_series(table: Table) -> Notes:
    """Note empty, constant and duplicate series. To drop them would be look-ahead, so they stay."""
    notes, groups = Notes(), defaultdict(list)
    lowest, highest = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    for column in np.flatnonzero(highest > lowest):
        groups[hash(table.values[:, column].tobytes())].append(column)
    for label, columns in (
        ("empty", np.flatnonzero(np.isnan(highest)).tolist()),
        ("constant", np.flatnonzero(highest == lowest).tolist()),
        ("duplicate", [column for group in groups.values() for column in group[1:]]),
    ):
        if columns:
            names = listing((table.names[column] for column in columns), 5)
            notes.add(label, f"{len(columns):,} of the series, kept: {names}")
    return notes
