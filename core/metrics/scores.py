"""How close estimates are to the truth."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace

import numpy as np


@dataclass(frozen=True)
class Metrics:
    """NaN stands for a figure that is undefined, such as r for a constant estimate."""

    n: int
    r: float
    mae: float
    mape: float
    """In percent, over the periods whose truth is not zero."""
    mse: float
    rmse: float
    coverage: float = math.nan
    """The fraction of periods inside the 90% interval."""
    wis: float = math.nan
    """The weighted interval score."""


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def score(truth: np.ndarray, estimate: np.ndarray) -> Metrics:
    """The point metrics, over the periods where both are known."""
    known = np.isfinite(truth) & np.isfinite(estimate)
    truth, estimate = truth[known], estimate[known]
    errors = np.abs(estimate - truth)
    mse = _mean(errors**2)
    mape = 100 * _mean(errors[truth != 0] / np.abs(truth[truth != 0]))
    return Metrics(len(truth), pearson(truth, estimate), _mean(errors), mape, mse, math.sqrt(mse))


def pooled(parts: Iterable[Metrics]) -> Metrics:
    """Over all the parts' periods. r is the mean of theirs, so that their levels add nothing."""
    table = np.array([astuple(each) for each in parts]).reshape(-1, len(fields(Metrics)))
    weights = table[:, :1] * np.isfinite(table)
    with np.errstate(invalid="ignore"):
        means = (np.nan_to_num(table) * weights).sum(axis=0) / weights.sum(axis=0)
    metrics = Metrics(int(table[:, 0].sum()), *means[1:].tolist())
    return replace(metrics, rmse=math.sqrt(metrics.mse))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
