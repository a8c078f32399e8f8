"""The reader's pipeline for one file: grid, layout, rows, calendar and numbers, as a `Frame`."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.data.files.grid import Labels
from core.data.notes import Blank, Misfit, Notes, Unrelated, listing
from core.data.table import Frequency
from core.data.tables.calendars import Dates, to_periods
from core.data.tables.column_roles import (
    Faults,
    calendar_columns,
    dates_reports,
    idle_columns,
    is_label,
    margin_columns,
    unreadable_columns,
)
from core.data.tables.date_columns import date_candidates
from core.data.tables.layout import Layout
from core.data.tables.numbers import read_numbers
from core.data.tables.row_dates import read_dates
from core.data.tables.rows import check_widths, data_rows, find_name, matching_rows, where_advice
from core.data.tables.sheets import Request, by_date
from core.support.errors import InputError
from core.support.progress import Monitor

NO_NUMBERS = "it has dates, but no column of numbers beside them."


@dataclass(frozen=True)
class Frame:
    """A file's dated rows. Several may share a period, to be told apart by their labels."""

    ends: np.ndarray
    frequency: Frequency
    periods: np.ndarray
    """Each row's position in `ends`."""
    names: list[str]
    values: np.ndarray
    """(rows, names)."""
    labels: dict[str, Labels]
    issued: Labels | None
    """When each row was downloaded or reported, if a column says."""
    preamble: str
    dates_last: bool
    issued_heading: str = ""
    faults: dict[str, Faults] = field(default_factory=dict)
    """By name, why a column cannot be used. Its unreadable cells are NaN in `values`."""

    def check(self) -> None:
        """Call it once `names` are those that are used: a fault in another blocks nothing."""
        for name in filter(self.faults.__contains__, self.names):
            for message in self.faults[name].messages:
                raise InputError(message)


def read_frame(layout: Layout, request: Request, notes: Notes, monitor: Monitor) -> Frame:
    settings = request.settings
    if layout.header_row is not None:
        notes.add("header", f"row {layout.header_row + 1}")
    layout = by_date(layout, settings, notes)
    label_names = [layout.headings[column] for column in layout.kinds]
    loose = [c for c in request.loose_where if find_name(c.split("=")[0], label_names) is not None]
    conditions = [*settings.where, *loose]
    layout = matching_rows(layout, conditions, f"{request.prefix}where", notes)
    layout, dates, periods, ends, frequency = _dated(layout, request, notes)

    repeats = int(np.bincount(periods).max())
    unused = {*dates.columns, *dates.beside, *margin_columns(layout, notes)}
    texts = [c for c in layout.kinds if c not in unused and is_label(layout, c, repeats)]
    chosen = [find_name(each.split("=")[0], layout.headings) for each in conditions]
    others = {*unused, *texts, *chosen, *calendar_columns(layout, dates)}
    columns = np.array([c for c in range(layout.grid.width) if c not in others], np.int64)
    values = read_numbers(layout.grid, layout.rows, columns, settings.decimal, notes, monitor)
    wordy, faults = unreadable_columns(layout, columns, values)
    idle = idle_columns(layout, columns, values, wordy, periods, repeats)
    if (wordy | idle).any():
        texts += columns[wordy].tolist()
        columns, values = columns[~(wordy | idle)], values[:, ~(wordy | idle)]
    if not len(columns):
        raise Unrelated(NO_NUMBERS)
    issued = [column for column in texts if dates_reports(layout, column)]
    report = max(issued, key=lambda column: _spread(layout.labels(column), periods), default=None)
    return Frame(
        ends=ends,
        frequency=frequency,
        periods=periods,
        names=[layout.heading(column) for column in columns.tolist()],
        values=values,
        labels={layout.heading(c): layout.labels(c) for c in texts if c not in issued},
        issued=None if report is None else layout.labels(report),
        issued_heading="" if report is None else layout.headings[report],
        preamble=layout.preamble,
        faults=faults,
        dates_last=bool(dates.columns[0] > columns[-1]),
    )


def _dated(
    layout: Layout, request: Request, notes: Notes
) -> tuple[Layout, Dates, np.ndarray, np.ndarray, Frequency]:
    """The rows that are data with their dates, and then as `to_periods`."""
    settings, where = request.settings, f"{request.prefix}where"
    if not (candidates := date_candidates(layout)):
        raise Blank("it has no dated rows. Export it again.")
    if not layout.columns("number", "blank"):
        raise Unrelated(NO_NUMBERS)
    dates = read_dates(layout, candidates, settings, notes)
    del candidates
    notes.add("dates", f"from {listing(layout.heading(column) for column in dates.columns)}")
    try:
        keep = data_rows(layout, dates, where, notes)
        if not keep.any():
            raise Unrelated("it has no finished, dated rows. Export it again.")
        kept, dates = layout.keeping(keep), replace(dates, days=dates.days[keep])
        check_widths(kept, notes)
        option = f"{request.prefix}week-dates"
        return kept, dates, *to_periods(dates, settings.week_dates, option, notes)
    except Misfit as error:
        advice = where_advice(layout, where)
        choice = f"Choose among its rows, as in {advice}, or look for a mistyped date."
        raise InputError(f"{error} {choice if advice else error.remedy}") from error


def _spread(labels: Labels, periods: np.ndarray) -> int:
    return len(np.unique(periods * len(labels.texts) + labels.codes))
