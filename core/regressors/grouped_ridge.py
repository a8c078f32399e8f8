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
    """Each row's target less its leave-one-out estimate."""

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercept


def fit_grouped_ridge(
    x: np.ndarray, group: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> GroupedRidge:
    """`group` numbers each column's group. The larger a column, the larger its expected effect."""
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

    leverage = np.einsum("ij,ij->i", x @ inverse, x) + shares
    errors = (y - x @ coefficients) / roots / np.maximum(1 - leverage, 1e-6)
    return GroupedRidge(coefficients, float(y_mean - x_mean @ coefficients), errors)
