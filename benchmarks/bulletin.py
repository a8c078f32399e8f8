"""The time that one bulletin takes for three diseases in 53 regions, and how a page's grows.

Usage: python -m benchmarks.bulletin [FOLDER]. With a folder, the studies and the pages stay there.
Flu and COVID-19 admissions are the US CDC's reports of the day. The third disease is simulated.
"""

import datetime as dt
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data, run_module
from core import Engine
from core.backtest.regional import Regional
from core.export.bulletin import Edition, bulletin_of
from core.export.folder import bulletin_files
from core.nowcast import nowcast_regions
from core.study.file import open_study

DAY = dt.date(2025, 6, 25)
"""COVID-19's weeks start in November 2024, so earlier days give it too short a history."""


def write_studies(data: Path, folder: Path) -> list[Path]:
    locations = data / "flusight/locations.csv"
    simulated_admissions(pd.read_csv(locations, dtype={"location": str})).to_csv(
        folder / "simulated-admissions.csv", index=False
    )
    truths = {
        "Flu": data / "flusight/admissions.parquet",
        "COVID-19": data / "hubs/covid-admissions.parquet",
        "Simulated": folder / "simulated-admissions.csv",
    }
    for title, truth in truths.items():
        (folder / f"{title}.toml").write_text(
            f'format = 1\ntitle = "{title}"\ntruth = "{truth}"\npopulation = "{locations}"\n'
            'regions = ["all"]\nhorizon = 4\n'
        )
    return [folder / f"{title}.toml" for title in truths]


def simulated_admissions(locations: pd.DataFrame) -> pd.DataFrame:
    """Four winters of Poisson counts in each state, and their total."""
    rng, states = np.random.default_rng(0), locations[locations["location"] != "US"]
    weeks = pd.date_range("2021-07-03", DAY, freq="7D")
    years = np.arange(len(weeks))[:, None] / 52.18
    rate = np.full((len(weeks), len(states)), 0.05)
    for year in range(4):
        peak = year + 0.48 + rng.normal(0, 0.03) + rng.normal(0, 0.03, len(states))
        rate += rng.lognormal(1.3, 0.25, len(states)) * np.exp(-0.5 * ((years - peak) / 0.1) ** 2)
    counts = rng.poisson(rate * states["population"].to_numpy() / 1e5)
    wide = pd.DataFrame(counts, weeks.rename("date"), states["location"])
    return wide.assign(US=wide.sum(axis=1)).stack().rename("value").reset_index()


def page_growth(study_file: Path) -> None:
    """One study's regions, repeated: the bulletin alone, without the fits."""
    found = nowcast_regions(Engine(), open_study(study_file).changed(as_of=DAY)).found
    states = [each for each in found.values() if not each.result.dataset.place.is_total]
    for count in (310, 3100):
        regional = Regional({f"{at}": replace(states[at % 52]) for at in range(count)}, {}, ())
        began = time.process_time()
        files = bulletin_files(Edition({"": bulletin_of(regional)}))
        seconds = time.process_time() - began
        size = len(files["bulletin.html"].encode()) / 2**20
        print(f"Wording and drawing {count:,} regions: {seconds:.1f} s of CPU, {size:.1f} MB")


def main(folder: Path) -> None:
    studies = write_studies(reference_data(), folder)
    words = ["flutui", "nowcast", *studies, "--as-of", DAY, "--out", folder / "latest"]
    for cache in ("empty", "filled"):
        began = os.times().children_user
        run = run_module(words, {"FLUTUI_CACHE_DIR": str(folder / "cache")})
        times = f"{run.seconds:.1f} s, {os.times().children_user - began:.1f} s of CPU"
        print(f"Three diseases in 53 regions, {cache} cache: {times}")
    page_growth(studies[0])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
