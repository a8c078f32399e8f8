"""The national `fusion` backtest beside ARGO scripted on scikit-learn's `LassoCV`.

Usage: python -m benchmarks.argo
"""

import json
import warnings

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoCV
from threadpoolctl import threadpool_limits

from benchmarks.measuring import reference_data, timed
from benchmarks.nowcast import national_study
from core import Engine
from core.metrics.scores import score


def scripted_argo(queries: np.ndarray, rate: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """ARGO as an analyst would write it, with the paper's one-standard-error rule."""
    scaled = 100 * (queries - queries.min(axis=0)) / np.ptp(queries, axis=0)
    y = logit(rate / 100)
    x = np.column_stack([*(np.roll(y, lag) for lag in range(1, 53)), np.log((scaled + 0.5) / 100)])
    estimates = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for row in rows:
            past = slice(row - 104, row)
            z = (x - x[past].mean(axis=0)) / np.maximum(x[past].std(axis=0), 1e-9)
            search = LassoCV(cv=10).fit(z[past], y[past])
            errors, spread = search.mse_path_.mean(axis=1), search.mse_path_.std(axis=1, ddof=1)
            limit = errors.min() + spread[errors.argmin()] / np.sqrt(10)
            model = Lasso(search.alphas_[errors <= limit].max()).fit(z[past], y[past])
            estimates.append(model.predict(z[[row]])[0])
    return 100 * expit(estimates)


def measure() -> dict[str, float]:
    """A whole `fusion` run, its baseline without the concept included, on one thread."""
    study = national_study(reference_data()).changed(model="fusion")
    ours, result = timed(lambda: Engine().run(study))
    queries = result.dataset.values[:, :].astype(float)
    truth, rows = result.dataset.truth, result.scored
    with threadpool_limits(1):
        theirs, estimates = timed(lambda: scripted_argo(queries, truth, rows))
    return {
        "ours": ours,
        "stock": theirs,
        "our_rmse": result.metrics.rmse,
        "stock_rmse": score(truth[rows], estimates).rmse,
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
