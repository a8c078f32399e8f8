"""The words of a query or a page title, and each language's stop words."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from core.support.settings import choice, text

LANGUAGES = {
    "da": "danish",
    "nl": "dutch",
    "en": "english",
    "fi": "finnish",
    "fr": "french",
    "de": "german",
    "hu": "hungarian",
    "it": "italian",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "es": "spanish",
    "sv": "swedish",
    "tr": "turkish",
}
_PERCENT_ESCAPES = re.compile("(?:%[0-9A-F]{2})+")
_STRAY_HASH = re.compile(r"#(?!\w)")


def language(value: object) -> str:
    """The parser of a language setting: its English name, its two-letter code or 'none'."""
    name = text(value).lower()
    return choice(*LANGUAGES.values(), "none")(LANGUAGES.get(name, name))


@cache
def word_list(file_name: str) -> tuple[str, ...]:
    """The lines of a list that ships beside this module, without its credits."""
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return tuple(line for line in lines if not line.startswith("# "))


@cache
def stop_words(language: str) -> frozenset[str]:
    lists = dict(line.split(": ") for line in word_list("stop_words.txt"))
    return frozenset(lists.get(language, "").split())


class _WordCharacters(dict[int, str]):
    """For `str.translate`. Unlike a regular expression's \\w, it keeps Indic and Thai vowels."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        self[code] = chr(code) if category[0] in "LMN" else "" if category == "Cf" else " "
        return self[code]


_WORD_CHARACTERS = _WordCharacters({ord("#"): "#", ord("\n"): "\n", ord("\ufe0f"): ""})


def split_words(texts: Sequence[str]) -> list[list[str]]:
    """The lower-case words of each text. A hashtag keeps its '#'."""
    joined = "\n".join(each.replace("\n", " ") for each in texts)
    joined = _PERCENT_ESCAPES.sub(_unescape, joined)
    joined = unicodedata.normalize("NFKC", joined).replace("İ", "i").lower()
    joined = _STRAY_HASH.sub(" ", joined.translate(_WORD_CHARACTERS)).replace("#", " #")
    return [line.split() for line in joined.split("\n")] if texts else []


def content_words(texts: Sequence[str], language: str) -> list[list[str]]:
    """The words of each text that count in Eq. 6. A text such as 'WHO' keeps its stop words."""
    ignored = stop_words(language)
    return [[word for word in each if word not in ignored] or each for each in split_words(texts)]


def _unescape(escapes: re.Match[str]) -> str:
    """Page titles copied from a URL."""
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="ignore").replace("\n", " ")
