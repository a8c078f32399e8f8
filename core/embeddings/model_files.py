"""Finding a model's ONNX file and tokenizer, in a folder or on the Hugging Face hub."""

import os
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from core import cache
from core.embeddings.source import DEFAULT_MODEL, DEFAULT_REVISION, remembered_digest
from core.errors import Cancelled, InputError
from core.progress import Monitor

# Quantised files are passed over: their output for one word depends on the rest of the batch.
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_WEIGHTS_SUFFIX = "_data"
_LARGEST_BARE_GRAPH = 2**22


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
    from huggingface_hub import errors, logging

    logging.set_verbosity(logging.CRITICAL)
    repository, _, revision = name.partition("@")
    revision = revision or (DEFAULT_REVISION if repository == DEFAULT_MODEL else "main")
    try:
        tokenizer = _fetch_file(repository, revision, _TOKENIZER, monitor)
        commit = tokenizer.parent.name
        for graph_name in _GRAPHS:
            with suppress(errors.RemoteEntryNotFoundError):
                graph = _fetch_file(repository, commit, graph_name, monitor)
                if graph.stat().st_size < _LARGEST_BARE_GRAPH:
                    with suppress(errors.RemoteEntryNotFoundError):
                        _fetch_file(repository, commit, graph_name + _WEIGHTS_SUFFIX, monitor)
                return ModelFiles(repository, commit, str(graph), str(tokenizer))
        problem = f"it has no {' or '.join(_GRAPHS)}. Choose a model with an ONNX file"
    except errors.RemoteEntryNotFoundError:
        problem = f"it has no {_TOKENIZER}. Choose another model"
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        problem = "the hub has no such model or revision, or it is private. Check the name"
    except Cancelled:
        raise
    except Exception as error:
        problem = (
            f"{_cause(error)}. Connect once to download it, or give --embeddings a model folder "
            "or a file made by 'flutui vectors export' on another machine"
        )
    raise InputError(f"Cannot get the model {name}: {problem}.")


def _cause(error: BaseException) -> str:
    """The hub's client raises the errors of its HTTP library, of the disk and of its own."""
    for link in (error, error.__cause__):
        if (reply := getattr(link, "response", None)) is not None:
            return f"the hub answered {reply.status_code}"
    return getattr(error, "strerror", None) or "huggingface.co cannot be reached"


def _fetch_file(repository: str, revision: str, file_name: str, monitor: Monitor) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    if isinstance(held := try_to_load_from_cache(repository, file_name, revision=revision), str):
        return Path(held)
    label = f"Downloading {repository}"

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            self.expected, self.received = options.get("total"), options.get("initial", 0)
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            monitor.step(label, min(self.received / self.expected, 1) if self.expected else None)

    monitor.step(label)
    return Path(hf_hub_download(repository, file_name, revision=revision, tqdm_class=Progress))
