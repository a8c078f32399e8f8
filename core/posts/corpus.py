"""The posts, read and tokenised once into a temporary file that later passes stream through."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from core.posts.blocks import joined
from core.posts.chunks import REPEATS, Batch, Chunk, tokenise
from core.posts.columns import holds_queries, post_columns
from core.posts.records import open_records, post_files
from core.posts.settings import CountSettings
from core.posts.spill import pair_groups, write_pairs
from core.posts.times import settled_order
from core.support.cluster import map_tasks
from core.support.errors import InputError
from core.support.progress import Monitor

Outcome = TypeVar("Outcome")

# Python sees each distinct word of a batch, so a larger batch costs less for each post.
BATCH_ROWS, _BATCH_BYTES = 100_000, 2**23
_BATCHES_AT_ONCE = 4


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

    def _batches(self) -> Iterator[Batch]:
        files = post_files(self.settings.posts)
        for index, path in enumerate(files):
            settings = self.settings.changed(date_order=self._date_order(path))
            with open_records(path, partial(post_columns, settings), settings.encoding) as records:
                self.columns = self.columns or tuple(records.columns)
                if holds_queries(records.columns[0]):
                    settings = settings.changed(keep_repeats=True)
                for block in joined(records.blocks, BATCH_ROWS, _BATCH_BYTES):
                    self._fraction = (index + records.fraction()) / len(files)
                    yield Batch(block, settings)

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
