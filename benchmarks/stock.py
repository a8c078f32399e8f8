"""The speed baseline: the 2017 method as an analyst would script it with stock libraries.

Usage: python -m benchmarks.stock DIR {enet,gp,table2,table3}, where paper_scale wrote DIR.
Prints JSON: seconds to load, seconds to fit, and a row per setting. It stands in the planted
roles for concept scores, so it pays nothing for embeddings.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import enet_path

SEASONS = pd.to_datetime(["2012-08-01", "2013-08-01", "2014-08-01", "2015-08-10"])
TABLE_2_SIZES = (14798, 5160, 1047, 303, 69, 7, 35572)
Regressor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def elastic_net(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    held = np.argsort(y)[7::14]
    rest = np.setdiff1d(np.arange(len(y)), held)
    centre, level, scale = x[rest].mean(0), y[rest].mean(), y[rest].std()
    _, weights, _ = enet_path(x[rest] - centre, (y[rest] - level) / scale, l1_ratio=0.5, alphas=50)
    errors = np.abs((x[held] - centre) @ weights * scale + level - y[held, None]).mean(0)
    return (x_test - centre) @ weights[:, errors.argmin()] * scale + level


def gaussian_process(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    from GPy import kern, models

    width = x.shape[1]
    length = width**0.5
    kernel = (
        kern.Matern32(width, lengthscale=length)
        + kern.Matern32(width, lengthscale=4 * length)
        + kern.RBF(width, lengthscale=2 * length)
    )
    model = models.GPRegression(x, y[:, None], kernel, normalizer=True, noise_var=0.1)
    model.optimize()
    return model.predict(x_test)[0][:, 0]


def backtest(
    queries: pd.DataFrame, truth: pd.Series, pool: np.ndarray, min_r: float, fit: Regressor
) -> dict[str, float]:
    x, y = queries.to_numpy()[:, pool], truth.to_numpy()
    errors, sizes = [], []
    for start, end in pairwise(SEASONS):
        train, test = truth.index < start, (truth.index >= start) & (truth.index < end)
        z = (x - x[train].mean(0)) / x[train].std(0)
        z = z[:, z[train].T @ (y[train] - y[train].mean()) / y[train].std() / train.sum() > min_r]
        errors.extend(np.abs(fit(z[train], y[train], z[test]) - y[test]))
        sizes.append(z.shape[1])
    return {"min_r": min_r, "candidates": round(np.mean(sizes)), "mae": round(np.mean(errors), 3)}


def main() -> None:
    warnings.simplefilter("ignore")
    folder, job = Path(sys.argv[1]), sys.argv[2]
    began = time.perf_counter()
    queries = pd.read_csv(folder / "queries.csv", index_col=0, parse_dates=True)
    truth = pd.read_csv(folder / "truth.csv", index_col=0, parse_dates=True)["ili"]
    roles = pd.read_csv(folder / "planted.csv")["role"]
    closeness = roles.map({"flu": 0, "topical": 1, "noise": 2, "spurious": 3})
    ranked = np.argsort(closeness.to_numpy(), kind="stable")
    loaded = time.perf_counter()
    settings = {
        "enet": [(ranked, 0.3, elastic_net), (ranked[:5160], 0.3, elastic_net)],
        "gp": [(ranked, 0.3, elastic_net), (ranked[:5160], 0.3, gaussian_process)],
        "table2": [(ranked[:size], -1.0, elastic_net) for size in TABLE_2_SIZES],
        "table3": [(p, r / 10, elastic_net) for r in range(8) for p in (ranked, ranked[:5160])],
    }[job]
    rows = [backtest(queries, truth, *setting) for setting in settings]
    fit_s = time.perf_counter() - loaded
    print(json.dumps({"load_s": round(loaded - began, 2), "fit_s": round(fit_s, 2), "rows": rows}))


if __name__ == "__main__":
    main()
