"""Downloading vectors, once: a model from the Hugging Face hub, or a public set by its name."""

import hashlib
import math
import os
from contextlib import suppress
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
from core.support.errors import Cancelled, FlutuiError, InputError
from core.support.files import atomic_writer
from core.support.progress import Monitor

# The commit and the megabytes of each model that is used without being asked for.
_DEFAULTS = {
    DEFAULT_EMBEDDINGS: ("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91),
    MULTILINGUAL_EMBEDDINGS: ("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480),
}
# An ONNX file that is smaller than this keeps its weights in a second file.
_LARGEST_BARE_GRAPH = 2**22
NAMED_SETS = {
    "glove-twitter-25": "50db0211d7e7a2dcd362c6b774762793",
    "glove-twitter-50": "c168f18641f8c8a00fe30984c4799b2b",
    "glove-twitter-100": "b04f7bed38756d64cf55b58ce7e97b15",
    "glove-twitter-200": "e52e8392d1860b95d5308a525817d8f9",
    "glove-wiki-gigaword-50": "c289bc5d7f2f02c6dc9f2f9b67641813",
    "glove-wiki-gigaword-100": "40ec481866001177b8cd4cb0df92924f",
    "glove-wiki-gigaword-200": "59652db361b7a87ee73834a6c391dfc1",
    "glove-wiki-gigaword-300": "29e9329ac2241937d55b852e8284e89b",
    "fasttext-wiki-news-subwords-300": "de2bb3a20c46ce65c9c131e1ad9a77af",
    "word2vec-google-news-300": "a5e5354d40acb95f9ec66d5977d140ef",
}
"""Each with the MD5 checksum that gensim-data publishes."""
_SETS_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_LARGEST_SET = 2**31


class Unreachable(InputError):
    """A model is not on disk, and cannot be fetched now."""


def hub_model(name: str, monitor: Monitor) -> ModelFiles:
    """OWNER/NAME or OWNER/NAME@REVISION. Once it is on disk, the hub is not asked again."""
    repository, revision = _pinned(name)
    known = cache.load("model-weights", name)
    if known and all(Path(file).is_file() for file in known.facts):
        tokenizer, weights = map(Path, known.facts)
    else:
        tokenizer, weights = _fetch_model(repository, revision, monitor)
        cache.store("model-weights", name, cache.Entry(facts=[str(tokenizer), str(weights)]))
    return model_in(tokenizer.parent, weights, repository, tokenizer.parent.name)


def is_downloaded(name: str) -> bool:
    """Whether this hub model or named set is on disk. The network is not asked."""
    if name.lower() in NAMED_SETS:
        return _set_path(name.lower()).is_file()
    repository, revision = _pinned(name)
    tokenizer = _held_file(repository, revision, TOKENIZER)
    return bool(tokenizer and held_weights(tokenizer.parent))


def downloaded_set(name: str, monitor: Monitor) -> Path:
    """The set's file, fetched once. `gensim.downloader` is avoided: it runs downloaded code."""
    path = _set_path(name)
    if path.is_file():
        return path
    from core.support.download import Service

    base = os.environ.get("FLUTUI_VECTORS_URL") or _SETS_URL
    with atomic_writer(path) as file:
        try:
            with Service(base, monitor) as service:
                if not service.save(f"{name}/{name}.gz", file, _LARGEST_SET):
                    raise FlutuiError(f"{service.host} does not have it (404).")
            file.flush()
            with Path(file.name).open("rb") as written:
                if hashlib.file_digest(written, "md5").hexdigest() != NAMED_SETS[name]:
                    raise FlutuiError("its checksum is not the published one.")
        except FlutuiError as error:
            raise InputError(
                f"Cannot download {name}: {error} Fetch it another way and give its path to "
                "--embeddings, or set FLUTUI_VECTORS_URL to a mirror."
            ) from error
    return path


def _set_path(name: str) -> Path:
    return cache.cache_folder() / "vectors" / f"{name}.gz"


def _pinned(name: str) -> tuple[str, str]:
    repository, _, revision = name.partition("@")
    return repository, revision or _DEFAULTS.get(repository, ("main",))[0]


def _held_file(repository: str, revision: str, file_name: str) -> Path | None:
    """From the hub client's cache. A commit's files are found without its slow import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    snapshots = Path(HF_HUB_CACHE, "models--" + repository.replace("/", "--"), "snapshots")
    if revision.isalnum() and (held := snapshots / revision / file_name).is_file():
        return held
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # No model can have such a name.
        if isinstance(known := try_to_load_from_cache(repository, file_name, None, revision), str):
            return Path(known)
    return None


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
    if held := _held_file(repository, revision, file_name):
        return held
    import huggingface_hub as hub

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
