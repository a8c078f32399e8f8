"""The series of a file that has a column of report dates: the newest values, and their history."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.files.grid import Labels
from core.data.notes import Notes, counted, quoted
from core.data.reports import Reports
from core.data.series.labels import row_groups, spread
from core.data.series.report_dates import report_days, report_order
from core.data.series.standing import Standing, is_scaled_to_100
from core.data.table import Table
from core.data.tables.frame import Frame


def revised_truth(frame: Frame, notes: Notes) -> Table:
    """Whole snapshots and changed rows read alike: a value stands until a later row replaces it."""
    newest, days = spread(frame, None, False, notes), report_days(frame)
    table = Table(frame.ends, frame.frequency, tuple(frame.names), newest)
    if days is None or days.min() == days.max():
        return table
    return _reported(table, _changes(frame, None, days), frame, notes)


def revised_queries(
    frame: Frame, key: Labels | None, names: tuple[str, ...], notes: Notes
) -> Table:
    """Snapshots renew each other, and changed rows replace values. Samples are averaged."""
    frame.check()
    days = report_days(frame)
    reports = [] if days is None else row_groups(days)
    if days is not None and len({frame.periods[rows].max() for rows in reports}) > 1:
        if _are_snapshots(frame, key, reports):
            standing = Standing(frame.ends, names)
            history = Reports.of(_snapshots(frame, key, days, reports, standing))
            table = Table(frame.ends, frame.frequency, names, standing.values)
            return _reported(table, history, frame, notes)
        if not hints.SAMPLED(frame.issued_heading):
            history = _changes(frame, key, days)
            values = history.table(days.max(), (len(frame.ends), len(names)))
            table = Table(frame.ends, frame.frequency, names, values)
            return _reported(table, history, frame, notes)
    return Table(frame.ends, frame.frequency, names, spread(frame, key, True, notes))


def described(reports: Reports) -> str:
    cells = reports.rows.astype(np.int64) << 32 | reports.columns
    revised = counted(len(cells) - len(np.unique(cells)), "revision")
    return f"{len(reports.days):,} from {reports.days[0]} to {reports.days[-1]}, with {revised}"


def _reported(table: Table, reports: Reports, frame: Frame, notes: Notes) -> Table:
    notes.add("reports", f"{described(reports)}, dated by {quoted(frame.issued_heading)}")
    return replace(table, reports=reports)


def _changes(frame: Frame, key: Labels | None, days: np.ndarray) -> Reports:
    # Within one report, a row with a value stands over a blank one.
    order = np.lexsort((np.isfinite(frame.values).any(axis=1), report_order(frame)))
    width = len(frame.names)
    columns = (key.codes if key else np.zeros(len(days), int))[order, None] * width
    return Reports.of_rows(
        np.repeat(days[order], width),
        np.repeat(frame.periods[order], width),
        (columns + np.arange(width)).ravel(),
        frame.values[order].ravel(),
    )


def _are_snapshots(frame: Frame, key: Labels | None, reports: list[np.ndarray]) -> bool:
    """Whether the usual report is scaled to 100, or gives most of the rows known by then."""
    slots = frame.periods * len(key.texts) + key.codes if key else frame.periods
    known, whole = np.zeros(slots.max() + 1, bool), []
    for rows in reports:
        known[slots[rows]] = True
        is_indexed = is_scaled_to_100(frame.values[rows])
        whole.append(is_indexed or len(rows) > int(known.sum()) / 2)
    return bool(np.mean(whole[1:]) > 0.5)


def _snapshots(
    frame: Frame,
    key: Labels | None,
    days: np.ndarray,
    reports: list[np.ndarray],
    standing: Standing,
) -> Iterator[tuple[np.datetime64, np.ndarray]]:
    for rows in reports:
        report = replace(frame, periods=frame.periods[rows], values=frame.values[rows], issued=None)
        values = spread(report, key and Labels(key.texts, key.codes[rows]), True, Notes())
        is_indexed = is_scaled_to_100(values)
        standing.renew(np.arange(values.shape[1]), values, is_indexed)
        yield days[rows[0]], standing.values
