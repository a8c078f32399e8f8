"""Running a transformer on single words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.bert import Bert
from core.embeddings.graph import open_session
from core.embeddings.model_files import ModelFiles
from core.embeddings.rounded import RoundedBert
from core.embeddings.tokens import word_list
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.threads import map_threads

Network = Callable[[np.ndarray], np.ndarray]

# Enough to repay laying out the weights for each product, and few enough for the CPU's cache.
_BATCH_TOKENS = 512
_LONGEST_WORD_TOKENS = 64
_WIDEST_STATE = 8192
_SAMPLES = 24
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
}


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

    def encode(self, words: Sequence[str], monitor: Monitor, rounded: bool = False) -> np.ndarray:
        """`rounded` trades a little precision for speed, where the network allows."""
        network, tokens = self._network, self._tokens(words)
        if rounded and isinstance(network, Bert):
            network = RoundedBert(network, self._samples())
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
        for block in map_threads(
            partial(self._run, network), ([tokens[i] for i in batch] for batch in batches)
        ):
            blocks.append(block)
            monitor.step("Embedding words", len(blocks) / len(batches))
        return np.concatenate(blocks)[np.argsort(np.concatenate(batches))]

    def _tokens(self, words: Sequence[str]) -> list[list[int]]:
        texts = [self._usage.prefix + word for word in words]
        return [each.ids for each in self._tokenizer.encode_batch(texts)]

    def _samples(self) -> np.ndarray:
        """Words cut to two pieces. They are fixed, so that no word sways another's vector."""
        words = sorted(set(" ".join(word_list("health_words.txt")).split()))
        long = [[*ids[:3], ids[-1]] for ids in self._tokens(words) if len(ids) > 3]
        return np.array(long[:: len(long) // _SAMPLES + 1])

    def _run(self, network: Network, tokens: list[list[int]]) -> np.ndarray:
        try:
            states = network(np.array(tokens, np.int64))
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


def _network(files: ModelFiles) -> Any:
    is_graph = files.weights.suffix == ".onnx"
    return _onnx(files.weights) if is_graph else Bert(files.weights, files.config)


def _onnx(path: Path) -> Network:
    """The network in an ONNX file: token ids to their states, or to vectors if it pools them."""
    session = open_session(str(path))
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
