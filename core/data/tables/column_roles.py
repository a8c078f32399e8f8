"""What the columns beside the dates are: series, labels, report dates, notes or nothing."""

from dataclasses import dataclass

import numpy as np

from core.data import headings as hints
from core.data.dates.stamps import bare_stamp, ordinal, stamp
from core.data.notes import Notes, quoted
from core.data.tables.calendars import Dates
from core.data.tables.layout import Layout
from core.data.tables.numbers import is_missing

_LARGEST = 1e30


@dataclass(frozen=True)
class Faults:
    """The cells of one column that are no numbers."""

    places: np.ndarray
    """Their positions among a frame's rows."""
    messages: np.ndarray

    def among(self, rows: np.ndarray) -> "Faults":
        """For a frame of only these rows."""
        kept = np.flatnonzero(np.isin(rows, self.places))
        return Faults(kept, self.messages[self.places.searchsorted(rows[kept])])


def margin_columns(layout: Layout, notes: Notes) -> list[int]:
    """Columns past the last heading that are mostly empty hold a reader's own notes."""
    last = max((c for c, heading in enumerate(layout.headings) if heading), default=None)
    if last is None or not any(layout.headings[c] for c in layout.columns("number")):
        return []
    rows, found = layout.rows, []
    for column in (column for column in layout.kinds if column > last):
        filled = int(layout.labels(column).each(bool, bool).sum())
        if filled * 2 < len(rows):
            found.append(column)
            if filled:
                notes.add("dropped", f"notes with no heading in {layout.heading(column)}")
    return found


def dates_reports(layout: Layout, column: int) -> bool:
    """Queries such as 'may' look like dates too, but they tell series apart."""
    return hints.ISSUED(layout.headings[column]) or (
        layout.kinds.get(column) == "date"
        and all(stamp(text) or is_missing(text) for text in layout.labels(column).texts)
    )


def is_label(layout: Layout, column: int, repeats: int) -> bool:
    heading = layout.headings[column]
    if layout.kinds[column] in ("word", "date") or hints.UNFINISHED(heading):
        return True
    if hints.AREA(heading):
        return repeats > 1 or len(layout.labels(column).texts) == 1
    return repeats > 1 and (hints.TERM(heading) or hints.ISSUED(heading))


def calendar_columns(layout: Layout, dates: Dates) -> list[int]:
    """Years, weeks and the like that repeat the dates, unlike a query that is called 'week'."""
    days, found = dates.days[:100], []
    years = days.astype("datetime64[Y]")
    expected = (
        (hints.OF_WEEKS, (days - years).astype(int) // 7 + 1, 52),
        (hints.OF_MONTHS, (days.astype("datetime64[M]") - years).astype(int) + 1, 12),
        (hints.DAY, (days - days.astype("datetime64[M]")).astype(int) + 1, 31),
    )
    for column in layout.columns("number"):
        heading = layout.headings[column]
        if column in dates.columns or not hints.TIME(heading):
            continue
        texts = [row[0] for row in layout.grid.texts(layout.rows[:100], [column])]
        written = np.array([(bare_stamp(text) or ("", 0))[1] for text in texts])
        numbers = np.array([min(ordinal(text) or 0, 99) for text in texts])
        close = [np.abs(written - 1970 - years.astype(int)) <= 1]
        close += [
            (numbers > 0) & ((numbers - usual + 2) % cycle <= 4)
            for hint, usual, cycle in expected
            if hint(heading)
        ]
        if any(each.mean() > 0.9 for each in close):
            found.append(column)
    return found


def unreadable_columns(
    layout: Layout, columns: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, dict[str, Faults]]:
    """Which columns are mostly text, and the faults of those with some. Text becomes NaN."""
    wordy, faults = np.zeros(len(columns), bool), {}
    highest, lowest = np.fmax.reduce(values), np.fmin.reduce(values)
    for position in np.flatnonzero((highest > _LARGEST) | (lowest < -_LARGEST)).tolist():
        unreadable = np.abs(values[:, position]) > _LARGEST
        wordy[position] = unreadable.sum() > (np.abs(values[:, position]) <= _LARGEST).sum()
        places = np.flatnonzero(unreadable)[: 1 if wordy[position] else None]
        rows, column = layout.rows[places], columns[position]
        messages = [
            f"row {row + 1} has {quoted(text)} under {quoted(layout.heading(column))}, which is "
            "not a usable number. Correct it, or leave the cell empty."
            for row, (text,) in zip(rows, layout.grid.texts(rows, [column]), strict=True)
        ]
        faults[layout.heading(column)] = Faults(places, np.array(messages, object))
        values[unreadable, position] = np.nan
    return wordy, faults


def idle_columns(
    layout: Layout,
    columns: np.ndarray,
    values: np.ndarray,
    wordy: np.ndarray,
    periods: np.ndarray,
    repeats: int,
) -> np.ndarray:
    """Which columns are empty or row numbers with no name. Codes are added to `wordy`."""
    idle = np.zeros(len(columns), bool)
    for position, column in enumerate(columns.tolist()):
        heading, series = layout.headings[column], values[:, position]
        if not heading and not wordy[position] and np.isnan(series).all():
            idle[position] = True
        elif column in layout.kinds and not wordy[position] and (series % 1 == 0).all():
            is_counter = hints.INDEX(heading) and len(np.unique(series)) == len(series)
            is_counter &= not heading or bool((np.diff(series) > 0).all())
            idle[position] = is_counter and len(columns) > 1 and layout.header_row is not None
            if repeats > 1 and len(columns) > 1:
                # A code for each series, such as an area's number, comes once in every period.
                codes = np.unique(series, return_inverse=True)[1]
                pairs = len(np.unique(periods * repeats + codes))
                wordy[position] = codes.max() + 1 == repeats and pairs == len(series)
    return idle
