"""Every n-gram above a minimum count, exactly, in memory that does not grow with the posts.

An n-gram can be frequent only if both of the shorter ones in it are. So there is a pass for each
length, and each adds up on disk just the n-grams that the pass before left possible.
"""

import tempfile
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from core.posts.chunks import Chunk
from core.posts.corpus import Corpus
from core.posts.lexicon import Lexicon, distinct, pack, unpack
from core.posts.spill import pair_groups, write_pairs
from core.posts.words import Term


@dataclass(frozen=True)
class Frequent:
    counts: dict[Term, int]
    """How many posts hold each n-gram."""
    min_count: int
    """Above the one asked for if that left too many."""


def frequent_terms(
    corpus: Corpus, min_count: int, most: int, within: Lexicon | None = None
) -> Frequent:
    """With `within`, only the posts that hold one of its terms are looked at."""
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
    return Frequent(found, min_count)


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
