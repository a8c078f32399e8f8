"""How time and memory grow at ten times the queries, periods, regions or reports.

Usage: python -m benchmarks.growth. The series are simulated, and each run is a whole process.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Process, run_module

SHAPES = {"weekly": [(450, 5_000), (450, 50_000)], "daily": [(4_500, 5_000)]}
REPORTED = [(30, 55), (300, 55), (30, 550)]
WORDS = ["flu", "fever", "cough", "pizza", "guitar", "sofa", "tickets", "boots", "wine", "tax"]
RUNS = {
    "First run": ["--batch"],
    "Later run": ["--batch", "--min-r=0.31"],
    "`gp`": ["--batch", "--model=gp"],
    "`nowcast`": ["nowcast"],
}


def write(folder: Path, frequency: str, periods: int, queries: int) -> None:
    """One query in fifty follows yearly epidemics, and the last period has no truth."""
    import numpy as np

    rng = np.random.default_rng(0)
    days = np.arange(periods) * (7 if frequency == "weekly" else 1)
    dates, years = (np.datetime64("2010-08-07") + days.astype("m8[D]")).astype(str), days / 365.25
    heights, peaks = rng.uniform(5, 40, 13), np.arange(13) + rng.normal(0.45, 0.06, 13)
    truth = 2 + np.exp(-0.5 * ((years[:, None] - peaks) / 0.07) ** 2) @ heights
    names = [f"{WORDS[at % 10]} {at // 250} {at % 250}" for at in range(queries)]
    follows = np.arange(queries) % 50 == 0
    lines = (f"{date},{rate:.3f}\n" for date, rate in zip(dates[:-1], truth, strict=False))
    (folder / "truth.csv").write_text("date,rate\n" + "".join(lines))
    with (folder / "queries.csv").open("w") as file:
        print("date", *names, sep=",", file=file)
        for date, rate in zip(dates, truth, strict=True):
            row = (100 + 10 * rate * follows) * rng.lognormal(0, 0.3, queries)
            print(date, *row.astype(int).tolist(), sep=",", file=file)


def write_reports(folder: Path, regions: int, reports: int) -> None:
    """Twelve years of 30 queries in each region. Each weekly report's newest figures are low."""
    import pandas as pd

    write(folder, "weekly", 625, 30)
    queries = pd.read_csv(folder / "queries.csv", index_col=0)
    truth = pd.read_csv(folder / "truth.csv", index_col=0, parse_dates=True)["rate"]
    (folder / "searches").mkdir()
    parts = []
    for number in range(regions):
        queries.add(number).to_csv(folder / f"searches/area{number}.csv")
        own = truth * (1 + truth.sample(frac=1, random_state=number).to_numpy() / 100)
        for stop in range(len(own) - reports + 1, len(own) + 1):
            shown = own.iloc[stop - 4 if stop > len(own) - reports + 1 else 0 : stop].copy()
            shown.iloc[-3:] *= [0.97, 0.9, 0.7]
            issued = shown.index[-1] + pd.Timedelta(days=6)
            parts.append(shown.reset_index().assign(region=f"area{number}", as_of=issued))
    pd.concat(parts).to_csv(folder / "truth.csv", index=False)


def regions_and_reports() -> None:
    print("\n| Regions x reports | `nowcast` | Backtest of a year |\n" + "|---" * 3 + "|")
    for regions, reports in REPORTED:
        with tempfile.TemporaryDirectory() as folder:
            run_module(["benchmarks.growth", folder, "reports", regions, reports])
            files = [f"{folder}/searches", "--truth", f"{folder}/truth.csv", "--regions=all"]
            backtest = ["--batch", "--model=fusion", "--test-from=2021-07-24"]
            runs = [
                run_module(["flutui", *words, *files], {"FLUTUI_CACHE_DIR": f"{folder}/{name}"})
                for name, words in enumerate([["nowcast"], backtest])
            ]
        print(f"| {regions} x {reports} | " + " | ".join(map(_cost, runs)) + " |")


def _cost(run: Process) -> str:
    return f"{run.seconds:.2f} s, {run.peak_mb:,.0f} MB"


def queries_and_periods() -> None:
    print("| Periods x queries | " + " | ".join(RUNS) + " |\n" + "|---" * (len(RUNS) + 1) + "|")
    for frequency, shapes in SHAPES.items():
        for periods, queries in shapes:
            with tempfile.TemporaryDirectory() as folder:
                run_module(["benchmarks.growth", folder, frequency, periods, queries])
                files = [f"{folder}/queries.csv", "--truth", f"{folder}/truth.csv", "--format=json"]
                cache = {"FLUTUI_CACHE_DIR": f"{folder}/cache"}
                runs = [run_module(["flutui", *words, *files], cache) for words in RUNS.values()]
            cells = map(_cost, runs)
            print(f"| {periods:,} {frequency} x {queries:,} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    if sys.argv[1:]:
        folder, kind, *sizes = sys.argv[1:]
        one, other = map(int, sizes)
        if kind == "reports":
            write_reports(Path(folder), one, other)
        else:
            write(Path(folder), kind, one, other)
    else:
        queries_and_periods()
        regions_and_reports()
