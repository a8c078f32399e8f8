"""What the reader tells the user: the facts of a reading, and the wording that messages share."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from core.support.errors import InputError

NOTE = "note"
"""The label of a fact that every run shows with its result: routine, but worth knowing."""


class Unrelated(InputError):
    """A file holds none of the series wanted. Among others in a folder, it is passed over."""


class Blank(Unrelated):
    """It holds nothing at all, as after a download that failed."""


class Misfit(InputError):
    """Some rows do not fit the rest. They are mistyped, or else belong to another table."""

    def __init__(self, fact: str, remedy: str) -> None:
        super().__init__(fact)
        self.remedy = remedy


@dataclass
class Notes:
    facts: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, label: str, fact: str) -> None:
        self.facts.append((label, fact))

    def warn(self, label: str, sentence: str) -> None:
        """A fact that the user should act on."""
        self.add(label, sentence)
        self.warnings.append(sentence)

    def pass_over(self, error: Unrelated) -> None:
        if isinstance(error, Blank):
            self.warn("dropped", f"Passed over {error}")
        else:
            self.add(NOTE, f"Passed over {error}")


@contextmanager
def about(file: object) -> Iterator[None]:
    """Start any message raised inside with the file's name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from error


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def typed(option: str, value: str) -> str:
    """An option as it would be typed in a shell."""
    return f"{option} {shlex.quote(value)}"
