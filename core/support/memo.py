"""Remembering the last few results of a stage."""

import threading
from collections.abc import Callable, Hashable
from typing import TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")
Memo = Callable[[Hashable, Callable[[], Value]], Value]
"""Gives the value for a key, and calls the function that builds it only if it must."""


def memo(size: int) -> Memo[Value]:
    """Safe across threads: a second caller for the same key waits, and shares the work."""

    @cached(LRUCache(size), lambda key, build: key, condition=threading.Condition())
    def remembered(key: Hashable, build: Callable[[], Value]) -> Value:
        return build()

    return remembered
