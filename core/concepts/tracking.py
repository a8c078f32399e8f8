"""How well each query tracks the truth beyond its trend and the time of year.

`Tamiflu` rises in a bad flu winter, and `snowboard hire` in every winter. No concept has a say in
this, so it is worked out once a season and serves every edit.
"""

from typing import NamedTuple

import numpy as np

MOST_QUERIES = 1000
"""Of more than this, only those that are best correlated with the truth are measured."""
LEAST_YEARS = 1.5
"""With less, what is the time of year cannot be told from what is not."""
_HARMONICS = 6
_RANK_POWER = 1.5
"""High ranks count for more, since out of season a rank is mostly noise. At 2, peaks decide."""
_CHANCE = 2.5
"""Standard errors that count for nothing. Among over 200 queries, chance gives more."""
_DAILY = 300


class Tracking(NamedTuple):
    """Arrays have one value per query."""

    r: np.ndarray
    """The partial correlation with the truth; NaN where it was not measured."""
    evidence: np.ndarray
    """What it adds to the query's log-odds of being on topic."""


def worth_measuring(r: np.ndarray) -> np.ndarray:
    """The columns to measure, given every query's training correlation with the truth."""
    usable = np.flatnonzero(np.isfinite(r))
    if len(usable) <= MOST_QUERIES:
        return usable
    return np.sort(usable[np.argpartition(r[usable], -MOST_QUERIES)[-MOST_QUERIES:]])


def tracking_of(values: np.ndarray, truth: np.ndarray, per_year: float, r: np.ndarray) -> Tracking:
    """`values` holds the columns of `worth_measuring(r)`. Only periods with a truth are used."""
    rows, columns = np.flatnonzero(np.isfinite(truth)), worth_measuring(r)
    found = Tracking(np.full(len(r), np.nan), np.zeros(len(r)))
    if not len(columns) or np.ptp(rows) < LEAST_YEARS * per_year:
        return found
    regular = _regular(rows, per_year)
    left = _anomalies(np.column_stack([values[rows], truth[rows]]), regular)
    found.r[columns] = partial = left[:, -1] @ left[:, :-1]

    # Slow series have fewer independent periods, and so agree by chance more (Bartlett, 1935).
    persistence = np.einsum("ij,ij->j", left[1:], left[:-1])
    both = np.clip(persistence[:-1] * persistence[-1], 0, 0.99)
    independent = max(len(rows) - regular.shape[1] - 3, 0) * (1 - both) / (1 + both)
    z = np.arctanh(partial.clip(0, 0.999)) * np.sqrt(independent)
    # The log likelihood ratio is z² / 2. Half of it is believed, and less after only a few years,
    # since anything that was high in the one bad season then seems to track.
    belief = (1 - per_year / np.ptp(rows)) ** 2 / 2
    chance = max(_CHANCE**2, 2 * np.log(np.isfinite(r).sum() / 10))
    found.evidence[columns] = belief * np.maximum(z**2 - chance, 0) / 2
    return found


def _anomalies(values: np.ndarray, regular: np.ndarray) -> np.ndarray:
    """Each column's ranks less their regular part, at unit length; zeros if nothing is left.

    Ranks, so that a query which shares only a spike or two with the disease gains little.
    """
    from bottleneck import nanrankdata

    known = ~np.isnan(values)
    ranks = (nanrankdata(values, axis=0) / np.maximum(known.sum(axis=0), 1)) ** _RANK_POWER
    left = np.nan_to_num(ranks - 1 / (_RANK_POWER + 1))
    left = np.where(known, left - regular @ (regular.T @ left), 0)
    lengths = np.linalg.norm(left, axis=0)
    return left / np.where(lengths > 1e-4, lengths, np.inf)


def _regular(rows: np.ndarray, per_year: float) -> np.ndarray:
    """An orthonormal basis of a quadratic trend, the time of year and any day of the week."""
    angles = np.outer(2 * np.pi * rows / per_year, np.arange(1, _HARMONICS + 1))
    parts = [np.vander((rows - rows.mean()) / rows.std(), 3), np.sin(angles), np.cos(angles)]
    if per_year > _DAILY:
        parts.append(np.eye(7)[rows % 7])
    basis, sizes, _ = np.linalg.svd(np.hstack(parts), full_matrices=False)
    return basis[:, sizes > 1e-6 * sizes[0]]
