"""Selection by concept and by correlation together: the paper's hybrid."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import xxhash

from core.concepts.ranking import Ranking
from core.selectors.correlation import correlated
from core.selectors.relevance import relevance


@dataclass(frozen=True, eq=False)
class Topic:
    """What a fit takes from the concept: one value per query."""

    on_topic: np.ndarray
    forced_in: np.ndarray
    relevance: np.ndarray | None = None

    @classmethod
    def of(cls, ranking: Ranking) -> "Topic":
        return cls(ranking.on_topic, ranking.forced_in, relevance(ranking))

    @classmethod
    def everything(cls, count: int) -> "Topic":
        return cls(np.ones(count, dtype=bool), np.zeros(count, dtype=bool))

    @property
    def fingerprint(self) -> bytes:
        """Equal for topics that give the same fit."""
        weights = b"" if self.relevance is None else self.relevance[self.on_topic].tobytes()
        kept = np.packbits([self.on_topic, self.forced_in]).tobytes()
        return xxhash.xxh3_128_digest(kept + weights)

    def select(self, r: np.ndarray, min_r: float | Literal["auto", "off"]) -> np.ndarray:
        """The columns that pass both filters, or are forced in and can be used at all."""
        forced = self.forced_in & np.isfinite(r)
        return np.flatnonzero(self.on_topic & correlated(r, min_r) | forced)
