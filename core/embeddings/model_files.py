"""Finding a model's ONNX file and tokenizer, in a folder or on the Hugging Face hub."""

import os
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.support import cache
from core.support.cache import remembered_digest
from core.support.errors import Cancelled, InputError
from core.support.progress import Monitor

# Quantised files are passed over: their output for one word depends on the rest of the batch.
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_WEIGHTS_SUFFIX = "_data"
_COMMIT = re.compile("[0-9a-f]{40}")
_LARGEST_BARE_GRAPH = 2**22

DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


@dataclass(frozen=True)
class ModelFiles:
    name: str
    revision: str
    graph: str
    tokenizer: str


def folder_model(path: Path) -> ModelFiles:
    """The model in a folder, or the one whose ONNX file `path` is."""
    graphs = [path, *(path / name for name in _GRAPHS), *sorted(path.glob("*.onnx"))]
    graph = next((file for file in graphs if file.is_file()), None)
    if graph is None:
        raise InputError(
            f"{path} holds no {' or '.join(_GRAPHS)}. Give --embeddings a model folder, or the "
            "path of the word-vector file itself."
        )
    tokenizers = (folder / _TOKENIZER for folder in graph.absolute().parents[:2])
    tokenizer = next((file for file in tokenizers if file.is_file()), None)
    if tokenizer is None:
        raise InputError(f"The model in {path} needs its {_TOKENIZER} beside it.")
    parts = [tokenizer, *sorted(graph.parent.glob(graph.name + "*"))]
    revision = "".join(remembered_digest(file)[:16] for file in parts)
    return ModelFiles(str(path), revision, str(graph), str(tokenizer))


def hub_model(name: str, monitor: Monitor) -> ModelFiles:
    """OWNER/NAME or OWNER/NAME@REVISION. Once it is on disk, the hub is not asked again."""
    if known := cache.load("model-files", name):
        files = ModelFiles(*known.facts)
        if Path(files.graph).is_file() and Path(files.tokenizer).is_file():
            return files
    files = _fetch_model(name, monitor)
    cache.store("model-files", name, cache.Entry(facts=astuple(files)))
    return files


def _fetch_model(name: str, monitor: Monitor) -> ModelFiles:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    repository, _, revision = name.partition("@")
    revision = revision or (DEFAULT_REVISION if repository == DEFAULT_EMBEDDINGS else "main")
    tokenizer = _fetch_file(repository, revision, _TOKENIZER, monitor)
    if tokenizer is None:
        raise InputError(
            f"The hub has no model {name} with a {_TOKENIZER}, or it is private. Check the name."
        )
    commit = tokenizer.parent.name
    for graph_name in _GRAPHS:
        if graph := _fetch_file(repository, commit, graph_name, monitor):
            if graph.stat().st_size < _LARGEST_BARE_GRAPH:
                _fetch_file(repository, commit, graph_name + _WEIGHTS_SUFFIX, monitor)
            return ModelFiles(repository, commit, str(graph), str(tokenizer))
    raise InputError(
        f"The model {name} has no {' or '.join(_GRAPHS)}. Choose one with an ONNX file, such as "
        f"{DEFAULT_EMBEDDINGS}."
    )


def _fetch_file(repository: str, revision: str, file_name: str, monitor: Monitor) -> Path | None:
    """None if the hub has no such file for us."""
    from huggingface_hub.constants import HF_HUB_CACHE

    # A commit's files never change, and the rest of the client is slow to import.
    snapshots = Path(HF_HUB_CACHE, "models--" + repository.replace("/", "--"), "snapshots")
    if _COMMIT.fullmatch(revision) and (held := snapshots / revision / file_name).is_file():
        return held
    import huggingface_hub as hub

    if isinstance(known := hub.try_to_load_from_cache(repository, file_name, None, revision), str):
        return Path(known)
    hub.logging.set_verbosity(hub.logging.CRITICAL)
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, file_name, revision=revision))
        bar = _progress_bar(f"Downloading {repository}", monitor)
        return Path(hub.hf_hub_download(repository, file_name, revision=revision, tqdm_class=bar))
    except Cancelled:
        raise
    except Exception as error:  # The client raises its own, its HTTP library's and the disk's.
        replies = (getattr(link, "response", None) for link in (error, error.__cause__))
        status = next((reply.status_code for reply in replies if reply is not None), None)
        if status in (401, 403, 404) or isinstance(error, ValueError):
            return None
        cause = f"the hub answered {status}" if status else getattr(error, "strerror", None)
        raise InputError(
            f"Cannot download the model {repository}: {cause or 'the hub cannot be reached'}. "
            "Connect once to get it, or give --embeddings a model folder, or a file made by "
            "'flutui vectors export' on another machine."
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
