"""Simulated reports of official figures, which come late and take some weeks to fill in."""

from collections.abc import Iterator

import numpy as np

from core.data.table import DAY

LAG = 9 * DAY
"""A week that ends on a Saturday is first reported on the Monday after next."""
KEPT_FROM = np.datetime64("2022-05-02")
"""The day of the oldest report that was kept. It holds every week before."""
# The share of a figure that is usually missing from its first report, and from its second.
_MISSING = np.array([0.22, 0.05])


def reports(
    ends: np.ndarray, final: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.datetime64, np.datetime64, float]]:
    """Each week's end, with the day and the figure of each report that changed it."""
    days = ends + LAG
    first = int(np.searchsorted(days, KEPT_FROM))
    # A slow report is slow for all its weeks.
    slowness = rng.lognormal(0, 0.25, len(ends))
    for week, end in enumerate(ends):
        settled = max(week + len(_MISSING), first)
        for report in range(max(week, first), min(settled + 1, len(ends))):
            age = report - week
            missing = _MISSING[age] * slowness[report] if age < len(_MISSING) else 0
            yield end, days[report], round(float(final[week] * (1 - missing)), 2)
