"""The terminal at the far end: what it can show, what it need not be sent, and its hanging up."""

import asyncio
import locale
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.control import Control
from rich.segment import Segment
from textual._compositor import CompositorUpdate
from textual.app import App
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

INTERRUPTED = 130
_TO_ASCII = str.maketrans(
    "─│╭╮╰╯┼═║╔╗╚╝┊▁▂▃▄▅▆▇█▏▎▍▌▋▊▉■•○◉·×…→←↑↓▲▼►",
    "-|+++++=|++++:__.-=*##       #*o@.x~><^v^v>",
)


def is_plain() -> bool:
    """Whether the terminal lacks braille and box glyphs, or its locale is not UTF-8."""
    if os.name != "posix":
        return False
    # In UTF-8 mode, Python has put its own locale in place of 'C' or one that is not installed.
    encoding = os.environ.get("LANG") if sys.flags.utf8_mode else None
    is_utf8 = all("utf" in each.lower() for each in (locale.getencoding(), encoding) if each)
    return not is_utf8 or os.environ.get("TERM", "").startswith(("linux", "vt", "dumb"))


class AsciiFilter(LineFilter):
    """Puts an ASCII character in place of each border, bar and mark."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [each._replace(text=each.text.translate(_TO_ASCII)) for each in segments]


class ScreenChanges(CompositorUpdate):
    """Renders only the runs of text in `lines` that the terminal does not show already.

    Textual repaints whole panes, and after a change of focus the whole screen.
    """

    def __init__(self) -> None:
        self.lines: list[Strip] = []
        self._shown: dict[int, tuple[Strip, dict[int, str]]] = {}

    def forget(self) -> None:
        self._shown.clear()

    def render_segments(self, console: Console) -> str:
        return "".join(
            sequence
            for y, line in enumerate(self.lines)
            for sequence in self._line(y, line, console)
        )

    def _line(self, y: int, line: Strip, console: Console) -> Iterator[str]:
        shown_line, shown = self._shown.get(y, (None, {}))
        if line == shown_line:
            return
        runs: dict[int, str] = {}
        x, cursor = 0, None
        for segment in Segment.simplify(each for each in line if each.text):
            runs[x] = Strip([segment]).render(console)
            if runs[x] != shown.get(x):
                yield runs[x] if cursor == x else f"{Control.move_to(x, y)}{runs[x]}"
                cursor = x + segment.cell_length
            x += segment.cell_length
        self._shown[y] = line, runs


def exit_on_signals(app: App[Any]) -> None:
    """Make a signal exit the app, since KeyboardInterrupt can leave Textual's threads running.

    If the screen is stuck, the thread that `flutui.main` starts for signals ends the process.
    """

    def handle(*_: object) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise KeyboardInterrupt from None
        loop.call_soon_threadsafe(lambda: app.exit(return_code=INTERRUPTED))

    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, handle)
