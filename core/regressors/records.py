"""Let an estimate set a record. A kernel model alone stays near the rates that it has seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.regressors.drift import pool_weights

HIGH_QUANTILE = 0.98
"""Above this quantile of the training periods, there are too few to learn a curve from."""
WEEKLY_RISE = np.log(2)
"""Up there, a level is believed up to this far above last week's. News is sudden; illness grows."""


@dataclass(frozen=True, eq=False)
class Excess:
    """How far the pooled queries stand above their usual highs, in logs.

    The model sees the queries and the truth less this, so above those highs the estimate rises in
    proportion to the queries.
    """

    shares: np.ndarray
    high: float

    @classmethod
    def of(cls, logs: np.ndarray, target: np.ndarray, relevance: np.ndarray | float = 1) -> Self:
        weights = relevance * pool_weights(logs, target)
        shares = weights / (weights.sum() or 1)
        return cls(shares, np.sort(logs @ shares)[int(HIGH_QUANTILE * (len(logs) - 1))])

    def __call__(self, logs: np.ndarray, week_before: np.ndarray) -> np.ndarray:
        """`week_before` is the earlier row for each row of `logs`."""
        levels = logs @ self.shares
        return np.maximum(np.minimum(levels, levels[week_before] + WEEKLY_RISE) - self.high, 0)
