"""A one-line progress bar on stderr, for work that takes long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from core.support.progress import Monitor
from core.support.text import printable

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def stderr_monitor() -> Iterator[Monitor]:
    """No bar when stderr is no terminal, so that cron sends no mail for a good run."""
    if not sys.stderr.isatty():
        yield Monitor(announce=_announce)
        return
    due = time.monotonic() + _QUIET_SECONDS

    def report(label: str, fraction: float | None) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW_SECONDS
        done = "#" * round(_BAR_WIDTH * (fraction or 0))
        bar = "..." if fraction is None else f" [{done:<{_BAR_WIDTH}}] {fraction:.0%}"
        sys.stderr.write(f"{_ERASE_LINE}{printable(label)[:46]}{bar}")
        sys.stderr.flush()

    try:
        yield Monitor(report, announce=_announce)
    finally:
        clear_progress()


def _announce(sentence: str) -> None:
    clear_progress()
    print(f"flutui: {printable(sentence)}", file=sys.stderr)


def clear_progress() -> None:
    if sys.stderr.isatty():
        sys.stderr.write(_ERASE_LINE)
        sys.stderr.flush()
