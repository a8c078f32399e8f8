"""What each query's text says of its relevance to a concept, as prior log-odds.

Eq. 7 sums over the phrases, so one more phrase changes every query's standing. Here each phrase
claims its own queries: a positive one can only bring queries in, a negative one only take its own.
A disease also claims its signs. Word vectors put all of medicine close together, so a query that is
nearer to some other listed disease or sign belongs to that one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np

from core.concepts import knowledge
from core.concepts.concept import Concept
from core.concepts.matching import Phrase, TermMatches, measured_phrase, term_matches
from core.embeddings.languages import language_of
from core.embeddings.space import QuerySpace
from core.embeddings.tokens import content_words, split_words

# The log-odds of a query that has in it:
NAMED = 2.5  # The disease's name, or another phrase of the concept.
TYPED_SIGN = 1.6  # A sign that is a phrase of the concept. Signs go with other diseases too.
SIGN = 1.2  # A listed sign of the disease.
OTHER_SIGN = -0.3
KIN = -0.8  # A kindred illness.
FAR = -4.0  # Nothing to do with the concept.
OTHER_DISEASE = -6.0

CLOSE = 5.2
"""Even odds, in standard deviations of the general words' cosines. Off-topic queries reach 4.4."""
_SLOPE = 0.7
"""Log-odds for each such standard deviation."""
_TERM_HANDICAP = 0.2
"""Taken off a cosine with a listed term. There are hundreds, so one is often close by chance."""
_ALWAYS_CLOSE = 0.7
"""A cosine that is close even among vectors so short that general words spread widely."""
_SAME_TEXT = 0.85
"""The cosine of a query with its paraphrases."""
_SAME_MEANING = 0.75
_THEME_SHARE = 0.2
TRANSLATIONS = (("water", "wasser", "agua"), ("dog", "hund", "perro"), ("cheese", "käse", "queso"))


@dataclass(frozen=True, eq=False)
class Meaning:
    """Arrays have one value per query."""

    log_odds: np.ndarray
    texts: tuple[str, ...]
    """The names of the listed terms, then the positive phrases, then the negative ones."""
    source: np.ndarray
    """The text that decided the log-odds, or that ruled the query out."""
    is_sign: np.ndarray
    """Whether that is a sign of the concept's disease."""
    vetoed: np.ndarray
    """Whether it is a negative phrase."""
    worried: np.ndarray
    is_calibrated: bool
    """False if the vectors have too few general words to say what is close."""


class _Role(IntEnum):
    """What a listed term is to a concept."""

    OWN = 0
    SIGN = 1
    OTHER_SIGN = 2
    KIN = 3
    GENERAL = 4
    OTHER_DISEASE = 5


_IF_SAID = np.array([NAMED, SIGN, OTHER_SIGN, KIN, FAR, OTHER_DISEASE])
_MOST_IF_NEAR = np.array([SIGN, SIGN, -1.0, -1.0, -1.0, -2.5])
"""By role: the log-odds of a query that has such a term, and the most for one that is near it."""


def meaning_of(space: QuerySpace, concept: Concept) -> Meaning:
    matches = term_matches(space)
    positives = [measured_phrase(space, text) for text in concept.positive]
    names = [_names_in(text, space.language) for text in concept.positive]
    are_signs = [
        knowledge.english_name(text, space.language) in knowledge.signs()
        for text in concept.positive
    ]
    roles = _roles(matches, set().union(*names), all(are_signs))
    log_odds, source = _by_closeness(matches, roles, positives)

    def take(found: np.ndarray, level: float) -> None:
        better = (found >= 0) & (log_odds <= level)
        log_odds[better], source[better] = level, found[better]

    for role in (_Role.OWN, _Role.SIGN, _Role.OTHER_SIGN, _Role.KIN):
        take(matches.saying(roles == role), _IF_SAID[role])
    for place, phrase in enumerate(positives):
        level = TYPED_SIGN if are_signs[place] else NAMED
        take(np.where(phrase.said_by, len(roles) + place, -1), level)

    # If the disease is not listed, any phrase but a sign may be its name.
    is_listed, named = _Role.OWN in roles, matches.saying(roles == _Role.OWN) >= 0
    for phrase, listed, is_sign in zip(positives, names, are_signs, strict=True):
        if listed & knowledge.diseases() or not (is_listed or is_sign):
            named |= phrase.said_by
    other = _other_diseases(matches, roles, named)
    other[np.any([phrase.repeated_by for phrase in positives], axis=0)] = -1
    log_odds[other >= 0], source[other >= 0] = OTHER_DISEASE, other[other >= 0]

    veto = _vetoes(space, positives, concept.negative)
    source[veto >= 0] = len(roles) + len(positives) + veto[veto >= 0]
    return Meaning(
        log_odds=log_odds,
        texts=(*(term.name for term in matches.terms), *concept.positive, *concept.negative),
        source=source,
        is_sign=np.isin(source, np.flatnonzero(roles == _Role.SIGN)),
        vetoed=veto >= 0,
        worried=_worried(matches, named),
        is_calibrated=any(np.isfinite(phrase.spread) for phrase in positives),
    )


@lru_cache(maxsize=256)
def _names_in(phrase: str, language: str) -> frozenset[str]:
    """The listed diseases and signs that a phrase names. 'Stomach flu' does not name flu."""
    words = {word.lstrip("#") for word in split_words([phrase])[0]}
    listed = knowledge.terms(language)
    split = map(frozenset, split_words([term.text for term in listed]))
    found = {each: term.name for term, each in zip(listed, split, strict=True) if each <= words}
    names = {name for each, name in found.items() if not any(each < other for other in found)}
    names.add(knowledge.english_name(phrase, language))
    return frozenset(names) & (knowledge.diseases() | knowledge.signs())


def _roles(matches: TermMatches, names: set[str], only_signs: bool) -> np.ndarray:
    """Each listed term's `_Role`, for a concept that has these names."""
    own = names & knowledge.diseases()
    signs, kin = (
        {term for disease in own for term in knowledge.listed(part).get(disease, ())}
        for part in ("signs", "kin")
    )
    if only_signs:
        # A concept such as 'fever, cough' takes no side among the diseases that cause them.
        kin = {name for name, line in knowledge.listed("signs").items() if names.intersection(line)}
    weakest_first = {
        _Role.OTHER_DISEASE: knowledge.diseases(),
        _Role.KIN: kin,
        _Role.OTHER_SIGN: knowledge.signs(),
        _Role.SIGN: signs | names,
        _Role.OWN: own,
    }
    by_name = {name: role for role, group in weakest_first.items() for name in group}
    return np.array([by_name.get(term.name, _Role.GENERAL) for term in matches.terms])


def _by_closeness(
    matches: TermMatches, roles: np.ndarray, positives: Sequence[Phrase]
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's log-odds by its nearest phrase or listed term, and which that is."""

    def graded(cosines: np.ndarray, spreads: np.ndarray | float) -> np.ndarray:
        return _SLOPE * (cosines / np.minimum(spreads, _ALWAYS_CLOSE / CLOSE).clip(1e-9) - CLOSE)

    term, most = matches.nearest, _MOST_IF_NEAR[roles[matches.nearest]]
    candidates = [graded(matches.cosines - _TERM_HANDICAP, matches.spreads[term]).clip(max=most)]
    for phrase in positives:
        is_nearer = phrase.cosines >= matches.cosines
        candidates.append(
            graded(phrase.cosines, phrase.spread).clip(max=np.where(is_nearer, SIGN, most))
        )
    best = np.argmax(candidates, axis=0)
    return np.max(candidates, axis=0).clip(FAR), np.where(best, len(roles) + best - 1, term)


def _other_diseases(matches: TermMatches, roles: np.ndarray, named: np.ndarray) -> np.ndarray:
    """For each query, the other disease that it is about, or -1.

    'Flu or measles' is about flu. 'Bird flu' is not, and nor is 'whooping cough' about a cough.
    """
    is_other = roles == _Role.OTHER_DISEASE
    ours = [term.text for term, role in zip(matches.terms, roles, strict=True) if role == _Role.OWN]
    has_ours = np.array([any(f" {name}" in term.text for name in ours) for term in matches.terms])
    return np.where(named, matches.saying(is_other & has_ours), matches.saying(is_other))


def _vetoes(space: QuerySpace, positives: Sequence[Phrase], negatives: Sequence[str]) -> np.ndarray:
    """For each query, the negative phrase that rules it out, or -1."""
    said = np.array([phrase.said_by for phrase in positives])
    paraphrase = np.max([phrase.cosines for phrase in positives], axis=0).clip(_SAME_TEXT)
    veto = np.full(len(space.names), -1)
    for index, text in enumerate(negatives):
        negative = measured_phrase(space, text)
        kin = negative.said_by | (negative.cosines > paraphrase)
        # 'the flu' as a negative cannot mean every flu query while 'flu' is a positive.
        spared = said[[phrase.says(negative) for phrase in positives]].any(axis=0)
        veto[(veto < 0) & (kin & ~spared | negative.repeated_by)] = index
    return veto


def _worried(matches: TermMatches, named: np.ndarray) -> np.ndarray:
    """News speaks of a disease by its name, and not of the cough that goes with it.

    So 'cough' gets 0, 'flu remedies' 0.1, 'flu' 0.7 and 'flu deaths' 1.
    """
    words = knowledge.listed("words")
    ill, news = (
        matches.saying(np.array([term.name in names for term in matches.terms])) >= 0
        for names in (knowledge.signs().union(words["ill"]), words["worried"])
    )
    return np.select([news, named & ill, named], [1, 0.1, 0.7], 0)


def concept_fits(space: QuerySpace, positive: Sequence[str], any_relevant: bool) -> bool:
    """`any_relevant` says that some query stands out from general words."""
    phrases = [[w.lstrip("#") for w in words] for words in content_words(positive, space.language)]
    uses = Counter(word for words in phrases for word in words)
    # A concept's theme is a word that its phrases keep coming back to, as 'flu' is in C1.
    theme = {word for word, count in uses.items() if count > 1 and [word] in phrases}
    present = {word for word in uses if space.uses(word)}
    if present & theme or (len(present) > 1 and not theme):
        return True
    if len(present) < 2 and _is_lost_in_translation(space, positive):
        return False

    vectors = space.phrase_vectors(list(uses))[0]
    close = np.array([space.project(vector)[1] > _SAME_MEANING for vector in vectors])
    matched = {word for word, row in zip(uses, close, strict=True) if space.word_uses[row].any()}
    if matched & theme or not theme:
        return bool(matched) or any_relevant
    # Fever and hospitals are common to many diseases, so the queries' own theme decides.
    commonest = int(space.word_uses.argmax())
    is_theme = space.word_uses[commonest] >= max(2, _THEME_SHARE * len(space.names))
    return bool(matched) and bool(close[:, commonest].any() or not is_theme)


def _is_lost_in_translation(space: QuerySpace, positive: Sequence[str]) -> bool:
    """Whether the concept is English, the queries are not, and the vectors cannot join the two."""
    if language_of(space.names) == "english" or language_of(positive) != "english":
        return False
    groups = (space.phrase_vectors(words)[0] for words in TRANSLATIONS)
    return not np.mean([vectors[1:] @ vectors[0] for vectors in groups]) > _SAME_MEANING
