"""A small simulated study with word vectors of its own, so that no model is downloaded."""

import csv
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.data.table import DAY
from core.study.settings import Study
from flutui.options import batch_command

FLU = ["flu", "fever", "flu symptoms", "cough", "flu medicine", "chills", "fever cough", "tamiflu"]
WINTER = ["ski boots", "heating oil", "snow", "ski"]
NOISE = ["pizza", "guitar", "sofa", "pizza recipe", "guitar tickets", "tickets", "recipe", "oil"]
NAMES = FLU + WINTER + NOISE
_DAYS = {"daily": 1, "weekly": 7}


@dataclass(frozen=True)
class Simulated:
    ends: np.ndarray
    values: np.ndarray
    truth: np.ndarray
    names: tuple[str, ...] = tuple(NAMES)

    def changed(self, **changes):
        return replace(self, **changes)

    def study(self, folder: Path, **settings) -> Study:
        folder.mkdir(parents=True, exist_ok=True)
        _write(folder / "queries.csv", self.ends, self.names, self.values)
        _write(folder / "truth.csv", self.ends, ["rate"], self.truth[:, None])
        rng = np.random.default_rng(0)
        words = sorted({word for name in NAMES for word in name.split()})
        lines = [f"{len(words)} 6"]
        for word in words:
            topic = 0 if word in " ".join(FLU).split() else 1
            vector = np.eye(6)[topic] + rng.normal(0, 0.08, 6)
            lines.append(" ".join([word, *map("{:.4f}".format, vector)]))
        (folder / "vectors.txt").write_text("\n".join(lines) + "\n")
        given = {"positive": "flu, fever", "negative": "pizza", "min_z": 0} | settings
        files = {"queries": folder / "queries.csv", "truth": folder / "truth.csv"}
        return Study(**files, embeddings=folder / "vectors.txt", **given)


def simulate(seed=0, years=6, frequency="weekly") -> Simulated:
    """Winter epidemics, queries that follow them, queries that follow the winter, and noise."""
    rng = np.random.default_rng(seed)
    if frequency == "monthly":
        months = np.datetime64("2010-09") + np.arange(12 * years).astype("m8[M]")
        ends = months.astype("M8[D]") - DAY
    else:
        ends = np.datetime64("2010-08-07") + DAY * np.arange(0, int(years * 364), _DAYS[frequency])
    time = (ends - np.datetime64("2010-08-01")).astype(int) / 365.25
    truth = np.ones(len(ends))
    for year in range(int(years) + 1):
        peak, height = year + rng.normal(0.48, 0.05), rng.uniform(3, 7)
        truth += height * np.exp(-0.5 * ((time - peak) / 0.07) ** 2)
    winter = 1 + 3 * np.exp(-0.5 * ((time % 1 - 0.48) / 0.1) ** 2)
    signals = [truth] * len(FLU) + [winter] * len(WINTER) + [np.ones(len(ends))] * len(NOISE)
    noise = np.exp(rng.normal(0, 0.12, (len(ends), len(NAMES))))
    values = np.column_stack(signals) * noise * rng.uniform(5, 50, len(NAMES))
    return Simulated(ends, values, truth * np.exp(rng.normal(0, 0.05, len(ends))))


def arguments(study: Study) -> list[str]:
    """The study as command-line words."""
    return shlex.split(batch_command(study))[2:]


def _write(path, ends, names, values):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["period ending", *names])
        for end, row in zip(ends, values, strict=True):
            writer.writerow([end, *("" if np.isnan(value) else f"{value:.6g}" for value in row)])
