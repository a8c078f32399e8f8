"""The files behind the paths that a user gives, and what is known of each before it is opened."""

import datetime as dt
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from itertools import takewhile
from pathlib import Path, PurePath

from core.data.files.sources import TABLE_SUFFIXES, checked_size, table_files
from core.data.notes import about
from core.data.settings import DataSettings
from core.support.cache import file_digest
from core.support.errors import InputError

DATE_IN_NAME = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-_.]\d\d[-_.]\d\d|\d{4}|[-_]?[Ww]\d\d|\d\d)"
    r"|\d\d?[-.]\d\d?[-.](?:19|20)\d\d)(?:[-T_](?:\d{6}|\d{4})(?![-_.]\d\d\b))?(?!\d)"
)
"""2025-01-31, 20250131, 2025-W05, 202505 or 31.01.2025, with any time of day after it."""
_DEEPEST = 2
"""A folder for each date inside one for each region, or the other way round."""


@dataclass(frozen=True)
class File:
    path: Path
    title: str
    """Its name without suffixes, after those of the folders that tell it from the others."""
    saved: dt.date
    """The day it was last written. It was downloaded no later, but perhaps much earlier."""
    is_named: bool
    """Whether the user named this very file, and not just its folder."""
    is_aside: bool
    """Whether it lies in a subfolder that is not named after a date."""


def files_in(paths: Sequence[Path], by_region: bool = False) -> list[File]:
    """List each file once. Subfolders count if they are dated, and all of them if `by_region`."""
    parents = [_whole(path).parent.parts for path in paths]
    above = len(list(takewhile(lambda names: len({*names}) == 1, zip(*parents, strict=False))))
    files: dict[Path, File] = {}
    for given in paths:
        with about(given):
            found = _tables_under(given, by_region, _DEEPEST) if given.is_dir() else []
        for path in found or table_files([given]):
            title = title_of(PurePath(*_whole(path).parts[above:]))
            is_aside = not all(map(DATE_IN_NAME.search, path.relative_to(given).parts[:-1]))
            saved = dt.date.fromtimestamp(path.stat().st_mtime)
            files.setdefault(path.resolve(), File(path, title, saved, path in paths, is_aside))
    return list(files.values())


def query_files(settings: DataSettings, by_region: bool = False) -> list[File]:
    """The query files, less those of the truth or a signal that merely lie in a folder of them."""
    files = files_in(settings.queries, by_region)
    others = [*settings.signal, *filter(None, [settings.truth, settings.population])]
    taken = {file.path.resolve() for file in files_in(others, by_region)}
    return [file for file in files if file.is_named or file.path.resolve() not in taken] or files


def truth_files(settings: DataSettings, by_region: bool = False) -> list[File]:
    return files_in([settings.truth], by_region) if settings.truth else []


def input_files(settings: DataSettings, by_region: bool = False) -> list[File]:
    """All that a study reads."""
    others = [*settings.signal, *filter(None, [settings.population])]
    main = query_files(settings, by_region) + truth_files(settings, by_region)
    return main + [file for path in others for file in files_in([path], by_region=True)]


def title_of(path: PurePath) -> str:
    while path.suffix.lower() in TABLE_SUFFIXES:
        path = path.with_suffix("")
    return path.as_posix()


def undated(title: str) -> str:
    """A title without what changes from one download to the next: a date, or a browser's '(1)'."""
    return re.sub(r"\(\d+\)", "", DATE_IN_NAME.sub("", title))


def fingerprints(files: Sequence[File]) -> list[tuple[object, ...]]:
    """All that the reading of these files depends on, as a key for the cache."""
    for file in files:
        with about(file.path):
            checked_size(file.path)
    return [(*astuple(file), file_digest(file.path)) for file in files]


def _whole(path: Path) -> Path:
    """Links are not followed, since it is their own names that say the date or the region."""
    return Path(os.path.normpath(path.absolute()))


def _tables_under(folder: Path, by_region: bool, depth: int) -> list[Path]:
    found = []
    with suppress(InputError):  # Its tables may all be further down.
        found = table_files([folder])
    for inner in sorted(folder.iterdir()) if depth else ():
        is_wanted = (by_region or DATE_IN_NAME.search(inner.name)) and inner.name[0] not in "._"
        if is_wanted and inner.is_dir():
            found += _tables_under(inner, by_region, depth - 1)
    return found
