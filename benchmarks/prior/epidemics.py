"""Simulated surveillance data, of many kinds, for the built-in prior to learn from.

Arrays are (weeks, regions). Each panel draws its own disease and its own way of reporting it.
"""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

WEEKS_PER_YEAR = 365.25 / 7


def simulated(random: Generator, weeks: int, regions: int) -> np.ndarray:
    """Reported figures, as counts or as rates."""
    epidemic = (_waves if random.random() < 0.7 else _sirs)(random, weeks, regions)
    epidemic /= np.quantile(epidemic, 0.95, axis=0) + 1e-9
    background = log_uniform(random, 0.004, 0.5) * random.lognormal(0, 0.3, regions)
    winter = epidemic.mean(axis=1, keepdims=True) ** 0.25
    rate = epidemic + background * (1 + random.uniform(0, 2) * winter)
    for columns in (1, regions):
        for memory, most in [(random.uniform(1, 5), 0.15), (random.uniform(10, 80), 0.35)]:
            size = log_uniform(random, most / 12, most)
            rate *= np.exp(size * _drift(random, weeks, columns, memory))
    return _reported(random, rate)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _drift(random: Generator, weeks: int, columns: int, memory: float) -> np.ndarray:
    """Smooth noise of unit variance: white noise through two autoregressive filters."""
    noise = random.normal(size=(weeks + 200, columns))
    for kept in (np.exp(-1 / memory), random.uniform(0, 0.7)):
        noise = lfilter([1], [1, -kept], noise, axis=0)
    return noise[200:] / noise.std()


def _waves(random: Generator, weeks: int, regions: int) -> np.ndarray:
    """Waves that grow and fade exponentially: once a year, twice a year, or at no set time."""
    kind = random.choice(["yearly", "twice", "irregular"], p=[0.5, 0.33, 0.17])
    spacing = {"yearly": WEEKS_PER_YEAR, "twice": WEEKS_PER_YEAR / 2}.get(kind)
    jitter = random.uniform(0.5, 6)
    if spacing is None:
        spacing = random.uniform(18, 70)
        jitter = spacing / 4
    middles = np.arange(-random.uniform(1, 2) * spacing, weeks + spacing, spacing)
    heights = random.lognormal(0, random.uniform(0.1, 0.8), len(middles))
    heights *= np.exp(random.normal(0, 0.2) * middles / WEEKS_PER_YEAR)
    if kind == "twice":
        middles[::2] += random.normal(0, 3)
        heights[::2] *= random.lognormal(0, 0.5)
    middles += random.normal(0, jitter, len(middles))
    # A second strain may follow, as influenza B follows A.
    follows = random.random(len(middles)) < random.uniform(-0.3, 0.8)
    middles = np.append(middles, middles[follows] + random.uniform(4, 13, follows.sum()))
    heights = np.append(heights, heights[follows] * random.lognormal(-0.7, 0.6, follows.sum()))

    shape = len(middles), 1, regions
    delays = random.normal(0, random.uniform(0, 3), regions)
    delays = delays + random.normal(0, random.uniform(0.3, 2.5), shape)
    since = np.arange(weeks)[:, None] - middles[:, None, None] - delays
    rise = log_uniform(random, 0.11, 0.55) * random.lognormal(0, 0.2, (len(middles), 1, 1))
    rise = rise * random.lognormal(0, 0.12, shape)
    fall = rise * random.lognormal(-0.3, 0.25) * random.lognormal(0, 0.15, shape)
    sharpness = log_uniform(random, 0.5, 2.5)
    logs = -np.logaddexp(-sharpness * rise * since, sharpness * fall * since) / sharpness
    sizes = heights[:, None, None] * random.lognormal(0, random.uniform(0.1, 0.4), shape)
    return (sizes * np.exp(logs)).sum(axis=0)


def _sirs(random: Generator, weeks: int, regions: int) -> np.ndarray:
    """Incidence in a seasonally forced SIRS model of linked regions, with immune escape."""
    burn_in = 100
    total = weeks + burn_in
    angle = 2 * np.pi * (np.arange(total)[:, None] / WEEKS_PER_YEAR + random.random())
    angle = angle + random.normal(0, random.uniform(0, 0.4), regions)
    forcing = random.uniform(0.03, 0.3) * np.cos(angle)
    forcing += random.uniform(0, 0.1) * np.cos(2 * angle + random.uniform(0, 2 * np.pi))
    for columns in (1, regions):
        forcing += random.uniform(0.01, 0.06) * _drift(
            random, total, columns, random.uniform(2, 20)
        )
    reproduction = random.uniform(1.3, 2.5) * np.exp(forcing)
    generations, immunity = random.uniform(0.6, 1.8), log_uniform(random, 25, 250)
    escapes = (random.random(total) < 1 / 40) * random.uniform(0, 0.2, total)
    mixing = log_uniform(random, 0.003, 0.1)

    susceptible, infected = 1 / reproduction.mean(axis=0), np.full(regions, 1e-3)
    incidence = np.empty((total, regions))
    for week in range(total):
        infected += mixing * (infected.mean() - infected) + 1e-5
        growth = (reproduction[week] * susceptible) ** generations
        incidence[week] = infected = susceptible * -np.expm1(-infected * growth / susceptible)
        susceptible = susceptible - infected
        susceptible += (1 - susceptible) * (1 / immunity + escapes[week])
    return incidence[burn_in:]


def _reported(random: Generator, rate: np.ndarray) -> np.ndarray:
    """With holidays, changes of coverage, errors, and the noise of counting."""
    weeks, regions = rate.shape
    week_of_year = (np.arange(weeks) % WEEKS_PER_YEAR).astype(int)[:, None]
    holidays = random.normal(0, random.uniform(0, 0.2), 53) * (random.random(53) < 0.06)
    shifts = random.normal(0, 0.4, rate.shape) * (random.random(rate.shape) < 0.003)
    errors = random.normal(0, 0.7, rate.shape)
    errors *= random.random(rate.shape) < log_uniform(random, 0.0005, 0.02)
    sizes = log_uniform(random, 0.01, 0.2) * random.lognormal(0, 0.4, regions)
    noise = sizes * random.standard_t(6, rate.shape)
    noise += log_uniform(random, 0.004, 0.05) * random.normal(size=(weeks, 1))
    logs = holidays[week_of_year] + shifts.cumsum(axis=0) + errors + noise
    return counted(random, rate * np.exp(logs))


def counted(random: Generator, rate: np.ndarray) -> np.ndarray:
    """Poisson counts from a rate that peaks near 1, for regions of any size. Some become rates."""
    sizes = log_uniform(random, 8, 20_000) * random.lognormal(0, 1, rate.shape[1])
    counts = random.poisson(np.minimum(rate * sizes, 1e12)).astype(float)
    return counts if random.random() < 0.6 else counts / sizes
