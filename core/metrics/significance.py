"""Whether one series of estimates is closer to the truth than another, and by how much."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

SIGNIFICANCE = 0.05
# n periods are cut into n to this power of blocks: long enough to hold a run of like errors.
_BLOCKS_POWER, _LEAST_BLOCKS = 0.4, 3


@dataclass(frozen=True)
class Difference:
    """One series' absolute errors against another's, on the periods that both estimate."""

    mae_change: float
    """Negative when the first is more accurate."""
    p: float
    """Diebold-Mariano, which allows for autocorrelated errors."""
    t_test_p: float
    """The paper's paired t-test, which does not."""
    ratio: float = math.nan
    """The first's mean error over the second's."""
    ratio_lower: float = math.nan
    ratio_upper: float = math.nan
    """With `ratio_lower`, the ratio's 95% interval."""

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE

    @property
    def verdict(self) -> str:
        """Where the first stands, going by whether the ratio's interval leaves out 1."""
        if math.isnan(self.ratio):
            return "not comparable"
        if self.ratio_upper < 1:
            return "clearly ahead"
        return "clearly behind" if self.ratio_lower > 1 else "no clear difference"


def difference(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> Difference:
    errors = np.abs(np.stack([first, second]) - truth)
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    if not errors.size:
        return Difference(math.nan, math.nan, math.nan)
    gaps = errors[0] - errors[1]
    return Difference(float(gaps.mean()), *_p_values(gaps), *_ratio(errors))


def _p_values(gaps: np.ndarray) -> tuple[float, float]:
    count, mean = len(gaps), float(gaps.mean())
    if count < 3:
        return math.nan, math.nan
    if np.ptp(gaps) == 0:
        return float(mean == 0), float(mean == 0)
    # The long-run variance from the lowest cosine frequencies (Lazarus, Lewis, Stock and Watson
    # 2018). It keeps its level on short, strongly autocorrelated series, where Newey-West does not.
    freedom = max(1, int(0.4 * count ** (2 / 3)))
    waves = np.cos(np.pi * np.outer(np.arange(1, freedom + 1), np.arange(count) + 0.5) / count)
    long_run = max(2 / count * np.mean((waves @ gaps) ** 2), np.finfo(float).tiny)
    return (
        _student_p(mean * math.sqrt(count) / math.sqrt(long_run), freedom),
        _student_p(mean * math.sqrt(count) / float(gaps.std(ddof=1)), count - 1),
    )


def _ratio(errors: np.ndarray) -> tuple[float, float, float]:
    """The ratio and its interval, by leaving out each block of periods in turn.

    Both series err most at the peaks. That swamps a test of their difference, but not their ratio.
    """
    totals, count = errors.sum(axis=1), errors.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = float(totals[0] / totals[1]) if totals.any() else 1.0
        if count < _LEAST_BLOCKS:
            return ratio, math.nan, math.nan
        blocks = max(_LEAST_BLOCKS, round(count**_BLOCKS_POWER))
        rest = np.array([totals - each.sum(axis=1) for each in np.array_split(errors, blocks, 1)])
        spread = np.log(rest[:, 0] / rest[:, 1]).std() * math.sqrt(blocks - 1)
    factor = float(np.exp(stdtrit(blocks - 1, 1 - SIGNIFICANCE / 2) * spread))
    return ratio, ratio / factor, ratio * factor


def _student_p(statistic: float, freedom: int) -> float:
    """Student's two-sided tail. scipy.stats calls the same function, but is slow to import."""
    return 2 * float(stdtr(freedom, -abs(statistic)))
