"""The paper's score of each query against a concept (Eq. 7)."""

import numpy as np

from core.concepts.concept import Concept
from core.data.notes import listing
from core.embeddings.space import QuerySpace
from core.support.errors import InputError
from core.support.progress import Monitor

GAMMA = 0.001


def concept_vectors(
    space: QuerySpace, concept: Concept, monitor: Monitor
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """The unit vectors of the positive and the negative phrases, and the words that have none."""
    if not concept.positive:
        raise InputError("The concept is empty. Give it at least one positive word, such as 'flu'.")
    vectors, missing = space.phrase_vectors(concept.positive + concept.negative, monitor)
    positive, negative = (
        side[~np.isnan(side[:, 0])] for side in np.split(vectors, [len(concept.positive)])
    )
    if not len(positive):
        raise InputError(
            f"None of the positive words ({listing(concept.positive)}) has a vector in "
            f"{space.name}; stop words have none. Use other words, or other --embeddings."
        )
    return positive, negative, missing


def scores_of(space: QuerySpace, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """Each side's cosines are summed, with every one mapped to (cos + 1) / 2."""
    toward, away = (
        (space.project(side.sum(axis=0))[0] + len(side)) / 2 for side in (positive, negative)
    )
    return toward / (away + GAMMA)
