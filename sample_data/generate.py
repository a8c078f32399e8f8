"""Rebuild the simulated sample: `python -m sample_data.generate [FOLDER]`."""

import argparse
import gzip
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.embeddings.formats import VectorTable, write_exported
from core.embeddings.hub import hub_model
from core.embeddings.settings import DEFAULT_EMBEDDINGS
from core.embeddings.source import open_vectors
from core.export.vectors import exported_table
from core.support.files import atomic_writer
from core.support.progress import SILENT
from core.support.text import csv_text
from sample_data import epidemic, regional, reporting, searches

SEED = 2017
PENDING_WEEKS = 2
_VECTOR_COUNT = 10_000


def write_series(
    path: Path, title: str, ends: np.ndarray, names: Sequence[str], values: np.ndarray
) -> None:
    rows = ([end, *row] for end, row in zip(ends, values.tolist(), strict=True))
    write_rows(path, title, names, rows)


def write_rows(path: Path, title: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    content = f"# Simulated {title}\n{csv_text(['week_ending', *names], rows)}".encode()
    with atomic_writer(path) as file:
        file.write(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def write_tables(folder: Path) -> None:
    rng = np.random.default_rng(SEED)
    ends = epidemic.week_ends("2015-08-08", "2025-02-22")
    illness = epidemic.illness(ends, rng)
    write_series(
        folder / "simulated-queries.csv.gz",
        "searches per ten million",
        ends,
        list(searches.query_groups()),
        searches.national(ends, illness, rng),
    )
    final = epidemic.reported(illness, rng, 1_500_000)
    write_rows(
        folder / "simulated-ili.csv",
        "influenza-like illness per 100 000 people",
        ["as_of", "simulated ILI rate"],
        reporting.reports(ends[:-PENDING_WEEKS], final, rng.spawn(1)[0]),
    )
    ends = epidemic.week_ends("2019-08-03", "2024-07-27")
    write_series(
        folder / "panel.csv",
        f"illness rates with a planted change of {epidemic.PLANTED_EFFECT:.0%} in "
        f"{' and '.join(epidemic.TREATED)} from {epidemic.CAMPAIGN[0]} to {epidemic.CAMPAIGN[1]}",
        ends,
        epidemic.REGIONS,
        epidemic.reported(epidemic.regional_illness(ends, rng), rng, 800_000),
    )
    queries, reports = regional.tables(rng.spawn(1)[0])
    write_rows(
        folder / "regional-queries.csv.gz",
        "searches per ten million",
        ["region", *regional.query_groups()],
        queries,
    )
    write_rows(
        folder / "regional-ili.csv.gz",
        "influenza-like illness per 100 000 people",
        ["region", "as_of", "simulated ILI rate"],
        reports,
    )


def write_vectors(folder: Path) -> None:
    """What `flutui vectors export` would write, plus common words, at one byte a number."""
    source, texts = open_vectors(DEFAULT_EMBEDDINGS), list(searches.query_groups())
    needed = set(exported_table(source, texts, "english").words)
    tokenizer = json.loads(hub_model(DEFAULT_EMBEDDINGS, SILENT).tokenizer.read_bytes())
    pieces = tokenizer["model"]["vocab"]
    plain = (word for word in pieces if word.isascii() and word.isalpha() and len(word) > 2)
    common = sorted(set(plain) - needed, key=pieces.get)[: _VECTOR_COUNT - len(needed)]
    table = exported_table(source, texts, "english", common)
    # Cosines ignore a scale that all vectors share.
    bytewise = np.round(table.vectors * 127 / np.abs(table.vectors).max()).astype(np.int8)
    write_exported(VectorTable(table.words, bytewise, table.general_words), folder / "vectors.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().folder
    write_tables(folder)
    write_vectors(folder)


if __name__ == "__main__":
    main()
