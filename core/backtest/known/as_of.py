"""A dataset as it stood on an earlier day."""

from dataclasses import replace

import numpy as np

from core.data.dates.periods import period_numbers
from core.data.reports import Reports
from core.data.table import DAY, Dataset
from core.support.errors import InputError


def as_reported_on(dataset: Dataset, day: np.datetime64, delay: int) -> Dataset:
    """Later periods and later reports are gone.

    Where no report is that old, the oldest stands in, less its last `delay` periods.
    """
    figures = dataset.figures
    stop, ended = (int(np.searchsorted(each.ends, day, "right")) for each in (dataset, figures))
    rates, rate_reports = _stood(figures.values, figures.reports, day, ended)
    if not (figures.reports and figures.reports.count_by(day)):
        # By the calendar, since the day may lie past the end of the files.
        due = period_numbers(np.array(day + DAY), figures.ends[0], figures.frequency) - delay
        rates, rate_reports = np.where(np.arange(ended)[:, None] < due, rates, np.nan), None
    if not dataset.names:
        # With no queries, the data end at the last figure, as a file saved that day would.
        stop = ended = int(np.flatnonzero(np.isfinite(rates)).max(initial=-1)) + 1
        rates = rates[:ended]
        rate_reports = rate_reports and rate_reports.keeping(rate_reports.rows < ended)
    truth = rates[np.searchsorted(figures.ends, dataset.ends[0]) :, 0][:stop]
    if not len(truth):
        raise InputError(
            f"By --as-of {day} no period had ended. The data run "
            f"from {dataset.ends[0]} to {dataset.ends[-1]}."
        )
    values, reports = dataset.values, None
    # Values that stay in their files have one report, and are cut as they are read.
    if isinstance(values, np.ndarray):
        values, reports = _stood(values, dataset.reports, day, stop)
    return replace(
        dataset,
        ends=dataset.ends[:stop],
        values=values,
        reports=reports,
        truth=truth,
        figures=replace(figures, ends=figures.ends[:ended], values=rates, reports=rate_reports),
    )


def _stood(
    values: np.ndarray, reports: Reports | None, day: np.datetime64, stop: int
) -> tuple[np.ndarray, Reports | None]:
    """The first `stop` periods of a table on that day, and its history until then."""
    if reports is None:
        return values[:stop], None
    day = max(day, reports.days[0])
    reports = reports.keeping((reports.rows < stop) & (reports.change_days() <= day))
    count = reports.count_by(day)
    reports = replace(reports, days=reports.days[:count], stops=reports.stops[:count])
    return reports.table(day, (stop, values.shape[1])), reports
