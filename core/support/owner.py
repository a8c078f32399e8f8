"""Telling whether two runs are of the same study, though its downloads and settings change."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# What differs between one week's download and the next: a date, a week, a browser's ' (2)'.
_EDITION = re.compile(
    r"\d{8,}|(19|20)\d\d[-_.]?w?\d\d?([-_.:t]?\d\d)*|\d\d?[-_.]\d\d?[-_.](19|20)\d\d"
    r"|w(ee)?k[-_ ]?\d\d?| ?\(\d+\)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Owner:
    """The work that a file is written for."""

    job: str
    subject: str = ""
    """The settings that say which series or place it is about."""
    inputs: tuple[tuple[Path, ...], ...] = ()
    """By role, such as the queries and the truth."""
    study_file: Path | None = None
    """Given only when the subject is the file's own."""

    def record(self, folder: Path) -> dict[str, Any]:
        """With paths relative to `folder`, so that a project can move."""

        def relative(paths: Iterable[Path | None]) -> list[str]:
            return [os.path.relpath(_absolute(path), folder) for path in paths if path]

        return {
            "job": self.job,
            "subject": self.subject,
            "inputs": [relative(group) for group in self.inputs],
            "study_file": relative([self.study_file]),
        }

    def matches(self, earlier: dict[str, Any], folder: Path) -> bool:
        """The same study file, or else the same subject and a file in common in every role."""
        now = self.record(folder)
        if now["job"] != earlier["job"]:
            return False
        if now["study_file"] and earlier["study_file"]:
            return _overlap(earlier["study_file"], now["study_file"], folder)
        roles = zip(earlier["inputs"], now["inputs"], strict=False)
        same_inputs = all(_overlap(*role, folder) for role in roles)
        return same_inputs and now["subject"] == earlier["subject"]


def _overlap(earlier: list[str], now: list[str], folder: Path) -> bool:
    """A file that is gone has moved, if one of its name is in use now."""
    gone = (Path(path).name for path in earlier if not (folder / path).exists())
    moved = _undated(gone) & _undated(Path(path).name for path in now)
    return earlier == now or bool(moved or _undated(earlier) & _undated(now))


def _undated(paths: Iterable[str]) -> set[str]:
    return {_EDITION.sub("", path) for path in paths}


def _absolute(path: Path) -> Path:
    """A last part that is a link stays: 'latest.csv' is one input, wherever it points."""
    return path.parent.resolve() / path.name
