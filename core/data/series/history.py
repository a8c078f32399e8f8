"""Moving a table, together with the history of its reports, onto other periods or series."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.data.dates.periods import middle_days, on_periods, period_numbers
from core.data.reports import Reports
from core.data.table import Frequency, Table


def moved(table: Table, ends: np.ndarray, frequency: Frequency, kind: type = np.float64) -> Table:
    """As `on_periods` does for the values alone."""
    values, reports = on_periods(table, ends, frequency, kind), table.reports
    if reports and frequency == table.frequency:
        first = period_numbers(middle_days(table.ends[:1], frequency), ends[0], frequency)
        rows = reports.rows + int(first[0])
        reports = replace(reports, rows=rows, values=reports.values.astype(kind))
        reports = reports.keeping((rows >= 0) & (rows < len(ends)))
    elif reports:
        earlier = _as_it_stood(table, reports)
        reports = Reports.of((day, on_periods(t, ends, frequency, kind)) for day, t in earlier)
    return Table(ends, frequency, table.names, values, table.readings, reports)


def with_series(table: Table, kept: np.ndarray) -> Table:
    """Only the series in this mask."""
    reports = table.reports and table.reports.keeping(kept[table.reports.columns])
    places = np.cumsum(kept, dtype=np.int32) - 1
    return replace(
        table,
        names=tuple(name for name, is_kept in zip(table.names, kept, strict=True) if is_kept),
        values=table.values[:, kept],
        reports=reports and replace(reports, columns=places[reports.columns]),
    )


def _as_it_stood(table: Table, reports: Reports) -> Iterator[tuple[np.datetime64, Table]]:
    """Each ends with its last value, so that a longer period that it spans in part is missing."""
    for day, values in reports.replay(table.values.shape):
        stop = np.flatnonzero(~np.isnan(values).all(axis=1)).max(initial=0) + 1
        yield day, replace(table, ends=table.ends[:stop], values=values[:stop])
