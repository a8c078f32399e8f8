"""Queries ranked against a concept: the paper's score, how much each one counts, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import compress

import numpy as np

from core.concepts.concept import Concept
from core.concepts.meaning import (
    KIN,
    OTHER_DISEASE,
    OTHER_SIGN,
    SIGN,
    Meaning,
    concept_fits,
    meaning_of,
)
from core.concepts.settings import ConceptSettings
from core.concepts.tracking import Tracking
from core.data.notes import listing
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.space import QuerySpace
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.settings import suggestion
from core.support.text import figure

AUTO_RULE = "meaning or movement"
GAMMA = 0.001
_NOTABLE_SHARE = 0.001


class Ground(IntEnum):
    """Why a query is on topic or, after `FILTER_OFF`, why it is not."""

    MEANS = 0
    SIGN = 1
    MOVES = 2
    ABOVE_CUTOFF = 3
    FORCED_IN = 4
    FILTER_OFF = 5
    UNRELATED = 6
    RELATED = 7
    OTHER_DISEASE = 8
    BELOW_CUTOFF = 9
    NO_VECTOR = 10
    NEGATIVE = 11
    FORCED_OUT = 12


_WORDING = {
    Ground.MEANS: "close in meaning to '{text}'",
    Ground.SIGN: "close to '{text}', which goes with the disease",
    Ground.MOVES: "moves with the official figures beyond the season",
    Ground.ABOVE_CUTOFF: "its score is above the cut-off of {cutoff:.2f}",
    Ground.FORCED_IN: "forced in",
    Ground.FILTER_OFF: "the concept filter is off",
    Ground.UNRELATED: "not close in meaning",
    Ground.RELATED: "about '{text}', which is not part of the concept",
    Ground.OTHER_DISEASE: "about another disease, '{text}'",
    Ground.BELOW_CUTOFF: "its score is not above the cut-off of {cutoff:.2f}",
    Ground.NO_VECTOR: "none of its words has a vector",
    Ground.NEGATIVE: "matches the negative '{text}'",
    Ground.FORCED_OUT: "forced out",
}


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
    tracking: Tracking | None = None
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
        log_odds = self.meaning.log_odds
        if self.tracking:
            # It earns no more than a sign has: like a cough, it may follow another disease next.
            log_odds = np.maximum(log_odds, np.minimum(log_odds + self.tracking.evidence, SIGN))
        return np.select([self.barred, self.forced_in], [0, 1], 1 / (1 + np.exp(-log_odds)))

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
        """The correlation with the truth beyond the season; NaN where it was not measured."""
        return self.tracking.r if self.tracking else np.full(len(self.scores), np.nan)

    @property
    def rescued(self) -> np.ndarray:
        """On topic for how they move, though not for what they mean."""
        return self.grounds == Ground.MOVES

    def with_tracking(self, tracking: Tracking) -> "Ranking":
        """A query that is far in meaning earns its way in, unless the user has barred it."""
        if not self.meaning:
            return self
        ranking = replace(self, tracking=tracking)
        earned = ~self.on_topic & (ranking.relevance >= 0.5)
        return replace(ranking, grounds=np.where(earned, np.int8(Ground.MOVES), self.grounds))


def rank_unless_unfit(
    space: QuerySpace, settings: ConceptSettings, monitor: Monitor = SILENT
) -> Ranking:
    """A concept that nobody chose may not filter queries that it does not fit."""
    ranking = rank(space, settings, monitor)
    if ranking.fits or not settings.is_unchosen:
        return ranking
    return replace(rank(space, settings.changed(min_z="off"), monitor), fits=False)


def rank(space: QuerySpace, settings: ConceptSettings, monitor: Monitor = SILENT) -> Ranking:
    """From the texts alone. `Ranking.with_tracking` adds what their series say."""
    concept, min_z = settings.resolved_concept(), settings.min_z
    positive, negative, missing = _concept_vectors(space, concept, monitor)
    scores = _scores_of(space, positive, negative)
    order, scored = best_first(scores), scores[~np.isnan(scores)]
    if not len(scored) and min_z != "off":
        raise InputError(
            f"No query has a vector in {space.name}. Choose --embeddings in the queries' "
            "language, or turn the concept filter off with --min-z off."
        )
    mean, spread = (scored.mean(), scored.std()) if len(scored) else (0.0, 0.0)
    meaning = meaning_of(space, concept)
    claimed = meaning.log_odds >= 0
    if min_z == "off":
        cutoff, rule, grounds = -np.inf, "off", np.full(len(scores), Ground.FILTER_OFF)
    elif min_z == "auto" and meaning.is_calibrated and claimed.any():
        ranked = np.append(scores[order[: len(scored)]], np.nextafter(scored.min(), 0))
        cutoff, rule = float(ranked[min(claimed.sum(), len(scored))]), AUTO_RULE
        grounds = np.where(claimed, Ground.MEANS, Ground.UNRELATED)
        grounds[claimed & meaning.is_sign] = Ground.SIGN
        grounds[np.isin(meaning.log_odds, [OTHER_SIGN, KIN])] = Ground.RELATED
        grounds[meaning.log_odds == OTHER_DISEASE] = Ground.OTHER_DISEASE
    else:
        sigmas = 1 if isinstance(min_z, str) else min_z
        cutoff = float(mean + sigmas * spread)
        rule = f"μ {'-' if sigmas < 0 else '+'} {abs(sigmas):g}σ"
        grounds = np.where(scores > cutoff, Ground.ABOVE_CUTOFF, Ground.BELOW_CUTOFF)
        meaning = replace(
            meaning, log_odds=np.where(scores > cutoff, SIGN, meaning.log_odds.clip(max=OTHER_SIGN))
        )

    grounds[(grounds > Ground.FILTER_OFF) & np.isnan(scores)] = Ground.NO_VECTOR
    if min_z == "auto":
        grounds[meaning.vetoed] = Ground.NEGATIVE
    forced_in, unknown_in = _named(space.names, settings.include, "--include")
    forced_out, unknown_out = _named(space.names, settings.exclude, "--exclude")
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


def reasons(ranking: Ranking, columns: np.ndarray) -> list[str]:
    """Why each of these queries is on topic or not, as a clause."""
    meaning = ranking.meaning

    # Most of a large set share a few reasons, which are worded once.
    @cache
    def worded(ground: int, source: int) -> str:
        text = meaning.texts[source] if meaning else ""
        return _WORDING[Ground(ground)].format(text=text, cutoff=ranking.cutoff)

    sources = meaning.source[columns] if meaning else np.zeros(len(columns), int)
    clauses = list(map(worded, ranking.grounds[columns].tolist(), sources.tolist()))
    r = ranking.movement_r[columns]
    for place in np.flatnonzero(ranking.rescued[columns]).tolist():
        clauses[place] += f" (r = {r[place]:.2f})"
    return clauses


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def _concept_vectors(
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
            f"{space.name}. Use other words, or other --embeddings."
        )
    return positive, negative, missing


def _scores_of(space: QuerySpace, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """Each side's cosines are summed, with every one mapped to (cos + 1) / 2."""
    toward, away = (
        (space.project(side.sum(axis=0))[0] + len(side)) / 2 for side in (positive, negative)
    )
    return toward / (away + GAMMA)


def _named(
    names: Sequence[str], wanted: Sequence[str], option: str
) -> tuple[np.ndarray, list[str]]:
    """Which queries are among `wanted`, as typed or else in any case, and a warning per stray."""
    chosen, warnings = np.zeros(len(names), bool), []
    exact = set(wanted)
    if exact:
        chosen[[i for i, name in enumerate(names) if name in exact]] = True
    if loose := exact - set(compress(names, chosen)):
        plain = np.array([_plain(name) for name in names], object)
        for query in sorted(loose):
            chosen |= (same := plain == _plain(query))
            if not same.any():
                near = (name for name in names if name[:2].lower() == query[:2].lower())
                warnings.append(f"{option} {query!r} matches no query.{suggestion(query, near)}")
    return chosen, warnings


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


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
            f"Left out of the concept, with no vector in {source}: {listing(missing)}. "
            f"--embeddings {DEFAULT_EMBEDDINGS} has one for any word."
        )
    if unscored:
        warnings.append(
            f"Not scored, since none of their words has a vector: {listing(unscored)}. "
            "--include keeps a query."
        )
    return warnings
