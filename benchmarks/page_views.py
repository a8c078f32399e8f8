"""Simulated page views for a given disease rate, with the faults that real ones have.

A few pages follow the disease and the news about it. All share a drifting traffic, school holidays
and outages, and each has its own drift and spikes; some start late or are renamed.
"""

import numpy as np

PAGES = 700
DISEASE_PAGES, SYMPTOM_PAGES, WINTER_PAGES = 4, 36, 20


def page_views(ends: np.ndarray, rate: np.ndarray, seed: int) -> np.ndarray:
    """Weekly counts, as (weeks, PAGES)."""
    rng, weeks = np.random.default_rng(seed), len(ends)
    in_year = _in_year(ends)
    course = np.linspace(0, 1, weeks)
    growth = np.interp(course, [0, 0.15, 0.45, 0.75, 0.76, 1], [-0.9, -0.2, 0.25, -0.4, 0.25, 0.15])
    traffic = growth + _wander(rng, (weeks,), 0.8, 0.13)
    holidays = -0.35 * (np.abs(in_year - 0.5) > 0.475) - 0.25 * np.exp(-100 * (in_year - 0.6) ** 2)
    related = DISEASE_PAGES + SYMPTOM_PAGES
    wintry = rng.normal(0.02, 0.06, PAGES)
    wintry[DISEASE_PAGES:related] = rng.normal(0.25, 0.12, SYMPTOM_PAGES)
    wintry[related : related + WINTER_PAGES] = rng.normal(0.5, 0.2, WINTER_PAGES)
    views = np.exp(
        rng.normal(5, 1.8, PAGES)
        + np.outer(traffic, rng.normal(1, 0.3, PAGES))
        + np.outer(holidays, rng.normal(1, 0.5, PAGES))
        + np.outer(np.cos(2 * np.pi * (in_year - 0.08)), wintry)
        + rng.normal(0, 0.022, (weeks, PAGES)).cumsum(axis=0)
        + _wander(rng, (weeks, PAGES), 0.5, 0.13)
    )
    interest = rate / rate.mean() * np.exp(_wander(rng, (weeks,), 0.93, 0.3))
    news = sum(_burst(rng, weeks) for _ in range(8))
    for page in range(related):
        strength = rng.lognormal(0, 0.5) if page < DISEASE_PAGES else rng.lognormal(-2.6, 0.8)
        views[:, page] *= 1 + strength * (interest ** rng.uniform(0.7, 1.1) + rng.random() * news)
    for page in range(PAGES):
        views[:, page] *= 1 + sum(_burst(rng, weeks) for _ in range(rng.poisson(3)))
        if page >= DISEASE_PAGES and rng.random() < 0.3:
            views[: rng.integers(weeks), page] = 0
        if page >= DISEASE_PAGES and rng.random() < 0.1:
            views[rng.integers(weeks) :, page] *= rng.choice([0.05, 0.3, 3])
    outages = rng.choice(weeks, weeks // 70)
    views[outages] *= rng.choice([0, 0.15, 0.4, 0.6], (len(outages), 1))
    return rng.poisson(views).astype(float)


def winters_only(ends: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The rate as it is reported from mid-October to mid-April."""
    in_year = _in_year(ends)
    return np.where((in_year > 0.79) | (in_year < 0.29), rate, np.nan)


def _in_year(ends: np.ndarray) -> np.ndarray:
    return (ends - ends.astype("datetime64[Y]")).astype(int) / 365


def _wander(
    rng: np.random.Generator, shape: tuple[int, ...], memory: float, spread: float
) -> np.ndarray:
    values = rng.normal(0, spread, shape)
    for week in range(1, len(values)):
        values[week] = memory * values[week - 1] + np.sqrt(1 - memory**2) * values[week]
    return values


def _burst(rng: np.random.Generator, weeks: int) -> np.ndarray:
    since = np.arange(weeks) - rng.integers(weeks)
    return rng.lognormal(0.5, 1.5) * (since >= 0) * np.exp(-np.abs(since) / rng.uniform(0.3, 2))
