"""What every pane has in common: the store, text that stays text, and its actions.

Each action is declared once, and the footer, the palette and the help all read it from there. A key
has one meaning wherever it works. An action's name is its identity in users' preferences, so a
renamed one needs a line in `preferences.RENAMED`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Protocol, cast

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.reactive import Reactive
from textual.screen import Screen
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Input, Static

from core.support.text import printable
from flutui.app.state.pipeline import Pipeline
from flutui.app.state.store import Store

CHOSEN = "reverse $primary"
"""The style of the one chosen among several items."""
_NO_KEY = "no_key_"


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


class Field(Input):
    """It reports each change at once, and leaves Enter to the pane around it."""

    def __init__(
        self, typed: Callable[[str], object] = lambda text: None, value: str = "", **options: Any
    ) -> None:
        self._typed: Callable[[str], object] = lambda text: None
        super().__init__(printable(value), compact=True, **options)
        self.cursor_blink = False
        self._typed = typed

    def watch_value(self, value: str) -> None:
        if value != printable(value):
            self.value = printable(value)
        elif self.is_mounted:
            self._typed(value)

    def fill(self, value: str) -> None:
        self.value = printable(value)
        self.cursor_position = len(self.value)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Enter and the keys that move up and down are for the pane around it."""
        return action not in ("submit", "scroll_up", "scroll_down", "page_up", "page_down")


def plain(text: str, style: str = "") -> Content:
    """Text that stays text: no markup in it is read, and no control character is sent."""
    return Content.styled(printable(text), style) if style else Content(printable(text))


def link(text: str, call: str, style: str = "") -> Content:
    """Text that runs an action when it is clicked."""
    return plain(text, style).stylize(Style.from_meta({"@click": call}))


def action(keys: str, call: str, name: str, help: str, footer: str = "") -> Binding:
    """With no `keys`, it is run from the palette. Those with one `footer` text share its place."""
    group = Binding.Group(footer) if footer else None
    identity = name.lower().replace(" ", "_")
    return Binding(keys or _NO_KEY + identity, call, name, tooltip=help, id=identity, group=group)


def actions_at(screen: Screen) -> Iterator[tuple[DOMNode, Binding]]:
    """The actions of the focused widget and of all around it. An inner one hides its namesakes."""
    seen = set()
    for node in screen.focused.ancestors_with_self if screen.focused else [screen]:
        for kind in type(node).__mro__:
            declared = vars(kind).get("BINDINGS", ()) if "flutui." in kind.__module__ else ()
            for binding in declared:
                if isinstance(binding, Binding) and binding.id and binding.id not in seen:
                    seen.add(binding.id)
                    yield node, binding


def keys_of(binding: Binding, remapped: Mapping[str, str]) -> list[Binding]:
    """A binding for each of an action's keys, after any remapping."""
    return _each_key(remapped.get(str(binding.id), binding.key))


@cache
def _each_key(keys: str) -> list[Binding]:
    each_key = Binding.make_bindings([Binding(keys, "")])
    return [each for each in each_key if not each.key.startswith(_NO_KEY)]


def action_for(screen: Screen, key: str, remapped: Mapping[str, str]) -> tuple[DOMNode, str] | None:
    """Where a key's action runs, and its call. The user's own keys come before any default."""
    for node, binding in actions_at(screen):
        if binding.id in remapped and key in (each.key for each in keys_of(binding, remapped)):
            return node, binding.action
    active = screen.active_bindings.get(key)
    return (active.node, active.binding.action) if active else None


def fitted(parts: Iterable[Content], width: int, gap: int = 2) -> Content:
    """Join those of the parts that there is room for, giving priority to the first."""
    shown = Content()
    for part in filter(None, parts):
        longer = shown + part.pad_left(gap) if shown else part
        if longer.cell_length <= width:
            shown = longer
    return shown
