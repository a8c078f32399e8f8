"""How long embedding, ranking and reopening word vectors take.

    python -m benchmarks.words FOLDER

FOLDER holds the paper-scale input, whose `planted.csv` gives the query texts.
"""

import argparse
import csv
import itertools
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import timed
from core.concepts.ranking import rank
from core.concepts.settings import ConceptSettings
from core.embeddings.formats import VectorFile
from core.embeddings.hub import hub_model
from core.embeddings.model import ModelVectors
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.space import query_space
from core.support.progress import SILENT

FILE_WORDS, FILE_DIMENSIONS = 200_000, 100


def ranking_seconds(names: tuple[str, ...]) -> dict[str, float]:
    settings = ConceptSettings()
    first, _ = timed(lambda: query_space(names, settings))
    reopen, space = timed(lambda: query_space(names, settings), 3)
    return {"embed": first, "reopen": reopen, "rank": timed(lambda: rank(space, settings), 5)[0]}


def reopening_seconds(folder: Path, binary: bool) -> dict[str, float]:
    from gensim.models import KeyedVectors

    keyed, path = KeyedVectors(FILE_DIMENSIONS), folder / f"vectors-{binary}"
    values = np.random.default_rng(0).normal(size=(FILE_WORDS, FILE_DIMENSIONS))
    keyed.add_vectors([f"word{row}" for row in range(FILE_WORDS)], values)
    keyed.save_word2vec_format(str(path), binary=binary)
    return {
        "gensim": timed(lambda: KeyedVectors.load_word2vec_format(str(path), binary=binary))[0],
        "first": timed(lambda: VectorFile(path).vectors(["word7"]))[0],
        "reopen": timed(lambda: VectorFile(path).vectors(["word7"]), 3)[0],
    }


def measure(names: list[str]) -> dict[str, Any]:
    files = hub_model(DEFAULT_EMBEDDINGS, SILENT)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FLUTUI_CACHE_DIR"] = folder
        seconds: dict[str, Any] = {}
        for count in (len(names), 10 * len(names), 1_000_000):
            longer = (f"{name} {lap}" for lap in itertools.count() for name in names)
            texts = tuple(itertools.islice(itertools.chain(names, longer), count))
            seconds[f"{count} queries"] = ranking_seconds(texts)
        seconds["a new word"] = timed(lambda: ModelVectors(files).vectors(["sniffliest"]))[0]
        seconds["text file"] = reopening_seconds(Path(folder), binary=False)
        seconds["binary file"] = reopening_seconds(Path(folder), binary=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    with (parser.parse_args().folder / "planted.csv").open(encoding="utf-8") as file:
        print(json.dumps(measure([row["query"] for row in csv.DictReader(file)]), indent=2))


if __name__ == "__main__":
    main()
