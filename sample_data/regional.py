"""The second sample: several regions, whose epidemics come at different times."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sample_data import epidemic, reporting, searches

# How many weeks after the country each region's epidemics come, and how many people it has.
REGIONS = {
    "Alder": (-3, 2_000_000),
    "Birch": (-1, 1_200_000),
    "Cedar": (0, 3_000_000),
    "Elm": (1, 600_000),
    "Hazel": (2, 1_500_000),
    "Larch": (3, 900_000),
    "Oak": (5, 2_500_000),
    "Yew": (1, 400_000),
}
LATE_REGION, LATE_WEEKS = "Yew", 4
"""This region has stopped reporting, so that there is something to check."""
# How many queries of each group the regions have.
_QUERIES = {"flu": 14, "colds": 3, "flu_news": 1, "vaccine": 2, "winter": 4}
# The last epidemic is harder in some regions than in others.
_LAST_SEASON, _LAST_SEVERITY = np.datetime64("2024-10-01"), (0.8, 2.2)


def query_groups() -> dict[str, str]:
    """The shortest queries of the first sample's groups."""
    every = searches.query_groups()
    return {
        text: group
        for group, count in _QUERIES.items()
        for text in sorted((each for each in every if every[each] == group), key=len)[:count]
    }


def tables(rng: np.random.Generator) -> tuple[list[list[Any]], list[list[Any]]]:
    """The rows of the queries and of the reports. Each begins with its week and its region."""
    ends, groups = epidemic.week_ends("2019-08-03", "2025-01-25"), list(query_groups().values())
    queries, reports = [], []
    for name, illness in _illness(ends, rng):
        values = searches.frequencies(ends, illness, rng, groups).tolist()
        queries += [[end, name, *row] for end, row in zip(ends, values, strict=True)]
        final = epidemic.reported(illness, rng, REGIONS[name][1])
        reported = ends[: -1 - LATE_WEEKS * (name == LATE_REGION)]
        reports += [[end, name, *rest] for end, *rest in reporting.reports(reported, final, rng)]
    return queries, reports


def _illness(ends: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    usual, weeks = epidemic.background(ends), np.arange(len(ends))
    waves = epidemic.waves(np.append(ends, ends[-8:] + (ends[8] - ends[0])), rng, 30)
    for name, (delay, _) in REGIONS.items():
        own = np.interp(weeks - delay, np.arange(len(waves)), waves)
        own *= np.where(ends > _LAST_SEASON, rng.uniform(*_LAST_SEVERITY), 1)
        yield (
            name,
            (usual + own)
            * np.exp(rng.normal(0, 0.2) + 0.07 * epidemic.drift(rng, ends.shape, 0.8)),
        )
