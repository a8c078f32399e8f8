"""Places to type in. They report each change at once, and leave Enter to the pane around them."""

import csv
from collections.abc import Callable
from dataclasses import Field as Declared
from typing import Any

from textual.widgets import Input

from core.support.settings import flag
from core.support.text import printable

_YES, _NO = ("yes", "y", "true", "on"), ("no", "n", "false", "off")


class Field(Input):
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


def setting_text(value: Any) -> str:
    """A setting as it is typed: a list has commas, and quotes around an item that holds one."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        items = map(setting_text, value)
        return ", ".join(_quoted(item) if set(item) & set(',"') else item for item in items)
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def setting_value(declared: Declared[Any], text: str) -> Any:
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
