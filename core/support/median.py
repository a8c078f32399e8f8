"""The median of a short series, which a replay takes tens of thousands of times."""

import numpy as np


def median(values: np.ndarray) -> float:
    """Of one or more values with no NaN. `np.median` spends ten times as long on its checks."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
