"""Boxes over the main screen: text to read, a row or a path to choose, or a form of settings."""

import csv
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field as Declared
from dataclasses import fields
from inspect import isawaitable
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Label, Static

from core.support.errors import FlutuiError, InputError
from core.support.settings import Settings, flag
from core.support.text import printable
from flutui.app.widgets.table import Column, Sheet, SheetView
from flutui.app.widgets.view import Field, View, plain

T = TypeVar("T")
_YES, _NO = ("yes", "y", "true", "on"), ("no", "n", "false", "off")
SettingsT = TypeVar("SettingsT", bound=Settings)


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


class ListDialog(Dialog[Any]):
    """A line to type in, over a list."""

    BINDINGS: ClassVar = [
        Binding("up,shift+tab", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
        Binding("enter", "choose"),
    ]

    def __init__(self, title: str, note: str = "", value: str = "", prompt: str = "") -> None:
        super().__init__(title)
        self.note = Static(plain(note), classes="note")
        self.note.display = bool(note)
        self.field = Field(self.typed, value, placeholder=prompt)
        self.grid = SheetView(self.action_choose)
        self.grid.can_focus = False

    def parts(self) -> Iterable[Widget]:
        return self.note, self.field, self.grid

    def typed(self, text: str) -> None:
        """Called with each change of the typed text."""

    def action_choose(self) -> None:
        self.answer(self.field.value.strip())

    def action_move(self, step: int) -> None:
        self.grid.action_move(step)


class Picker(ListDialog):
    """Answers with the number of a row."""

    BINDINGS: ClassVar = [Binding("tab", "move(1)")]
    HINT = "↑ ↓ choose   enter accept   esc cancel"

    def __init__(self, title: str, sheet: Sheet, note: str = "", start: int = 0) -> None:
        super().__init__(title, note, prompt="type to filter")
        self._sheet, self._start = sheet, start
        self.grid.styles.height = max(1, len(sheet)) + 1

    def on_mount(self) -> None:
        self.grid.show(self._sheet)
        self.grid.move_to(self._start)

    def typed(self, text: str) -> None:
        self.grid.arrangement.search = text
        self.grid.rearrange()
        # The shortest name that starts with the text is more likely meant than one that holds it.
        names = self._sheet.columns[0].values
        shown = (str(names[row]).split(":")[0].casefold() for row in self.grid.rows)
        begun = [
            (len(name), at) for at, name in enumerate(shown) if name.startswith(text.casefold())
        ]
        if text and begun:
            self.grid.move_to(min(begun)[1])

    def action_choose(self) -> None:
        if self.grid.row is not None:
            self.answer(self.grid.row)


class Prompt(ListDialog):
    """Answers with the typed text."""

    HINT = "enter accept   esc cancel"

    def parts(self) -> Iterable[Widget]:
        return self.note, self.field


class PathPicker(ListDialog):
    """Answers with a path. The list holds the typed path, then those that begin with it."""

    BINDINGS: ClassVar = [Binding("tab", "complete")]
    HINT = "tab complete   ↑ ↓ choose   enter accept   esc cancel"

    def __init__(self, title: str, value: str, folders: bool = False, suffix: str = "") -> None:
        super().__init__(title, value=value, prompt="type a path")
        self._folders, self._suffix = folders, suffix
        self._paths: list[str] = []

    def on_mount(self) -> None:
        self.typed(self.field.value)

    def typed(self, text: str) -> None:
        folder, start = os.path.split(text)
        names = ["../"] if not start else []
        with suppress(OSError, ValueError), os.scandir(_expanded(folder)) as entries:
            for entry in entries:
                name, hidden = entry.name, entry.name.startswith(".") and not start
                if name.lower().startswith(start.lower()) and not hidden:
                    if entry.is_dir():
                        names.append(name + "/")
                    elif name.lower().endswith(self._suffix):
                        names.append(name)
        names.sort(key=lambda name: (not name.endswith("/"), name.lower()))
        self._paths = [text, *(text[: len(text) - len(start)] + name for name in names)]
        heading = printable(f"in {_expanded(folder).absolute()}")
        self.grid.show(Sheet([Column(heading, [text or ".", *names])]), follow=False)
        self.grid.move_to(0)

    def action_complete(self) -> None:
        matches = [self._paths[self.grid.row]] if self.grid.row else self._paths[1:]
        common = os.path.commonprefix(matches)  # noqa: RUF071
        if len(common) >= len(self.field.value) and common != self.field.value:
            self.field.fill(common)
        else:
            self.action_move(1)

    def action_choose(self) -> None:
        text = self._paths[self.grid.row or 0]
        path = _expanded(text.strip())
        if not os.path.isdir(path) or (self._folders and not self.grid.row):  # noqa: PTH112
            self.answer(path)
        elif text:
            self.field.fill(text.rstrip("/") + "/")


def ask(view: View, dialog: Dialog[Any], then: Callable[[Any], Any]) -> None:
    """Show a dialog, and go on only if it is answered. What `then` refuses is shown as an error."""

    async def answered(answer: Any) -> None:
        try:
            if answer is not None and isawaitable(outcome := then(answer)):
                await outcome
        except FlutuiError as error:
            view.complain(str(error))

    view.app.push_screen(dialog, answered)


def choose(view: View, title: str, note: str, options: Mapping[str, Callable[[], object]]) -> None:
    """Ask what to do. The first option is the one that Enter takes, so make it the safe one."""
    calls: Sequence[Callable[[], object]] = list(options.values())
    picker = Picker(title, Sheet.of([""], zip(options)), note)
    ask(view, picker, lambda row: calls[row]())


def confirm(view: View, question: str, verb: str, then: Callable[[], object]) -> None:
    choose(view, "Are you sure?", question, {"No, cancel": lambda: None, f"Yes, {verb}": then})


def ask_target(view: View, title: str, name: str, then: Callable[[Path], object]) -> None:
    """Ask for a file to write. It is never an input, and replaces another only on a yes."""
    suffix = Path(name).suffix

    def check(path: Path) -> None:
        path = path if path.suffix.lower() == suffix else Path(f"{path}{suffix}")
        inputs = [os.path.realpath(file) for file in view.store.study.files()]
        if {os.path.realpath(path), os.path.realpath(path.parent)} & set(inputs):
            view.complain(f"Writing {path} would change the study's input. Name another file.")
        elif os.path.lexists(path):
            confirm(view, f"{path} exists. Replace it?", "replace it", lambda: then(path))
        else:
            then(path)

    ask(view, PathPicker(title, name, suffix=suffix), check)


def _expanded(text: str) -> Path:
    # Path.expanduser raises for a half-typed user name.
    return Path(os.path.expanduser(text))  # noqa: PTH111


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
