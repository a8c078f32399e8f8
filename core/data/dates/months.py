"""The names of months. English is built in, and Babel is asked only when a table needs more."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain

from core.support.text import without_accents

ENGLISH_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_NUMBERS = {name[:end]: n for n, name in enumerate(ENGLISH_MONTHS, 1) for end in (3, 4, None)}
_SPREADSHEET_NAMES = {"de": {"mrz": 3}}
"""What spreadsheets write, and Babel does not list."""
_REGIONAL = ("de_AT", "es_PE", "ar_SY", "ar_DZ", "ar_MA")
"""Places that have names of their own."""
_LETTER = r"[^\W\d_]"
_WORD = re.compile(_LETTER + "{4,}")
"""Shorter ones, such as 'de' and 'bis', only join the parts of a date."""
_SAMPLED_CELLS = 100


def month_number(text: str) -> int | None:
    """The number of an English month's name or abbreviation, or None."""
    return _NUMBERS.get(text.lower().rstrip("."))


def has_letters(text: str) -> bool:
    return re.search(_LETTER, text) is not None


def in_english(texts: Sequence[str]) -> list[str]:
    """Rewrite each cell that names a month as its English name and the cell's figures.

    They are read in one language, since 'listopad' is November in Polish but October in Croatian.
    """
    named = sorted({_plain(text) for text in texts if len(text) <= 80 and has_letters(text)})
    if not (language := named and _language(tuple(named[:: len(named) // _SAMPLED_CELLS + 1]))):
        return list(texts)
    # A word that is neither a weekday nor part of the usual spelling makes a cell a remark.
    counts = Counter(word for text in named for word in set(_WORD.findall(text)))
    usual = {word for word, count in counts.items() if count * 2 > len(named)} | _weekdays(language)
    return [_translated(text, language, usual) for text in texts]


@lru_cache(64)
def _language(texts: tuple[str, ...]) -> str | None:
    """The language that finds a month in the most texts, if that is at least half of them."""
    best, most = None, (len(texts) - 1) // 2
    for language in _languages():
        if (count := sum(map(bool, map(_names(language)[1].search, texts)))) > most:
            best, most = language, count
        if most == len(texts):
            break
    return best


def _translated(text: str, language: str, usual: set[str]) -> str:
    numbers, pattern = _names(language)
    parts = pattern.split(_plain(text[:80]))
    if len(parts) == 1 or not usual.issuperset(_WORD.findall(" ".join(parts[::2]))):
        return text
    if len(parts) > 3 and not any(map(str.isdigit, "".join(parts[:3:2]))):
        parts = parts[2:]  # A weekday may look like a month, as Spanish 'mar' does.
    parts[::2] = (re.sub(r"\D", " ", part) for part in parts[::2])
    parts[1::2] = (ENGLISH_MONTHS[numbers[name] - 1] for name in parts[1::2])
    return " ".join(" ".join(parts).split())


@cache
def _languages() -> list[str]:
    """The languages that are official somewhere, those of the most countries first."""
    from babel.core import get_global
    from babel.localedata import exists

    places = get_global("territory_languages").values()
    counts = Counter(
        code for place in places for code, use in place.items() if use["official_status"]
    )
    return [*filter(exists, (code for code, _ in counts.most_common())), *_REGIONAL]


@cache
def _names(language: str) -> tuple[dict[str, int], re.Pattern[str]]:
    """Each spelling's month, and a pattern that finds the spellings."""
    from babel.dates import get_month_names

    listed = {
        _plain(name).rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for number, name in get_month_names(width, context, language).items()
        if has_letters(name) and not (len(name) < 3 and name.isascii())
    }
    # People cut a name short anywhere, so a start that fits one month alone counts too.
    starts = {(name[:end], number) for name, number in listed.items() for end in (3, 4)}
    months_of = Counter(start for start, _ in starts)
    numbers = {start: n for start, n in starts if months_of[start] == 1 and start.isalpha()}
    numbers = _NUMBERS | numbers | listed | _SPREADSHEET_NAMES.get(language, {})
    spellings = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True)))
    # Hebrew joins its word for 'in' to the name.
    return numbers, re.compile(rf"(?<!{_LETTER})ב?({spellings})(?!{_LETTER}|(?<=\d)\d)")


def _weekdays(language: str) -> set[str]:
    from babel.dates import get_day_names

    names = (get_day_names(width, locale=language).values() for width in ("abbreviated", "wide"))
    return set(_WORD.findall(_plain(" ".join(chain.from_iterable(names)))))


def _plain(text: str) -> str:
    bare = without_accents(text.casefold())
    return bare.replace("ı", "i").replace("’", "'")
