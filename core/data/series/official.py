"""Measured series from their files: the truth, and signals such as emergency visits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

from core.data import headings as hints
from core.data.dates.periods import coarsest
from core.data.headings import squeezed
from core.data.notes import NOTE, Notes, about, listing, quoted
from core.data.series.areas import Part, by_area, lone_spellings, places_of, with_populations
from core.data.series.copies import leaking
from core.data.series.downloads import Download, downloads_of
from core.data.series.figures import FigureKind
from core.data.series.folders import files_in, title_of, truth_files, undated
from core.data.series.join import with_notes
from core.data.series.labels import key_labels, refuse_several
from core.data.series.merge import merge_rates, of_one_place
from core.data.series.places import Places
from core.data.series.rates import filled_columns, truth_table
from core.data.series.sources import Source, signal_request
from core.data.series.subjects import naming, unit_and_subject
from core.data.settings import DataSettings
from core.data.table import Dataset, Place, Reading, Table
from core.data.tables.rows import Request, find_name
from core.support.errors import InputError
from core.support.progress import Monitor

_SIGNAL_FIGURES = FigureKind(by_region=True, may_ask=False)
_EVERYWHERE = None
"""The region of a series that is for no one region, and so serves them all."""


def truth_download(settings: DataSettings, queries: list[Reading], monitor: Monitor) -> Download:
    """Read the truth. A `--where` that has served the `queries` need not name a column of it."""
    notes, facts = Notes(), {fact for reading in queries for fact in reading.facts}
    served = tuple(each for each in settings.where if ("where", each) in facts)
    own = settings.changed(where=[each for each in settings.where if each not in served])
    request, kind = Request(own, loose_where=served), FigureKind.of(settings)
    sources = kind.sources(truth_files(settings), request, notes, monitor)
    downloads = downloads_of(sources, "truth", partial(truth_table, settings.truth_column))
    source, column = sources[-1], downloads[-1].table.names[0]
    unit, subject = unit_and_subject(source, [column], settings.unit)
    place = _lone_place(source, column, settings, notes)
    notes.add("measures", f"{str(subject) or 'nothing that the file names'}; unit: {unit}")
    truth = merged_figures(downloads, notes)
    (table,) = kind.new_figures([truth.table], naming(source, [column]))
    chosen = [settings.truth_column, *(each.partition("=")[2] for each in settings.where)]
    return replace(
        truth,
        table=replace(table, unit=unit, subject=subject, place=place),
        place=(*truth.place, *filter(None, chosen)),
    )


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
    """The truth's place, from the labels that its rows share or from its column's heading."""
    frame = source.frame
    key, spellings = "place", {"place": lone_spellings(frame)}
    if not spellings[key] and settings.truth_column and Places(frame.names[:100]).are_known():
        key, spellings = column, {name: (name,) for name in (*frame.names[:100], column)}
    place = places_of(spellings, {key: frame})[key]
    return with_populations({place.name or key: place}, settings, notes)[place.name or key]


class Signals:
    """The signals of a study, read once and matched to its regions."""

    def __init__(self, settings: DataSettings, places: dict[str, Place], monitor: Monitor) -> None:
        self._settings, self._is_lone = settings, len(places) == 1
        self._places = Places(places, {region: place.aliases for region, place in places.items()})
        self._parts: dict[tuple[Path, str], dict[str | None, list[Part]]] = {}
        self._notes = Notes()
        aliases = {alias for place in places.values() for alias in place.aliases}
        request, sources = signal_request(settings, aliases), []
        for path in settings.signal:
            for source in _SIGNAL_FIGURES.sources(
                files_in([path], True), request, self._notes, monitor
            ):
                sources.append(source)
                with about(source.name):
                    self._add(path, source)
        _check_choices(settings, sources)
        self._names = _signal_names(list(self._parts))

    def added_to(self, dataset: Dataset, region: str) -> Dataset:
        notes, signals = Notes([*self._notes.facts], [*self._notes.warnings]), []
        for name, regions in zip(self._names, self._parts.values(), strict=True):
            if parts := regions.get(region) or regions.get(_EVERYWHERE):
                signals.append(_signal(name, parts, dataset))
            else:
                notes.add(NOTE, f"The signal {quoted(name)} has no rows for this region.")
        readings = tuple(each for signal in signals for each in signal.readings)
        bare = tuple(replace(signal, readings=()) for signal in signals)
        dataset = replace(dataset, signals=bare, readings=dataset.readings + readings)
        return with_notes(dataset, notes)

    def _add(self, path: Path, source: Source) -> None:
        for series, part in self._split(path, source):
            regions = self._parts.setdefault((path, series), defaultdict(list))
            region = next(filter(None, map(self._places.find, part.spellings)), _EVERYWHERE)
            if region or all(map(self._places.lie_in, part.spellings)):
                regions[region].append(part)

    def _split(self, path: Path, source: Source) -> Iterator[tuple[str, Part]]:
        """Yield each region's series under its heading, or under '' if the headings are regions."""
        frame, filled = source.frame, filled_columns(source.frame)
        asked = (find_name(name, filled) for name in self._settings.signal_column)
        columns = [filled[position] for position in asked if position is not None]
        if not columns and any(map(self._places.find, filled)):
            yield from (("", Part(source, name, (name,))) for name in filled)
            return
        columns = columns or [name for name in filled if not _is_context(name)] or filled
        if keys := key_labels(frame):
            if not any(self._places.regions):  # The truth names no place to match.
                refuse_several(frame, keys, "--signal-where")
            # A country's rows among those of its regions are not theirs.
            areas = by_area(frame, keys, "--signal-where")
            regions = [each for each in areas if any(map(self._places.find, each[0]))]
        else:
            regions = [(self._lone_place(source), frame)]
        for name in columns:
            self._parts.setdefault((path, name), defaultdict(list))
        for spellings, rows in regions:
            for name in filter(filled_columns(rows).__contains__, columns):
                yield name, Part(replace(source, frame=rows), name, spellings)

    def _lone_place(self, source: Source) -> tuple[str, ...]:
        """A file of one place that is named for a study of one place is meant for it."""
        if self._is_lone and source.file.is_named:
            return ()
        titled = self._places.named_in(source.file.title)
        return lone_spellings(source.frame) or ((titled,) if titled else ())


def _signal(name: str, parts: list[Part], dataset: Dataset) -> Table:
    downloads = [part.download("signal").named((name,)) for part in parts]
    table, file = merged_figures(downloads, Notes()).table, parts[0].source.name
    (table,) = _SIGNAL_FIGURES.new_figures([table], [parts[0].column])
    if coarsest(dataset.figures, table) is table:
        raise InputError(
            f"{file}: the signal {quoted(name)} is {table.frequency}, which is too slow for a "
            f"{dataset.frequency} study. Give one with periods no longer than the truth's."
        )
    if leaking(table, dataset.figures).any():
        raise InputError(
            f"{file}: the signal {quoted(name)} is a copy of the truth, so it would give the "
            "answer away. Choose another file, or other columns with --signal-column."
        )
    unit, subject = unit_and_subject(parts[0].source, [parts[0].column], None)
    return replace(table, unit=unit, subject=subject)


def _is_context(heading: str) -> bool:
    return hints.REFERENCE(heading) or hints.DENOMINATOR(heading) or hints.AREA(heading)


def _signal_names(series: list[tuple[Path, str]]) -> list[str]:
    """Name each by its heading, by its file if that says nothing, or by both if it repeats."""
    counts, names = Counter(heading for _, heading in series), list[str]()
    for path, heading in series:
        title = undated(title_of(PurePath(path.name))).strip("-_ ") or "signal"
        name = f"{title} {heading}" if counts[heading] > 1 else heading
        name = title if hints.GENERIC(heading) else name
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _check_choices(settings: DataSettings, sources: list[Source]) -> None:
    """A choice applies to each file that has its column, so one that none has is a mistake."""
    headings = list(dict.fromkeys(n for source in sources for n in filled_columns(source.frame)))
    for name in settings.signal_column:
        if find_name(name, headings) is None:
            known = f"They have {listing(headings, 25)}." if sources else "Give one with --signal."
            raise InputError(f"No signal file has values under {quoted(name)}. {known}")
    for condition in settings.signal_where:
        if not any(("where", condition) in source.notes.facts for source in sources):
            raise InputError(f"No signal file has a column for --signal-where {condition}.")
