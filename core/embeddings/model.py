"""A transformer as word vectors. Each word is embedded once, then remembered on disk."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.embeddings.encoder import Encoder
from core.embeddings.model_files import ModelFiles
from core.embeddings.tokens import word_list
from core.support import cache
from core.support.progress import SILENT, Monitor

# Typed words have a small shelf of their own, so that a new one rewrites little.
_SHELF_SIZES = {"typed": 500, "vocabularies": 100_000}
_MOST_TYPED_AT_ONCE = 100
GENERAL_VECTORS = Path(__file__).with_name("general_vectors.npz")
"""The default model's vectors of the general words, which every first run would have to embed."""


class ModelVectors:
    def __init__(self, files: ModelFiles) -> None:
        self.name, self.revision = files.name, files.revision
        self._files = files
        self._shelves: dict[str, dict[str, np.ndarray]] = {}
        self._encoder: Encoder | None = None
        self._shelves_lock, self._encoder_lock = threading.Lock(), threading.Lock()

    def vectors(self, words: Sequence[str], monitor: Monitor = SILENT) -> np.ndarray:
        shipped = _shipped(self.revision)
        found = {word: shipped[word] for word in words if word in shipped}
        missing = [word for word in dict.fromkeys(words) if word not in found]
        for name in _SHELF_SIZES:
            if missing:
                shelf = self._shelf(name)
                found |= {word: shelf[word] for word in missing if word in shelf}
                missing = [word for word in missing if word not in found]
        if missing:
            fresh = dict(zip(missing, self._loaded().encode(missing, monitor), strict=True))
            self._remember("typed" if len(fresh) <= _MOST_TYPED_AT_ONCE else "vocabularies", fresh)
            found |= fresh
        return np.array([found[word] for word in words], np.float32)

    def general_words(self, monitor: Monitor = SILENT) -> Sequence[str]:
        return word_list("general_words.txt")

    def warm(self) -> None:
        self._loaded()
        for name in _SHELF_SIZES:
            self._shelf(name)

    def _loaded(self) -> Encoder:
        with self._encoder_lock:
            self._encoder = self._encoder or Encoder(self._files)
            return self._encoder

    def _shelf(self, name: str) -> dict[str, np.ndarray]:
        with self._shelves_lock:
            if name not in self._shelves:
                entry = cache.load("words", [self.revision, name])
                pairs = zip(entry.facts, entry.arrays["vectors"], strict=True) if entry else ()
                self._shelves[name] = dict(pairs)
            return self._shelves[name]

    def _remember(self, name: str, fresh: dict[str, np.ndarray]) -> None:
        """A shelf is replaced, never changed, so readers need no lock. The oldest words go."""
        with self._shelves_lock:
            kept = list((self._shelves.get(name, {}) | fresh).items())[-_SHELF_SIZES[name] :]
            self._shelves[name] = shelf = dict(kept)
        entry = cache.Entry({"vectors": np.array(list(shelf.values()))}, list(shelf))
        cache.store("words", [self.revision, name], entry)


@lru_cache(maxsize=1)
def _shipped(revision: str) -> dict[str, np.ndarray]:
    with np.load(GENERAL_VECTORS) as file:
        if file["revision"] != revision:
            return {}
        return dict(zip(word_list("general_words.txt"), file["vectors"], strict=True))
