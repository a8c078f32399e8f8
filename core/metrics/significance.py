"""Whether one series of estimates is closer to the truth than another."""

import math
from dataclasses import dataclass

import numpy as np

SIGNIFICANCE = 0.05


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


def difference(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> Difference:
    gaps = np.abs(first - truth) - np.abs(second - truth)
    gaps = gaps[np.isfinite(gaps)]
    count, mean = len(gaps), float(gaps.mean()) if len(gaps) else math.nan
    if count < 3:
        return Difference(mean, math.nan, math.nan)
    if np.ptp(gaps) == 0:
        return Difference(mean, float(mean == 0), float(mean == 0))
    # The long-run variance from the lowest cosine frequencies (Lazarus, Lewis, Stock and Watson
    # 2018). It keeps its level on short, strongly autocorrelated series, where Newey-West does not.
    freedom = max(1, int(0.4 * count ** (2 / 3)))
    waves = np.cos(np.pi * np.outer(np.arange(1, freedom + 1), np.arange(count) + 0.5) / count)
    long_run = max(2 / count * np.mean((waves @ gaps) ** 2), np.finfo(float).tiny)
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
