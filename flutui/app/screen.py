"""The frame around the tabs, and the keys that work on all of them."""

from importlib import import_module
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from flutui.app import actions
from flutui.app.bars import Footer, Header, Notice, Scores
from flutui.app.tabs import TABS
from flutui.app.tabs.base import Tab
from flutui.app.widgets.dialogs import Form, Reader, ask
from flutui.app.widgets.view import View, action


class MainScreen(Screen[None], View, inherit_bindings=False):
    HELP = """Everywhere
    Arrows, j and k, Page Up and Page Down, and g and G move through a table. The mouse works on
    tabs, rows, headings, plots and the footer. While you type, use an action's ctrl key. The
    commands (:) hold the rarer actions, which have no key until you give them one."""
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "Bar"
    ESCAPE_TO_MINIMIZE = False
    BINDINGS: ClassVar = [
        action("n", "new_concept", "New concept", "Start again from a disease's name", "new"),
        action("u,ctrl+z", "undo", "Undo", "Take back the last edit", "undo"),
        action("U,ctrl+y", "undo(True)", "Redo", "Make an undone edit again"),
        action("tab", "step(1)", "Next pane", "Move to the next pane", "pane"),
        action("shift+tab", "step(-1)", "Previous pane", "Move to the one before"),
        action("s,ctrl+s", "save", "Save", "Save the study as TOML", "save"),
        action("colon,ctrl+p", "palette", "Commands", "Find any action by name", "more"),
        action("J", "region(1)", "Next region", "Show the next region", "region"),
        action("K", "region(-1)", "Previous region", "Show the one before", "region"),
        action("(", "report(-1)", "Earlier report", "Look back to the report before", "as of"),
        action(")", "report(1)", "Later report", "Step on to the next report date", "as of"),
        action("o", "horizon", "Outlook", "Set how many periods to look ahead"),
        action("p", "pin", "Pin run", "Compare later runs with this one, or stop doing so"),
        action("e", "export", "Export run", "Write every table as CSV, and an HTML report"),
        action("comma", "settings", "Settings", "Edit every setting of the study"),
        action("!", "warnings", "Warnings", "Read all warnings, notes and test results"),
        action("z", "maximise", "Maximise", "Fill the screen with this pane, or restore it"),
        action("escape", "back", "Back", "Restore a pane, return to today, or stop the work"),
        action("ctrl+r", "rerun", "Run again", "Read the files again and refit"),
        *(
            action(entry.key, f"tab({name!r})", f"{entry.title} tab", entry.help)
            for name, entry in TABS.items()
        ),
        action("", "compare('edits')", "Compare edits", "List every run so far"),
        action("", "compare('hybrid')", "Compare thresholds", "Run the paper's Table 3"),
        action("", "compare('concepts')", "Compare concepts", "Run the paper's Table 6"),
        action("", "compare('models')", "Compare models", "Score the models side by side"),
        action("", "model", "Model", "Choose any of the models"),
        action("", "choose_region", "Regions", "Choose a region, or start a study of several"),
        action("", "today", "Today", "Stop looking back, and use every report"),
        action("", "suggest_queries", "Suggest queries", "Propose terms for Google Trends"),
        action("ctrl+o", "open", "Open study", "Open a study file"),
        action("", "save_as", "Save as", "Save the study under another name"),
        action("", "copy_command", "Copy command", "Copy this study's batch command (OSC 52)"),
        action("", "theme", "Theme", "Choose dark, light or the terminal's own colours"),
        action("", "marker", "Plot marker", "Draw in braille, blocks, glyphs or ASCII"),
        action("ctrl+c", "interrupt", "Interrupt", "Stop the running work, or else quit"),
        action("?,f1", "help", "Help", "Explain this pane and its keys", "help"),
        action("q,ctrl+q", "app.quit", "Quit", "Unsaved edits are offered next time", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._body, self._footer = Container(id="tabs"), Footer()
        self._bars = [Header(), Notice(), Scores(), self._footer]
        self._tabs: dict[str, Tab] = {}
        self._showing = ""
        self._has_had_data = False

    @property
    def tab(self) -> Tab:
        return self._tabs[self._showing]

    def compose(self) -> ComposeResult:
        yield from (self._bars[0], self._body, *self._bars[1:])

    async def start(self, offer_recovery: bool) -> None:
        self.store.run()
        study = self.store.study
        is_weekly = study.regions or (study.truth and not study.queries)
        await self.action_tab("this_week" if is_weekly else "explore")
        self.store.jobs.listener = self.redraw
        self.watch(self, "focused", self._footer.redraw)
        self.redraw()
        if offer_recovery:
            actions.offer_drafts(self)

    def redraw(self) -> None:
        if not self.is_attached or not self.app.is_running:
            return
        pipeline = self.pipeline
        if not self._has_had_data and (pipeline.dataset or pipeline.problem):
            self._has_had_data = True
            if pipeline.dataset is None and not pipeline.region:
                self.app.call_later(self.action_tab, "data")
        self.app.set_class(self.marker == "ascii", "-ascii")
        for bar in self._bars:
            bar.under = self.tab
        for view in [self.tab, *self.tab.walk_children(View), *self._bars]:
            view.redraw()

    async def action_tab(self, name: str) -> None:
        self.minimize()
        if self._tabs and name != self._showing:
            self.tab.last_focused = self.focused
            self.set_focus(None)
            self.tab.hidden()
        if name not in self._tabs:
            module = import_module(f"flutui.app.tabs.{name}")
            tab = getattr(module, f"{name.title().replace('_', '')}Tab")(id=name)
            await self._body.mount(tab)
            self._tabs[name] = tab
        self._showing = name
        for other, tab in self._tabs.items():
            tab.display = other == name
        if self.focused is None:
            self.tab.focus_on()
        self.redraw()

    async def action_compare(self, varied: str) -> None:
        await self.action_tab("compare")
        await self.app.run_action(f"vary({varied!r})", self.tab)

    def action_step(self, step: int) -> None:
        stops, maximised = self.tab.stops(), self.maximized
        around = self.focused.siblings if self.focused else []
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
        store = self.store
        if self.maximized:
            self.minimize()
        elif store.replay.day:
            store.return_to_today()
        elif store.jobs.announced and not (store.shows_hint and self._showing == "explore"):
            self.pipeline.cancel()
        else:
            store.before, store.shows_hint = None, False
        self.redraw()

    def action_interrupt(self) -> None:
        if self.store.jobs.announced:
            self.pipeline.cancel()
            self.redraw()
        else:
            self.app.exit()

    def action_rerun(self) -> None:
        for tab in self._tabs.values():
            tab.rerun()
        self.store.run(reread=True)

    def action_undo(self, redo: bool = False) -> None:
        self.store.undo(redo)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "region" or bool(self.pipeline.region)

    def action_region(self, step: int) -> None:
        self.tab.step_region(step)

    def action_report(self, step: int) -> None:
        self.store.step_reports(step)

    def action_today(self) -> None:
        self.store.return_to_today()

    def action_pin(self) -> None:
        store = self.store
        if store.runs.current:
            store.toggle_pin(store.runs.current.study, f"run {store.runs.current.number}")

    def action_settings(self, start: str = "min_r") -> None:
        ask(self, Form("Settings", self.store.study, start=start), self.store.edit)

    def action_warnings(self) -> None:
        title = self.pipeline.region_name or "About this run"
        self.app.push_screen(Reader(title, Content("\n\n").join(self.tab.report())))

    action_new_concept = actions.new_concept
    action_suggest_queries = actions.suggest_queries
    action_model = actions.choose_model
    action_choose_region = actions.choose_region
    action_horizon = actions.choose_horizon
    action_theme = actions.choose_theme
    action_marker = actions.choose_marker
    action_save = actions.save
    action_save_as = actions.save_as
    action_open = actions.open_file
    action_export = actions.export_report
    action_copy_command = actions.copy_command
    action_help = actions.show_help
    action_palette = actions.show_palette
