"""The forecaster of the periods after the newest data, with one model for all the regions."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from core.backtest.results import Backtest
from core.data.dates.periods import period_ends
from core.data.notes import counted
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Frequency
from core.forecast_table import ForecastTable
from core.metrics.intervals import MEDIAN, chance_above
from core.outlook.observations import Observations, last_known_rows
from core.outlook.pooled import PooledModel
from core.outlook.season import Season, SeasonWindow
from core.outlook.weekdays import WEEK
from core.panel.archive import Archive
from core.panel.as_of import MOST_BEHIND
from core.panel.panel import Panel, Snapshot
from core.regressors.filling import are_counts
from core.study.settings import NOWCAST_MODEL, Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.progress import Monitor

_SIGMAS_IN_90 = 1.645
_SHARED_ERROR = 0.35
"""A change's spread is that of its period, over this power of the distance."""
_FURTHEST = 4
"""Periods, where that is more than the year which is otherwise the limit."""


@dataclass(frozen=True, eq=False)
class Start:
    """Where the outlook starts on one day, in the regions that get one."""

    names: list[str]
    training: Observations
    """The figures that may be learned from."""
    observed: Observations
    """Those to go on from, followed by the nowcasts."""
    bounds: np.ndarray
    """(regions, 2): the 90% interval of each region's newest value."""
    nowcasts: np.ndarray
    """How many of each region's newest values are estimates."""
    problems: dict[str, str]
    """Why each of the other regions gets no outlook."""


class OutlookForecaster:
    """A `Forecaster`. It goes on from the figures, and from any nowcasts of the same day."""

    def __init__(self, panel: Panel, study: Study, nowcasts: Mapping[str, Backtest]) -> None:
        if study.horizon > (most := max(int(PERIODS_PER_YEAR[panel.frequency]), _FURTHEST)):
            raise InputError(
                f"--horizon {study.horizon} is too far: an outlook reaches at most "
                f"{counted(most, PERIOD_NAMES[panel.frequency])}."
            )
        self._panel, self._study, self._nowcasts = panel, study, nowcasts

    def fit(self, snapshot: Snapshot) -> None:
        self.start = start = self._start(snapshot)
        self._related = _related(snapshot)
        ahead = int(np.median(start.observed.newest - start.training.newest))
        self._model = PooledModel.fit(start.training, self._related, ahead)

    def predict(self, snapshot: Snapshot) -> ForecastTable:
        """All regions end on the same date. The periods that only one lacks have horizon 0."""
        return self._table(snapshot, self._study.horizon)

    def seasons(self, snapshot: Snapshot, highs: Mapping[str, float | None]) -> dict[str, Season]:
        """After `fit`. `highs` is where each region's intensity 'high' begins."""
        start, study = self.start, self._study
        window = SeasonWindow.of(start.observed, study.horizon, study.season_start)
        tables = self._table(snapshot, window.horizon).by_region(start.names)
        return {
            name: window.season(
                at, tables[name].quantiles, start.bounds[at], start.nowcasts[at], highs.get(name)
            )
            for at, name in enumerate(start.names)
        }

    def _table(self, snapshot: Snapshot, horizon: int) -> ForecastTable:
        panel, start, observed = self._panel, self.start, self.start.observed
        behind = observed.newest.max() - observed.newest
        learned = self._model.predict(observed, horizon + int(behind.max()), start.bounds)
        ends, quantiles = {}, {}
        for at, (name, row) in enumerate(zip(start.names, observed.newest, strict=True)):
            end, count = panel.own_end(name, observed.ends[row]), behind[at] + horizon
            ends[name] = period_ends(np.arange(count + 1), end, observed.frequency)
            quantiles[name] = np.minimum(learned[at, :count], snapshot.region(name).ceiling)
            if snapshot.origin is None:
                quantiles[name] = panel.archives[name].weighed(quantiles[name], ends[name][1:])
        if panel.total in quantiles:
            quantiles[panel.total] = self._total(snapshot, quantiles, horizon)

        tables, newest = [], observed.target[observed.newest, np.arange(len(behind))]
        for at, (name, own) in enumerate(quantiles.items()):
            # A lower bound of 0.2 cases would leave out the zeros that it means to hold.
            if is_count := are_counts(panel.archives[name].reported[: snapshot.rows[name] + 1]):
                own = own.round()
            before = np.append(newest[at], own[:-1, MEDIAN])
            table = ForecastTable.of(
                own,
                region=name,
                origin=ends[name][[behind[at]]],
                date=ends[name][1:],
                horizon=np.maximum(np.arange(1, len(own) + 1) - behind[at], 0),
                model=NOWCAST_MODEL,
                estimate=own[:, MEDIAN],
                before=before,
                # A count rises only by a whole case.
                p_rise=_chances_of_rising(own, before + is_count / 2, observed.frequency),
            )
            tables.append(table)
        return ForecastTable.joined(tables)

    @property
    def warnings(self) -> tuple[str, ...]:
        """About the last fit."""
        file = self._study.learn_from
        if file and "related series" not in self._model.weights:
            return (f"{file.name} has no figures early enough to learn from.",)
        return ()

    def _start(self, snapshot: Snapshot) -> Start:
        panel, figures = self._panel, snapshot.figures
        values, searches = figures.copy(), np.full(figures.shape, np.nan)
        reported = last_known_rows(np.isfinite(figures))[-1]
        ratios = np.exp(np.outer(snapshot.revision_spreads, [-_SIGMAS_IN_90, _SIGMAS_IN_90]))
        bounds = figures[reported, np.arange(len(reported)), None] * ratios
        counts = np.zeros(len(reported), dtype=int)
        for at, name in enumerate(panel.names):
            if not (backtest := self._nowcasts.get(name)) or name not in snapshot.rows:
                continue
            table = backtest.table_of(_nowcast_rows(snapshot, name))
            rows = panel.rows_of(table.date)
            # An official figure can be newer than the queries.
            if len(rows) and rows[-1] >= reported[at]:
                values[rows, at], counts[at] = table.estimate, len(rows)
                bounds[at] = table.lower[-1], table.upper[-1]
            is_made = snapshot.origin is None or len(rows)
            if is_made and backtest.out_of_sample is not None and backtest.has_queries:
                own = backtest.out_of_sample[: snapshot.rows[name] + 1]
                searches[panel.spans[name].start :][: len(own), at] = own

        problems = _left_out(panel, values)
        kept = [at for at, name in enumerate(panel.names) if name not in problems]
        signals = {k: v for k, v in snapshot.signals.items() if k not in self._study.exclude}
        if np.isfinite(searches).any():
            signals["searches"] = searches
        has_value = np.isfinite([each[:, kept] for each in (values, *signals.values())])
        first, last = np.flatnonzero(has_value.any(axis=(0, 2)))[[0, -1]]
        span = slice(first, last + 1)
        observed = Observations(
            panel.ends[span],
            panel.frequency,
            values[span, kept],
            {name: each[span, kept] for name, each in signals.items()},
        )
        # Skipped figures teach nothing, but the last year's still show where the series stands.
        skipped = panel.archives[panel.names[0]].skipping(observed.ends)[:, None]
        is_old = np.arange(len(skipped))[:, None] < observed.newest - observed.per_year
        return Start(
            [panel.names[at] for at in kept],
            replace(observed, target=np.where(skipped, np.nan, figures[span, kept])),
            replace(observed, target=np.where(skipped & is_old, np.nan, observed.target)),
            bounds[kept],
            counts[kept],
            problems,
        )

    def _total(
        self, snapshot: Snapshot, quantiles: Mapping[str, np.ndarray], horizon: int
    ) -> np.ndarray:
        """The total's quantiles, scaled so that its median is the sum of its parts'."""
        panel, observed = self._panel, self.start.observed
        stop = panel.rows_of(observed.ends[[observed.newest.max()]])[0] + horizon + 1
        medians = np.full((stop, len(panel.names)), np.nan)
        for name, each in quantiles.items():
            medians[-len(each) :, panel.columns[name]] = each[:, MEDIAN].round()
        own = quantiles[str(panel.total)] + 1
        sums = snapshot.sum_of_parts(medians)[-len(own) :, None] + 1
        return np.maximum(own * sums / own[:, [MEDIAN]] - 1, 0)


def _chances_of_rising(
    quantiles: np.ndarray, before: np.ndarray, frequency: Frequency
) -> list[float]:
    """Later periods share most of their error with the one before, so their change is surer."""
    steps = np.arange(1, len(before) + 1) / (WEEK if frequency == "daily" else 1)
    medians, kept = quantiles[:, [MEDIAN]], np.maximum(steps, 1)[:, None] ** -_SHARED_ERROR
    return list(map(chance_above, medians + kept * (quantiles - medians), before))


def outlook_panel(
    archives: Mapping[str, Archive], study: Study, total: str | None, monitor: Monitor
) -> Panel:
    """These regions, with the series of `--learn-from`."""
    if study.learn_from is None:
        return Panel(archives, total)
    try:
        datasets = load_regions(DataSettings(truth=study.learn_from), monitor=monitor).datasets
    except InputError as error:
        raise InputError(
            f"--learn-from needs one series for each region, with no option to choose it. {error}"
        ) from error
    related, timing = {}, study.part(TimingSettings).changed(trust=())
    for name, dataset in datasets.items():
        with suppress(InputError):  # It had no figures yet.
            related[name] = Archive(dataset, timing)
    return Panel(archives, total, Panel(related) if related else None)


def _related(snapshot: Snapshot) -> Observations | None:
    if not (panel := snapshot.panel.related):
        return None
    is_over = snapshot.origin is None or snapshot.origin > panel.ends[-1]
    figures = panel.as_of(None if is_over else snapshot.origin).figures
    skipped = panel.archives[panel.names[0]].skipping(panel.ends)[:, None]
    return Observations(panel.ends, panel.frequency, np.where(skipped, np.nan, figures))


def _nowcast_rows(snapshot: Snapshot, name: str) -> np.ndarray:
    """The region's periods that have news on this day, from its queries or a signal."""
    archive, row = snapshot.panel.archives[name], snapshot.rows[name]
    if snapshot.origin is None:
        return archive.pending
    is_due = snapshot.panel.spans[name].start + row == snapshot.row
    signalled = any(np.isfinite(each[row]) for each in snapshot.region(name).signals.values())
    return np.array([row] if is_due and (archive.dataset.names or signalled) else [], int)


def _left_out(panel: Panel, values: np.ndarray) -> dict[str, str]:
    """The regions whose data end long before the others', or with one figure long after them."""
    rows, reach = last_known_rows(np.isfinite(values)), MOST_BEHIND[panel.frequency]
    newest, columns = rows[-1], np.arange(values.shape[1])
    before = np.where(newest > 0, rows[newest - 1, columns], -1)
    is_alone = (before >= 0) & (newest - before > reach)
    end = newest[~is_alone].max() if not is_alone.all() else newest.max()
    problems = {}
    for name, row in zip(panel.names, newest.tolist(), strict=True):
        if row < 0:
            problems[name] = "No outlook: it has no figure yet."
        elif row > end:
            date = panel.ends[row]
            problems[name] = f"No outlook: its figure for {date} stands alone. Check its date."
        elif row < end - reach:
            date = panel.ends[row]
            problems[name] = f"No outlook: its data end on {date}, long before the others'."
    return problems
