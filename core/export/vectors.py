"""Cutting a small vector file for one study, to use on a machine with no network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.concepts.concept import PRESETS, all_concepts
from core.concepts.knowledge import terms
from core.concepts.meaning import TRANSLATIONS
from core.data.series.reader import read_queries
from core.embeddings.formats import VectorTable, write_exported
from core.embeddings.glossary import translations
from core.embeddings.languages import vectors_for
from core.embeddings.source import WordVectors
from core.embeddings.tokens import content_words, word_list
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


def export_study(study: Study, words: Sequence[str], out: Path, monitor: Monitor = SILENT) -> int:
    """Write vectors that give the study the same scores. Returns how many words they cover."""
    concepts = [study.resolved_concept(), *all_concepts().values()]
    texts = [phrase for each in concepts for phrase in each.positive + each.negative]
    names = read_queries(study.queries, study, monitor).names
    source, language = vectors_for(names, study, monitor)
    table = exported_table(source, names, language, [*texts, *words], monitor)
    if not table.words:
        raise InputError(f"No word of the study has a vector in {source.name}.")
    write_exported(table, out)
    return len(table.words)


def exported_table(
    source: WordVectors,
    queries: Sequence[str],
    language: str,
    texts: Sequence[str] = (),
    monitor: Monitor = SILENT,
) -> VectorTable:
    """The words of `queries`, other `texts`, the presets and illness, and the general ones."""
    presets = [phrase for each in PRESETS.values() for phrase in each.positive + each.negative]
    likely = [*presets, *word_list("health_words.txt"), *map(" ".join, TRANSLATIONS)]
    likely += [term.text for term in terms(language)]
    likely += [form for forms in translations(language).values() for form in forms]
    general = source.general_words(monitor)
    words = sorted(set(general).union(*content_words([*queries, *texts, *likely], language)))
    vectors = source.vectors(words, monitor)
    known = np.flatnonzero(vectors.any(axis=1)).tolist()
    return VectorTable([words[row] for row in known], vectors[known], general)
