"""The app: it paints a first frame, then imports NumPy and the engine and opens the main screen."""

import asyncio
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.console import RenderableType
from textual import events
from textual.app import App, ComposeResult
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from core.study.settings import Study
from core.support.text import printable
from flutui.app.state.document import Document
from flutui.app.state.jobs import Jobs
from flutui.app.state.preferences import MARKER_NAMES, THEMES, Preferences
from flutui.app.terminal import INTERRUPTED, AsciiFilter, ScreenChanges, exit_on_signals, is_plain
from flutui.options import batch_command

if TYPE_CHECKING:
    from flutui.app.state.store import Store

_CATCH_UP_SECONDS = 5
_PROGRESS_SECONDS = 0.1


class Workbench(App[None], inherit_bindings=False):
    TITLE = "flutui"
    CSS_PATH = "workbench.tcss"
    BINDINGS: ClassVar = [("ctrl+q", "quit", "Quit")]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]  # noqa: RUF012
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    store: "Store"

    def __init__(self, study: Study, path: Path | None = None, recovers: bool = False) -> None:
        self.preferences, self._is_plain = Preferences.load(), is_plain()
        self._to_ascii, self._changes = AsciiFilter(), ScreenChanges()
        super().__init__()
        self.document = Document(study, path)
        self.jobs = Jobs(self)
        self.animation_level = "none"
        self._offer_recovery = recovers
        for theme in THEMES:
            self.register_theme(theme)
        known = self.preferences.theme in self.available_themes
        self.theme = self.preferences.theme if known else THEMES[0].name

    @property
    def marker(self) -> str:
        """How plots are drawn. With 'ascii', so is everything else."""
        if self.preferences.marker in MARKER_NAMES:
            return self.preferences.marker
        return "ascii" if self._is_plain else "glyphs" if self.no_color else "braille"

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [*filters, self._to_ascii] if self.marker == "ascii" else filters

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if renderable is not None and not self.is_headless:
            self._changes.lines = screen._compositor.render_strips()
            renderable = self._changes  # type: ignore[assignment]
        super()._display(screen, renderable)

    def compose(self) -> ComposeResult:
        yield Static(f" flutui  {self.document.title}", id="first-header", markup=False)
        yield Static("Starting…", id="first-frame")

    def on_mount(self) -> None:
        self.set_interval(_PROGRESS_SECONDS, self.jobs.show_progress)
        self.set_keymap(self.preferences.keys)
        self.call_after_refresh(self.call_later, self._open)

    async def _open(self) -> None:
        if hasattr(self, "store"):
            return
        from flutui.app.screen import MainScreen
        from flutui.app.state.store import Store

        self.store = Store(self.document, self.jobs, self.preferences)
        screen = MainScreen()
        await self.push_screen(screen)
        await screen.start(self._offer_recovery)

    async def on_event(self, event: events.Event) -> None:
        """Finish each key before the next one.

        Over a slow link keys arrive in bursts. Textual would send a whole burst to the widget that
        has the focus at its start, so that the letters of '/flu' would run as commands.
        """
        if isinstance(event, events.Resize):
            self._changes.forget()
        if isinstance(event, events.Key) and not event.is_forwarded:
            await self._open()
            from flutui.app.widgets.view import action_for

            if not self.screen.is_mounted:
                await _caught_up(self.screen)
            if self.focused:
                await _caught_up(self.focused)
            self.app_focus = True
            self.store.say()
            typed = self.focused and self.focused.check_consume_key(event.key, event.character)
            bound = None if typed else action_for(self.screen, event.key, self.preferences.keys)
            if bound and await self.run_action(bound[1], bound[0]):
                return
        await super().on_event(event)

    def on_unmount(self) -> None:
        self.jobs.cancel(*self.jobs.running)
        self.document.close()


async def _caught_up(widget: Widget) -> None:
    """Wait until a widget has handled all that it has been sent, or is gone."""
    done = asyncio.Event()
    if widget.call_later(done.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), _CATCH_UP_SECONDS)


def run_app(study: Study, path: Path | None) -> None:
    # Collections are more frequent than in a command, so that none holds up the screen for long.
    gc.set_threshold(20_000)
    app = Workbench(study, path, recovers=True)
    status = INTERRUPTED
    exit_on_signals(app)
    try:
        app.run()
        status = app.return_code or 0
        if status == INTERRUPTED:
            raise KeyboardInterrupt
        if app.document.draft_problem:
            command = printable(batch_command(app.document.study))
            print(f"flutui: your edits could not be kept. They were: {command}", file=sys.stderr)
        elif app.document.unsaved:
            print("flutui: your unsaved edits are kept for the next start.", file=sys.stderr)
    finally:
        if not app.jobs.wind_down():
            # A fit inside a library call cannot be stopped, and nothing that it holds is needed.
            os._exit(status)
    if status:
        sys.exit(status)
