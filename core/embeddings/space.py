"""Queries as the means of their words' vectors (Eq. 6).

No query's vector is stored. Its dot product with anything is the sum of its words' dot products,
so scoring costs one pass over the vocabulary, which is far smaller than the queries.
"""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from core.embeddings.languages import vectors_for
from core.embeddings.settings import EmbeddingSettings
from core.embeddings.source import WordVectors
from core.embeddings.tokens import content_words
from core.support.cache import Entry, cached
from core.support.progress import SILENT, Monitor

_CHUNK_QUERIES = 2048


class QuerySpace:
    """Safe to share between threads."""

    def __init__(
        self, names: tuple[str, ...], source: WordVectors, language: str, entry: Entry
    ) -> None:
        self.names, self.source, self.language = names, source, language
        self.name, self.revision = source.name, source.revision
        self.vocabulary: list[str] = entry.facts
        """The words of the queries, then any other general words."""
        self.word_vectors = entry.arrays["vectors"]
        self.general_rows = entry.arrays["general_rows"]
        # The words of all the queries in a row: each one's place in the vocabulary, and its query.
        self.word_rows, self.word_owners = entry.arrays["word_rows"], entry.arrays["word_owners"]
        self.lengths = entry.arrays["lengths"]
        """The length of the sum of each query's word vectors; NaN if it has none."""
        self._word_lengths = entry.arrays["word_lengths"]

    def warm(self) -> None:
        """Load the model now, so that the first new concept word does not wait for it."""
        self.source.warm()

    @cached_property
    def word_uses(self) -> np.ndarray:
        """How often the queries use each word of the vocabulary."""
        return np.bincount(self.word_rows, minlength=len(self.vocabulary))

    def uses(self, word: str) -> bool:
        return word in self.rows and bool(self.word_uses[self.rows[word]])

    def vectors_of(self, words: Sequence[str], monitor: Monitor = SILENT) -> np.ndarray:
        """A row per word, of the queries or not; zeros for one that has no vector."""
        known = {word: self.word_vectors[self.rows[word]] for word in words if word in self.rows}
        if unseen := [word for word in words if word not in known]:
            known |= zip(unseen, self.source.vectors(unseen, monitor), strict=True)
        return np.array([known[word] for word in words]).reshape(-1, self.word_vectors.shape[1])

    def phrase_vectors(
        self, phrases: Sequence[str], monitor: Monitor = SILENT
    ) -> tuple[np.ndarray, tuple[str, ...]]:
        """A unit row per phrase (NaN for one with no vector), and the words that have none."""
        split = content_words(phrases, self.language)
        words = list(dict.fromkeys(word for each in split for word in each))
        known = dict(zip(words, self.vectors_of(words, monitor), strict=True))
        sums = np.zeros((len(phrases), self.word_vectors.shape[1]))
        missing = []
        for total, phrase, each in zip(sums, phrases, split, strict=True):
            total += sum(known[word] for word in each)
            missing += [word for word in each if not known[word].any()] if each else [phrase]
        return sums / _lengths(sums)[:, None], tuple(dict.fromkeys(missing))

    def project(self, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`direction` times each query's unit vector, and times each vocabulary word's."""
        by_word = (self.word_vectors @ direction.astype(np.float32)).astype(np.float64)
        sums = np.bincount(self.word_owners, by_word[self.word_rows], len(self.names))
        return sums / self.lengths, by_word / self._word_lengths

    def similarities(self, column: int, phrases: Sequence[str]) -> np.ndarray:
        """The cosine of one query with each phrase; NaN where either has no vector."""
        first, last = np.searchsorted(self.word_owners, [column, column + 1])
        total = self.word_vectors[self.word_rows[first:last]].sum(axis=0)
        return self.phrase_vectors(phrases)[0] @ total / self.lengths[column]

    def reformulations(self) -> np.ndarray:
        """A group id per query, shared by those that differ only in stop words and word order."""
        bounds = np.searchsorted(self.word_owners, np.arange(len(self.names) + 1)).tolist()
        rows = self.word_rows.tolist()
        groups: dict[object, int] = {}
        keys = (tuple(rows[bounds[i] : bounds[i + 1]]) or i for i in range(len(self.names)))
        return np.array([groups.setdefault(key, len(groups)) for key in keys], np.int64)

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each word's place in the vocabulary."""
        return dict(zip(self.vocabulary, range(len(self.vocabulary)), strict=True))


def query_space(
    names: tuple[str, ...], settings: EmbeddingSettings, monitor: Monitor = SILENT
) -> QuerySpace:
    source, language = vectors_for(names, settings, monitor)
    key = [source.revision, language, names]
    entry = cached("space", key, lambda: _embed(names, source, language, monitor))
    return QuerySpace(names, source, language, entry)


def _embed(names: Sequence[str], source: WordVectors, language: str, monitor: Monitor) -> Entry:
    monitor.step("Embedding words")
    rows: dict[str, int] = defaultdict(itertools.count().__next__)
    places, sizes = array("q"), array("q")
    for start in range(0, len(names), _CHUNK_QUERIES):
        split = content_words(names[start : start + _CHUNK_QUERIES], language)
        # Sorting makes reformulations add up in the same order, and so tie exactly.
        places.extend(map(rows.__getitem__, itertools.chain.from_iterable(map(sorted, split))))
        sizes.extend(map(len, split))
    general = [rows[word] for word in source.general_words(monitor)]
    word_vectors = source.vectors(list(rows), monitor)
    word_rows, counts = np.array(places), np.array(sizes)
    arrays = {
        "vectors": word_vectors,
        "general_rows": np.array(general, np.intp),
        "word_rows": word_rows,
        "word_owners": np.repeat(np.arange(len(names)), counts),
        "lengths": _query_lengths(word_vectors, word_rows, counts, monitor),
        "word_lengths": _lengths(word_vectors),
    }
    return Entry(arrays, list(rows))


def _query_lengths(
    vectors: np.ndarray, word_rows: np.ndarray, counts: np.ndarray, monitor: Monitor
) -> np.ndarray:
    """The length of each query's summed vector, taking queries of equal word counts together."""
    lengths, starts = np.full(len(counts), np.nan), np.cumsum(counts) - counts
    for count in set(counts.tolist()) - {0}:
        queries = np.flatnonzero(counts == count)
        for chunk in np.array_split(queries, len(queries) // _CHUNK_QUERIES + 1):
            monitor.step("Embedding queries")
            sums = vectors[word_rows[starts[chunk]]]
            for position in range(1, count):
                sums += vectors[word_rows[starts[chunk] + position]]
            lengths[chunk] = _lengths(sums)
    return lengths


def _lengths(vectors: np.ndarray) -> np.ndarray:
    """NaN for a row of zeros, so that whatever has no vector gets no score."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors), dtype=np.float64)
    return np.where(lengths > 0, lengths, np.nan)
