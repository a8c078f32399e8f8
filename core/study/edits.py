"""The what-if edits: each takes a study and gives the changed one."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from dataclasses import fields
from inspect import get_annotations
from pathlib import Path
from typing import Any, Literal

from core.concepts.concept import Concept
from core.data.settings import DataSettings
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.settings import phrases

Side = Literal["positive", "negative"]
Forcing = Literal["include", "exclude"]

_OPPOSITE = {
    "positive": "negative",
    "negative": "positive",
    "include": "exclude",
    "exclude": "include",
}
_NOT_TUNING = {
    "regions",
    "horizon",
    "learn_from",
    "test_from",
    "test_to",
    "tuned_until",
    *get_annotations(TimingSettings),
} - {"skip"}
"""The settings that say what is scored, and not how it is estimated."""
_VERBS = {
    "positive": ("added", "removed"),
    "negative": ("ruled out", "stopped ruling out"),
    "include": ("forced in", "stopped forcing in"),
    "exclude": ("dropped", "took back"),
}
"""For an item that joins each list, and for one that leaves it."""
_MOST_NAMED = 2


def has_same_truth(one: Study, other: Study) -> bool:
    """Whether two studies estimate the same series, so that their errors can be compared."""

    def truth(study: Study) -> tuple[object, ...]:
        files = [path.resolve() for path in ([study.truth] if study.truth else study.queries)]
        return files, study.truth_column, study.where, study.sheet, bool(study.regions)

    return truth(one) == truth(other)


def concept_of(study: Study) -> Concept:
    """The study's concept. A name that is not known has no words, and can be edited away."""
    try:
        return study.resolved_concept()
    except InputError:
        return Concept("", "", study.positive or (), study.negative or ())


def with_words(study: Study, **sides: tuple[str, ...]) -> Study:
    """Replace one side of the concept, or both. A side that is not given keeps its words."""
    return study.changed(concept=None, **_sides(concept_of(study)) | sides)


def with_typed(study: Study, text: str) -> Study:
    """Add the phrases between commas to the concept. One that starts with '-' is negative."""
    for typed in phrases(text):
        side: Side = "negative" if typed.startswith("-") else "positive"
        phrase = typed.lstrip("+- ")
        if phrase and phrase not in getattr(concept_of(study), side):
            study = steered(study, side, phrase)
    return study


def with_new_concept(study: Study, text: str) -> Study:
    """Start from these phrases alone. What was forced in for the old topic goes too."""
    return with_typed(study.changed(concept=None, positive=(), negative=(), include=()), text)


def steered(study: Study, side: Side, query: str) -> Study:
    """Move a query into one side of the concept, or take it out if it is there already."""
    # Separators inside a query would split it when the words are next typed or parsed.
    phrase = " ".join(phrases(query))
    return with_words(study, **_toggled(_sides(concept_of(study)), side, phrase))


def forced(study: Study, forcing: Forcing, query: str) -> Study:
    """Force a query in or out, or stop forcing it."""
    lists = {"include": study.include, "exclude": study.exclude}
    return study.changed(**_toggled(lists, forcing, query.strip()))


def nudged(value: float, step: float, limit: float) -> float:
    """The next multiple of `step` in its direction, no further from zero than `limit`."""
    moved = (math.floor(value / step + 1e-6) + 1) * step
    return round(min(max(moved, -limit), limit), 6) + 0.0


def is_tuning(before: Study, after: Study) -> bool:
    """Whether an edit changes how estimates are made from the same data."""
    changed = {name for name, value in vars(after).items() if value != getattr(before, name)}
    return bool(changed - _NOT_TUNING) and before.part(DataSettings) == after.part(DataSettings)


def describe_change(before: Study, after: Study) -> str:
    """What an edit did, in a few words."""
    old, new = _spelled_out(before), _spelled_out(after)
    changes = []
    if not {*old["positive"], *old["negative"]} & {*new["positive"], *new["negative"]}:
        changes += [f"new concept {_quoted(new['positive'])}"] * bool(new["positive"])
        old |= _sides(concept_of(after))
    for name in (name for name in new if old[name] != new[name]):
        if name in _VERBS:
            added = [word for word in new[name] if word not in old[name]]
            removed = [word for word in old[name] if word not in new[name]]
            removed = [word for word in removed if word not in new[_OPPOSITE[name]]]
            done = zip(_VERBS[name], (added, removed), strict=True)
            changes += [f"{verb} {_quoted(words)}" for verb, words in done if words]
        else:
            changes.append(f"set {name.replace('_', '-')} to {_shown(new[name])}")
    return "; ".join(changes) or "the same settings"


def _sides(concept: Concept) -> dict[str, tuple[str, ...]]:
    return {"positive": concept.positive, "negative": concept.negative}


def _toggled(lists: dict[str, tuple[str, ...]], name: str, item: str) -> dict[str, tuple[str, ...]]:
    rest = {each: tuple(word for word in lists[each] if word != item) for each in lists}
    if item in lists[name]:
        return lists | {name: rest[name]}
    return {name: (*lists[name], item), _OPPOSITE[name]: rest[_OPPOSITE[name]]}


def _spelled_out(study: Study) -> dict[str, Any]:
    named = {each.name: getattr(study, each.name) for each in fields(study) if each.compare}
    del named["concept"]
    return named | _sides(concept_of(study))


def _quoted(words: Sequence[str]) -> str:
    rest = f" and {len(words) - _MOST_NAMED} more" if len(words) > _MOST_NAMED else ""
    return ", ".join(f"'{word}'" for word in words[:_MOST_NAMED]) + rest


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(_shown, values))


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return _listed(value) or "none"
    if isinstance(value, Path):
        return value.name
    return "default" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def skipping(study: Study, one_end: dt.date, other_end: dt.date) -> Study:
    """Learn nothing from the periods between these days either."""
    first, last = sorted([one_end, other_end])
    return study.changed(skip=(*study.skip, f"{first}:{last}"))


def unskipping(study: Study, day: dt.date) -> Study:
    """Without the skips that hold this day."""
    spans = (span.split(":") for span in study.skip)
    kept = (f"{first}:{last}" for first, last in spans if not first <= str(day) <= last)
    return study.changed(skip=tuple(kept))
