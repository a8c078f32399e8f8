"""Reading every region of a study, with each file parsed once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from core.data.notes import NOTE, Notes, listing, quoted
from core.data.series.downloads import Download, download_of
from core.data.series.folders import query_files, truth_files
from core.data.series.join import joined, with_notes
from core.data.series.places import Places
from core.data.series.rates import truth_table
from core.data.series.reader import merged_queries, merged_truth, queries_for
from core.data.series.regional.queries import RegionalQueries
from core.data.series.regional.truth import Part, truth_parts
from core.data.series.sources import query_request, read_sources
from core.data.settings import DataSettings, asks_for_all
from core.data.table import Dataset, Table
from core.data.tables.frame import Frame
from core.data.tables.rows import MOST_LISTED
from core.data.tables.sheets import Request
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.settings import suggestion


def read_regions(
    settings: DataSettings, regions: Sequence[str], monitor: Monitor
) -> tuple[dict[str, Dataset], dict[str, str], list[str]]:
    """The datasets, what is wrong with the other regions, and warnings about the whole."""
    notes = Notes()
    request = Request(settings.changed(where=()), loose_where=settings.where)
    sources = list(read_sources(truth_files(settings, by_region=True), request, notes, monitor))
    truths = truth_parts(sources, settings.truth_column)
    places = Places(truths)
    wanted, problems = _chosen(regions, places)
    queries = RegionalQueries(places, wanted, {source.digest for source in sources}, notes)
    for file in query_files(settings, by_region=True):
        queries.read(file, query_request(settings), monitor)
    queries.finish()
    facts = queries.facts.union(*(source.notes.facts for source in sources))
    for condition in (each for each in settings.where if ("where", each) not in facts):
        raise InputError(f"No file has a column for --where {condition}. Check its name.")

    datasets, problems = {}, problems | queries.problems
    for done, region in enumerate(each for each in wanted if each not in problems):
        monitor.step("Joining regions", done / len(wanted))
        try:
            datasets[region] = _dataset(truths[region], queries.take(region))
        except InputError as error:
            problems[region] = str(error)
    if not datasets:
        region, problem = next(iter(problems.items()))
        raise InputError(f"No region can be estimated. {region}: {problem}")
    if settings.queries and (bare := [name for name, each in datasets.items() if not each.names]):
        notes.warn("regions", f"No queries were found for {listing(bare)}.")
    routine = Notes([fact for fact in notes.facts if fact[0] == NOTE])
    datasets = {name: with_notes(each, routine) for name, each in datasets.items()}
    return datasets, problems, notes.warnings


def _chosen(regions: Sequence[str], places: Places) -> tuple[list[str], dict[str, str]]:
    """The truth's names for the regions asked for, and what to say of those that it lacks."""
    if asks_for_all(regions):
        return list(places.regions), {}
    names: list[str] = []
    for name in regions:
        # A name such as 'Bonaire, Saba' was cut at its comma, with the rest of the list.
        if names and not places.find(names[-1]) and places.find(f"{names[-1]}, {name}"):
            name = f"{names.pop()}, {name}"
        names.append(name)
    found = {name: places.find(name) for name in names}
    problems = {
        name: f"The truth has no region {quoted(name)}.{suggestion(name, places.regions)} "
        f"It has {listing(places.regions, MOST_LISTED)}."
        for name, region in found.items()
        if region is None
    }
    return list(dict.fromkeys(filter(None, found.values()))), problems


def _dataset(parts: list[Part], queries: list[Download]) -> Dataset:
    def shape(column: str, frame: Frame, notes: Notes) -> Table:
        return truth_table(frame, column, notes)

    downloads = [download_of(source, "truth", partial(shape, column)) for source, column in parts]
    truth, notes = replace(merged_truth(downloads, Notes()), place=()), Notes()
    queries = queries_for(truth, queries, notes)
    return joined(merged_queries(queries, notes) if queries else None, truth.table)
