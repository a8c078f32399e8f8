"""Simulated search frequencies: flu, what merely looks like it, a media scare, and noise."""

import itertools
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sample_data.epidemic import drift, waves, yearly

SCARE = np.datetime64("2022-10-22")
TRAPS, PARTING = ("heating", "film"), np.datetime64("2022-09-03")
"""The groups that follow the rate by chance, and the day on which they stop."""
_OTHER_OUTBREAK = np.datetime64("2019-01-19")


def expand(pattern: str) -> list[str]:
    """Every text that a pattern such as '{dry|chesty} cough' stands for."""
    choices = [part.split("|") for part in re.split(r"[{}]", pattern)]
    return ["".join(parts) for parts in itertools.product(*choices)]


def query_groups() -> dict[str, str]:
    """Each query, in alphabetical order, and the group that drives it."""
    groups = tomllib.loads(Path(__file__).with_name("queries.toml").read_text("utf-8"))
    pairs = ((text, name) for name in groups for each in groups[name] for text in expand(each))
    return dict(sorted(pairs))


def national(ends: np.ndarray, illness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frequencies of all of `query_groups`. The trap has a generator of its own."""
    names, groups = np.array([*query_groups().items()]).T
    is_trap, values = np.isin(groups, TRAPS), np.zeros((len(ends), len(names)))
    for part, generator in ((~is_trap, rng), (is_trap, np.random.default_rng(0))):
        values[:, part] = frequencies(ends, illness, generator, groups[part].tolist())
    # News names the disease, so in a scare people search for its name and not for its signs.
    named = ["flu" in name.split() or "influenza" in name for name in names]
    return np.rint(values * (1 + 2 * np.outer(_burst(ends, SCARE, 3), named))).astype(int)


def frequencies(
    ends: np.ndarray, illness: np.ndarray, rng: np.random.Generator, groups: Sequence[str] = ()
) -> np.ndarray:
    """(weeks, queries): whole numbers of searches per ten million.

    `groups` has each query's. By default they are those of `query_groups`.
    """
    groups = groups or list(query_groups().values())
    drivers = _drivers(ends, illness, rng)
    shape, weeks = (len(ends), len(groups)), np.arange(len(ends))
    trends = np.outer(np.linspace(-1, 1, len(ends)), rng.normal(0, 0.12, len(groups)))
    level = np.exp(trends + 0.08 * drift(rng, shape, 0.97) + 0.08 * drift(rng, shape, 0.4))
    for column, group in enumerate(groups):
        lift = 1 + rng.uniform(0, 0.15) * yearly(ends, rng.uniform(0, 365), 60)
        for driver, strength in drivers.get(group, []):
            early = np.interp(weeks + rng.normal(0.2, 0.6), weeks, driver)
            lift += strength * rng.lognormal(0, 0.6) * early ** rng.uniform(0.8, 1.1)
        if group == "fads":
            # Some crazes happen to fall in a flu season, which is all that correlation can see.
            for start in rng.choice(ends, 2):
                lift += rng.lognormal(2, 0.7) * _burst(ends, start, rng.uniform(2, 7))
        level[:, column] *= lift
    return rng.poisson(level * rng.lognormal(3.6, 0.9, len(groups)))


def _drivers(
    ends: np.ndarray, illness: np.ndarray, rng: np.random.Generator
) -> dict[str, list[tuple[np.ndarray, float]]]:
    """What lifts each group of queries, and by how much at its usual peak."""
    # People search more or less for the same illness as the years go by, and all queries share it.
    attention = 0.13 * drift(rng, ends.shape, 0.95) + 0.07 * drift(rng, ends.shape, 0.3)
    flu = illness / 35 * np.exp(attention)
    scare = _burst(ends, SCARE, 2.5)
    cold_weather = yearly(ends, 15, 50) * np.exp(0.3 * drift(rng, ends.shape, 0.7))
    colds = yearly(ends, 350, 70) * np.exp(0.15 * drift(rng, ends.shape, 0.8))
    usual, parted = yearly(ends, 28, 30), ends >= PARTING
    return {
        "heating": [(np.where(parted, 2 * yearly(ends, 10, 90), usual), 6)],
        "film": [(np.where(parted, 2 * yearly(ends, 45, 55), (flu + usual) / 2), 4)],
        "flu": [(flu, 2.5), (colds, 0.4), (scare, 0.6)],
        "flu_news": [(flu**2, 1), (scare, 25)],
        "other_outbreak": [(_burst(ends, _OTHER_OUTBREAK, 5), 15), (scare, 0.5)],
        "vaccine": [(yearly(ends, 285, 22), 6), (flu, 0.7), (scare, 3)],
        "colds": [(colds, 0.8), (flu, 0.5)],
        "stomach": [(waves(ends, rng, 1), 1)],
        "hay_fever": [(yearly(ends, 165, 30), 6)],
        "winter": [(cold_weather, 2)],
        "december": [(yearly(ends, 350, 16), 15)],
        "new_year": [(yearly(ends, 22, 20), 1.5)],
        "summer": [(yearly(ends, 195, 45), 2)],
    }


def _burst(ends: np.ndarray, start: np.datetime64, fading_weeks: float) -> np.ndarray:
    weeks = (ends - start).astype(float) / 7
    return (weeks >= 0) * np.exp(-np.abs(weeks) / fading_weeks)
