"""Using every core for work that releases the interpreter's lock."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 16
# Few enough that a block's temporaries stay in the processor's cache, and enough to repay a call.
_BLOCK_VALUES = 2**17
_callers: ContextVar[tuple[threading.Event, ...]] = ContextVar("callers", default=())


def map_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], most: int = _MOST_THREADS
) -> Iterator[Outcome]:
    """In order, and only a few items ahead, so that memory is bounded and stopping is quick."""
    threads = min(os.cpu_count() or 1, most)
    first = list(islice(items := iter(items), 2))
    if min(threads, len(first)) < 2:
        yield from map(function, chain(first, items))
        return
    running: deque[Future[Outcome]] = deque()
    left = threading.Event()
    pool, context = ThreadPoolExecutor(threads), copy_context()
    context.run(_callers.set, (*_callers.get(), left))
    try:
        for item in chain(first, items):
            running.append(pool.submit(context.copy().run, function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        left.set()
        pool.shutdown(cancel_futures=True)


def is_abandoned() -> bool:
    """Whether this thread works for a `map_threads` that has failed or been interrupted."""
    return any(left.is_set() for left in _callers.get())


def blocks(count: int, length: int, least: int = 64) -> list[slice]:
    """`count` rows or columns of `length` values each, cut evenly into runs of `least` or more."""
    parts = max(count // max(least, _BLOCK_VALUES // max(length, 1)), 1)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@contextmanager
def one_thread(library: str | None = "blas") -> Iterator[None]:
    """Holds BLAS or OpenMP, or with None both. Small fits are faster side by side than shared."""
    libraries = _libraries(len(sys.modules))
    with ExitStack() as stack:
        if library != "blas":
            stack.enter_context(libraries.select(user_api="openmp").limit(limits=1))
        if library != "openmp":
            stack.enter_context(_blas.held(libraries))
        yield


class _BlasLimit:
    """It is the whole process's, so it is lifted only when the last thread that needs it leaves."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limits = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self, libraries: Any) -> Iterator[None]:
        with self._lock:
            blas = libraries.select(user_api="blas")
            if any(each["num_threads"] != 1 for each in blas.info()):
                self._limits.enter_context(blas.limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limits.close()


_blas = _BlasLimit()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """Finding them takes milliseconds, and only an import of more `modules` can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
