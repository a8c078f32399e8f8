"""Noticing that input files have changed, so that a long-lived engine reads them again."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from core.support.cache import file_stamp

_seen: ContextVar[dict[Hashable, Hashable]] = ContextVar("seen")


def stamps(*paths: Path | str | None) -> Hashable:
    """Changes when one of these files does, or one in these folders."""
    seen = _seen.get({})
    if paths not in seen:
        found: list[Hashable] = []
        for path in map(Path, filter(None, paths)):
            with suppress(OSError):
                files = sorted(path.rglob("*")) if path.is_dir() else [path]
                found.append(path.parent.resolve())
                found += (file_stamp(file.stat()) for file in files)
        # Unlike a tuple, a frozen set works out its hash only once.
        seen[paths] = frozenset(enumerate(found))
    return seen[paths]


@contextmanager
def looking_once() -> Iterator[None]:
    """For one job over many regions, each of which would otherwise look at every region's file."""
    token = _seen.set(_seen.get({}))
    try:
        yield
    finally:
        _seen.reset(token)
