"""A word-vector file as word vectors: parsed once, then memory-mapped from the cache."""

import itertools
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xxhash

from core.embeddings.formats import companion_files, read_vectors
from core.embeddings.tokens import LANGUAGES, stop_words
from core.support.cache import Entry, cached, remembered_digest
from core.support.progress import SILENT, Monitor
from core.support.text import without_accents

GENERAL_WORD_COUNT = 2000


class VectorFile:
    """A word is looked up as it is, then without its '#', then without accents, in any case."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.revision = "".join(map(remembered_digest, [path, *companion_files(path)]))
        self._path = path
        self._entry: Entry | None = None
        self._lock = threading.Lock()

    def vectors(
        self, words: Sequence[str], monitor: Monitor = SILENT, may_round: bool = False
    ) -> np.ndarray:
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
