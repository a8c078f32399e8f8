"""Everyday words for illness in six languages, and their English.

Given one word alone, the multilingual model finds the English of only about half of them. It knows
little of 'Grippe', 'griep' or 'Husten', which are the very words that a study turns on.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from core.embeddings.source import WordVectors
from core.embeddings.tokens import content_words, word_list
from core.support.progress import SILENT, Monitor
from core.support.text import without_accents

# Where words are joined with no space, as in 'Grippewelle'.
_COMPOUNDING = ("german", "dutch")
# A shorter word is found inside others by chance.
_SHORTEST_STEM = 5
_SHORTEST_REST = 4
_ENDINGS = ("s", "es", "e", "n", "en")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


@cache
def translations(language: str) -> dict[str, list[str]]:
    """Each English term's forms in `language`, the commonest first. Empty for one we lack."""
    heading, *rows = (line.split(" | ") for line in word_list("glossary.txt"))
    if language not in heading:
        return {}
    return {row[0]: row[heading.index(language)].split("/") for row in rows}


def in_english(word: str, language: str) -> list[str]:
    """The English for a word of the glossary, for its plural, or for that part of a compound."""
    known = _english_of(language)
    if word in known:
        return known[word]
    for cut in range(len(word) - 1, _SHORTEST_STEM - 1, -1):
        if word[:cut] in known and word[cut:] in _ENDINGS:
            return known[word[:cut]]
        if language in _COMPOUNDING and len(word) - cut >= _SHORTEST_REST:
            for stem, rest in ((word[:cut], word[cut:]), (word[-cut:], word[:-cut])):
                if stem in known:
                    return known[stem] + in_english(rest, language)
    return [word]


class Glossed:
    """Multilingual vectors in which a word for illness has the vector of its English."""

    def __init__(self, source: WordVectors, language: str) -> None:
        self.name, self.revision = source.name, f"{source.revision}+glossary-{language}"
        self._source, self._language = source, language

    def vectors(self, words: Sequence[str], monitor: Monitor = SILENT) -> np.ndarray:
        parts = [in_english(word.lstrip("#") or word, self._language) for word in words]
        vectors = self._source.vectors([part for each in parts for part in each], monitor)
        sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])]))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def general_words(self, monitor: Monitor = SILENT) -> Sequence[str]:
        return self._source.general_words(monitor)

    def warm(self) -> None:
        self._source.warm()


@cache
def _english_of(language: str) -> dict[str, list[str]]:
    """Keyed by each spelling of a single word, since people often type no accents."""
    return {
        spelling: content_words([english], "english")[0]
        for english, forms in translations(language).items()
        for form in forms
        for spelling in (form, without_accents(form), form.translate(_UMLAUTS))
    }
