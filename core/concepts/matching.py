"""Texts measured against every query: a concept's phrases, and the terms that flutui lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.concepts.knowledge import Term, terms
from core.embeddings.space import QuerySpace
from core.embeddings.tokens import content_words
from core.support.cache import Entry, cached

FEWEST_GENERAL_WORDS = 200
_SAME_WORD = 0.75
"""The cosine of a word with its plurals and synonyms: 'flu' and 'influenza', but not 'fever'."""
_SAME_TERM, _TIE = 0.85, 0.02
"""A word stands for the listed words that are this close, and within `_TIE` of the closest."""
_REMEMBERED_PHRASES = 32
_CHUNK = 8192


@dataclass(frozen=True, eq=False)
class Phrase:
    words: Sequence[str]
    vectors: np.ndarray
    """A centred unit row per word; zeros for one that has no vector."""
    cosines: np.ndarray
    """With each query; -inf where either has no vector."""
    word_cosines: np.ndarray
    """With each word of the vocabulary; -inf for one that has no vector."""
    spread: float
    """The standard deviation of its cosines with general words; infinite with too few of them."""
    said_by: np.ndarray
    """The queries that have each of its words, or a synonym."""
    repeated_by: np.ndarray
    """The queries that differ from it only in stop words and word order."""

    def says(self, other: "Phrase") -> bool:
        """Whether it has each word of the other, or a synonym."""
        similar = (other.vectors @ self.vectors.T > _SAME_WORD).any(axis=1)
        own = {word.lstrip("#") for word in self.words}
        same = np.array([word.lstrip("#") in own for word in other.words], bool)
        return bool((similar | same).all())


@lru_cache(maxsize=_REMEMBERED_PHRASES)
def measured_phrase(space: QuerySpace, text: str) -> Phrase:
    centred = _centred(space)
    (words,) = content_words([text], space.language)
    vectors = space.vectors_of(words)
    vectors = vectors - np.outer(vectors.any(axis=1), centred.centre)
    whole, *each = centred.products(_unit(np.vstack([vectors.sum(axis=0), vectors])))
    cosines = _per_query(space, whole) / centred.query_lengths
    word_cosines = np.nan_to_num(whole / centred.word_lengths, nan=-np.inf)
    general = word_cosines[centred.general]

    said_by = np.full(len(space.names), bool(words))
    for word, products in zip(words, each, strict=True):
        same = products / centred.word_lengths > _SAME_WORD
        said_by &= _per_query(space, same | _marked(space, [word, word.lstrip("#")])) > 0
    only_its_words = _per_query(space, ~_marked(space, words)) == 0
    return Phrase(
        words,
        _unit(vectors),
        np.where(np.isfinite(cosines) & vectors.any(), cosines, -np.inf).astype(np.float32),
        word_cosines,
        float(general.std()) if general.any() else np.inf,
        said_by,
        said_by & only_its_words,
    )


@dataclass(frozen=True, eq=False)
class TermMatches:
    """Where the queries stand among the listed terms. No concept has a say in this."""

    terms: tuple[Term, ...]
    nearest: np.ndarray
    """Each query's closest term."""
    cosines: np.ndarray
    """With that term; 0 for a query that has no vector."""
    spreads: np.ndarray
    """Of each term's cosines with general words."""
    said: np.ndarray
    """Two rows: queries, and a term whose every word each one has."""

    def saying(self, wanted: np.ndarray) -> np.ndarray:
        """For each query, one of the `wanted` terms that it has, or -1."""
        found = np.full(len(self.nearest), -1)
        queries, said = self.said[:, wanted[self.said[1]]]
        found[queries] = said
        return found


@lru_cache(maxsize=2)
def term_matches(space: QuerySpace) -> TermMatches:
    listed = terms(space.language)
    key = [space.revision, space.language, space.names, [list(term) for term in listed]]
    return TermMatches(listed, **cached("terms", key, lambda: _match(space, listed)).arrays)


def _match(space: QuerySpace, listed: Sequence[Term]) -> Entry:
    from scipy.sparse import csr_array, vstack

    centred, split = _centred(space), content_words([term.text for term in listed], "english")
    words = sorted(set().union(*split))
    parts = np.array([[word in each for each in split] for word in words], np.float32)
    is_brand = np.array([term.is_brand for term in listed])
    vectors = space.vectors_of(words) * parts[:, ~is_brand].any(axis=1, keepdims=True)
    is_known = vectors.any(axis=1)
    vectors = vectors - np.outer(is_known, centred.centre)
    # Without a vector for 'typhoid', 'typhoid fever' would stand for any fever.
    directions = _unit(parts.T @ vectors) * (~is_known @ parts == 0)[:, None]

    products = centred.products(directions).T
    general = products[centred.general] / centred.word_lengths[centred.general, None]
    ones, shape = np.ones(len(space.word_rows), np.float32), (len(space.names), len(products))
    uses = csr_array((ones, (space.word_owners, space.word_rows)), shape)
    stands_for = csr_array(_stands_for(space, words, _unit(vectors)), dtype=np.float32)
    nearest, best, said = [], [], []
    for start in range(0, len(space.names), _CHUNK):
        chunk = uses[start : start + _CHUNK]
        sums = chunk @ products
        nearest.append(sums.argmax(axis=1))
        best.append(sums.max(axis=1))
        said.append(csr_array((chunk @ stands_for).sign() @ parts == parts.sum(axis=0)))
    arrays = {
        "nearest": np.concatenate(nearest),
        "cosines": np.nan_to_num(np.concatenate(best) / centred.query_lengths),
        "spreads": general.std(axis=0) if len(general) else np.full(len(listed), np.inf),
        "said": np.array(vstack(said).nonzero()),
    }
    return Entry(arrays)


def _stands_for(space: QuerySpace, words: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """(vocabulary, words): whether one is the other, or the closest to it and a synonym."""
    centred = _centred(space)
    cosines = np.nan_to_num(centred.products(vectors) / centred.word_lengths).T
    for place, word in enumerate(words):
        if word in space.rows:
            cosines[space.rows[word], place] = 1
    return (cosines > _SAME_TERM) & (cosines > cosines.max(axis=1, keepdims=True) - _TIE)


def _per_query(space: QuerySpace, by_word: np.ndarray) -> np.ndarray:
    """The sum over each query's words of a value per word of the vocabulary."""
    return np.bincount(space.word_owners, by_word[space.word_rows], len(space.names))


class _Centred:
    """A space less the mean of its general words, which all words share to some degree.

    Left in, that mean makes a long query look close to everything.
    """

    def __init__(self, space: QuerySpace) -> None:
        self._vectors = vectors = space.word_vectors
        squares = np.einsum("ij,ij->i", vectors, vectors)
        self._known = squares > 0
        general = space.general_rows[self._known[space.general_rows]]
        self.general = general if len(general) >= FEWEST_GENERAL_WORDS else general[:0]
        self.centre = vectors[self.general].sum(axis=0) / max(len(self.general), 1)
        # |v - n c|² = |v|² - 2n v·c + n² |c|², so no centred copy of the vectors is needed.
        along, square = vectors @ self.centre, self.centre @ self.centre
        self.word_lengths = _root(squares - 2 * along + self._known * square)
        # A word at the very centre has no direction, so it has no cosine to measure a spread by.
        self.general = self.general[np.isfinite(self.word_lengths[self.general])]
        counts, along = _per_query(space, self._known), _per_query(space, along)
        self.query_lengths = _root(space.lengths**2 - 2 * counts * along + counts**2 * square)

    def products(self, directions: np.ndarray) -> np.ndarray:
        """Each direction times each centred word, as (directions, words)."""
        directions = directions.astype(np.float32)
        return (self._vectors @ directions.T - np.outer(self._known, directions @ self.centre)).T


_centred = lru_cache(maxsize=2)(_Centred)


def _marked(space: QuerySpace, words: Sequence[str]) -> np.ndarray:
    marked = np.zeros(len(space.vocabulary), bool)
    marked[[space.rows[word] for word in words if word in space.rows]] = True
    return marked


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _root(squares: np.ndarray) -> np.ndarray:
    """NaN for no length at all, so that what has no vector is close to nothing."""
    return np.sqrt(np.where(squares > 1e-9, squares, np.nan))
