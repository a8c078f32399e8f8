"""Concepts: positive and negative context, and the paper's presets."""

from dataclasses import dataclass

from core.support.settings import phrases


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
