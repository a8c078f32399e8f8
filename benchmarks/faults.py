"""Both errors of the rule for odd queries: the faults that get through, and the clean data touched.

Faults are planted in real queries, at random weeks of the test seasons.

Usage: python -m benchmarks.faults
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import Settings, data_sets
from benchmarks.measuring import reference_data
from core import Engine, Study
from core.selectors.guard import EVERY_QUERY

SETS = ["Searches 2015-19", "Trends 2010-15", "9 other states 2012-17", "Dengue 2022-25"]
PLANTINGS = 12
# The factor, the weeks that it lasts, and whether it hits every query or only the weightiest.
FAULTS = {
    "Every query times 1.5, for good": (1.5, 26, True),
    "Every query halved, for good": (0.5, 26, True),
    "Every query doubled for a week": (2.0, 1, True),
    "Every query zero for a week": (0.0, 1, True),
    "One query times 20 for a week": (20.0, 1, False),
    "One query times 20 for a month": (20.0, 4, False),
    "One query zero for a month": (0.0, 4, False),
}


def planted(engine: Engine, settings: Settings, count: int, folder: Path) -> Iterator[Settings]:
    """The errors in the weeks of each fault, with it and without, and how often intervals held."""
    study = Study().changed(**settings)
    clean = engine.experiment(study)
    data, before = clean.dataset, engine.backtest(clean)
    starts = np.random.default_rng(0).choice(clean.schedule.scored[:-27], count, replace=False)
    selection = next(iter(before.selections.values()))
    weightiest = selection.columns[selection.weights.argmax()]
    for name, (factor, weeks, hits_all) in FAULTS.items():
        for start in starts:
            rows, values = slice(start, start + weeks), np.array(data.values)
            values[rows, slice(None) if hits_all else weightiest] *= factor
            path = Path(tempfile.mkdtemp(dir=folder)) / "queries.csv"
            table = pd.DataFrame(values, data.ends, list(data.names))[: rows.stop + 1]
            table.rename_axis("week ending").to_csv(path)
            after = engine.backtest(engine.experiment(study.changed(queries=path)))
            truth = data.truth[rows]
            yield {
                "Fault": name,
                "Clean": np.nanmean(np.abs(before.estimate[rows] - truth)),
                "Planted": np.nanmean(np.abs(after.estimate[rows] - truth)),
                "Held": np.mean((after.lower[rows] <= truth) & (truth <= after.upper[rows])),
            }


def touched(engine: Engine, settings: Settings) -> dict[str, float]:
    """The shares of clean test periods with a leap, and of their values that are held back."""
    experiment = engine.experiment(Study().changed(**settings))
    actions, periods = engine.backtest(experiment).guard_actions, len(experiment.schedule.scored)
    leaps = sum(action.column == EVERY_QUERY for action in actions)
    spikes = (len(actions) - leaps) / len(experiment.columns(-1))
    return {"Weeks with a leap": leaps / periods, "Values held back": spikes / periods}


def main() -> None:
    engine = Engine()
    with tempfile.TemporaryDirectory() as scratch:
        sets = data_sets(reference_data(), Path(scratch))
        for name in SETS:
            series = list(sets[name])
            chosen = series[::4]
            table = pd.DataFrame(
                row
                for each in chosen
                for row in planted(engine, each, PLANTINGS // len(chosen), Path(scratch))
            )
            means = table.groupby("Fault", sort=False).mean()
            print(f"\n{name}\n{means.assign(Ratio=means['Planted'] / means['Clean']).round(2)}")
            clean = pd.DataFrame(touched(engine, each) for each in series).mean()
            print(*(f"{label}: {share:.2%}" for label, share in clean.items()), sep="\n")


if __name__ == "__main__":
    main()
