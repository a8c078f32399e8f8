"""How queries move beyond their trend and the time of year, in the training periods.

No concept has a say in this, so it is worked out once a season and serves every edit.
"""

from dataclasses import dataclass

import numpy as np

MOST_QUERIES = 1000
"""Of more than this, only those that are best correlated with the truth are measured."""
LEAST_YEARS = 1.5
"""With less, what is the time of year cannot be told from what is not."""
_HARMONICS = 6
_LEAST_EVIDENCE = 3.5
"""Standard errors. With more than 450 queries, the most that chance gives among them is higher."""
_SHARED_IS_DISEASE = 0.7
"""What all queries share is the disease if it follows the truth this well, against the best one."""
_TRAFFIC_PATTERNS, _QUERIES_A_PATTERN = 3, 10
_RANK_POWER = 1.5
"""High ranks count for more, since out of season a rank is mostly noise. At 2, peaks decide."""
_DAILY = 300


@dataclass(frozen=True, eq=False)
class Anomalies:
    usable: np.ndarray
    """Which of the dataset's queries have enough data to be judged."""
    columns: np.ndarray
    """The measured queries' places in the dataset."""
    series: np.ndarray
    """(periods, measured queries), each of unit length."""
    truth: np.ndarray
    persistence: np.ndarray
    """Each series' correlation with itself one period earlier."""
    freedom: int
    evidence: float
    """How many standard errors a correlation needs, to be more than chance among these queries."""
    is_mixed: bool
    """Whether most of the queries have nothing to do with the disease."""

    def chance(self, other: np.ndarray) -> np.ndarray:
        """The correlation with a unit series that each query must pass.

        Slow series have fewer independent periods, and so agree by chance more (Bartlett, 1935).
        """
        both = np.clip(self.persistence * (other[1:] @ other[:-1]), 0, 0.99)
        errors = np.sqrt((1 + both) / (1 - both) / self.freedom)
        # Traffic that happened to follow the truth is left in, and lifts every correlation.
        usual = max(np.median(other @ self.series), 0) if self.is_mixed else 0
        return usual + np.tanh(self.evidence * errors)


def worth_measuring(r: np.ndarray) -> np.ndarray:
    """The columns to measure, given every query's training correlation with the truth."""
    usable = np.flatnonzero(np.isfinite(r))
    if len(usable) <= MOST_QUERIES:
        return usable
    return np.sort(usable[np.argpartition(r[usable], -MOST_QUERIES)[-MOST_QUERIES:]])


def anomalies_of(
    values: np.ndarray, truth: np.ndarray, per_year: float, r: np.ndarray
) -> Anomalies | None:
    """None if there is too little to go on.

    `values` holds the columns of `worth_measuring(r)`. Only periods with a truth are used.
    """
    rows, columns = np.flatnonzero(np.isfinite(truth)), worth_measuring(r)
    if not len(columns) or np.ptp(rows) < LEAST_YEARS * per_year:
        return None
    regular = _regular(rows, per_year)
    freedom = len(rows) - regular.shape[1] - 3
    if freedom < 1:
        return None
    # Ranks, so that a query which shares only a spike or two with the disease gains little.
    known = np.column_stack([values[rows], truth[rows]])
    left = _ranks(known)
    left -= regular @ (regular.T @ left)
    left = unit(np.where(np.isnan(known), 0, left))
    series, target = left[:, :-1], left[:, -1]
    following = target @ series
    is_mixed = unit(np.median(series, axis=1)) @ target < _SHARED_IS_DISEASE * following.max()
    if is_mixed:
        traffic = _traffic(series[:, following <= np.median(following)], target)
        series = unit(series - traffic @ (traffic.T @ series))
    usable = np.isfinite(r)
    evidence = max(_LEAST_EVIDENCE, float(np.sqrt(2 * np.log(usable.sum()))))
    persistence = np.einsum("ij,ij->j", series[1:], series[:-1])
    return Anomalies(usable, columns, series, target, persistence, freedom, evidence, is_mixed)


def unit(series: np.ndarray) -> np.ndarray:
    """Each column at unit length; zeros for one that holds only rounding errors."""
    lengths = np.linalg.norm(series, axis=0)
    return series / np.where(lengths > 1e-4, lengths, np.inf)


def _traffic(bystanders: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what queries share apart from the disease, such as holidays and
    outages. Left in, it would make any two of a site's pages agree."""
    bystanders = bystanders - np.outer(truth, truth @ bystanders)
    count = min(_TRAFFIC_PATTERNS, bystanders.shape[1] // _QUERIES_A_PATTERN)
    strongest = np.linalg.eigh(bystanders.T @ bystanders)[1][:, ::-1]
    return unit(bystanders @ strongest[:, :count])


def _regular(rows: np.ndarray, per_year: float) -> np.ndarray:
    """An orthonormal basis of a quadratic trend, the time of year and any day of the week."""
    angles = np.outer(2 * np.pi * rows / per_year, np.arange(1, _HARMONICS + 1))
    parts = [np.vander((rows - rows.mean()) / rows.std(), 3), np.sin(angles), np.cos(angles)]
    if per_year > _DAILY:
        parts.append(np.eye(7)[rows % 7])
    basis, sizes, _ = np.linalg.svd(np.hstack(parts), full_matrices=False)
    return basis[:, sizes > 1e-6 * sizes[0]].astype(np.float32)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, stretched at the top and centred. Ties share one, and a gap gets 0."""
    series = np.ascontiguousarray(values.T)
    order, ordered, ranks = series.argsort(), np.sort(series), np.empty(series.shape, np.float32)
    differs = np.ones(series.shape, bool)
    differs[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    firsts = np.flatnonzero(differs)
    ties = np.diff(firsts, append=series.size)
    places = np.repeat(firsts % len(values) + ties / 2, ties).reshape(series.shape)
    shares = places / np.count_nonzero(~np.isnan(series), axis=1, keepdims=True).clip(1)
    np.put_along_axis(ranks, order, shares**_RANK_POWER - 1 / (_RANK_POWER + 1), axis=1)
    return np.where(np.isnan(series), 0, ranks).T
