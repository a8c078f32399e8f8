"""The outlook's backtest: each round from what was known on its day, scored by horizon."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.backtest.plan import backtest_plan
from core.backtest.results import Backtest
from core.engine import Engine
from core.forecast.outlook import OutlookForecaster, outlook_panel
from core.forecast.rolling import rolling_origin
from core.forecast_table import ForecastTable
from core.metrics.intervals import LEVELS, MEDIAN, weighted_interval_score
from core.metrics.scores import Metrics, score
from core.outlook.season import PeakScore, Season
from core.panel.archive import Archive
from core.panel.panel import Panel, Snapshot, summed_region
from core.regions import each_region
from core.regressors.baselines import last_known, seasonal_average
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

_MOST_ROUNDS, _MOST_PEAK_ROUNDS = 160, 24
_PEAK_SETTLED = 0.9
"""Once a peak has passed with this chance, forecasts of it are too easy to be worth scoring."""


@dataclass(frozen=True, eq=False)
class Review:
    table: ForecastTable
    """The outlook's forecasts, and those of 'naive' and 'seasonal' for the same periods."""
    truth: np.ndarray
    """Each row's final figure."""
    warnings: tuple[str, ...]
    without: Mapping[str, "Review"]
    """The same backtest without each signal."""
    peaks: tuple[PeakScore, ...]
    """For the seasons that have ended, from each region in some of the rounds."""

    @property
    def peak_score(self) -> PeakScore | None:
        """The mean of `peaks`."""
        return PeakScore(*np.mean(self.peaks, axis=0).tolist()) if self.peaks else None

    def of(self, model: str = NOWCAST_MODEL, horizon: int | None = None) -> "Review":
        """One model's rows, at all horizons unless one is given."""
        rows = (self.table.model == model) & ((self.table.horizon == horizon) | (horizon is None))
        return replace(self, table=self.table[rows], truth=self.truth[rows])

    def metrics(self, model: str = NOWCAST_MODEL, horizon: int | None = None) -> Metrics:
        """Over all the regions."""
        own = self.of(model, horizon)
        table, truth = own.table, own.truth
        inside = (table.lower <= truth) & (truth <= table.upper)
        wis = weighted_interval_score(truth, table.quantiles)
        return replace(score(truth, table.estimate), coverage=float(inside.mean()), wis=wis)

    @property
    def horizons(self) -> list[int]:
        return np.unique(self.table.horizon).tolist()


class _Replay:
    """A `Forecaster` that adds the baselines to the outlook, and keeps some rounds' seasons."""

    def __init__(self, outlook: OutlookForecaster, rounds: list[np.datetime64]) -> None:
        self._outlook, self._newest = outlook, np.datetime64("NaT")
        self._rounds = rounds[:: math.ceil(len(rounds) / _MOST_PEAK_ROUNDS) or 1]
        self.seasons: list[tuple[str, Season]] = []

    def fit(self, snapshot: Snapshot) -> None:
        self._outlook.fit(snapshot)

    def predict(self, snapshot: Snapshot) -> ForecastTable:
        if snapshot.origin in self._rounds:
            found = self._outlook.seasons(snapshot, {}).items()
            self.seasons += [
                (name, replace(each, paths=each.paths[:0].copy()))
                for name, each in found
                if each.p_peaked < _PEAK_SETTLED
            ]
        table, start = self._outlook.predict(snapshot), self._outlook.start
        # On a day when nothing new had been reported, the round before stands.
        is_new, self._newest = table.origin.max() != self._newest, table.origin.max()
        table, training = table[(table.horizon > 0) & is_new], start.training
        rows = snapshot.panel.rows_of(table.date) - snapshot.panel.rows_of(training.ends[:1])
        columns = {name: at for at, name in enumerate(start.names)}
        quantiles = np.empty((2, len(table), len(LEVELS)))
        for at, (name, row) in enumerate(zip(table.region, rows.tolist(), strict=True)):
            last, floor = training.newest[columns[name]], training.floor[columns[name]]
            known = np.append(training.target[: last + 1, columns[name]], [np.nan] * (row - last))
            naive = last_known(known, row - last)
            seasonal = seasonal_average(known, training.per_year, row - last)
            quantiles[:, at] = [_with_past_errors(each, known, floor) for each in (naive, seasonal)]
        baselines = [
            replace(
                table, model=np.full(len(table), model, object), quantiles=q, estimate=q[:, MEDIAN]
            )
            for model, q in zip(("naive", "seasonal"), quantiles, strict=True)
        ]
        return ForecastTable.joined([table, *baselines])


def _with_past_errors(guesses: np.ndarray, figures: np.ndarray, floor: float) -> np.ndarray:
    """The last guess, with the earlier ones' errors either way."""
    errors = (figures - guesses)[np.isfinite(figures - guesses)]
    both_ways = np.sort(np.append(errors, -errors)) if len(errors) else np.zeros(1)
    offsets = np.interp(LEVELS, np.linspace(0, 1, len(both_ways)), both_ways)
    return np.maximum(guesses[-1] + offsets, floor)


def review(engine: Engine, study: Study, monitor: Monitor = SILENT) -> Review:
    """The rounds are the days of the study's test periods."""
    study = study.changed(model=study.model or NOWCAST_MODEL)
    datasets = engine.regions(study, monitor).datasets.values()
    signals = dict.fromkeys(each.names[0] for dataset in datasets for each in dataset.signals)
    without = {
        name: _replayed(engine, study.changed(exclude=(*study.exclude, name)), monitor)
        for name in signals
        if name not in study.exclude
    }
    return replace(_replayed(engine, study, monitor), without=without)


def _replayed(engine: Engine, study: Study, monitor: Monitor) -> Review:
    def prepared(own: Engine, watcher: Monitor) -> tuple[Archive, Backtest | None]:
        archive = own.archive(study, watcher)
        has_news = archive.dataset.names or archive.dataset.signals
        return archive, own.backtest(own.experiment(study, watcher), watcher) if has_news else None

    found = each_region(prepared, engine, study, monitor).found
    archives = {name: archive for name, (archive, _) in found.items()}
    panel = outlook_panel(archives, study, summed_region(engine.regions(study, monitor)), monitor)
    nowcasts = {name: backtest for name, (_, backtest) in found.items() if backtest}
    outlook = OutlookForecaster(panel, study, nowcasts)
    rounds = _rounds(panel, study)
    forecaster = _Replay(outlook, rounds)
    table = rolling_origin(panel, forecaster, rounds, monitor, "Replaying the outlook")
    final = panel.as_of(None).final_figures()
    rows = panel.rows_of(table.date).clip(max=len(final))
    final = np.vstack([final, np.full(len(panel.names), np.nan)])
    truth = final[rows, [panel.columns[name] for name in table.region]]
    if not np.isfinite(truth).any():
        raise InputError(
            "The outlook cannot be tested: no test period has a figure before it and one after "
            "it. Bring a longer series, or change --test-from."
        )
    is_known, peaks = np.isfinite(truth), _peak_scores(panel, final[:-1], forecaster.seasons)
    return Review(table[is_known], truth[is_known], outlook.warnings, {}, tuple(peaks))


def _peak_scores(
    panel: Panel, final: np.ndarray, seasons: list[tuple[str, Season]]
) -> Iterator[PeakScore]:
    newest = np.flatnonzero(np.isfinite(final).any(axis=1))[-1]
    for name, season in seasons:
        rows = panel.rows_of(np.array(list(season.peak_week), "M8[D]"))
        if rows[-1] <= newest and np.isfinite(figures := final[rows, panel.columns[name]]).any():
            yield season.score(figures)


def _rounds(panel: Panel, study: Study) -> list[np.datetime64]:
    """The test periods of any region that have a figure, and one before it on their day."""
    tested = {}
    for name, archive in panel.archives.items():
        plan, ends = backtest_plan(study, archive), archive.dataset.ends
        has_figure = np.isfinite(archive.dataset.truth) & ~archive.skipped
        has_figure[: has_figure.argmax() + archive.delay] = False
        first, last = np.datetime64(plan.test_from), np.datetime64(plan.test_to)
        rows = np.flatnonzero(has_figure & (ends >= first) & (ends <= last)).tolist()
        tested[name] = np.isin(range(len(ends)), [r for r in rows if not archive.lacks_history(r)])
    rounds = panel.ends[panel.dense(tested, fill=0).any(axis=1)]
    spaced = np.linspace(0, len(rounds) - 1, min(len(rounds), _MOST_ROUNDS))
    return list(rounds[spaced.round().astype(int)])
