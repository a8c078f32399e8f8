"""Using every core for work that holds the interpreter's lock."""

import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, wait
from functools import partial
from typing import TypeVar

from core.support.errors import FlutuiError
from core.support.progress import Monitor

Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.2
# Each holds its own copy of NumPy, so more would cost much memory for little time.
_MOST_WORKERS = 8
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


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
