"""Remembering the last few results of a stage."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Safe across threads: a second caller for the same key waits, and shares the work."""

    def __init__(self, size: int, items: Iterable[tuple[Hashable, Value]] = ()) -> None:
        self._kept, self._lock = LRUCache[Hashable, Value](size), threading.Condition()
        self._kept.update(items)
        remembering = cached(self._kept, lambda key, build: key, condition=self._lock)
        self._get = remembering(lambda key, build: build())

    def __call__(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """The value for a key. `build` is called only if it must be."""
        value: Value = self._get(key, build)
        return value

    def items(self) -> list[tuple[Hashable, Value]]:
        with self._lock:
            return list(self._kept.items())
