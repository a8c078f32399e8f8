"""Official figures from their files: one region's truth, or that of each region."""

from dataclasses import replace
from pathlib import Path

from core.data.headings import squeezed
from core.data.notes import Notes, listing
from core.data.series.areas import Part, lone_spellings, places_of, with_populations
from core.data.series.downloads import Download, download_of, downloads_of
from core.data.series.figures import Meaning
from core.data.series.folders import truth_files
from core.data.series.join import with_notes
from core.data.series.merge import merge_rates, of_one_place
from core.data.series.places import Places
from core.data.series.rates import truth_table
from core.data.series.sources import Source
from core.data.series.subjects import described, naming
from core.data.settings import DataSettings
from core.data.table import Place, Reading, Role, Table
from core.data.tables.frame import Frame
from core.data.tables.rows import Request
from core.support.errors import InputError
from core.support.progress import Monitor


def truth_download(settings: DataSettings, queries: list[Reading], monitor: Monitor) -> Download:
    """A `--where` that has served the `queries` need not name a column of the truth."""

    def shape(frame: Frame, notes: Notes) -> Table:
        return truth_table(frame, settings.truth_column, notes)

    notes, facts = Notes(), {fact for reading in queries for fact in reading.facts}
    served = tuple(each for each in settings.where if ("where", each) in facts)
    own = settings.changed(where=[each for each in settings.where if each not in served])
    request, meaning = Request(own, loose_where=served), Meaning.of(settings)
    sources = meaning.sources(truth_files(settings), request, notes, monitor)
    downloads = downloads_of(sources, "truth", shape)
    source, column = sources[-1], downloads[-1].table.names[0]
    unit, subject = described(source, [column], settings.unit)
    place = _lone_place(source, column, settings, notes)
    notes.add("measures", f"{str(subject) or 'nothing that the file names'}; unit: {unit}")
    truth = merged_figures(downloads, notes)
    (table,) = meaning.new_figures([truth.table], naming(source, [column]))
    chosen = [settings.truth_column, *(each.partition("=")[2] for each in settings.where)]
    return replace(
        truth,
        table=replace(table, unit=unit, subject=subject, place=place),
        place=(*truth.place, *filter(None, chosen)),
    )


def part_download(part: Part, role: Role) -> Download:
    return download_of(part.source, role, lambda rows, notes: truth_table(rows, part.column, notes))


def merged_figures(downloads: list[Download], notes: Notes) -> Download:
    """One series from the files that each hold a season or a report of it."""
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


def _lone_place(source: Source, column: str, settings: DataSettings, notes: Notes) -> Place:
    """By the labels that its rows share, or by its column in a table with one for each region."""
    frame = source.frame
    key, spellings = "place", {"place": lone_spellings(frame)}
    if not spellings[key] and settings.truth_column and Places(frame.names[:100]).are_known():
        key, spellings = column, {name: (name,) for name in (*frame.names[:100], column)}
    place = places_of(spellings, {key: frame})[key]
    return with_populations({place.name or key: place}, settings, notes)[place.name or key]
