"""Matching query files to regions: by Trends' 'term: (Region)', a label, or the file's name."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes, Unrelated, listing
from core.data.series.downloads import Download, download_of
from core.data.series.folders import File
from core.data.series.history import with_series
from core.data.series.labels import split_by
from core.data.series.places import POOLED, Places
from core.data.series.queries import finished, query_table, term_and_region
from core.data.series.sources import Source, read_sources
from core.data.tables.sheets import Request
from core.support.errors import InputError
from core.support.progress import Monitor


class RegionalQueries:
    """Gathers the downloads of each wanted region, and those that serve them all."""

    def __init__(self, places: Places, wanted: list[str], truths: set[str], notes: Notes) -> None:
        """`truths` are the digests of the truth's files."""
        self.problems: dict[str, str] = {}
        self.facts: set[tuple[str, str]] = set()
        self._places, self._truths, self._notes = places, truths, notes
        self._own: dict[str, list[Download]] = {region: [] for region in wanted}
        self._shared: list[tuple[str, Download]] = []
        self._unmatched: list[str] = []

    def read(self, file: File, request: Request, monitor: Monitor) -> None:
        """A fault in one region's file is that region's problem. Any other stops the study."""
        place = self._places.named_in(file.title)
        if place is None and file.is_aside:
            self._unmatched.append(file.title)
        elif self._is_wanted(place or ""):
            try:
                for source in read_sources([file], request, self._notes, monitor):
                    self._add(finished(source))
            except InputError as error:
                if region := self._places.find(place or ""):
                    self.problems[region] = str(error)
                elif isinstance(error, Unrelated) and not file.is_named:
                    self._notes.pass_over(error)
                else:
                    raise

    def finish(self) -> None:
        """A file with no region, but with the regions' own terms, is for some unknown place."""
        terms = {name for own in self._own.values() for each in own for name in each.table.names}
        shared, self._shared = self._shared, []
        for place, each in shared:
            names = each.table.names
            if not place and sum(name in terms for name in names) > len(names) / 2:
                self._unmatched.append(each.title)
                continue
            apart = (f"{name} ({place or 'all'})" if name in terms else name for name in names)
            self._shared.append((place, each.named(tuple(apart))))
        if self._unmatched:
            unmatched = listing(dict.fromkeys(self._unmatched), 20)
            self._notes.warn("regions", f"No region of the truth matches {unmatched}: left out.")

    def take(self, region: str) -> list[Download]:
        return self._own.pop(region) + [each for _, each in self._shared]

    def _add(self, source: Source) -> None:
        self.facts.update(source.notes.facts)
        titled = self._places.named_in(source.file.title) or ""
        for label, part in self._by_label(source):
            if not self._is_wanted(outer := self._narrowest(label, titled)):
                continue
            try:
                download = download_of(self._sound(part), "queries", query_table)
            except InputError as error:
                if (region := self._places.find(outer)) is None:
                    raise
                self.problems[region] = str(error)
                continue
            for suffix, each in self._by_suffix(download, source.digest in self._truths):
                if self._is_wanted(place := self._narrowest(suffix, outer)):
                    if region := self._places.find(place):
                        self._own[region].append(each)
                    else:
                        self._shared.append((place, each))

    def _sound(self, source: Source) -> Source:
        """A bad cell under a heading such as 'flu: (Ohio)' is the problem of that region alone."""
        shared = {}
        for name, faults in source.frame.faults.items():
            if (region := self._places.find(term_and_region(name)[1])) is None:
                shared[name] = faults
            elif region in self._own and len(faults.messages):
                self.problems[region] = f"{source.name}: {faults.messages[0]}"
        return replace(source, frame=replace(source.frame, faults=shared))

    def _is_wanted(self, place: str) -> bool:
        """Whether queries of this place serve a wanted region. One that is unknown is noted."""
        if region := self._places.find(place):
            return region in self._own
        if place == POOLED:
            return False
        if place and not self._places.lie_in(place):
            self._unmatched.append(place)
            return False
        return True

    def _narrowest(self, inner: str, outer: str) -> str:
        """A label or a heading overrules the file's name, unless it only says the country."""
        is_broad = not inner or (not self._places.find(inner) and self._places.lie_in(inner))
        return outer if outer and is_broad else inner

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
        """In the truth's own file, the columns of regions are no queries."""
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
