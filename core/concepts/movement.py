"""Which queries move with a concept beyond the season, whatever their spelling."""

from dataclasses import dataclass

import numpy as np

from core.concepts.anomalies import Anomalies, unit
from core.embeddings.space import QuerySpace

_CORE_QUERIES = 20
_CORE_SHARE = 0.7
"""A core's queries follow the truth at least this well, against its best one."""
_LEAST_R = 0.2
"""Twenty years of data can prove a correlation that is too weak to matter."""
_VOUCHED_SHARE = 0.5
"""How much of the usual evidence a query with data still needs when a word vouches for it."""


@dataclass(frozen=True, eq=False)
class Movement:
    """Arrays have one value per query."""

    r: np.ndarray
    """The correlation with a phrase's core, beyond the season; NaN if it was not measured."""
    needed: np.ndarray
    """What `r` must pass to be more than chance."""
    phrase: np.ndarray
    """The positive phrase whose core it follows best."""
    vouched: dict[int, str]
    """By query, a word of it such that most queries which have that word move with the concept."""

    @property
    def moves(self) -> np.ndarray:
        return self.r > self.needed


def movement_of(space: QuerySpace, claims: np.ndarray, anomalies: Anomalies) -> Movement:
    """Each positive phrase has a *core*: the queries it claims that follow the truth best.

    A core depends on its own phrase alone, so that a new phrase changes no other's findings.
    """
    columns, series, count = anomalies.columns, anomalies.series, len(space.names)
    r, needed = np.full((2, count), np.nan, np.float32)
    phrase, ratios = np.zeros(count, np.int16), np.full(len(columns), -np.inf)
    following = anomalies.truth @ series
    following[following <= anomalies.chance(anomalies.truth)] = 0
    for index, claimed in enumerate(claims[:, columns]):
        strength = following * claimed
        if not strength.any():
            continue
        least = max(np.sort(strength)[-_CORE_QUERIES:][0], _CORE_SHARE * strength.max())
        core = unit(series[:, strength >= least].mean(axis=1))
        found, bar = core @ series, np.maximum(anomalies.chance(core), _LEAST_R)
        better = found / bar > ratios
        ratios[better], at = (found / bar)[better], columns[better]
        r[at], needed[at], phrase[at] = found[better], bar[better], index
    return Movement(r, needed, phrase, _vouched(space, r / needed, anomalies.usable))


def _vouched(space: QuerySpace, evidence: np.ndarray, usable: np.ndarray) -> dict[int, str]:
    """A word such as 'tamiflu' speaks for its rare queries, which are too sparse to judge alone."""
    rows, owners = space.word_rows, space.word_owners
    moving, judged = (
        np.bincount(rows[among[owners]], minlength=len(space.vocabulary))
        for among in (evidence > 1, usable)
    )
    telling = (moving >= 2) & (2 * moving >= judged)
    telling[space.general_rows] = False
    places = telling[rows] & (~usable | (evidence > _VOUCHED_SHARE))[owners]
    pairs = zip(owners[places].tolist(), rows[places].tolist(), strict=True)
    return {column: space.vocabulary[row] for column, row in pairs}
