"""Each action is declared once, and the footer, the palette and the help all read it from there.

A key has one meaning wherever it works. An action's name is its identity in users' preferences,
so a renamed one needs a line in `preferences.RENAMED`.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

_NO_KEY = "no_key_"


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
