"""The settings that choose the word vectors."""

from dataclasses import dataclass

from core.embeddings.tokens import language
from core.support.settings import Settings, setting, text

DEFAULT_EMBEDDINGS = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDINGS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class NamedInFile(str):
    """Vectors that a study file names. It may be a stranger's, so it starts no download."""


def _name_or_path(value: object) -> str:
    return NamedInFile(text(value)) if isinstance(value, NamedInFile) else text(value)


def _language_or_auto(value: object) -> str:
    return "auto" if text(value).lower() == "auto" else language(value)


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(Settings):
    embeddings: str | None = setting(
        None, _name_or_path, "a hub model, a model folder or a word-vector file", "NAME|PATH"
    )
    language: str = setting(
        "auto", _language_or_auto, "the queries' language, or none (auto)", "NAME"
    )
