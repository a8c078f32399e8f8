"""What each query means: how close it is to a concept, one phrase at a time.

Eq. 7 sums over the phrases, so one more phrase changes every query's standing. Here each phrase
claims its own queries: a positive one can only bring queries in, a negative one only take its own.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from core.concepts.concept import Concept
from core.concepts.knowledge import listed
from core.concepts.phrases import measured_phrase
from core.embeddings.space import QuerySpace

CLOSE = 5.2
"""In standard deviations of the general words' cosines. Real off-topic queries reach 4.4."""
_ALWAYS_CLOSE = 0.7
"""A cosine that is close even among vectors so short that general words spread widely."""
_SAME_TEXT = 0.85
"""The cosine of a query with its paraphrases."""


@dataclass(frozen=True, eq=False)
class Meaning:
    """Arrays have one value per query, unless they say otherwise."""

    claims: np.ndarray
    """(positive phrases, queries): whether the query is close to the phrase, or has its words."""
    nearest: np.ndarray
    """The closest positive phrase."""
    closeness: np.ndarray
    """To that phrase, in the units of `CLOSE`; NaN for a query that has no vector."""
    veto: np.ndarray
    """The negative phrase that rules the query out, or -1."""
    worried: np.ndarray
    is_calibrated: bool
    """False if the vectors have too few general words to say what is close."""

    def claiming(self, queries: np.ndarray) -> "Meaning":
        """With exactly these queries claimed, each by its nearest phrase."""
        return replace(self, claims=queries & (self.nearest == np.c_[: len(self.claims)]))


def meaning_of(space: QuerySpace, concept: Concept) -> Meaning:
    positives = [measured_phrase(space, text) for text in concept.positive]
    cosines = np.array([phrase.cosines for phrase in positives])
    said = np.array([phrase.said_by for phrase in positives])
    spreads = np.minimum([[phrase.spread] for phrase in positives], _ALWAYS_CLOSE / CLOSE)
    closeness = cosines / spreads.astype(np.float32)
    closeness[said] = np.maximum(closeness[said], CLOSE)

    veto, paraphrase = (
        np.full(len(space.names), -1, np.int16),
        np.maximum(cosines.max(axis=0), _SAME_TEXT),
    )
    for index, text in enumerate(concept.negative):
        negative = measured_phrase(space, text)
        kin = negative.said_by | (negative.cosines > paraphrase)
        # 'the flu' as a negative cannot mean every flu query while 'flu' is a positive.
        spared = said[[phrase.says(negative) for phrase in positives]].any(axis=0)
        veto[(veto < 0) & (kin & ~spared | negative.repeated_by)] = index
    best = closeness.max(axis=0)
    return Meaning(
        claims=closeness >= CLOSE,
        nearest=closeness.argmax(axis=0).astype(np.int16),
        closeness=np.where(np.isinf(best), np.nan, best),
        veto=veto,
        worried=_worried(space),
        is_calibrated=any(np.isfinite(phrase.spread) for phrase in positives),
    )


@lru_cache(maxsize=2)
def _worried(space: QuerySpace) -> np.ndarray:
    ill, worried = (
        np.max([measured_phrase(space, word).cosines for word in words], axis=0).clip(0)
        for words in listed("motives").values()
    )
    return 1 / (1 + np.exp(10 * (ill - worried)))
