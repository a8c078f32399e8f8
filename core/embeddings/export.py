"""Cutting a small vector file for one study, to use on a machine with no network."""

from collections.abc import Sequence

from core.concepts import PRESETS
from core.embeddings.fit import TRANSLATIONS
from core.embeddings.formats import VectorTable
from core.embeddings.source import WordVectors
from core.embeddings.tokens import content_words, word_list
from core.progress import SILENT, Monitor


def exported_table(
    source: WordVectors, texts: Sequence[str], language: str, monitor: Monitor = SILENT
) -> VectorTable:
    """The vectors of the words of `texts`, of the presets, of illness, and the general words."""
    presets = [phrase for each in PRESETS.values() for phrase in each.positive + each.negative]
    split = content_words(
        [*texts, *presets, *map(" ".join, TRANSLATIONS), *word_list("health_words.txt")], language
    )
    general = source.general_words()
    words = sorted({word for each in split for word in each} | set(general))
    vectors = source.vectors(words, monitor)
    known = vectors.any(axis=1)
    kept = [word for word, is_known in zip(words, known, strict=True) if is_known]
    return VectorTable(kept, vectors[known], general)
