"""Each action is declared once, and the footer, the palette and the help all read it from there."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen

from flutui.app.widgets.view import View, link


def action(keys: str, call: str, name: str, help: str, footer: str = "") -> Binding:
    """Neighbours with the same `footer` text share one place in the footer."""
    group = Binding.Group(footer) if footer else None
    identity = name.lower().replace(" ", "_")
    return Binding(keys, call, name, bool(footer), tooltip=help, id=identity, group=group)


def actions_at(screen: Screen) -> Iterator[tuple[DOMNode, Binding]]:
    """The actions of the focused widget and of all around it, innermost first."""
    for node in screen.focused.ancestors_with_self if screen.focused else [screen]:
        for kind in type(node).__mro__:
            if kind.__module__.startswith("flutui."):
                for binding in vars(kind).get("BINDINGS", ()):
                    if isinstance(binding, Binding) and binding.id:
                        yield node, binding


def keys_of(view: View, binding: Binding) -> dict[str, str]:
    """An action's keys, after any remapping, and how each is shown."""
    keys = view.store.preferences.keys.get(str(binding.id), binding.key)
    named = Binding.make_bindings([Binding(keys, binding.action)])
    return {each.key: view.app.get_key_display(each).replace("^", "ctrl+") for each in named}


def key_link(view: View, identity: str, label: str) -> Content:
    """The key of one of the screen's own actions, and a label. Both can be clicked."""
    binding = next(each for _, each in actions_at(view.screen) if each.id == identity)
    key, call = next(iter(keys_of(view, binding).values())), f"screen.{binding.action}"
    return link(key, call, "bold") + link(f" {label}", call)
