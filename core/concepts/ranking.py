"""Queries ranked by their similarity to a concept, and which of them are on topic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np

from core.concepts.anomalies import Anomalies
from core.concepts.concept import Concept
from core.concepts.fit import concept_fits
from core.concepts.forcing import named
from core.concepts.meaning import CLOSE, Meaning, meaning_of
from core.concepts.movement import Movement, movement_of
from core.concepts.score import concept_vectors, scores_of
from core.concepts.settings import ConceptSettings
from core.data.notes import listing
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.space import QuerySpace
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.text import figure

AUTO_RULE = "meaning or movement"
_NOTABLE_SHARE = 0.001


class Ground(IntEnum):
    """Why a query is on topic or, after `FILTER_OFF`, why it is not."""

    MEANS = 0
    MOVES = 1
    TELLING_WORD = 2
    ABOVE_CUTOFF = 3
    FORCED_IN = 4
    FILTER_OFF = 5
    UNRELATED = 6
    BELOW_CUTOFF = 7
    NO_VECTOR = 8
    NEGATIVE = 9
    FORCED_OUT = 10

    @property
    def is_open(self) -> bool:
        """Whether it leaves out a query that movement could still bring in."""
        return Ground.UNRELATED <= self <= Ground.NO_VECTOR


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
    """The score to exceed; -inf when the filter is off. Where meaning decides in its place, the
    score that as many queries exceed."""
    cutoff_z: float
    rule: str
    """What decides, in a few words, such as 'μ + 1σ'."""
    grounds: np.ndarray
    """Each query's `Ground`."""
    missing_words: tuple[str, ...]
    """The concept's words that have no vector."""
    fits: bool
    """False when the concept does not fit these queries: another language or another disease."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    meaning: Meaning | None = None
    """Only when `min_z` is auto."""
    movement: Movement | None = None
    """Only when `min_z` is auto and the queries have series."""

    @classmethod
    @lru_cache(maxsize=8)
    def of_nothing(cls, concept: Concept) -> "Ranking":
        """For a study with no queries, which needs no vectors."""
        none, nobody = np.zeros(0), np.zeros(0, dtype=int)
        return cls(concept, none, none, nobody, -np.inf, -np.inf, "off", nobody, (), True, (), ())

    @cached_property
    def on_topic(self) -> np.ndarray:
        return self.grounds <= Ground.FILTER_OFF

    @cached_property
    def relevance(self) -> np.ndarray:
        """How much each query counts, from 0 to 1. It is on topic from 0.5."""
        if not self.meaning:
            return self.on_topic.astype(float)
        by_meaning = 1 / (1 + np.exp(CLOSE - np.nan_to_num(self.meaning.closeness)))
        out = np.minimum(by_meaning, 0.49) * ~self.barred
        return np.where(self.on_topic, np.maximum(by_meaning, 0.5), out).astype(float)

    @property
    def worried(self) -> np.ndarray:
        """From 0 for a query that the ill would type to 1 for one that news would prompt."""
        return self.meaning.worried if self.meaning else np.zeros(len(self.scores))

    @property
    def forced_in(self) -> np.ndarray:
        return self.grounds == Ground.FORCED_IN

    @property
    def forced_out(self) -> np.ndarray:
        return self.grounds == Ground.FORCED_OUT

    @property
    def barred(self) -> np.ndarray:
        """Ruled out by the user, with a negative word or by name."""
        return self.grounds >= Ground.NEGATIVE

    @property
    def criterion(self) -> str:
        """What a query must meet, such as 'with a meaning score over 2.26'."""
        if self.rule == AUTO_RULE:
            return f"by {self.rule}"
        return f"with a meaning score over {figure(self.cutoff)}"

    @property
    def movement_r(self) -> np.ndarray:
        """The correlation with the concept beyond the season; NaN where it was not measured."""
        return self.movement.r if self.movement else np.full(len(self.scores), np.nan)

    @property
    def rescued(self) -> np.ndarray:
        """On topic for how they move, though not for what they mean."""
        return (self.grounds == Ground.MOVES) | (self.grounds == Ground.TELLING_WORD)


def rank_unless_unfit(
    space: QuerySpace, settings: ConceptSettings, monitor: Monitor = SILENT
) -> Ranking:
    """A concept that nobody chose may not filter queries that it does not fit."""
    ranking = rank(space, settings, monitor)
    if ranking.fits or not settings.is_unchosen:
        return ranking
    return replace(rank(space, settings.changed(min_z="off"), monitor), fits=False)


def rank(space: QuerySpace, settings: ConceptSettings, monitor: Monitor = SILENT) -> Ranking:
    """From the texts alone. `with_movement` adds what their series say."""
    concept, min_z = settings.resolved_concept(), settings.min_z
    positive, negative, missing = concept_vectors(space, concept, monitor)
    scores = scores_of(space, positive, negative)
    order, scored = best_first(scores), scores[~np.isnan(scores)]
    if not len(scored) and min_z != "off":
        raise InputError(
            f"No query has a vector in {space.name}. Choose --embeddings in the queries' "
            "language, or turn the concept filter off with --min-z off."
        )
    mean, spread = (scored.mean(), scored.std()) if len(scored) else (0.0, 0.0)
    meaning = meaning_of(space, concept)
    claimed = meaning.claims.any(axis=0)
    if min_z == "off":
        cutoff, rule, grounds = -np.inf, "off", np.full(len(scores), Ground.FILTER_OFF)
    elif min_z == "auto" and meaning.is_calibrated and claimed.any():
        ranked = np.append(scores[order[: len(scored)]], np.nextafter(scored.min(), 0))
        cutoff, rule = float(ranked[min(claimed.sum(), len(scored))]), AUTO_RULE
        grounds = np.where(claimed, Ground.MEANS, Ground.UNRELATED)
    else:
        sigmas = 1 if isinstance(min_z, str) else min_z
        cutoff = float(mean + sigmas * spread)
        rule = f"μ {'-' if sigmas < 0 else '+'} {abs(sigmas):g}σ"
        grounds = np.where(scores > cutoff, Ground.ABOVE_CUTOFF, Ground.BELOW_CUTOFF)
        meaning = meaning.claiming(scores > cutoff)

    grounds[(grounds > Ground.FILTER_OFF) & np.isnan(scores)] = Ground.NO_VECTOR
    if min_z == "auto":
        grounds[meaning.veto >= 0] = Ground.NEGATIVE
    forced_in, unknown_in = named(space.names, settings.include, "--include")
    forced_out, unknown_out = named(space.names, settings.exclude, "--exclude")
    grounds[forced_in], grounds[forced_out] = Ground.FORCED_IN, Ground.FORCED_OUT
    unscored = [space.names[i] for i in np.flatnonzero(grounds == Ground.NO_VECTOR)]
    if len(unscored) < _NOTABLE_SHARE * len(scores):
        unscored = []
    warnings = _warnings(space.name, missing, unscored)
    return Ranking(
        concept=concept,
        scores=scores,
        z=(scores - mean) / (spread or 1),
        order=order,
        cutoff=cutoff,
        cutoff_z=float((cutoff - mean) / (spread or 1)),
        rule=rule,
        grounds=grounds.astype(np.int8),
        missing_words=missing,
        fits=concept_fits(space, concept.positive, meaning.is_calibrated and bool(claimed.any())),
        warnings=(*warnings, *unknown_in, *unknown_out),
        notes=_balance(len(positive), len(negative)),
        meaning=meaning if min_z == "auto" else None,
    )


def with_movement(ranking: Ranking, space: QuerySpace, anomalies: Anomalies | None) -> Ranking:
    """Take in the queries that move with the concept, unless a negative or the user bars them."""
    if ranking.meaning is None or anomalies is None:
        return ranking
    movement, grounds = (
        movement_of(space, ranking.meaning.claims, anomalies),
        ranking.grounds.copy(),
    )
    undecided = np.array([ground.is_open for ground in Ground])[grounds]
    grounds[[column for column in movement.vouched if undecided[column]]] = Ground.TELLING_WORD
    grounds[undecided & movement.moves] = Ground.MOVES
    return replace(ranking, grounds=grounds, movement=movement)


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def _balance(positives: int, negatives: int) -> tuple[str, ...]:
    if negatives < positives:
        return ()
    return (
        f"The concept has {positives} positive and {negatives} negative phrases. The paper keeps "
        "more positive than negative ones.",
    )


def _warnings(source: str, missing: Sequence[str], unscored: Sequence[str]) -> list[str]:
    warnings = []
    if missing:
        warnings.append(
            f"Left out of the concept, with no vector in {source}: {listing(missing)}. Stop words "
            f"aside, --embeddings {DEFAULT_EMBEDDINGS} has one for any word."
        )
    if unscored:
        warnings.append(
            f"Not scored, since none of their words has a vector: {listing(unscored)}. "
            "--include keeps a query."
        )
    return warnings
