"""The forecaster of the periods that have queries or signals, but no final figure yet."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from core.backtest.results import Backtest
from core.backtest.trace import Trace
from core.forecast.calibration import calibrated, chance_of_rise
from core.forecast.pooling import Pooling
from core.forecast.rolling import rolling_origin
from core.forecast_table import ForecastTable
from core.metrics import intervals
from core.panel.panel import Panel, Snapshot
from core.regressors import model_named
from core.support.progress import SILENT, Monitor


class Nowcaster:
    """A `Forecaster`. It starts from each region's own estimates, lets the regions correct each
    other, makes a total agree with its parts, and calibrates on the errors known that day.

    No region's own fits depend on another's, so they are made beforehand, side by side.
    """

    def __init__(
        self, panel: Panel, traces: Mapping[str, Trace], model: str, calibrates: bool = True
    ) -> None:
        """Without `calibrates` the quantiles are NaN, which is enough for a baseline."""
        self._panel, self._traces, self._model = panel, traces, model
        self._calibrates = calibrates
        pools = len(traces) > 1 and model_named(model).learns_from_regions
        self._pooling = Pooling(panel, traces) if pools else None
        self._estimates = {name: trace.estimate.copy() for name, trace in traces.items()}
        self._due: dict[np.datetime64 | None, dict[str, np.ndarray]] = {}
        for name, trace in traces.items():
            rows, ends = np.flatnonzero(np.isfinite(trace.estimate)), panel.ends[panel.spans[name]]
            is_pending = np.isin(rows, panel.archives[name].pending)
            for row in rows[~is_pending, None]:
                self._due.setdefault(ends[row[0]], {})[name] = row
            if is_pending.any():
                self._due.setdefault(None, {})[name] = rows[is_pending]

    @property
    def origins(self) -> list[np.datetime64 | None]:
        """The days on which it has something to estimate."""
        earlier = sorted(origin for origin in self._due if origin is not None)
        return [*earlier, None] if None in self._due else [*earlier]

    def fit(self, snapshot: Snapshot) -> None:
        if self._pooling:
            due, spans = self._due[snapshot.origin].items(), self._panel.spans
            wanted = np.concatenate([spans[name].start + rows for name, rows in due])
            is_refit = any(rows[0] in self._traces[name].fitted_on for name, rows in due)
            self._pooling.fit(snapshot, range(wanted.min(), wanted.max() + 1), is_refit)

    def predict(self, snapshot: Snapshot) -> ForecastTable:
        due, total = self._due[snapshot.origin], self._panel.total
        if self._pooling:
            for name, rows in due.items():
                self._correct(self._pooling, snapshot, name, rows)
        tables = {name: self._table(snapshot, name, due[name]) for name in due if name != total}
        if total in due:
            panel, rows = self._panel, due[total]
            parts = np.full((len(panel.ends), len(panel.names)), np.nan)
            for name, table in tables.items():
                parts[panel.spans[name].start + due[name], panel.columns[name]] = table.estimate
            self._estimates[total][rows] = snapshot.sum_of_parts(parts)[panel.spans[total]][rows]
            tables[total] = self._table(snapshot, total, rows)
        return ForecastTable.joined(list(tables.values()))

    def _correct(self, pooling: Pooling, snapshot: Snapshot, name: str, rows: np.ndarray) -> None:
        """The newest period at the usual delay. Those after it start from it, so they move too."""
        usual = rows[self._traces[name].delay[rows] == self._panel.archives[name].delay]
        if len(usual):
            estimates, later = self._estimates[name], rows[rows >= usual[-1]]
            row = self._panel.spans[name].start + usual[-1]
            moved = pooling.corrected(self._panel.columns[name], row, estimates[later])
            estimates[later] = np.minimum(moved, snapshot.region(name).ceiling)

    def _table(self, snapshot: Snapshot, name: str, rows: np.ndarray) -> ForecastTable:
        trace, archive = self._traces[name], self._panel.archives[name]
        known = snapshot.region(name)
        estimates, ends = self._estimates[name], archive.dataset.ends
        quantiles = np.full((len(rows), len(intervals.LEVELS)), np.nan)
        shown, p_rise = estimates.copy(), [np.nan] * len(rows)
        if self._calibrates:
            quantiles = np.array(
                [calibrated(trace, estimates, row, known) for row in rows.tolist()]
            )
            if snapshot.origin is None:
                quantiles = archive.weighed(quantiles, ends[rows])
                if name == self._panel.total:
                    # Its interval may widen, but it stays the sum of its parts.
                    below = slice(intervals.MEDIAN + 1)
                    quantiles[:, below] = np.minimum(quantiles[:, below], estimates[rows, None])
                shown[rows] = quantiles[:, intervals.MEDIAN]
            pairs = zip(rows.tolist(), quantiles, strict=True)
            p_rise = [chance_of_rise(trace, shown, row, each, known) for row, each in pairs]
        figures = known.truth[rows - 1]
        return ForecastTable.of(
            quantiles,
            region=name,
            origin=ends[known.row],
            date=ends[rows],
            horizon=0,
            model=self._model,
            estimate=shown[rows],
            before=np.where(np.isnan(figures), shown[rows - 1], figures),
            p_rise=p_rise,
            news_effect=trace.news_effect[rows],
        )


def backtests_of(
    panel: Panel,
    traces: Mapping[str, Trace],
    model: str,
    calibrates: bool = True,
    monitor: Monitor = SILENT,
) -> dict[str, Backtest]:
    """Each region's rows of the forecast table, beside what its fits found."""
    nowcaster = Nowcaster(panel, traces, model, calibrates)
    table = rolling_origin(panel, nowcaster, nowcaster.origins, monitor, "Calibrating")
    backtests = {}
    for name, own in table.by_region(panel.names).items():
        trace, archive = traces[name], panel.archives[name]
        parts = trace.parts
        if parts:
            # What the other regions and the doubts changed is a matter of past figures too.
            parts = replace(parts, trend=parts.trend + float(own.estimate[-1]) - parts.total)
        backtests[name] = Backtest(
            own,
            archive.dataset.ends,
            trace.selections,
            trace.drivers,
            parts,
            trace.record_at_delay(archive.delay),
            tuple(trace.guard_actions),
            tuple(dict.fromkeys(trace.warnings)),
        )
    return backtests
