"""Each region's own queries, with only the figures that may be learned from."""

import datetime as dt
from collections.abc import Mapping
from itertools import compress

import numpy as np

from core.backtest.known import Archive
from core.backtest.regional import Regional
from core.data import headings
from core.data.dates.periods import covering_ends
from core.data.series.join import joined, moved
from core.data.series.reader import read_truth
from core.data.series.regions import load_regions
from core.data.table import Dataset, Table
from core.engine import Engine
from core.regions import each_region
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.progress import Monitor


def own_datasets(
    engine: Engine, study: Study, until: dt.date | None, monitor: Monitor
) -> Regional[Dataset]:
    """Of a study with regions. A query that is the same in all can show no difference, and goes."""
    study = _with_every_area(study)
    regional = each_region(lambda own, watcher: own.archive(study, watcher), engine, study, monitor)
    shared = _shared_queries([each.dataset for each in regional.found.values()])
    found = {name: _learnable(each, until, shared) for name, each in regional.found.items()}
    return Regional(found, regional.problems, regional.warnings)


def stacked_datasets(study: Study, until: dt.date | None, monitor: Monitor) -> dict[str, Dataset]:
    """Of queries by region, each with the same national truth and periods."""
    if not (study.queries and study.truth):
        raise InputError("Name the queries, and the rates with --truth.")
    truth = read_truth(study.truth, study, monitor)
    alone = _with_every_area(study).changed(truth=None, where=(), signal=(), population=None)
    found = load_regions(alone, monitor=monitor).datasets
    tables = {
        name: Table(each.ends, each.frequency, each.names, each.values[:, :])
        for name, each in sorted(found.items())
    }
    ends = covering_ends(list(tables.values()), truth)
    if np.isnan(moved(truth, ends, truth.frequency).values).all():
        raise InputError(
            f"The counts ({ends[0]} to {ends[-1]}) and the truth ({truth.ends[0]} to "
            f"{truth.ends[-1]}) share no period."
        )
    archive = Archive(joined(None, truth), study.part(TimingSettings))
    rates = moved(_learnable(archive, until, set()).figures, ends, truth.frequency).values[:, 0]
    placed = {name: moved(each, ends, truth.frequency, np.float32) for name, each in tables.items()}
    return {
        name: Dataset.of_arrays(ends, truth.frequency, each.names, each.values, rates)
        for name, each in placed.items()
    }


def on_shared_terms(
    datasets: Mapping[str, Dataset],
) -> tuple[tuple[str, ...], dict[str, np.ndarray]]:
    """Every region's terms together, and each region's (periods, terms): NaN for one it lacks."""
    terms = tuple(dict.fromkeys(name for each in datasets.values() for name in each.names))
    places, series = {term: place for place, term in enumerate(terms)}, {}
    for region, each in datasets.items():
        series[region] = np.full((len(each.ends), len(terms)), np.nan, np.float32)
        series[region][:, [places[name] for name in each.names]] = each.values[:, :]
    return terms, series


def _learnable(archive: Archive, until: dt.date | None, left_out: set[str]) -> Dataset:
    """A new dataset, so that it holds no later figure anywhere."""
    dataset = archive.dataset
    # Without report dates, a figure is doubted by looking at those around it, later ones too.
    figures = dataset.truth if dataset.figures.reports else archive.reported
    is_late = dataset.ends > np.datetime64(until or dt.date.max)
    truth = np.where(archive.skipped | is_late, np.nan, figures)
    columns = np.flatnonzero([name not in left_out for name in dataset.names])
    names = tuple(dataset.names[column] for column in columns.tolist())
    values = dataset.values[: len(dataset.ends), columns]
    return Dataset.of_arrays(dataset.ends, dataset.frequency, names, values, truth)


def _shared_queries(datasets: list[Dataset]) -> set[str]:
    """Those of a national file, which every region is given."""
    first, *others = [each for each in datasets if each.names] or datasets
    shared = set(first.names) if others else set()
    places = {name: column for column, name in enumerate(first.names)}
    for other in others:
        names = [name for name in other.names if name in shared]
        columns = np.flatnonzero([name in shared for name in other.names])
        _, ours, theirs = np.intersect1d(first.ends, other.ends, return_indices=True)
        a = first.values[:, np.array([places[name] for name in names], int)][ours]
        b = other.values[:, columns][theirs]
        shared = set(compress(names, ((a == b) | np.isnan(a + b)).all(axis=0)))
    return shared


def _with_every_area(study: Study) -> Study:
    """A saved study may pick one region's rows of the queries, and here all are wanted."""
    where = [each for each in study.query_where if not headings.AREA(each.partition("=")[0])]
    return study.changed(query_where=where)
