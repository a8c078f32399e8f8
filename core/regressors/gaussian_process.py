"""Gaussian processes on standardised queries. GPy is slow to import, so the first fit does it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from core.regressors.base import History, Model
from core.regressors.linear import MOST_DENSE, PAPER_ELASTIC_NET
from core.regressors.transforms import Standard
from core.support.threads import one_thread

if TYPE_CHECKING:
    from GPy.kern import Kern

    from core.regressors.posterior import Posterior

KernelMaker = Callable[[History, np.ndarray], "Kern"]
"""From the history and its training rows to a GPy kernel over all its queries."""

PAPER_MIN_R = 0.3
"""The threshold of the paper's best runs."""
CLUSTERS, CLUSTER_MIN_R, LONGEST_NGRAM = 10, 0.5, 4
"""The lecture's own values."""
CLUSTER_STARTS = 10
"""k-means keeps the best of this many, since one start often ends in a poor split."""
STARTING_POWER = 2.0
"""A rational quadratic starts between a heavy tail and the squared exponential."""
SLOPE_POINTS = 64
"""Slopes are averaged over this many periods, or steps on the way to one."""


@dataclass(frozen=True, eq=False)
class GaussianFit:
    inputs: Standard
    target: Standard
    posterior: "Posterior"

    @property
    def weights(self) -> np.ndarray:
        """The mean slope over evenly spread training periods."""
        basis = self.posterior.basis
        slopes = self.posterior.slopes(basis[:: -(-len(basis) // SLOPE_POINTS)])
        return slopes.mean(axis=0) * self.target.scale

    @property
    def held_out(self) -> np.ndarray:
        return self.target.undo(self.posterior.held_out)

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.posterior.warnings

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        return self.target.undo(self.posterior.mean(self.inputs(history.queries[rows])))

    def contributions(self, history: History, row: int) -> np.ndarray:
        """Integrated gradients, from the training means: they sum to the estimate's change."""
        point = self.inputs(history.queries[row])
        way = np.outer((np.arange(SLOPE_POINTS) + 0.5) / SLOPE_POINTS, point)
        return self.posterior.slopes(way).mean(axis=0) * point * self.target.scale


def fit_gaussian_process(make: KernelMaker, history: History, rows: np.ndarray) -> GaussianFit:
    from core.regressors.posterior import train

    queries, truth = history.queries[rows], history.truth[rows]
    inputs, target = Standard.of(queries), Standard.of(truth)
    posterior = train(make(history, rows), inputs(queries), target(truth), rows, history.per_year)
    return GaussianFit(inputs, target, posterior)


def _paper(history: History, rows: np.ndarray) -> "Kern":
    from core.regressors.kernels import paper_kernel

    return paper_kernel(len(history.names))


def _per_cluster(history: History, rows: np.ndarray) -> "Kern":
    from sklearn.cluster import KMeans

    from core.regressors.kernels import kernel_per_group, squared_exponential

    weights = PAPER_ELASTIC_NET.fit(history, rows).weights
    # Ordered by weight, so that the order of the files' columns does not seed k-means.
    chosen = np.argsort(-np.abs(weights))[: np.count_nonzero(weights) or None]
    queries = history.queries[rows][:, chosen]
    # Standardised series have equal lengths, so their distances rank as their cosines do.
    series = Standard.of(queries)(queries).T
    count = min(CLUSTERS, len(np.unique(series.round(6), axis=0)))
    labels = np.full(len(weights), -1)
    with one_thread(None):
        labels[chosen] = KMeans(count, n_init=CLUSTER_STARTS, random_state=0).fit_predict(series)
    return kernel_per_group(labels, squared_exponential)


def _per_length(history: History, rows: np.ndarray) -> "Kern":
    from core.regressors.kernels import kernel_per_group, rational_quadratic

    lengths = [len(re.split(r"[\s_]+", name.strip())) for name in history.names]
    return kernel_per_group(np.minimum(lengths, LONGEST_NGRAM), rational_quadratic, STARTING_POWER)


def _model(summary: str, make: KernelMaker, min_r: float = PAPER_MIN_R) -> Model:
    return Model(summary, partial(fit_gaussian_process, make), min_r, most_queries=MOST_DENSE)


GP = _model("the paper's Gaussian process (Eq. 5)", _paper)
GP_CLUSTERS = _model(
    "a Gaussian process with a kernel per cluster of queries", _per_cluster, CLUSTER_MIN_R
)
GP_NGRAMS = _model("a Gaussian process with a kernel per n-gram length", _per_length)
