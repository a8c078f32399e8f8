"""Work in other processes: on a Dask cluster, or on this machine's cores."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import BrokenExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from core.support.errors import FlutuiError, InputError
from core.support.progress import SILENT, Monitor
from core.support.settings import Settings, setting, text
from core.support.threads import map_threads

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 60
_POLL_SECONDS = 0.25
_TASKS_PER_THREAD = 2
# Each holds its own copy of NumPy, so more would cost much memory for little time.
_MOST_WORKERS = 8
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(Settings):
    """Where work that can be split is done."""

    scheduler: str | None = setting(
        None, text, "run on this Dask scheduler, such as tcp://127.0.0.1:8786", "ADDRESS"
    )


def map_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    scheduler: str | None = None,
    monitor: Monitor = SILENT,
    label: str = "Working",
    threads: int = 1,
) -> Iterator[Outcome]:
    """Yield `function(task)` in task order, drawing tasks only as they are needed.

    On a cluster all three must be picklable, and a task whose worker dies is run again. With no
    cluster, up to `threads` tasks run at once.
    """
    total = len(tasks) if isinstance(tasks, Sized) else 0
    done = 0

    def report() -> None:
        monitor.step(label, done / total if total else None)

    report()
    outcomes = (
        _on_cluster(function, tasks, scheduler, report)
        if scheduler
        else map_threads(function, tasks, threads)
    )
    for outcome in outcomes:
        yield outcome
        done += 1
        report()


def in_another_process(work: Callable[[], Outcome], monitor: Monitor, label: str) -> Outcome:
    """Call it from one thread for each core. `work` and its outcome must be picklable."""
    # Unlike the standard library's, these workers do not run the caller's script again.
    # The package comes first, so that a second thread waits until all of it is imported.
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    leave_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    workers = get_reusable_executor(
        min(cpu_count(), _MOST_WORKERS), env=_ONE_THREAD, initializer=leave_interrupts, reuse=True
    )
    try:
        future = workers.submit(work)
        while not wait([future], _POLL_SECONDS).done:
            monitor.step(label)
        outcome: Outcome = future.result()
    except BrokenExecutor as error:
        raise FlutuiError("A worker process ended early, perhaps for lack of memory.") from error
    return outcome


def _on_cluster(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    address: str,
    report: Callable[[], None],
) -> Iterator[Outcome]:
    waiting = iter(tasks)
    running: deque[Any] = deque()
    with _connected(address) as client:
        while True:
            room = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values())) - len(running)
            # Bound into a partial, a task is not searched for Dask's own keys and collections.
            calls = (partial(function, task) for task in islice(waiting, max(room, 0)))
            running.extend(client.submit(call, pure=False) for call in calls)
            if not running:
                return
            yield _awaited(running.popleft(), client, address, report)


def _awaited(future: Any, client: Any, address: str, report: Callable[[], None]) -> Any:
    staffed_at = time.monotonic()
    while True:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except TimeoutError:
            if future.status == "error":
                raise
        report()
        if client.nthreads():
            staffed_at = time.monotonic()
        elif time.monotonic() - staffed_at > WORKERLESS_SECONDS:
            raise FlutuiError(
                f"The scheduler at {address} has no workers. Start one: dask worker {address}"
            )


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A Dask client whose failures become one message each."""
    import logging

    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask, which is an optional extra. Install flutui[cluster], "
            "or leave out --scheduler to run on this machine."
        ) from error
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"--scheduler {address!r}: expected an address such as tcp://127.0.0.1:8786."
        ) from error
    except (OSError, RuntimeError) as error:
        raise FlutuiError(
            f"No Dask scheduler answers at {address}. Check the address and that it is running, "
            "or leave out --scheduler to run on this machine."
        ) from error
    lost = CommClosedError, FutureCancelledError
    try:
        yield client
    except KilledWorker as error:
        raise FlutuiError(
            "One task ended every worker that tried it. Give the workers more memory."
        ) from error
    except (OSError, FutureCancelledError) as error:
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise FlutuiError(f"Lost the connection to the scheduler at {address}.") from error
    except ImportError as error:
        raise FlutuiError(
            f"A worker cannot import {error.name}. Install the same flutui on every machine."
        ) from error
    finally:
        client.close()
