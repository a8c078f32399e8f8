"""Reading query, truth and panel files, one or many, into tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.data.files.formats import open_sheets
from core.data.files.sources import contents
from core.data.notes import NOTE, Notes, about, listing
from core.data.series.copies import without_truth
from core.data.series.downloads import Download, downloads_of
from core.data.series.figures import Meaning
from core.data.series.folders import NO_QUERIES, File, files_in, query_files
from core.data.series.join import joined, with_notes, without_figures
from core.data.series.labels import key_labels
from core.data.series.merge import merge_queries, merge_rates, of_one_place
from core.data.series.official import truth_download
from core.data.series.outages import mended
from core.data.series.queries import finished, query_table, without_regions
from core.data.series.rates import filled_columns, panel_table
from core.data.series.signals import Signals
from core.data.series.sources import query_request, read_source, read_sources
from core.data.settings import DataSettings, ReadSettings
from core.data.table import Dataset, Table
from core.data.tables.frame import Frame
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
    if settings.truth:
        truth = truth_download(settings, [each.table.readings[0] for each in downloads], monitor)
    downloads = queries_for(truth, downloads, notes)
    return merged_queries(downloads, notes) if downloads else None, truth and truth.table


def dataset_from(
    queries: Table | None, truth: Table | None, settings: DataSettings, monitor: Monitor
) -> Dataset:
    """The two joined, with the study's signals."""
    if truth:
        dataset = joined(queries, truth)
    elif queries:
        dataset = without_figures(queries)
    else:
        raise InputError(NO_QUERIES)
    region = dataset.place.name
    return Signals(settings, {region: dataset.place}, monitor).added_to(dataset, region)


def read_panel(
    path: Path, settings: ReadSettings, column: str | None = None, monitor: Monitor = SILENT
) -> Table:
    """A series for each area: every column of a wide table, or `column` of a long one."""

    def shape(frame: Frame, notes: Notes) -> Table:
        return panel_table(frame, column, notes)

    notes = Notes()
    sources = read_sources(files_in([path]), Request(settings), notes, monitor)
    downloads = downloads_of(sources, "panel", shape)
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
    meaning, request = Meaning(figures, may_ask=False), Request(settings.changed(where=()))
    frame = read_source(file, members, request, SILENT, meaning.frame).frame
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
