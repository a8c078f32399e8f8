"""Keeping users' text as text wherever it is shown or exported."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

JSON_FORMAT = 1
Rows = tuple[Sequence[str], Sequence[Sequence[Any]]]
"""A header and its rows."""

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would act on."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def figure(value: float | None, digits: int = 3) -> str:
    """A number to `digits` significant digits, with '-' for none."""
    if value is None or not math.isfinite(value):
        return "-"
    if value == 0:
        return "0"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:.{digits - 1}e}" if places > 7 else f"{value:,.{max(places, 0)}f}"


def cell_text(value: Any) -> str:
    """A table's value as a person reads it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return figure(value) if value is None or isinstance(value, float) else printable(str(value))


def without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def text_width(text: str) -> int:
    """In a terminal's columns: accents take none, and East Asian characters two."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)


def aligned(lines: Sequence[Sequence[str]], to_left: Sequence[bool]) -> list[str]:
    """A table's lines as indented text, with each column to the left or to the right."""
    widths = [max(map(text_width, column)) for column in zip(*lines, strict=True)]
    shown = []
    for line in lines:
        gaps = [" " * (width - text_width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = zip(line, gaps, to_left, strict=True)
        shown.append("  " + "  ".join(c + g if left else g + c for c, g, left in cells).rstrip())
    return shown


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which no text is a spreadsheet formula, and a missing number is empty."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = printable(value)
        return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return "" if value != value else value
