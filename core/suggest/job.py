"""The `suggest` job: texts ranked against a concept or proposed for it, with links to fetch."""

from dataclasses import dataclass
from typing import Any

from core.concepts.concept import Concept
from core.concepts.ranking import Ranking, rank, reasons
from core.embeddings.space import query_space
from core.suggest.proposals import language_for, proposed_terms
from core.suggest.settings import SuggestSettings
from core.suggest.trends import Link, trends_links
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


@dataclass(frozen=True)
class Suggestions:
    concept: Concept
    language: str
    embeddings: str
    queries: list[dict[str, Any]]
    """Each text's `query`, `score`, `z`, `on_topic`, `reason` and `relevance`, best score first."""
    links: list[Link]
    warnings: tuple[str, ...]


def suggest(settings: SuggestSettings, monitor: Monitor = SILENT) -> Suggestions:
    concept = settings.resolved_concept()
    proposed: dict[str, str] = {}
    warnings: list[str] = []
    if settings.texts:
        from core.suggest.texts import read_texts

        texts = read_texts(settings.texts)
    else:
        if settings.language in ("auto", "none"):
            settings = settings.changed(language=language_for(concept, settings.geo))
        proposed, warnings = proposed_terms(concept, settings.language)
        proposed |= dict.fromkeys(settings.include, "forced in")
        if not (texts := tuple(proposed)):
            raise InputError("Name a disease or its symptoms with --positive.")
    space = query_space(texts, settings, monitor)
    ranking = rank(space, settings, monitor)
    queries = _rows(texts, ranking, proposed)
    if not proposed and not ranking.fits:
        warnings.append("The concept does not fit these texts. Describe them with --positive.")
    kept = {row["query"]: None for row in queries if row["on_topic"]}
    wanted = [text for text in proposed or kept if text in kept]
    anchor = [settings.anchor] if settings.anchor else []
    links = trends_links(anchor + wanted, settings.geo, settings.links)
    return Suggestions(
        concept, space.language, space.name, queries, links, (*warnings, *ranking.warnings)
    )


def _rows(
    texts: tuple[str, ...], ranking: Ranking, proposed: dict[str, str]
) -> list[dict[str, Any]]:
    """A proposed term is on topic for its own reason, unless the user has ruled it out."""
    rows = []
    is_barred = ranking.barred
    for column, reason in zip(ranking.order.tolist(), reasons(ranking, ranking.order), strict=True):
        own_reason = None if is_barred[column] else proposed.get(texts[column])
        rows.append(
            {
                "query": texts[column],
                "score": float(ranking.scores[column]),
                "z": float(ranking.z[column]),
                "on_topic": bool(own_reason or ranking.on_topic[column]),
                "reason": own_reason or reason,
                "relevance": max(float(ranking.relevance[column]), 0.5 * bool(own_reason)),
            }
        )
    return rows
