"""The settings that choose the word vectors."""

from dataclasses import dataclass

from core.embeddings.tokens import language
from core.support.settings import Settings, setting, text

DEFAULT_EMBEDDINGS = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(Settings):
    embeddings: str | None = setting(
        None, text, "a hub model, a model folder or a word-vector file", "NAME|PATH"
    )
    language: str = setting(
        "english", language, "the language of the stop words, or none (english)", "NAME"
    )
