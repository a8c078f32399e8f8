"""Finding given n-grams in posts, and every n-gram above a minimum count.

An n-gram can be frequent only if both of the shorter ones in it are (Apriori). So there is a pass
for each length, and each adds up on disk just the n-grams that the pass before left possible.
"""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from core.posts.corpus import Chunk, Corpus, pair_groups, write_pairs
from core.posts.words import Term

_HALF = 32


class Lexicon:
    """The terms must be distinct. Node i is term i; the prefixes that are no terms come after."""

    def __init__(self, terms: Sequence[Term]) -> None:
        prefixes = (term[:length] for term in terms for length in range(1, len(term)))
        nodes = {term: node for node, term in enumerate(dict.fromkeys([*terms, *prefixes]))}
        stems = {stem: index for index, stem in enumerate({term[-1] for term in nodes})}
        edges = [nodes.get(term[:-1], -1) << _HALF | stems[term[-1]] for term in nodes]
        self.size, self._depth = len(terms), max(map(len, terms), default=0)
        self._stems = pd.Index(np.array(list(stems), np.uint64))
        self._edges = pd.Index(np.array(edges, np.int64))
        # These spare most look-ups of an edge. Their last entry is for a stem that no term has.
        self._roots = np.array([*(nodes.get((stem,), -1) for stem in stems), -1], np.int32)
        self._is_prefix = np.zeros(len(nodes), bool)
        self._stands_at = np.zeros((self._depth, len(stems) + 1), bool)
        for term in nodes:
            self._stands_at[len(term) - 1, stems[term[-1]]] = True
            if len(term) > 1:
                self._is_prefix[nodes[term[:-1]]] = True

    def find(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Each post and term such that the post holds the term, once."""
        found = [np.zeros(0, np.int64)]
        for starts, nodes in self._walk(chunk):
            is_term = nodes < self.size
            found.append(pack(chunk.owners[starts[is_term]], nodes[is_term]))
        return unpack(distinct(np.concatenate(found)))

    def extensions(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Where two terms of the greatest length overlap in all but a word, and so make an n-gram
        one word longer: the posts, and the two terms packed into one key."""
        *_, (starts, nodes) = self._walk(chunk)
        owners = chunk.owners[starts]
        joined = np.flatnonzero((np.diff(starts) == 1) & (np.diff(owners) == 0))
        return owners[joined], pack(nodes[joined], nodes[joined + 1])

    def _walk(self, chunk: Chunk) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each length in turn, where a node of that length starts, and which it is."""
        by_word = self._stems.get_indexer(chunk.stems).astype(np.int32)
        nodes = self._roots[by_word].take(chunk.tokens)
        nodes = nodes.take(starts := np.flatnonzero(nodes >= 0))
        yield starts, nodes
        following = np.full(len(chunk.tokens), -1, np.int32)
        by_word.take(chunk.tokens[1:], out=following[:-1], mode="clip")
        following[np.flatnonzero(chunk.owners[1:] != chunk.owners[:-1])] = -1
        for length in range(1, self._depth):
            stems = following[length - 1 :].take(starts)
            may_go_on = self._is_prefix.take(nodes) & self._stands_at[length].take(stems)
            going = np.flatnonzero(may_go_on)
            nodes = self._edges.get_indexer(pack(nodes.take(going), stems.take(going)))
            found = np.flatnonzero(nodes >= 0)
            starts, nodes = starts.take(going.take(found)), nodes.take(found)
            yield starts, nodes


def pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    keys = np.left_shift(high, _HALF, dtype=np.int64)
    keys |= low
    return keys


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique` and `pd.unique` hash them, which takes several times as long as sorting."""
    keys, is_first = np.sort(keys), np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return keys[is_first]


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> _HALF, keys & (2**_HALF - 1)


def frequent_terms(
    corpus: Corpus, min_count: int, most: int, within: Lexicon | None = None
) -> tuple[dict[Term, int], int]:
    """How many posts hold each frequent n-gram, and `min_count` as raised to leave only `most`.

    With `within`, only the posts that hold one of its terms are looked at.
    """
    found: dict[Term, int] = {}
    shorter: list[Term] = []
    for length in range(1, corpus.settings.max_words + 1):
        task = partial(_candidates, Lexicon(shorter) if shorter else None, within)
        with tempfile.TemporaryFile() as file:
            for keys, counts in corpus.map(task, f"Finding frequent {length}-grams"):
                write_pairs(file, keys, counts)
            for pairs in pair_groups(file):
                totals = pd.Series(pairs["value"]).groupby(pairs["key"], sort=False).sum()
                min_count = _raised(min_count, [*found.values()], totals.to_numpy(), most)
                kept = totals[totals >= min_count]
                found = {term: count for term, count in found.items() if count >= min_count}
                found |= zip(_terms(kept.index.to_numpy(), shorter), kept.tolist(), strict=True)
        if not (shorter := [term for term in found if len(term) == length]):
            break
    return found, min_count


def holding(lexicon: Lexicon, chunk: Chunk) -> np.ndarray:
    """Whether each post holds any of the terms."""
    return np.bincount(lexicon.find(chunk)[0], minlength=len(chunk.periods)) > 0


def _candidates(
    shorter: Lexicon | None, within: Lexicon | None, chunk: Chunk
) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the n-grams that could be frequent, and how many posts hold each."""
    if within:
        chunk = chunk.keeping(holding(within, chunk))
    if shorter:
        posts, keys = shorter.extensions(chunk)
        codes, found = pd.factorize(keys)
    else:
        by_word, found = pd.factorize(chunk.stems)
        posts, codes = chunk.owners, by_word.take(chunk.tokens)
    return found, np.bincount(unpack(distinct(pack(posts, codes)))[1], minlength=len(found))


def _raised(min_count: int, earlier: list[int], fresh: np.ndarray, most: int) -> int:
    """The least minimum that leaves at most `most` n-grams. Equal counts stay or go together."""
    counts = np.concatenate([earlier, fresh[fresh >= min_count]])
    return int(np.sort(counts)[-most - 1]) + 1 if len(counts) > most else min_count


def _terms(keys: np.ndarray, shorter: list[Term]) -> list[Term]:
    if not shorter:
        return [(stem,) for stem in keys.tolist()]
    firsts, seconds = (half.tolist() for half in unpack(keys))
    return [shorter[a] + shorter[b][-1:] for a, b in zip(firsts, seconds, strict=True)]
