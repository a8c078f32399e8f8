"""Where every region stands now: a row each, and the course and parts of the one chosen."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.backtest.regional import Regional
from core.data.notes import counted
from core.data.table import Dataset
from core.export.bulletin import Bulletin, Standing, bulletin_of
from core.export.bulletin.standing import HIGH, LEVEL_NAMES, newest_date
from core.export.bulletin.words import capitalised, chance_text, period_name
from core.export.nowcast import track_record
from core.export.result_charts import outlook_words, recent_chart, season_chart
from core.support.text import figure
from flutui.app.actions import LEAD_IN, export_bulletin
from flutui.app.state.jobs import CANCELLED
from flutui.app.state.runs import model_label, unchecked_line
from flutui.app.tabs.base import Tab, TablePane, error_line, warning_lines
from flutui.app.tabs.queries import PartsPane
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.table import Column, Sheet
from flutui.app.widgets.view import Text, action, fitted, link, plain

Row = Standing | str | None
"""Where a region stands, why that is not known, or None while it is being worked out."""

_RECENT = 12
_BARS = "▁▂▃▄▅▆▇"
_ARROWS = {"rising": "▲", "falling": "▼", "no clear change": "►", None: " "}
_FLAGS = {"yes": "!", "no": " "}
_AROUND_ROWS = 4
"""The table's borders, its headings and its search field."""


class ThisWeekTab(Tab):
    HELP = """This week
    The newest period of every region, the highest level first. 'last report' is the newest official
    figure, which may be incomplete or of an earlier period. The level sets the estimate against the
    peaks of past seasons, and is quiet until a season has begun. 'rising?' is the chance that the
    final figure is above the one before, and ! marks something to check. All below the table is of
    the region under the cursor. The fan's shades are the 50% and 90% intervals. With an outlook,
    the chart shows this season over past ones, with its likely peak."""
    BINDINGS: ClassVar = [
        action("enter", "explore", "Explore region", "Open this week in Explore", "explore"),
        action("e", "bulletin", "Export bulletin", "Write the bulletin and its tables", "bulletin"),
        action("o", "screen.horizon", "Outlook", "Look ahead, and to the season's peak", "outlook"),
    ]
    action_bulletin = export_bulletin

    def compose(self) -> ComposeResult:
        self._rows: dict[str, Row] = {}
        self._bulletin: Bulletin | None = None
        self.headline, self.season = Text(id="headline"), Text(id="season")
        self.table = TablePane("This week", "regions", self.action_explore, self._moved)
        self.plot = ChartView("", "week-plot")
        below = Horizontal(self.plot, PartsPane("week-parts"), classes="beside")
        yield from (self.headline, self.table, below, self.season)

    def shows_result(self) -> bool:
        return False

    @property
    def selected(self) -> Standing | None:
        row = self._rows.get(self.pipeline.region)
        return row if isinstance(row, Standing) else None

    def redraw(self) -> None:
        pipeline, names = self.pipeline, self.pipeline.names
        if self.differs("rows", names, pipeline.outcomes, pipeline.is_nowcast):
            self._draw_table()
        if self.differs("region", pipeline.region, names) and pipeline.region in names:
            self.table.grid.move_to_row(names.index(pipeline.region))
        self.headline.show(self._headline())
        if self.differs("chart", self.selected, pipeline.today, pipeline.region):
            self._draw_region(self.selected)
        facts = _readout(self.selected, pipeline.today) if self.selected else []
        if self.differs("readout", facts, self.plot.size.width):
            self.plot.border_subtitle = fitted(map(plain, facts), self.plot.size.width - 4)
        lead_in = (
            None if self.store.study.queries else link(LEAD_IN, "screen.suggest_queries", "bold")
        )
        self.notice = Content("\n").join(filter(None, [lead_in, *self._doubts()[:1]]))

    def on_resize(self) -> None:
        self.call_after_refresh(self.store.changed)  # The plot's readout depends on its width.

    def report(self) -> list[Content]:
        bulletin, region = self._bulletin, self.selected
        said = list(bulletin.summary) if bulletin else []
        if bulletin and bulletin.has_regions:
            said += bulletin.doubts
        lines = [self._headline(), *map(plain, said), *self._doubts()]
        if region:
            lines += [plain(note, "dim") for note in region.result.notes]
            lines.append(plain(track_record(region.nowcast)))
        return lines

    def step_region(self, step: int) -> None:
        self.table.grid.action_move(step)

    def action_explore(self) -> None:
        self.store.move_to(None)
        self.app.call_next(self.screen.run_action, "tab('explore')")

    def _moved(self) -> None:
        """The other tabs are about the region under the cursor."""
        if (row := self.table.grid.row) is not None and self.pipeline.outcomes:
            self.store.go_to(list(self._rows)[row])

    def _draw_table(self) -> None:
        outcomes, names = self.pipeline.outcomes, self.pipeline.names
        problems = {name: each for name, each in outcomes.items() if isinstance(each, str)}
        found = {name: each for name, each in outcomes.items() if not isinstance(each, str)}
        # The sample is always old.
        days = map(newest_date, found.values()) if self.store.document.simulated else ()
        regional, today = Regional(found, problems, ()), max(days, default=None)
        self._bulletin = bulletin = bulletin_of(regional, today=today) if found else None
        standings = {each.name: each for each in bulletin.regions} if bulletin else {}
        self._rows = {name: standings.get(name, problems.get(name)) for name in names}
        order = [names.index(name) for name in {**standings, **self._rows} if name in names]
        self.table.styles.max_height = len(names) + _AROUND_ROWS
        self.table.show(_sheet(self._rows, order, not self.pipeline.is_nowcast))
        if newest := max(standings.values(), key=lambda each: each.date, default=None):
            period = period_name(newest.date, newest.frequency).removeprefix("the ")
            title = ": ".join(filter(None, [capitalised(period), newest.unit.caption]))
            self.table.border_title = plain(title)

    def _headline(self) -> Content:
        words = self._bulletin.headline if self._bulletin else ""
        if self.pipeline.is_nowcast:
            return plain(words or "There are no estimates.", "bold")
        if self.store.jobs.announced:
            return plain(words or "Estimating…", "dim")
        return error_line(self.pipeline.problem or CANCELLED)

    def _draw_region(self, region: Standing | None) -> None:
        today = self.pipeline.today
        chart_of = season_chart if region and region.peak else recent_chart
        chart = chart_of(region.nowcast, today) if region else None
        self.plot.show(chart, self.pipeline.region_name)
        self.season.show(plain(region.season_text if region else ""))
        self.season.display = bool(region and region.peak)
        self.record = [plain(each, "dim") for each in _record(region)] if region else []

    def _doubts(self) -> list[Content]:
        """About the region under the cursor, then about the whole study."""
        row, said = self._rows.get(self.pipeline.region), [self.store.document.draft_problem]
        if isinstance(row, Standing):
            said += [check.sentence for check in row.checks]
            said += [each for each in row.nowcast.warnings if each not in row.nowcast.stale]
        error = [error_line(row)] if isinstance(row, str) else []
        return error + warning_lines(filter(None, [*said, *self.pipeline.warnings]))


def _sheet(rows: Mapping[str, Row], order: Sequence[int], is_stale: bool) -> Sheet:
    standings = [row if isinstance(row, Standing) else None for row in rows.values()]
    cells, columns = [_cells(row) for row in rows.values()], []
    for title in max(cells, key=len, default={}):
        texts, keys = zip(*(each.get(title, ("", np.nan)) for each in cells), strict=True)
        spare = title.startswith(("last", "outlook", "peak"))
        right = title not in ("level", "rising?", "peak")
        columns.append(Column(title, texts, keys=np.array(keys), optional=spare, right=right))
    pairs = zip(rows, standings, strict=True)
    names = [row.label if row and row.label else key or "all" for key, row in pairs]
    checks = [_checks(row) for row in rows.values()]
    flags = Column("to check", ["yes" if each else "no" for each in checks], marks=_FLAGS)
    check = Column("check", checks, keys=np.array([len(each) for each in checks]), optional=True)
    tones = ["chosen" if row and row.level_text in ("unusual", *HIGH) else "" for row in standings]
    shown = [flags, Column("region", names), *columns, check]
    return Sheet(shown, np.array(order, int), lambda at: "muted" if is_stale else tones[at])


def _checks(row: Row) -> str:
    if isinstance(row, Standing):
        labels = [check.label for check in row.checks]
        return ", ".join([*labels[:2], "…"] if len(labels) > 2 else labels)
    return "cannot be used" if row else ""


def _cells(row: Row) -> dict[str, tuple[str, float]]:
    """Each column's text, and the number that it is sorted by."""
    if not isinstance(row, Standing):
        return {"estimate": ("no estimate" if row else "", np.nan)}
    reports, estimate = row.result.archive.reported, row.estimate
    chance = f" {chance_text(row.chance_of_rise):>3}" if estimate and row.direction else ""
    growth = row.value / (row.before(_RECENT - 1) or np.nan)
    cells = {f"last {_RECENT} {row.period}s": (_spark(row), growth)}
    for newest in reports[np.isfinite(reports)][-1:] if estimate else ():
        cells["last report"] = row.unit.exact(newest), newest
    cells |= {
        "estimate": (row.value_text, row.value),
        "90% interval": (row.range_text, estimate.upper - estimate.lower if estimate else np.nan),
        "level": (row.level_text, LEVEL_NAMES.index(row.level_text)),
        "rising?": (_ARROWS[row.direction] + chance, row.chance_of_rise),
    }
    for last in row.outlook[-1:]:
        arrow = _ARROWS[row.direction_ahead]
        cells["outlook"] = f"{row.unit.about(last.estimate)} {arrow}", last.estimate
    if row.peak:
        cells["peak"] = row.peak_text, row.peak.dates[1].toordinal()
    return cells


def _spark(row: Standing) -> str:
    """From zero, so that a flat course looks flat."""
    recent = row.series[-_RECENT:]
    low, high = np.nanmin(recent, initial=0), np.nanmax(recent, initial=0)
    heights = (recent - low) / (high - low or 1) * (len(_BARS) - 1)
    return "".join(" " if np.isnan(height) else _BARS[round(height)] for height in heights)


def _readout(region: Standing, today: Dataset | None) -> list[str]:
    """Where the outlook ends, and what the newest figure later became."""
    later = today.truth[today.ends == np.datetime64(region.date)] if today else np.zeros(0)
    became = [f"became {region.unit.exact(each)}" for each in later[np.isfinite(later)]]
    return [outlook_words(region.nowcast), *became]


def _record(region: Standing) -> list[str]:
    """It names its span, because Explore scores the same model on all the test seasons."""
    result = region.result
    if not (region.estimate and result.is_checked):
        return [] if result.is_checked else [unchecked_line(result)]
    metrics, naive = result.metrics, result.baselines["naive"]
    span = counted(metrics.n, region.period)
    return [
        f"{capitalised(model_label(result))}: error {figure(metrics.mae)} over the last {span}.",
        f"Interval held {metrics.coverage:.0%}.",
        f"The {naive.label} had an error of {figure(naive.metrics.mae)}.",
    ]
