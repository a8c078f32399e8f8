"""Words that would sharpen a concept, from the queries that follow the truth best."""

import numpy as np

from core.concepts.matching import FEWEST_GENERAL_WORDS, measured_phrase
from core.concepts.ranking import Ranking, best_first
from core.embeddings.space import QuerySpace
from core.embeddings.tokens import split_words

_SUGGESTIONS = 8
_NOTABLE_QUERIES = 1000
"""Only this many have a say: those with the strongest correlation of either sign."""
_LEAST_R = 0.3
_RELATED = 0.2
"""A word this close to the concept, such as 'strep', is never offered as a negative."""


def suggest_words(
    space: QuerySpace, ranking: Ranking, correlations: np.ndarray
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Words to add to each side.

    A well-correlated query that is on topic votes for its word that is closest to the concept, so
    'flu duration' has nothing new to offer. One that only shares the season votes against.
    """
    r = np.nan_to_num(np.asarray(correlations, float))
    r[best_first(np.abs(r))[_NOTABLE_QUERIES:]] = 0
    strength = np.where(r > _LEAST_R, r**2, 0)
    phrases = [measured_phrase(space, text) for text in ranking.concept.positive]
    closeness = np.max([phrase.word_cosines for phrase in phrases], axis=0)
    related = closeness > _RELATED

    def per_word(by_query: np.ndarray, places: np.ndarray | bool = True) -> np.ndarray:
        weights = by_query[space.word_owners] * places
        return np.bincount(space.word_rows, weights, len(space.vocabulary))

    fit = _telling(space, ranking) & (per_word(r < 0) == 0)
    common = np.zeros(len(fit), bool)
    common[space.general_rows] = len(space.general_rows) >= FEWEST_GENERAL_WORDS

    def best(votes: np.ndarray) -> tuple[str, ...]:
        rows = np.flatnonzero(fit & (votes > 0))
        return tuple(space.vocabulary[row] for row in rows[best_first(votes[rows])[:_SUGGESTIONS]])

    if not ranking.fits:
        return best(per_word(strength) * ~common), ()
    closest = np.full(len(r), -np.inf, closeness.dtype)
    np.maximum.at(closest, space.word_owners, closeness[space.word_rows])
    is_closest = closeness[space.word_rows] == closest[space.word_owners]
    follows, still = ranking.on_topic, ~ranking.on_topic
    if np.isfinite(ranking.movement_r).any() and (tracking := ranking.tracking):
        follows, still = follows & (tracking.evidence > 0), tracking.evidence == 0
    spurious = (strength > 0) & still
    only_spurious = (per_word(spurious) > 1) & (per_word((strength > 0) & ~still) == 0)
    return (
        best(per_word(strength * follows, is_closest) * ~common),
        best(per_word(strength * spurious) * (only_spurious & ~related)),
    )


def _telling(space: QuerySpace, ranking: Ranking) -> np.ndarray:
    """The words that could stand alone in a concept, and are not in it yet."""
    concept = ranking.concept
    used = {word for each in split_words(concept.positive + concept.negative) for word in each}
    whole = [
        word not in used and not word.isdigit() and (len(word) > 2 or not word.isascii())
        for word in space.vocabulary
    ]
    return np.array(whole, bool) & space.word_vectors.any(axis=1)
