"""One fit of Eq. 5 beside stock GPy's, from the same start: 400 weeks of simulated queries.

Usage: python -m benchmarks.gp
"""

import json
import warnings

import numpy as np
from GPy import kern, models
from threadpoolctl import threadpool_limits

from benchmarks.measuring import timed
from benchmarks.paper_scale import frequencies, simulated_ili
from core.regressors.kernels import paper_kernel
from core.regressors.posterior import train
from core.regressors.transforms import Standard

WEEKS, QUERIES = 400, 168


def stock_fit(x: np.ndarray, y: np.ndarray) -> models.GPRegression:
    width, length = x.shape[1], np.sqrt(x.shape[1])
    kernel = (
        kern.Matern32(width, lengthscale=length)
        + kern.Matern32(width, lengthscale=4 * length)
        + kern.RBF(width, lengthscale=2 * length)
    )
    model = models.GPRegression(x, y[:, None], kernel, noise_var=0.1)
    model.optimize()
    return model


def measure() -> dict[str, float]:
    """Seconds, and the log marginal likelihood that each reached: higher is better."""
    ili = simulated_ili(np.random.default_rng(0))
    queries = frequencies(ili, np.full(QUERIES, "flu"), np.random.default_rng(0))
    x, y = (np.asarray(values, float)[:WEEKS] for values in (queries, ili))
    x, y, rows = Standard.of(x)(x), Standard.of(y)(y), np.arange(WEEKS)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, posterior = timed(lambda: train(paper_kernel(QUERIES), x, y, rows, 365.25 / 7), 3)
        stock, model = timed(lambda: stock_fit(x, y))
    return {
        "ours": ours,
        "stock": stock,
        "our_likelihood": float(posterior.model.log_likelihood()),
        "stock_likelihood": float(model.log_likelihood()),
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
