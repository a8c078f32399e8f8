"""What every pane has in common."""

from typing import Any, Protocol, cast

from textual.binding import Binding
from textual.content import Content
from textual.reactive import Reactive
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Static

from core.support.text import printable
from flutui.app.state.pipeline import Pipeline
from flutui.app.state.store import Store
from flutui.app.widgets.keys import keys_of


class _Host(Protocol):
    store: Store
    marker: str


class View(Widget):
    """A widget that is drawn from the store. Its `HELP` is shown while it has the focus."""

    auto_links = Reactive(False)
    """What can be clicked keeps its own colours."""

    @property
    def store(self) -> Store:
        return cast("_Host", self.app).store

    @property
    def pipeline(self) -> Pipeline:
        return self.store.pipeline

    @property
    def marker(self) -> str:
        return cast("_Host", self.app).marker

    def keys_shown(self, binding: Binding) -> dict[str, str]:
        """An action's keys, after any remapping, and how each is shown."""
        shown = {
            each.key: self.app.get_key_display(each).replace("^", "ctrl+")
            for each in keys_of(binding, self.store.preferences.keys)
        }
        return shown | {"enter": "enter"} if "enter" in shown else shown

    def redraw(self) -> None:
        """Called after any change of state, while the widget's tab is showing."""

    def differs(self, topic: str, *inputs: Any) -> bool:
        """Whether `inputs` are not those of the last call on this topic, so that work is due."""
        seen = vars(self).setdefault("_seen", {})
        same, seen[topic] = seen.get(topic) == inputs, inputs
        return not same

    def tell(self, message: str) -> None:
        self.store.say(message)

    def complain(self, message: str) -> None:
        self.store.refuse(message)


class Text(Static, View):
    def show(self, text: Content, layout: bool = True) -> None:
        """Paint only what differs, so that a screen at rest sends nothing."""
        if self.differs("text", text.plain, text.spans):
            self.update(text, layout=layout)


def plain(text: str, style: str = "") -> Content:
    """Text that stays text: no markup in it is read, and no control character is sent."""
    return Content.styled(printable(text), style) if style else Content(printable(text))


def link(text: str, call: str, style: str = "") -> Content:
    """Text that runs an action when it is clicked."""
    return plain(text, style).stylize(Style.from_meta({"@click": call}))
