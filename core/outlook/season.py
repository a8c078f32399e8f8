"""The season ahead: joint paths to its end, and what they say of its peak."""

import datetime as dt
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Season:
    """One region's. The peak is that of the whole season, with the figures already reported."""

    ends: np.ndarray
    """The periods of `paths`, from the first with no complete figure."""
    paths: np.ndarray
    """(samples, periods), in the truth's units. Each row is one way that the season may go."""
    peak_week: dict[dt.date, float]
    """The chance that the peak is in each period, by its last day, oldest first. They sum to 1."""
    peak_size: dict[float, float]
    """The peak's quantiles, at the hubs' 23 levels."""
    p_peaked: float
    """The chance that no later figure will be above the season's highest so far."""
    p_high: float | None
    """The chance that the peak is 'high' or above. None if too few seasons define that level."""
    is_fixed_window: bool
    """Whether the series has no single yearly season, so that the paths run a fixed distance and
    the peak is the highest figure from the newest one on."""
