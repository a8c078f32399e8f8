"""A model's folder: its weights, its tokenizer, and how it wants to be used."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from core.support.cache import remembered_digest
from core.support.errors import InputError

TOKENIZER, CONFIG, SAFETENSORS = "tokenizer.json", "config.json", "model.safetensors"
# Quantised files are passed over: their output for one word depends on the rest of the batch.
GRAPHS = ("onnx/model.onnx", "model.onnx")
_STAGES_FILE, _POOLING_FILE = "modules.json", "1_Pooling/config.json"
_PROMPTS_FILE = "config_sentence_transformers.json"
USAGE_FILES = (_STAGES_FILE, _POOLING_FILE, _PROMPTS_FILE)

_STAGES = {"Transformer", "Pooling", "Normalize"}
_POOLINGS = {
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # The same direction, and vectors are of unit length.
    "cls": "cls",
    "cls_token": "cls",
    "max": "max",
    "max_tokens": "max",
}
# Families whose pooling or prefix may be stated only in the prose of their model cards.
_FAMILIES = {
    "e5": ("mean", "query: "),
    "nomic": ("mean", "search_query: "),
    "bge": ("cls", ""),
}


@dataclass(frozen=True)
class Usage:
    pooling: str
    """How the tokens' states become one vector: 'mean', 'max', or 'cls' for the first token's."""
    prefix: str
    """What the model expects before a query."""


@dataclass(frozen=True)
class ModelFiles:
    name: str
    revision: str
    weights: Path
    tokenizer: Path
    config: Mapping[str, Any]
    usage: Usage


def folder_model(path: Path) -> ModelFiles:
    """The model in a folder, or the one whose file of weights `path` is."""
    homes = [path] if path.is_dir() else path.absolute().parents[:2]
    folder = next((home for home in homes if (home / TOKENIZER).is_file()), homes[0])
    weights = path if path.is_file() else held_weights(folder)
    if weights is None:
        raise InputError(
            f"{path} holds no {' or '.join(GRAPHS)}, nor a BERT's {SAFETENSORS} and {CONFIG}. Give "
            "--embeddings a model folder, or the path of the word-vector file itself."
        )
    if not (folder / TOKENIZER).is_file():
        raise InputError(f"The model in {path} needs its {TOKENIZER} beside it.")
    parts = [folder / name for name in (TOKENIZER, CONFIG, *USAGE_FILES)]
    parts += sorted(weights.parent.glob(weights.name + "*"))
    revision = "".join(remembered_digest(file)[:8] for file in parts if file.is_file())
    return model_in(folder, weights, str(path), revision)


def model_in(folder: Path, weights: Path, name: str, revision: str) -> ModelFiles:
    config, usage = _json(folder / CONFIG, {}), stated_usage(folder, name)
    return ModelFiles(name, revision, weights, folder / TOKENIZER, config, usage)


def weight_names(folder: Path) -> tuple[str, ...]:
    """The files from which a model of this folder's design can be run, its own graph first."""
    config = _json(folder / CONFIG, {})
    positions = config.get("position_embedding_type", "absolute")
    design = config.get("model_type"), config.get("hidden_act", "gelu"), positions
    return (*GRAPHS, SAFETENSORS) if design == ("bert", "gelu", "absolute") else GRAPHS


def held_weights(folder: Path) -> Path | None:
    files = [*(folder / name for name in weight_names(folder)), *sorted(folder.glob("*.onnx"))]
    return next((file for file in files if file.is_file()), None)


def stated_usage(folder: Path, name: str) -> Usage:
    """From the files that sentence-transformers saves. A usage that we lack is refused."""
    stages = _json(folder / _STAGES_FILE, [])
    pooling, prompting = _json(folder / _POOLING_FILE, {}), _json(folder / _PROMPTS_FILE, {})
    words = re.split(r"[\W_]+", Path(name).name.lower())
    mode, prefix = next((_FAMILIES[word] for word in words if word in _FAMILIES), ("mean", ""))
    prompts = prompting.get("prompts") or {}
    prefix = prompts.get(prompting.get("default_prompt_name") or "query") or prefix

    flagged = [key for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    mode = pooling.get("pooling_mode") or "+".join(flagged).replace("pooling_mode_", "") or mode
    kinds = (str(stage.get("type")).rpartition(".")[2] for stage in stages)
    lacking = [f"a {kind} layer" for kind in kinds if kind not in _STAGES]
    if str(mode) not in _POOLINGS:
        lacking.append(f"{mode} pooling")
    if prefix and not pooling.get("include_prompt", True):
        lacking.append("pooling that leaves out its prefix")
    if lacking:
        raise InputError(
            f"The model {name} needs {lacking[0]}, which flutui does not have. Choose other "
            "--embeddings."
        )
    return Usage(_POOLINGS[mode], prefix)


def _json(file: Path, empty: Any) -> Any:
    """`empty` stands in for a missing file, and shows the type that it must hold."""
    try:
        content = orjson.loads(file.read_bytes()) if file.is_file() else empty
        if type(content) is not type(empty):
            raise ValueError("it holds something else")
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}. Download the model again.") from error
    return content
