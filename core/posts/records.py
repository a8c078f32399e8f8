"""Streaming the rows of CSV, JSON lines and Parquet files. A broken row is None, never the end."""

import csv
import io
import itertools
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import orjson
from charset_normalizer.utils import identify_sig_or_bom

from core.data.files.delimited import likely_separators
from core.data.files.sources import undamaged
from core.data.notes import about
from core.support.errors import InputError
from core.support.streams import Stream, open_stream

Row = tuple[Any, ...] | None
Chooser = Callable[[Sequence[str]], Sequence[str]]
"""From a file's column names to those wanted. It raises `InputError` if they are not there."""

MOST_ROW_CHARACTERS, MOST_ARRAY_CHARACTERS = 2**20, 2**27
_JSON_ARRAY = re.compile(r"\s*\[\s*\{")
_MOST_LINES_IN_A_ROW = 200
_SAMPLED_LINES = 100
_PLAIN_TEXT_COLUMN = "text"
_KIND = "file of posts"


@dataclass(frozen=True)
class Records:
    columns: Sequence[str]
    rows: Iterator[Row]
    fraction: Callable[[], float]


def post_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, with a folder standing for all that is under it."""
    files: dict[Path, Path] = {}
    for path in paths:
        with about(path):
            inside = (f for f in sorted(path.rglob("[!._]*")) if f.is_file())
            found = list(inside) if path.is_dir() else [path]
            if not found or not all(file.stat() and file.is_file() for file in found):
                raise InputError("it is an empty folder, or no ordinary file. Name a file.")
            files |= {file.resolve(): file for file in found}
    if not files:
        raise InputError("Name a file of posts.")
    return list(files.values())


@contextmanager
def open_records(
    path: Path, choose: Chooser, encoding: str | None, plain_text: bool = False
) -> Iterator[Records]:
    """With `plain_text`, a file with no header is taken as a text a line."""
    with ExitStack() as stack:
        with about(path), undamaged(_KIND):
            stream = stack.enter_context(open_stream(path))
            if not stream.head.strip():
                raise InputError("it is empty.")
            if stream.head.startswith(b"PAR1"):
                records = _parquet(path, choose)
            else:
                text = stack.enter_context(_as_text(stream, encoding))
                is_table = {".csv", ".tsv"} & {each.lower() for each in path.suffixes}
                columns, rows = _text_rows(text, choose, plain_text and not is_table)
                records = Records(columns, rows, stream.fraction)
        yield replace(records, rows=_guarded(records.rows, path))


def _guarded(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    with about(path), undamaged(_KIND):
        yield from rows


def _as_text(stream: Stream, encoding: str | None) -> IO[str]:
    """UTF-8, unless the user or a byte-order mark says otherwise. A bad byte harms one post."""
    marked = (identify_sig_or_bom(stream.head)[0] or "utf_8").replace("utf_8", "utf_8_sig")
    return io.TextIOWrapper(stream.data, encoding or marked, "replace")


def _text_rows(
    text: IO[str], choose: Chooser, may_be_plain: bool
) -> tuple[Sequence[str], Iterator[Row]]:
    rest = iter(lambda: text.readline(MOST_ROW_CHARACTERS), "")
    sample = list(itertools.islice(filter(str.strip, rest), _SAMPLED_LINES))
    lines = itertools.chain(sample, rest)
    if _JSON_ARRAY.match("".join(sample[:2])):
        document = "".join(sample) + text.read(MOST_ARRAY_CHARACTERS)
        if text.read(1):
            raise InputError("it is a JSON array too large to hold. Convert it to JSON lines.")
        return _json(iter(orjson.loads(document)), choose)
    if sum(bool(_json_record(line)) for line in sample) * 2 > len(sample) or _json_record(
        sample[0]
    ):
        return _json(map(_json_record, filter(str.strip, lines)), choose)
    try:
        return _delimited(sample, lines, choose)
    except InputError:
        if not may_be_plain:
            raise
        return [_PLAIN_TEXT_COLUMN], ((line,) for line in lines)


def _parquet(path: Path, choose: Chooser) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    columns, done = choose(pa.table(file.schema_arrow.empty_table()).flatten().column_names), 0

    def rows() -> Iterator[Row]:
        nonlocal done
        for batch in file.iter_batches(8192, columns=list(columns)):
            table, done = pa.table(batch).flatten(), done + len(batch)
            yield from zip(*(table[c].cast(pa.string()).to_pylist() for c in columns), strict=True)

    return Records(columns, rows(), lambda: done / (file.metadata.num_rows or 1))


def _json(records: Iterator[Any], choose: Chooser) -> tuple[Sequence[str], Iterator[Row]]:
    records = itertools.chain.from_iterable(map(_posts, records))
    sample = list(itertools.islice(records, _SAMPLED_LINES))
    columns = choose(list(dict.fromkeys(name for each in sample for name in _field_names(each))))
    every = itertools.chain(sample, records)
    return columns, (tuple(_field(each, c) for c in columns) if each else None for each in every)


def _posts(record: Any) -> Iterator[dict[str, Any]]:
    """Twitter's API gives pages of posts under 'data', and a long post's whole text apart."""
    page = record.get("data") if isinstance(record, dict) else None
    for post in page if isinstance(page, list) and "text" not in record else [record]:
        if not isinstance(post, dict):
            yield {}
        elif "extended_tweet" in post and (whole := _field(post, "extended_tweet.full_text")):
            yield post | {"text": whole}
        else:
            yield post


def _json_record(line: str) -> dict[str, Any]:
    # orjson is the faster, but refuses NaN, and the half of an emoji that ends a shortened post.
    for loads in (orjson.loads, json.loads):
        with suppress(ValueError, RecursionError):
            record = loads(line.rstrip(", \n"))
            return record if isinstance(record, dict) else {}
    return {}


def _field_names(record: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _field_names(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def _field(record: Any, name: str) -> str | None:
    if name in record:
        value = record[name]
        if value is None or isinstance(value, dict | list):
            return None
        return str(value).encode(errors="replace").decode()
    outer, _, inner = name.partition(".")
    return _field(record[outer], inner) if isinstance(record.get(outer), dict) else None


def _delimited(
    sample: list[str], lines: Iterator[str], choose: Chooser
) -> tuple[Sequence[str], Iterator[Row]]:
    """The header is the first line, past any title, that has the columns wanted."""
    if sample[0].strip() == "{":
        raise InputError("it is one JSON object. Convert it to JSON lines, a post on each.")
    failures = []
    separators = [each for each in likely_separators("".join(sample)) if each != " "]
    for (skipped, line), separator in itertools.product(enumerate(sample[:20]), separators):
        header = [
            name.strip('\ufeff \n"') for name in next(csv.reader([line], delimiter=separator))
        ]
        try:
            columns = choose(header)
        except InputError as error:
            failures.append(error)
            continue
        deque(itertools.islice(lines, skipped + 1), 0)
        places = [header.index(name) for name in columns]
        rows = _csv_rows(lines, separator, header, places)
        return columns, (cells and tuple(map(cells.__getitem__, places)) for cells in rows)
    raise failures[0]


def _csv_rows(
    lines: Iterator[str], separator: str, header: list[str], places: list[int]
) -> Iterator[Any]:
    """A stray quotation mark costs at most its own line: those that it swallowed are read again."""
    waiting: deque[str] = deque()
    taken: list[str] = []

    def next_line() -> str | None:
        if len(taken) >= _MOST_LINES_IN_A_ROW:
            raise csv.Error
        line = waiting.popleft() if waiting else next(lines, None)
        if line is not None:
            taken.append(line)
        return line

    def fits(cells: list[str]) -> bool:
        """One line may stop after the cells that are wanted, or run on with empty ones."""
        return len(cells) > max(places) and not any(map(str.strip, cells[len(header) :]))

    # Text in the last column needs no quotes around its separators.
    most_cuts = places[0] if places[0] == len(header) - 1 else -1
    while True:
        try:
            source = iter(next_line, None)
            for cells in csv.reader(
                source, delimiter=separator, strict=True, skipinitialspace=True
            ):
                is_blank = not any(map(str.strip, cells))
                if not (len(cells) == len(header) or is_blank or (len(taken) == 1 and fits(cells))):
                    raise csv.Error
                taken.clear()
                if cells != header and not is_blank:
                    yield cells
            return
        except csv.Error:
            cells = [cell.strip('"') for cell in taken[0].rstrip("\n").split(separator, most_cuts)]
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()
            yield cells if fits(cells) else None
