"""How close estimates are to the truth, and whether one series is closer than another."""

import math
from dataclasses import dataclass

import numpy as np

SIGNIFICANCE = 0.05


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


@dataclass(frozen=True)
class Difference:
    """One series' absolute errors against another's, on the periods that both estimate."""

    mae_change: float
    """Negative when the first is more accurate."""
    p: float
    """Diebold-Mariano, which allows for autocorrelated errors."""
    t_test_p: float
    """The paper's paired t-test, which does not."""

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE

    @property
    def verdict(self) -> str:
        if not self.significant:
            return "no significant difference"
        return "significantly better" if self.mae_change < 0 else "significantly worse"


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


def difference(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> Difference:
    gaps = np.abs(first - truth) - np.abs(second - truth)
    gaps = gaps[np.isfinite(gaps)]
    count, mean = len(gaps), _mean(gaps)
    if count < 3:
        return Difference(mean, math.nan, math.nan)
    if np.ptp(gaps) == 0:
        return Difference(mean, float(mean == 0), float(mean == 0))
    # The long-run variance from the lowest cosine frequencies (Lazarus, Lewis, Stock and Watson
    # 2018). It keeps its level on short, strongly autocorrelated series, where Newey-West does not.
    freedom = max(1, int(0.4 * count ** (2 / 3)))
    waves = np.cos(np.pi * np.outer(np.arange(1, freedom + 1), np.arange(count) + 0.5) / count)
    long_run = max(2 / count * _mean((waves @ gaps) ** 2), np.finfo(float).tiny)
    return Difference(
        mean,
        _student_p(mean * math.sqrt(count) / math.sqrt(long_run), freedom),
        _student_p(mean * math.sqrt(count) / gaps.std(ddof=1), count - 1),
    )


def _student_p(statistic: float, freedom: int) -> float:
    """Student's two-sided tail. SciPy has it, but takes longer to import than a whole run.

    With t = √ν·tan(θ), the density in θ is proportional to cos(θ)^(ν-1).
    """
    start = math.atan(abs(statistic) / math.sqrt(freedom))
    angles = np.linspace(start, math.pi / 2, 4001)
    scale = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(math.pi) / 2
    tail = np.trapezoid(np.cos(angles) ** (freedom - 1), angles)
    return min(1.0, float(2 * math.exp(scale) * tail))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
