"""Work off the screen's thread. Each lane runs one job, and a newer job drops the older one."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from textual.app import App

from core.support.errors import Cancelled, FlutuiError
from core.support.progress import Monitor

T = TypeVar("T")

WRITING = "writing"
"""Lanes whose names start so write files: they are never cancelled, and quitting waits for them."""
GLIMPSE = 0.2
"""Work that ends sooner than this shows no progress, which would only flicker."""
CANCELLED = "Cancelled. Press ctrl+r to run again."
_WIND_DOWN_SECONDS = 0.3


@dataclass
class RunningJob:
    label: str
    began: float
    is_announced: bool
    fraction: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def is_noticeable(self) -> bool:
        return time.monotonic() >= self.began + GLIMPSE

    def report(self, label: str, fraction: float | None) -> None:
        self.label, self.fraction = label, fraction


class Jobs:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._threads: list[threading.Thread] = []
        # A dropped job runs on until it next asks its monitor. Its successor need not wait for it,
        # but a held key must not start dozens.
        self._limits: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(2))
        self.running: dict[str, RunningJob] = {}
        self.listener: Callable[[], None] = lambda: None
        """Called after a job has progressed or ended."""

    @property
    def announced(self) -> dict[str, RunningJob]:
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
        job = RunningJob(label, time.monotonic() + pause, bool(label))
        lane = f"{lane} {id(job)}" if lane == WRITING else lane
        self.running[lane] = job
        limit, deliver = self._limits[lane], partial(self._deliver, lane, job)

        def run() -> None:
            job.stop.wait(pause)
            with limit:
                outcome, problem = _attempt(job, work)
            then = partial(done, outcome) if problem is None else partial(failed, problem)
            self._app.call_later(deliver, then)

        thread = threading.Thread(target=run, name=lane, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def show_progress(self) -> None:
        if any(job.is_noticeable for job in self.announced.values()):
            self.listener()

    def cancel(self, *lanes: str) -> None:
        for lane in lanes:
            if lane in self.running and not lane.startswith(WRITING):
                self.running.pop(lane).stop.set()

    def wind_down(self) -> bool:
        """Stop all work, and say whether it did stop."""
        self.cancel(*self.running)
        deadline = time.monotonic() + _WIND_DOWN_SECONDS
        for thread in self._threads:
            thread.join(None if thread.name.startswith(WRITING) else deadline - time.monotonic())
        return not any(thread.is_alive() for thread in self._threads)

    def _deliver(self, lane: str, job: RunningJob, then: Callable[[], object]) -> None:
        if self.running.get(lane) is job:
            del self.running[lane]
            then()
            self.listener()


def _attempt(job: RunningJob, work: Callable[[Monitor], Any]) -> tuple[Any, str | None]:
    """The outcome, or why there is none."""
    monitor = Monitor(job.report, job.stop.is_set)
    try:
        monitor.step(job.label)
        return work(monitor), None
    except Cancelled:
        return None, "Cancelled."
    except FlutuiError as error:
        return None, str(error)
    except MemoryError:
        return None, "Out of memory. Use fewer queries or periods."
    except Exception as error:
        return None, f"Unexpected failure, please report it: {error!r}"
