"""How long large truths take to read: a line list, and a growing number of regions.

Usage: python -m benchmarks.reading. The files are simulated, and each reading is a process.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import run_module

CASES, WEEKS = 1_000_000, 200


def write_line_list(path: Path) -> None:
    """Three years of cases, reported to the second, with a quoted name for each."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    onsets = np.datetime64("2022-01-01") + rng.integers(0, 1095, CASES).astype("m8[D]")
    columns = {
        "case_id": np.arange(CASES),
        "name": [f"Person, {number}" for number in range(CASES)],
        "onset_date": onsets,
        "report_date": onsets + rng.exponential(4 * 86_400, CASES).astype("m8[s]"),
        "age": rng.integers(0, 95, CASES),
        "postcode": rng.integers(2000, 3000, CASES),
        "district": np.char.add("District ", rng.integers(0, 50, CASES).astype(str)),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def write_counties(path: Path, count: int) -> None:
    import numpy as np
    import pandas as pd

    ends = pd.date_range("2022-01-08", periods=WEEKS, freq="7D")
    rows = pd.MultiIndex.from_product([range(count), ends], names=["fips", "week_end"])
    frame = rows.to_frame(index=False)
    frame["state"] = "State " + (frame.fips // 60).astype(str)
    frame["county"] = "County " + (frame.fips % 60).astype(str)
    frame["cases"] = np.random.default_rng(0).poisson(30, len(frame))
    frame.assign(fips=frame.fips + 1001).to_csv(path, index=False)


def write(folder: Path) -> None:
    write_line_list(folder / "cases.csv")
    for count in (310, 3100):
        write_counties(folder / f"{count}.csv", count)


def read(path: Path, by_region: bool) -> None:
    from core.data.series.dataset import load_dataset
    from core.data.series.regions import load_regions
    from core.data.settings import DataSettings

    (load_regions if by_region else load_dataset)(DataSettings(truth=path))
    print(time.process_time())


def main() -> None:
    jobs = [
        (f"A line list of {CASES:,} cases", "cases.csv", "whole"),
        ("The same in 50 districts", "cases.csv", "regions"),
        (f"310 counties of {WEEKS} weeks", "310.csv", "regions"),
        (f"3,100 counties of {WEEKS} weeks", "3100.csv", "regions"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        run_module(["benchmarks.reading", "write", folder])
        print("| Truth | Seconds | Of CPU | Peak MB |\n|---|---|---|---|")
        for title, file, job in jobs:
            words = ["benchmarks.reading", job, Path(folder, file)]
            run = run_module(words, {"FLUTUI_CACHE_DIR": f"{folder}/cache"})
            print(f"| {title} | {run.seconds:.1f} | {float(run.stdout):.1f} | {run.peak_mb:.0f} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder]:
            write(Path(folder))
        case [job, file]:
            read(Path(file), job == "regions")
        case _:
            main()
