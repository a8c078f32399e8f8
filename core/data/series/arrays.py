"""A `Dataset` from arrays whose rows may carry dates, as scikit-learn's estimators get them."""

import numpy as np

from core.data.dates.periods import period_ends, period_numbers
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Dataset, Frequency
from core.support.errors import InputError

_UNDATED_START = np.datetime64("2000-07-01")
"""Without dates only the spacing matters to a model, so any first day will do."""


def training_dataset(
    days: np.ndarray | None,
    frequency: Frequency | None,
    names: tuple[str, ...],
    values: np.ndarray,
    truth: np.ndarray,
) -> Dataset:
    """Periods between the dates that have no row are gaps."""
    frequency = frequency or ("weekly" if days is None else _spacing(days))
    if frequency not in PERIODS_PER_YEAR:
        raise InputError(f"frequency must be one of {', '.join(PERIODS_PER_YEAR)}.")
    first = _UNDATED_START if days is None else days.min()
    rows = np.arange(len(values)) if days is None else _rows(days, first, frequency)
    ends = period_ends(np.arange(rows.max() + 1), first, frequency)
    table = np.full((len(ends), len(names) + 1), np.nan)
    table[rows] = np.column_stack([truth, values])
    return Dataset.of_arrays(ends, frequency, names, table[:, 1:], table[:, 0])


def place(dataset: Dataset, days: np.ndarray | None, count: int, first: int) -> np.ndarray:
    """The dataset's row for each of `count` rows. Undated ones run on from row `first`."""
    if days is None:
        return first + np.arange(count)
    rows = _rows(days, dataset.ends[0], dataset.frequency)
    if rows.min() < 0:
        raise InputError(
            f"{days.min()} is before the first training period, and no model may learn from the "
            "future. Validate with TimeSeriesSplit."
        )
    return rows


def extended(dataset: Dataset, rows: np.ndarray, values: np.ndarray) -> Dataset:
    """The dataset with these values in these rows, which may lie past its end."""
    count = max(rows.max() + 1, len(dataset.ends))
    table = np.full((count, len(dataset.names) + 1), np.nan)
    table[: len(dataset.ends)] = np.column_stack([dataset.truth, dataset.values[:, :]])
    table[rows, 1:] = values
    ends = period_ends(np.arange(count), dataset.ends[0], dataset.frequency)
    return Dataset.of_arrays(ends, dataset.frequency, dataset.names, table[:, 1:], table[:, 0])


def _spacing(days: np.ndarray) -> Frequency:
    step = max(np.median(np.diff(np.sort(days)).astype(int)), 1)
    return min(PERIODS_PER_YEAR, key=lambda each: abs(np.log(step * PERIODS_PER_YEAR[each] / 365)))


def _rows(days: np.ndarray, first: np.datetime64, frequency: Frequency) -> np.ndarray:
    if np.isnat(days).any():
        raise InputError("Some rows of X have a date and some have none. Date them all.")
    rows = period_numbers(days, first, frequency)
    if len(np.unique(rows)) < len(rows):
        raise InputError(f"Two rows of X fall in one {PERIOD_NAMES[frequency]}. Keep one of them.")
    return rows
