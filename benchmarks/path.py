"""The elastic-net path beside celer's: 400 weeks, 50 penalties, the best-correlated columns.

Usage: python -m benchmarks.path DIR, where paper_scale wrote DIR.
"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from celer import celer_path
from threadpoolctl import threadpool_limits

from benchmarks.measuring import timed
from core import Engine, Study
from core.regressors.path import alpha_grid, elastic_net_path

WIDTHS = (168, 1000, 5000, 35572)
WEEKS = 400
# celer gets the loosest of these tolerances at which its objective is this close to ours.
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)
EQUAL = 1e-4


def objective(x: np.ndarray, y: np.ndarray, weights: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    penalty = np.abs(weights).sum(axis=1) / 2 + (weights**2).sum(axis=1) / 4
    return ((y - weights @ x.T) ** 2).mean(axis=1) / 2 + alphas * penalty


def measure_width(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    alphas = alpha_grid(x, y)
    ours, weights = timed(partial(elastic_net_path, x, y, alphas), 3)
    least = objective(x, y, weights, alphas)
    for tolerance in TOLERANCES:
        fit = partial(celer_path, x, y, "lasso", alphas=alphas, l1_ratio=0.5, tol=tolerance)
        peer, path = timed(partial(fit, max_iter=200, prune=1), 2)
        excess = float((objective(x, y, path[1].T, alphas) / least - 1).max())
        if excess < EQUAL:
            break
    return {"ours": ours, "celer": peer, "celer_tol": tolerance, "celer_excess": excess}


def measure(folder: Path) -> dict[int, dict[str, float]]:
    warnings.simplefilter("ignore")
    dataset = Engine().dataset(Study(queries=(folder / "queries.csv",), truth=folder / "truth.csv"))
    x, y = dataset.values[:WEEKS, :].astype(float), dataset.truth[:WEEKS]
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    best = np.argsort(-(y @ x))
    with threadpool_limits(1):
        return {width: measure_width(np.asfortranarray(x[:, best[:width]]), y) for width in WIDTHS}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]))))
