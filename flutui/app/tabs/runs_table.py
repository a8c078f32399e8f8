"""A table whose rows are runs, each set against the pinned one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from textual.content import Content

from core.support.text import figure
from flutui.app.state.pinned import gain_over
from flutui.app.tabs.table import TablePane
from flutui.app.widgets.sheet import Column, Sheet, title_of
from flutui.app.widgets.view import plain


class RunsTable(TablePane):
    HELP = """Table of runs
    'error' is the mean absolute error (MAE), '% error' is MAPE, and 'corr.' is the correlation with
    the truth (r). 'fitted' counts the queries given to the model, and 'used' those with a weight.
    'gain on pinned' is how much smaller a row's error is than the pinned run's, on the periods that
    both estimate."""

    def show_runs(
        self,
        sheet: Sheet,
        estimates: Sequence[np.ndarray | None],
        ends: np.ndarray,
        truth: np.ndarray,
    ) -> None:
        """`estimates` has each row's, if it has any, on the periods that end on `ends`."""
        columns, pinned = list(sheet.columns), self.store.pinned
        if pinned and columns:
            gains = [
                np.nan if each is None else gain_over(pinned[1], ends, truth, each)
                for each in estimates
            ]
            columns = [
                replace(each, optional=True) if each.title == title_of("r") else each
                for each in columns
            ]
            place = [each.title for each in columns].index(title_of("mae")) + 1
            columns.insert(place, Column("gain on pinned", np.array(gains), "+"))
        self.show(replace(sheet, columns=columns))

    def hint(self) -> Content:
        if not self.store.pinned:
            return Content()
        run = self.store.pinned[0]
        return plain(f"pinned run {run.number}: error {figure(run.metrics.mae)}  ", "$accent")
