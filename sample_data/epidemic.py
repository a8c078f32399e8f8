"""Simulated weekly rates of influenza-like illness, for a country and for its regions."""

import datetime as dt

import numpy as np

from core.data.table import DAY

REGIONS = (
    *("Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Holly", "Juniper"),
    *("Larch", "Maple", "Oak", "Pine", "Rowan", "Spruce", "Willow", "Yew"),
)
TREATED = ("Alder", "Birch")
CAMPAIGN = (dt.date(2023, 11, 1), dt.date(2024, 4, 30))
PLANTED_EFFECT = -0.3
YEAR = 365.25


def week_ends(first: str, last: str) -> np.ndarray:
    """Saturdays from `first`, which is one, to `last`."""
    return np.arange(np.datetime64(first), np.datetime64(last) + DAY, 7 * DAY)


def drift(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """Noise of unit variance that keeps `memory` of itself from each week to the next."""
    noise = rng.standard_normal(shape)
    for week in range(1, len(noise)):
        noise[week] = memory * noise[week - 1] + np.sqrt(1 - memory**2) * noise[week]
    return noise


def yearly(ends: np.ndarray, peak_day: float, width_days: float) -> np.ndarray:
    """A bump of height 1 around the same day of each year."""
    away = (ends.astype(float) - peak_day + YEAR / 2) % YEAR - YEAR / 2
    return np.exp(-0.5 * (away / width_days) ** 2)


def waves(ends: np.ndarray, rng: np.random.Generator, height: float) -> np.ndarray:
    """An epidemic each winter, of its own size and timing, that rises faster than it falls."""
    total = np.zeros(len(ends))
    for year in range(ends[0].item().year, ends[-1].item().year + 2):
        peak = np.datetime64(f"{year}-01-25").astype(float) + rng.normal(0, 20)
        away = (ends.astype(float) - peak) / rng.uniform(16, 26)
        total += rng.lognormal(0, 0.45) * np.exp(-0.5 * np.where(away < 0, away, away / 1.4) ** 2)
    return height * total


def background(ends: np.ndarray) -> np.ndarray:
    """The illness of a year with no epidemic."""
    return 1.8 + 6 * yearly(ends, 15, 65)


def illness(ends: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cases per 100,000 people."""
    return background(ends) + waves(ends, rng, 30)


def regional_illness(ends: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(weeks, regions). The treated regions lose `PLANTED_EFFECT` of theirs in the campaign."""
    national, weeks = illness(ends, rng), np.arange(len(ends))
    shifted = [np.interp(weeks + rng.normal(0, 0.5), weeks, national) for _ in REGIONS]
    local = rng.normal(0, 0.2, len(REGIONS)) + 0.07 * drift(rng, (len(ends), len(REGIONS)), 0.8)
    during = (ends >= np.datetime64(CAMPAIGN[0])) & (ends <= np.datetime64(CAMPAIGN[1]))
    effect = 1 + PLANTED_EFFECT * np.outer(during, np.isin(REGIONS, TREATED))
    return np.column_stack(shifted) * np.exp(local) * effect


def reported(rates: np.ndarray, rng: np.random.Generator, population: int) -> np.ndarray:
    """The rates as doctors who cover `population` people would report them."""
    return (rng.poisson(rates * population / 1e5) * 1e5 / population).round(2)
