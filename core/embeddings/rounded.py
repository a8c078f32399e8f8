"""A BERT whose matrix products are taken in whole bytes, which is twice as fast.

Plain rounding is too coarse, since a few of a state's values are huge, above all in the marks that
open and close a text. But those hardly change from word to word. So the usual state's product is
taken exactly, once, and only each token's difference from it is rounded, on a scale of its own.
"""

from functools import cache

import numpy as np

from core.embeddings.bert import DENSE_PARTS, Arrays, Bert
from core.embeddings.graph import Graph

# Processors without VNNI add pairs of products in 16 bits, which larger weights could overflow.
_LARGEST_WEIGHT = 63
_CONSTANTS = {
    "last_axis": np.array([-1]),
    "tiny": np.array(1e-9, np.float32),
    "step": np.array(1 / 127, np.float32),
    "zero": np.array(128, np.uint8),
}


class RoundedBert:
    def __init__(self, bert: Bert, samples: np.ndarray) -> None:
        """`samples` are the token ids of some texts of one length, which show what is usual."""
        self._bert = bert
        pairs = zip(bert.layers, bert.dense_inputs(samples), strict=True)
        self._layers = [_rounded_layer(weights, fed) for weights, fed in pairs]
        graph, readers = Graph(), dict[str, str]()

        @cache
        def in_bytes(values: str) -> tuple[str, str]:
            """The differences from the usual, and each token's largest."""
            usual = graph.add("Gather", f"{readers[values]}.usual", "roles")
            apart = graph.add("Mul", graph.add("Sub", values, usual), f"{readers[values]}.evening")
            largest = graph.add("ReduceMax", graph.add("Abs", apart), "last_axis")
            largest = graph.add("Add", largest, "tiny")
            shares = graph.add("Mul", apart, graph.add("Reciprocal", largest))
            return graph.add("QuantizeLinear", shares, "step", "zero"), largest

        def dense(values: str, part: str) -> str:
            readers.setdefault(values, part)
            rounded, largest = in_bytes(values)
            scales = "step", f"{part}.steps", "zero"
            product = graph.add("MatMulIntegerToFloat", rounded, f"{part}.weight", *scales)
            usual = graph.add("Gather", f"{part}.bias", "roles")
            return graph.add("Add", graph.add("Mul", product, largest), usual)

        result = bert.add_layer(graph, dense)
        self._layer = graph.session(self._inputs(samples) | self._layers[0], result)

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        inputs = self._inputs(ids)
        for weights in self._layers:
            (inputs["states"],) = self._layer.run(None, inputs | weights)
        return inputs["states"]

    def _inputs(self, ids: np.ndarray) -> Arrays:
        roles = np.array([0, *[1] * (ids.shape[1] - 2), 2])
        return {"states": self._bert.first_states(ids), "roles": roles, **_CONSTANTS}


def _rounded_layer(weights: Arrays, fed: Arrays) -> Arrays:
    """Arrays by role have a row for the opening mark, a word's pieces and the closing mark."""
    found = dict(weights)
    for part in DENSE_PARTS:
        roles, matrix = np.split(fed[part], [1, -1], axis=1), weights[f"{part}.weight"]
        usual = np.array([each.mean(axis=(0, 1)) for each in roles])
        spread = np.sqrt(np.mean([each.var(axis=(0, 1)) for each in roles], axis=0))
        # The values that vary most are shrunk, and their weights grown, so both round well.
        size = np.sqrt(spread + np.median(spread))
        grown = matrix * size
        steps = np.abs(grown).max(axis=1) / _LARGEST_WEIGHT + 1e-12
        grown /= steps[:, None]
        found |= {
            f"{part}.usual": usual,
            f"{part}.evening": 1 / size,
            f"{part}.weight": np.rint(grown, out=grown).astype(np.int8).T.copy(),
            f"{part}.steps": steps,
            f"{part}.bias": usual @ matrix.T + weights[f"{part}.bias"],
        }
    return found
