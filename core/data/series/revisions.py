"""The series of a file that holds several reports or downloads: the newest, and their history."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.data import headings as hints
from core.data.files.grid import Labels
from core.data.limits import check_cells
from core.data.notes import Notes, counted, quoted
from core.data.reports import Reports
from core.data.series.downloads import last_filled
from core.data.series.labels import row_groups, spread
from core.data.table import Table
from core.data.tables.frame import Frame
from core.support.errors import InputError

_SHORTEST_DOWNLOAD = 8
_TRENDS_PEAK = 100
"""Google Trends scales every download so that this is its highest value."""


class LatestReport:
    def __init__(self, ends: np.ndarray, names: Sequence[str]) -> None:
        self.values = np.full((len(ends), len(names)), np.nan, order="F")
        self._ends, self._names = ends, names
        self._reach = np.full(len(names), np.datetime64("NaT", "D"))
        """For each series, the last period of the download that stands."""
        self._indexed = np.zeros(len(names), bool)

    def renew(self, columns: np.ndarray, values: np.ndarray, is_indexed: bool) -> None:
        """Take in a download of these distinct columns. It stands, unless it ends earlier."""
        last, reach = last_filled(self._ends, values), self._reach[columns]
        if np.isnat(reach).all():
            self.values[:, columns], self._indexed[columns] = values, is_indexed
            self._reach[columns] = last
            return
        given = ~np.isnan(values).all(axis=0)
        columns, values, reach = columns[given], values[:, given], reach[given]
        stands, held = ~(reach > last), self.values[:, columns]
        newer, older = np.where(stands, values, held), np.where(stands, held, values)
        indexed = is_indexed & (self._indexed[columns] | np.isnat(reach))
        overlaps = (np.isfinite(newer) & np.isfinite(older)).any(axis=0)
        for column in columns[indexed & ~overlaps & (older > 0).any(axis=0)][:1]:
            raise InputError(
                f"Two downloads of {quoted(self._names[column])} are each scaled to 100 and share "
                "no date, so they cannot be joined. Download overlapping ranges, or one range "
                "that covers both."
            )
        self.values[:, columns] = _extended(newer, older, indexed)
        self._reach[columns], self._indexed[columns] = np.where(stands, last, reach), indexed


def revised_truth(frame: Frame, notes: Notes) -> Table:
    """Whole snapshots and changed rows read alike: a value stands until a later row replaces it."""
    newest, days = spread(frame, None, False, notes), frame.report_days
    table = Table(frame.ends, frame.frequency, tuple(frame.names), newest)
    if frame.issued is None or days is None or days.min() == days.max():
        return table
    return with_reports(table, _changes(frame, None, days), notes, frame.issued.heading)


def revised_queries(
    frame: Frame, key: Labels | None, names: tuple[str, ...], notes: Notes
) -> Table:
    """Snapshots renew each other, and changed rows replace values. Samples are averaged."""
    frame.check()
    table, days = partial(Table, frame.ends, frame.frequency, names), frame.report_days
    reports = [] if days is None else row_groups(days)
    if frame.issued and days is not None and len({frame.periods[r].max() for r in reports}) > 1:
        heading = frame.issued.heading
        if _are_snapshots(frame, key, reports):
            standing = LatestReport(frame.ends, names)
            history = Reports.of((days[r[0]], _renewed(standing, frame, key, r)) for r in reports)
            return with_reports(table(standing.values), history, notes, heading)
        if not hints.SAMPLED(heading):
            history = _changes(frame, key, days)
            values = history.table(days.max(), (len(frame.ends), len(names)))
            return with_reports(table(values), history, notes, heading)
    if not frame.issued and (downloads := _appended(frame, key)):
        standing = LatestReport(frame.ends, names)
        for rows in downloads:
            _renewed(standing, frame, key, rows)
        rule = "the newest stands, and older ones extend it, rescaled"
        notes.add("repeats", f"{len(downloads)} downloads follow each other in the file: {rule}")
        return table(standing.values)
    return table(spread(frame, key, True, notes))


def with_reports(
    table: Table, reports: Reports, notes: Notes, dated_by: str | None = None
) -> Table:
    """The table with its history, which is noted. A single report is no history."""
    cells = reports.rows.astype(np.int64) << 32 | reports.columns
    revised = counted(len(cells) - len(np.unique(cells)), "revision")
    fact = f"{len(reports.days):,} from {reports.days[0]} to {reports.days[-1]}, with {revised}"
    notes.add("reports", fact if dated_by is None else f"{fact}, dated by {quoted(dated_by)}")
    return replace(table, reports=reports if len(reports.days) > 1 else None)


def _changes(frame: Frame, key: Labels | None, days: np.ndarray) -> Reports:
    # Within one report, a row with a value stands over a blank one.
    order = np.lexsort((np.isfinite(frame.values).any(axis=1), frame.report_order))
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


def _renewed(
    standing: LatestReport, frame: Frame, key: Labels | None, rows: np.ndarray
) -> np.ndarray:
    """Take in these rows as one download, and return the values that then stand."""
    download = replace(frame, periods=frame.periods[rows], values=frame.values[rows], issued=None)
    values = spread(download, key and Labels(key.texts, key.codes[rows]), True, Notes())
    standing.renew(np.arange(values.shape[1]), values, is_scaled_to_100(values))
    return standing.values


def _appended(frame: Frame, key: Labels | None) -> list[np.ndarray]:
    """The rows of each download, where a series' dates step back and overlap earlier ones.

    Downloads of one span are samples to average, and a stray repeat of a row is no download.
    """
    check_cells(len(frame.ends), len(key.texts) if key else 1, frame.values.size)
    slots = frame.periods * len(key.texts) + key.codes if key else frame.periods
    if not (repeats := len(slots) - np.count_nonzero(np.bincount(slots))):
        return []
    numbers = np.zeros(len(slots), int)
    for rows in row_groups(key.codes) if key else [np.arange(len(slots))]:
        steps = np.diff(frame.periods[rows])
        numbers[rows[1:]] = np.cumsum(steps * (np.sign(steps).sum() or 1) <= 0)
    if numbers.max() * _SHORTEST_DOWNLOAD > len(slots):
        return []
    downloads = sorted(row_groups(numbers), key=lambda rows: frame.periods[rows].max())
    are_indexed = all(is_scaled_to_100(frame.values[rows]) for rows in downloads)
    spans = {frame.periods[rows].max() for rows in downloads}
    return downloads if len(spans) > 1 and (are_indexed or repeats > 2 * len(downloads)) else []


def is_scaled_to_100(values: np.ndarray) -> bool:
    return bool(np.fmax.reduce(values, axis=None) == _TRENDS_PEAK)


def _extended(newer: np.ndarray, older: np.ndarray, indexed: np.ndarray) -> np.ndarray:
    """`newer`, and where it has no value `older`, rescaled by the periods that they share."""
    shared = np.isfinite(newer) & np.isfinite(older)
    # The older download's last period may not have ended by then, so it counts only if it must.
    lasts = len(older) - 1 - np.isfinite(older)[::-1].argmax(axis=0)
    doubtful = (np.arange(len(older))[:, None] == lasts) & (shared.sum(axis=0) > 1)
    shared &= ~doubtful
    ours, theirs, equal = (
        np.abs(each).sum(axis=0, where=shared) for each in (newer, older, newer * (newer == older))
    )
    # Counts that were only revised are on one scale. An index of all zeros tells of no scale.
    scale = np.where(indexed, np.nan, 1.0)
    np.divide(ours, theirs, out=scale, where=(ours > 0) & (theirs > 0))
    scale[equal > ours / 2] = 1
    rescaled = np.where(doubtful, np.nan, np.where(older == 0, 0, older * scale))
    return np.where(np.isnan(newer), rescaled, newer)
