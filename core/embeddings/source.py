"""What `--embeddings` can name, behind one interface."""

import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from core.embeddings.named_sets import NAMED_SETS
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.support.cache import cache_folder
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.settings import suggestion

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")
_FILE_SUFFIX = re.compile(r"(?i)\.(npz|vec|bin|txt|csv|gz|bz2|xz|zip|kv|model|onnx|safetensors)$")
_KEPT_OPEN = 4


class WordVectors(Protocol):
    name: str
    revision: str
    """Changes whenever the vectors do."""

    def vectors(
        self, words: Sequence[str], monitor: Monitor = SILENT, may_round: bool = False
    ) -> np.ndarray:
        """A float32 row per word: zeros for a word that has no vector.

        With `may_round`, thousands of words may be worked out faster and a little less precisely.
        """

    def general_words(self, monitor: Monitor = SILENT) -> Sequence[str]:
        """Common words on no topic in particular."""

    def warm(self) -> None:
        """Load now whatever the next unseen word would have to wait for."""


_opened: dict[tuple[Path, str, str], WordVectors] = {}
_opened_lock = threading.Lock()


def open_vectors(embeddings: str | None, monitor: Monitor = SILENT) -> WordVectors:
    """The vectors that a setting names. Little is loaded until a word is asked for."""
    source = _locate(embeddings or DEFAULT_EMBEDDINGS, monitor)
    with _opened_lock:
        key = (cache_folder(), source.name, source.revision)
        _opened[key] = source = _opened.pop(key, source)
        if len(_opened) > _KEPT_OPEN:
            del _opened[next(iter(_opened))]
    return source


def _locate(name: str, monitor: Monitor) -> WordVectors:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on an unknown user)
    is_local = os.path.exists(path)  # noqa: PTH110 (and on a name that is too long)
    if not is_local and name.lower() in NAMED_SETS:
        from core.embeddings.named_sets import downloaded_set

        path, is_local = downloaded_set(name.lower(), monitor), True
    if is_local and path.is_file() and path.suffix not in (".onnx", ".safetensors"):
        from core.embeddings.table import VectorFile

        return VectorFile(path)
    from core.embeddings.hub import hub_model
    from core.embeddings.model import ModelVectors
    from core.embeddings.model_files import folder_model

    if is_local:
        return ModelVectors(folder_model(path))
    if _HUB_NAME.fullmatch(name) and not _FILE_SUFFIX.search(name):
        return ModelVectors(hub_model(name, monitor))
    raise InputError(
        f"--embeddings {name!r}: there is no such file or folder. Give a word-vector file, a model "
        f"folder, a hub model as OWNER/NAME, or a named set such as glove-twitter-100."
        + suggestion(name, [DEFAULT_EMBEDDINGS, *NAMED_SETS])
    )
