"""Remembering the last few results of a stage, and noticing when its input files have changed."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from operator import attrgetter
from pathlib import Path
from typing import Generic, TypeVar

from cachetools import LRUCache, cachedmethod

from core.support.cache import file_stamp

Value = TypeVar("Value")

_seen: ContextVar[dict[Hashable, Hashable]] = ContextVar("seen")


class Memo(Generic[Value]):
    """Safe across threads: a second caller for the same key waits, and shares the work."""

    def __init__(self, size: int, items: Iterable[tuple[Hashable, Value]] = ()) -> None:
        self._kept, self._lock = LRUCache[Hashable, Value](size), threading.Condition()
        self._kept.update(items)

    def __call__(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """The value for a key. `build` is called only if it must be."""
        value: Value = self._get(key, build)
        return value

    @cachedmethod(attrgetter("_kept"), lambda self, key, build: key, condition=attrgetter("_lock"))
    def _get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        return build()

    def items(self) -> list[tuple[Hashable, Value]]:
        with self._lock:
            return list(self._kept.items())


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
