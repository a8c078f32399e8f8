"""The truth and the estimates over time, with a cursor and zoom."""

from itertools import cycle, islice
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding
from textual.content import Content

from core.backtest.results import Result
from core.support.text import figure
from flutui.app.state.pinned import estimates_on
from flutui.app.state.runs import worst_rows
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.keys import action
from flutui.app.widgets.view import plain
from flutui.plots.chart import Chart, Line
from flutui.plots.text import estimated_rows, season_marks

_FEWEST_PERIODS = 8
_TRUTH, _ESTIMATE, _BASELINE, _PINNED, _NOWCAST = range(5)


class EstimatesPane(ChartView):
    HELP = """Estimates
    Each season is estimated from earlier data alone. The band is the 90% interval, and dotted
    rules start the seasons. Periods with no official figure yet show the nowcast. While the plot
    has the focus, the Shares table lists the queries behind the estimate under the cursor."""
    BINDINGS: ClassVar = [
        action("left,h", "move(-1)", "Earlier", "Move the cursor back a period", "cursor"),
        action("right,l", "move(1)", "Later", "Move the cursor on a period", "cursor"),
        action("pageup,H", "move(-8)", "Much earlier", "Move it back eight periods"),
        action("pagedown,L", "move(8)", "Much later", "Move it on eight periods"),
        Binding("home,g", "move(-1000000)"),
        Binding("end,G", "move(1000000)"),
        action("+", "zoom(0.5)", "Zoom in", "Zoom in on the cursor, as the wheel does", "zoom"),
        action("-", "zoom(2)", "Zoom out", "Zoom out", "zoom"),
        action("0", "zoom(1e9)", "Show all", "Show every test period"),
        action("x", "worst", "Worst error", "Go to the largest error, then the next", "worst"),
        action("b", "baseline", "Baseline", "Draw the next baseline, or none", "baseline"),
    ]

    def __init__(self) -> None:
        super().__init__("Estimates", id="estimates")
        self.rows = np.zeros(0, int)
        """The periods in sight."""
        self._span: int | None = None
        self._baseline = 0
        self._last_worst = -1

    def redraw(self) -> None:
        super().redraw()
        store, result = self.store, self.store.result
        if result is None:
            return
        self.rows = rows = self._window(estimated_rows(result))
        shown = result, store.nowcast, store.pinned, self._baseline, rows[0], rows[-1]
        if self.differs("chart", *shown):
            self.cursor = None
            self.show(self._chart(result, rows))
        if self.differs("title", store.lagging):
            self.show(self.chart, "Estimates (stale)" if store.lagging else "Estimates")
        if self.differs("cursor", store.row, self.size.width, *shown):
            self.cursor = int(store.row - rows[0])
            self.border_subtitle = self._readout(result, store.row)
            self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def action_move(self, step: int) -> None:
        self.store.move_to(self.store.row + step)

    def action_zoom(self, factor: float) -> None:
        if self.store.result:
            span = max(_FEWEST_PERIODS, int(len(self.rows) * factor) + 1)
            self._span = span if span < len(estimated_rows(self.store.result)) else None
            self.rows = self.rows[:0]
            self.redraw()

    def action_worst(self) -> None:
        if result := self.store.result:
            rows = worst_rows(result, result.scored)
            again = 0 <= self._last_worst < len(rows) and rows[self._last_worst] == self.store.row
            self._last_worst = (self._last_worst + 1) % len(rows) if again else 0
            self.store.move_to(rows[self._last_worst])

    def action_baseline(self) -> None:
        self._baseline += 1
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and self.drawing and len(self.drawing.columns) == len(self.rows):
            self.store.move_to(self.rows[np.abs(self.drawing.columns - spot.x).argmin()])

    def on_mouse_scroll_up(self) -> None:
        self.action_zoom(0.7)

    def on_mouse_scroll_down(self) -> None:
        self.action_zoom(1.4)

    def _window(self, rows: np.ndarray) -> np.ndarray:
        """The zoomed periods, which move only as far as it takes to keep the cursor in them."""
        span, row = min(self._span or len(rows), len(rows)), self.store.row
        first = self.rows[0] if len(self.rows) else row - span // 2
        first = np.clip(np.clip(first, row - span + 1, row), rows[0], rows[-1] - span + 1)
        return np.arange(first, first + span)

    def _chart(self, result: Result, rows: np.ndarray) -> Chart:
        store, backtest, truth = self.store, result.backtest, result.dataset.truth
        estimate, lower, upper = np.array([backtest.estimate, backtest.lower, backtest.upper])
        series = [(str(result.study.model), estimate, _ESTIMATE), ("truth", truth, _TRUTH)]
        if store.nowcast and store.nowcast.estimates:
            latest, first = np.full(len(truth), np.nan), store.nowcast.estimates[0].row
            latest[first - 1] = truth[first - 1]
            for each in store.nowcast.estimates:
                latest[each.row], estimate[each.row] = each.estimate, np.nan
            series.insert(0, (f"nowcast {figure(each.estimate)}", latest, _NOWCAST))
        if store.pinned:
            pinned = estimates_on(store.pinned[1], result.dataset.ends)
            series.append((f"pinned run {store.pinned[0].number}", pinned, _PINNED))
        baselines = cycle([*result.baselines.values(), None])
        if baseline := next(islice(baselines, self._baseline, None)):
            series.append((baseline.label, baseline.estimate, _BASELINE))
        lines = tuple(Line(label, values[rows], pen) for label, values, pen in series)
        band = lower[rows], upper[rows]
        return Chart(result.dataset.ends[rows], lines, band, season_marks(result, rows))

    def _readout(self, result: Result, row: int) -> Content:
        store, truth, backtest = self.store, result.dataset.truth[row], result.backtest
        interval = f"({figure(backtest.lower[row])} to {figure(backtest.upper[row])})"
        parts = [
            plain(str(result.dataset.ends[row]), "bold $secondary"),
            plain(f"truth {figure(truth)}" if np.isfinite(truth) else "no figure", "$foreground"),
            plain(f"estimate {figure(backtest.estimate[row])} {interval}", "$primary"),
        ]
        latest = store.nowcast.estimates if store.nowcast else ()
        if now := next((each for each in latest if each.row == row), None):
            parts[2] = plain(f"nowcast {figure(now.estimate)} {interval}", "$success")
            parts.append(plain(f"{now.intensity} intensity" if now.intensity else ""))
        elif store.season:
            scores = f"{store.season.name}: average error {figure(store.season.metrics.mae)}"
            parts.append(plain(scores, "$text-muted"))
        while len(parts) > 1 and sum(len(part) + 2 for part in parts) > self.size.width - 2:
            parts.pop()
        return Content("  ").join(parts)
