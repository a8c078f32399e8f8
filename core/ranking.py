"""Queries ranked by their similarity to a concept, and the cut-off."""

from dataclasses import dataclass

import numpy as np

from core.concepts import Concept


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays have one value per query, in the dataset's order."""

    concept: Concept
    scores: np.ndarray
    """Eq. 7. NaN for a query that has no vector."""
    z: np.ndarray
    order: np.ndarray
    """Query indices, best score first and unscored queries last."""
    cutoff: float
    """The score to exceed; -inf when the filter is off."""
    cutoff_z: float
    rule: str
    """What set the cut-off, in a few words, such as 'μ + 1σ'."""
    on_topic: np.ndarray
    """Above the cut-off or forced in, and not forced out."""
    forced_in: np.ndarray
    forced_out: np.ndarray
    missing_words: tuple[str, ...]
    """The concept's words that have no vector."""
    fits: bool
    """False when the concept does not fit these queries: another language or another disease."""
    warnings: tuple[str, ...]
