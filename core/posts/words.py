"""The words of a post and their stems, by nltk.

nltk takes most of the time in any count, and posts keep reusing the same pieces between spaces.
So each distinct piece is tokenised once, and each distinct word is stemmed once.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.tokenize import TweetTokenizer

from core.embeddings.tokens import split_words, stop_words

Term = tuple[int, ...]
"""An n-gram, as the keys of its stems."""

_REMEMBERED = 2**18
_LONGEST_PIECE = 300
_TOKENIZER = TweetTokenizer(match_phone_numbers=False)
_PLAINLY_NO_WORD = re.compile(r"^(?:https?://\S*|@\w+:?)$")
_PLAINLY_ONE_WORD = r"^[a-zA-Z]{1,100}[,.!?]{0,100}$"
_FOUR_ALIKE = "(?i)" + "|".join(4 * letter for letter in ascii_lowercase)
_DRAWN_OUT = re.compile(r"(.)\1{3,}")
_LINK_OR_NAME = re.compile(r"@|://|^www\.|\.[a-z]+/|\.(com|org|net|gov|edu|uk)$")
_RETWEET = r"(?i)^[\s\pZ]*RT:? @[\pL\pN_]"


def post_words(text: str) -> list[str]:
    """Lower-case words and hashtags, without links, mentions, numbers and emoticons."""
    return list(chain.from_iterable(map(_piece_words, text.split())))


def words_of_posts(texts: pa.Array) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Tokenise many posts into their distinct words, all their tokens, and each token's post."""
    split = pc.utf8_split_whitespace(texts)
    pieces = split.flatten().dictionary_encode()
    by_piece, order = _words_of_pieces(pieces.dictionary)
    words = by_piece.values.dictionary_encode()
    numbered = pa.ListArray.from_arrays(by_piece.offsets, words.indices)
    numbered = numbered.take(order).take(pieces.indices)
    owners = pc.list_parent_indices(split).take(pc.list_parent_indices(numbered))
    return words.dictionary.to_pylist(), numbered.flatten().to_numpy(), np.asarray(owners, np.int32)


def _words_of_pieces(pieces: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Lists of words, and each piece's place among them. Python sees only the unusual pieces."""
    is_word, is_none = (
        np.asarray(pc.match_substring_regex(pieces, pattern), bool)
        for pattern in (_PLAINLY_ONE_WORD, _PLAINLY_NO_WORD.pattern)
    )
    is_word &= ~np.asarray(pc.match_substring_regex(pieces, _FOUR_ALIKE), bool)
    is_other = ~(is_word | is_none)
    plain = pc.ascii_lower(pc.ascii_rtrim(pieces.filter(is_word), ",.!?"))
    single = pa.ListArray.from_arrays(np.arange(len(plain) + 1, dtype=np.int32), plain)
    others = pa.array([*map(_piece_words, pieces.filter(is_other).to_pylist()), ()], single.type)
    order = np.full(len(pieces), empty := len(single) + len(others) - 1)
    order[is_word], order[is_other] = np.split(np.arange(empty), [len(single)])
    return pa.concat_arrays([single, others]), order


def are_retweets(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, _RETWEET), bool)


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """Porter's for English, as in the lecture, and Snowball's for others. Hashtags stay whole."""
    if language == "english":
        stem = PorterStemmer().stem
    else:
        stem = SnowballStemmer(language).stem if language in SnowballStemmer.languages else str
    return lambda word: word if word.startswith("#") else stem(word)


@cache
def stem_keys(language: str) -> Callable[[str], int]:
    stem = stemmer(language)
    return lru_cache(_REMEMBERED)(lambda word: xxhash.xxh3_64_intdigest(stem(word).encode()))


def term_of(phrase: str, language: str) -> Term:
    ignored = stop_words(language)
    return tuple(stem_keys(language)(word) for word in post_words(phrase) if word not in ignored)


@lru_cache(_REMEMBERED)
def _piece_words(piece: str) -> tuple[str, ...]:
    if len(piece) > _LONGEST_PIECE or _PLAINLY_NO_WORD.fullmatch(piece):
        return ()
    piece = _DRAWN_OUT.sub(r"\1\1\1", piece.replace("İ", "i").lower())
    tokens = (token for token in _TOKENIZER.tokenize(piece) if not _LINK_OR_NAME.search(token))
    wordy = " ".join(token for token in tokens if token[0].isalnum() or token[0] in "#_")
    return tuple(word for word in split_words([wordy])[0] if not word.isnumeric())
