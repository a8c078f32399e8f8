"""The time and memory of many regions, on simulated series. Each run is a whole process.

Usage: python -m benchmarks.regions
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import Process, run_module
from sample_data import epidemic, searches

REGIONS, QUERIES = 50, 300
COUNTIES = 300, 3000, 3100


def write_regions(folder: Path) -> None:
    """Ten years of rates and queries for each region."""
    rng, ends = np.random.default_rng(0), epidemic.week_ends("2015-08-08", "2025-02-22")
    illness, index = epidemic.illness(ends, rng), pd.Index(ends, name="week_ending")
    names, rates = np.array(list(searches.query_groups())), {}
    columns = rng.permutation(len(names))[:QUERIES]
    (folder / "searches").mkdir()
    for number in range(REGIONS):
        local = illness * np.exp(0.15 * epidemic.drift(rng, (len(ends),), 0.8))
        values = searches.frequencies(ends, local, rng)[:, columns]
        pd.DataFrame(values, index, names[columns]).to_csv(folder / f"searches/area{number}.csv")
        rates[f"area{number}"] = epidemic.reported(local, rng, 800_000)
    pd.DataFrame(rates, index)[:-1].to_csv(folder / "rates.csv")


def write_counties(file: Path, count: int) -> None:
    """Three and a half years of weekly counts in a long table, from tiny counties to large ones."""
    rng, ends = np.random.default_rng(0), epidemic.week_ends("2021-08-07", "2025-01-11")
    local = np.exp(0.15 * epidemic.drift(rng, (len(ends), count), 0.8))
    expected = epidemic.illness(ends, rng)[:, None] * local * rng.lognormal(0, 1.4, count)
    names = pd.Index([f"county {number}" for number in range(count)], name="county")
    table = pd.DataFrame(rng.poisson(expected), pd.Index(ends, name="week_ending"), names)
    table.stack().rename("cases").to_csv(file)


def _row(job: str, run: Process) -> str:
    return f"| {job} | {run.seconds:.1f} | {run.cpu_seconds:.1f} | {run.peak_mb:,.0f} |"


def main() -> None:
    print("| Job | Seconds | CPU seconds | Peak MB |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        cache = {"FLUTUI_CACHE_DIR": str(work / "cache")}
        write_regions(work)
        words = ["flutui", "nowcast", work / "searches", "--truth", work / "rates.csv"]
        for run in ("first", "later"):
            found = run_module([*words, "--regions=all"], cache)
            print(_row(f"{REGIONS} regions of {QUERIES} queries, {run} run", found), flush=True)
        for count in COUNTIES:
            write_counties(file := work / f"counties{count}.csv", count)
            words = ["flutui", "nowcast", "--truth", file, "--regions=all", "--horizon=4"]
            found = run_module([*words, "--out", work / f"out{count}"], cache)
            print(_row(f"{count:,} counties, an outlook and a bulletin", found), flush=True)


if __name__ == "__main__":
    main()
