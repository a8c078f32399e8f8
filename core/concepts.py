"""Concepts: positive and negative context, the paper's presets, and the settings that pick one."""

from dataclasses import dataclass
from typing import Literal

from core.embeddings.tokens import language
from core.settings import Settings, many, number, phrases, setting, text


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


@dataclass(frozen=True, kw_only=True)
class ConceptSettings(Settings):
    """What decides which queries are on topic."""

    concept: str | None = setting(None, text, "a preset, C1 to C7, or one you saved (C1)", "NAME")
    positive: tuple[str, ...] | None = setting(
        None, phrases, "the concept's positive words", '"a, b c"'
    )
    negative: tuple[str, ...] | None = setting(None, phrases, "its negative words", '"d, e"')
    min_z: float | Literal["auto", "off"] = setting(
        "auto", number(-100, 100, "off", "auto"), "keep S > μ + Zσ (auto)", "Z|off|auto"
    )
    include: tuple[str, ...] = setting(
        (), many(text), "force a query past both filters; repeats", "QUERY", repeats=True
    )
    exclude: tuple[str, ...] = setting(
        (), many(text), "force a query out; repeats", "QUERY", repeats=True
    )
    embeddings: str | None = setting(
        None, text, "a hub model, a model folder or a word-vector file", "NAME|PATH"
    )
    language: str = setting(
        "english", language, "the language of the stop words, or none (english)", "NAME"
    )

    def resolved_concept(self) -> Concept:
        """The named concept with any typed words in place of its own.

        Positive words with no named concept start a new one, which inherits no negatives.
        """
        fresh = self.concept is None and self.positive is not None
        base = Concept("custom", "custom", (), ()) if fresh else _named(self.concept or "C1")
        return Concept(
            base.name,
            base.topic,
            base.positive if self.positive is None else self.positive,
            base.negative if self.negative is None else self.negative,
        )


def _named(name: str) -> Concept:
    if name.upper() in PRESETS:
        return PRESETS[name.upper()]
    from core.concept_store import find_concept

    return find_concept(name)
