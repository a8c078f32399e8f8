"""How much each query should count in a model, before its correlation has a say."""

import numpy as np

from core.concepts.meaning import CLOSE
from core.concepts.ranking import Ranking

_LEAST_CLOSENESS = 2.0
"""A rescued query counts as this close, so that a brand name is not lost."""
_LEAST_EVIDENCE = 0.25
"""What is left to a query that does not move with the concept at all, such as 'flu jab'."""
_CROWD_R = 0.3
"""Above this, a query counts for less the more it repeats the core. Dozens of wordings of 'flu
symptoms' are one witness, and news of a pandemic lifts them all at once."""


def relevance(ranking: Ranking) -> np.ndarray | None:
    """Positive, on no particular scale. None unless `min_z` is auto, since the paper has none."""
    meaning, movement = ranking.meaning, ranking.movement
    if not (meaning and meaning.is_calibrated):
        return None
    weights = np.fmax(meaning.closeness, _LEAST_CLOSENESS) / CLOSE
    if movement:
        evidence = np.fmax(movement.r / movement.needed, _LEAST_EVIDENCE).clip(max=1)
        weights *= evidence / np.fmax(movement.r, _CROWD_R)
    weights[ranking.forced_in] = np.fmax(weights[ranking.forced_in], weights.max() / 2)
    return weights
