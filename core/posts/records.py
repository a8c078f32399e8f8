"""Streaming the rows of CSV, JSON lines and Parquet files. A broken row is counted, and no more."""

import csv
import io
import itertools
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer.utils import identify_sig_or_bom

from core.data.files.delimited import likely_separators
from core.data.files.sources import undamaged
from core.data.headings import squeezed
from core.data.notes import about, listing
from core.data.tables.rows import find_name
from core.posts.settings import CountSettings
from core.support.errors import InputError
from core.support.files import Stream, open_stream
from core.support.settings import suggestion

Row = tuple[Any, ...] | None
"""None for a broken one."""

BLOCK_CHARACTERS = 2**19
_MOST_ROWS, _MOST_ROW_CHARACTERS = 8192, 2**20
_MOST_LINES_IN_A_ROW = 200
_QUERY_NAMES = "query querytext searchquery search searchterm q keyword"
# Most telling first.
_USUAL_NAMES = {
    "text": "fulltext text tweet tweettext post posttext content rawcontent body message selftext "
    f"comment texte texto tekst {_QUERY_NAMES}",
    "time": "createdat timestamp datetime createdutc querytime date time created postedat posted "
    "publishedat published timestampms ts day datum fecha zeit",
    "region": "region regionname area state county city district province location geo place "
    "country",
}
Chooser = Callable[[Sequence[str]], Sequence[str]]
"""From a file's column names to those wanted. It raises `InputError` if they are not there."""

MOST_ARRAY_CHARACTERS = 2**27
_JSON_ARRAY = re.compile(r"\s*\[\s*\{")
_SAMPLED_LINES = 100
_PLAIN_TEXT_COLUMN = "text"
_KIND = "file of posts"


@dataclass(frozen=True)
class PostBlock:
    table: pa.Table
    broken: int
    """How many rows could not be read, and are left out."""

    @classmethod
    def of(cls, columns: Sequence[pa.Array | pa.ChunkedArray], broken: int = 0) -> Self:
        return cls(pa.table(list(columns), list(map(str, range(len(columns))))), broken)


def lines_of(text: IO[str]) -> Iterator[str]:
    """A line that no post could fill is cut, so that it cannot fill the memory."""
    return iter(partial(text.readline, _MOST_ROW_CHARACTERS), "")


def blocks_of(rows: Iterator[Row], width: int) -> Iterator[PostBlock]:
    while taken := _take(rows):
        whole = list(filter(None, taken))
        columns = zip(*whole, strict=True) if whole else [()] * width
        yield PostBlock.of(
            [pa.array(each, pa.string()) for each in columns], len(taken) - len(whole)
        )


def joined(blocks: Iterator[PostBlock], rows: int, size: int) -> Iterator[PostBlock]:
    """Regroup into blocks of `rows` rows, or of fewer if that is more than about `size` bytes."""
    table, broken = None, 0
    for block in blocks:
        table = block.table if table is None else pa.concat_tables([table, block.table])
        broken += block.broken
        while len(table) >= rows or table.nbytes > size:
            yield PostBlock(table[:rows], broken)
            table, broken = table[min(rows, len(table)) :], 0
    if table is not None and (len(table) or broken):
        yield PostBlock(table, broken)


def _take(rows: Iterator[Row]) -> list[Row]:
    taken, size = [], 0
    for row in rows:
        taken.append(row)
        size += len(row[0] or "") if row else 0
        if size > BLOCK_CHARACTERS or len(taken) == _MOST_ROWS:
            break
    return taken


def csv_blocks(
    head: str, rest: IO[str], separator: str, header: list[str], places: list[int]
) -> Iterator[PostBlock]:
    """The cells at `places` of each row. `head` is the lines that have been read already."""
    waiting: deque[str] = deque()
    lines = lines_of(rest)
    careful = _csv_rows(waiting, lines, separator, header, places)

    def waiting_rows() -> Iterator[Row]:
        for cells in careful:
            yield cells and tuple(map(cells.__getitem__, places))
            if not waiting:
                return

    while text := head + rest.read(BLOCK_CHARACTERS) + next(lines, ""):
        head = ""
        if block := _if_sound(text, separator, header, places):
            yield block
        else:
            waiting += lines_of(io.StringIO(text))
            yield from blocks_of(waiting_rows(), len(places))


def _if_sound(text: str, separator: str, header: list[str], places: list[int]) -> PostBlock | None:
    """Parse quickly with Arrow. Returns None unless `_csv_rows` would take every row as it is."""
    mark, data = re.escape(separator), text.removesuffix("\n").encode() + b"\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^ "\n{mark}][^\n{mark}]*|)'
    if not pc.match_substring_regex(data, rf"^(?:{cell}(?:{mark}{cell})*\n)*$").as_py():
        return None
    names = list(map(str, range(len(header))))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # A row has too few or too many cells.
        return None
    # A blank row and a repeated header show in any one column.
    firsts = pc.utf8_trim_whitespace(table[places[0]])
    if pc.any(pc.is_in(firsts, pa.array(["", header[places[0]]]))).as_py():
        return None
    return PostBlock.of([table[place] for place in places])


def _csv_rows(
    waiting: deque[str], lines: Iterator[str], separator: str, header: list[str], places: list[int]
) -> Iterator[Any]:
    """A stray quotation mark costs at most its own line: those that it swallowed are read again."""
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


def find_column(names: Sequence[str], role: str, typed: str | None) -> str | None:
    """The column that was typed, or else the one with the most usual name."""
    if typed:
        if (position := find_name(typed, names)) is None:
            raise InputError(
                f"it has no column {typed!r} for --{role}-column.{suggestion(typed, names)} "
                f"Its columns are {listing(names, 25)}."
            )
        return names[position]
    usual = _USUAL_NAMES[role].split()
    # A nested place is often what a user wrote about themselves, so it has to be asked for.
    leaves = {n: squeezed(n if role == "region" else n.rpartition(".")[2]) for n in names}
    known = [name for name in names if leaves[name] in usual]
    return min(known, key=lambda name: (name.count("."), usual.index(leaves[name])), default=None)


def needed_column(names: Sequence[str], role: str, typed: str | None) -> str:
    if found := find_column(names, role, typed):
        return found
    raise InputError(
        f"no column is plainly the {role}. Its columns are {listing(names, 25)}: "
        f"name one with --{role}-column, or add a header row."
    )


def post_columns(settings: CountSettings, names: Sequence[str]) -> list[str]:
    """The text, the time and, if there is one, the region."""
    columns = [
        needed_column(names, "text", settings.text_column),
        needed_column(names, "time", settings.time_column),
    ]
    if (settings.region_column or "").lower() != "none":
        columns += filter(None, [find_column(names, "region", settings.region_column)])
    return columns


def holds_queries(text_column: str) -> bool:
    """In a query log, many people typing the same words is the very thing to count."""
    return squeezed(text_column) in _QUERY_NAMES.split()


@dataclass(frozen=True)
class Records:
    columns: Sequence[str]
    blocks: Iterator[PostBlock]
    fraction: Callable[[], float]

    @property
    def rows(self) -> Iterator[tuple[Any, ...]]:
        """The rows that are not broken."""
        for block in self.blocks:
            yield from zip(*(column.to_pylist() for column in block.table.columns), strict=True)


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
                columns, blocks = _text_blocks(text, choose, plain_text and not is_table)
                records = Records(columns, blocks, stream.fraction)
        yield replace(records, blocks=_guarded(records.blocks, path))


def _guarded(blocks: Iterator[PostBlock], path: Path) -> Iterator[PostBlock]:
    with about(path), undamaged(_KIND):
        yield from blocks


def _as_text(stream: Stream, encoding: str | None) -> IO[str]:
    """UTF-8, unless the user or a byte-order mark says otherwise. A bad byte harms one post."""
    marked = (identify_sig_or_bom(stream.head)[0] or "utf_8").replace("utf_8", "utf_8_sig")
    return io.TextIOWrapper(stream.data, encoding or marked, "replace")


def _text_blocks(
    text: IO[str], choose: Chooser, may_be_plain: bool
) -> tuple[Sequence[str], Iterator[PostBlock]]:
    rest = lines_of(text)
    sample = list(itertools.islice(filter(str.strip, rest), _SAMPLED_LINES))
    lines = itertools.chain(sample, rest)
    if _JSON_ARRAY.match("".join(sample[:2])):
        document = "".join(sample) + text.read(MOST_ARRAY_CHARACTERS)
        if text.read(1):
            raise InputError("it is a JSON array too large to hold. Convert it to JSON lines.")
        return _json(iter(orjson.loads(document)), choose)
    are_records = [bool(_json_record(line)) for line in sample]
    if are_records[0] or sum(are_records) * 2 > len(sample):
        return _json(map(_json_record, filter(str.strip, lines)), choose)
    try:
        return _delimited(sample, text, choose)
    except InputError:
        if not may_be_plain:
            raise
        return [_PLAIN_TEXT_COLUMN], blocks_of(((line,) for line in lines), 1)


def _parquet(path: Path, choose: Chooser) -> Records:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    columns, done = choose(pa.table(file.schema_arrow.empty_table()).flatten().column_names), 0

    def blocks() -> Iterator[PostBlock]:
        nonlocal done
        for batch in file.iter_batches(8192, columns=list(columns)):
            table, done = pa.table(batch).flatten(), done + len(batch)
            yield PostBlock.of([table[name].cast(pa.string()) for name in columns])

    return Records(columns, blocks(), lambda: done / (file.metadata.num_rows or 1))


def _json(records: Iterator[Any], choose: Chooser) -> tuple[Sequence[str], Iterator[PostBlock]]:
    records = itertools.chain.from_iterable(map(_posts, records))
    sample = list(itertools.islice(records, _SAMPLED_LINES))
    columns = choose(list(dict.fromkeys(name for each in sample for name in _field_names(each))))
    every = itertools.chain(sample, records)
    rows = (tuple(_field(each, c) for c in columns) if each else None for each in every)
    return columns, blocks_of(rows, len(columns))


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
    sample: list[str], rest: IO[str], choose: Chooser
) -> tuple[Sequence[str], Iterator[PostBlock]]:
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
        places = [header.index(name) for name in columns]
        return columns, csv_blocks("".join(sample[skipped + 1 :]), rest, separator, header, places)
    raise failures[0]
