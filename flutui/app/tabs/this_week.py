"""Where every region stands now: a row each, and the course and parts of the one chosen."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, get_args

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.backtest.regional import Regional
from core.data.table import Dataset
from core.export.bulletin import Bulletin, Standing, bulletin_of
from core.export.bulletin.standing import newest_date
from core.export.bulletin.words import chance_text, period_name
from core.export.courses import outlook_words, recent_chart
from core.export.nowcast import track_record
from core.nowcast.intensity import Intensity
from core.support.text import figure
from flutui.app.dialogs.choices import LEAD_IN
from flutui.app.dialogs.files import export_bulletin
from flutui.app.dialogs.pickers import Reader
from flutui.app.state.effect import model_label, sentence_case
from flutui.app.tabs.base import Tab, TablePane, TextPane, warning_lines
from flutui.app.tabs.queries import PartsPane
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Column, Sheet
from flutui.app.widgets.view import Text, link, plain

_RECENT = 12
_BARS = "▁▂▃▄▅▆▇"
_ARROWS = {"rising": "▲", "falling": "▼", "no clear change": "►"}
_FLAGS = {"yes": "!", "no": " "}
_MOST_CHECKS = 2

Row = Standing | str | None
"""Where a region stands, why that is not known, or None while it is being worked out."""
_AROUND_ROWS = 4
"""The table's borders, its headings and its search field."""


class ThisWeekTab(Tab):
    HELP = """This week
    The newest period of every region, the highest level first. 'last report' is the newest official
    figure, which may be incomplete or of an earlier period. The level sets the estimate against the
    peaks of past seasons. 'rising?' is the chance that the final figure is above the one before,
    and ! marks something to check. The chart, the parts and the lines below them are of the region
    under the cursor. The fan's shades are the 50% and 90% intervals."""
    BINDINGS: ClassVar = [
        action("enter", "explore", "Explore region", "Open this week in Explore", "explore"),
        action("e", "bulletin", "Export bulletin", "Write the bulletin and its tables", "bulletin"),
        action("o", "screen.horizon", "Outlook", "Set how many periods to look ahead", "outlook"),
        action("!", "checks", "Warnings", "Read the summary and this region's warnings", "checks"),
    ]

    def compose(self) -> ComposeResult:
        self._rows: dict[str, Row] = {}
        self._bulletin: Bulletin | None = None
        self.headline, self.lead_in = Text(id="headline"), TextPane("Searches", "lead-in")
        self.table = TablePane("This week", "regions", self.action_explore, self._moved)
        self.plot, self.parts = ChartView("Course", "course"), PartsPane("week-parts")
        yield self.headline
        yield self.table
        yield Horizontal(self.plot, self.parts, self.lead_in, classes="beside")

    def shows_result(self) -> bool:
        return False

    @property
    def selected(self) -> Row:
        return self._rows.get(self.pipeline.region)

    def redraw(self) -> None:
        pipeline = self.pipeline
        if self.differs("rows", pipeline.names, pipeline.outcomes, pipeline.is_nowcast):
            self._draw_table()
        if (
            self.differs("region", pipeline.region, pipeline.names)
            and pipeline.region in self._rows
        ):
            self.table.grid.move_to_row(pipeline.names.index(pipeline.region))
        self.headline.show(self._headline())
        self._draw_region()
        if self.differs(
            "sources", has_sources := bool(self.store.study.queries or self.store.study.signal)
        ):
            self.parts.display = self.parts.grid.can_focus = has_sources
            self.lead_in.display = self.lead_in.can_focus = not has_sources
            self.lead_in.show([link(LEAD_IN, "screen.suggest_queries", "bold")])

    def step_region(self, step: int) -> None:
        self.table.grid.action_move(step)

    def _moved(self) -> None:
        """The other tabs are about the region under the cursor."""
        if (row := self.table.grid.row) is not None and self.pipeline.outcomes:
            self.store.go_to(list(self._rows)[row])

    def action_explore(self) -> None:
        self.store.move_to(None)
        self.app.call_next(self.screen.run_action, "tab('explore')")

    def action_bulletin(self) -> None:
        export_bulletin(self)

    def action_checks(self) -> None:
        row, summary = self.selected, self._bulletin and self._bulletin.summary
        lines = [self._headline(), *(plain(each) for each in summary or ())]
        if self._bulletin and self.pipeline.region:
            lines += [plain(each) for each in self._bulletin.doubts]
        lines += self._doubts()
        if isinstance(row, Standing):
            lines += [plain(note, "dim") for note in row.nowcast.result.notes]
            lines.append(plain(track_record(row.nowcast)))
        title = self.pipeline.region_name or "This week"
        self.app.push_screen(Reader(title, Content("\n\n").join(lines)))

    def _draw_table(self) -> None:
        outcomes, names = self.pipeline.outcomes, self.pipeline.names
        problems = {name: each for name, each in outcomes.items() if isinstance(each, str)}
        found = {name: each for name, each in outcomes.items() if not isinstance(each, str)}
        # The sample is always old.
        days = map(newest_date, found.values()) if self.store.document.simulated else ()
        regional, today = Regional(found, problems, ()), max(days, default=None)
        self._bulletin = bulletin_of(regional, today=today) if found else None
        standings = {each.name: each for each in self._bulletin.regions} if self._bulletin else {}
        self._rows = {name: standings.get(name, problems.get(name)) for name in names}
        order = [names.index(name) for name in {**standings, **self._rows} if name in names]
        labelled = {name or self._measure(row): row for name, row in self._rows.items()}
        self.table.styles.max_height = len(names) + _AROUND_ROWS
        self.table.show(_sheet(labelled, order, not self.pipeline.is_nowcast))
        if newest := max(standings.values(), key=lambda each: each.date, default=None):
            period = period_name(newest.date, newest.frequency).removeprefix("the ")
            self.table.border_title = plain(period[0].upper() + period[1:])

    @staticmethod
    def _measure(row: Row) -> str:
        """A study without regions has one row, named after its truth."""
        return row.nowcast.result.dataset.truth_name if isinstance(row, Standing) else "…"

    def _headline(self) -> Content:
        if self.pipeline.is_nowcast:
            words = self._bulletin.headline if self._bulletin else "There are no estimates."
            return plain(words, "bold")
        if self.store.jobs.announced:
            return plain(self._bulletin.headline if self._bulletin else "Estimating…", "dim")
        problem = self.pipeline.problem or "Cancelled. Press ctrl+r to run again."
        return plain(f"Error: {problem}", "$text-error")

    def _draw_region(self) -> None:
        region, today = (
            self.selected if isinstance(self.selected, Standing) else None,
            self.pipeline.today,
        )
        if self.differs("chart", title := self.pipeline.region_name or "Course", region, today):
            self.plot.show(recent_chart(region.nowcast, today) if region else None, title)
            self.plot.border_subtitle = plain(_readout(region, today) if region else "")
        self.notice = next(iter(self._doubts()), Content())
        self.record = plain(_record(region) if region else "", "dim")

    def _doubts(self) -> list[Content]:
        """About the region under the cursor, then about the whole study."""
        store, row = self.store, self.selected
        if isinstance(row, str):
            own = [plain(f"Error: {' '.join(row.split())}", "$text-error")]
        elif row:
            others = (each for each in row.nowcast.warnings if each not in row.nowcast.stale)
            own = warning_lines((*(check.sentence for check in row.checks), *others))
        else:
            own = []
        general = filter(None, [store.document.draft_problem, *self.pipeline.warnings])
        return [*own, *warning_lines(tuple(general))]


def _sheet(rows: Mapping[str, Row], order: Sequence[int], is_stale: bool) -> Sheet:
    found = [row for row in rows.values() if isinstance(row, Standing)]

    def each(value: Callable[[Standing], object], otherwise: object) -> list[object]:
        return [value(row) if isinstance(row, Standing) else otherwise for row in rows.values()]

    def column(
        title: str,
        text: Callable[[Standing], str],
        key: Callable[[Standing], float],
        optional: bool = False,
        right: bool = True,
    ) -> Column:
        keys = np.array(each(key, np.nan), float)
        return Column(title, each(text, ""), keys=keys, optional=optional, right=right)

    def rising(row: Standing) -> str:
        arrow = _ARROWS[row.direction] if row.direction else ""
        return f"{arrow} {chance_text(row.chance_of_rise):>3}" if arrow and row.estimate else arrow

    checks = [_checks(row) for row in rows.values()]
    periods = f"{found[0].period}s" if found else "periods"
    columns = [
        Column("to check", ["yes" if text else "no" for text in checks], marks=_FLAGS),
        Column("region", list(rows)),
        column(f"last {_RECENT} {periods}", _spark, _growth, True, False),
        column("last report", lambda row: row.unit.exact(_reported(row)), _reported, True),
        column("estimate", lambda row: row.value_text, lambda row: row.value),
        column("90% interval", lambda row: row.range_text, _interval_width),
        column("level", lambda row: row.level or "", _level_rank, right=False),
        column("rising?", rising, lambda row: row.chance_of_rise, right=False),
    ]
    if any(row.outlook for row in found):
        columns.append(column("outlook", _ahead, _last_ahead, True))
    counts = np.array([len(text) for text in checks], float)
    columns.append(Column("check", checks, keys=counts, optional=True))
    is_high = each(lambda row: row.level in ("high", "very high"), False)

    def tone(row: int) -> str:
        return "muted" if is_stale else "chosen" * bool(is_high[row])

    return Sheet(columns, np.array(order, int), tone)


def _checks(row: Row) -> str:
    if not isinstance(row, Standing):
        return "no estimate" if row else ""
    labels = [check.label for check in row.checks]
    return ", ".join(labels[:_MOST_CHECKS]) + ", …" * (len(labels) > _MOST_CHECKS)


def _spark(row: Standing) -> str:
    """From zero, so that a flat course looks flat."""
    recent = row.course[-_RECENT:]
    low, high = np.nanmin(recent, initial=0), np.nanmax(recent, initial=0)
    heights = (recent - low) / (high - low or 1) * (len(_BARS) - 1)
    return "".join(" " if np.isnan(height) else _BARS[round(height)] for height in heights)


def _growth(row: Standing) -> float:
    return row.value / (row.before(_RECENT - 1) or np.nan)


def _reported(row: Standing) -> float:
    reported = row.nowcast.result.archive.reported
    return float(reported[np.isfinite(reported)][-1])


def _interval_width(row: Standing) -> float:
    return row.estimate.upper - row.estimate.lower if row.estimate else np.nan


def _level_rank(row: Standing) -> float:
    return get_args(Intensity).index(row.level) if row.level else np.nan


def _last_ahead(row: Standing) -> float:
    return row.outlook[-1].estimate if row.outlook else np.nan


def _ahead(row: Standing) -> str:
    arrow = _ARROWS[row.direction_ahead] if row.direction_ahead else " "
    return f"{row.unit.about(_last_ahead(row))} {arrow}" if row.outlook else ""


def _readout(region: Standing, today: Dataset | None) -> str:
    """What the newest figure later became, and where the outlook ends."""
    later = today.truth[today.ends == np.datetime64(region.date)] if today else np.zeros(0)
    became = [f"became {region.unit.exact(each)}" for each in later[np.isfinite(later)]]
    return "  ".join(filter(None, [*became, outlook_words(region.nowcast)]))


def _record(region: Standing) -> str:
    if not region.estimate:
        return ""
    metrics, naive = region.nowcast.result.metrics, region.nowcast.result.baselines["naive"]
    return (
        f"{sentence_case(model_label(region.nowcast.result))}: error {figure(metrics.mae)} "
        f"over {metrics.n:,} {region.period}s ({naive.label}: {figure(naive.metrics.mae)}). "
        f"Interval held {metrics.coverage:.0%}."
    )
