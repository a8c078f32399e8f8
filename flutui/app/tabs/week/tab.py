"""The tab's layout and keys."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from core.backtest.regional import Regional
from core.export.bulletin import Bulletin, Standing, bulletin_of
from core.export.bulletin.standing import newest_date
from core.export.bulletin.words import period_name
from core.export.nowcast import track_record
from flutui.app.dialogs import exporting
from flutui.app.dialogs.dialog import Reader
from flutui.app.dialogs.suggesting import LEAD_IN, suggest_queries
from flutui.app.tabs.base import Tab, TextPane, warning_lines
from flutui.app.tabs.table import TablePane
from flutui.app.tabs.week.region import drivers_sheet, readout, recent_chart, record
from flutui.app.tabs.week.regions import Row, regions_sheet
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import Text, link, plain

_AROUND_ROWS = 4
"""The table's borders, its headings and its search field."""


class ThisWeekTab(Tab):
    HELP = """This week
    The newest period of every region, the highest level first. 'last report' is the newest official
    figure, which may be incomplete or of an earlier period. The level sets the estimate against the
    peaks of past seasons. 'rising?' is the chance that the final figure is above the one before,
    and ! marks something to check. The chart, the drivers and the lines below them are of the
    region under the cursor. The fan's shades are the 50% and 90% intervals."""
    BINDINGS: ClassVar = [
        action(
            "enter",
            "screen.tab('Explore')",
            "Explore region",
            "Open this region in Explore",
            "explore",
        ),
        action(
            "e", "bulletin", "Export bulletin", "Write bulletin.html and its tables", "bulletin"
        ),
        action("O", "screen.horizon", "Outlook", "Set how many periods to look ahead", "outlook"),
        action("!", "checks", "Warnings", "Read the summary and this region's warnings", "checks"),
        action("n", "suggest", "Suggest queries", "Propose terms to get from Google Trends"),
        action("J", "step(1)", "Next region", "Go to the next region"),
        action("K", "step(-1)", "Previous region", "Go to the one before"),
    ]

    def compose(self) -> ComposeResult:
        self._rows: dict[str, Row] = {}
        self._bulletin: Bulletin | None = None
        self.headline, self.lead_in = Text(id="headline"), TextPane("Searches", "lead-in")
        self.table = TablePane("This week", "regions", self._explore, self._moved)
        self.plot, self.drivers = ChartView("Course", "course"), TablePane("Driven by", "drivers")
        yield self.headline
        yield self.table
        yield Horizontal(self.plot, self.drivers, self.lead_in, classes="beside")

    def shows_result(self) -> bool:
        return False

    @property
    def selected(self) -> str | None:
        row = self.table.grid.row
        return None if row is None else list(self._rows)[row]

    def redraw(self) -> None:
        store, survey = self.store, self.store.survey
        survey.watched = True
        if self.differs("rows", survey.names, survey.outcomes, survey.is_fresh, self.marker):
            self._draw_table()
        if self.differs("region", store.region, survey.names) and store.region in self._rows:
            self.table.grid.move_to_row(survey.names.index(store.region))
        self.headline.show(self._headline())
        self._draw_region()
        if self.differs("queries", has_queries := bool(store.study.queries)):
            self.drivers.display = self.drivers.grid.can_focus = has_queries
            self.lead_in.display = self.lead_in.can_focus = not has_queries
            self.lead_in.show([link(LEAD_IN, "app.simulate_key('n')", "bold")])

    def _moved(self) -> None:
        if self.differs("selected", name := self.selected) and name is not None:
            self.store.survey.first = name
            self.store.changed()

    def hidden(self) -> None:
        """The other tabs are about the region that was under the cursor."""
        self.store.survey.watched = False
        self.store.go_to(self.selected or self.store.region)

    def _explore(self) -> None:
        self.app.call_later(self.screen.run_action, "tab('Explore')")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step" or bool(self.store.region)

    def action_step(self, step: int) -> None:
        self.table.grid.action_move(step)

    def action_bulletin(self) -> None:
        exporting.export_bulletin(self)

    def action_suggest(self) -> None:
        suggest_queries(self)

    def action_checks(self) -> None:
        row, summary = (
            self._rows.get(self.selected or ""),
            self._bulletin and self._bulletin.summary,
        )
        lines = [self._headline(), *(plain(each) for each in summary or ())]
        if self._bulletin and self.store.region:
            lines += [plain(each) for each in self._bulletin.doubts]
        lines += self._doubts()
        if isinstance(row, Standing):
            lines += [plain(note, "dim") for note in row.nowcast.result.notes]
            lines.append(plain(track_record(row.nowcast)))
        title = self.selected or "This week"
        self.app.push_screen(Reader(title, Content("\n\n").join(lines)))

    def _draw_table(self) -> None:
        survey, names = self.store.survey, self.store.survey.names
        problems = {name: each for name, each in survey.outcomes.items() if isinstance(each, str)}
        found = {name: each for name, each in survey.outcomes.items() if not isinstance(each, str)}
        # The sample is always old.
        days = map(newest_date, found.values()) if self.store.document.simulated else ()
        regional, today = Regional(found, problems, ()), max(days, default=None)
        self._bulletin = bulletin_of(regional, today=today) if found else None
        standings = {each.name: each for each in self._bulletin.regions} if self._bulletin else {}
        self._rows = {name: standings.get(name, problems.get(name)) for name in names}
        order = [names.index(name) for name in {**standings, **self._rows} if name in names]
        labelled = {name or self._measure(row): row for name, row in self._rows.items()}
        self.table.styles.max_height = len(names) + _AROUND_ROWS
        self.table.show(regions_sheet(labelled, order, not survey.is_fresh, self.marker == "ascii"))
        if newest := max(standings.values(), key=lambda each: each.date, default=None):
            period = period_name(newest.date, newest.frequency).removeprefix("the ")
            self.table.border_title = plain(period[0].upper() + period[1:])

    @staticmethod
    def _measure(row: Row) -> str:
        """A study without regions has one row, named after its truth."""
        return row.nowcast.result.dataset.truth_name if isinstance(row, Standing) else "…"

    def _headline(self) -> Content:
        store, survey = self.store, self.store.survey
        if survey.is_fresh:
            words = self._bulletin.headline if self._bulletin else "There are no estimates."
            return plain(words, "bold")
        if store.busy:
            return plain("Estimating…", "dim")
        return plain(
            f"Error: {store.problem or 'Cancelled. Press ctrl+r to run again.'}", "$text-error"
        )

    def _draw_region(self) -> None:
        store, name = self.store, self.selected
        row = None if name is None else self._rows[name]
        region = row if isinstance(row, Standing) else None
        today = store.today if name == store.region else store.survey.today(name or "")
        if self.differs("chart", name, region and region.nowcast, today):
            self.plot.show(recent_chart(region, today) if region else None, name or "Course")
            self.plot.border_subtitle = plain(readout(region, today) if region else "")
            self.drivers.show(drivers_sheet(region) if region else Sheet(), follow=False)
        self.notice = next(iter(self._doubts()), Content())
        self.record = plain(record(region) if region else "", "dim")

    def _doubts(self) -> list[Content]:
        """About the region under the cursor, then about the whole study."""
        store, row = self.store, self._rows.get(self.selected or "")
        if isinstance(row, str):
            own = [plain(f"Error: {' '.join(row.split())}", "$text-error")]
        elif row:
            others = (each for each in row.nowcast.warnings if each not in row.nowcast.stale)
            own = warning_lines((*(check.sentence for check in row.checks), *others))
        else:
            own = []
        general = filter(None, [store.document.draft_problem, *store.survey.warnings])
        return [*own, *warning_lines(tuple(general))]
