"""Counts as a table of frequencies that every command reads."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson

from core.data import headings
from core.posts.counting import Counts
from core.support.files import atomic_writer
from core.support.text import csv_text

_DATE_HEADINGS = {"day": "date", "week": "week_ending", "month": "month_ending"}
_LABEL_HINTS = (
    *(headings.AREA, headings.TERM, headings.ISSUED, headings.UNFINISHED),
    *(headings.YEAR, headings.MONTH, headings.WEEK, headings.DAY),
)


def csv_lines(counts: Counts) -> Iterator[bytes]:
    labels = _labels(counts)
    yield csv_text([*labels, *_term_headings(counts)], []).encode()
    for row, cells in enumerate(zip(*labels.values(), strict=True)):
        shares = (counts.holding[row] / counts.posts[row]).astype(np.float32)
        numbers = orjson.dumps(shares, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
        yield csv_text(cells, []).rstrip("\n").encode() + b"," + numbers + b"\n"


def write_counts(counts: Counts, path: Path) -> None:
    """Parquet or gzipped CSV if the name says so, and otherwise CSV."""
    with atomic_writer(path) as file:
        if path.suffix.lower() == ".parquet":
            import pyarrow as pa
            import pyarrow.parquet as pq

            labels = _labels(counts)
            shares = np.empty(counts.holding.shape[::-1], np.float32)
            np.divide(counts.holding.T, counts.posts, out=shares)
            table = pa.table([*labels.values(), *shares], [*labels, *_term_headings(counts)])
            pq.write_table(table, file, use_dictionary=False, write_statistics=False)
        elif path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                packed.writelines(csv_lines(counts))
        else:
            file.writelines(csv_lines(counts))


def _labels(counts: Counts) -> dict[str, list[str]]:
    dates = {_DATE_HEADINGS[counts.period]: counts.ends.astype(str).tolist()}
    return dates | ({"region": list(counts.regions)} if counts.region_names else {})


def _term_headings(counts: Counts) -> list[str]:
    """A term such as 'city' would be read back as a label. A stop word changes no score."""
    taken = {headings.squeezed(label) for label in _labels(counts)}

    def is_label(term: str) -> bool:
        return headings.squeezed(term) in taken or any(hint(term) for hint in _LABEL_HINTS)

    return [f"the {term}" if is_label(term) else term for term in counts.terms]
