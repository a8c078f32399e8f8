"""Which language a list of queries is in, and the vectors that suit it."""

from collections.abc import Sequence
from functools import cache
from zlib import crc32

from core.embeddings.glossary import Glossed, translations
from core.embeddings.hub import Unreachable
from core.embeddings.settings import MULTILINGUAL_EMBEDDINGS, EmbeddingSettings
from core.embeddings.source import WordVectors, open_vectors
from core.embeddings.tokens import LANGUAGES, split_words, stop_words, word_list
from core.support.cache import Entry, cached
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

_SAMPLED_TEXTS, _MOST_DRAWN_FROM = 150, 3000
# In real English lists about half of the distinct words or more are common ones; in others, 20%.
_PLAINLY_ENGLISH = 0.4
# Words such as 'influenza' and 'virus' are in every language, so the first few prove nothing.
_SHARED_WORDS = 2
# The lead over English, in log likelihood, that another language needs: in all, and for each word.
# Brand and Latin names give it a small one by chance.
_LEAST_LEAD, _LEAD_PER_WORD = 20, 1
# What a language gains if all the words are in its glossary or stop words. It settles short lists.
_OWN_WORDS_LEAD = 50
# The multilingual model's other languages. We have no stop words for these.
_OTHERS = "ar bg cs el fa gu he hi hr hy id ja ka ko lt lv mk mr pl ro sk sl sr th uk ur vi zh"


def vectors_for(
    texts: Sequence[str], settings: EmbeddingSettings, monitor: Monitor = SILENT
) -> tuple[WordVectors, str]:
    """The vectors and the language of the stop words. What is not set follows from the texts."""
    spoken = language_of(texts) if settings.language in ("auto", "none") else settings.language
    language = spoken if settings.language == "auto" else settings.language
    if settings.embeddings or spoken == "english":
        return open_vectors(settings.embeddings, monitor), language
    try:
        return Glossed(open_vectors(MULTILINGUAL_EMBEDDINGS, monitor), spoken), language
    except Unreachable as error:
        name = "not in English" if spoken == "none" else f"in {spoken.title()}"
        raise InputError(
            f"The words are {name}, which needs a multilingual model. {error} With --language "
            "english, the English model is used all the same."
        ) from error


def language_of(texts: Sequence[str]) -> str:
    """English unless they are plainly not, and 'none' for a language that we have no name for."""
    # Drawn by content, so that order has no say. A huge list is thinned first, to be quick.
    thinned = texts[:: len(texts) // _MOST_DRAWN_FROM + 1]
    sample = sorted(thinned, key=lambda text: crc32(text.encode(errors="replace")))[:_SAMPLED_TEXTS]
    words = sorted({word for each in split_words(sample) for word in each if _is_telling(word)})
    common = sum(word in _common_english() for word in words)
    if common == len(words) or common - _SHARED_WORDS >= _PLAINLY_ENGLISH * len(words):
        return "english"
    return cached("language", words, lambda: Entry(facts=_identified(words))).facts


def _is_telling(word: str) -> bool:
    """Codes and initials belong to no language."""
    return not word.isascii() or (word.isalpha() and len(word) > 2)


def _identified(words: Sequence[str]) -> str:
    import py3langid

    likelihoods = dict(py3langid.rank(" ".join(words)))
    uncommon = set(words) - _common_english()
    for code, name in LANGUAGES.items():
        own = stop_words(name).union(*translations(name).values())
        likelihoods[code] += _OWN_WORDS_LEAD * len(uncommon & own) / len(words)
    best = max([*LANGUAGES, *_OTHERS.split()], key=likelihoods.__getitem__)
    is_clear = likelihoods[best] - likelihoods["en"] > _LEAST_LEAD + _LEAD_PER_WORD * len(words)
    return LANGUAGES.get(best, "none") if is_clear else "english"


@cache
def _common_english() -> frozenset[str]:
    lines = word_list("general_words.txt") + word_list("health_words.txt")
    return stop_words("english").union(*(line.split() for line in lines))
