"""What flutui knows of diseases: their names, signs and seasons, from `knowledge.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from core.concepts.concept import Concept
from core.embeddings.glossary import translations
from core.embeddings.tokens import split_words
from core.support.text import without_accents


class UsualSeason(NamedTuple):
    """North of the equator. South of it the peak is half a year later."""

    peak_week: int
    weeks: int
    """How long the rate stays above half of its peak."""


def usual_season(concept: Concept, language: str) -> UsualSeason | None:
    """That of the first disease that the concept names, if it has a steady one."""
    names = (english_name(phrase, language) for phrase in concept.positive)
    disease = next((name for name in names if name in listed("signs")), None)
    season = _knowledge()["seasons"].get(disease)
    return UsualSeason(*season) if season else None


class Term(NamedTuple):
    """One way to write a disease, a sign or a motive for searching."""

    text: str
    name: str
    """The English name under which it is listed."""
    is_brand: bool = False


@cache
def diseases() -> frozenset[str]:
    kin = (name for names in listed("kin").values() for name in names)
    return frozenset([*listed("signs"), *kin, *listed("words")["diseases"]])


@cache
def signs() -> frozenset[str]:
    """Symptoms and treatments, of any disease."""
    return frozenset(sign for line in listed("signs").values() for sign in line) - diseases()


@cache
def terms(language: str) -> tuple[Term, ...]:
    """Everything that is listed, in English and in `language`."""
    others = [word for kind in ("general", "ill", "worried") for word in listed("words")[kind]]
    found: dict[str, Term] = {}
    for name in [*sorted(diseases()), *sorted(signs()), *others]:
        forms = [name, *listed("synonyms").get(name, ()), *translations(language).get(name, ())]
        for text in forms:
            found.setdefault(text, Term(text, name))
        found |= {text: Term(text, name, True) for text in listed("brands").get(name, ())}
    return tuple(found.values())


def english_name(phrase: str, language: str) -> str:
    """The name under which a disease or a sign is listed; the phrase's own words if it is not."""
    plain = " ".join(split_words([phrase])[0]).replace("#", "")
    return _english_names(language).get(without_accents(plain), plain)


@cache
def listed(part: str) -> dict[str, list[str]]:
    """One table of the file, with each line cut at its commas."""
    return {name: line.split(", ") for name, line in _knowledge()[part].items()}


@cache
def _english_names(language: str) -> dict[str, str]:
    rows = [*listed("synonyms").items(), *reversed(translations(language).items())]
    return {without_accents(form): english for english, forms in rows for form in forms}


@cache
def _knowledge() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("knowledge.toml").read_text("utf-8"))
