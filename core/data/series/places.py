"""Matching the spellings of a region, such as TX, Texas, US-TX and 48, with no guessing.

The tables of codes take a while to load, so they are opened only when the spellings differ.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile

from core.data.headings import Hint, squeezed
from core.data.series.folders import undated

NATIONWIDE = Hint("nat|nation(al|wide)?|nacional|worldwide|global")
POOLED = "all"
"""The label under which 'flutui count' gives every post together."""
_MOST_WORDS = 5
_LIKELY_COUNTRY = 0.8
"""A country is that of the regions if it has this share of as many of them as any other has."""


class Places:
    """Finds which of some regions a text names. A text that fits two of them names neither."""

    def __init__(self, regions: Iterable[str]) -> None:
        self.regions = tuple(regions)
        self._by_spelling = defaultdict(list)
        for region in self.regions:
            self._by_spelling[_plain(region)].append(region)

    def find(self, text: str) -> str | None:
        if text in self.regions or not _plain(text):
            return text if text in self.regions else None
        codes = set() if _plain(text) in self._by_spelling else codes_of(text)
        found = self._by_spelling.get(_plain(text)) or [
            region
            for region, name in self._names.items()
            if _plain(name) == _plain(text) or codes & self._codes[region]
        ]
        return found[0] if len(found) == 1 else None

    def named_in(self, title: str) -> str | None:
        """The words of a file's name, or else of its folders', that name a place, here or not."""
        for part in reversed(title.split("/")):
            for phrases in _phrases(part):
                ours = {region: text for text in phrases if (region := self.find(text))}
                if len(ours) == 1:
                    return ours.popitem()[1]
                if other := next(filter(self._is_near, phrases), None):
                    return part if ours else other
        return None

    def lie_in(self, text: str) -> bool:
        """Whether the text names a whole country that the regions may be parts of."""
        countries = {code for code in codes_of(text) if "-" not in code}
        return NATIONWIDE(text) or bool(countries & (self._countries or countries))

    def _is_near(self, text: str) -> bool:
        """Whether the text names a place of the regions' kind, or their country."""
        codes = codes_of(text)
        kinds = {*map(country_of, codes), *codes}
        return not text.isdigit() and (NATIONWIDE(text) or bool(kinds & self._countries))

    @cached_property
    def _names(self) -> dict[str, str]:
        """Without words that all regions start with, as in '%ILI tx'. 'Area 1' is not Alabama."""
        words = [region.split() for region in self.regions]
        shared = len(list(takewhile(lambda each: len({*each}) == 1, zip(*words, strict=False))))
        rests = (" ".join(each[shared:]) for each in words)
        return {
            region: region if codes_of(region) or rest.isdigit() or not rest else rest
            for region, rest in zip(self.regions, rests, strict=True)
        }

    @cached_property
    def _countries(self) -> set[str]:
        """Where the regions lie, going by them all: among US states, 'Georgia' is no country."""
        names = self._names.values()
        counts = Counter(each for name in names for each in {*map(country_of, codes_of(name))})
        most = max(counts.values(), default=0)
        return {country for country, count in counts.items() if count >= _LIKELY_COUNTRY * most}

    @cached_property
    def _codes(self) -> dict[str, set[str]]:
        codes = {region: codes_of(name) for region, name in self._names.items()}
        return {
            region: {code for code in every if country_of(code) in self._countries} or every
            for region, every in codes.items()
        }


def codes_of(text: str) -> set[str]:
    """The ISO 3166 codes of all the countries and subdivisions that a text can stand for."""
    return _tables().get(_plain(re.sub(r"^(State of|Estado d[eoa]) ", "", text)), set())


def country_of(code: str) -> str:
    """That of a subdivision. All countries are parts of ''."""
    return code.rpartition("-")[0]


def _plain(text: str) -> str:
    """A spreadsheet drops the zero of a code such as 06."""
    plain = squeezed(text)
    return plain.lstrip("0") if plain.isdigit() else plain


def _phrases(name: str) -> Iterator[list[str]]:
    """The whole name, then runs of its words, longest first: 'West Virginia' is not Virginia."""
    yield [name]
    words = re.findall(r"[^\W_]+", undated(name))
    for length in range(min(len(words), _MOST_WORDS), 1, -1):
        runs = (words[start : start + length] for start in range(len(words) - length + 1))
        yield [" ".join(run) for run in runs if not run[0].isdigit()]
    words = [word for word in words if not word.isdigit() or len(words) == 1]
    yield [word for word in words if len(word) > 3 or word.isupper() or NATIONWIDE(word)]
    # In lower case a short code may be a word, as in 'cold or flu', so it must stand at an end.
    yield [word for word in words[:1] + words[-1:] if len(word) == 2 or len(words) == 1]


@cache
def _tables() -> dict[str, set[str]]:
    import gettext

    import pycountry
    from us import states

    english = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, ["en"], fallback=True)
    spellings: dict[str, list[str]] = defaultdict(list)
    for country in pycountry.countries:
        fields = ("alpha_2", "alpha_3", "name", "common_name", "official_name")
        spellings[country.alpha_2] += [getattr(country, field, "") for field in fields]
    for part in pycountry.subdivisions:
        # Some have two names, as in 'Catalunya [Cataluña]', or a title: 'Madrid, Comunidad de'.
        names = [name.partition(",")[0] for name in part.name.split("[")]
        spellings[part.code] += [part.code, part.code[3:], english.gettext(part.name), *names]
    for state in (*states.STATES_AND_TERRITORIES, states.DC):
        spellings[f"US-{state.abbr}"] += [state.fips or "", state.name]
    codes = defaultdict(set)
    for code, texts in spellings.items():
        for text in filter(None, map(_plain, texts)):
            codes[text].add(code)
    return dict(codes)
