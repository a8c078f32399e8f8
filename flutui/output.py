"""What the commands print. Stdout carries the result alone; all else goes to stderr."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from core.study.settings import Study
from core.support.text import JSON_FORMAT, aligned, cell_text, printable
from flutui.progress import clear_progress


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


def print_warnings(warnings: Iterable[str]) -> None:
    clear_progress()
    for warning in warnings:
        print(f"flutui: warning: {printable(warning)}", file=sys.stderr)


def table_text(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned plain text: words to the left, numbers to the right."""
    rows = list(rows)
    lines = [[printable(name) for name in header], *([cell_text(v) for v in row] for row in rows)]
    wordy = [any(isinstance(row[index], str) for row in rows) for index in range(len(header))]
    shown = [printable(title)] if title else []
    return "\n".join(shown + aligned(lines, wordy)) + "\n"


def by_region_text(study: Study, texts: Mapping[str, str]) -> str:
    """Each region's text under its name, if the study has regions."""
    if not study.regions:
        return "".join(texts.values())
    return "\n".join(f"== {printable(name)} ==\n{text}" for name, text in texts.items())


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), min(shutil.get_terminal_size().columns, 100)) + "\n"


def notes_text(notes: Iterable[str]) -> str:
    """Notes are part of the result, so unlike warnings they make cron send no mail."""
    return "".join(paragraph(f"Note: {note}") for note in notes)
