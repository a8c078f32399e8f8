"""Seasons: years that start on a chosen day."""

import numpy as np

from core.data.table import DAY


def season_years(ends: np.ndarray, start: str) -> np.ndarray:
    """The year in which each period's season began."""
    years = ends.astype("M8[Y]")
    month, day = map(int, start.split("-"))
    openings = (years + np.timedelta64(month - 1, "M")).astype("M8[D]") + (day - 1) * DAY
    return years.astype(int) + 1970 - (ends < openings)


def season_name(year: int, start: str) -> str:
    return str(year) if start == "01-01" else f"{year}/{(year + 1) % 100:02d}"


def off_season(ends: np.ndarray, truth: np.ndarray) -> str:
    """The first of the month around which the truth is lowest or not reported, as MM-DD."""
    known = np.isfinite(truth)
    ranks = np.full(len(truth), -1.0)
    ranks[known] = np.searchsorted(np.sort(truth[known]), truth[known])
    months = ends.astype("M8[M]").astype(int) % 12
    counts = np.bincount(months, minlength=12)
    seen = np.flatnonzero(counts)
    levels = np.interp(range(12), seen, np.bincount(months, ranks)[seen] / counts[seen], period=12)
    around = levels[(np.arange(12)[:, None] + np.arange(-3, 3)) % 12] @ [1, 2, 3, 3, 2, 1]
    return f"{np.argmin(around) + 1:02d}-01"
