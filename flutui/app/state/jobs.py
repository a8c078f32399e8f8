"""Work off the screen's thread. Each lane runs one job, and a newer job drops the older one."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, TypeVar

from textual.app import App

from core.support.errors import Cancelled, FlutuiError
from core.support.progress import Monitor

T = TypeVar("T")

WRITING = "writing"
"""Lanes whose names start so write files: they are never cancelled, and quitting waits for them."""
GLIMPSE = 0.2
"""Work that ends sooner than this shows no progress, which would only flicker."""
_PROGRESS_SECONDS = 0.1
_WIND_DOWN_SECONDS = 0.3


@dataclass
class Job:
    number: int
    label: str
    began: float
    is_announced: bool
    fraction: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)

    def report(self, label: str, fraction: float | None) -> None:
        self.label, self.fraction = label, fraction


class Jobs:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._numbers = count(1)
        self._threads: list[threading.Thread] = []
        # A dropped job runs on until it next asks its monitor. Its successor need not wait for it,
        # but a held key must not start dozens.
        self._limits: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(2))
        self.running: dict[str, Job] = {}
        self.listener: Callable[[], None] = lambda: None
        """Called after a job has progressed or ended."""

    @property
    def announced(self) -> dict[str, Job]:
        """The running jobs that the user is told about: those with a label."""
        return {lane: job for lane, job in self.running.items() if job.is_announced}

    def start(
        self,
        lane: str,
        label: str,
        work: Callable[[Monitor], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        pause: float = 0,
    ) -> None:
        """After `pause`, run `work` on a thread, then `done` or `failed` on the screen's."""
        self.cancel(lane)
        job = Job(next(self._numbers), label, time.monotonic() + pause, bool(label))
        lane = f"{lane} {job.number}" if lane == WRITING else lane
        self.running[lane] = job
        outcome: Future[Any] = Future()
        thread = threading.Thread(
            target=_run,
            args=(job, self._limits[lane], work, pause, outcome),
            name=lane,
            daemon=True,
        )
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        deliver: Any = partial(self._deliver, lane, job, outcome, done, failed)
        self._app.run_worker(deliver, lane, description=lane)

    def cancel(self, *lanes: str) -> None:
        for lane in lanes:
            if lane in self.running and not lane.startswith(WRITING):
                self.running.pop(lane).stop.set()

    def cancel_all(self) -> None:
        self.cancel(*self.running)

    def wind_down(self) -> bool:
        """Stop all work, and say whether it did stop."""
        self.cancel_all()
        deadline = time.monotonic() + _WIND_DOWN_SECONDS
        for thread in self._threads:
            thread.join(None if thread.name.startswith(WRITING) else deadline - time.monotonic())
        return not any(thread.is_alive() for thread in self._threads)

    async def _deliver(
        self,
        lane: str,
        job: Job,
        outcome: Future[Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        ended = asyncio.wrap_future(outcome)
        while True:
            await asyncio.wait([ended], timeout=_PROGRESS_SECONDS)
            if self.running.get(lane) is not job:
                return
            if ended.done():
                break
            self.listener()
        del self.running[lane]
        value, problem = ended.result()
        if problem is None:
            done(value)
        else:
            failed(problem)
        self.listener()


def _run(
    job: Job,
    limit: threading.Semaphore,
    work: Callable[[Monitor], Any],
    pause: float,
    outcome: Future[Any],
) -> None:
    value, problem = None, None
    outcome.set_running_or_notify_cancel()
    monitor = Monitor(job.report, job.stop.is_set)
    try:
        job.stop.wait(pause)
        with limit:
            monitor.step(job.label)
            value = work(monitor)
    except Cancelled:
        problem = "Cancelled."
    except FlutuiError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of memory. Use fewer queries or periods."
    except Exception as error:
        problem = f"Unexpected failure, please report it: {error!r}"
    outcome.set_result((value, problem))
