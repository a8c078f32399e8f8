"""Getting a model from the Hugging Face hub, once."""

import math
import os
from pathlib import Path
from typing import Any

from core.embeddings.model_files import (
    CONFIG,
    GRAPHS,
    SAFETENSORS,
    TOKENIZER,
    USAGE_FILES,
    ModelFiles,
    held_weights,
    model_in,
    stated_usage,
    weight_names,
)
from core.embeddings.settings import DEFAULT_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS
from core.support import cache
from core.support.errors import Cancelled, InputError
from core.support.progress import Monitor

# The commit and the megabytes of each model that is used without being asked for.
_DEFAULTS = {
    DEFAULT_EMBEDDINGS: ("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91),
    MULTILINGUAL_EMBEDDINGS: ("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480),
}
# An ONNX file that is smaller than this keeps its weights in a second file.
_LARGEST_BARE_GRAPH = 2**22


class Unreachable(InputError):
    """A model is not on disk, and cannot be fetched now."""


def hub_model(name: str, monitor: Monitor) -> ModelFiles:
    """OWNER/NAME or OWNER/NAME@REVISION. Once it is on disk, the hub is not asked again."""
    repository, _, revision = name.partition("@")
    known = cache.load("model-weights", name)
    if known and all(Path(file).is_file() for file in known.facts):
        tokenizer, weights = map(Path, known.facts)
    else:
        revision = revision or _DEFAULTS.get(repository, ("main",))[0]
        tokenizer, weights = _fetch_model(repository, revision, monitor)
        cache.store("model-weights", name, cache.Entry(facts=[str(tokenizer), str(weights)]))
    return model_in(tokenizer.parent, weights, repository, tokenizer.parent.name)


def has_default_model() -> bool:
    commit = _DEFAULTS[DEFAULT_EMBEDDINGS][0]
    return held_weights(_snapshot(DEFAULT_EMBEDDINGS, commit)) is not None


def _snapshot(repository: str, commit: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, "models--" + repository.replace("/", "--"), "snapshots", commit)


def _fetch_model(repository: str, revision: str, monitor: Monitor) -> tuple[Path, Path]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    tokenizer = _fetch_file(repository, revision, TOKENIZER, monitor)
    if tokenizer is None:
        raise InputError(
            f"The hub has no model {repository} with a {TOKENIZER} at revision {revision}, or it "
            "is private. Check the name."
        )
    folder, commit = tokenizer.parent, tokenizer.parent.name
    try:
        for name in (CONFIG, *USAGE_FILES):
            _fetch_file(repository, commit, name, monitor)
    except Unreachable:
        # Many models lack some of these files. They come before the weights, so none is due.
        if not held_weights(folder):
            raise
    if weights := held_weights(folder):
        names: tuple[str, ...] = (weights.relative_to(folder).as_posix(),)
    else:
        names = weight_names(folder)
    stated_usage(folder, repository)  # Any refusal comes before the large download.
    for name in names:
        if weights := _fetch_file(repository, commit, name, monitor):
            if name in GRAPHS and weights.stat().st_size < _LARGEST_BARE_GRAPH:
                _fetch_file(repository, commit, f"{name}_data", monitor)
            return tokenizer, weights
    raise InputError(
        f"The model {repository} has no {' or '.join(GRAPHS)}, and is not a BERT with a "
        f"{SAFETENSORS}. Choose one that is, such as {DEFAULT_EMBEDDINGS}."
    )


def _fetch_file(repository: str, revision: str, file_name: str, monitor: Monitor) -> Path | None:
    """None if the hub has no such file for us."""
    # A commit's files never change, and the rest of the client is slow to import.
    if revision.isalnum() and (held := _snapshot(repository, revision) / file_name).is_file():
        return held
    import huggingface_hub as hub

    if isinstance(known := hub.try_to_load_from_cache(repository, file_name, None, revision), str):
        return Path(known)
    hub.logging.set_verbosity(hub.logging.CRITICAL)
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        url = hub.hf_hub_url(repository, file_name, revision=revision)
        megabytes = math.ceil((hub.get_hf_file_metadata(url).size or 0) / 1e6)
        if file_name not in (TOKENIZER, CONFIG, *USAGE_FILES):
            megabytes = _DEFAULTS[repository][1] if repository in _DEFAULTS else megabytes
            monitor.announce(f"Downloading {repository} ({megabytes} MB). It is needed only once.")
        bar = _progress_bar(f"Downloading {megabytes} MB of {repository}", monitor)
        return Path(hub.hf_hub_download(repository, file_name, revision=revision, tqdm_class=bar))
    except Cancelled:
        raise
    except Exception as error:  # The client raises its own, its HTTP library's and the disk's.
        replies = (getattr(link, "response", None) for link in (error, error.__cause__))
        status = next((reply.status_code for reply in replies if reply is not None), None)
        if status in (401, 403, 404) or isinstance(error, ValueError):
            return None
        cause = f"the hub answered {status}" if status else getattr(error, "strerror", None)
        size = f" ({_DEFAULTS[repository][1]} MB)" if repository in _DEFAULTS else ""
        raise Unreachable(
            f"Cannot download the model {repository}{size}: "
            f"{cause or 'the hub cannot be reached'}. Connect once to get it, or give --embeddings "
            "a model folder, or a file made by 'flutui vectors export' on another machine."
        ) from error


def _progress_bar(label: str, monitor: Monitor) -> Any:
    """The hub's client reports to a tqdm class. This one draws nothing, and tells the monitor."""
    from tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True, total=options.get("total"))
            self.n = options.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            monitor.step(label, min(self.n / self.total, 1) if self.total else None)

    monitor.step(label)
    return Progress
