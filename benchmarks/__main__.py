"""The speed table: flutui and its peer in one run, with time, peak memory and accuracy.

Usage: python -m benchmarks [PART...], where a part is one of batch, sweeps, path, gp, app, posts
and argo. With none it runs them all, which takes 10 to 15 minutes. Only argo needs real data,
and it is left out unless FLUTUI_REFERENCE_DIR is set.

Every measurement is a process of its own, since a child's peak memory starts from its parent's.
"""

import compileall
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Process, median_run, run_module
from core.support.text import figure

Row = tuple[str, float, float | None, str, str]
"""The job, our seconds, the peer's, peak memory and accuracy."""

# Each has a word that no query has, so the model must be opened to embed it.
NEW_CONCEPTS = [f"flu, fever, cough, {word}" for word in ("grippy", "feverishly", "sniffly")]


def flutui(folder: Path, *words: object, cache: str = "cache") -> Process:
    files = [folder / "queries.csv", "--truth", folder / "truth.csv", "--format", "json"]
    return run_module(["flutui", *words, *files], {"FLUTUI_CACHE_DIR": str(folder / cache)})


def beside_stock(job: str, runs: list[Process], stock: Process) -> Row:
    """Our median run. Accuracy is the MAE with the concept, or of a sweep's best row."""
    ours = median_run(runs)
    document, rows = json.loads(ours.stdout), json.loads(stock.stdout)["rows"]
    mae = document.get("best", document)["metrics"]["mae"]
    theirs = min(row["mae"] for row in rows) if "best" in document else rows[-1]["mae"]
    memory = f"{ours.peak_mb:,.0f} / {stock.peak_mb:,.0f}"
    return job, ours.seconds, stock.seconds, memory, f"MAE {mae:.2f} / {theirs:.2f}"


def batch(folder: Path) -> Iterator[Row]:
    stock = median_run([run_module(["benchmarks.stock", folder, "enet"]) for _ in range(3)])
    first = [flutui(folder, "--batch", cache=f"empty-{turn}") for turn in range(3)]
    yield beside_stock("First run, empty caches", first, stock)
    later = [flutui(folder, "--batch", "--min-r", r) for r in (0.29, 0.31, 0.32)]
    yield beside_stock("Later run, new threshold", later, stock)
    later = [flutui(folder, "--batch", "--concept=C1", "--positive", each) for each in NEW_CONCEPTS]
    yield beside_stock("Later run, concept with a new word", later, stock)
    stock = run_module(["benchmarks.stock", folder, "gp"])
    later = [flutui(folder, "--batch", "--model=gp", "--min-r", r) for r in (0.29, 0.31, 0.32)]
    yield beside_stock("Later run, `gp`", later, stock)
    seconds = statistics.median(run_module(["flutui", "--help"]).seconds for _ in range(5))
    yield "`flutui --help`", seconds, None, "", ""


def sweeps(folder: Path) -> Iterator[Row]:
    for table, job in [("similarity", "table2"), ("hybrid", "table3")]:
        stock = run_module(["benchmarks.stock", folder, job])
        for model in ("kernel-ridge", "paper-elastic-net"):
            ours = flutui(folder, "sweep", "--table", table, "--concept=C3", "--model", model)
            yield beside_stock(f"`sweep --table {table}`, `{model}`", [ours], stock)


def path(folder: Path) -> Iterator[Row]:
    for width, found in json.loads(run_module(["benchmarks.path", folder]).stdout).items():
        accuracy = f"celer's objective {found['celer_excess']:.0e} higher"
        yield f"Path, {int(width):,} columns (celer)", found["ours"], found["celer"], "", accuracy


def gp(folder: Path) -> Iterator[Row]:
    found = json.loads(run_module(["benchmarks.gp"]).stdout)
    accuracy = f"log likelihood {found['our_likelihood']:.1f} / {found['stock_likelihood']:.1f}"
    yield "One Eq. 5 fit (GPy)", found["ours"], found["stock"], "", accuracy


def app(folder: Path) -> Iterator[Row]:
    cache = {"FLUTUI_CACHE_DIR": str(folder / "cache")}
    found = json.loads(run_module(["benchmarks.app", folder], cache).stdout)
    yield "App: first paint", found["first_paint"], None, "", ""
    for edit, label in [("steer", "a word added from a row"), ("letter", "a typed letter")]:
        yield f"App: {label}, to the ranking", found[f"{edit}_to_ranking"], None, "", ""
        refit = found[f"{edit}_to_estimates"], found["stock_refit"]
        yield f"App: {label}, to the estimates", *refit, "", ""


def posts(folder: Path) -> Iterator[Row]:
    found = json.loads(run_module(["benchmarks.posts"]).stdout)
    ours = found["flutui"]
    for name, peer in found["peers"].items():
        memory = f"{ours['peak_mb']:,} / {peer['peak_mb']:,}"
        accuracy = "equal counts" if peer["equal_counts"] else "COUNTS DIFFER"
        job = f"`count`, a million posts ({name})"
        yield job, ours["seconds"], peer["seconds"], memory, accuracy


def argo(folder: Path) -> Iterator[Row]:
    found = json.loads(run_module(["benchmarks.argo"]).stdout)
    accuracy = f"RMSE {found['our_rmse']:.3f} / {found['stock_rmse']:.3f}"
    yield "National `fusion` backtest (ARGO)", found["ours"], found["stock"], "", accuracy


def main() -> None:
    parts = {part.__name__: part for part in (batch, sweeps, path, gp, app, posts, argo)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    if not os.environ.get("FLUTUI_REFERENCE_DIR") and not sys.argv[1:]:
        del parts["argo"]
    # As an install does, and as the peers' libraries are.
    for package in ("core", "flutui"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    print("| Job | flutui (s) | Peer (s) | Ratio | Peak MB | Accuracy |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        run_module(["benchmarks.paper_scale", name])
        flutui(Path(name), "--batch")
        for part in sys.argv[1:] or parts:
            for job, ours, peer, *rest in parts[part](Path(name)):
                times = [figure(ours, 2), figure(peer, 2), f"{peer / ours:.1f}x" if peer else "-"]
                print("| " + " | ".join([job, *times, *rest]) + " |", flush=True)


if __name__ == "__main__":
    main()
