"""A box over the main screen, and the simplest one: text to read."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from flutui.app.widgets.view import plain

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    """Escape, or a click outside, closes it with no answer."""

    BINDINGS: ClassVar = [Binding("escape,ctrl+c", "close"), Binding("ctrl+q", "app.quit")]
    HINT = "esc close"

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = Vertical(classes="dialog")
        self.box.border_title, self.box.border_subtitle = plain(title), self.HINT

    def parts(self) -> Iterable[Widget]:
        return ()

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.parts()

    def first_focus(self) -> Widget | None:
        return None

    def on_mount(self) -> None:
        # At once, so that keys typed ahead have somewhere to go. A closing app has nowhere.
        self.set_focus(self.first_focus() or next(iter(self.focus_chain), None))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()

    def answer(self, value: T | None) -> None:
        if self.app.screen is self:
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)


class Reader(Dialog[None]):
    BINDINGS: ClassVar = [Binding("enter,q,question_mark,exclamation_mark,f1", "close")]
    HINT = "↑ ↓ scroll   esc close"

    def __init__(self, title: str, *texts: Content | Widget) -> None:
        super().__init__(title)
        self._texts = [each if isinstance(each, Widget) else Static(each) for each in texts]

    def parts(self) -> Iterable[Widget]:
        yield VerticalScroll(*self._texts)
