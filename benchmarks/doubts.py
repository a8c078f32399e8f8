"""Both errors of the check on official figures: surges that it hides, and faults that it misses.

Usage: python -m benchmarks.doubts [surges] [faults] [clean]

Each trial cuts a real series at one week and runs the whole nowcast on it. Series with queries have
them for one week more. The others are judged by their outlook's first week.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from benchmarks.public_data import STATES
from core import Engine, Study
from core.backtest.regional import Regional
from core.data.table import DAY, Dataset
from core.export.bulletin import bulletin_of
from core.nowcast import Nowcast, nowcast
from core.panel.archive import Archive
from core.panel.doubts import Doubt
from core.regressors.filling import are_counts
from core.study.timing import TimingSettings

FAULTS = {"tenfold": 10, "zero": 0, "halved": 0.5}
LEAST_HISTORY = 60
MOST_SURGES, PLANTED_WEEKS, CLEAN_WEEKS = 120, 100, 1000
"""For each set, drawn at random."""
IN_SEASON = 0.7
"""A week is in season if it is above this share of the weeks before it."""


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

    def doubt(self, factor: float = 1) -> Doubt | None:
        """Any doubt is named in the headline."""
        return Archive(self.dataset(factor), TimingSettings()).doubt

    def nowcast(self, factor: float = 1, horizon: int = 0) -> Nowcast:
        dataset = self.dataset(factor)
        table = pd.DataFrame(dataset.values, pd.Index(dataset.ends, name="week ending"))
        study = Study().changed(
            queries=table.set_axis(list(dataset.names), axis=1) if dataset.names else (),
            truth=pd.Series(dataset.truth, table.index, name="figure").dropna(),
            horizon=horizon,
            positive="flu, fever, dengue",
        )
        return nowcast(Engine(), study, today=dataset.ends[-1].item())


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
        "symptoms +": read(
            "mixed/symptoms-truth.csv",
            queries=data / "mixed/symptoms-queries.csv.gz",
            regions="all",
        ),
        "England ILI": read("england/England_ILIrates.csv"),
    }


def simulated_surges() -> list[Dataset]:
    """Steady counts that leap and stay high, with no queries and with ones that do not notice."""
    rng, found = np.random.default_rng(0), []
    ends = np.datetime64("2020-01-04") + 7 * DAY * np.arange(170)
    for level, factor, names in product([3, 20, 300], [4, 6, 10], [(), ("flu", "fever")] * 2):
        means = np.where(np.arange(len(ends)) < 160, level, factor * level + 10.0)
        means[161:] *= 1.1
        values = rng.lognormal(3, 0.1, (len(ends), len(names)))
        found.append(Dataset.of_arrays(ends, "weekly", names, values, rng.poisson(means) * 1.0))
    return found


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

    def claims(week: Week, factor: float = 1) -> tuple[object, object]:
        found = week.nowcast(factor)
        today = found.result.dataset.ends[-1].item()
        (region,) = bulletin_of(Regional({"": found}, {}, ()), today=today).regions
        return region.level, region.direction

    def is_in_season(truth: np.ndarray, row: int) -> bool:
        return bool(truth[row] > np.nanquantile(truth[:row], IN_SEASON))

    for week in drawn(sets, PLANTED_WEEKS, is_in_season):
        yield {
            name: not week.doubt(factor) and claims(week, factor) != claims(week)
            for name, factor in FAULTS.items()
        } | {"hedged with no fault": bool(week.doubt())}


def clean(sets: list[Dataset]) -> Iterator[dict[str, bool]]:
    for week in drawn(sets, CLEAN_WEEKS, lambda truth, row: True):
        doubt = week.doubt()
        yield {"hedged": bool(doubt), "left out": bool(doubt and not doubt.is_believed)}


def main() -> None:
    series = real_series(reference_data())
    for part in surges, faults, clean:
        if sys.argv[1:] and part.__name__ not in sys.argv:
            continue
        sets = series | {"simulated": simulated_surges()} if part is surges else series
        trials = pd.concat({name: pd.DataFrame(part(each)) for name, each in sets.items()})
        by_set = trials.astype(float).groupby(level=0, sort=False)
        table = (100 * by_set.mean()).assign(weeks=by_set.size())
        table.loc["all"] = [*(100 * trials.mean()), len(trials)]
        print(f"{part.__name__}, in % of weeks\n{table.astype(float).round(1)}\n", flush=True)


if __name__ == "__main__":
    main()
