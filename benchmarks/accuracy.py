"""Any model's error and coverage on every real data set and era, with and without the concept.

Usage: python -m benchmarks.accuracy [MODEL...] [--sets WORD...]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from benchmarks.page_views import PAGES, page_views, winters_only
from core import Engine, Study
from core.regressors import MODELS
from core.study.settings import DEFAULT_MODEL

SIMULATIONS = 8
PANDEMIC = {"test_from": "2009-03-29", "test_to": "2010-07-31", "season_start": "03-28"}
NO_CONCEPT = {"min_z": "off"}

Settings = dict[str, Any]


def data_sets(data: Path, scratch: Path) -> dict[str, Iterator[Settings]]:
    """The settings of each series in each set. Files are made only when a set is run."""
    recent = {"queries": data / "us-recent/queries.csv.gz", "truth": data / "us-recent/ili.csv"}
    national = data / "us-national"
    correlate, correlate_2010, trends = (
        {"queries": national / name, "truth": national / "ILINet.csv"}
        for name in ("correlate-2009.csv", "correlate-2010.csv", "trends.csv")
    )
    singles = {
        "Searches, pandemic": recent | PANDEMIC,
        "Searches 2010-15": recent | _seasons(2010, 2015),
        "Searches 2015-19": recent | _seasons(2015, 2019),
        "Searches 2019-22": recent | _seasons(2019, 2022),
        "Searches 2022-25": recent | _seasons(2022, 2025),
        "Correlate, pandemic": correlate | PANDEMIC,
        "Correlate 2010-15": correlate | _seasons(2010, 2015),
        "Second Correlate 2010-15": correlate_2010 | _seasons(2010, 2015),
        "Trends, pandemic": trends | PANDEMIC,
        "Trends 2010-15": trends | _seasons(2010, 2016),
    }
    states = [
        {"queries": path, "truth": data / "us-states/ili.csv", "truth_column": path.name[:2]}
        | _seasons(2012, 2017)
        for path in sorted(data.glob("us-states/??.csv.gz"))
    ]
    views = (_simulated(data, scratch, seed) for seed in range(SIMULATIONS))
    return {name: iter([settings]) for name, settings in singles.items()} | {
        "10 states 2012-17": iter(states[::2]),
        "9 other states 2012-17": iter(states[1::2]),
        "Dengue 2022-25": (
            each | NO_CONCEPT | _seasons(2022, 2025) for each in _dengue(data, scratch)
        ),
        "Admissions 2023-25": (recent | each for each in _admissions(data, scratch)),
        "Simulated page views": (each | NO_CONCEPT | _seasons(2012, 2019) for each in views),
    }


def _seasons(first: int, stop: int) -> Settings:
    return {"test_from": f"{first}-08-01", "test_to": f"{stop}-07-31", "season_start": "08-01"}


def _dengue(data: Path, scratch: Path) -> Iterator[Settings]:
    """Each Brazilian state's last download of searches, and its final counts."""
    searches, cases = (
        pd.read_parquet(data / f"dengue/{name}.parquet").query("as_of == as_of.max()")
        for name in ("searches", "cases")
    )
    for state, rows in searches.groupby("state"):
        files = {name: scratch / f"{name}-{state!s}.csv" for name in ("queries", "truth")}
        rows.pivot(index="week_start", columns="query", values="value").to_csv(files["queries"])
        cases[cases["state"] == state].set_index("week_start")["cases"].to_csv(files["truth"])
        yield files


def _admissions(data: Path, scratch: Path) -> Iterator[Settings]:
    """The US's weekly hospital admissions with flu, as last reported."""
    table = pd.read_parquet(data / "flusight/admissions.parquet")
    rows = table.query("as_of == as_of.max() and location == 'US'")
    rows.set_index("date")["value"].rename_axis("week ending").to_csv(scratch / "admissions.csv")
    yield {"truth": scratch / "admissions.csv"} | _seasons(2023, 2025)


def _simulated(data: Path, scratch: Path, seed: int) -> dict[str, Path]:
    """Simulated views of England's real rate, which is reported in winter only."""
    table = pd.read_csv(data / "england/England_ILIrates.csv")
    dates = pd.to_datetime(table["ISOWeekEndDate"], dayfirst=True).rename("week ending")
    england = table.set_index(dates)["RatePer100000"]["2007-12":"2019-06"]
    ends, rate = england.index.to_numpy("datetime64[D]"), england.to_numpy()
    files = {"queries": scratch / f"views-{seed}.csv", "truth": scratch / f"rate-{seed}.csv"}
    names = [f"page {number}" for number in range(PAGES)]
    pd.DataFrame(page_views(ends, rate, seed), england.index, names).to_csv(files["queries"])
    pd.Series(winters_only(ends, rate), england.index, name="rate").to_csv(files["truth"])
    return files


def scores(engine: Engine, study: Study) -> dict[str, float]:
    result = engine.review(study)
    return {
        "MAE": result.metrics.mae,
        "No concept": result.baselines["correlation_only"].metrics.mae,
        "Seasonal average": result.baselines["seasonal"].metrics.mae,
        "WIS": result.metrics.wis,
        "Coverage": result.metrics.coverage,
    }


def measure(models: Sequence[str], words: Sequence[str] = ("",)) -> pd.DataFrame:
    """By model and set. Of several series, errors are a geometric mean and coverage a plain one."""
    engine, rows = Engine(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, series in data_sets(reference_data(), Path(scratch)).items():
            if any(word.casefold() in name.casefold() for word in words):
                rows += [
                    {"Model": model, "Set": name}
                    | scores(engine, Study().changed(model=model, **settings))
                    for settings in series
                    for model in models
                ]
    groups = pd.DataFrame(rows).groupby(["Model", "Set"], sort=False)
    return groups.agg(geometric_mean).assign(Coverage=groups["Coverage"].mean())


def geometric_mean(values: pd.Series) -> float:
    return float(np.prod(values.to_numpy() ** (1 / len(values))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=[DEFAULT_MODEL], help=", ".join(MODELS))
    parser.add_argument("--sets", nargs="+", default=[""], help="only sets with one of these words")
    arguments = parser.parse_args()
    for model, table in measure(arguments.models, arguments.sets).groupby("Model", sort=False):
        print(f"\n| `{model}` |", " | ".join(table.columns), "|")
        print("|---" * (len(table.columns) + 1) + "|")
        for (_, name), *errors, coverage in table.itertuples():
            print(f"| {name} |", *(f"{error:.3f} |" for error in errors), f"{coverage:.0%} |")
        gain = geometric_mean(table["MAE"] / table["No concept"])
        print(f"\nMAE over that with no concept, as a geometric mean: {gain:.3f}")


if __name__ == "__main__":
    main()
