"""BERT (Devlin and others, 2019), run straight from the weights in its safetensors file.

One layer is written as an ONNX graph that takes its weights as inputs. So nothing is converted or
copied, and a model of any size opens at once.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.graph import Graph
from core.embeddings.safetensors import mapped_arrays

Arrays = dict[str, np.ndarray]
Dense = Callable[[str, str], str]
"""Adds a dense part of a layer to a graph, given the names of its input and of the part."""

_ATTENTION = ("attention.self.query", "attention.self.key", "attention.self.value")
DENSE_PARTS = (*_ATTENTION, "attention.output.dense", "intermediate.dense", "output.dense")
_PARTS = (*DENSE_PARTS, "attention.output.LayerNorm", "output.LayerNorm")
_LAYER_WEIGHTS = [f"{part}.{kind}" for part in _PARTS for kind in ("weight", "bias")]
# What the same weights are called in older files, and in a model saved with a task's head.
_RENAMED = {"bert.": "", ".gamma": ".weight", ".beta": ".bias"}


class Bert:
    def __init__(self, path: Path, config: Mapping[str, Any]) -> None:
        arrays = {_plain_name(name): array for name, array in mapped_arrays(path).items()}

        def weights(prefix: str, names: list[str]) -> Arrays:
            return {name: np.require(arrays[f"{prefix}.{name}"], "f", "A") for name in names}

        self._words, self._positions, self._segments = (
            arrays[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        self._heads = config["num_attention_heads"]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._scaling = weights("embeddings.LayerNorm", ["weight", "bias"])
        self.layers = [
            weights(f"encoder.layer.{index}", _LAYER_WEIGHTS)
            for index in range(config["num_hidden_layers"])
        ]
        graph, states = Graph(), {"states": np.zeros(0, np.float32)}
        normalised = graph.add("LayerNormalization", *states, *self._scaling, epsilon=self._epsilon)
        self._normalising = graph.session(states | self._scaling, normalised)

        graph = Graph()
        self._fed: dict[str, str] = {}

        def dense(values: str, part: str) -> str:
            self._fed[part] = values
            product = graph.add("FusedMatMul", values, f"{part}.weight", transB=1)
            return graph.add("Add", product, f"{part}.bias")

        self._result = self.add_layer(graph, dense)
        outputs = self._result, *dict.fromkeys(self._fed.values())
        self._layer = graph.session(states | self.layers[0], *outputs)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        """The last state of each token, for texts of equal length."""
        states = self.first_states(ids)
        for weights in self.layers:
            (states,) = self._layer.run([self._result], {"states": states, **weights})
        return states

    def first_states(self, ids: np.ndarray) -> np.ndarray:
        states = self._words[ids].astype(np.float32, copy=False)
        states += self._positions[: ids.shape[1]]
        states += self._segments[0]
        (states,) = self._normalising.run(None, {"states": states, **self._scaling})
        return states

    def dense_inputs(self, ids: np.ndarray) -> Iterator[Arrays]:
        """For each layer, what its dense parts are fed for these texts."""
        states, wanted = self.first_states(ids), [self._result, *self._fed.values()]
        for weights in self.layers:
            states, *fed = self._layer.run(wanted, {"states": states, **weights})
            yield dict(zip(self._fed, fed, strict=True))

    def add_layer(self, graph: Graph, dense: Dense) -> str:
        """From the graph's input 'states' to the value that is named."""

        def joined(values: str, earlier: str, part: str) -> str:
            total = graph.add("Add", dense(values, f"{part}.dense"), earlier)
            scaling = f"{part}.LayerNorm.weight", f"{part}.LayerNorm.bias"
            return graph.add("LayerNormalization", total, *scaling, epsilon=self._epsilon)

        projections = [dense("states", part) for part in _ATTENTION]
        attended = graph.add("MultiHeadAttention", *projections, num_heads=self._heads)
        states = joined(attended, "states", "attention.output")
        return joined(graph.add("Gelu", dense(states, "intermediate.dense")), states, "output")


def _plain_name(name: str) -> str:
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    return name
