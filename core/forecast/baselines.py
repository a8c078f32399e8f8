"""The outlook's baselines: the last known value and the seasonal average, as the hubs make them."""

from dataclasses import replace

import numpy as np

from core.forecast.outlook import OutlookForecaster
from core.forecast_table import ForecastTable
from core.metrics.intervals import LEVELS, MEDIAN
from core.panel.panel import Snapshot
from core.regressors.baselines import last_known, seasonal_average


class WithBaselines:
    """A `Forecaster` that adds the baselines' rows for each of an outlook's."""

    def __init__(self, outlook: OutlookForecaster) -> None:
        self._outlook, self._newest = outlook, np.datetime64("NaT")

    def fit(self, snapshot: Snapshot) -> None:
        self._outlook.fit(snapshot)

    def predict(self, snapshot: Snapshot) -> ForecastTable:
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
