"""What the benchmarks share: the real data's folder, and timing a call or a process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_mb: float
    stdout: str
    cpu_seconds: float


def reference_data() -> Path:
    folder = os.environ.get("FLUTUI_REFERENCE_DIR")
    if not folder:
        sys.exit("Set FLUTUI_REFERENCE_DIR to the folder of real data: see docs/accuracy.md.")
    return Path(folder) / "data"


def timed(call: Callable[[], Value], repeats: int = 1) -> tuple[float, Value]:
    """The best of `repeats` wall-clock times, and the call's value."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - began)
    return min(seconds), value


def run_module(words: Sequence[object], environment: Mapping[str, str] | None = None) -> Process:
    """Run `python -m ...` as a whole process."""
    command = [sys.executable, "-m", *map(str, words)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        variables = os.environ | dict(environment or {})
        child = subprocess.Popen(command, stdout=out, stderr=err, env=variables)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - began, status
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{err.read()}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
        return Process(seconds, peak_mb, out.read(), usage.ru_utime + usage.ru_stime)


def median_run(runs: Sequence[Process]) -> Process:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
