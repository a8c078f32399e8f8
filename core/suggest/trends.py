"""Links to Google Trends, which compares five terms at most, and has no open API."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

NEXT_STEP = "Open each link, and save the CSV file of its 'Interest over time' in one folder."

_EXPLORE = "https://trends.google.com/trends/explore"
_TERMS_BESIDE_ANCHOR = 4
_LONGEST_TERM = 100
# The longest span that Trends gives by the week.
_SPAN = "today 5-y"
# To Trends a comma parts terms, a plus joins them, and quotation marks ask for an exact phrase.
_OPERATORS = str.maketrans(',+"_', "    ")


@dataclass(frozen=True)
class Link:
    terms: tuple[str, ...]
    """The anchor comes first."""
    url: str


def trends_links(texts: Sequence[str], geo: str | None, most: int) -> list[Link]:
    """The first text is the anchor. Each download has its own scale, which the anchor reveals."""
    terms = [term for term in dict.fromkeys(map(_term, texts)) if 0 < len(term) <= _LONGEST_TERM]
    if not terms:
        return []
    anchor, *others = terms
    # Short terms are searched for most. Beside one, a rare phrase would be rounded to zero.
    others = sorted(others[: most * _TERMS_BESIDE_ANCHOR], key=lambda term: term.count(" "))
    starts = range(0, max(len(others), 1), _TERMS_BESIDE_ANCHOR)[:most]
    batches = [(anchor, *others[start : start + _TERMS_BESIDE_ANCHOR]) for start in starts]
    return [Link(batch, _url(batch, geo)) for batch in batches]


def _term(text: str) -> str:
    """A leading minus would leave a word out, and a leading slash name one of Trends' topics."""
    words = (word.lstrip("-/#") for word in text.lower().translate(_OPERATORS).split())
    return " ".join(filter(None, words))


def _url(terms: Sequence[str], geo: str | None) -> str:
    options = {"date": _SPAN} | ({"geo": geo} if geo else {}) | {"q": ",".join(terms)}
    return f"{_EXPLORE}?{urlencode(options, safe=',', quote_via=quote)}"
