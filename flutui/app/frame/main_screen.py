"""The frame around the tabs, and the keys that work on all of them."""

from importlib import import_module
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from flutui.app.dialogs import choices, exporting, filing, guide
from flutui.app.dialogs.form import Form
from flutui.app.dialogs.pickers import ask
from flutui.app.frame.bars import AsOf, Footer, Header, Notice
from flutui.app.frame.scores import Scores, Standing
from flutui.app.state.preferences import THEMES
from flutui.app.tabs import TABS
from flutui.app.tabs.base import Tab
from flutui.app.widgets.keys import action
from flutui.app.widgets.view import View
from flutui.plots.chart import MARKERS


class MainScreen(Screen[None], View, inherit_bindings=False):
    HELP = """Everywhere
    Arrows, j and k, Page Up and Page Down, and g and G move through a table. The mouse works on
    tabs, rows, headings, plots and the footer. While you type, use an action's ctrl key."""
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "Bar"
    ESCAPE_TO_MINIMIZE = False
    BINDINGS: ClassVar = [
        action("tab", "step(1)", "Next pane", "Move to the next pane or field", "pane"),
        action("shift+tab", "step(-1)", "Previous pane", "Move to the one before"),
        action("J", "region(1)", "Next region", "Show the next region", "region"),
        action("K", "region(-1)", "Previous region", "Show the one before", "region"),
        action("R", "choose_region", "Regions", "Choose a region, or start a study of several"),
        action("O", "horizon", "Outlook", "Set how many periods to look ahead"),
        action("u,ctrl+z", "undo", "Undo", "Take back the last edit", "undo"),
        action("U,ctrl+y", "redo", "Redo", "Make an undone edit again"),
        action("s,ctrl+s", "save", "Save", "Save the study as TOML", "save"),
        action("S", "save_as", "Save as", "Save the study under another name"),
        action("o,ctrl+o", "open", "Open study", "Open a study file"),
        action("e", "export", "Export run", "Write every table as CSV, and an HTML report"),
        action("Y", "copy_command", "Copy command", "Copy this study's batch command (OSC 52)"),
        action("m", "model", "Model", "Choose the model"),
        action("comma", "settings", "Settings", "Edit every setting of the study"),
        action("p", "pin", "Pin run", "Compare later runs with this one, or stop doing so"),
        action("(", "report(-1)", "Earlier report", "Look back to the report before", "as of"),
        action(")", "report(1)", "Later report", "Step on to the next report date", "as of"),
        action("N", "today", "Today", "Stop looking back, and use every report"),
        action("!", "warnings", "Warnings", "Read all warnings, notes and test results"),
        action("ctrl+r", "rerun", "Run again", "Read the files again and refit"),
        action("escape", "back", "Back", "Restore a maximised pane, or stop the running work"),
        action("z", "maximise", "Maximise", "Fill the screen with this pane, or restore it"),
        *(
            action(entry.key, f"tab({name!r})", f"{name} tab", entry.help)
            for name, entry in TABS.items()
        ),
        action("T", "theme", "Theme", "Switch among dark, light and the terminal's own colours"),
        action("M", "marker", "Plot marker", "Draw plots in braille, blocks, glyphs or ASCII"),
        action("colon,ctrl+p", "palette", "Commands", "Find any action by name", "commands"),
        action("ctrl+c", "interrupt", "Interrupt", "Stop the running work, or else quit"),
        action("?,f1", "help", "Help", "Explain this pane and its keys", "help"),
        action("q,ctrl+q", "app.quit", "Quit", "Unsaved edits are offered next time", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._header, self._body, self._footer = Header(), Container(id="tabs"), Footer()
        self._bars = [self._header, AsOf(), Notice(), Standing(), Scores(), self._footer]
        self._tabs: dict[str, Tab] = {}
        self._has_had_data = False

    @property
    def tab(self) -> Tab:
        return self._tabs[self._header.tab]

    def compose(self) -> ComposeResult:
        yield from self._bars[:2]
        yield self._body
        yield from self._bars[2:]

    async def start(self, offer_recovery: bool) -> None:
        self.store.rerun()
        study = self.store.study
        is_weekly = study.regions or (study.truth and not study.queries)
        await self.action_tab("This week" if is_weekly else "Explore")
        self.store.jobs.listener = self.redraw
        self.watch(self, "focused", self._footer.redraw)
        self.redraw()
        if offer_recovery:
            filing.offer_drafts(self)

    def redraw(self) -> None:
        if not self.is_attached or not self.app.is_running:
            return
        store = self.store
        if not self._has_had_data and (store.dataset or store.problem):
            self._has_had_data = True
            if store.dataset is None and not store.region:
                self.app.call_later(self.action_tab, "Data")
        self.set_class(not self.tab.shows_result(), "-apart")
        self.app.set_class(self.marker == "ascii", "-ascii")
        for bar in self._bars:
            bar.under = self.tab
        for view in [self.tab, *self.tab.walk_children(View), *self._bars]:
            view.redraw()

    async def action_tab(self, name: str) -> None:
        self.minimize()
        if self._tabs and name != self._header.tab:
            self.tab.last_focused = self.focused
            self.set_focus(None)
            self.tab.hidden()
        if name not in self._tabs:
            module = import_module(f"flutui.app.tabs.{TABS[name].module}")
            identity = name.title().replace(" ", "")
            tab = getattr(module, f"{identity}Tab")(id=identity)
            await self._body.mount(tab)
            self._tabs[name] = tab
        self._header.tab = name
        for other, tab in self._tabs.items():
            tab.display = other == name
        if self.focused is None:
            self.tab.focus_on()
        self.redraw()

    def action_step(self, step: int) -> None:
        stops, maximised = self.tab.stops(), self.maximized
        around = self.focused.parent.children if self.focused and self.focused.parent else []
        here = next((each for each in (self.focused, *around) if each in stops), stops[-1])
        self.minimize()
        self.tab.focus_on(stops[(stops.index(here) + step) % len(stops)])
        if maximised:
            self.action_maximise()

    def action_maximise(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            panes = (each for each in self.focused.ancestors_with_self if each.has_class("pane"))
            self.maximized = cast("Widget | None", next(panes, None))

    def action_back(self) -> None:
        if self.maximized:
            self.minimize()
        else:
            self.store.cancel()

    def action_interrupt(self) -> None:
        if self.store.busy:
            self.store.cancel()
        else:
            self.app.exit()

    def action_rerun(self) -> None:
        for tab in self._tabs.values():
            tab.rerun()
        self.store.rerun()

    def action_undo(self) -> None:
        self.store.undo()

    def action_redo(self) -> None:
        self.store.redo()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "region" or bool(self.store.region)

    def action_region(self, step: int) -> None:
        self.store.step_region(step)

    def action_report(self, step: int) -> None:
        self.store.step_reports(step)

    def action_today(self) -> None:
        self.store.return_to_today()

    def action_pin(self) -> None:
        if self.store.runs.current:
            self.store.pin(self.store.runs.current)

    def action_settings(self) -> None:
        ask(self, Form("Settings", self.store.study, start="min_r"), self.store.edit)

    def action_theme(self) -> None:
        self.app.theme = _next([theme.name for theme in THEMES], self.app.theme)
        self.store.preferences.theme = self.app.theme
        self._remember(f"Theme: {self.app.theme}")

    def action_marker(self) -> None:
        self.store.preferences.marker = _next(list(MARKERS), self.marker)
        self._remember(f"Plots: {self.marker}")

    def _remember(self, message: str) -> None:
        self.store.preferences.save()
        self.tell(message)
        self.redraw()

    action_model = choices.choose_model
    action_choose_region = choices.choose_region
    action_horizon = choices.choose_horizon
    action_save = filing.save
    action_save_as = filing.save_as
    action_open = filing.open_file
    action_export = exporting.export_report
    action_copy_command = filing.copy_command
    action_help = guide.show_help
    action_palette = guide.show_palette
    action_warnings = guide.show_warnings


def _next(names: list[str], current: str) -> str:
    return names[(names.index(current) + 1) % len(names)] if current in names else names[0]
