"""The built-in prior: a small network that gives the quantiles of a change, with no fitting.

`python -m benchmarks.prior.train` rebuilds its weights, from simulated epidemics and the US CDC's
flu-like illness up to February 2020.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from core.metrics.intervals import MEDIAN

WEIGHTS = Path(__file__).with_name("prior.npz")
OUTPUT_UNIT = 0.03
"""A typical change. The network works in these units, in which its outputs are near 1."""
_MOST_DEVIATIONS = 6
"""Inputs are clipped to this, since a network says nothing sound far outside its training."""


@dataclass(frozen=True, eq=False)
class Prior:
    centre: np.ndarray
    scale: np.ndarray
    """With `centre`: what standardises each input."""
    layers: list[np.ndarray]
    """Each is (inputs + 1, outputs), with the biases in its last row."""
    flu: np.ndarray
    """The coefficients of the ridge regression that corrects the network on US flu-like illness."""

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as saved:
            layers = [saved[name] for name in sorted(saved) if name.startswith("layer")]
            return cls(saved["centre"], saved["scale"], layers, saved["flu"])

    def write(self, path: Path) -> None:
        layers = {f"layer {depth}": each for depth, each in enumerate(self.layers)}
        arrays = {"centre": self.centre, "scale": self.scale, "flu": self.flu}
        np.savez(path, allow_pickle=False, **arrays | layers)

    def quantiles(self, inputs: np.ndarray) -> np.ndarray:
        """(tasks, levels): of the change over its reach."""
        return OUTPUT_UNIT * ordered(self.activations(inputs)[-1]).astype(float)

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The standardised inputs, then each layer's outputs. Hidden layers are rectified."""
        standard = (inputs.astype(np.float32) - self.centre) / self.scale
        found = [standard.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)]
        for layer in self.layers:
            outputs = found[-1] @ layer[:-1] + layer[-1]
            found.append(outputs if layer is self.layers[-1] else np.maximum(outputs, 0))
        return found


@cache
def built_in() -> Prior:
    return Prior.read(WEIGHTS)


def ordered(outputs: np.ndarray) -> np.ndarray:
    """Quantiles that cannot cross, from a median and the logs of the gaps between neighbours."""
    gaps = np.exp(outputs)
    gaps[:, MEDIAN] = 0
    rising = gaps.cumsum(axis=1)
    rising[:, :MEDIAN] -= gaps[:, :MEDIAN]
    return rising - rising[:, [MEDIAN]] + outputs[:, [MEDIAN]]
