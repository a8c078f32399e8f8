"""The settings that pick a concept and its cut-off."""

from dataclasses import dataclass
from typing import Literal

from core.concepts.concept import Concept, find_concept
from core.embeddings.settings import EmbeddingSettings
from core.support.settings import many, number, phrases, setting, text


@dataclass(frozen=True, kw_only=True)
class ConceptSettings(EmbeddingSettings):
    """What decides which queries are on topic."""

    concept: str | None = setting(None, text, "a preset, C1 to C7, or one you saved (C1)", "NAME")
    positive: tuple[str, ...] | None = setting(
        None, phrases, "the concept's positive words", '"a, b c"'
    )
    negative: tuple[str, ...] | None = setting(None, phrases, "its negative words", '"d, e"')
    min_z: float | Literal["auto", "off"] = setting(
        "auto",
        number(-100, 100, "off", "auto"),
        "keep scores Z standard deviations above the mean: the paper's S > μ + Zσ (auto)",
        "Z|off|auto",
    )
    include: tuple[str, ...] = setting(
        (), many(text), "force a query past both filters; repeats", "QUERY", repeats=True
    )
    exclude: tuple[str, ...] = setting(
        (), many(text), "force a query out; repeats", "QUERY", repeats=True
    )

    @property
    def is_unchosen(self) -> bool:
        """Whether the concept and its cut-off are the defaults that nobody asked for."""
        return self.concept is None and self.positive is None and self.min_z == "auto"

    def resolved_concept(self) -> Concept:
        """The named concept with any typed words in place of its own.

        Positive words with no named concept start a new one, which inherits no negatives.
        """
        fresh = self.concept is None and self.positive is not None
        base = Concept("custom", "custom", (), ()) if fresh else find_concept(self.concept or "C1")
        return Concept(
            base.name,
            base.topic,
            base.positive if self.positive is None else self.positive,
            base.negative if self.negative is None else self.negative,
        )
