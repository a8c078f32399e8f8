"""A transformer as word vectors. Each word is run through it once, then remembered on disk."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.model_files import ModelFiles
from core.embeddings.tokens import word_list
from core.support import cache
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.threads import map_threads

Network = Callable[[np.ndarray], np.ndarray]

# Typed words have a small shelf of their own, so that a new one rewrites little.
_SHELF_SIZES = {"typed": 500, "vocabularies": 100_000}
_MOST_TYPED_AT_ONCE = 100
GENERAL_VECTORS = Path(__file__).with_name("general_vectors.npz")
"""The default model's vectors of the general words, which every first run would have to embed."""
SHIPPED_LAYER = Path(__file__).with_name("bert_layer.onnx")
"""`_BERT_LAYER` compiled for the default models, since importing onnx takes longer than a run."""
# Enough to repay laying out the weights for each product, and few enough for the CPU's cache.
_BATCH_TOKENS = 512
_LONGEST_WORD_TOKENS = 64
_WIDEST_STATE = 8192
_SILENT_LOG = 4
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
}
# One layer of BERT (Devlin and others, 2019), in ONNX's text syntax. Its weights are inputs, so
# that nothing is converted, and a model of any size opens at once.
_BERT_LAYER = """
<ir_version: 8, opset_import: ["": 18, "com.microsoft": 1]>
layer (float[texts, tokens, width] states, {weights}) => (float[texts, tokens, width] result) {{
    q = com.microsoft.FusedMatMul <transB = 1> (states, query_weight)
    k = com.microsoft.FusedMatMul <transB = 1> (states, key_weight)
    v = com.microsoft.FusedMatMul <transB = 1> (states, value_weight)
    biases = Concat <axis = 0> (query_bias, key_bias, value_bias)
    heads = com.microsoft.MultiHeadAttention <num_heads = {heads}> (q, k, v, biases)
    mixed = com.microsoft.FusedMatMul <transB = 1> (heads, mixing_weight)
    first_sum = Sum (mixed, mixing_bias, states)
    attended = LayerNormalization <epsilon = {epsilon:e}> (
        first_sum, first_norm_weight, first_norm_bias)
    wide = com.microsoft.FusedMatMul <transB = 1> (attended, widening_weight)
    active = com.microsoft.BiasGelu (wide, widening_bias)
    narrow = com.microsoft.FusedMatMul <transB = 1> (active, narrowing_weight)
    last_sum = Sum (narrow, narrowing_bias, attended)
    result = LayerNormalization <epsilon = {epsilon:e}> (last_sum, last_norm_weight, last_norm_bias)
}}
"""
# The layer's parts, and their names in a file of weights.
_BERT_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mixing": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widening": "intermediate.dense",
    "narrowing": "output.dense",
    "last_norm": "output.LayerNorm",
}
# What the same weights are called in older files, and in a model saved with a task's head.
_RENAMED = {"bert.": "", ".gamma": ".weight", ".beta": ".bias"}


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

    def _loaded(self) -> "Encoder":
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


class Encoder:
    """A word's vector is its tokens' last states, pooled as the model asks, at unit length."""

    def __init__(self, files: ModelFiles) -> None:
        self._name, self._usage = files.name, files.usage
        try:
            # Side by side, since the tokenizer is built without the interpreter's lock.
            parts: Iterator[Any] = map_threads(lambda load: load(files), [_tokenizer, _network])
            self._tokenizer, self._network = parts
        except Exception as error:  # Both libraries raise bare exceptions.
            raise self._unusable(error) from error

    def encode(self, words: Sequence[str], monitor: Monitor) -> np.ndarray:
        texts = [self._usage.prefix + word for word in words]
        tokens = [each.ids for each in self._tokenizer.encode_batch(texts)]
        # Words of equal length share a batch, so none is padded.
        by_length = defaultdict(list)
        for index, ids in enumerate(tokens):
            by_length[len(ids)].append(index)
        batches = [
            indices[start : start + _BATCH_TOKENS // length]
            for length, indices in by_length.items()
            for start in range(0, len(indices), _BATCH_TOKENS // length)
        ]
        # A batch per core is faster than all cores on each small batch.
        blocks = []
        for block in map_threads(self._run, ([tokens[i] for i in batch] for batch in batches)):
            blocks.append(block)
            monitor.step("Embedding words", len(blocks) / len(batches))
        return np.concatenate(blocks)[np.argsort(np.concatenate(batches))]

    def _run(self, tokens: list[list[int]]) -> np.ndarray:
        try:
            states = self._network(np.array(tokens, np.int64))
            if states.shape[-1] > _WIDEST_STATE:
                raise ValueError("it predicts words, and gives no vectors")
        except Exception as error:
            raise self._unusable(error) from error
        pooled = _POOLINGS[self._usage.pooling](states) if states.ndim == 3 else states
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)

    def _unusable(self, error: Exception) -> InputError:
        return InputError(
            f"Cannot run the model {self._name}: {str(error).strip()[:200]}. It must be a text "
            "encoder with a whole file of weights and its tokenizer.json."
        )


def _tokenizer(files: ModelFiles) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length=_LONGEST_WORD_TOKENS)
    return tokenizer.compile()


def _network(files: ModelFiles) -> Network:
    is_graph = files.weights.suffix == ".onnx"
    return _onnx(files.weights) if is_graph else Bert(files.weights, files.config)


def _onnx(path: Path) -> Network:
    """The network in an ONNX file: token ids to their states, or to vectors if it pools them."""
    session = _session(str(path))
    wanted = [each.name for each in session.get_inputs()]

    def run(ids: np.ndarray) -> np.ndarray:
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.ones_like(ids).cumsum(axis=1) - 1,
        }
        inputs = {name: value for name, value in offered.items() if name in wanted}
        return session.run(None, inputs)[0].astype(np.float32, copy=False)

    return run


class Bert:
    """The network of a BERT that has no ONNX file, from the weights in its safetensors file."""

    def __init__(self, path: Path, config: Mapping[str, Any]) -> None:
        from safetensors import safe_open

        file = safe_open(path, "numpy")
        keys = {_plain_name(key): key for key in file.keys()}  # noqa: SIM118 (it is no dict)

        def weights(name: str) -> np.ndarray:
            return file.get_tensor(keys[name]).astype(np.float32, copy=False)

        # Most of a multilingual model is this table, of which a run needs a few thousand rows.
        self._words = file.get_slice(keys["embeddings.word_embeddings.weight"])
        self._positions = weights("embeddings.position_embeddings.weight")
        self._segment = weights("embeddings.token_type_embeddings.weight")[0]
        self._scale, self._shift = (
            weights(f"embeddings.LayerNorm.{k}") for k in ("weight", "bias")
        )
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._layers = [
            {
                f"{part}_{kind}": weights(f"encoder.layer.{index}.{name}.{kind}")
                for part, name in _BERT_PARTS.items()
                for kind in ("weight", "bias")
            }
            for index in range(config["num_hidden_layers"])
        ]
        inputs = ", ".join(f"float{list(each.shape)} {n}" for n, each in self._layers[0].items())
        heads = int(config["num_attention_heads"])
        text = _BERT_LAYER.format(weights=inputs, heads=heads, epsilon=self._epsilon)
        self.compiled = _compiled(text)
        self._layer = _session(self.compiled)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        """The last state of each token, for texts of equal length."""
        tokens, places = np.unique(ids, return_inverse=True)
        rows = np.concatenate([self._words[token : token + 1] for token in tokens.tolist()])
        states = rows[places] + self._positions[: ids.shape[1]] + self._segment
        states -= states.mean(axis=-1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(axis=-1, keepdims=True) + self._epsilon)
        states = states * self._scale + self._shift
        for weights in self._layers:
            (states,) = self._layer.run(None, {"states": states, **weights})
        return states


def _plain_name(name: str) -> str:
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    return name


def _compiled(text: str) -> bytes:
    """A graph from ONNX's text syntax. It holds that text, which tells if the shipped one suits."""

    def parse() -> cache.Entry:
        import onnx.parser

        model = onnx.parser.parse_model(text)
        model.doc_string = text
        return cache.Entry({"model": np.frombuffer(model.SerializeToString(), np.uint8)})

    if text.encode() in (shipped := SHIPPED_LAYER.read_bytes()):
        return shipped
    return cache.cached("graph", text, parse).arrays["model"].tobytes()


def _session(model: bytes | str) -> Any:
    """Each call to the session runs on one core, quietly."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_SILENT_LOG)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _SILENT_LOG
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
