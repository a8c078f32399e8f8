"""Held-out years: how the linear models choose a penalty and learn their own errors."""

from collections.abc import Callable

import numpy as np

from core.regressors.base import History
from core.support.threads import map_threads

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From centred inputs and target to a row of coefficients for each candidate setting."""

LEAST_FOLDS, MOST_FOLDS = 3, 5
"""Fewer folds would train on half the data or less, and each further one costs a fit."""
SUBSET_STRIDE = 14
"""One row in 14 is the paper's 7%."""
HUBER = 1.5
"""An ordinary error is at most this many times the median one: about a standard deviation."""
_LEAST_THREADED, _MOST_COPIED = 500_000, 50_000_000
"""Values. A smaller fit is mostly Python, which threads cannot share, and each needs a copy."""


def years_back(rows: np.ndarray, per_year: float) -> np.ndarray:
    """Each row's year, counted back from the last row. A short first year joins the next."""
    ages = (rows[-1] - rows) / per_year
    return np.minimum(ages.astype(int), max(0, round(ages[0]) - 1))


def year_folds(rows: np.ndarray, per_year: float) -> list[np.ndarray]:
    """Masks over `rows` that hold out whole years.

    A long history shares its years among `MOST_FOLDS`; a short one is cut into equal blocks.
    """
    groups = np.unique(years_back(rows, per_year), return_inverse=True)[1] % MOST_FOLDS
    if groups.max() + 1 < LEAST_FOLDS:
        groups = np.arange(len(rows)) * min(LEAST_FOLDS, len(rows)) // len(rows)
    return [groups == group for group in range(groups.max() + 1)]


def stratified_subset(target: np.ndarray) -> np.ndarray:
    """A mask of about 7% of the rows, spread evenly over the target's range."""
    first = min(SUBSET_STRIDE, len(target)) // 2
    held = np.zeros(len(target), dtype=bool)
    held[np.argsort(target, kind="stable")[first::SUBSET_STRIDE]] = True
    return held


def huber_weights(errors: np.ndarray) -> np.ndarray:
    """1 for an ordinary error, and less for a large one so that it counts as an ordinary one."""
    sizes = np.abs(errors)
    ordinary = HUBER * np.sort(sizes)[len(sizes) // 2] + np.finfo(float).eps
    return ordinary / np.maximum(sizes, ordinary)


def solve_weighted(
    solve: Solver, x: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and intercept of each candidate, given each row's importance."""
    used = weights > 0
    centred, y, shares = x[used], y[used], weights[used] / weights.sum()
    centre, level, roots = shares @ centred, shares @ y, np.sqrt(shares * len(y))
    centred -= centre
    centred *= roots[:, None]
    coefficients = solve(centred, (y - level) * roots)
    return coefficients, level - coefficients @ centre


def choose(
    solve: Solver,
    x: np.ndarray,
    y: np.ndarray,
    history: History,
    rows: np.ndarray,
    weights: np.ndarray,
    undo: Callable[[np.ndarray], np.ndarray],
) -> tuple[int, np.ndarray]:
    """The candidate with the least held-out absolute error, and its year-wise held-out estimates.

    `undo` takes `y` to the truth's units, in which errors are judged.
    """

    def hold_out(held: np.ndarray) -> np.ndarray:
        coefficients, intercepts = solve_weighted(solve, x, y, weights * ~held)
        return x[held] @ coefficients.T + intercepts

    folds = year_folds(rows, history.per_year)
    order = np.concatenate([np.flatnonzero(fold) for fold in folds]).argsort()
    threads = _MOST_COPIED // x.size if x.size > _LEAST_THREADED else 1
    estimates = np.concatenate(list(map_threads(hold_out, folds, threads)))[order]
    judged, trials = np.ones(len(y), dtype=bool), estimates
    if history.penalty_choice == "subset":
        judged = stratified_subset(y)
        trials = hold_out(judged)
    best = int((weights[judged] @ np.abs(undo(trials) - undo(y[judged])[:, None])).argmin())
    return best, estimates[:, best]
