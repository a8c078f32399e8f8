"""What the default concept keeps and throws out, and how fast an edit is at the paper's scale.

Usage: python -m benchmarks.concept [FOLDER]
FOLDER holds the output of `benchmarks.paper_scale --real`, or it is made afresh. The concept's
effect on the error is the last line of benchmarks.accuracy.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import paper_scale
from benchmarks.measuring import reference_data
from core import Engine, Study
from core.study.edits import concept_of, steered, with_words

LARGE_STATES = "TX", "NY", "VA", "WA", "MA"
ADDED = "tamiflu", "robitussin", "thermometer"
EDITS = "cough", "chills", "tamiflu", "sore throat", "pneumonia"

Row = tuple[str, str]


def correlate(engine: Engine, data: Path) -> tuple[np.ndarray, np.ndarray]:
    """Whether each query is kept: those labelled on topic, and those labelled off topic."""
    folder = data / "us-national"
    study = Study().changed(queries=folder / "correlate-2009.csv", truth=folder / "ILINet.csv")
    off = np.isin(engine.dataset(study).names, (folder / "off-topic.txt").read_text().splitlines())
    kept = engine.ranking(study).on_topic
    return kept[~off], kept[off]


def tamiflu(engine: Engine, data: Path, state: str) -> np.ndarray:
    """Whether each of a state's Tamiflu and oseltamivir queries that has any data is kept."""
    files = {"queries": data / f"us-states/{state}.csv.gz", "truth": data / "us-states/ili.csv"}
    study = Study().changed(truth_column=state, **files)
    dataset = engine.dataset(study)
    named = np.flatnonzero(["tamiflu" in each or "oseltamivir" in each for each in dataset.names])
    return engine.ranking(study).on_topic[named[(dataset.values[:, named] > 0).any(axis=0)]]


def after_adding(engine: Engine, data: Path) -> np.ndarray:
    """Whether each query that C1 keeps is still kept after three more positive words."""
    folder = data / "us-recent"
    study = Study().changed(queries=folder / "queries.csv.gz", truth=folder / "ili.csv")
    more = with_words(study, positive=concept_of(study).positive + ADDED)
    return engine.ranking(more).on_topic[engine.ranking(study).on_topic]


def real_rows(engine: Engine, data: Path) -> Iterator[Row]:
    on, off = correlate(engine, data)
    yield "Correlate: on topic kept; off topic kept", f"{_count(on)}; {_count(off)}"
    states = sorted(path.name[:2] for path in data.glob("us-states/??.csv.gz"))
    kept = {state: tamiflu(engine, data, state) for state in states}
    large = np.concatenate([kept.pop(state) for state in LARGE_STATES])
    yield "Tamiflu and oseltamivir queries that have data, 5 large states", _count(large)
    yield f"The same, {len(kept)} smaller states", _count(np.concatenate([*kept.values()]))
    yield (
        f"Searches: still kept after adding {', '.join(ADDED)}",
        _count(after_adding(engine, data)),
    )


def planted_rows(engine: Engine, folder: Path) -> Iterator[Row]:
    study = Study().changed(queries=folder / "queries.csv", truth=folder / "truth.csv")
    roles = pd.read_csv(folder / "planted.csv")["role"].to_numpy()
    result = engine.review(study)
    for role in ("flu", "spurious"):
        planted = roles == role
        yield (
            f"Paper scale, simulated: {role} queries kept",
            _count(result.ranking.on_topic[planted]),
        )
    seconds = []
    for word in EDITS:
        start = time.process_time()
        engine.review(study := steered(study, "positive", word))
        seconds.append(time.process_time() - start)
    yield "Paper scale: a new word to new estimates", f"{1000 * statistics.median(seconds):.0f} ms"


def _count(kept: np.ndarray) -> str:
    return f"{kept.sum()} of {len(kept)}"


def main() -> None:
    engine = Engine()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not sys.argv[1:]:
            paper_scale.write(folder, real=True)
        print("| With the defaults | |\n|---|---|")
        for label, found in [*real_rows(engine, reference_data()), *planted_rows(engine, folder)]:
            print(f"| {label} | {found} |")


if __name__ == "__main__":
    main()
