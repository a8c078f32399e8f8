"""Queries ranked by their similarity to a concept, and the cut-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from core.concepts.concept import Concept
from core.concepts.fit import concept_fits
from core.concepts.settings import ConceptSettings
from core.data.notes import listing
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.space import QuerySpace
from core.embeddings.tokens import split_words
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.settings import suggestion

GAMMA = 0.001
GENERAL_SIGMAS = 3
_FEWEST_GENERAL_WORDS = 200
_NOTABLE_SHARE = 0.001
_SUGGESTION_COUNT = 8
_EVIDENT_QUERIES = 200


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


def rank(space: QuerySpace, settings: ConceptSettings, monitor: Monitor = SILENT) -> Ranking:
    concept = settings.resolved_concept()
    positive, negative, missing = _concept_vectors(space, concept, monitor)
    toward, words_toward = space.project(positive.sum(axis=0))
    away, words_away = space.project(negative.sum(axis=0))
    scores = _score(toward, len(positive), away, len(negative))
    word_scores = _score(words_toward, len(positive), words_away, len(negative))

    scored = scores[~np.isnan(scores)]
    if not len(scored) and settings.min_z != "off":
        raise InputError(
            f"No query has a vector in {space.name}. Choose --embeddings in the queries' "
            "language, or turn the concept filter off with --min-z off."
        )
    mean, spread = (scored.mean(), scored.std()) if len(scored) else (0.0, 0.0)
    plain = _plainly_relevant(word_scores[space.general_rows])
    cutoff, rule = _cutoff(settings.min_z, mean, spread, plain)
    forced_in, unknown_in = _named(space.names, settings.include, "--include")
    forced_out, unknown_out = _named(space.names, settings.exclude, "--exclude")
    passed = np.ones(len(scores), bool) if settings.min_z == "off" else scores > cutoff
    unscored = [space.names[i] for i in np.flatnonzero(np.isnan(scores) & ~passed & ~forced_in)]
    if len(unscored) < _NOTABLE_SHARE * len(scores):
        unscored = []
    warnings = _warnings(space.name, len(positive), len(negative), missing, unscored)
    return Ranking(
        concept=concept,
        scores=scores,
        z=(scores - mean) / (spread or 1),
        order=_best_first(scores),
        cutoff=cutoff,
        cutoff_z=float((cutoff - mean) / (spread or 1)),
        rule=rule,
        on_topic=(passed | forced_in) & ~forced_out,
        forced_in=forced_in & ~forced_out,
        forced_out=forced_out,
        missing_words=missing,
        fits=concept_fits(space, concept.positive, bool((scored > plain).any())),
        warnings=(*warnings, *unknown_in, *unknown_out),
    )


def suggest_words(
    space: QuerySpace, ranking: Ranking, correlations: np.ndarray
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Words to add to each side: those of the best-correlated queries, kept and filtered out.

    A word counts for more the more often it is in those queries, and the rarer it is elsewhere.
    """
    strength = np.nan_to_num(np.asarray(correlations, float)).clip(0) ** 2
    concept = ranking.concept
    used = {word for each in split_words(concept.positive + concept.negative) for word in each}
    size = len(space.vocabulary)
    rarity = np.log1p(len(strength) / space.word_uses.clip(1))

    def evidence(among: np.ndarray) -> np.ndarray:
        weights = strength * among
        weights[_best_first(weights)[_EVIDENT_QUERIES:]] = 0
        return rarity * np.bincount(space.word_rows, weights[space.word_owners], size)

    def best(values: np.ndarray) -> tuple[str, ...]:
        rows = np.flatnonzero((values > 0) & space.word_vectors.any(axis=1))
        words = (space.vocabulary[row] for row in rows[_best_first(values[rows])])
        fresh = [word for word in words if word not in used and not word.isdigit()]
        return tuple(fresh[:_SUGGESTION_COUNT])

    if not ranking.fits:
        return best(evidence(np.ones(len(strength), bool))), ()
    kept, dropped = evidence(ranking.on_topic), evidence(~ranking.on_topic)
    return best(kept * (kept > dropped)), best(dropped * (kept == 0))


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
            f"{space.name}; stop words have none. Use other words, or other --embeddings."
        )
    return positive, negative, missing


def _score(toward: np.ndarray, positives: int, away: np.ndarray, negatives: int) -> np.ndarray:
    """Eq. 7 from each side's summed cosines, every one mapped to (cos + 1) / 2."""
    return ((toward + positives) / 2) / ((away + negatives) / 2 + GAMMA)


def _plainly_relevant(general: np.ndarray) -> float:
    """The score that stands out from those of general words; infinite if there are too few."""
    general = general[~np.isnan(general)]
    if len(general) < _FEWEST_GENERAL_WORDS:
        return np.inf
    return float(general.mean() + GENERAL_SIGMAS * general.std())


def _cutoff(min_z: float | str, mean: float, spread: float, plain: float) -> tuple[float, str]:
    if min_z == "off":
        return -np.inf, "off"
    if not isinstance(min_z, str):
        return float(mean + min_z * spread), f"μ {'-' if min_z < 0 else '+'} {abs(min_z):g}σ"
    if plain < mean + spread:
        return plain, f"{GENERAL_SIGMAS}σ above general words"
    return float(mean + spread), "μ + 1σ"


def _best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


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


def _warnings(
    source: str, positives: int, negatives: int, missing: Sequence[str], unscored: Sequence[str]
) -> list[str]:
    warnings = []
    if missing:
        warnings.append(
            f"Left out of the concept, with no vector in {source}: {listing(missing)}. Stop words "
            f"aside, --embeddings {DEFAULT_EMBEDDINGS} has one for any word."
        )
    if negatives >= positives:
        warnings.append(
            f"The concept has {positives} positive and {negatives} negative phrases. The paper "
            "keeps more positive than negative ones."
        )
    if unscored:
        warnings.append(
            f"Filtered out, since none of their words has a vector: {listing(unscored)}. "
            "--include keeps a query."
        )
    return warnings
