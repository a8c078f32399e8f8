"""Word-vector files: told apart by their content, parsed once, then memory-mapped from the cache.

Pickles are never opened.
"""

import itertools
import logging
import re
import shutil
import statistics
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import xxhash

from core.data.files.sources import undamaged
from core.data.notes import about
from core.embeddings.tokens import LANGUAGES, stop_words
from core.support.cache import Entry, cached, remembered_digest
from core.support.errors import InputError
from core.support.files import Stream, atomic_writer, open_stream
from core.support.progress import SILENT, Monitor
from core.support.text import without_accents

EXPORT_FORMAT = 1
MOST_NUMBERS = 1_500_000_000
GENERAL_WORD_COUNT = 2000
_VOCABULARY_FILE = "vocabulary.txt"
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\(?c(gensim|copy_reg|__builtin__)[\w.]*\n|\(dp0\n")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_BLOCK_BYTES = 2**22
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_MOST_BROKEN = 0.01
_LABEL = "Reading word vectors"


@dataclass(frozen=True)
class VectorTable:
    words: Sequence[str]
    vectors: np.ndarray
    general_words: Sequence[str] = ()
    """Only an exported file names its own."""


class VectorFile:
    """A word is looked up as it is, then without its '#', then without accents, in any case."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.revision = "".join(map(remembered_digest, [path, *_companion_files(path)]))
        self._path = path
        self._entry: Entry | None = None
        self._lock = threading.Lock()

    def vectors(self, words: Sequence[str], monitor: Monitor = SILENT) -> np.ndarray:
        arrays = self._loaded(monitor).arrays
        rows = np.full(len(words), -1)
        bare = [word.lstrip("#") for word in words]
        for spellings in (words, bare, [without_accents(word) for word in bare]):
            keys = _keys(spellings)
            places = np.searchsorted(arrays["keys"], keys).clip(max=len(arrays["keys"]) - 1)
            found = (rows < 0) & (arrays["keys"][places] == keys)
            rows[found] = arrays["rows"][places[found]]
        vectors = arrays["vectors"][rows].astype(np.float32)
        vectors[(rows < 0) | ~np.isfinite(vectors).all(axis=1)] = 0
        return vectors

    def general_words(self, monitor: Monitor = SILENT) -> Sequence[str]:
        return self._loaded(monitor).facts

    def warm(self) -> None:
        self._loaded(SILENT)

    def _loaded(self, monitor: Monitor) -> Entry:
        with self._lock:
            if self._entry is None:
                self._entry = cached("vectors", self.revision, lambda: _index(self._path, monitor))
            return self._entry


def _index(path: Path, monitor: Monitor) -> Entry:
    """Sorted hashes stand in for the words: a dictionary of millions takes seconds to rebuild."""
    table = read_vectors(path, monitor)
    monitor.step("Indexing word vectors")
    words, rows = list(table.words), list(range(len(table.words)))
    # Other spellings come last, so that they never hide a word that is in the file as it is.
    for respell in (str.lower, lambda word: word if word.isascii() else without_accents(word)):
        for word, row in list(zip(words, rows, strict=True)):
            if (other := respell(word)) != word:
                words.append(other)
                rows.append(row)
    keys, first = np.unique(_keys(words), return_index=True)
    arrays = {"keys": keys, "rows": np.array(rows, np.int32)[first], "vectors": table.vectors}
    return Entry(arrays, list(table.general_words or _commonest(table.words)))


def _commonest(words: Sequence[str]) -> list[str]:
    """Files list their words by frequency, so the first are general words of their language."""
    ignored = frozenset().union(*map(stop_words, LANGUAGES.values()))
    plain = (word.lower() for word in words if word.isalpha() and word.lower() not in ignored)
    return list(dict.fromkeys(itertools.islice(plain, GENERAL_WORD_COUNT)))


def _keys(words: Sequence[str]) -> np.ndarray:
    digests = (xxhash.xxh3_64_intdigest(word.encode(errors="replace")) for word in words)
    return np.fromiter(digests, np.uint64, len(words))


def _companion_files(path: Path) -> list[Path]:
    """The vocabulary that stands beside a CSV of bare numbers."""
    beside = sorted(path.parent.glob(_VOCABULARY_FILE + "*"))[:1]
    return beside if ".csv" in path.name.lower() else []


def read_vectors(path: Path, monitor: Monitor) -> VectorTable:
    monitor.step(_LABEL)
    with about(path), undamaged("word-vector file"):
        if zipfile.is_zipfile(path) and zipfile.Path(path, "general.npy").exists():
            return _read_exported(path)
        with open_stream(path) as stream:
            table = _read_stream(path, stream, monitor)
        if not table.vectors.size:
            raise InputError("it holds no word vectors.")
        return table


def write_exported(table: VectorTable, path: Path) -> None:
    """NumPy's archive format, which opens without gensim."""
    words, general = (
        np.frombuffer("\n".join(each).encode(), np.uint8)
        for each in (table.words, table.general_words)
    )
    with atomic_writer(path) as file:
        np.savez(file, format=EXPORT_FORMAT, vectors=table.vectors, words=words, general=general)


def _read_exported(path: Path) -> VectorTable:
    with np.load(path, allow_pickle=False) as archive:
        if archive["format"] != EXPORT_FORMAT:
            raise InputError("it was exported by a newer flutui. Upgrade, or export it again.")
        words, general = (archive[name].tobytes().decode().split() for name in ("words", "general"))
        return VectorTable(words, archive["vectors"].reshape(len(words), -1), general)


def _read_stream(path: Path, stream: Stream, monitor: Monitor) -> VectorTable:
    if _PICKLE.match(stream.head):
        raise InputError(
            "it is a Python pickle, like gensim's .kv and .model files, and opening one can run "
            "any code. If you trust it, convert it in Python: gensim.models.KeyedVectors"
            ".load(FILE).save_word2vec_format('vectors.bin', binary=True), with .wv after "
            "load(FILE) for a .model."
        )
    if stream.head.startswith(_FASTTEXT_MAGIC):
        return _read_binary(path, stream, is_fasttext=True)
    header = _HEADER.match(stream.head)
    if not header:
        return _read_text(path, stream, None, monitor)
    count, width = map(int, header.groups())
    _check_size(count * width)
    first_row = stream.head[header.end() :].lstrip().partition(b"\n")[0]
    if len(first_row.split()) <= width or not re.search(rb"[ \t][-+.\deE]+\s*$", first_row):
        return _read_binary(path, stream, is_fasttext=False)
    stream.data.read(header.end())
    return _read_text(path, stream, count, monitor)


def _read_binary(path: Path, stream: Stream, is_fasttext: bool) -> VectorTable:
    from gensim.models import KeyedVectors, fasttext

    logging.getLogger("gensim").setLevel(logging.CRITICAL)
    with _plain_file(path, stream) as name:
        if is_fasttext:
            keyed = fasttext.load_facebook_vectors(name)
        else:
            keyed = KeyedVectors.load_word2vec_format(name, binary=True, unicode_errors="replace")
    # A repeated word leaves an empty place at the end.
    words = [word for word in keyed.index_to_key if word is not None]
    return VectorTable(words, keyed.vectors[: len(words)])


@contextmanager
def _plain_file(path: Path, stream: Stream) -> Iterator[str]:
    """gensim wants a name, and would take the compression from its ending."""
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "vectors.bin")
        if stream.is_packed:
            with plain.open("wb") as file:
                shutil.copyfileobj(stream.data, file)
        else:
            plain.symlink_to(path.resolve())
        yield str(plain)


def _read_text(path: Path, stream: Stream, promised: int | None, monitor: Monitor) -> VectorTable:
    words: list[str] = []
    blocks = []
    for block_words, block in _text_blocks(stream.data):
        words += block_words
        blocks.append(block)
        _check_size(len(words) * block.shape[1])
        monitor.step(_LABEL, stream.fraction())
    if not blocks:
        raise InputError("it is empty.")
    if promised and len(words) < promised * (1 - _MOST_BROKEN):
        raise InputError(f"it ends after {len(words):,} of its {promised:,} words. Fetch it again.")
    vectors = np.concatenate(blocks)
    if (broken := int(np.isnan(vectors[:, 0]).sum())) > max(1, _MOST_BROKEN * len(words)):
        raise InputError(f"{broken:,} of its {len(words):,} rows are not a word and a vector.")
    return VectorTable(words if any(words) else _vocabulary(path, len(words)), vectors)


def _text_blocks(data: IO[bytes]) -> Iterator[tuple[list[str], np.ndarray]]:
    """Words (empty where rows have none) and their vectors (NaN for a broken row), in blocks.

    gensim's parser reads no CSV and stops at the first broken row.
    """
    separator, width = "", 0
    while lines := data.readlines(_BLOCK_BYTES):
        text = b"".join(lines).decode("utf-8-sig", "replace").replace("\t", " ")
        text = re.sub("  +", " ", text) if "  " in text else text
        if rows := [
            row for line in text.replace("\r", "\n").split("\n") if (row := line.rstrip(" ,;"))
        ]:
            if not width:
                width, separator = max((_width(rows, each), each) for each in " ,;")
            if width < 2:
                raise InputError(
                    "it is not a word2vec, fastText or GloVe file, nor one made by "
                    "'flutui vectors export'."
                )
            yield _parse(rows, separator, width)


def _width(rows: list[str], separator: str) -> int:
    """How many numbers most rows end in."""

    def numbers(row: str) -> int:
        cells = row.split(separator)[::-1]
        return next((i for i, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)), len(cells))

    return statistics.mode(map(numbers, rows[:100]))


def _parse(rows: list[str], separator: str, width: int) -> tuple[list[str], np.ndarray]:
    # A word may itself hold the separator, so the numbers are counted from the right.
    cut = [row.split(separator, max(row.count(separator) + 1 - width, 0)) for row in rows]
    words = [separator.join(parts[:-1]) for parts in cut]
    if separator != " ":
        words = [word[1:-1] if re.fullmatch('".*"', word) else word for word in words]
    return words, _numbers([parts[-1] for parts in cut], separator, width)


def _numbers(rows: list[str], separator: str, width: int) -> np.ndarray:
    """Halving a block that fails finds its broken rows."""
    try:
        block = np.loadtxt(rows, np.float32, None, separator, ndmin=2)
        block[~np.isfinite(block).all(axis=1)] = np.nan
        return block.reshape(len(rows), width)
    except ValueError:
        if len(rows) == 1:
            return np.full((1, width), np.nan, np.float32)
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return np.concatenate([_numbers(half, separator, width) for half in halves])


def _vocabulary(path: Path, count: int) -> list[str]:
    """The words of the paper's CSV, which holds numbers alone."""
    for beside in _companion_files(path):
        with open_stream(beside) as stream:
            words = stream.data.read().decode("utf-8-sig", "replace").rstrip("\r\n").split("\n")
        if len(words) != count:
            raise InputError(f"it has {count:,} rows, but {beside.name} has {len(words):,} words.")
        return [word.strip() for word in words]
    raise InputError(
        f"it holds numbers but no words. Name it .csv, and put {_VOCABULARY_FILE} beside it with "
        "a word for each row."
    )


def _check_size(numbers: int) -> None:
    if numbers > MOST_NUMBERS:
        raise InputError(
            f"it is over the limit of {MOST_NUMBERS:,} numbers (words times dimensions). "
            "Keep its commonest words."
        )
