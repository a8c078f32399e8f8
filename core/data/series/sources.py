"""The one way from files to frames, which queries, truths, panels and regions all take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import pyarrow as pa
import xxhash

from core.data.dates.stamps import season
from core.data.files.formats import open_sheets
from core.data.files.sources import contents
from core.data.headings import folded, squeezed
from core.data.notes import Notes, Unrelated, about
from core.data.series.folders import File, title_of
from core.data.settings import DataSettings, ReadSettings, column_of
from core.data.tables.frame import Frame, read_frame
from core.data.tables.layout import Layout
from core.data.tables.line_lists import line_list_evidence
from core.data.tables.rows import Request
from core.data.tables.shapes import choose_sheet
from core.support.errors import InputError
from core.support.progress import Monitor

FrameReader = Callable[[Layout, Request, Notes, Monitor], Frame]


@dataclass(frozen=True, eq=False)
class Source:
    """A file, or a table in an archive, as dated rows."""

    name: str
    file: File
    digest: str
    frame: Frame
    notes: Notes


def series_frame(layout: Layout, request: Request, notes: Notes, monitor: Monitor) -> Frame:
    """Read a file that must hold series, and refuse a line list's ages or postcodes."""
    if line_list_evidence(layout) == "certain":
        raise Unrelated("it is a line list, with a row for each case. Give it with --truth.")
    return read_frame(layout, request, notes, monitor)


def read_sources(
    files: Sequence[File],
    request: Request,
    shared: Notes,
    monitor: Monitor,
    read: FrameReader = series_frame,
) -> Iterator[Source]:
    """Yield each table in turn. Unrelated files in a folder or an archive are passed over."""
    count, passed_over = 0, []
    for file in files:
        members = contents(file.path)
        is_named = file.is_named and len(members) == 1
        while members:
            try:
                yield read_source(file, members, request, monitor, read)
                count += 1
            except Unrelated as error:
                if is_named:
                    raise
                passed_over.append(error)
    if not count:
        raise passed_over[0] if passed_over else InputError("Name a file to read.")
    for skipped in passed_over:
        shared.pass_over(skipped)


def read_source(
    file: File,
    members: list[tuple[str, bytes]],
    request: Request,
    monitor: Monitor,
    read: FrameReader = series_frame,
) -> Source:
    """Take the first of `members`, so that its bytes can be freed as soon as they are cells."""
    name, data = members.pop(0)
    digest, notes = xxhash.xxh3_128_hexdigest(data), Notes()
    if name != str(file.path):
        file = replace(file, title=title_of(PurePath(file.title + name[len(str(file.path)) :])))
    with about(name):
        sheets = open_sheets(data, request.settings, notes, monitor)
        del data
        layout = choose_sheet(sheets, request, notes)
        if found := season(Path(name).stem):  # It serves as one in the title would.
            layout = replace(layout, preamble=f"{layout.preamble}\n{found[0]}-{found[0] + 1}")
        frame = read(layout, request, notes, monitor)
    del sheets, layout
    pa.default_memory_pool().release_unused()
    return Source(name, file, digest, frame, notes)


def query_request(settings: ReadSettings) -> Request:
    """`--where` and `--sheet` serve the queries too, unless they have their own."""
    if not isinstance(settings, DataSettings):
        return Request(settings)
    shared = _shared_where(settings, settings.query_where)
    for_queries = settings.changed(
        where=settings.query_where + (() if settings.truth else shared),
        sheet=settings.query_sheet or settings.sheet,
        week_dates=settings.query_week_dates,
    )
    return Request(for_queries, "--query-", shared if settings.truth else ())


def signal_request(settings: DataSettings, places: set[str]) -> Request:
    """`--where` serves signals too, unless it names one of `places`, which they may spell anew."""
    spelled = set(map(folded, places))
    shared = _shared_where(settings, settings.signal_where)
    kept = [each for each in shared if folded(each.partition("=")[2]) not in spelled]
    return Request(settings.changed(where=()), "--signal-", (*settings.signal_where, *kept), True)


def _shared_where(settings: DataSettings, own: tuple[str, ...]) -> tuple[str, ...]:
    columns = {squeezed(column_of(condition)) for condition in own}
    return tuple(each for each in settings.where if squeezed(column_of(each)) not in columns)
