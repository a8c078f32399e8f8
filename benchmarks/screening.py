"""Time and peak memory of `flutui --batch` on a simulated Parquet set that is screened in chunks.

python -m benchmarks.screening [--queries N] [--layout wide|rows|long] [--per-file N]
    [--model NAME] [--scheduler ADDRESS]
"""

import argparse
import itertools
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import run_module
from core.study.file import sample_study
from core.study.settings import DEFAULT_MODEL

WEEKS, FILE_QUERIES = 449, 10_000
_FLU = ["flu", "fever", "flu symptoms", "cough"]
_FLU_EVERY = 500


def write_set(folder: Path, queries: int, layout: str, per_file: int = FILE_QUERIES) -> None:
    """Noise around a yearly wave. One query in `_FLU_EVERY` has flu words and follows the rate."""
    (folder / "queries").mkdir(parents=True, exist_ok=True)
    random, weeks = np.random.default_rng(0), np.arange(WEEKS)
    dates = pd.date_range("2007-01-06", periods=WEEKS, freq="7D", name="week_ending")
    peaks = zip(
        np.arange(3, WEEKS + 52, 52) + random.normal(0, 3, 10),
        random.uniform(3, 9, 10),
        strict=True,
    )
    rate = 1 + sum(height * np.exp(-(((weeks - peak) / 5) ** 2)) for peak, height in peaks)
    pd.DataFrame({"rate": rate}, dates).to_csv(folder / "truth.csv")
    wave = np.cos(2 * np.pi * weeks / 52)

    words = _words()
    texts = (" ".join(each) for each in itertools.combinations(words, 3))
    for first in range(0, queries, per_file):
        names = list(itertools.islice(texts, min(per_file, queries - first)))
        values = random.normal(0, 0.2, (WEEKS, len(names)))
        values = 20 * np.exp(values + np.outer(wave, random.normal(0, 0.06, len(names))))
        values[:, ::_FLU_EVERY] *= np.sqrt(rate).reshape(-1, 1)
        names[::_FLU_EVERY] = map(" ".join, zip(itertools.cycle(_FLU), names[::_FLU_EVERY]))
        frame = pd.DataFrame(values.astype(np.float32), dates, pd.Index(names, name="query"))
        if layout == "rows":
            frame = frame.T.set_axis(dates.astype(str), axis=1)
        elif layout == "long":
            frame = frame.melt(ignore_index=False)
        frame.reset_index().to_parquet(folder / f"queries/{first:09d}.parquet")


def _words() -> list[str]:
    """Words that the sample's vectors have, so that no model is downloaded."""
    from core.embeddings.source import open_vectors

    general = open_vectors(sample_study().embeddings).general_words()
    return [word for word in general if word.isalpha()][:700]


def measure(
    queries: int, layout: str, per_file: int, scheduler: str | None, model: str
) -> dict[str, float]:
    """A first run with empty caches, then one with a new concept."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts at its parent's.
        run_module(
            [
                "benchmarks.screening",
                "--queries",
                queries,
                "--layout",
                layout,
                "--per-file",
                per_file,
                "--write",
                name,
            ]
        )
        command = ["flutui", "--batch", folder / "queries", "--truth", folder / "truth.csv"]
        command += ["--embeddings", str(sample_study().embeddings), "--format", "json"]
        command += ["--model", model]
        command += ["--scheduler", scheduler] if scheduler else []
        variables = {"FLUTUI_CACHE_DIR": str(folder / "cache")}
        first = run_module(command, variables)
        later = run_module([*command, "--positive", "flu, fever, cough"], variables)
        size = sum(file.stat().st_size for file in (folder / "queries").iterdir())
    result = json.loads(first.stdout)
    return {
        "queries": len(result["queries"]),
        "parquet_mb": size / 2**20,
        "first_seconds": first.seconds,
        "first_peak_mb": first.peak_mb,
        "queries_per_second": queries / first.seconds,
        "later_seconds": later.seconds,
        "later_peak_mb": later.peak_mb,
        "candidates": result["folds"][-1]["candidates"],
        "r": result["metrics"]["r"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1_000_000)
    parser.add_argument("--layout", choices=["wide", "rows", "long"], default="wide")
    parser.add_argument("--per-file", type=int, default=FILE_QUERIES)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--scheduler")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the set, to DIR")
    given = parser.parse_args()
    if given.write:
        write_set(given.write, given.queries, given.layout, given.per_file)
    else:
        print(
            json.dumps(
                measure(given.queries, given.layout, given.per_file, given.scheduler, given.model),
                indent=2,
            )
        )


if __name__ == "__main__":
    main()
