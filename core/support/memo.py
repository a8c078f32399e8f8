"""Remembering the last few results of a stage."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Safe across threads. When `exclusive`, a second caller waits and shares the work."""

    def __init__(self, size: int, exclusive: bool = False) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._storing = threading.Lock()
        self._building = threading.Lock() if exclusive else nullcontext()

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        value = self._values.get(key)
        if value is None:
            with self._building:
                value = self._values.get(key)
                if value is None:
                    value = self._values[key] = build()
        with self._storing:
            self._values[key] = value
            self._values.move_to_end(key)
            while len(self._values) > self._size:
                self._values.popitem(last=False)
        return value
