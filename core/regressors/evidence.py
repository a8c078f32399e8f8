"""Maximise a Gaussian process's marginal likelihood in few evaluations.

Damped Newton steps on the log parameters, with the average information matrix as the curvature
(Gilmour, Thompson and Cullis 1995). That costs next to nothing once the covariance is factorised.
Symmetric matrices are kept packed, so each kernel value is computed once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from core.regressors.kernels import RadialSum

MOST_STEPS = 200
"""Several times what a search that converges takes."""
TOLERANCE = 2e-4
"""Stop when a step promises to add less than this to the log likelihood."""
LONGEST_STEP = 2.0
"""In log parameters. The curvature says little about anything further off."""
POOR_STEP, GOOD_STEP, DAMPING_FACTOR = 0.25, 0.6, 5.0
"""As in Levenberg-Marquardt: damping rises after a step that kept a poor share of its promise, and
falls after one that kept a good share."""
REACH = 14.0
"""How far a log parameter may move from its start. It keeps the noise above zero."""
PRIOR_SPREAD = 3.0
"""A weak normal prior on each kernel log parameter settles those that the data leaves open."""


@dataclass(frozen=True, eq=False)
class _Point:
    logs: np.ndarray
    """The kernel's log parameters, then the noise's."""
    likelihood: float
    """With the prior, and up to a constant."""
    factor: np.ndarray
    alpha: np.ndarray
    slopes: list[np.ndarray]


class _Evidence:
    def __init__(self, kernel: RadialSum, x: np.ndarray, y: np.ndarray, noise: float) -> None:
        self._kernel, self._y = kernel, y
        self.start = np.append(kernel.logs.values, np.log(noise))
        self._prior = np.append(np.full(kernel.logs.size, PRIOR_SPREAD**-2), 0)
        self._distances = [_packed(matrix.T) for matrix in kernel.distances(x)]

    def at(self, logs: np.ndarray) -> _Point | None:
        """None where the covariance is not positive definite."""
        count = len(self._y)
        packed, slopes = self._kernel.evaluate(self._distances, logs[:-1])
        covariance, _ = lapack.dtpttr(count, packed, uplo="L")
        covariance[np.diag_indices(count)] += np.exp(logs[-1])
        factor, failed = lapack.dpotrf(covariance, lower=True, overwrite_a=True, clean=False)
        if failed:
            return None
        alpha, _ = lapack.dpotrs(factor, self._y, lower=True)
        likelihood = -self._y @ alpha / 2 - np.log(factor.diagonal()).sum()
        likelihood -= self._prior @ (logs - self.start) ** 2 / 2
        return _Point(logs, likelihood, factor, alpha, slopes)

    def gradient_and_curvature(self, point: _Point) -> tuple[np.ndarray, np.ndarray]:
        count, noise = len(self._y), np.exp(point.logs[-1])
        moves = [blas.dspmv(count, 1, slope, point.alpha, lower=True) for slope in point.slopes]
        moved = np.array([*moves, noise * point.alpha])
        whitened, _ = lapack.dtrtrs(point.factor, moved.T, lower=True)
        inverse, _ = lapack.dpotri(point.factor, lower=True)
        noise_trace = noise * inverse.trace()
        inverse[np.diag_indices(count)] /= 2
        half = _packed(inverse)
        traces = [*(2 * (half @ slope) for slope in point.slopes), noise_trace]
        gradient = (moved @ point.alpha - traces) / 2 - self._prior * (point.logs - self.start)
        return gradient, whitened.T @ whitened / 2 + np.diag(self._prior)


def maximise(kernel: RadialSum, x: np.ndarray, y: np.ndarray, noise: float) -> tuple[float, bool]:
    """Set the kernel's parameters. Returns the noise variance, and whether the search converged."""
    evidence = _Evidence(kernel, x, y, noise)
    point = evidence.at(evidence.start)
    if point is None:
        raise np.linalg.LinAlgError("not positive definite")
    gradient, curvature = evidence.gradient_and_curvature(point)
    damping, converged = 1.0, False
    for _ in range(MOST_STEPS):
        free = np.sign(gradient) * (point.logs - evidence.start) < REACH
        step = np.zeros(len(free))
        damped = curvature[np.ix_(free, free)] + damping * np.eye(free.sum())
        step[free] = np.linalg.solve(damped, gradient[free])
        step *= LONGEST_STEP / np.abs(step).max(initial=LONGEST_STEP)
        promised = step @ gradient - step @ curvature @ step / 2
        if converged := promised < TOLERANCE:
            break
        trial = evidence.at(point.logs + step)
        kept = (trial.likelihood - point.likelihood) / promised if trial else -1
        damping *= DAMPING_FACTOR ** (-1 if kept > GOOD_STEP else 0 if kept > POOR_STEP else 1)
        if trial and kept > 0:
            point = trial
            gradient, curvature = evidence.gradient_and_curvature(point)
    kernel.logs[:] = point.logs[:-1]
    return float(np.exp(point.logs[-1])), bool(converged)


def _packed(matrix: np.ndarray) -> np.ndarray:
    return lapack.dtrttp(matrix, uplo="L")[0]
