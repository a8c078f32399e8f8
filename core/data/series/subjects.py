"""What a series measures and in which unit, going by the words of its file and by its values."""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np

from core.data import headings as hints
from core.data.series.sources import Source
from core.data.table import Subject, Unit
from core.support.errors import InputError
from core.support.text import without_accents

_DISEASES = {
    "ILI": r"w?ili(total|rate\w*|consultation\w*)?|influenza like( illness)?|syndromes? grippa\w+",
    "ARI": r"ari(consultation\w*)?|acute respiratory",
    "SARI": r"sari",
    "flu": r"flu[ab]?|flusight|flusurv|influenza(?! like)|grippe|gripe|griep",
    "COVID-19": r"covid|sars cov|corona(virus)?",
    "RSV": r"rsv|respiratory syncytial",
    **{name: name for name in ("dengue", "chikungunya", "malaria", "cholera", "measles", "mpox")},
    **{name: name for name in ("norovirus", "pertussis")},
}
_MEASURES = {
    "test positivity": r"positivity|(percent|pct|%) positive",
    "wastewater level": r"wastewater|nwss",
    "emergency visits": r"ed visits?|emergency|nssp",
    "hospital admissions": r"admissions?|admitted|hosp|hospitali[sz]\w+|nhsn",
    "deaths": r"deaths?|mortality|obitos",
    "visits": r"visits?|\w*consultation\w*",
    "cases": r"cases?|casos|falle|confirmed",
}
"""The narrower stands first: 'confirmed admissions' are no plain cases."""
_UNITS: dict[Unit, str] = {
    "per-100000": r"100 ?000|100 k|inc 100",
    "percent": r"%|pct|perc|percent\w*|per cent|porcent\w+|prozent|wili|(un)?weighted ili",
    "proportion": r"prop|proportion|fraction",
    "count": r"counts?",
}
_HIGHEST = {"percent": 100, "proportion": 1}
_TYPO_SHARE = 0.05
"""This share of the figures may lie outside their unit's range without disproving it."""


def subject_of(*texts: str) -> Subject:
    """Take the disease and the measure from the first text naming each. Two diseases are none."""

    def named(patterns: dict[str, str]) -> list[str]:
        found = ([name for name in patterns if _says(patterns[name], text)] for text in texts)
        return next(filter(None, found), [""])

    diseases = named(_DISEASES)
    return Subject(diseases[0] if len(diseases) == 1 else "", named(_MEASURES)[0])


def unit_of(text: str) -> Unit:
    """The unit that a heading or a hub's target names, as in 'wk inc flu prop ed visits'."""
    return next((unit for unit, words in _UNITS.items() if _says(words, text)), "unknown")


def naming(source: Source, columns: Sequence[str]) -> list[str]:
    """The texts that name a series: the words of all its headings, and the labels of all rows."""
    labels = source.frame.labels.items()
    shared = [
        each.texts[0] for name, each in labels if len(each.texts) == 1 and not hints.AREA(name)
    ]
    first, *others = (heading.split() for heading in columns)
    return [" ".join(word for word in first if all(word in each for each in others)), *shared]


def unit_and_subject(
    source: Source, columns: Sequence[str], given: str | None
) -> tuple[Unit, Subject]:
    """The unit and subject of some columns of a file. `given` is the unit that the user named.

    What names the series has the first say, and then the file's title and name.
    """
    frame, own = source.frame, naming(source, columns)
    titles = [frame.preamble[:1000], source.file.title]
    values = frame.values[:, np.isin(frame.names, columns)]
    values = values[values >= 0]
    if given and not _fits(given, values):
        raise InputError(
            f"--unit {given} cannot be right: the figures of {source.name} reach {values.max():g}, "
            f"and a {given} is at most {_HIGHEST[given]}."
        )
    return cast(Unit, given or _unit(own, titles, values)), subject_of(*own, *titles)


def _unit(own: list[str], titles: list[str], values: np.ndarray) -> Unit:
    """A title covers counts and rates alike, so whole numbers overrule it."""
    is_rate = any(_says(r"\w*(rate|inciden|inzidenz)\w*|per|index|score", text) for text in own)
    is_count = not is_rate and not (values % 1).any()
    for unit in (*map(unit_of, own), *["count"] * is_count, *map(unit_of, titles)):
        if unit != "unknown" and _fits(unit, values):
            return cast(Unit, unit)
    return "unknown"


def _fits(unit: str, values: np.ndarray) -> bool:
    return bool((values > _HIGHEST.get(unit, np.inf)).sum() <= _TYPO_SHARE * len(values))


def _says(pattern: str, text: str) -> bool:
    """Whether whole words match, however they are joined: 'RatePer100000' is three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_accents(text))
    words = " ".join(re.findall(r"[a-z]+|\d+|%", spaced.lower()))
    return re.search(rf"(?<!\S)({pattern})(?!\S)", words) is not None
