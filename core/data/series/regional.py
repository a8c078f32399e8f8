"""Reading every region of a study, with each file parsed once.

Queries are matched to regions by Trends' 'term: (Region)', by a label, or by their file's name.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data import headings as hints
from core.data.notes import NOTE, Notes, Unrelated, listing, quoted
from core.data.series.areas import (
    Part,
    distinct_words,
    places_of,
    total_of,
    truth_parts,
    with_populations,
)
from core.data.series.downloads import Download, download_of
from core.data.series.figures import FigureKind
from core.data.series.folders import File, query_files, truth_files
from core.data.series.join import joined, with_notes, with_series, without_figures
from core.data.series.labels import split_by
from core.data.series.official import Signals, merged_figures
from core.data.series.places import POOLED, Places
from core.data.series.queries import finished, query_table, term_and_region
from core.data.series.reader import merged_queries, queries_for
from core.data.series.sources import Source, query_request, read_sources
from core.data.series.subjects import naming, unit_and_subject
from core.data.settings import DataSettings, asks_for_all
from core.data.table import Dataset, Regions, Table
from core.data.tables.rows import MOST_LISTED, Request
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.settings import suggestion


def read_regions(settings: DataSettings, regions: Sequence[str], monitor: Monitor) -> Regions:
    """Read each wanted region, which may have figures, queries of its own, or both."""
    notes, pooled = Notes(), asks_for_all(regions)
    request = Request(settings.changed(where=()), loose_where=settings.where)
    files = truth_files(settings, by_region=True)
    sources = FigureKind.of(settings, True).sources(files, request, notes, monitor) if files else []
    parts = truth_parts(sources, settings.truth_column, pooled) if files else {}
    spellings = {region: own[0].spellings for region, own in parts.items()}
    wanted = list(parts) if pooled else _chosen(regions, Places(parts, spellings))
    spellings = {region: (region,) for region in wanted} | spellings
    queries = RegionalQueries(Places(spellings, spellings), wanted, pooled, sources, notes)
    queries.read(query_files(settings, by_region=True), query_request(settings), monitor)
    facts = queries.facts.union(*(source.notes.facts for source in sources))
    for condition in (each for each in settings.where if ("where", each) not in facts):
        raise InputError(f"No file has a column for --where {condition}. Check its name.")

    spellings = {region: (region,) for region in queries.own} | spellings
    places = places_of(spellings, {region: own[-1].source.frame for region, own in parts.items()})
    places = with_populations({region: places[region] for region in queries.own}, settings, notes)
    searched = {region for region, own in queries.own.items() if own}
    problems = {
        region: _unknown(region, list(parts), settings)
        for region in places
        if region not in parts and region not in searched
    }
    # A region whose rows are all empty is like one with no rows, if it has queries.
    reporting = {
        region: parts[region]
        for region in places
        if region in parts and not (region in searched and all(p.is_empty for p in parts[region]))
    }
    columns = list(dict.fromkeys(part.column for own in parts.values() for part in own))
    truths, unreadable = _truths(reporting, columns, sources, settings, monitor)
    problems |= unreadable | queries.problems
    like = next((truth.table for truth in truths.values()), None)
    signals, datasets = Signals(settings, places, monitor), {}
    for done, region in enumerate(each for each in places if each not in problems):
        monitor.step("Joining regions", done / len(places))
        try:
            dataset = _dataset(truths.get(region), queries.take(region), like)
            datasets[region] = signals.added_to(replace(dataset, place=places[region]), region)
        except InputError as error:
            problems[region] = str(error)
    if not datasets:
        region, problem = next(iter(problems.items()))
        raise InputError(f"No region can be estimated. {region}: {problem}")
    if settings.queries and (bare := [name for name, each in datasets.items() if not each.names]):
        notes.warn("regions", f"No queries were found for {listing(bare)}.")
    routine = Notes([fact for fact in notes.facts if fact[0] == NOTE])
    datasets = {name: with_notes(each, routine) for name, each in datasets.items()}
    named = Places(spellings, spellings).total()
    figures = {region: truths[region].table for region in datasets if region in truths}
    total, adds_up = total_of(figures, named if named in datasets and len(datasets) > 1 else None)
    if total:
        datasets[total] = replace(datasets[total], place=replace(places[total], is_total=True))
    return Regions(datasets, problems, tuple(notes.warnings), total, adds_up)


def _chosen(regions: Sequence[str], places: Places) -> list[str]:
    """The truth's names for the regions asked for. Those that it lacks stay as they were typed."""
    names: list[str] = []
    for name in regions:
        # A name such as 'Bonaire, Saba' was cut at its comma, with the rest of the list.
        if names and not places.find(names[-1]) and places.find(f"{names[-1]}, {name}"):
            name = f"{names.pop()}, {name}"
        names.append(name)
    return list(dict.fromkeys(places.find(name) or name for name in names))


def _unknown(region: str, known: list[str], settings: DataSettings) -> str:
    if settings.truth is None:
        return f"No query file is for {quoted(region)}."
    hint = suggestion(region, known)
    return f"The truth has no region {quoted(region)}.{hint} It has {listing(known, MOST_LISTED)}."


def _truths(
    parts: dict[str, list[Part]],
    columns: list[str],
    sources: list[Source],
    settings: DataSettings,
    monitor: Monitor,
) -> tuple[dict[str, Download], dict[str, str]]:
    """The figures of these regions, and why any of them cannot be read.

    The last source and the `columns` of all regions, wanted or not, say what they measure.
    """
    truths, problems = {}, {}
    for done, region in enumerate(parts):
        monitor.step("Reading regions", done / len(parts))
        try:
            downloads = [part.download("truth") for part in parts[region]]
            truths[region] = merged_figures(downloads, Notes())
        except InputError as error:
            problems[region] = str(error)
    if not truths:
        return truths, problems
    unit, subject = unit_and_subject(sources[-1], columns, settings.unit)
    has_own_units, tables = any(map(hints.UNIT, sources[-1].frame.labels)), []
    for region, each in truths.items():
        if has_own_units:
            unit, subject = unit_and_subject(parts[region][-1].source, columns, settings.unit)
        tables.append(replace(each.table, unit=unit, subject=subject))
    tables = FigureKind.of(settings).new_figures(tables, naming(sources[-1], columns))
    pairs = zip(truths.items(), tables, strict=True)
    return {name: replace(each, place=(), table=table) for (name, each), table in pairs}, problems


def _dataset(truth: Download | None, downloads: list[Download], like: Table | None) -> Dataset:
    """Join one region. With no truth it takes the periods of `like`, which is another region's."""
    notes = Notes()
    downloads = queries_for(truth, downloads, notes)
    if truth is None:
        return without_figures(merged_queries(downloads, notes), like)
    return joined(merged_queries(downloads, notes) if downloads else None, truth.table)


@dataclass(frozen=True, eq=False)
class _Located:
    """Queries, with the place that their file gives them, or '' if it gives none."""

    place: str
    download: Download
    is_labelled: bool
    """Whether the place is from inside the file, and not from its name."""


class RegionalQueries:
    """Gathers the downloads of each wanted region, and those that serve them all."""

    def __init__(
        self, places: Places, wanted: list[str], is_open: bool, truths: list[Source], notes: Notes
    ) -> None:
        """If `is_open`, a place that has queries and no figures becomes a region too."""
        self.own: dict[str, list[Download]] = {region: [] for region in wanted}
        self.problems: dict[str, str] = {}
        self.facts: set[tuple[str, str]] = set()
        self._places, self._is_open, self._notes = places, is_open, notes
        self._total = places.total()
        self._truths = {source.digest for source in truths}
        self._shared: list[_Located] = []
        self._national: list[_Located] = []
        """The whole files of a nation that is itself one of the regions."""
        self._unmatched: list[str] = []
        self._unasked: list[str] = []

    def read(self, files: list[File], request: Request, monitor: Monitor) -> None:
        found = [each for file in files for each in self._of_file(file, request, monitor)]
        if self._is_open and found:
            found = self._with_new_regions(found)
        for each in found:
            if region := self._places.find(each.place):
                self.own[region].append(each.download)
            elif not each.place or self._places.lie_in(each.place):
                self._shared.append(each)
            else:
                self._unmatched.append(each.place)
        self._name_shared_apart()
        if self._unmatched:
            unmatched = listing(dict.fromkeys(self._unmatched), 20)
            self._notes.warn("regions", f"No region of the truth matches {unmatched}: left out.")
        if self._unasked:
            self._notes.add(NOTE, f"Not used, as for other regions: {listing(self._unasked, 3)}.")

    def take(self, region: str) -> list[Download]:
        shared = self._shared + (self._national if region != self._total else [])
        return self.own[region] + [each.download for each in shared]

    def _of_file(self, file: File, request: Request, monitor: Monitor) -> list[_Located]:
        """A fault in one region's file is that region's problem. Any other stops the study."""
        titled = self._places.named_in(file.title)
        region, found = self._places.find(titled or ""), []
        if titled is None and file.is_aside and self._places.regions:
            self._unmatched.append(file.title)
        elif not self._is_wanted(titled or ""):
            self._unasked.append(file.title)
        else:
            try:
                for source in read_sources([file], request, self._notes, monitor):
                    found += self._of_source(finished(source))
            except InputError as error:
                if region in self.own:
                    self.problems[region] = str(error)
                elif isinstance(error, Unrelated) and not file.is_named:
                    self._notes.pass_over(error)
                else:
                    raise
        return found

    def _of_source(self, source: Source) -> list[_Located]:
        self.facts.update(source.notes.facts)
        titled, found = self._places.named_in(source.file.title) or "", []
        regions: set[str | None] = set()
        for label, part in self._by_label(source):
            if not self._is_wanted(outer := self._narrowest(label, titled)):
                regions.add(self._places.find(outer))
                continue
            try:
                download = download_of(self._without_regional_faults(part), "queries", query_table)
            except InputError as error:
                if (region := self._places.find(outer)) not in self.own:
                    raise
                self.problems[region] = str(error)
                continue
            for suffix, each in self._by_suffix(download, source.digest in self._truths):
                place = self._narrowest(suffix, outer)
                found.append(_Located(place, each, place != titled))
                regions.add(self._places.find(place))
        if self._total and regions == {self._total}:
            self._national += found
        if self._truths and not self._places.find(POOLED):
            found = [each for each in found if each.place != POOLED]
        regional = ((each, self._places.find(each.place)) for each in found)
        return [each for each, region in regional if region is None or region in self.own]

    def _with_new_regions(self, found: list[_Located]) -> list[_Located]:
        """Add the places that only the queries have, each under one of its spellings."""
        if not self.own and not any(each.place for each in found):
            found = self._by_title(found)
        strangers = [each for each in found if each.place and not self._places.find(each.place)]
        if not strangers:
            return found
        known = self._places if self.own else Places({each.place for each in strangers})
        names: dict[object, str] = {}
        for each in strangers:
            is_region = not self.own or (not known.lie_in(each.place) and known.is_near(each.place))
            if is_region or (each.is_labelled and not known.are_known()):
                names.setdefault(known.identity(each.place), each.place)
        self.own |= {name: [] for name in names.values()}
        self._places = self._places.including(names.values())
        return found

    def _by_title(self, found: list[_Located]) -> list[_Located]:
        """With no truth to name the regions, files of the same terms are for different ones."""
        titles = distinct_words([each.download.title for each in found])
        places, names = Places(titles), [each.download.table.names for each in found]
        if places.are_known():
            titles = [title if places.is_near(title) else "" for title in titles]
        elif len({*titles}) < 2 or not set.intersection(*map(set, names)):
            raise InputError(
                "No query file names a region. Give a column of regions, or name each file after "
                "its own, or leave out --regions."
            )
        return [replace(each, place=title) for each, title in zip(found, titles, strict=True)]

    def _name_shared_apart(self) -> None:
        """Name shared queries apart from the regions' own, as in 'flu (US)'.

        A file with no region, but with the regions' own terms, is for some unknown place.
        """
        owns = (own for region, own in self.own.items() if region != self._total)
        terms = {name for own in owns for each in own for name in each.table.names}
        for files in (self._shared, self._national):
            for each in files[:]:
                files.remove(each)
                names = each.download.table.names
                if not each.place and sum(name in terms for name in names) > len(names) / 2:
                    self._unmatched.append(each.download.title)
                    continue
                apart = (f"{n} ({each.place or 'all'})" if n in terms else n for n in names)
                files.append(replace(each, download=each.download.named(tuple(apart))))

    def _is_wanted(self, place: str) -> bool:
        """Whether queries of this place may serve a wanted region."""
        region = self._places.find(place)
        return region is None or region in self.own or region == self._total

    def _without_regional_faults(self, source: Source) -> Source:
        """Keep a bad cell under a heading such as 'flu: (Ohio)' from failing the other regions."""
        shared = {}
        for name, faults in source.frame.faults.items():
            if (region := self._places.find(term_and_region(name)[1])) is None:
                shared[name] = faults
            elif region in self.own and len(faults.messages):
                self.problems[region] = f"{source.name}: {faults.messages[0]}"
        return replace(source, frame=replace(source.frame, faults=shared))

    def _narrowest(self, inner: str, outer: str) -> str:
        """A label or a heading overrules the file's name, unless it only says the country."""
        if not (inner and outer):
            return inner or outer
        return outer if not self._places.find(inner) and self._places.lie_in(inner) else inner

    def _by_label(self, source: Source) -> Iterator[tuple[str, Source]]:
        labels = {name: each for name, each in source.frame.labels.items() if not hints.TERM(name)}
        matched = {
            name: np.mean([self._places.find(text) is not None for text in each.texts])
            for name, each in labels.items()
        }
        areas = [name for name in labels if hints.AREA(name) or matched[name] > 0.5]
        if not areas:
            yield "", source
            return
        area = max(areas, key=lambda name: (matched[name] > 0, len(labels[name].texts)))
        for text, rows in split_by(source.frame, labels[area].merged(hints.folded)):
            yield text, replace(source, frame=rows)

    def _by_suffix(self, download: Download, is_truth: bool) -> Iterator[tuple[str, Download]]:
        """Split by the regions in the names. The truth's own columns are no queries."""
        names, columns = download.table.names, defaultdict[str, dict[int, str]](dict)
        for column, (term, place) in enumerate(map(term_and_region, names)):
            if not (is_truth and term in self._places.regions):
                columns[place][column] = term
        for place, terms in columns.items():
            table = download.table
            if len(terms) < len(names):
                table = with_series(table, np.isin(np.arange(len(names)), list(terms)))
            part = replace(download, table=table, place=(place,) if place else download.place)
            yield place, part.named(tuple(terms.values()))
