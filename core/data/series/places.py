"""Matching the spellings of a region, such as TX, Texas, US-TX and 48, with no guessing."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import takewhile

from core.data.headings import TOTAL, Hint, squeezed
from core.data.series.folders import undated

NATIONWIDE = Hint("nat|nation(al|wide)?|nacional|worldwide|global")
POOLED = "all"
"""The label under which 'flutui count' gives every post together."""
_MOST_WORDS = 5
_LIKELY_COUNTRY = 0.8
"""A country is that of the regions if it has this share of as many of them as any other has."""


class Places:
    """Finds which of some regions a text names. A text that fits two of them names neither."""

    def __init__(
        self, regions: Iterable[str], aliases: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        self.regions, self._aliases = tuple(regions), aliases or {}
        self._found: dict[str, str | None] = {region: region for region in self.regions}
        self._by_spelling = _index((_plain(region), region) for region in self.regions)

    def including(self, regions: Iterable[str]) -> "Places":
        return Places([*self.regions, *regions], self._aliases)

    def find(self, text: str) -> str | None:
        if text not in self._found:
            plain = _plain(text)
            found = plain and (self._by_spelling.get(plain) or self._matches(text))
            self._found[text] = next(iter(found)) if len(found) == 1 else None
        return self._found[text]

    def total(self) -> str | None:
        """The one region that is named as the whole of the others: 'All', or their country."""
        found = [
            region
            for region in self.regions
            if TOTAL(region)
            or NATIONWIDE(region)
            or (
                any(not country_of(code) for code in self._every_code[region])
                and self._is_country_of_the_rest(region)
            )
        ]
        return found[0] if len(found) == 1 else None

    def are_known(self) -> bool:
        """Whether most of the regions are countries, or parts of one."""
        known = (self._countries & {*map(country_of, each)} for each in self._codes.values())
        return sum(map(bool, known)) > max(len(self.regions) / 2, 1)

    def identity(self, text: str) -> object:
        """A key that is the same for all spellings of a place of the regions' kind."""
        codes = frozenset(code for code in codes_of(text) if country_of(code) in self._countries)
        return codes or _plain(text)

    def named_in(self, title: str) -> str | None:
        """The words of a file's name, or else of its folders', that name a place, here or not."""
        for part in reversed(title.split("/")):
            for phrases in _phrases(part):
                ours = {region: text for text in phrases if (region := self.find(text))}
                if len(ours) == 1:
                    return ours.popitem()[1]
                if other := next(filter(self.is_near, phrases), None):
                    return part if ours else other
        return None

    def lie_in(self, text: str) -> bool:
        """Whether the text names a whole country that the regions may be parts of."""
        countries = {code for code in codes_of(text) if "-" not in code}
        return NATIONWIDE(text) or bool(countries & (self._countries or countries))

    def is_near(self, text: str) -> bool:
        """Whether the text names a place of the regions' kind, or their country."""
        codes = codes_of(text)
        kinds = {*map(country_of, codes), *codes}
        return not text.isdigit() and (NATIONWIDE(text) or bool(kinds & self._countries))

    def _matches(self, text: str) -> set[str]:
        by_code = (self._by_code.get(code, ()) for code in codes_of(text))
        return self._by_alias.get(_plain(text)) or set[str]().union(*by_code)

    def _is_country_of_the_rest(self, region: str) -> bool:
        rest = Places((each for each in self.regions if each != region), self._aliases)
        if rest._countries:
            return bool(self._every_code[region] & rest._countries)
        return is_code(region) or len(region) > 3  # The district of Bo is not Bolivia.

    @cached_property
    def _by_alias(self) -> dict[str, set[str]]:
        spellings = (
            (r, (name, *self._aliases.get(r, ()))) for r, name in _bare_names(self.regions).items()
        )
        return _index((_plain(text), region) for region, texts in spellings for text in texts)

    @cached_property
    def _by_code(self) -> dict[str, set[str]]:
        return _index((code, region) for region, codes in self._codes.items() for code in codes)

    @cached_property
    def _every_code(self) -> dict[str, set[str]]:
        return {
            region: _shared_codes([name, *self._aliases.get(region, ())])
            for region, name in _bare_names(self.regions).items()
        }

    @cached_property
    def _countries(self) -> set[str]:
        """Where the regions lie, going by them all: among US states, 'Georgia' is no country."""
        codes = self._every_code.values()
        counts = Counter(country for each in codes for country in {*map(country_of, each)})
        most = max(counts.values(), default=0)
        return {country for country, count in counts.items() if count >= _LIKELY_COUNTRY * most}

    @cached_property
    def _codes(self) -> dict[str, set[str]]:
        return {
            region: {code for code in every if country_of(code) in self._countries} or every
            for region, every in self._every_code.items()
        }


def readable_names(spellings: Mapping[str, tuple[str, ...]], is_fips: bool) -> dict[str, str]:
    """Each region's spelling that is in words, or else the name that its code stands for.

    Codes are read together, in the one country that has the most of them. Numbers are US states
    only if `is_fips` says that they may be or 'US' is among them, and all of them are.
    """
    bare = {region: name for region, name in _bare_names(spellings).items() if name != region}
    if all(map(codes_of, bare.values())):
        spellings = {**spellings, **{region: (name,) for region, name in bare.items()}}
    names = {region: min(texts, key=is_code, default="") for region, texts in spellings.items()}
    coded = [region for region, name in names.items() if is_code(name) and len(name) > 1]
    codes = {region: _shared_codes(spellings[region]) for region in spellings if coded}
    counts = Counter(c for each in codes.values() for c in {*map(country_of, each), *each})
    most = max(counts.values(), default=0)
    countries = {country for country, count in counts.items() if count == most}
    if any(text.isdigit() for text in names.values()):
        countries = {"US"} if (is_fips or "US" in names) and counts["US"] == len(names) else set()
    for region in coded if most >= _LIKELY_COUNTRY * len(names) else ():
        fitting = [code for code in codes[region] if (country_of(code) or code) in countries]
        fitting = fitting or [code for code in codes[region] if country_of(code) in countries]
        if len(fitting) == 1:
            names[region] = _name_of(fitting[0])
    return names


def start_weeks_on_monday(labels: Collection[str], chosen: str | None, title: str) -> bool:
    """Whether weeks start on Monday in the `chosen` one of these places, or else in most of them.

    If the labels name no places, the country in the title decides.
    """
    from babel import Locale, UnknownLocaleError

    def is_monday(code: str) -> bool:
        # A country's calendar comes with its main language, which Babel may not have.
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(f"und_{code[:2]}").first_week_day == calendar.MONDAY
        return False

    places = Places(labels)
    own = places.find(chosen or "")
    named = [places._codes[own]] if own else [*places._codes.values()]
    if len(labels) == 1 or not places.are_known():
        # Words such as 'West' and 'ILI' name a province somewhere, so only countries count here.
        texts = [*labels] * (len(labels) == 1) + re.findall(r"[^\W\d_]{4,}", title)
        named = [codes for codes in map(codes_of, texts) if not all(map(country_of, codes))]
    return sum(bool(codes) and all(map(is_monday, codes)) for codes in named) > len(named) / 2


def is_code(text: str) -> bool:
    """Whether a text is a code such as 48, TX, US-TX or E12000001, unlike 'Rio' or 'Region 4'."""
    return (
        re.fullmatch(r"[A-Z]{1,3}|[a-z]{2}|[A-Z]{2}-\w{1,3}|[A-Za-z]{0,3}\d\w*", text) is not None
    )


def codes_of(text: str) -> set[str]:
    """The ISO 3166 codes of all the countries and subdivisions that a text can stand for."""
    return _tables().get(_plain(re.sub(r"^(State of|Estado d[eoa]) ", "", text)), set())


def country_of(code: str) -> str:
    """The country code of a subdivision's code, or '' for the code of a country."""
    return code.rpartition("-")[0]


def _bare_names(regions: Collection[str]) -> dict[str, str]:
    """Drop the words that all regions start with, as in '%ILI tx'. 'Area 1' is not Alabama."""
    words = [region.split() for region in regions]
    shared = len(list(takewhile(lambda each: len({*each}) == 1, zip(*words, strict=False))))
    rests = (" ".join(each[shared:]) for each in words)
    return {
        region: rest if shared and rest and not rest.isdigit() and not codes_of(region) else region
        for region, rest in zip(regions, rests, strict=True)
    }


def _shared_codes(spellings: Iterable[str]) -> set[str]:
    """What all the spellings of one region can stand for, of those that stand for anything."""
    known = list(filter(None, map(codes_of, spellings)))
    return set.intersection(*known) if known else set()


def _name_of(code: str) -> str:
    import pycountry

    if country_of(code):
        name = pycountry.subdivisions.lookup(code).name
        return str(name).partition("[")[0].strip()
    country = pycountry.countries.lookup(code)
    return str(getattr(country, "common_name", country.name))


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for key, region in pairs:
        index[key].add(region)
    return dict(index)


def _plain(text: str) -> str:
    """Normalise a spelling, also for leading zeros, which a spreadsheet drops from 06."""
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
