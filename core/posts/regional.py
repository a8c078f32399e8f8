"""Series that are stacked by region, read once and put on the periods of their truth."""

from dataclasses import dataclass, replace

import numpy as np

from core.data import headings
from core.data.dates.periods import covering_ends, on_periods
from core.data.files.formats import open_sheets
from core.data.files.sources import contents, table_files
from core.data.notes import Notes, about
from core.data.series.labels import key_labels
from core.data.series.queries import query_table
from core.data.table import Table
from core.data.tables.frame import Frame, read_frame
from core.data.tables.sheets import Request, choose_sheet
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
    members = [member for file in table_files(settings.queries) for member in contents(file)]
    if len(members) != 1:
        raise InputError("Name one table with a column of regions, as 'flutui count' writes it.")
    # A study picks one region's rows, and here all are wanted.
    where = [each for each in settings.query_where if not headings.AREA(each.partition("=")[0])]
    for_queries = settings.changed(
        where=where, sheet=settings.query_sheet, week_dates=settings.query_week_dates
    )
    (name, data), request, notes = members[0], Request(for_queries, "--query-"), Notes()
    with about(name):
        layout = choose_sheet(open_sheets(data, for_queries, notes, monitor), request, notes)
        frame = read_frame(layout, request, notes, monitor)
        keys = key_labels(frame)
        column = next(filter(headings.AREA, keys), None)
        if column is None:
            raise InputError("it has no column of regions. Count the posts with --region-column.")
        regions = keys[column]
        return {
            region: query_table(_rows(frame, regions.codes == code), notes)
            for region, code in sorted((text, code) for code, text in enumerate(regions.texts))
        }


def _rows(frame: Frame, rows: np.ndarray) -> Frame:
    labels = {name: replace(each, codes=each.codes[rows]) for name, each in frame.labels.items()}
    labels = {name: each for name, each in labels.items() if not headings.AREA(name)}
    return replace(
        frame, periods=frame.periods[rows], values=frame.values[rows], labels=labels, issued=None
    )
