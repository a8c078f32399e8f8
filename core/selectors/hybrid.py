"""Selection by concept and by correlation together: the paper's hybrid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import xxhash

from core.concepts.ranking import Ranking
from core.selectors.correlation import correlated

LEAST_RELEVANCE = 0.05
"""Below this a query counts for nothing, so that thousands of unrelated ones cannot add up."""


@dataclass(frozen=True, eq=False)
class Topic:
    """What a fit takes from the concept: one value per query."""

    on_topic: np.ndarray
    forced_in: np.ndarray
    relevance: np.ndarray | None = None
    worried: np.ndarray | None = None
    """With `relevance`, only when `min_z` is auto. The paper's rule has no weights."""

    @classmethod
    def of(cls, ranking: Ranking) -> "Topic":
        weights = (ranking.relevance, ranking.worried) if ranking.meaning else (None, None)
        return cls(ranking.on_topic, ranking.forced_in, *weights)

    @classmethod
    def everything(cls, count: int) -> "Topic":
        return cls(np.ones(count, dtype=bool), np.zeros(count, dtype=bool))

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for topics that give the same fit."""
        kept = np.packbits([self.counting, self.forced_in]).tobytes()
        weights = (each for each in (self.relevance, self.worried) if each is not None)
        return xxhash.xxh3_128_digest(kept + b"".join(w[self.counting].tobytes() for w in weights))

    @cached_property
    def counting(self) -> np.ndarray:
        """The queries that have any say in a model that weighs them."""
        return self.on_topic if self.relevance is None else self.relevance >= LEAST_RELEVANCE

    def select(
        self, r: np.ndarray, min_r: float | Literal["auto", "off"], weighed: bool = False
    ) -> np.ndarray:
        """The columns that pass both filters, or are forced in and can be used at all."""
        kept = self.counting if weighed else self.on_topic
        return np.flatnonzero(kept & correlated(r, min_r) | self.forced_in & np.isfinite(r))
