"""Embedding the words in a large file's header while the rest of the file is being read.

It is only a guess at the queries. The model remembers each word, so a good guess leaves little to
embed afterwards, and a bad one changes nothing.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from core.embeddings.hub import is_downloaded
from core.embeddings.languages import language_of
from core.embeddings.settings import DEFAULT_EMBEDDINGS, EmbeddingSettings
from core.embeddings.source import open_vectors
from core.embeddings.tokens import content_words
from core.support.progress import Monitor

# A smaller file is read before the model has opened.
_LEAST_BYTES = 2**24
_LONGEST_HEADER = 2**23
_TEXT_SUFFIXES = (".csv", ".tsv")


@contextmanager
def head_start(
    queries: Sequence[Path], settings: EmbeddingSettings, monitor: Monitor
) -> Iterator[None]:
    """A failure is not raised here: the real embedding will meet it again."""
    failed = threading.Event()
    quiet = Monitor(should_stop=lambda: failed.is_set() or monitor.should_stop())
    with ThreadPoolExecutor(1) as pool:
        embeddings = [pool.submit(_embed_header, path, settings, quiet) for path in queries]
        try:
            yield
            for each in embeddings:
                each.exception()
        finally:
            failed.set()


def _embed_header(path: Path, settings: EmbeddingSettings, monitor: Monitor) -> None:
    """Only with the default model, once it is on disk, so that a guess never starts a download."""
    if path.suffix.lower() not in _TEXT_SUFFIXES or path.stat().st_size < _LEAST_BYTES:
        return
    if settings.embeddings or settings.language not in ("auto", "english"):
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline(_LONGEST_HEADER)
    if is_downloaded(DEFAULT_EMBEDDINGS) and language_of(re.split(r"[,;\t]", header)) == "english":
        open_vectors(None).vectors(
            list(dict.fromkeys(*content_words([header], "english"))), monitor
        )
