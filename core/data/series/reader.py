"""Reading query, truth and panel files, one or many, into tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.data.files.formats import open_sheets
from core.data.files.sources import contents
from core.data.headings import squeezed
from core.data.notes import Notes, about, listing
from core.data.series.copies import without_truth
from core.data.series.downloads import Download, downloads_of
from core.data.series.folders import File, files_in, query_files, truth_files
from core.data.series.join import with_notes
from core.data.series.labels import key_labels
from core.data.series.merge import merge_queries, merge_rates
from core.data.series.one_place import of_one_place
from core.data.series.outages import mended
from core.data.series.queries import finished, query_table, without_regions
from core.data.series.rates import filled_columns, panel_table, truth_table
from core.data.series.sources import query_request, read_source, read_sources
from core.data.settings import DataSettings, ReadSettings
from core.data.table import Reading, Table
from core.data.tables.frame import Frame
from core.data.tables.sheets import Request, dated_sheets
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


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


def read_both(settings: DataSettings, monitor: Monitor = SILENT) -> tuple[Table | None, Table]:
    """The queries, if there are any, and the truth, of which they hold no copy."""
    notes, files = Notes(), query_files(settings)
    downloads = _query_downloads(files, settings, notes, monitor) if files else []
    truth = truth_download(settings, [each.table.readings[0] for each in downloads], monitor)
    downloads = queries_for(truth, downloads, notes)
    return merged_queries(downloads, notes) if downloads else None, truth.table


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
    frame = read_source(file, members, Request(settings.changed(where=())), SILENT).frame
    where = {name: tuple(sorted(labels.texts)) for name, labels in key_labels(frame).items()}
    return Choices(tuple(filled_columns(frame)), where, names)


def truth_download(settings: DataSettings, queries: list[Reading], monitor: Monitor) -> Download:
    """A `--where` that has served the `queries` need not name a column of the truth."""

    def shape(frame: Frame, notes: Notes) -> Table:
        return truth_table(frame, settings.truth_column, notes)

    notes, facts = Notes(), {fact for reading in queries for fact in reading.facts}
    served = tuple(each for each in settings.where if ("where", each) in facts)
    own = settings.changed(where=[each for each in settings.where if each not in served])
    sources = read_sources(truth_files(settings), Request(own, loose_where=served), notes, monitor)
    truth = merged_truth(downloads_of(sources, "truth", shape), notes)
    chosen = [settings.truth_column, *(each.partition("=")[2] for each in settings.where)]
    return replace(truth, place=(*truth.place, *filter(None, chosen)))


def merged_truth(downloads: list[Download], notes: Notes) -> Download:
    first = downloads[0]
    names = {squeezed(each.table.names[0]): each.table.names[0] for each in downloads}
    if len(names) > 1:
        raise InputError(
            f"{Path(first.file).parent}: its files hold different series "
            f"({listing(names.values())}). "
            "Name one file, or choose a column that all have with --truth-column."
        )
    alike = [each.named(first.table.names) for each in downloads]
    table = merge_rates(of_one_place(alike, [], notes), notes)
    return replace(first, table=with_notes(table, notes))


def queries_for(truth: Download, downloads: list[Download], notes: Notes) -> list[Download]:
    """The downloads that may predict this truth: no copy of it, and none for another place."""
    return of_one_place(without_truth(downloads, truth, notes), list(truth.place), notes)


def merged_queries(downloads: list[Download], notes: Notes) -> Table:
    names = without_regions([each.table.names for each in downloads])
    pairs = zip(downloads, names, strict=True)
    named = [each.named(plain) for each, plain in pairs]
    return with_notes(mended(merge_queries(named, notes), notes), notes)


def _query_downloads(
    files: list[File], settings: ReadSettings, notes: Notes, monitor: Monitor
) -> list[Download]:
    sources = read_sources(files, query_request(settings), notes, monitor)
    return downloads_of(map(finished, sources), "queries", query_table)
