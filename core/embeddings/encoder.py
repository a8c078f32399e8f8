"""Running a transformer on single words, through onnxruntime."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.model_files import ModelFiles
from core.support.cache import Entry, cached
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.threads import map_threads

_BATCH_TOKENS = 384
_LONGEST_WORD_TOKENS = 64
_WIDEST_STATE = 8192
_WEIGHTS_FILE = "weights.bin"


class Encoder:
    """A word's vector is the mean of its tokens' last states, at unit length."""

    def __init__(self, files: ModelFiles) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        onnxruntime.set_default_logger_severity(4)
        self._name = files.name
        try:
            tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=_LONGEST_WORD_TOKENS)
            self._tokenizer = tokenizer.compile()
            key = [files.revision, onnxruntime.__version__]
            self._prepared = cached("model", key, lambda: _prepare(files.graph))
            self._session = _reopen(self._prepared)
        except Exception as error:  # Both libraries raise bare exceptions.
            raise self._unusable(error) from error
        self._inputs = [each.name for each in self._session.get_inputs()]

    def encode(self, words: Sequence[str], monitor: Monitor) -> np.ndarray:
        # Words of equal length share a batch, so none is padded.
        tokens = [each.ids for each in self._tokenizer.encode_batch(list(words))]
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
        ids = np.array(tokens, np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.ones_like(ids).cumsum(axis=1) - 1,
        }
        inputs = {name: value for name, value in offered.items() if name in self._inputs}
        try:
            states = self._session.run(None, inputs)[0].astype(np.float32, copy=False)
            if states.shape[-1] > _WIDEST_STATE:
                raise ValueError("it predicts words, and gives no vectors")
        except Exception as error:
            raise self._unusable(error) from error
        pooled = states.mean(axis=1) if states.ndim == 3 else states
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)

    def _unusable(self, error: Exception) -> InputError:
        return InputError(
            f"Cannot run the model {self._name}: {str(error).strip()[:200]}. It must be a text "
            "encoder with a whole ONNX file and its tokenizer.json."
        )


def _prepare(graph: str) -> Entry:
    """Optimise the graph and part it from its weights: it then opens ten times faster."""
    import onnxruntime

    with tempfile.TemporaryDirectory() as folder:
        options = _options(onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED)
        options.optimized_model_filepath = f"{folder}/graph.onnx"
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_file_name", _WEIGHTS_FILE
        )
        onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        return Entry({file.stem: np.fromfile(file, np.uint8) for file in Path(folder).iterdir()})


def _reopen(prepared: Entry) -> Any:
    import onnxruntime

    options = _options(onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)
    if len(weights := prepared.arrays.get("weights", ())):
        options.add_session_config_entry(
            "session.use_external_initializer_file_buffers_directly", "1"
        )
        options.add_external_initializers_from_files_in_memory(
            [_WEIGHTS_FILE], [weights], [len(weights)]
        )
    graph = prepared.arrays["graph"].tobytes()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _options(level: Any) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.disable_prepacking", "1")
    return options
