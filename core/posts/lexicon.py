"""Finding a set of n-grams in a chunk: a trie that all of its positions walk at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from core.posts.chunks import Chunk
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
        stems = np.append(self._stems.get_indexer(chunk.stems)[chunk.tokens], -1)
        owners = np.pad(chunk.owners, (0, 1), constant_values=-1)
        starts = np.flatnonzero(stems >= 0)
        nodes = np.full(len(starts), -1)
        for length in range(self._depth):
            lasts = starts + length
            inside = (owners[lasts] == owners[starts]) & (stems[lasts] >= 0)
            nodes = self._edges.get_indexer(pack(nodes[inside], stems[lasts[inside]]))
            starts, nodes = starts[inside][nodes >= 0], nodes[nodes >= 0]
            yield starts, nodes


def pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high.astype(np.int64) << _HALF | low


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique` and `pd.unique` hash them, which takes several times as long as sorting."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> _HALF, keys & (2**_HALF - 1)
