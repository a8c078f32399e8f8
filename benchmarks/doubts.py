"""Both errors of the check on official figures: surges that it hides, and faults that it misses.

Usage: python -m benchmarks.doubts [surges] [faults] [clean]

Each trial cuts a real series at one week and runs the whole nowcast on it. Series with queries have
them for one week more. The others are judged by their outlook's first week.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from benchmarks.public_data import STATES
from core import Engine, Study
from core.backtest.known import Archive
from core.data.table import Dataset
from core.export.bulletin.standing import Standing
from core.nowcast import Nowcast, nowcast
from core.regressors.filling import are_counts
from core.study.timing import TimingSettings
from core.support.progress import SILENT, Monitor

FAULTS = {"tenfold": 10, "zero": 0, "halved": 0.5}
LEAST_HISTORY = 60
MOST_SURGES, PLANTED_WEEKS, CLEAN_WEEKS = 40, 30, 1000
"""For each set, drawn at random."""
IN_SEASON = 0.7
"""A week is in season if it is above this share of the weeks before it."""


class Given(Engine):
    """Runs on a dataset that is in memory."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(processes=False)
        self._given = dataset

    def dataset(self, study: Study, monitor: Monitor = SILENT) -> Dataset:
        return self._given


@dataclass(frozen=True)
class Week:
    series: Dataset
    row: int

    @property
    def figure(self) -> float:
        return float(self.series.truth[self.row])

    def dataset(self, factor: float = 1) -> Dataset:
        """With this week's figure as the newest, times `factor`."""
        series, stop = self.series, self.row + 1 + bool(self.series.names)
        truth = np.append(series.truth[: self.row], [self.figure * factor, np.nan])[:stop]
        truth = truth.round() if are_counts(series.truth) else truth
        values = np.asfortranarray(series.values[:stop, :])
        return Dataset.of_arrays(series.ends[:stop], "weekly", series.names, values, truth)

    def nowcast(self, factor: float = 1, horizon: int = 0) -> Nowcast:
        dataset = self.dataset(factor)
        study = Study().changed(horizon=horizon, positive="flu, fever, dengue")
        return nowcast(Given(dataset), study, today=dataset.ends[-1].item())


def real_series(data: Path) -> dict[str, list[Dataset]]:
    """Final figures. The sets whose names end in a plus have queries."""

    def read(truth: str, **settings: object) -> list[Dataset]:
        study = Study().changed(truth=data / truth, **settings)
        return list(Engine().regions(study).datasets.values())

    states = [data / f"us-states/{name}.csv.gz" for name in STATES]
    return {
        "US ILI +": read("us-recent/ili.csv", queries=data / "us-recent/queries.csv.gz"),
        "state ILI +": read("us-states/ili.csv", queries=states, regions=STATES),
        "dengue +": read(
            "dengue/cases.parquet", queries=data / "dengue/searches.parquet", regions="all"
        ),
        "dengue": read("dengue/cases.parquet", regions="all"),
        "flu admissions": read("flusight/admissions.parquet", regions="all"),
        "COVID-19 admissions": read("hubs/covid-admissions.parquet", regions="all"),
    }


def drawn(
    sets: list[Dataset], count: int, wanted: Callable[[np.ndarray, int], bool]
) -> Iterator[Week]:
    """Weeks at random among those wanted, leaving out the newest, which may be incomplete."""
    weeks = [
        Week(series, row)
        for series in sets
        for row in np.flatnonzero(np.isfinite(series.truth))[LEAST_HISTORY:-8].tolist()
        if wanted(series.truth, row)
    ]
    return (weeks[at] for at in np.random.default_rng(0).permutation(len(weeks))[:count])


def is_lasting_surge(truth: np.ndarray, row: int) -> bool:
    is_surge = truth[row] >= 3 * truth[row - 4 : row].mean() + 10
    return bool(is_surge and truth[row + 1] >= 0.9 * truth[row])


def surges(sets: list[Dataset]) -> Iterator[dict[str, bool]]:
    def is_hidden(surge: Week, newest: Week) -> bool:
        following = newest.nowcast(horizon=int(not surge.series.names)).periods[-1]
        return following.estimate < surge.figure / 2 or following.upper < surge.figure

    for week in drawn(sets, MOST_SURGES, is_lasting_surge):
        later = replace(week, row=week.row + 1)
        yield {"hidden": is_hidden(week, week), "hidden a week later": is_hidden(week, later)}


def faults(sets: list[Dataset]) -> Iterator[dict[str, bool]]:
    """Whether each fault changes the level or the direction, with no hedge in the headline."""

    def claims(found: Nowcast) -> tuple[object, object]:
        today = found.result.dataset.ends[-1].item()
        standing = Standing("", found, today, today)
        return standing.level, standing.direction

    def misleads(week: Week, factor: float) -> bool:
        # A hedged headline passes whatever it says, so it needs no fit.
        if Archive(week.dataset(factor), TimingSettings()).doubt:
            return False
        return claims(week.nowcast(factor)) != claims(week.nowcast())

    def is_in_season(truth: np.ndarray, row: int) -> bool:
        return bool(truth[row] > np.nanquantile(truth[:row], IN_SEASON))

    for week in drawn(sets, PLANTED_WEEKS, is_in_season):
        yield {name: misleads(week, factor) for name, factor in FAULTS.items()}


def clean(sets: list[Dataset]) -> Iterator[dict[str, bool]]:
    for week in drawn(sets, CLEAN_WEEKS, lambda truth, row: True):
        doubt = Archive(week.dataset(), TimingSettings()).doubt
        yield {"hedged": bool(doubt), "left out": bool(doubt and not doubt.is_believed)}


def main() -> None:
    series = real_series(reference_data())
    for part in surges, faults, clean:
        if sys.argv[1:] and part.__name__ not in sys.argv:
            continue
        trials = pd.concat({name: pd.DataFrame(part(sets)) for name, sets in series.items()})
        by_set = trials.astype(float).groupby(level=0, sort=False)
        table = (100 * by_set.mean()).assign(weeks=by_set.size())
        table.loc["all"] = [*(100 * trials.mean()), len(trials)]
        print(f"{part.__name__}, in % of weeks\n{table.astype(float).round(1)}\n", flush=True)


if __name__ == "__main__":
    main()
