"""Results where official figures are few or missing: the search index, borrowed or put to scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest import diagnostics
from core.backtest.experiment import Experiment
from core.backtest.plan import Plan, backtest_plan
from core.backtest.results import Backtest, Result, Selection, TestedSeason
from core.concepts.knowledge import usual_season
from core.concepts.ranking import Ground, Ranking
from core.data.dates.seasons import off_season, season_name, season_years
from core.data.notes import counted
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Columns, Dataset
from core.embeddings.space import QuerySpace
from core.forecast_table import ForecastTable
from core.index.scale import LEAST_FIGURES, borrowed_quantiles, index_share, scaled_quantiles
from core.index.search_index import LEAST_PERIODS, Searches, SearchIndex, text_weights
from core.metrics.intervals import LEVELS, MEDIAN, chance_above
from core.metrics.scores import score
from core.panel.archive import Archive
from core.regressors.base import MIN_TRAINING
from core.regressors.filling import are_counts
from core.selectors.background import background_columns
from core.study.settings import DEFAULT_MODEL, NOWCAST_MODEL, Study
from core.support.errors import InputError

_YEARS_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Indexed:
    """A region's data, with the index of the queries that a concept keeps."""

    archive: Archive
    ranking: Ranking
    space: QuerySpace

    @cached_property
    def columns(self) -> np.ndarray:
        return text_weights(self.ranking)[0]

    @cached_property
    def index(self) -> SearchIndex:
        return self.index_of(self.archive.dataset.values)

    @property
    def exists(self) -> bool:
        return len(self.columns) > 0 and len(self.archive.dataset.ends) >= LEAST_PERIODS

    def index_of(self, values: Columns) -> SearchIndex:
        """From the queries as they stood on some day."""
        dataset, ranking = self.archive.dataset, self.ranking
        others = background_columns(dataset)
        others, stop = others[~ranking.on_topic[others]], len(dataset.ends)
        searches = Searches(
            ends=dataset.ends,
            per_year=PERIODS_PER_YEAR[dataset.frequency],
            values=values[:stop, self.columns].astype(float),
            prior=text_weights(ranking)[1],
            is_sign=ranking.grounds[self.columns] == Ground.SIGN,
            background=values[:stop, others].astype(float),
            season=usual_season(ranking.concept, self.space.language) if ranking.fits else None,
        )
        return SearchIndex.of(searches)

    def parts(self, row: int, estimate: float) -> Selection:
        """What each query adds to an estimate that rests on the index."""
        yardstick = self.index.on(row)
        parts = yardstick.parts[row]
        return Selection(self.columns, parts * estimate / yardstick.level[row])


def count_figures(archive: Archive) -> int:
    return int(np.isfinite(archive.reported).sum())


def lacks_figures(archive: Archive) -> bool:
    """Whether its queries have too few figures beside them for estimates in the truth's units."""
    return bool(archive.dataset.names) and count_figures(archive) < LEAST_FIGURES


def can_lend(archive: Archive) -> bool:
    return bool(archive.dataset.names) and not lacks_figures(archive)


def leans_on_index(experiment: Experiment) -> bool:
    """Whether a default model makes its first estimate from a short history."""
    archive = experiment.archive
    if experiment.plan.model not in (DEFAULT_MODEL, NOWCAST_MODEL) or not archive.dataset.names:
        return False
    # A nowcast's earlier periods only show its errors, so there today's figures decide.
    row = len(archive.reported) - 1 if experiment.plan.is_nowcast else experiment.schedule.scored[0]
    return bool(index_share(len(archive.on(row).rows)))


def with_short_history_model(study: Study, archive: Archive) -> Study:
    """The default model gives way to the nowcast's where the test starts too soon for it."""
    if study.model or not can_lend(archive):
        return study
    first = np.datetime64(backtest_plan(study, archive).test_from)
    known = archive.on(int(archive.dataset.ends.searchsorted(first)))
    return study.changed(model=NOWCAST_MODEL) if len(known.rows) < MIN_TRAINING else study


def unchecked_result(
    study: Study, name: str, own: Indexed, lenders: Sequence[Indexed], is_nowcast: bool
) -> Result:
    """The index of a region that `lacks_figures`, in the truth's units if others can lend them."""
    given = own.archive
    archive = Archive(_without_figures(given.dataset), replace(given.timing, as_of=None))
    dataset, ends = archive.dataset, archive.dataset.ends
    _require_index(own)
    index, rows = own.index, _shown_rows(study, dataset, is_nowcast)
    quantiles, lent = _borrowed(own, lenders)
    quantiles = np.minimum(quantiles, archive.on(len(ends) - 1).ceiling) if lent else quantiles
    estimates = quantiles[:, MEDIAN]
    rows = rows[np.isfinite(estimates[rows])]
    table = ForecastTable.of(
        quantiles[rows],
        region=name,
        origin=ends[rows],
        date=ends[rows],
        horizon=0,
        model="index",
        estimate=estimates[rows],
        before=estimates[rows - 1] if lent else index.before[rows],
        p_rise=index.p_rise[rows],
    )
    start = study.season_start or off_season(ends, np.nan_to_num(index.level))
    first, last = ends[rows[[0, -1]]].tolist()
    plan = Plan("index", "off", "season", "all", start, first, last, is_nowcast)
    years = season_years(ends[rows], start).tolist()
    lasts = {season_name(year, start): row for year, row in zip(years, rows.tolist(), strict=True)}
    seasons = tuple(_season(season, own, row) for season, row in lasts.items())
    selections = {season.name: season.selection for season in seasons}
    drivers = {row: own.parts(row, estimates[row]) for row in rows.tolist()}
    concept = own.ranking.concept
    return Result(
        study=study.changed(positive=concept.positive, negative=concept.negative),
        plan=plan,
        archive=archive,
        rankings=dict.fromkeys(lasts, own.ranking),
        embeddings=(own.space.name, own.space.revision),
        backtest=Backtest(table, ends, selections, drivers, None, None, (), ()),
        scored=rows[:0],
        metrics=seasons[0].metrics,
        seasons=seasons,
        baselines={},
        warnings=(*_warnings(study, own, lenders, lent), *diagnostics.file_warnings(dataset)),
        notes=(*own.ranking.notes, *diagnostics.file_notes(dataset)),
        index=index,
        lenders=lent,
    )


def handed_over(backtest: Backtest, own: Indexed) -> Backtest:
    """A short history's estimates, averaged with the scaled index quantile by quantile."""
    table, rows = backtest.table, backtest.ends.searchsorted(backtest.table.date)
    scaled, shares = _scaled(own, rows)

    def blended(fitted: np.ndarray, by_index: np.ndarray) -> np.ndarray:
        return np.asarray((fitted.T + shares * (by_index - fitted).T).T)

    estimates = blended(table.estimate, scaled[:, MEDIAN])
    follows_estimate = np.isin(rows - 1, own.archive.pending)
    before = np.where(follows_estimate, np.roll(estimates, 1), table.before)
    above = [chance_above(*each) for each in zip(scaled, before.tolist(), strict=True)]
    p_rise = np.nan_to_num(np.where(follows_estimate, own.index.p_rise[rows], above), nan=0.5)
    table = replace(
        table,
        quantiles=blended(table.quantiles, scaled),
        estimate=estimates,
        before=before,
        p_rise=blended(table.p_rise, p_rise),
    )
    drivers, parts = dict(backtest.drivers), backtest.parts
    for row, estimate, share in zip(rows.tolist(), estimates, shares, strict=True):
        if share > 0.5:
            drivers[row] = own.parts(row, estimate)
    if parts:
        parts = replace(parts, queries=parts.queries + float(estimates[-1]) - parts.total)
    return replace(backtest, table=table, drivers=drivers, parts=parts)


def with_index(result: Result, own: Indexed) -> Result:
    """A short history's result, which says how much of it is the index."""
    dataset, last = result.dataset, len(result.dataset.ends) - 1
    known, notes = result.archive.on(last), result.notes
    if share := index_share(len(known.rows), last - known.newest()):
        notes += (
            f"With {counted(len(known.rows), PERIOD_NAMES[dataset.frequency])} of official "
            f"figures, {share:.0%} of the newest estimate is the search index, put on their scale. "
            "The fitted model takes over as figures accrue.",
        )
    # The index does not go by correlation, so it has queries even where the fit has none.
    warnings = tuple(each for each in result.warnings if not each.startswith("No query passed"))
    return replace(result, index=own.index, notes=notes, warnings=warnings)


def _scaled(own: Indexed, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These periods' quantiles by the index and the figures known on their day; and its shares."""
    archive, dataset = own.archive, own.archive.dataset
    scaled, shares = np.zeros((len(rows), len(LEVELS))), np.zeros(len(rows))
    # The pending periods are all estimated today.
    days = np.where(np.isin(rows, archive.pending), rows[-1], rows)
    for day in np.unique(days[days >= LEAST_PERIODS - 1]).tolist():
        known, at = archive.on(day), days == day
        shares[at] = index_share(len(known.rows), rows[at] - known.newest())
        if shares[at].any():
            index = own.index if known.values is dataset.values else own.index_of(known.values)
            level, per_year = index.on(day).level, PERIODS_PER_YEAR[dataset.frequency]
            found = scaled_quantiles(level, known.only(known.rows), rows[at], per_year)
            if day in archive.pending:
                found = archive.weighed(found, dataset.ends[rows[at]])
            scaled[at] = found.clip(known.floor, known.ceiling)
    return scaled, shares


def _without_figures(dataset: Dataset) -> Dataset:
    figures = dataset.figures
    figures = replace(figures, values=np.full(figures.values.shape, np.nan), reports=None)
    return replace(dataset, truth=np.full(len(dataset.ends), np.nan), figures=figures)


def _require_index(own: Indexed) -> None:
    dataset = own.archive.dataset
    period = PERIOD_NAMES[dataset.frequency]
    least = max(round(PERIODS_PER_YEAR[dataset.frequency]) // 2, LEAST_PERIODS)
    if len(dataset.ends) < least:
        raise InputError(
            f"Too little data for a search index: the queries cover "
            f"{counted(len(dataset.ends), period)}, and it needs half a year and at least "
            f"{counted(least, period)}. Download a longer span: five years is best."
        )
    if not own.exists:
        raise InputError(
            "No query is on topic, so there is nothing to make a search index from. Name the "
            "disease with --positive, and check --exclude, --negative and --min-z."
        )


def _shown_rows(study: Study, dataset: Dataset, is_nowcast: bool) -> np.ndarray:
    ends, years = dataset.ends, round(_YEARS_SHOWN * PERIODS_PER_YEAR[dataset.frequency])
    first, last = (None, None) if is_nowcast else (study.test_from, study.test_to)
    rows = np.arange(LEAST_PERIODS - 1, len(ends))
    rows = rows[ends[rows] <= np.datetime64(last or ends[-1])]
    rows = rows[ends[rows] >= np.datetime64(first)] if first else rows[-years:]
    if not len(rows):
        raise InputError(
            f"The test range has no search index, which runs from {ends[LEAST_PERIODS - 1]} to "
            f"{ends[-1]}. Change --test-from or --test-to."
        )
    return rows


def _season(name: str, own: Indexed, row: int) -> TestedSeason:
    yardstick, agreements = own.index.on(row), np.full(len(own.ranking.scores), np.nan)
    agreements[own.columns] = yardstick.agreements
    nothing, weights = np.zeros(0, dtype=int), Selection(own.columns, yardstick.weights)
    return TestedSeason(
        name, nothing, score(nothing, nothing), len(own.columns), weights, agreements, ()
    )


def _borrowed(own: Indexed, lenders: Sequence[Indexed]) -> tuple[np.ndarray, int]:
    """The region's quantiles, and how many regions lent them units. Counts go by population."""
    dataset = own.archive.dataset
    by_head = dataset.unit == "count" or any(are_counts(each.archive.reported) for each in lenders)

    def size(region: Indexed) -> float:
        return (region.archive.dataset.place.population or np.nan) if by_head else 1.0

    usable = [each for each in lenders if each.exists and np.isfinite(size(each) * size(own))]
    if usable:
        indices, figures, newest = np.dstack([_lent(each, dataset.ends) for each in usable])
        figures *= size(own) / np.array([size(each) for each in usable])
        quantiles = borrowed_quantiles(own.index.level, indices, figures, newest)
        if np.isfinite(quantiles[-1]).all():
            return quantiles, len(usable)
    return own.index.quantiles, 0


def _lent(lender: Indexed, ends: np.ndarray) -> np.ndarray:
    """For each of these periods: a region's index, its newest figure then, and that one's index."""
    archive, found = lender.archive, np.full((3, len(ends)), np.nan)
    periods = np.arange(len(archive.reported))
    figures, newest = np.full((2, len(periods)), np.nan)
    for run, known in archive.views(range(len(periods)), reads_truth=True):
        lasts = np.maximum.accumulate(periods * np.isfinite(known.truth))
        lasts = lasts[np.maximum(periods[run] - archive.delay, 0)]
        figures[run], newest[run] = known.truth[lasts], lender.index.level[lasts]
    _, here, there = np.intersect1d(ends, archive.dataset.ends, return_indices=True)
    found[:, here] = lender.index.level[there], figures[there], newest[there]
    return found


def _warnings(study: Study, own: Indexed, lenders: Sequence[Indexed], lent: int) -> list[str]:
    """What weakens the index, and what was given or asked for but plays no part."""
    found, dataset = [], own.archive.dataset
    if not own.ranking.fits:
        found.append(
            f"The concept ({', '.join(own.ranking.concept.positive)}) does not fit these queries, "
            "so the index may stand for something else. Name the disease with --positive."
        )
    if len(dataset.ends) < round(PERIODS_PER_YEAR[dataset.frequency]):
        found.append(
            "The queries cover under a year, so 100 is only their highest level up to the last "
            "quarter, and nothing can be called unusual. Download a longer span."
        )
    if count := count_figures(own.archive):
        found.append(
            f"The official figures play no part yet: there are {count}, and it takes "
            f"{LEAST_FIGURES} to put the search index on their scale."
        )
    if lenders and not lent:
        found.append(
            "This region could not borrow the others' scale. For counts, give each region's "
            "population with --population."
        )
    asked = {"--model": study.model, "--horizon": study.horizon, "--signal": study.signal}
    if options := " and ".join(option for option, value in asked.items() if value):
        found.append(f"With no official figures, {options} can play no part.")
    return [*found, *own.ranking.warnings]
