"""Dating the tables that flutui writes, so that they read back to the same periods."""

import calendar

import numpy as np

from core.data.dates.periods import weekdays
from core.data.table import DAY
from core.support.text import Rows


def with_week_starts(table: Rows, ends: np.ndarray) -> Rows:
    """Add a column `week_start` to a table whose dates are among `ends`, where it is needed.

    A bare date is read as the end of its week only if it is a Saturday. So other weeks get their
    first day too, in a last column.
    """
    header, rows = table
    if len(ends) < 2 or ends[1] - ends[0] != 7 * DAY or weekdays(ends[:1]) == calendar.SATURDAY:
        return table
    date = header.index("date")
    starts = (np.array([row[date] for row in rows], "datetime64[D]") - 6 * DAY).astype(str)
    return [*header, "week_start"], [
        (*row, start) for row, start in zip(rows, starts.tolist(), strict=True)
    ]
