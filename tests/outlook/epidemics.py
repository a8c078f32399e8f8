"""Simulated weekly, daily or monthly counts with one epidemic a year, and a study of them."""

import csv
import datetime as dt

import numpy as np

from core.data.dates.periods import period_ends
from core.data.table import PERIODS_PER_YEAR
from core.outlook.observations import Observations
from core.study.settings import Study

LAST = dt.date(2024, 1, 6)


def epidemics(periods, regions=1, frequency="weekly", peak=0.08, size=400, seed=0):
    """The peaks come about `peak` years after the last period, and whole years from then."""
    rng = np.random.default_rng(seed)
    years = np.arange(1 - periods, 1)[:, None] / PERIODS_PER_YEAR[frequency]
    rate = np.full((periods, regions), 0.03)
    for year in range(int(years[0, 0]) - 1, 2):
        middle = year + peak + rng.normal(0, 0.03) + rng.normal(0, 0.01, regions)
        rate += rng.lognormal(0, 0.25) * np.exp(-0.5 * ((years - middle) / 0.09) ** 2)
    return rng.poisson(size * rate * rng.lognormal(0, 0.04, rate.shape)).astype(float)


def observed(values, frequency="weekly", **signals):
    ends = period_ends(np.arange(1 - len(values), 1), np.datetime64(LAST), frequency)
    return Observations(ends, frequency, values, signals)


def written(folder, values, frequency="weekly", last=LAST, names=None, file="cases.csv"):
    ends = period_ends(np.arange(1 - len(values), 1), np.datetime64(last), frequency)
    names = names or [f"Area {number}" for number in range(values.shape[1])]
    with (folder / file).open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["week ending" if frequency == "weekly" else "date", "location", "value"])
        for name, series in zip(names, values.T, strict=True):
            known = np.isfinite(series)
            writer.writerows(zip(ends[known], [name] * known.sum(), series[known], strict=True))
    return Study(truth=folder / file, regions="all")
