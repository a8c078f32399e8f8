"""Reading word-vector files, told apart by their content. Pickles are never opened."""

import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.data.files.sources import undamaged
from core.data.notes import about
from core.embeddings.text_vectors import text_blocks
from core.support.errors import InputError
from core.support.files import atomic_writer
from core.support.progress import Monitor
from core.support.streams import Stream, open_stream

EXPORT_FORMAT = 1
MOST_NUMBERS = 1_500_000_000
_VOCABULARY_FILE = "vocabulary.txt"
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\(?c(gensim|copy_reg|__builtin__)[\w.]*\n|\(dp0\n")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_MOST_BROKEN = 0.01
_LABEL = "Reading word vectors"


@dataclass(frozen=True)
class VectorTable:
    words: Sequence[str]
    vectors: np.ndarray
    general_words: Sequence[str] = ()
    """Only an exported file names its own."""


def companion_files(path: Path) -> list[Path]:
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
    for block_words, block in text_blocks(stream.data):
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


def _vocabulary(path: Path, count: int) -> list[str]:
    """The words of the paper's CSV, which holds numbers alone."""
    for beside in companion_files(path):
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
