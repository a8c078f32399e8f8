"""A form for any `Settings`, made from what its fields declare."""

import csv
from collections.abc import Iterable
from dataclasses import Field as Declared
from dataclasses import fields
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Label, Static

from core.support.errors import InputError
from core.support.settings import Settings, flag
from flutui.app.dialogs.pickers import Dialog
from flutui.app.widgets.view import Field, plain

_YES, _NO = ("yes", "y", "true", "on"), ("no", "n", "false", "off")
SettingsT = TypeVar("SettingsT", bound=Settings)


class Form(Dialog[SettingsT], Generic[SettingsT]):
    """Answers with the changed settings. `only` limits it to the fields of one base class."""

    BINDINGS: ClassVar = [Binding("enter", "apply")]
    HINT = "↑ ↓ move   empty is the default   enter apply   esc cancel"

    def __init__(
        self, title: str, settings: SettingsT, only: type[Settings] | None = None, start: str = ""
    ) -> None:
        super().__init__(title)
        self._settings, self._start = settings, start
        self._declared = {each.name: each for each in _declared(only or type(settings))}
        self._fields = {
            name: Field(
                value=setting_text(getattr(settings, name)),
                placeholder=declared.metadata["metavar"],
                name=name,
            )
            for name, declared in self._declared.items()
        }
        self._first_texts = {name: field.value for name, field in self._fields.items()}
        self._note = Static(classes="note")

    def parts(self) -> Iterable[Widget]:
        rows = (Horizontal(Label(name.replace("_", "-")), f) for name, f in self._fields.items())
        return _Rows(*rows), self._note

    def first_focus(self) -> Widget | None:
        return self._fields.get(self._start)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.name in self._declared:
            self._note.update(plain(self._declared[event.widget.name].metadata["help"]))

    def action_apply(self) -> None:
        changes = {
            name: _setting_value(self._declared[name], field.value)
            for name, field in self._fields.items()
            if field.value != self._first_texts[name]
        }
        if "concept" in changes:
            changes = {"positive": None, "negative": None} | changes
        try:
            self.answer(self._settings.changed(**changes))
        except InputError as error:
            self._note.update(plain(f"Error: {error}", "$text-error"))


def _declared(kind: type[Settings]) -> list[Declared[Any]]:
    """A class's own settings come before those that it inherits, which are edited less often."""
    names = [name for each in kind.__mro__ for name in vars(each).get("__annotations__", ())]
    return sorted(fields(kind), key=lambda declared: names.index(declared.name))


class _Rows(VerticalScroll, can_focus=False, inherit_bindings=False):
    BINDINGS: ClassVar = [Binding("up", "app.focus_previous"), Binding("down", "app.focus_next")]


def setting_text(value: Any) -> str:
    """A setting as it is typed: a list has commas, and quotes around an item that holds one."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        items = map(setting_text, value)
        return ", ".join(_quoted(item) if set(item) & set(',"') else item for item in items)
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _setting_value(declared: Declared[Any], text: str) -> Any:
    """What `Settings` can parse, from typed text. No text stands for the default."""
    text, about = text.strip(), declared.metadata
    if not text:
        return declared.default
    if about["parse"] is flag:
        return text.lower() in _YES if text.lower() in _YES + _NO else text
    if about["repeats"] or about["positional"]:
        items = next(csv.reader([text], skipinitialspace=True))
        return [item.strip() for item in items if item.strip()]
    return text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
