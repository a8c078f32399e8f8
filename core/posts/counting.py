"""The one call behind `flutui count`: how many posts hold each term, and its table of those."""

import gzip
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from core.data import headings
from core.data.headings import folded
from core.data.notes import counted, listing
from core.data.series.places import POOLED
from core.posts.corpus import BROKEN, NO_TEXT, NO_TIME, Chunk, Corpus, read_corpus
from core.posts.ngrams import Lexicon, pack, unpack
from core.posts.settings import CountSettings
from core.posts.times import ends_of
from core.posts.vocabulary import choose_terms, read_given
from core.support.errors import InputError
from core.support.files import atomic_writer
from core.support.progress import SILENT, Monitor
from core.support.text import csv_text

MOST_REGIONS = 5_000
MOST_CELLS = 250_000_000
_DATE_HEADINGS = {"day": "date", "week": "week_ending", "month": "month_ending"}
_LABEL_HINTS = (
    *(headings.AREA, headings.TERM, headings.ISSUED, headings.UNFINISHED),
    *(headings.YEAR, headings.MONTH, headings.WEEK, headings.DAY),
)


@dataclass(frozen=True, eq=False)
class Counts:
    """A row for each period and region that has posts, by period, with `POOLED` first."""

    period: str
    ends: np.ndarray
    regions: tuple[str, ...]
    terms: tuple[str, ...]
    posts: np.ndarray
    holding: np.ndarray
    """(rows, terms): how many of a row's posts hold the term."""
    columns: tuple[str, ...]
    """The input's columns of text, time and any region."""
    skipped: dict[str, int]
    warnings: tuple[str, ...]

    @property
    def region_names(self) -> list[str]:
        return sorted(set(self.regions) - {POOLED})

    @property
    def pooled(self) -> np.ndarray:
        return np.array([region == POOLED for region in self.regions])


def count_posts(settings: CountSettings, monitor: Monitor = SILENT) -> Counts:
    warnings: list[str] = []
    given = read_given(settings, warnings)
    with read_corpus(settings, monitor) as corpus:
        posts, names = _posts_by_cell(corpus)
        terms = choose_terms(corpus, given, len({period for period, _ in posts}), warnings)
        if len(posts) * len(terms) > MOST_CELLS:
            raise InputError(
                f"{len(posts):,} rows of {len(terms):,} terms are over the limit of {MOST_CELLS:,} "
                "values. Give a lower --max-terms, a longer --period or --region-column none."
            )
        rows = {cell: row for row, cell in enumerate(sorted(posts))}
        holding = np.zeros((len(rows), len(terms)), np.uint32)
        tally = partial(_tally, Lexicon(list(terms)))
        for cells, which, columns, counts in corpus.map(tally, "Counting terms"):
            own = np.array([rows[cell] for cell in cells], int)
            np.add.at(holding.ravel(), own[which] * len(terms) + columns, counts)
    # So far a pooled row holds only the posts that have no region.
    pooled = [row for (_, region), row in rows.items() if not region]
    for first, stop in pairwise([*pooled, len(rows)]):
        holding[first] = holding[first:stop].sum(axis=0)
    if corpus.garbled:
        warnings.append(
            f"Some characters could not be read in {counted(corpus.garbled, 'post')}. "
            "If the file is not UTF-8, name its encoding, as in --encoding cp1252."
        )
    if unseen := [name for name, n in zip(terms.values(), holding.max(0), strict=True) if not n]:
        warnings.append(f"No post holds {listing(unseen)}.")
    return Counts(
        period=settings.period,
        ends=ends_of(np.array([period for period, _ in rows]), settings),
        regions=tuple(names[region] for _, region in rows),
        terms=tuple(terms.values()),
        posts=np.array([posts[cell] for cell in rows]),
        holding=holding,
        columns=corpus.columns,
        skipped=dict(sorted(corpus.skipped.items())),
        warnings=(*_unreadable(corpus), *warnings),
    )


def _cells(chunk: Chunk) -> tuple[np.ndarray, list[tuple[int, str]]]:
    """Each post's place among the chunk's distinct periods and regions. '' is no region."""
    codes, distinct = pd.factorize(pack(chunk.periods, chunk.regions))
    keys = ["" if folded(name) == POOLED else folded(name) for name in chunk.region_names]
    periods, regions = (half.tolist() for half in unpack(distinct))
    return codes, [(period, keys[region]) for period, region in zip(periods, regions, strict=True)]


def _posts_by_cell(corpus: Corpus) -> tuple[Counter[tuple[int, str]], dict[str, str]]:
    """The posts in each period and region, with '' for all, and each region's first spelling."""
    posts: Counter[tuple[int, str]] = Counter()
    names = {"": POOLED}
    for chunk in corpus.chunks("Counting posts"):
        names = {folded(name): name for name in reversed(chunk.region_names)} | names
        if len(names) > MOST_REGIONS:
            raise InputError(
                f"The region column has more than {MOST_REGIONS:,} values. Name another with "
                "--region-column, or give --region-column none."
            )
        codes, cells = _cells(chunk)
        for (period, region), count in zip(cells, np.bincount(codes).tolist(), strict=True):
            posts.update(dict.fromkeys([(period, region), (period, "")], count))
    return posts, names


def _tally(
    lexicon: Lexicon, chunk: Chunk
) -> tuple[list[tuple[int, str]], np.ndarray, np.ndarray, np.ndarray]:
    """The chunk's cells, then a cell, a term and a count for each pair that occurs."""
    codes, cells = _cells(chunk)
    posts, terms = lexicon.find(chunk)
    pairs, counts = np.unique(pack(codes[posts], terms), return_counts=True)
    return cells, *unpack(pairs), counts.astype(np.uint32)


def _unreadable(corpus: Corpus) -> list[str]:
    kinds = [kind for kind in (BROKEN, NO_TEXT, NO_TIME) if corpus.skipped[kind]]
    if not kinds:
        return []
    total = counted(sum(corpus.skipped[kind] for kind in kinds), "row")
    parts = "; ".join(f"{kind}: {corpus.skipped[kind]:,}" for kind in kinds)
    example = f", such as {corpus.unreadable_time[:40]!r}" if corpus.unreadable_time else ""
    return [f"{total} could not be read ({parts}{example})."]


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
