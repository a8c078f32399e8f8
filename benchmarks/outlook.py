"""The outlook on FluSight's rounds, on other real data, and against a stock script.

Usage: python -m benchmarks.outlook [PART...], where a part is one of flusight, variants,
others and speed. With none it runs them all, which takes about ten minutes.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data, run_module
from core import Engine, Study
from core.metrics.intervals import weighted_interval_score
from core.nowcast import nowcast_regions
from core.review import review

TASK = ["reference_date", "location", "horizon"]
RIVALS = ["FluSight-baseline", "UMass-flusion", "PSI-PROF"]
ENSEMBLE = "FluSight-ensemble"


def admissions(data: Path) -> Study:
    files = {"truth": "flusight/admissions.parquet", "learn_from": "panels/state-ili.csv.gz"}
    return Study(horizon=4).changed(regions="all", **{k: data / v for k, v in files.items()})


def rounds(data: Path, study: Study, on: str = "as_of", only: Sequence[str] = ()) -> pd.DataFrame:
    """The published tasks, each with our score from `nowcast --as-of` the day of its report."""
    published = pd.read_csv(data / "flusight/published-wis.csv.gz", dtype={"location": str})
    if only:
        published = published[published["reference_date"].isin(only)]
    reports = pd.read_parquet(data / "flusight/admissions.parquet")
    last = reports[reports["as_of"] == reports["as_of"].max()].astype({"date": str})
    final, engine, rows = last.set_index(["location", "date"])["value"], Engine(), []
    for reference, day in published[["reference_date", on]].drop_duplicates().to_numpy():
        regional = nowcast_regions(engine, study.changed(as_of=day))
        for location, found in regional.found.items():
            for each in found.periods:
                truth = final.get((location, str(each.date)), np.nan)
                quantiles = np.array([list(each.quantiles.values())])
                wis = weighted_interval_score(np.array([truth]), quantiles)
                horizon = (pd.Timestamp(each.date) - pd.Timestamp(reference)).days // 7
                rows.append((reference, location, horizon, wis, each.lower <= truth <= each.upper))
    ours = pd.DataFrame(rows, columns=[*TASK, "flutui", "held"])
    tasks = published.merge(ours, "left", TASK)
    return tasks.assign(season=np.where(tasks["reference_date"] < "2024-08", "2023/24", "2024/25"))


def standings(tasks: pd.DataFrame) -> pd.DataFrame:
    """Total WIS over the ensemble's on the same tasks, and our coverage at each horizon."""
    table = {}
    for season, own in tasks.groupby("season"):
        row = {"tasks": len(own), "missed": own["flutui"].isna().sum()}
        for name in ["flutui", *RIVALS]:
            both = own[[name, ENSEMBLE]].dropna()
            row[name] = both[name].sum() / both[ENSEMBLE].sum() if len(both) else np.nan
        held = own.dropna(subset="flutui").groupby("horizon")["held"].mean()
        table[season] = row | {f"held {horizon}": share for horizon, share in held.items()}
    return pd.DataFrame(table).T.astype(float)


def flusight(data: Path) -> pd.DataFrame:
    return standings(rounds(data, admissions(data)))


def variants(data: Path) -> pd.DataFrame:
    """On a report's day the searches end with the figures. By Saturday they have one more week."""
    study, published = admissions(data), pd.read_csv(data / "flusight/published-wis.csv.gz")
    searching = study.changed(queries=data / "us-recent/queries.csv.gz")
    runs = {
        "default": (study, "as_of"),
        "no --learn-from": (study.changed(learn_from=None), "as_of"),
        "searches to the report's day": (searching, "as_of"),
        "searches to Saturday": (searching, "reference_date"),
    }
    fourth = sorted(set(published["reference_date"]))[1::4]
    return pd.concat({name: standings(rounds(data, *run, fourth)) for name, run in runs.items()})


def others(data: Path) -> pd.DataFrame:
    """`--batch --horizon 4`: WIS over each baseline's, and coverage."""
    files = {
        "State ILI, 2016-20": ("panels/state-ili.csv.gz", "2016-10-01", "2020-02-01"),
        "Dengue as reported, 2024-25": ("dengue/cases.parquet", "2024-05-01", "2025-05-01"),
        "England, 2016-20": ("england/England_ILIrates.csv", "2016-10-01", "2020-02-01"),
        "US ILI, 2022-25": ("us-recent/ili.csv", "2022-08-01", "2025-06-01"),
    }
    table = {}
    for name, (file, first, last) in files.items():
        study = Study(truth=data / file, horizon=4)
        found = review(Engine(), study.changed(regions="all", test_from=first, test_to=last))
        wis = found.metrics().wis
        table[name] = {each: wis / found.metrics(each).wis for each in ("naive", "seasonal")}
        table[name] |= {f"held {h}": found.metrics(horizon=h).coverage for h in found.horizons}
    return pd.DataFrame(table).T


def speed(data: Path) -> pd.DataFrame:
    """One round as a whole process, with an empty cache for flutui."""
    study, day = admissions(data), "2025-01-08"
    words = ["--truth", study.truth, "--learn-from", study.learn_from, "--as-of", day]
    with TemporaryDirectory() as cache:
        ours = run_module(
            ["flutui", "nowcast", *words, "--regions=all", "--horizon=4", "--format=json"],
            {"FLUTUI_CACHE_DIR": cache},
        )
    stock = run_module(["benchmarks.stock_outlook", study.truth, study.learn_from, day])
    runs = {"flutui": ours, "stock": stock}
    return pd.DataFrame({n: {"seconds": r.seconds, "MB": r.peak_mb} for n, r in runs.items()}).T


def main() -> None:
    parts = {part.__name__: part for part in (flusight, variants, others, speed)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        print(f"{name}\n{parts[name](reference_data()).round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
