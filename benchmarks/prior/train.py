"""Rebuild the outlook's built-in prior, core/outlook/prior.npz.

Usage: python -m benchmarks.prior.train

It learns from simulated epidemics, and from the US CDC's flu-like illness in the reference data:
the ten HHS regions from October 2002 to September 2010, and the states from then to February 2020.
No season of any forecast hub that the manual scores is among them.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.measuring import reference_data
from benchmarks.prior.epidemics import WEEKS_PER_YEAR, counted, log_uniform, simulated
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER
from core.outlook.corrections import MOST_EXAMPLES
from core.outlook.observations import Observations, interpolated
from core.outlook.predictors import Predictors
from core.outlook.prior import OUTPUT_UNIT, WEIGHTS, Prior, ordered
from core.outlook.sources import SeasonSource
from core.support.threads import one_thread

PANELS, TASKS_PER_PANEL = 6000, 200
REAL_SHARE, MONTHLY_SHARE, SHORT_SHARE = 0.25, 0.1, 0.25
HIDDEN, EPOCHS, BATCH = (128, 128), 5, 512
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.3


def flu_like_illness(data: Path) -> list[Observations]:
    """The states, and the HHS regions before them."""
    states = pd.read_csv(data / "panels/state-ili.csv.gz", parse_dates=["week_start"])
    states["week_end"] = states["week_start"] + pd.Timedelta(days=6)
    states = states.pivot(index="week_end", columns="region", values="unweighted_ili")
    reports = pd.read_parquet(data / "us-recent/ili-reports.parquet").astype({"week_end": "M8[s]"})
    final = reports[reports["region"] != "nat"].sort_values("as_of").groupby(["week_end", "region"])
    tables = states.loc[:"2020-02-22"], final["wili"].last().unstack().loc["2002-10":"2010-09"]
    whole = [table.loc[:, (table > 0).mean() > 0.9].asfreq("7D") for table in tables]
    return [Observations(t.index.to_numpy("M8[D]"), "weekly", t.to_numpy()) for t in whole]


def varied(random: Generator, real: Observations, regions: int) -> np.ndarray:
    """Some regions' figures, made more or less like confirmed cases, which have no background."""
    values = interpolated(real.target)
    values /= values.mean(axis=0)
    # Means of several places stand for larger regions, which have less noise.
    members = random.integers(values.shape[1], size=(regions, random.choice([1, 1, 2, 4, 12])))
    values = values[:, members].mean(axis=2)
    trough = pd.DataFrame(values).rolling(53, min_periods=1, center=True).quantile(0.1).to_numpy()
    values = np.maximum(values - random.uniform(0, 0.9) * trough, 0.1 * values)
    values **= random.uniform(0.9, 1.7)
    return counted(random, 3 * values / np.quantile(values, 0.95, axis=0))


def panels(random: Generator, real: list[Observations]) -> Iterator[Predictors]:
    """Simulated and real, short and long, weekly and monthly. Some are not reported all year."""
    for _ in range(PANELS):
        regions = int(random.choice([1, 1, 3, 8, 16, 30]))
        is_monthly = random.random() < MONTHLY_SHARE
        weeks = round(log_uniform(random, 70, 400))
        if random.random() < SHORT_SHARE:
            weeks = round(log_uniform(random, 8, 60))
        weeks *= 2 if is_monthly else 1
        if random.random() < REAL_SHARE:
            source = real[int(random.random() < 0.3)]
            values, years = varied(random, source, regions), source.years
        else:
            values = simulated(random, max(weeks, 110), regions)
            years = np.arange(len(values)) / WEEKS_PER_YEAR
        if regions > 3 and random.random() < 0.5:
            values[:, 0] = values[:, 1:].sum(axis=1)
        first = random.integers(max(len(values) - weeks, 0) + 1)
        values, years = values[first : first + weeks], years[first : first + weeks]
        if is_monthly:
            months = pd.DataFrame(values).groupby(np.floor(years * 12)).mean()
            values, years = months.to_numpy(copy=True), (months.index.to_numpy() + 0.5) / 12
        if random.random() < 0.1:
            values[(years + random.random()) % 1 < random.uniform(0.05, 0.4)] = np.nan
        yield Predictors.of(values, years, 12 if is_monthly else WEEKS_PER_YEAR)


def examples(random: Generator, real: list[Observations]) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs, and the change that followed each row of them."""
    inputs, changes = [], []
    for predictors in panels(random, real):
        year = int(predictors.per_year)
        further = np.exp(random.uniform(np.log(min(5, year / 4)), np.log(year + 1), 3))
        steps = np.append([1, 2, 3, 4], further.astype(int))
        tasks, _ = predictors.sample(steps, TASKS_PER_PANEL, random)
        parts = predictors.distances(tasks), predictors.circumstances(tasks)
        inputs.append(np.hstack(parts, dtype="f4"))
        changes.append(predictors.changes(tasks))
    return np.vstack(inputs), np.concatenate(changes, dtype="f4")


def gradients(prior: Prior, inputs: np.ndarray, changes: np.ndarray) -> list[np.ndarray]:
    """Of the pinball loss, summed over the levels and averaged over the rows, for each layer."""
    *activations, outputs = prior.activations(inputs)
    quantiles = ordered(outputs)
    is_above = quantiles > changes[:, None] / OUTPUT_UNIT
    # Each loss is relative to its interval, or noisy series would drown out the smooth ones.
    widths = quantiles[:, [UPPER]] - quantiles[:, [LOWER]]
    by_quantile = (is_above - LEVELS.astype(outputs.dtype)) / (len(changes) * widths)
    # A gap moves every quantile that lies beyond it from the median.
    up_to = by_quantile.cumsum(axis=1)
    beyond = np.where(LEVELS < 0.5, -up_to, up_to[:, -1:] - up_to + by_quantile)
    slope = beyond * np.exp(outputs)
    slope[:, MEDIAN] = up_to[:, -1]
    found = []
    for layer, activation in zip(prior.layers[::-1], activations[::-1], strict=True):
        found.append(np.vstack([activation.T @ slope, slope.sum(axis=0)]))
        slope = (slope @ layer[:-1].T) * (activation > 0)
    return found[::-1]


def trained(random: Generator, inputs: np.ndarray, changes: np.ndarray) -> Prior:
    """By AdamW, with a learning rate that falls linearly to zero."""
    sizes = inputs.shape[1], *HIDDEN, len(LEVELS)
    layers = [
        random.normal(0, rows**-0.5, (rows + 1, columns)).astype("f4")
        for rows, columns in pairwise(sizes)
    ]
    layers[-1] *= 0.1
    layers[-1][-1] = np.where(LEVELS == 0.5, 0, -1.5)
    centre, scale = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float)
    prior = Prior(centre.astype("f4"), scale.astype("f4"), layers, np.zeros(0))
    means, squares = ([np.zeros_like(each) for each in layers] for _ in range(2))
    updates = EPOCHS * len(changes) // BATCH
    for update in range(updates):
        batch = random.integers(len(changes), size=BATCH)
        rate = LEARNING_RATE * min(update / 200, 1 - update / updates)
        slopes = gradients(prior, inputs[batch], changes[batch])
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * layer)
    return prior


def with_flu(prior: Prior, states: Observations) -> Prior:
    """With the correction that the states' seasons teach, which knows the calendar of US flu."""
    source = SeasonSource.foreign(prior, states, np.zeros(0), 5 * MOST_EXAMPLES)
    return replace(prior, flu=source.coefficients[-1])


def main() -> None:
    random, real = np.random.default_rng(0), flu_like_illness(reference_data())
    with one_thread():
        with_flu(trained(random, *examples(random, real)), real[0]).write(WEIGHTS)


if __name__ == "__main__":
    main()
