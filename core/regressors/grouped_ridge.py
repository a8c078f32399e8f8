"""Weighted ridge regression in which each group of inputs earns its own penalty.

The penalties follow MacKay's (1992) evidence updates, so no cross-validation is needed.
"""

from dataclasses import dataclass

import numpy as np

# For standardised inputs, the first penalty is worth this many periods that show no effect.
_FIRST_PENALTY = 15.0
# Later updates move the penalties too little to pay for their time.
_UPDATES = 3
# The first penalty counts for as much as this many well-determined weights in each group.
_INERTIA = 3.0


@dataclass(frozen=True, eq=False)
class GroupedRidge:
    coefficients: np.ndarray
    intercept: float
    held_out_errors: np.ndarray
    """Each row's target less its estimate from a fit without its block."""
    x_mean: np.ndarray
    inverse: np.ndarray
    """Of the penalised Gram matrix, with the rows' weights as they were given."""
    total_weight: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercept

    def shifts(
        self, x: np.ndarray, errors: np.ndarray, weights: np.ndarray, is_known: np.ndarray
    ) -> np.ndarray:
        """How estimates would move in a refit with some new rows, under the same penalties.

        `x` holds the new rows, which have these `errors` and `weights`, and then those to estimate.
        `is_known` is (new rows, estimates): each estimate may use a run of the first ones.
        """
        count, centred = len(errors), x - self.x_mean
        covariance = centred[:count] @ self.inverse @ centred.T + 1 / self.total_weight
        errors, shifts = errors.copy(), np.zeros(len(x) - count)
        # One row at a time, as in a Kalman filter, so that no later one can touch an estimate.
        for row in range(count):
            gain = covariance[row] / (covariance[row, row] + 1 / weights[row])
            shifts += np.where(is_known[row], gain[count:] * errors[row], 0)
            errors -= gain[:count] * errors[row]
            covariance -= np.outer(covariance[:, row], gain)
        return shifts


def fit_grouped_ridge(
    x: np.ndarray, group: np.ndarray, y: np.ndarray, weights: np.ndarray, block: int = 1
) -> GroupedRidge:
    """`group` numbers each column's group. The larger a column, the larger its expected effect.

    Rows are held out `block` at a time.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights / weights.mean())
    x_mean, y_mean = shares @ x, shares @ y
    x, y = (x - x_mean) * roots[:, None], (y - y_mean) * roots
    gram, products = x.T @ x, y @ x

    penalties = np.full(len(group), _FIRST_PENALTY)
    for updates_left in range(_UPDATES, -1, -1):
        inverse = np.linalg.inv(gram + np.diag(penalties))
        coefficients = inverse @ products
        if updates_left:
            determined = 1 - penalties * inverse.diagonal()
            unexplained = max(y @ y - coefficients @ (products + penalties * coefficients), 0)
            noise = unexplained / max(len(y) - determined.sum() - 1, 1) + 1e-12
            evidence = np.bincount(group, coefficients**2) / noise + _INERTIA / _FIRST_PENALTY
            penalties = ((np.bincount(group, determined) + _INERTIA) / evidence)[group]

    errors = _held_out(x, inverse, shares, y - x @ coefficients, block) / roots
    intercept = float(y_mean - x_mean @ coefficients)
    return GroupedRidge(
        coefficients, intercept, errors, x_mean, inverse / weights.mean(), weights.sum()
    )


def _held_out(
    x: np.ndarray, inverse: np.ndarray, shares: np.ndarray, residuals: np.ndarray, block: int
) -> np.ndarray:
    """Exact block cross-validation from one fit, by each block's part of the hat matrix."""
    padding = -len(x) % block

    def in_blocks(columns: np.ndarray) -> np.ndarray:
        padded = np.vstack([np.zeros((padding, columns.shape[1])), columns])
        return padded.reshape(len(padded) // block, block, -1)

    intercept = np.sqrt(shares)[:, None]
    left, right = (in_blocks(np.hstack([each, intercept])) for each in (x @ inverse, x))
    rest = (1 + 1e-9) * np.eye(block) - left @ right.transpose(0, 2, 1)
    return np.linalg.solve(rest, in_blocks(residuals[:, None])).ravel()[padding:]
