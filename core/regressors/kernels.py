"""A GPy kernel for sums of radial terms, which share their distances instead of redoing them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from GPy import Param
from GPy.kern import Kern

Shape = Callable[..., tuple[np.ndarray, ...]]
"""From distances and log parameters to the covariance and its slope in each log parameter.

The first two parameters are the variance, whose slope is the covariance itself, and the length.
"""

LONG, MIDDLING = 4, 2
"""Starting lengths, in typical distances between rows. Terms that start alike stay alike."""
FURTHEST_SQUARE = 200
"""Stopping a decay here avoids subnormal numbers, which are very slow."""


def matern32(distances: np.ndarray, variance: float, length: float) -> tuple[np.ndarray, ...]:
    r = distances * (np.sqrt(3) / np.exp(length))
    decay = np.exp(variance - r)
    slope = decay * r
    decay += slope
    slope *= r
    return decay, slope


def squared_exponential(
    distances: np.ndarray, variance: float, length: float
) -> tuple[np.ndarray, ...]:
    squares = np.square(distances / np.exp(length))
    covariance = np.exp(variance - np.minimum(squares, FURTHEST_SQUARE) / 2)
    return covariance, covariance * squares


def rational_quadratic(
    distances: np.ndarray, variance: float, length: float, power: float
) -> tuple[np.ndarray, ...]:
    alpha = np.exp(power)
    ratio = np.square(distances / np.exp(length)) / (2 * alpha)
    logs, share = np.log1p(ratio), ratio / (1 + ratio)
    covariance = np.exp(variance - alpha * logs)
    return covariance, 2 * alpha * covariance * share, alpha * covariance * (share - logs)


@dataclass(frozen=True)
class KernelTerm:
    shape: Shape
    group: int
    """Which group of columns it measures distance in."""
    start: tuple[float, ...]
    """The variance, the length, and any further parameter."""


class RadialSum(Kern):
    """A sum of terms, each a function of the distance within one group of columns."""

    def __init__(
        self, width: int, groups: Sequence[np.ndarray], terms: Sequence[KernelTerm]
    ) -> None:
        super().__init__(width, None, "radial_sum")
        self.groups, self.terms = groups, terms
        self.logs = Param("logs", np.log(np.concatenate([term.start for term in terms])))
        self.link_parameter(self.logs)

    def distances(self, x: np.ndarray, other: np.ndarray | None = None) -> list[np.ndarray]:
        """A matrix for each group."""
        matrices = []
        for group in self.groups:
            left = np.asarray(x)[:, group]
            right = left if other is None else np.asarray(other)[:, group]
            squares = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - 2 * (left @ right.T)
            if other is None:
                np.fill_diagonal(squares, 0)
            matrices.append(np.sqrt(np.maximum(squares, 0)))
        return matrices

    def evaluate(
        self, distances: Sequence[np.ndarray], logs: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The covariance, and its slope in each of `logs`, for distances of any shape."""
        parts = [slopes for _, slopes in self._by_term(distances, logs)]
        covariance = reduce(np.add, (slopes[0] for slopes in parts))
        return covariance, [each for slopes in parts for each in slopes]

    def _by_term(
        self, distances: Sequence[np.ndarray], logs: np.ndarray
    ) -> Iterator[tuple[KernelTerm, tuple[np.ndarray, ...]]]:
        first = 0
        for term in self.terms:
            yield term, term.shape(distances[term.group], *logs[first : first + len(term.start)])
            first += len(term.start)

    def _covariance(self, distances: Sequence[np.ndarray]) -> np.ndarray:
        return self.evaluate(distances, self.logs.values)[0]

    def _update_gradients(self, outer: np.ndarray, distances: Sequence[np.ndarray]) -> None:
        terms = self._by_term(distances, self.logs.values)
        self.logs.gradient = [np.vdot(outer, slope) for _, slopes in terms for slope in slopes]

    # GPy's interface.

    def K(self, X: np.ndarray, X2: np.ndarray | None = None) -> np.ndarray:
        return self._covariance(self.distances(X, X2))

    def Kdiag(self, X: np.ndarray) -> np.ndarray:
        return self._covariance([np.zeros(len(X))] * len(self.groups))

    def update_gradients_full(
        self, dL_dK: np.ndarray, X: np.ndarray, X2: np.ndarray | None = None
    ) -> None:
        self._update_gradients(dL_dK, self.distances(X, X2))

    def update_gradients_diag(self, dL_dKdiag: np.ndarray, X: np.ndarray) -> None:
        self._update_gradients(dL_dKdiag, [np.zeros(len(X))] * len(self.groups))

    def gradients_X(
        self, dL_dK: np.ndarray, X: np.ndarray, X2: np.ndarray | None = None
    ) -> np.ndarray:
        distances, gradients = self.distances(X, X2), np.zeros(X.shape)
        if X2 is None:
            dL_dK, X2 = dL_dK + dL_dK.T, X
        # A radial term's slope in the distance r is minus its slope in the log length, over r.
        pulls = [np.zeros(matrix.shape) for matrix in distances]
        for term, slopes in self._by_term(distances, self.logs.values):
            pulls[term.group] += slopes[1]
        for group, pull, matrix in zip(self.groups, pulls, distances, strict=True):
            pull *= dL_dK / np.maximum(matrix, 1e-9) ** 2
            gradients[:, group] += (
                pull @ X2[:, group] - pull.sum(axis=1, keepdims=True) * X[:, group]
            )
        return gradients


def paper_kernel(width: int) -> RadialSum:
    """Eq. 5 without its noise. Standardised rows are about √width apart."""
    length = np.sqrt(width)
    terms = [
        KernelTerm(matern32, 0, (1.0, length)),
        KernelTerm(matern32, 0, (1.0, LONG * length)),
        KernelTerm(squared_exponential, 0, (1.0, MIDDLING * length)),
    ]
    return RadialSum(width, [np.arange(width)], terms)


def kernel_per_group(labels: np.ndarray, shape: Shape, *further: float) -> RadialSum:
    """One term for each distinct label. A column with a negative label is not used."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    terms = [
        KernelTerm(shape, index, (1 / len(groups), LONG * np.sqrt(len(group)), *further))
        for index, group in enumerate(groups)
    ]
    return RadialSum(len(labels), groups, terms)
