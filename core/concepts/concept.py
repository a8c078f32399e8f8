"""Concepts: the paper's presets, and those that a user has saved. Names match in any case."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from core.support.errors import InputError
from core.support.files import state_folder, write_text
from core.support.settings import phrases, suggestion, text

FORMAT = 1


@dataclass(frozen=True)
class Concept:
    name: str
    topic: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]


PRESETS = {
    name: Concept(name, topic, phrases(positive), phrases(negative))
    for name, topic, positive, negative in [
        (
            "C1",
            "flu infection",
            "#flu, fever, flu, flu medicine, gp, hospital",
            "bieber, ebola, wikipedia",
        ),
        ("C2", "flu infection", "flu, flu fever, flu symptoms, flu treatment", "ebola, reflux"),
        ("C3", "flu infection", "flu, flu gp, flu hospital, flu medicine", "ebola, wikipedia"),
        ("C4", "infectious disease", "cholera, ebola, flu, hiv, norovirus, zika", "diabetes"),
        ("C5", "health", "doctors, health, healthcare, nhs", "cinema, football"),
        (
            "C6",
            "gastrointestinal disease",
            "diarrhoea, food poisoning, hospital, salmonella, vomit",
            "ebola, flu",
        ),
        (
            "C7",
            "flu infection (Wikipedia)",
            "fever, flu, flu medicine, gp, hospital",
            "bieber, ebola, wikipedia",
        ),
    ]
}


def all_concepts() -> dict[str, Concept]:
    """The presets, then the saved concepts, by name."""
    return PRESETS | _saved()


def find_concept(name: str) -> Concept:
    if name.upper() in PRESETS:
        return PRESETS[name.upper()]
    concepts = all_concepts()
    if found := _spelling(name, concepts):
        return concepts[found]
    raise InputError(
        f"There is no concept named {name!r}.{suggestion(name, concepts)} Choose from "
        f"{', '.join(concepts)}, or give its words with --positive."
    )


def save_concept(concept: Concept) -> None:
    """Add a concept, or replace the saved one of the same name."""
    name = " ".join(concept.name.split())
    if not name:
        raise InputError("Give the concept a name.")
    if _spelling(name, PRESETS):
        raise InputError(f"{name} is a preset. Save the concept under another name.")
    if not phrases(concept.positive):
        raise InputError("The concept has no positive words. Add one before saving it.")
    saved = _saved()
    saved.pop(_spelling(name, saved), None)
    _write(saved | {name: concept})


def delete_concept(name: str) -> None:
    found = find_concept(name).name
    if found in PRESETS:
        raise InputError(f"{found} is a preset, and cannot be deleted.")
    _write({other: concept for other, concept in _saved().items() if other != found})


def _spelling(name: str, concepts: dict[str, Concept]) -> str:
    wanted = " ".join(name.casefold().split())
    return next((known for known in concepts if known.casefold() == wanted), "")


def _path() -> Path:
    return state_folder() / "concepts.toml"


def _saved() -> dict[str, Concept]:
    try:
        document = tomllib.loads(_path().read_text("utf-8-sig"))
        if document.get("format", FORMAT) != FORMAT:
            raise ValueError(f"this flutui reads format {FORMAT}, not {document['format']!r}")
        return {
            name: Concept(
                name,
                text(entry.get("topic", name)),
                phrases(entry.get("positive", [])),
                phrases(entry.get("negative", [])),
            )
            for name, entry in document.get("concepts", {}).items()
            if not _spelling(name, PRESETS)
        }
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(
            f"Cannot read the saved concepts in {_path()}: {error}. Mend the file or move it away."
        ) from error


def _write(concepts: dict[str, Concept]) -> None:
    import tomli_w

    entries = {
        name: {"topic": each.topic, "positive": each.positive, "negative": each.negative}
        for name, each in concepts.items()
    }
    write_text(_path(), tomli_w.dumps({"format": FORMAT, "concepts": entries}))
