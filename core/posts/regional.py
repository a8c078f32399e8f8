"""Series that are stacked by region, read once and put on the periods of their truth."""

from dataclasses import dataclass

import numpy as np

from core.data import headings
from core.data.dates.periods import covering_ends, on_periods
from core.data.notes import Notes, about
from core.data.series.folders import files_in
from core.data.series.labels import key_labels, split_by
from core.data.series.queries import query_table
from core.data.series.sources import query_request, read_sources
from core.data.table import Table
from core.posts.settings import RegionSettings
from core.support.errors import InputError
from core.support.progress import Monitor


@dataclass(frozen=True, eq=False)
class Regional:
    ends: np.ndarray
    terms: tuple[str, ...]
    series: dict[str, np.ndarray]
    """(periods, terms) for each region."""
    truth: np.ndarray
    """(periods, the truth's series)."""
    training: np.ndarray
    """Whether each period may be trained on."""


def read_regional(settings: RegionSettings, truth: Table, monitor: Monitor) -> Regional:
    tables = _tables(settings, monitor)
    ends = covering_ends(list(tables.values()), truth)
    rates = on_periods(truth, ends, truth.frequency)
    if np.isnan(rates).all():
        raise InputError(
            f"The counts ({ends[0]} to {ends[-1]}) and the truth ({truth.ends[0]} to "
            f"{truth.ends[-1]}) share no period."
        )
    terms = tuple(dict.fromkeys(name for table in tables.values() for name in table.names))
    places, series = {term: place for place, term in enumerate(terms)}, {}
    for region, table in tables.items():
        series[region] = np.full((len(ends), len(terms)), np.nan, np.float32)
        columns = [places[name] for name in table.names]
        series[region][:, columns] = on_periods(table, ends, truth.frequency)
    return Regional(ends, terms, series, rates, ends <= np.datetime64(settings.fit_to or ends[-1]))


def _tables(settings: RegionSettings, monitor: Monitor) -> dict[str, Table]:
    # A study picks one region's rows, and here all are wanted.
    where = [each for each in settings.query_where if not headings.AREA(each.partition("=")[0])]
    every = settings.changed(where=(), query_where=where)
    sources = read_sources(files_in(settings.queries), query_request(every), Notes(), monitor)
    source, *others = sources
    if others:
        raise InputError("Name one table with a column of regions, as 'flutui count' writes it.")
    with about(source.name):
        keys = key_labels(source.frame)
        column = next(filter(headings.AREA, keys), None)
        if column is None:
            raise InputError("it has no column of regions. Count the posts with --region-column.")
        frames = dict(split_by(source.frame, keys[column]))
        return {region: query_table(frames[region], Notes()) for region in sorted(frames)}
