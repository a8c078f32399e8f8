"""The interface of every forecaster, and the rolling-origin loop that runs one."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from core.forecast_table import ForecastTable
from core.panel.panel import Panel, Snapshot
from core.support.progress import SILENT, Monitor
from core.support.threads import one_thread


class Forecaster(Protocol):
    """It is shown snapshots in the order of their days, and may remember the earlier ones."""

    def fit(self, snapshot: Snapshot) -> None:
        """Learn from this day's data, unless an earlier fit still serves."""

    def predict(self, snapshot: Snapshot) -> ForecastTable:
        """The forecasts that are made on this day, for every region and horizon."""


def rolling_origin(
    panel: Panel,
    forecaster: Forecaster,
    origins: Sequence[np.datetime64 | None],
    monitor: Monitor = SILENT,
    label: str = "Forecasting",
) -> ForecastTable:
    """What a forecaster would have said at each origin, oldest first. None is today."""
    tables = []
    with one_thread():
        for done, origin in enumerate(origins):
            monitor.step(label, done / len(origins))
            snapshot = panel.as_of(origin)
            forecaster.fit(snapshot)
            tables.append(forecaster.predict(snapshot))
    return ForecastTable.joined(tables)
