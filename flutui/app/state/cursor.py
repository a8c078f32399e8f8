"""The period under the plot's cursor. The tables show its season."""

import numpy as np

from core.backtest.results import Result, Season
from flutui.app.state.runs import worst_rows
from flutui.plots.text import estimated_rows


class Cursor:
    def __init__(self) -> None:
        self.row = 0
        self._day: np.datetime64 | None = None

    def season(self, result: Result) -> Season | None:
        if not result.seasons:
            return None
        begun = [each for each in result.seasons if each.rows[0] <= self.row]
        return begun[-1] if begun else result.seasons[0]

    def place(self, result: Result, row: int) -> None:
        self.row = int(np.clip(row, 0, estimated_rows(result)[-1]))
        self._day = result.dataset.ends[self.row]

    def carry_over(self, before: Result | None, result: Result) -> None:
        """To the same date in a new result, or else to its latest season's largest error.

        After a step to another report, it goes to the newest period.
        """
        rows = estimated_rows(result)
        same_day = np.flatnonzero(result.dataset.ends[: rows[-1] + 1] == self._day)
        latest = result.seasons[-1].rows if result.seasons else rows
        if before and before.study.as_of != result.study.as_of:
            self.place(result, rows[-1])
        else:
            self.place(result, same_day[0] if len(same_day) else worst_rows(result, latest)[0])
