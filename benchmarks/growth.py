"""How time and memory grow at ten times the queries, and at ten times the periods.

Usage: python -m benchmarks.growth. The series are simulated, and each run is a whole process.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import run_module

SHAPES = {"weekly": [(450, 5_000), (450, 50_000)], "daily": [(4_500, 5_000)]}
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


def main() -> None:
    print("| Periods x queries | " + " | ".join(RUNS) + " |\n" + "|---" * (len(RUNS) + 1) + "|")
    for frequency, shapes in SHAPES.items():
        for periods, queries in shapes:
            with tempfile.TemporaryDirectory() as folder:
                run_module(["benchmarks.growth", folder, frequency, periods, queries])
                files = [f"{folder}/queries.csv", "--truth", f"{folder}/truth.csv", "--format=json"]
                cache = {"FLUTUI_CACHE_DIR": f"{folder}/cache"}
                runs = [run_module(["flutui", *words, *files], cache) for words in RUNS.values()]
            cells = (f"{run.seconds:.2f} s, {run.peak_mb:,.0f} MB" for run in runs)
            print(f"| {periods:,} {frequency} x {queries:,} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    if sys.argv[1:]:
        write(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    else:
        main()
