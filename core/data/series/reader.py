"""Reading query, truth and panel files, one or many, into tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash

from core.data.dates.stamps import season
from core.data.files.formats import Sheets, open_sheets
from core.data.files.sources import contents, table_files
from core.data.headings import squeezed
from core.data.notes import Notes, Unrelated, about, counted, listing
from core.data.series.labels import key_labels
from core.data.series.merge import merge_queries, merge_rates
from core.data.series.queries import query_table, without_regions
from core.data.series.rates import filled_columns, panel_table, truth_table
from core.data.settings import DataSettings, ReadSettings
from core.data.table import PERIOD_NAMES, Reading, Role, Table
from core.data.tables.frame import Frame, read_frame
from core.data.tables.layout import Layout
from core.data.tables.sheets import Request, choose_sheet, dated_sheets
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
    tables = _read(paths, "queries", query_request(settings), query_table, notes, monitor)
    return with_notes(merge_queries(without_regions(tables), notes), notes)


def read_truth(
    path: Path, settings: DataSettings, monitor: Monitor = SILENT, queries: Table | None = None
) -> Table:
    """The one series that the settings choose from a file, or from a folder of its seasons.

    A `--where` that has served the `queries` need not name a column of the truth.
    """

    def shape(frame: Frame, notes: Notes) -> Table:
        return truth_table(frame, settings.truth_column, notes)

    notes = Notes()
    facts = {fact for reading in (queries.readings if queries else ()) for fact in reading.facts}
    served = tuple(each for each in settings.where if ("where", each) in facts)
    own = settings.changed(where=[each for each in settings.where if each not in served])
    tables = _read([path], "truth", Request(own, loose_where=served), shape, notes, monitor)
    names = {squeezed(table.names[0]): table.names[0] for table in tables}
    if len(names) > 1:
        raise InputError(
            f"{path}: its files hold different series ({listing(names.values())}). "
            "Name one file, or choose a column that all have with --truth-column."
        )
    tables = [replace(table, names=tables[0].names) for table in tables]
    return with_notes(merge_rates(tables, notes), notes)


def read_panel(
    path: Path, settings: ReadSettings, column: str | None = None, monitor: Monitor = SILENT
) -> Table:
    """A series for each area: every column of a wide table, or `column` of a long one."""

    def shape(frame: Frame, notes: Notes) -> Table:
        return panel_table(frame, column, notes)

    notes = Notes()
    tables = _read([path], "panel", Request(settings), shape, notes, monitor)
    return with_notes(merge_rates(tables, notes), notes)


def truth_choices(path: Path, settings: ReadSettings) -> Choices:
    name, data = contents(table_files([path])[0])[0]
    request, notes = Request(settings.changed(where=())), Notes()
    with about(name):
        sheets = open_sheets(data, settings, notes, SILENT)
        names = tuple(dated_sheets(sheets, settings)) if len(sheets) > 1 else ()
        if len(names) > 1 and not settings.sheet:
            return Choices((), {}, names)
        frame = read_frame(_titled(sheets, name, request, notes), request, notes, SILENT)
    where = {name: tuple(sorted(labels.texts)) for name, labels in key_labels(frame).items()}
    return Choices(tuple(filled_columns(frame)), where, names)


def with_notes(table: Table, notes: Notes) -> Table:
    """Add what was found about the table as a whole. The last file's reading carries it."""
    *earlier, last = table.readings
    last = replace(last, warnings=(*last.warnings, *notes.warnings))
    if earlier:
        last = replace(last, overall=(*last.overall, *notes.facts))
    else:
        last = replace(last, facts=(*last.facts, *notes.facts))
    return replace(table, readings=(*earlier, last))


def query_request(settings: ReadSettings) -> Request:
    """`--where` and `--sheet` serve the queries too, unless they have their own."""
    if not isinstance(settings, DataSettings):
        return Request(settings)
    own = {squeezed(condition.split("=")[0]) for condition in settings.query_where}
    shared = tuple(each for each in settings.where if squeezed(each.split("=")[0]) not in own)
    for_queries = settings.changed(
        where=settings.query_where + (() if settings.truth else shared),
        sheet=settings.query_sheet or settings.sheet,
        week_dates=settings.query_week_dates,
    )
    return Request(for_queries, "--query-", shared if settings.truth else ())


def _titled(sheets: Sheets, file: str, request: Request, notes: Notes) -> Layout:
    """The chosen sheet. A season in its file's name serves as one in its title would."""
    layout = choose_sheet(sheets, request, notes)
    if found := season(Path(file).stem):
        return replace(layout, preamble=f"{layout.preamble}\n{found[0]}-{found[0] + 1}")
    return layout


def _read(
    paths: Sequence[Path],
    role: Role,
    request: Request,
    shape: Callable[[Frame, Notes], Table],
    shared: Notes,
    monitor: Monitor,
) -> list[Table]:
    """A table for each file. Unrelated files in a folder or an archive are passed over."""
    tables, passed_over = [], []
    for file in table_files(paths):
        members = contents(file)
        is_named = file in paths and len(members) == 1
        while members:
            try:
                tables.append(_read_one(members, role, request, shape, monitor))
            except Unrelated as error:
                if is_named:
                    raise
                passed_over.append(error)
    if not tables:
        raise passed_over[0] if passed_over else InputError("Name a file to read.")
    for skipped in passed_over:
        shared.warn("dropped", f"Passed over {skipped}")
    return tables


def _read_one(
    members: list[tuple[str, bytes]],
    role: Role,
    request: Request,
    shape: Callable[[Frame, Notes], Table],
    monitor: Monitor,
) -> Table:
    """Take the first of `members`, so that its bytes can be freed as soon as they are cells."""
    name, data = members.pop(0)
    digest, notes = xxhash.xxh3_128_hexdigest(data), Notes()
    with about(name):
        sheets = open_sheets(data, request.settings, notes, monitor)
        del data
        frame = read_frame(_titled(sheets, name, request, notes), request, notes, monitor)
        del sheets
        pa.default_memory_pool().release_unused()
        table = shape(frame, notes)
    period = PERIOD_NAMES[table.frequency]
    span = f"{counted(len(table.ends), period)}, ending {table.ends[0]} to {table.ends[-1]}"
    notes.add("periods", span)
    missing = np.isnan(table.values)
    if len(gaps := table.ends[missing.all(axis=1)]):
        notes.add("gaps", f"{counted(len(gaps), period)} with no value, first {gaps[0]}")
    share = np.count_nonzero(missing) / missing.size
    notes.add("series", f"{len(table.names):,}, with {share:.1%} of values missing")
    warnings = tuple(f"{Path(name).name}: {warning}" for warning in notes.warnings)
    return replace(table, readings=(Reading(name, role, digest, tuple(notes.facts), warnings),))
