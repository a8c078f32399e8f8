"""Each region's rate from its own queries or posts alone, by a model fitted up to some day."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np

from core.backtest.fitting import FittedFold, fit_whole, strongest
from core.backtest.plan import MIN_TRAINING
from core.backtest.regional import Regional, side_by_side
from core.concepts.ranking import Ranking, rank_unless_unfit
from core.data import headings
from core.data.dates.periods import covering_ends, known_mean, on_periods
from core.data.series.join import joined, moved
from core.data.series.places import POOLED
from core.data.series.reader import read_truth
from core.data.series.regions import Regions, load_regions
from core.data.table import Dataset, Table
from core.embeddings.space import query_space
from core.engine import Engine
from core.export.regional import regional_warnings
from core.metrics.scores import Metrics, pooled, score
from core.panel.archive import Archive
from core.regions import each_region
from core.regressors import model_named
from core.selectors import guard
from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

REGIONAL_MODEL = "ridge"
"""Linear and with no seasonal part, so that a region's change reaches its estimate undiminished."""

_UNFIT = "The default concept does not fit these terms, so it filters nothing. Give --positive."


@dataclass(frozen=True, eq=False)
class RegionalEstimates:
    panel: Table
    model: str
    weights: dict[str, float]
    """The terms in use, heaviest first. With a fit for each region, their means."""
    held_out: Metrics
    """With each period estimated by a model that was not trained on it."""
    problems: dict[str, str]
    """Why each of the other regions has no estimates."""
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Fit:
    fitted: FittedFold
    warnings: tuple[str, ...]

    def estimates(self, dataset: Dataset) -> Table:
        """`dataset` has the terms and periods of the fit, in this region or another."""
        values, fitted = dataset.values[:, self.fitted.columns], self.fitted
        known = np.flatnonzero(np.isfinite(values).any(axis=1))
        # The guard would take each use of a scarce term for a spike, and hold back a real effect.
        filled = np.nan_to_num(guard.carry_forward(values.astype(float)))
        estimates = np.full(len(values), np.nan)
        estimates[known] = fitted.fit.predict(replace(fitted.history, queries=filled), known)
        return Table(dataset.ends, dataset.frequency, ("",), np.maximum(estimates, 0)[:, None])

    def held_out(self) -> Metrics:
        return score(self.fitted.known.truth[self.fitted.fold.training], self.fitted.fit.held_out)


def regional_estimates(
    engine: Engine,
    study: Study,
    until: dt.date | None = None,
    model: str | None = None,
    monitor: Monitor = SILENT,
) -> RegionalEstimates:
    """No figure after `until` plays any part.

    A study with regions gets a fit for each. Otherwise one fit to the national rate serves all.
    """
    study = study.changed(model=model or REGIONAL_MODEL)
    if model and model_named(model).uses_truth:
        raise InputError(
            f"--model {model} needs each region's past rates. Choose one that uses the terms "
            f"alone, such as {REGIONAL_MODEL}."
        )

    @cache
    def ranking_of(terms: tuple[str, ...]) -> Ranking:
        return rank_unless_unfit(query_space(terms, study, monitor), study, monitor)

    if study.regions:
        own = own_datasets(engine, study, until, monitor)
        datasets, regions = own.found, Regions(own.found, own.problems, own.warnings)
        fits = side_by_side(
            lambda name: _fit(datasets[name], study, ranking_of), regions, monitor, "Fitted"
        )
    else:
        national, datasets = _national(stacked_datasets(study, until, monitor))
        monitor.step("Fitting")
        fits = Regional(dict.fromkeys(datasets, _fit(national, study, ranking_of)), {}, ())
    distinct, weights = list(dict.fromkeys(fits.found.values())), Counter[str]()
    for fitted in (each.fitted for each in distinct):
        weights.update(dict(zip(fitted.history.names, fitted.fit.weights.tolist(), strict=True)))
    heaviest = sorted(weights.items(), key=lambda pair: -abs(pair[1]))
    return RegionalEstimates(
        panel=_panel({name: fit.estimates(datasets[name]) for name, fit in fits.found.items()}),
        model=model or REGIONAL_MODEL,
        weights={term: weight / len(distinct) for term, weight in heaviest if weight},
        held_out=pooled(each.held_out() for each in distinct),
        problems=fits.problems,
        warnings=regional_warnings(fits, lambda each: each.warnings),
    )


def _national(datasets: dict[str, Dataset]) -> tuple[Dataset, dict[str, Dataset]]:
    """All the posts together, or else the regions' mean; and the regions on the same terms."""
    (terms, series), like = on_shared_terms(datasets), next(iter(datasets.values()))
    whole = series.pop(POOLED) if POOLED in series else known_mean(np.array([*series.values()]))
    if not series:
        raise InputError("The queries have no regions. Count the posts with --region-column.")
    regions = {name: replace(like, names=terms, values=each) for name, each in series.items()}
    return replace(like, names=terms, values=whole), regions


def _fit(dataset: Dataset, study: Study, ranking_of: Callable[[tuple[str, ...]], Ranking]) -> _Fit:
    if not dataset.names:
        raise InputError("It has no queries of its own, and national ones show no difference.")
    values, model = dataset.values[:, :], model_named(study.model or REGIONAL_MODEL)
    truth = np.where(np.isfinite(values).any(axis=1), dataset.truth, np.nan)
    if (count := np.count_nonzero(np.isfinite(truth))) < MIN_TRAINING:
        raise InputError(
            f"There are {count} periods to train on, and {MIN_TRAINING} are needed. "
            "Give a later --fit-to, or a longer truth."
        )
    ranking = ranking_of(dataset.names)
    topic, (r,) = Topic.of(ranking), correlations(values, truth[None])
    columns = topic.select(r, model.threshold(study.min_r))
    if not len(columns):
        raise InputError("No term passes both filters. Lower --min-r or --min-z.")
    columns = strongest(columns, np.abs(r) + topic.forced_in, model)
    fitted = fit_whole(replace(dataset, truth=truth), model, columns, Study())
    is_unfit = study.is_unchosen and not ranking.fits
    return _Fit(fitted, (*[_UNFIT] * is_unfit, *ranking.warnings, *fitted.warnings))


def _panel(series: dict[str, Table]) -> Table:
    like = next(iter(series.values()))
    ends = covering_ends(list(series.values()), like)
    columns = [on_periods(each, ends, like.frequency) for each in series.values()]
    return Table(ends, like.frequency, tuple(series), np.hstack(columns))


def own_datasets(
    engine: Engine, study: Study, until: dt.date | None, monitor: Monitor
) -> Regional[Dataset]:
    """Each region's dataset, without the queries that are the same in all and so show nothing."""
    study = _with_every_area(study)
    regional = each_region(lambda own, watcher: own.archive(study, watcher), engine, study, monitor)
    shared = _shared_queries([each.dataset for each in regional.found.values()])
    found = {name: _learnable(each, until, shared) for name, each in regional.found.items()}
    return Regional(found, regional.problems, regional.warnings)


def stacked_datasets(study: Study, until: dt.date | None, monitor: Monitor) -> dict[str, Dataset]:
    """A dataset for each region of the queries, all with the same national truth and periods."""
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
    """Copy the dataset without its figures after `until`, so that none can leak into a fit."""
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
    """The queries that are equal in every region, as those of a national file are."""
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
