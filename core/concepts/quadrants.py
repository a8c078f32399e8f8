"""Meaning against movement: where the rescued and the spurious queries stand apart."""

from dataclasses import dataclass

import numpy as np

from core.concepts.meaning import CLOSE
from core.concepts.ranking import Ranking

KINDS = "means and moves", "rescued", "means only", "out"
_MOST = 3.0
"""A query that is further than this many times past a threshold is drawn there."""


@dataclass(frozen=True, eq=False)
class Quadrants:
    """The queries whose movement was measured. On both axes, 1 is enough to be on topic."""

    columns: np.ndarray
    meaning: np.ndarray
    movement: np.ndarray
    kinds: np.ndarray
    """Each one's place in `KINDS`."""

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each axis's range, with room on both sides of its threshold."""
        return [
            (each.min(initial=0), each.max(initial=1.5)) for each in (self.meaning, self.movement)
        ]


def quadrants(ranking: Ranking) -> Quadrants | None:
    meaning, movement = ranking.meaning, ranking.movement
    if not (meaning and movement and np.isfinite(movement.r).any()):
        return None
    kinds = np.select([~ranking.on_topic, ranking.rescued, movement.moves], [3, 1, 0], 2)
    columns = np.flatnonzero(np.isfinite(movement.r))
    axes = np.nan_to_num(meaning.closeness) / CLOSE, movement.r / movement.needed
    x, y = (each[columns].clip(-1, _MOST).astype(float) for each in axes)
    return Quadrants(columns, x, y, kinds[columns])
