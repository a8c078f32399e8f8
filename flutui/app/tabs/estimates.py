"""The truth and the estimates over time, with a cursor and zoom."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice, starmap
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding

from core.backtest.results import Result
from core.export.chart import Chart, Line, Pen
from core.export.result_charts import (
    estimated_rows,
    on_dates,
    outlook_words,
    season_marks,
    with_newest,
)
from core.study.edits import skipping, unskipping
from core.support.text import figure
from flutui.app.state.runs import estimates_on, model_label, worst_rows
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.view import action, fitted, plain

_FEWEST_PERIODS = 8


class EstimatesPane(ChartView):
    HELP = """Estimates
    Each season is estimated from earlier data alone. The band is the 90% interval, and dotted rules
    start the seasons. A ring is an official figure that is still incomplete, a diamond an estimate
    with recent figures, an arrow the outlook, and a cross what a figure later became. Nothing is
    learned from hatched periods. The pane beside the plot breaks down the estimate under the
    cursor, and End returns to this week. Move left or zoom out to see the training periods."""
    BINDINGS: ClassVar = [
        action("left,h", "move(-1)", "Earlier", "Move the cursor back a period", "cursor"),
        action("right,l", "move(1)", "Later", "Move the cursor on a period", "cursor"),
        action("pageup", "move(-8)", "Much earlier", "Move it back eight periods"),
        action("pagedown", "move(8)", "Much later", "Move it on eight periods"),
        Binding("home,g", "first"),
        Binding("end,G", "move(1000000)"),
        action("up,k", "zoom(0.5)", "Zoom in", "Zoom in on the cursor, as the wheel does", "zoom"),
        action("down,j", "zoom(2)", "Zoom out", "Zoom out", "zoom"),
        action("", "all", "Show all", "Show every test period"),
        action("w", "worst", "Worst error", "Go to the largest error, then the next", "worst"),
        action("b", "baseline", "Baseline", "Draw the next baseline, or none", "baseline"),
        action("X", "skip", "Skip periods", "Mark each end of a skip, or remove this one", "skip"),
    ]

    def __init__(self) -> None:
        super().__init__("", id="estimates")
        self.rows = np.zeros(0, int)
        """The periods in sight."""
        self._span: int | None = None
        self._baseline = 0
        self._last_worst = -1
        self._skip_from: dt.date | None = None
        """One end of the skip that is being marked."""

    def redraw(self) -> None:
        super().redraw()
        store, pipeline, result = self.store, self.pipeline, self.pipeline.result
        stale = "(stale)" if result and pipeline.lagging else ""
        title = f"{pipeline.region_name} {stale}".strip()
        if self.differs("title", title):
            self.show(self.chart, title)
        if result is None:
            if self.differs("chart"):
                self.cursor, self.border_subtitle = None, ""
                self.show(None)
            return
        tested = estimated_rows(result)
        if self.differs("tested", tested[0], tested[-1]):
            self.rows = self.rows[:0]
        self.rows = rows = self._window(tested)
        marking = self._skip_from and (self._skip_from, store.row)
        shown = result, pipeline.nowcast, store.pin.result, self._baseline, marking
        if self.differs("chart", *shown, rows[0], rows[-1]):
            self.cursor = None
            self.show(self._chart(result, rows))
        if self.differs("cursor", store.row, self.size.width, self.chart):
            self.cursor = int(store.row - rows[0])
            facts = starmap(plain, self._facts(result, store.row))
            self.border_subtitle = fitted(facts, self.size.width - 4)
            self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def action_move(self, step: int) -> None:
        self.store.move_to(self.store.row + step)

    def action_first(self) -> None:
        if self.pipeline.result:
            self.store.move_to(min(estimated_rows(self.pipeline.result)[0], *self.rows[:1]))

    def action_zoom(self, factor: float) -> None:
        """On the way out, it stops once at the test periods."""
        if self.pipeline.result:
            before, tested = len(self.rows), len(estimated_rows(self.pipeline.result))
            span = max(_FEWEST_PERIODS, int(before * factor) + 1)
            self._span = None if before < tested <= span else span
            self.rows = self.rows[:0]
            self.redraw()

    def action_all(self) -> None:
        if self.pipeline.result:
            self._span, self.rows = None, self.rows[:0]
            self.store.move_to(max(self.store.row, estimated_rows(self.pipeline.result)[0]))

    def action_skip(self) -> None:
        store, start, self._skip_from = self.store, self._skip_from, None
        if self.pipeline.result is None:
            return
        day = self.pipeline.result.dataset.ends[store.row].item()
        if start:
            store.edit(skipping(store.study, start, day))
        elif (without := unskipping(store.study, day)) != store.study:
            store.edit(without)
        else:
            self._skip_from = day
            self.tell("Move to the other end of the periods to skip, and press the key again.")

    def on_blur(self) -> None:
        self._skip_from = None
        self.redraw()

    def action_worst(self) -> None:
        if (result := self.pipeline.result) and len(result.scored):
            rows = worst_rows(result, result.scored)
            again = 0 <= self._last_worst < len(rows) and rows[self._last_worst] == self.store.row
            self._last_worst = (self._last_worst + 1) % len(rows) if again else 0
            self.store.move_to(rows[self._last_worst])

    def action_baseline(self) -> None:
        self._baseline += 1
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and self.drawing:
            self.store.move_to(self.rows[0] + int(np.abs(self.drawing.columns - spot.x).argmin()))

    def on_mouse_scroll_up(self) -> None:
        self.action_zoom(0.7)

    def on_mouse_scroll_down(self) -> None:
        self.action_zoom(1.4)

    def _window(self, rows: np.ndarray) -> np.ndarray:
        """The zoomed periods, which move only as far as it takes to keep the cursor in them."""
        span, row = min(self._span or max(len(rows), _FEWEST_PERIODS), rows[-1] + 1), self.store.row
        first = self.rows[0] if len(self.rows) else row - span // 2
        earliest = min(rows[0], first if len(self.rows) else row, row)
        first = min(max(np.clip(first, row - span + 1, row), earliest), rows[-1] - span + 1)
        return np.arange(first, first + span)

    def _chart(self, result: Result, rows: np.ndarray) -> Chart:
        store, pipeline = self.store, self.pipeline
        backtest, dataset = result.backtest, result.dataset
        ends, estimate = dataset.ends[rows], backtest.estimate.copy()
        series = [(model_label(result), estimate, Pen.ESTIMATE)]
        if result.is_checked:
            estimate[result.pending] = np.nan
            series.append(("truth", dataset.truth, Pen.TRUTH))
        elif result.index and not result.borrowed:
            series.append(("usual for the time of year", result.index.usual, Pen.BASELINE))
        if pinned := store.pin.result:
            series.append((store.pin.label, estimates_on(pinned, dataset.ends), Pen.PINNED))
        baselines = cycle([*result.baselines.values(), None])
        if baseline := next(islice(baselines, self._baseline, None)):
            series.append((baseline.label, baseline.estimate, Pen.BASELINE))
        lines = tuple(Line(label, values[rows], pen) for label, values, pen in series)
        band, skipped = (backtest.lower[rows], backtest.upper[rows]), result.archive.skipped[rows]
        if result.index and not result.is_checked and result.index.unusual[rows].any():
            unusual = np.where(result.index.unusual, estimate, np.nan)[rows]
            lines += (Line("unusually high", unusual, Pen.INCOMPLETE, "peak"),)
        if self._skip_from:
            first, last = np.sort([np.datetime64(self._skip_from), dataset.ends[store.row]])
            skipped |= (first <= ends) & (ends <= last)
        chart = Chart(ends, lines, band, season_marks(result, rows), skipped=skipped)
        chart = with_newest(chart, result.archive, nowcast := pipeline.nowcast, pipeline.today)
        # The diamonds are named for their model, if that is not the line's.
        label = model_label(nowcast.result if nowcast else result)
        if label == series[0][0]:
            return chart
        named = (replace(e, label=label) if e.pen == Pen.NOWCAST else e for e in chart.lines)
        return replace(chart, lines=tuple(named))

    def _facts(self, result: Result, row: int) -> Iterator[tuple[str, str]]:
        """About one period, the most important first, each with its style."""
        nowcast, today, season = self.pipeline.nowcast, self.pipeline.today, self.store.season
        backtest, day = result.backtest, result.dataset.ends[row : row + 1]
        truth, reported = result.dataset.truth[row], result.archive.reported[row]
        yield str(day[0]), "bold $secondary"
        if np.isfinite(reported):
            yield f"{'truth' if np.isfinite(truth) else 'reported'} {figure(reported)}", "$text"
        if np.isfinite(backtest.estimate[row]):
            is_nowcast = nowcast and row in result.pending
            name, style = ("nowcast", "$success") if is_nowcast else ("estimate", "$primary")
            name = "index" if result.unit == "index" else name
            yield f"{name} {figure(backtest.estimate[row])}", style
            yield f"({figure(backtest.lower[row])} to {figure(backtest.upper[row])})", style
        later = on_dates(day, today.ends, today.truth)[0] if today else np.nan
        if np.isfinite(later) and later != truth:
            yield f"became {figure(later)}", "$secondary"
        if result.index and not result.is_checked and result.index.unusual[row]:
            yield "unusually high", "$text-error"
        if result.archive.skipped[row]:
            yield "skipped", "$text-warning"
        if nowcast and nowcast.outlook and row + 1 == len(backtest.estimate):
            yield outlook_words(nowcast), "$success"
        if season and row in season.rows:
            yield f"{season.name}: average error {figure(season.metrics.mae)}", "$text-muted"
