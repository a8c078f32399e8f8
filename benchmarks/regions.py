"""The time of regions and of replays, beside release 1.0.0, which is taken from git's history.

Usage: python -m benchmarks.regions
"""

import io
import subprocess
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import Process, reference_data, run_module
from sample_data import epidemic, searches

RELEASE = "a19a044"
REGIONS, QUERIES = 50, 300


def later_run(code: Path, cache: Path, *words: object) -> Process:
    """The second of two runs of the flutui in the folder `code`, so that its caches are full."""
    with chdir(code):
        command = ["flutui", *words, "--format", "json"]
        run_module([*command, "--model=naive"], {"FLUTUI_CACHE_DIR": str(cache)})
        return run_module(command, {"FLUTUI_CACHE_DIR": str(cache)})


def write_regions(folder: Path) -> None:
    """Ten simulated years for each region."""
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


def main() -> None:
    data, here = reference_data().resolve(), Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        old, cache = work / "release", work / "cache"
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=here)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(old, filter="data")

        files = sorted((data / "us-states").glob("*.csv.gz"))
        states = [file.name[:2] for file in files]
        words = ["--batch", "--truth", data / "us-states/ili.csv", "--model=fusion"]
        words += ["--test-from=2014-09-28", "--test-to=2017-05-20"]
        theirs = sum(
            later_run(old, cache, *words, file, "--truth-column", state).seconds
            for file, state in zip(files, states, strict=True)
        )
        for label, refit in {"": [], ", refitted weekly": ["--refit=step"]}.items():
            regions = "--regions", ",".join(states)
            ours = later_run(here, cache, *words, *refit, *files, *regions).seconds
            print(f"19 states{label}: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}x")

        words = [
            "--batch",
            data / "us-recent/queries.csv.gz",
            "--model=fusion",
            "--where=region=nat",
        ]
        words += ["--truth", data / "us-recent/ili-reports.parquet"]
        words += ["--test-from=2015-07-18", "--test-to=2019-05-11"]
        ours, theirs = (later_run(code, cache, *words).seconds for code in (here, old))
        print(f"A replay of 200 weeks: {ours:.1f} s against {theirs:.1f} s on final figures")

        write_regions(work)
        words = ["flutui", "nowcast", work / "searches", "--truth", work / "rates.csv"]
        for run in ("first", "later"):
            found = run_module([*words, "--regions=all"], {"FLUTUI_CACHE_DIR": str(cache)})
            print(f"{REGIONS} regions, {run} run: {found.seconds:.1f} s, {found.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
