"""A batch of raw rows, tokenised into the arrays that every later pass works on."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from core.data.headings import folded
from core.embeddings.tokens import stop_words
from core.posts.blocks import Block
from core.posts.settings import CountSettings
from core.posts.times import local_times, periods_of
from core.posts.words import are_retweets, stem_keys, words_of_posts

DISTINCTIVE_WORDS = 8
"""Two people rarely write this many identical words by chance."""
BROKEN, NO_TEXT, NO_TIME = "broken rows", "rows with no text", "rows with no readable time"
RETWEETS, REPEATS = "retweets", "repeated posts"


@dataclass(frozen=True)
class Batch:
    rows: Block
    """The text, the time and any region."""
    settings: CountSettings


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


def tokenise(batch: Batch) -> Tokenised:
    settings, whole = batch.settings, batch.rows.table
    table = whole.filter(pc.not_equal(pc.utf8_trim_whitespace(whole[0]), ""))
    times = local_times(table[1].combine_chunks(), settings)
    dated = ~np.isnat(times)
    wanted = dated if settings.keep_repeats else dated & ~are_retweets(table[0])
    skipped = Counter(
        {
            BROKEN: batch.rows.broken,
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
    chunk = _without(chunk, stop_words(settings.language)).keeping(first)
    return Tokenised(chunk, identities[first], skipped, unreadable_time, garbled)


def _without(chunk: Chunk, words: frozenset[str]) -> Chunk:
    is_ignored = pc.is_in(chunk.words, pa.array(words, pa.string()))
    counted = ~np.asarray(is_ignored, bool)[chunk.tokens]
    return replace(chunk, tokens=chunk.tokens[counted], owners=chunk.owners[counted])


def _identities(chunk: Chunk, times: np.ndarray) -> np.ndarray:
    """A long post repeats its words in the same period and region; a short one its moment too."""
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
