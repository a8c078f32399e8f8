"""BERT (Devlin and others, 2019), run straight from the weights in its safetensors file.

One layer is written as an ONNX graph that takes its weights as inputs. So nothing is converted or
copied, and a model of any size opens at once.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.graph import Graph, open_session
from core.embeddings.safetensors import mapped_arrays

_ATTENTION = ("attention.self.query", "attention.self.key", "attention.self.value")
_PARTS = (
    *_ATTENTION,
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_LAYER_WEIGHTS = [f"{part}.{kind}" for part in _PARTS for kind in ("weight", "bias")]
# What the same weights are called in older files, and in a model saved with a task's head.
_RENAMED = {"bert.": "", ".gamma": ".weight", ".beta": ".bias"}


class Bert:
    def __init__(self, path: Path, config: Mapping[str, Any]) -> None:
        arrays = {_plain_name(name): array for name, array in mapped_arrays(path).items()}

        def weights(prefix: str, names: list[str]) -> dict[str, np.ndarray]:
            return {name: np.require(arrays[f"{prefix}.{name}"], "f", "A") for name in names}

        self._words, self._positions, self._segments = (
            arrays[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        epsilon = float(config.get("layer_norm_eps", 1e-12))
        first = open_session(_normalising_graph(epsilon))
        layer = open_session(_layer_graph(config["num_attention_heads"], epsilon))
        self._steps = [(first, weights("embeddings.LayerNorm", ["weight", "bias"]))] + [
            (layer, weights(f"encoder.layer.{index}", _LAYER_WEIGHTS))
            for index in range(config["num_hidden_layers"])
        ]

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        """The last state of each token, for texts of equal length."""
        states = self._words[ids].astype(np.float32, copy=False)
        states += self._positions[: ids.shape[1]]
        states += self._segments[0]
        for session, weights in self._steps:
            (states,) = session.run(None, {"states": states, **weights})
        return states


def _plain_name(name: str) -> str:
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    return name


def _normalising_graph(epsilon: float) -> bytes:
    graph, inputs = Graph(), ["states", "weight", "bias"]
    return graph.model(inputs, graph.add("LayerNormalization", *inputs, epsilon=epsilon))


def _layer_graph(heads: int, epsilon: float) -> bytes:
    graph = Graph()

    def times(values: str, part: str) -> str:
        return graph.add("FusedMatMul", values, f"{part}.weight", transB=1)

    def dense(values: str, part: str) -> str:
        return graph.add("Add", times(values, part), f"{part}.bias")

    def joined(values: str, earlier: str, part: str) -> str:
        total = graph.add("Add", dense(values, f"{part}.dense"), earlier)
        scaling = f"{part}.LayerNorm.weight", f"{part}.LayerNorm.bias"
        return graph.add("LayerNormalization", total, *scaling, epsilon=epsilon)

    projections = [dense("states", part) for part in _ATTENTION]
    attended = graph.add("MultiHeadAttention", *projections, num_heads=heads)
    states = joined(attended, "states", "attention.output")
    wide = graph.add("BiasGelu", times(states, "intermediate.dense"), "intermediate.dense.bias")
    return graph.model(["states", *_LAYER_WEIGHTS], joined(wide, states, "output"))
