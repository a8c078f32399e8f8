"""The posts, read and tokenised once into a temporary file that later passes stream through.

Whatever grows with their number stays on disk, in files with no name, which outlast no run.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from core.data.headings import folded
from core.embeddings.tokens import stop_words
from core.posts.records import (
    PostBlock,
    holds_queries,
    joined,
    open_records,
    post_columns,
    post_files,
)
from core.posts.settings import CountSettings
from core.posts.times import local_times, periods_of, settled_order
from core.posts.words import are_retweets, stem_keys, words_of_posts
from core.support.cluster import map_tasks
from core.support.errors import InputError
from core.support.progress import Monitor

DISTINCTIVE_WORDS = 8
"""Two people rarely write this many identical words by chance."""
BROKEN, NO_TEXT, NO_TIME = "broken rows", "rows with no text", "rows with no readable time"
RETWEETS, REPEATS = "retweets", "repeated posts"
Outcome = TypeVar("Outcome")

# Python sees each distinct word of a batch, so a larger batch costs less for each post.
BATCH_ROWS, _BATCH_BYTES = 100_000, 2**23
_BATCHES_AT_ONCE = 4
PAIR = np.dtype([("key", np.uint64), ("value", np.int64)])
MOST_PAIRS_HELD = 2**19
_SPLIT_BITS = 5
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Chunk:
    words: pa.Array
    """The distinct words, with `stems` as the key of each one's stem."""
    stems: np.ndarray
    tokens: np.ndarray
    """The words of all the posts in a row, without stop words, with `owners` as their posts."""
    owners: np.ndarray
    periods: np.ndarray
    regions: np.ndarray
    """Each post's place in `region_names`, in which '' is no region."""
    region_names: list[str]

    def keeping(self, posts: np.ndarray) -> "Chunk":
        if posts.all():
            return self
        kept = posts[self.owners]
        return replace(
            self,
            tokens=self.tokens[kept],
            owners=(np.cumsum(posts, dtype=np.int32) - 1)[self.owners[kept]],
            periods=self.periods[posts],
            regions=self.regions[posts],
        )


@dataclass(frozen=True, eq=False)
class Tokenised:
    chunk: Chunk
    identities: np.ndarray
    """Equal for posts that repeat each other; zero for one that cannot be a repeat."""
    skipped: Counter[str]
    unreadable_time: str | None
    garbled: int
    """The posts with bytes that are no text in the file's encoding."""


def tokenise(batch: tuple[PostBlock, CountSettings]) -> Tokenised:
    """The block's columns are the text, the time and any region. The settings are its file's."""
    block, settings = batch
    whole = block.table
    table = whole.filter(pc.not_equal(pc.utf8_trim_whitespace(whole[0]), ""))
    times = local_times(table[1].combine_chunks(), settings)
    dated = ~np.isnat(times)
    wanted = dated if settings.keep_repeats else dated & ~are_retweets(table[0])
    skipped = Counter(
        {
            BROKEN: block.broken,
            NO_TEXT: len(whole) - len(table),
            NO_TIME: int((~dated).sum()),
            RETWEETS: int((dated & ~wanted).sum()),
        }
    )
    unreadable_time = next(filter(None, table[1].filter(pa.array(~dated)).to_pylist()), None)
    table, times = table.filter(pa.array(wanted)), times[wanted]

    texts = table[0].combine_chunks()
    words, tokens, owners = words_of_posts(texts)
    places = table[2].combine_chunks() if table.num_columns > 2 else pa.nulls(len(table), "string")
    regions = pc.utf8_trim_whitespace(places.fill_null("")).dictionary_encode()
    chunk = Chunk(
        words=pa.array(words, pa.string()),
        stems=np.fromiter(map(stem_keys(settings.language), words), np.uint64, len(words)),
        tokens=tokens,
        owners=owners,
        periods=periods_of(times, settings).astype(np.int32),
        regions=regions.indices.to_numpy(),
        region_names=regions.dictionary.to_pylist(),
    )
    identities = np.zeros(len(table), np.uint64)
    if not settings.keep_repeats:
        identities = _identities(chunk, times)
    # Dropping a chunk's own repeats here keeps a viral post from filling one file on disk.
    first = ~pd.Index(identities).duplicated() | (identities == 0)
    skipped[REPEATS] = int((~first).sum())
    garbled = pc.match_substring_regex(texts, "\ufffd").true_count
    is_stop_word = pc.is_in(chunk.words, pa.array(stop_words(settings.language), pa.string()))
    counted = ~np.asarray(is_stop_word, bool)[tokens]
    chunk = replace(chunk, tokens=tokens[counted], owners=owners[counted]).keeping(first)
    return Tokenised(chunk, identities[first], skipped, unreadable_time, garbled)


def _identities(chunk: Chunk, times: np.ndarray) -> np.ndarray:
    """Hash each post by its words, region and period or, if it is short, its exact time."""
    sizes, seconds = np.bincount(chunk.owners, minlength=len(times)), times.astype(np.int64)
    is_long = sizes >= DISTINCTIVE_WORDS
    posts = pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), chunk.words.take(chunk.tokens))
    regions = pa.array(map(folded, chunk.region_names), pa.string()).take(chunk.regions)
    when = pa.array(np.where(is_long, chunk.periods, seconds)).cast(pa.string())
    spelled = pc.binary_join_element_wise(when, regions, pc.binary_join(posts, " "), "\n")
    keys = map(xxhash.xxh3_64_intdigest, spelled.cast(pa.binary()).to_pylist())
    # A bare date, read as midnight, is no moment.
    can_repeat = is_long | ((sizes > 0) & (seconds % 86400 > 0))
    return np.fromiter(keys, np.uint64, len(times)) * can_repeat


class Corpus:
    def __init__(self, settings: CountSettings, monitor: Monitor, file: IO[bytes]) -> None:
        self.settings, self.monitor = settings, monitor
        self.skipped: Counter[str] = Counter()
        self.unreadable_time: str | None = None
        self.garbled = 0
        self.columns: tuple[str, ...] = ()
        self._file, self._chunk_count, self._size, self._fraction = file, 0, 0, 0.0
        self._repeated: np.ndarray = np.zeros(0, bool)

    @property
    def post_count(self) -> int:
        return self._size - int(np.count_nonzero(self._repeated))

    def chunks(self, label: str) -> Iterator[Chunk]:
        self._file.seek(0)
        start = 0
        for index in range(self._chunk_count):
            self.monitor.step(label, index / self._chunk_count)
            chunk = pickle.load(self._file)
            start += len(chunk.periods)
            yield chunk.keeping(~self._repeated[start - len(chunk.periods) : start])

    def map(self, function: Callable[[Chunk], Outcome], label: str) -> Iterator[Outcome]:
        """`function` of each chunk, on the cluster if there is one."""
        quiet = self.monitor.quiet()
        return map_tasks(
            function, self.chunks(label), self.settings.scheduler, quiet, threads=_BATCHES_AT_ONCE
        )

    def read(self, identities: IO[bytes], flags: IO[bytes]) -> None:
        def report(label: str, _: float | None) -> None:
            self.monitor.report(label, self._fraction)

        monitor, scheduler = Monitor(report, self.monitor.should_stop), self.settings.scheduler
        batches, label = self._batches(), "Reading posts"
        for done in map_tasks(tokenise, batches, scheduler, monitor, label, _BATCHES_AT_ONCE):
            pickle.dump(done.chunk, self._file, pickle.HIGHEST_PROTOCOL)
            places = np.flatnonzero(done.identities)
            write_pairs(identities, done.identities[places], self._size + places)
            self._chunk_count += 1
            self._size += len(done.identities)
            self.skipped += done.skipped
            self.garbled += done.garbled
            self.unreadable_time = self.unreadable_time or done.unreadable_time
        self._repeated = np.memmap(flags, bool, "w+", shape=self._size or 1)
        for pairs in pair_groups(identities):
            self.monitor.step("Finding repeated posts")
            repeats = np.delete(pairs["value"], np.unique(pairs["key"], return_index=True)[1])
            self._repeated[repeats] = True
            self.skipped += {REPEATS: len(repeats)}

    def _batches(self) -> Iterator[tuple[PostBlock, CountSettings]]:
        files = post_files(self.settings.posts)
        for index, path in enumerate(files):
            settings = self.settings.changed(date_order=self._date_order(path))
            with open_records(path, partial(post_columns, settings), settings.encoding) as records:
                self.columns = self.columns or tuple(records.columns)
                if holds_queries(records.columns[0]):
                    settings = settings.changed(keep_repeats=True)
                for block in joined(records.blocks, BATCH_ROWS, _BATCH_BYTES):
                    self._fraction = (index + records.fraction()) / len(files)
                    yield block, settings

    def _date_order(self, path: Path) -> str | None:
        if self.settings.date_order:
            return self.settings.date_order
        choose = partial(post_columns, self.settings)
        with open_records(path, choose, self.settings.encoding) as records:
            return settled_order(row[1] for row in records.rows)


@contextmanager
def read_corpus(settings: CountSettings, monitor: Monitor) -> Iterator[Corpus]:
    with ExitStack() as stack:
        chunks, identities, flags = (stack.enter_context(tempfile.TemporaryFile()) for _ in "123")
        corpus = Corpus(settings, monitor, chunks)
        corpus.read(identities, flags)
        if not corpus.post_count:
            found = ", ".join(f"{count:,} {kind}" for kind, count in corpus.skipped.items())
            example = (
                f" A time reads {corpus.unreadable_time[:40]!r}." if corpus.unreadable_time else ""
            )
            raise InputError(
                f"There is no post to count: the input has {found or 'no rows'}.{example} "
                "Check --text-column and --time-column."
            )
        yield corpus


def write_pairs(file: IO[bytes], keys: np.ndarray, values: np.ndarray) -> None:
    pairs = np.empty(len(keys), PAIR)
    pairs["key"], pairs["value"] = keys, values
    file.write(pairs.tobytes())


def pair_groups(file: IO[bytes], used_bits: int = 0) -> Iterator[np.ndarray]:
    """The file's pairs in groups that fit in memory: a key's are together, in written order."""
    size = file.tell() // PAIR.itemsize
    file.seek(0)
    if size <= MOST_PAIRS_HELD or used_bits + _SPLIT_BITS > 64:
        yield np.frombuffer(file.read(), PAIR)
        return
    with ExitStack() as stack:
        parts = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(2**_SPLIT_BITS)]
        while block := file.read(MOST_PAIRS_HELD * PAIR.itemsize):
            pairs = np.frombuffer(block, PAIR)
            homes = (pairs["key"] * _MIXER) << np.uint64(used_bits) >> np.uint64(64 - _SPLIT_BITS)
            stops = np.bincount(homes := homes.astype(np.uint8), minlength=len(parts)).cumsum()
            by_home = np.split(pairs.take(homes.argsort(kind="stable")), stops[:-1])
            for part, own in zip(parts, by_home, strict=True):
                part.write(own.tobytes())
        for part in parts:
            yield from pair_groups(part, used_bits + _SPLIT_BITS)
