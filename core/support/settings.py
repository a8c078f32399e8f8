"""Declaring a setting once for the command line, the study file, the app and Python.

A parser takes typed text, a TOML value or its own earlier output, and raises `ValueError` with
what it expected. This module and those that declare settings stay free of slow imports.
"""

import datetime as dt
import difflib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, TypeVar

from core.support.errors import InputError

Parser = Callable[[Any], Any]
SettingsT = TypeVar("SettingsT", bound="Settings")


def setting(
    default: Any,
    parse: Parser,
    help: str,
    metavar: str = "",
    *,
    repeats: bool = False,
    positional: bool = False,
    compare: bool = True,
) -> Any:
    """A field of a `Settings` class. One whose parser is `flag` is a switch.

    Without `compare` it is only a record: settings that differ in nothing else are equal.
    """
    about: dict[str, Any] = {"parse": parse, "help": help, "metavar": metavar}
    about |= {"repeats": repeats, "positional": positional}
    return field(default=default, compare=compare, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Frozen, hashable settings whose values are parsed and checked on construction."""

    def __post_init__(self) -> None:
        vars(self).update({name: self._parsed(name, value) for name, value in vars(self).items()})

    def _parsed(self, name: str, value: Any) -> Any:
        declared = self.__dataclass_fields__[name]
        if value is None and declared.default is None:
            return None
        try:
            return declared.metadata["parse"](value)
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(f"{option_name(name)} {str(value)!r}: {error}.") from error

    def changed(self, **changes: Any) -> Self:
        """Only the changes are parsed, since a study of many regions makes many copies."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        copy = self.part(type(self))
        vars(copy).update({name: self._parsed(name, value) for name, value in changes.items()})
        return copy

    def part(self, kind: type[SettingsT]) -> SettingsT:
        """Only the settings that the base class `kind` declares."""
        part, values = object.__new__(kind), vars(self)
        vars(part).update({name: values[name] for name in kind.__dataclass_fields__})
        return part

    def without(self, kind: "type[Settings]") -> Self:
        """With the settings that the base class `kind` declares at their defaults."""
        return self.changed(**{each.name: each.default for each in fields(kind)})

    def absolute(self, folder: Path = Path()) -> Self:
        """With every path made absolute, taking relative ones from `folder`."""

        def anchor(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(anchor, value))
            if isinstance(value, Path):
                return (folder / value).parent.resolve() / value.name
            return value

        return self.changed(**{name: anchor(value) for name, value in self.chosen().items()})

    def chosen(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def suggestion(word: str, known: Iterable[str]) -> str:
    """' Did you mean …?' for the nearest known word, or nothing."""
    by_lower = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Path):
        raise ValueError("expected text")
    return str(value).strip()


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def path(value: Any) -> Path:
    if not isinstance(value, str | Path) or not str(value).strip() or "\0" in str(value):
        raise ValueError("expected the path of a file")
    return Path(value).expanduser()


def many(parse: Parser) -> Parser:
    """One value or a list of them, as a tuple."""

    def parse_many(value: Any) -> tuple[Any, ...]:
        return tuple(map(parse, value if isinstance(value, list | tuple) else [value]))

    return parse_many


def phrases(value: Any) -> tuple[str, ...]:
    """A list, or text separated by commas, without blanks and repeats."""
    parts = re.split(r"[,;\n，、]", value) if isinstance(value, str) else many(text)(value)
    return tuple(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))


def choice(*names: str) -> Parser:
    def parse_choice(value: Any) -> str:
        name = text(value).lower().replace("_", "-")
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f" (did you mean {close[0]!r}?)" if close else ""
            raise ValueError(f"expected one of {', '.join(names)}{hint}")
        return name

    return parse_choice


def number(low: float = -math.inf, high: float = math.inf, *words: str) -> Parser:
    """A finite number from `low` to `high`, or one of `words`."""
    span = f" from {low:g} to {high:g}" if math.isfinite(low) and math.isfinite(high) else ""
    expected = "expected " + " or ".join([f"a number{span}", *words])

    def parse_number(value: Any) -> float | str:
        typed = str(value).strip().lower()
        if typed in words:
            return typed
        try:
            parsed = float(typed.replace(",", "."))
        except ValueError:
            raise ValueError(expected) from None
        if not (math.isfinite(parsed) and low <= parsed <= high):
            raise ValueError(expected)
        return parsed

    return parse_number


def whole(low: int, *words: str) -> Parser:
    """A whole number of at least `low`, or one of `words`."""

    def parse_whole(value: Any) -> int | str:
        typed = str(value).strip().lower()
        if typed in words:
            return typed
        if not re.fullmatch(r"\d{1,15}", typed) or int(typed) < low:
            raise ValueError(" or ".join([f"expected a whole number of at least {low}", *words]))
        return int(typed)

    return parse_whole


def date(value: Any) -> dt.date:
    if isinstance(value, dt.date):
        return dt.date(value.year, value.month, value.day)
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(value).strip())
    if not parts:
        raise ValueError("expected a date as YYYY-MM-DD")
    return dt.date(int(parts[1]), int(parts[2]), int(parts[3]))


def month_day(value: Any) -> str:
    parts = re.fullmatch(r"(\d\d?)[-/](\d\d?)", str(value).strip())
    try:
        return f"{date(f'2001-{parts[1]}-{parts[2]}' if parts else ''):%m-%d}"
    except ValueError:
        raise ValueError("expected a month and a day as MM-DD, such as 08-01") from None
