"""What the commands print. Stdout carries the result alone; warnings and progress go to stderr."""

import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from core.support.progress import Monitor
from core.support.text import JSON_FORMAT, Rows, aligned, cell_text, csv_text, printable

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


def print_text(text: str) -> None:
    clear_progress()
    sys.stdout.write(text)


def print_json(document: dict[str, Any]) -> None:
    """Strict JSON: NaN and infinities become null."""
    import orjson

    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    clear_progress()
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps({"format": JSON_FORMAT} | document, str, options))


def print_as(form: str, document: dict[str, Any], table: Rows, text: str) -> None:
    """Print whichever of the three `--format` has asked for."""
    if form == "json":
        print_json(document)
    else:
        print_text(csv_text(*table) if form == "csv" else text)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _announce(f"warning: {warning}")


def table_text(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned plain text: words to the left, numbers to the right."""
    rows = list(rows)
    lines = [[printable(name) for name in header], *([cell_text(v) for v in row] for row in rows)]
    wordy = [any(isinstance(row[index], str) for row in rows) for index in range(len(header))]
    shown = [printable(title)] if title else []
    return "\n".join(shown + aligned(lines, wordy)) + "\n"


def facts_text(facts: Iterable[tuple[str, str]], width: int) -> str:
    """A line for each fact, after its label, which is padded to `width`."""
    return "".join(f"{label:<{width}}{printable(fact)}\n" for label, fact in facts)


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), min(shutil.get_terminal_size().columns, 100)) + "\n"


def notes_text(notes: Iterable[str]) -> str:
    """Notes are part of the result, so unlike warnings they make cron send no mail."""
    return "".join(paragraph(f"Note: {note}") for note in notes)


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
