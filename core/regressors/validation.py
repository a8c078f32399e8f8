"""Which training rows are held out to choose a penalty."""

import numpy as np

from core.regressors.base import History

LEAST_FOLDS = 3
MOST_FOLDS = 5
SUBSET_STRIDE = 14
"""One row in 14 is the paper's 7%."""


def year_folds(rows: np.ndarray, per_year: float) -> list[np.ndarray]:
    """Masks over `rows` that hold out whole years, counted back from the last row.

    A long history shares its years among `MOST_FOLDS`; a short one is cut into equal blocks.
    """
    years = ((rows[-1] - rows) / per_year).astype(int)
    years = np.minimum(years, max(0, round((rows[-1] - rows[0]) / per_year) - 1))
    groups = np.unique(years, return_inverse=True)[1] % MOST_FOLDS
    if groups.max() + 1 < LEAST_FOLDS:
        groups = np.arange(len(rows)) * min(LEAST_FOLDS, len(rows)) // len(rows)
    return [groups == group for group in range(groups.max() + 1)]


def stratified_subset(target: np.ndarray) -> np.ndarray:
    """A mask of about 7% of the rows, spread evenly over the target's range."""
    first = min(SUBSET_STRIDE, len(target)) // 2
    held = np.zeros(len(target), dtype=bool)
    held[np.argsort(target, kind="stable")[first::SUBSET_STRIDE]] = True
    return held


def penalty_folds(history: History, rows: np.ndarray) -> list[np.ndarray]:
    if history.penalty_choice == "subset":
        return [stratified_subset(history.truth[rows])]
    return year_folds(rows, history.per_year)
