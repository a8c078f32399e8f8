"""Whether a concept speaks of these queries at all, or of another disease or language."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from core.embeddings.languages import language_of
from core.embeddings.space import QuerySpace
from core.embeddings.tokens import content_words

_SAME_MEANING = 0.75
_THEME_SHARE = 0.2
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
    if len(present) < 2 and _is_lost_in_translation(space, positive):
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


def _is_lost_in_translation(space: QuerySpace, positive: Sequence[str]) -> bool:
    """Whether the concept is English, the queries are not, and the vectors cannot join the two."""
    if language_of(space.names) == "english" or language_of(positive) != "english":
        return False
    groups = (space.phrase_vectors(words)[0] for words in TRANSLATIONS)
    return not np.mean([vectors[1:] @ vectors[0] for vectors in groups]) > _SAME_MEANING
