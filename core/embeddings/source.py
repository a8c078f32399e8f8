"""What `--embeddings` can name, behind one interface."""

import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from core.embeddings.hub import NAMED_SETS, downloaded_set, hub_model, is_downloaded
from core.embeddings.model import ModelVectors
from core.embeddings.model_files import folder_model
from core.embeddings.settings import DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS, NamedInFile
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

    def vectors(self, words: Sequence[str], monitor: Monitor = SILENT) -> np.ndarray:
        """A float32 row per word: zeros for a word that has no vector."""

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


def needs_consent(embeddings: str | None) -> bool:
    """Whether a study file would start a download. To allow it, set the name as plain text."""
    if not isinstance(embeddings, NamedInFile) or os.path.exists(embeddings):  # noqa: PTH110
        return False
    if embeddings in (DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS):
        return False
    is_remote = embeddings.lower() in NAMED_SETS or _is_hub_name(embeddings)
    return is_remote and not is_downloaded(embeddings)


def _is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and not _FILE_SUFFIX.search(name)


def _locate(name: str, monitor: Monitor) -> WordVectors:
    if needs_consent(name):
        raise InputError(
            f"The study file names the model {name}, which is not on this machine. To download "
            f"it, give the name yourself: --embeddings {name}"
        )
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on an unknown user)
    is_local = os.path.exists(path)  # noqa: PTH110 (and on a name that is too long)
    if not is_local and name.lower() in NAMED_SETS:
        path, is_local = downloaded_set(name.lower(), monitor), True
    if is_local and path.is_file() and path.suffix not in (".onnx", ".safetensors"):
        from core.embeddings.formats import VectorFile

        return VectorFile(path)
    if is_local:
        return ModelVectors(folder_model(path))
    if _is_hub_name(name):
        return ModelVectors(hub_model(name, monitor))
    raise InputError(
        f"--embeddings {name!r}: there is no such file or folder. Give a word-vector file, a model "
        f"folder, a hub model as OWNER/NAME, or a named set such as glove-twitter-100."
        + suggestion(name, [DEFAULT_EMBEDDINGS, *NAMED_SETS])
    )
