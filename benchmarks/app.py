"""How soon the app paints, at paper scale.

Usage: python -m benchmarks.app DIR, where paper_scale wrote DIR. Prints JSON.

The real process runs on a 120x40 pseudo-terminal, with its data already in the disk cache. Each
time runs from a key's byte being written to the paint being read, so a typed letter's time
includes the whole typing pause. The stock refits have their data in memory and draw nothing:
`stock_refit` is the stock script's job, with and without the concept, and `stock_concept_refit`
is the half of it that an edit changes.
"""

import json
import re
import statistics
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import stock
from benchmarks.measuring import timed
from benchmarks.terminal import ESTIMATED, Terminal
from core.backtest.results import Result
from core.engine import Engine
from core.study.settings import Study

_STARTS = 5
_ON_TOPIC = re.compile(r"([\d,]+) on topic")


def measure(folder: Path) -> dict[str, float]:
    """Medians in seconds, the bytes sent, and the stock refits over a steered edit."""
    study = Study(queries=(folder / "queries.csv",), truth=folder / "truth.csv")
    result = Engine().run(study)
    samples = defaultdict(list)
    for start in range(_STARTS):
        words = [*study.queries, "--truth", study.truth]
        with tempfile.TemporaryDirectory() as state, Terminal(words, state) as terminal:
            samples["first_paint"].append(terminal.wait_for("flutui"))
            samples["first_estimates"].append(terminal.wait_for(ESTIMATED))
            for name, value in _edits(terminal) if start == 0 else ():
                samples[name].append(value)
    figures = {name: statistics.median(values) for name, values in samples.items()}
    for size in (80, 24), (160, 48):
        figures["typing_bytes_{}x{}".format(*size)] = _typing_bytes(size)
    concept = _stock_seconds(result, np.flatnonzero(result.ranking.on_topic))
    both = concept + _stock_seconds(result, result.ranking.order)
    for name, seconds in {"stock_refit": both, "stock_concept_refit": concept}.items():
        figures |= {name: seconds, f"{name}_ratio": seconds / figures["steer_to_estimates"]}
    return {name: round(value, 3) for name, value in figures.items()}


def _edits(terminal: Terminal) -> Iterator[tuple[str, float]]:
    """Every edit gives a study that has not been run before, and a new count of queries."""
    # Each is its kind, the keys that lead up to it, and the key that is timed.
    edits = [("threshold", "", "]")] * 5 + [("steer", "j" * 7, "+")] * 5
    edits += [("letter", "" if at else "c", letter) for at, letter in enumerate("cough")]
    terminal.rest(3)
    count = _ON_TOPIC.findall(terminal.painted)[-1]
    for kind, lead, key in edits:
        terminal.send(lead)
        terminal.rest(0.5)
        terminal.send(key)
        yield f"{kind}_to_ranking", terminal.wait_for(rf"(?<![\d,])(?!{count} ){_ON_TOPIC.pattern}")
        count = _ON_TOPIC.findall(terminal.painted)[-1]
        yield f"{kind}_to_estimates", terminal.wait_for(ESTIMATED)
    terminal.rest(0.5)
    yield "idle_bytes", terminal.rest(3)


def _typing_bytes(size: tuple[int, int]) -> int:
    """What is sent for a seven-key concept edit on the sample, if each key's work is finished."""
    with tempfile.TemporaryDirectory() as state, Terminal([], state, size) as terminal:
        terminal.wait_for(ESTIMATED)
        terminal.rest(3)
        sent = 0
        for key in "cdengue":
            terminal.send(key)
            sent += terminal.rest(1)
        return sent


def _stock_seconds(result: Result, pool: np.ndarray) -> float:
    dataset, dates = result.dataset, pd.DatetimeIndex(result.dataset.ends)
    queries, truth = (
        pd.DataFrame(dataset.values, dates, dtype=float),
        pd.Series(dataset.truth, dates),
    )
    with warnings.catch_warnings(action="ignore"):
        return timed(lambda: stock.backtest(queries, truth, pool, 0.3, stock.elastic_net), 3)[0]


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
