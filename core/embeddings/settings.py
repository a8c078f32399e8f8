"""The settings that choose the word vectors."""

from dataclasses import dataclass

from core.embeddings.tokens import language
from core.support.settings import Settings, setting, text

DEFAULT_EMBEDDINGS = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _language_or_auto(value: object) -> str:
    return "auto" if text(value).lower() == "auto" else language(value)


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(Settings):
    embeddings: str | None = setting(
        None, text, "a hub model, a model folder or a word-vector file", "NAME|PATH"
    )
    language: str = setting(
        "auto", _language_or_auto, "the queries' language, or none (auto)", "NAME"
    )
