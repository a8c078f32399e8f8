"""Train a GPy model on standardised data, and read its mean and the mean's slopes."""

from dataclasses import dataclass

import numpy as np
from GPy.kern import Kern
from GPy.models import GPRegression, SparseGPRegression

from core.regressors.evidence import maximise
from core.regressors.kernels import RadialSum
from core.regressors.validation import year_folds
from core.support.errors import FlutuiError
from core.support.threads import one_thread

MOST_EXACT = 1000
"""The exact GP is cubic in the periods. Longer series get a sparse one."""
INDUCING = 600
"""A little more than the paper's weeks, so tuning costs about what it does there."""
NOISES = (0.1, 10.0, 1000.0)
"""Starting noise variances, tried in turn until the covariance is positive definite."""

NOT_CONVERGED = "The Gaussian process did not converge, so it uses the best parameters it found."
NOT_DEFINITE = (
    "The Gaussian process's covariance was not positive definite, so it was fitted again with "
    "more noise. Check the kernel."
)


@dataclass(frozen=True, eq=False)
class Posterior:
    model: GPRegression | SparseGPRegression
    basis: np.ndarray
    """The training rows, or the sparse model's inducing ones."""
    held_out: np.ndarray
    warnings: tuple[str, ...]

    def mean(self, x: np.ndarray) -> np.ndarray:
        return (self.model.kern.K(x, self.basis) @ self.model.posterior.woodbury_vector)[:, 0]

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """The mean's gradient at each row of `x`."""
        pull = np.tile(self.model.posterior.woodbury_vector.T, (len(x), 1))
        return self.model.kern.gradients_X(pull, x, self.basis)


def train(
    kernel: Kern, x: np.ndarray, y: np.ndarray, rows: np.ndarray, per_year: float
) -> Posterior:
    """A long series tunes the kernel on evenly spread rows, which then induce a sparse model."""
    count = len(y) if len(y) <= MOST_EXACT else INDUCING
    used = np.arange(count) * len(y) // count
    # SciPy brings its own BLAS, whose threads slow matrices of this size down.
    with one_thread(None), np.errstate(all="ignore"):
        model, notes = _tuned(kernel, x[used], y[used])
        held_out = np.full(len(y), np.nan)
        held_out[used] = y[used] - _held_out_errors(model, year_folds(rows[used], per_year))
        if len(used) < len(y):
            noise = model.likelihood.variance.item()
            model = SparseGPRegression(x, y[:, None], model.kern.copy(), Z=x[used])
            model.likelihood.variance = noise
    return Posterior(model, x[used], held_out, notes)


def _tuned(kernel: Kern, x: np.ndarray, y: np.ndarray) -> tuple[GPRegression, tuple[str, ...]]:
    for noise in NOISES:
        try:
            model, converged = _optimised(kernel.copy(), x, y, noise)
        except np.linalg.LinAlgError:
            continue
        return model, (NOT_DEFINITE,) * (noise != NOISES[0]) + (NOT_CONVERGED,) * (not converged)
    raise FlutuiError(
        "The kernel gives no positive definite covariance on these queries, even with much noise. "
        "Choose another kernel."
    )


def _optimised(
    kernel: Kern, x: np.ndarray, y: np.ndarray, noise: float
) -> tuple[GPRegression, bool]:
    if isinstance(kernel, RadialSum):
        noise, converged = maximise(kernel, x, y, noise)
        return GPRegression(x, y[:, None], kernel, noise_var=noise), converged
    model = GPRegression(x, y[:, None], kernel, noise_var=noise)
    return model, model.optimize().status == "Converged"


def _held_out_errors(model: GPRegression, folds: list[np.ndarray]) -> np.ndarray:
    """Each fold's errors had it been left out, in closed form with the kernel as tuned."""
    precision, alpha = model.posterior.woodbury_inv, model.posterior.woodbury_vector[:, 0]
    errors = np.empty(len(alpha))
    for held in folds:
        errors[held] = np.linalg.solve(precision[np.ix_(held, held)], alpha[held])
    return errors
