"""`flutui count` beside the scripts of `stock_count`, on simulated posts.

    python -m benchmarks.posts [--posts 1000000]

All are whole processes, free to use every core. They find every 1- to 4-gram that is in one post
of 10,000, and write its share of the posts of each week and region.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import Process, median_run, run_module

PEER_RUNS = {"Polars": 3, "nltk": 1}
"""nltk is too slow for a run's noise to matter."""


def same_counts(ours: Path, stock: Path) -> bool:
    """Whether the terms and every share are equal. Ours are named by words, not by stems."""
    from core.posts.words import stemmer

    expected = pd.read_parquet(stock).set_index(["week_ending", "region"])
    found = pd.read_parquet(ours).query("region != 'all'").set_index(["week_ending", "region"])
    stem = stemmer("english")
    found.columns = [" ".join(map(stem, term.removeprefix("the ").split())) for term in found]
    return sorted(found) == sorted(expected) and np.array_equal(
        found[expected.columns].to_numpy(), expected.to_numpy(np.float32)
    )


def measure(posts: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder, min_count = Path(name), max(5, posts // 10_000)
        file, ours = folder / "posts.csv.gz", folder / "flutui.parquet"
        # A child's peak memory starts from its parent's, so this process stays small.
        run_module(["sample_data.posts", folder, "--posts", posts])
        command = ["flutui", "count", file, "--min-count", min_count, "--keep-repeats"]
        command += ["--out", ours, "--replace", "--format", "json"]
        own = median_run([run_module(command) for _ in range(3)])
        peers = {}
        for peer, runs in PEER_RUNS.items():
            script = ["benchmarks.stock_count", peer.lower(), file, min_count, folder / peer]
            peers[peer] = median_run([run_module(script) for _ in range(runs)])
        summary = json.loads(own.stdout)
        return {
            "posts": summary["posts"],
            "terms": len(summary["terms"]),
            "flutui": _cost(own),
            "peers": {
                peer: _cost(run) | {"equal_counts": same_counts(ours, folder / peer)}
                for peer, run in peers.items()
            },
        }


def _cost(run: Process) -> dict[str, float]:
    return {"seconds": round(run.seconds, 2), "peak_mb": round(run.peak_mb)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=1_000_000)
    print(json.dumps(measure(parser.parse_args().posts), indent=2))


if __name__ == "__main__":
    main()
