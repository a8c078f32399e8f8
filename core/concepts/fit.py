"""Whether a concept speaks of these queries at all, or of another disease or language."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from core.embeddings.space import QuerySpace
from core.embeddings.tokens import content_words, word_list

_SAME_MEANING = 0.75
_THEME_SHARE = 0.2
_LEAST_ENGLISH = 0.3
TRANSLATIONS = (("water", "wasser", "agua"), ("dog", "hund", "perro"), ("cheese", "käse", "queso"))


def concept_fits(space: QuerySpace, positive: Sequence[str], any_relevant: bool) -> bool:
    """`any_relevant` says that some query stands out from general words."""
    phrases = [[w.lstrip("#") for w in words] for words in content_words(positive, space.language)]
    uses = Counter(word for words in phrases for word in words)
    # A concept's theme is a word that its phrases keep coming back to, as 'flu' is in C1.
    theme = {word for word, count in uses.items() if count > 1 and [word] in phrases}
    present = {word for word in uses if space.uses(word)}
    if present & theme or (len(present) > 1 and not theme):
        return True
    is_foreign = len(present) < 2 and _is_english(list(uses)) and not _has_english_queries(space)
    if is_foreign and not _translates(space):
        return False

    vectors = space.phrase_vectors(list(uses))[0]
    close = np.array([space.project(vector)[1] > _SAME_MEANING for vector in vectors])
    matched = {word for word, row in zip(uses, close, strict=True) if space.word_uses[row].any()}
    if matched & theme or not theme:
        return bool(matched) or any_relevant
    # Fever and hospitals are common to many diseases, so the queries' own theme decides.
    commonest = int(space.word_uses.argmax())
    is_theme = space.word_uses[commonest] >= max(2, _THEME_SHARE * len(space.names))
    return bool(matched) and bool(close[:, commonest].any() or not is_theme)


@cache
def _english() -> frozenset[str]:
    lines = word_list("general_words.txt") + word_list("health_words.txt")
    return frozenset(word for line in lines for word in line.split())


def _is_english(words: Sequence[str]) -> bool:
    return sum(word in _english() for word in words) * 2 > len(words)


def _has_english_queries(space: QuerySpace) -> bool:
    english = np.array([word in _english() for word in space.vocabulary], bool)
    lettered = np.array([word.isalpha() for word in space.vocabulary], bool)
    return bool(space.word_uses[english].sum() >= _LEAST_ENGLISH * space.word_uses[lettered].sum())


def _translates(space: QuerySpace) -> bool:
    """Whether the vectors put a word and its translations together."""
    groups = (space.phrase_vectors(words)[0] for words in TRANSLATIONS)
    return bool(np.mean([vectors[1:] @ vectors[0] for vectors in groups]) > _SAME_MEANING)
