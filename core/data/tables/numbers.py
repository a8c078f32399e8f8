"""Cells as numbers. A missing value is NaN, and text that is no number is infinity."""

import math
import re
import unicodedata
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.data.files.grid import Grid, tidy
from core.data.notes import Notes, listing, quoted
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.threads import map_threads

_MISSING = re.compile(
    r"[-–—.…:*?/_ ]*|x|n[./]?[adr]\.?|nan|null|none|missing|s/?d|k\.a\.|\[[a-z]\]|<na>|\\n"
    r"|#[a-z/0]+[!?]?|no data|not (available|reported)|suppressed|insufficient data"
)
_LONGEST_NUMBER = 400
_ACCOUNTING = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
# Google Trends spells out '<1' in some languages.
_BELOW = re.compile(r"^(?:≤|less than|menos de|أقل من)(.+)|^(.+?) ?(?:未満|미만)$")
_GROUPED = r"[1-9]\d{0,2}(?:[%s '’]\d{3})+"
_NUMBER = {
    mark: re.compile(
        rf"(<?) ?([-+]?(?:(?:{_GROUPED % other}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?)"
        r" ?%?\*{0,3}"
    )
    for mark, other in (".,", ",.")
}
# Spellings that only one decimal mark explains, as in 1.5, 0.123, 1234.567 or 1,234,567.
_PROOF = (
    r"^[-−+< ]*(\d*[{0}](\d\d?|\d{{4,}})|(0?|\d{{4,}}|\d+([{1}\pZ]\d{{3}})+)[{0}]\d+"
    r"|\d+([{1}]\d{{3}}){{2,}})([eE][-+]?\d+)?[\pZ%]*$"
)


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text.lower()) is not None


def is_number(text: str) -> bool:
    return math.isfinite(number(text, ".")) or math.isfinite(number(text, ","))


def number(text: str, mark: str) -> float:
    """Parse one cell with this decimal mark. A bound such as '<1' is read as half of itself."""
    if len(text.strip()) > _LONGEST_NUMBER:
        return math.inf
    text = _plain(text)
    match = _NUMBER[mark].fullmatch(_ACCOUNTING.sub(r"-\1\2", text))
    if not match:
        return math.nan if is_missing(text) else math.inf
    value = float(re.sub(rf"[^-+\de{mark}]", "", match[2]).replace(mark, "."))
    return value / 2 if match[1] else value


def _plain(text: str) -> str:
    text = tidy(unicodedata.normalize("NFKC", text)).lower().replace("−", "-")
    return _BELOW.sub(r"<\1\2", text)


def read_numbers(
    grid: Grid,
    rows: np.ndarray,
    columns: np.ndarray,
    decimal: str | None,
    notes: Notes,
    monitor: Monitor,
) -> np.ndarray:
    """The chosen cells as (rows, columns)."""
    mark = _decimal_mark(grid, rows, columns, decimal, notes)
    values, done = np.empty(len(rows) * len(columns)), 0
    unusual: dict[str, float] = {}
    for numbers, parsed in map_threads(partial(_block_numbers, mark), grid.parts(rows, columns)):
        monitor.step("Reading", 0.5 + done / max(values.size, 1) / 2)
        values[done : done + len(numbers)] = numbers
        done += len(numbers)
        if len(unusual) < 1000:
            unusual.update(parsed)
    if markers := [text for text, value in unusual.items() if math.isnan(value) and text]:
        notes.add("values", f"{listing(markers)} read as missing")
    if bounded := [text for text in unusual if _plain(text).startswith("<") and is_number(text)]:
        notes.add("values", f"{listing(bounded)} read as half the bound")
    if any(text.endswith("%") for text in unusual):
        notes.add("values", "percent signs dropped: 5% is 5")
    return values.reshape(len(rows), len(columns))


def _block_numbers(mark: str, cells: pa.Array) -> tuple[np.ndarray, dict[str, float]]:
    """Convert plain cells with Arrow and the rest with `number`. Also return those by text."""
    if mark == "." and pc.min(pc.binary_length(cells)).as_py():
        with suppress(pa.ArrowInvalid):
            return np.asarray(cells.cast(pa.float64())), {}
    values = np.full(len(cells), np.nan)
    filled = np.flatnonzero(np.asarray(pc.binary_length(cells)))
    cells = pc.ascii_trim_whitespace(cells.take(filled))
    is_plain = pc.match_substring_regex(cells, rf"^-?\d+([{mark}]\d+)?([eE][-+]?\d+)?$")
    plain = cells.filter(is_plain)
    plain = plain if mark == "." else pc.replace_substring(plain, mark, ".")
    values[filled[np.asarray(is_plain)]] = np.asarray(plain.cast(pa.float64()))
    rest = cells.filter(pc.invert(is_plain)).dictionary_encode()
    parsed = {text: number(text, mark) for text in rest.dictionary.to_pylist()}
    values[filled[~np.asarray(is_plain)]] = np.array([*parsed.values()])[np.asarray(rest.indices)]
    return values, parsed


def _decimal_mark(
    grid: Grid, rows: np.ndarray, columns: np.ndarray, decimal: str | None, notes: Notes
) -> str:
    """The first decimal mark that a cell proves. If all are like 1,234, the separator decides."""
    doubtful, has_bare = "", False
    for cells in grid.parts(rows, columns):
        text = cells.buffers()[2].to_pybytes()
        if b"." not in text and b"," not in text:
            has_bare = True
            continue
        for sample in (cells[:2000], cells):
            points, commas = (_matching(sample, _PROOF.format(*marks)) for marks in (".,", ",."))
            if len(commas) > len(points):
                notes.add("values", "the decimal mark is a comma")
                return ","
            if len(points):
                return "."
        marked = _matching(cells, r"^[-\s]*\d+[.,]\d{3}[\s%]*$")
        doubtful = doubtful or (marked[0].as_py().strip() if len(marked) else "")
        has_bare = has_bare or len(_matching(cells, r"^\s*[1-9]\d*\s*$")) > 0
    if doubtful and decimal:
        return "," if decimal == "comma" else "."
    if ("," in doubtful and grid.separator not in (",", "")) or (
        "." in doubtful and grid.separator == ";" and has_bare
    ):
        raise InputError(
            f"{quoted(doubtful)} may have a decimal mark or a thousands separator, and no other "
            "value tells. Name the decimal mark with --decimal point or --decimal comma."
        )
    if "," in doubtful:
        notes.warn("values", f"The comma in {quoted(doubtful)} marks thousands (see --decimal).")
    return "."


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))
