"""The words of a post and their stems, by nltk.

nltk takes most of the time in any count, and posts keep reusing the same pieces between spaces.
So each distinct piece is tokenised once, and each distinct word is stemmed once.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

import xxhash
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.tokenize import TweetTokenizer

from core.embeddings.tokens import split_words, stop_words

Term = tuple[int, ...]
"""An n-gram, as the keys of its stems."""

_REMEMBERED = 2**18
_LONGEST_PIECE = 300
_TOKENIZER = TweetTokenizer(match_phone_numbers=False)
_PLAINLY_NO_WORD = re.compile(r"https?://\S*|@\w+:?")
_PLAINLY_ONE_WORD = re.compile(r"([a-z]+)[,.!?]*")
_DRAWN_OUT = re.compile(r"(.)\1{3,}")
_LINK_OR_NAME = re.compile(r"@|://|^www\.|\.[a-z]+/|\.(com|org|net|gov|edu|uk)$")
_RETWEET = re.compile(r"\s*RT:? @\w", re.IGNORECASE)


def post_words(text: str) -> list[str]:
    """Lower-case words and hashtags, without links, mentions, numbers and emoticons."""
    return list(chain.from_iterable(map(_piece_words, text.split())))


def is_retweet(text: str) -> bool:
    return _RETWEET.match(text) is not None


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Porter's for English, as in the lecture, and Snowball's for others. Hashtags stay whole."""
    if language == "english":
        stem = PorterStemmer().stem
    else:
        stem = SnowballStemmer(language).stem if language in SnowballStemmer.languages else str
    return lru_cache(_REMEMBERED)(lambda word: word if word.startswith("#") else stem(word))


def stem_key(word: str, language: str) -> int:
    return xxhash.xxh3_64_intdigest(stemmer(language)(word).encode())


def term_of(phrase: str, language: str) -> Term:
    ignored = stop_words(language)
    return tuple(stem_key(word, language) for word in post_words(phrase) if word not in ignored)


@lru_cache(_REMEMBERED)
def _piece_words(piece: str) -> tuple[str, ...]:
    if len(piece) > _LONGEST_PIECE or _PLAINLY_NO_WORD.fullmatch(piece):
        return ()
    piece = _DRAWN_OUT.sub(r"\1\1\1", piece.replace("İ", "i").lower())
    if plain := _PLAINLY_ONE_WORD.fullmatch(piece):
        return (plain[1],)
    tokens = (token for token in _TOKENIZER.tokenize(piece) if not _LINK_OR_NAME.search(token))
    wordy = " ".join(token for token in tokens if token[0].isalnum() or token[0] in "#_")
    return tuple(word for word in split_words([wordy])[0] if not word.isnumeric())
