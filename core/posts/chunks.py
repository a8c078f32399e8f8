"""A batch of raw rows, tokenised into the arrays that every later pass works on."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
import pandas as pd
import xxhash

from core.data.headings import folded
from core.embeddings.tokens import stop_words
from core.posts.records import Row
from core.posts.settings import CountSettings
from core.posts.times import local_times, periods_of
from core.posts.words import is_retweet, post_words, stem_key

DISTINCTIVE_WORDS = 8
"""Two people rarely write this many identical words by chance."""
BROKEN, NO_TEXT, NO_TIME = "broken rows", "rows with no text", "rows with no readable time"
RETWEETS, REPEATS = "retweets", "repeated posts"


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    """The text, the time and any region."""
    settings: CountSettings


@dataclass(frozen=True, eq=False)
class Chunk:
    words: list[str]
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
    settings = batch.settings
    whole = [row for row in batch.rows if row]
    rows = [row for row in whole if row[0] and not row[0].isspace()]
    times = local_times([row[1] for row in rows], settings)
    dated = ~np.isnat(times)
    wanted = dated & np.array([settings.keep_repeats or not is_retweet(r[0]) for r in rows], bool)
    skipped = Counter(
        {
            BROKEN: len(batch.rows) - len(whole),
            NO_TEXT: len(whole) - len(rows),
            NO_TIME: int((~dated).sum()),
            RETWEETS: int((dated & ~wanted).sum()),
        }
    )
    unreadable_time = next((row[1] for row in compress(rows, ~dated) if row[1]), None)
    rows, times = list(compress(rows, wanted)), times[wanted]

    posts = [post_words(row[0]) for row in rows]
    places = [(row[2] or "").strip() if len(row) > 2 else "" for row in rows]
    chunk = _chunk(posts, periods_of(times, settings), places, settings.language)
    identities = np.zeros(len(rows), np.uint64)
    if not settings.keep_repeats:
        identities = _identities(posts, times, chunk)
    # Dropping a chunk's own repeats here keeps a viral post from filling one file on disk.
    first = ~pd.Index(identities).duplicated() | (identities == 0)
    skipped[REPEATS] = int((~first).sum())
    garbled = sum("\ufffd" in row[0] for row in rows)
    return Tokenised(chunk.keeping(first), identities[first], skipped, unreadable_time, garbled)


def _chunk(posts: list[list[str]], periods: np.ndarray, places: list[str], language: str) -> Chunk:
    tokens, words = pd.factorize(np.array(list(chain.from_iterable(posts)), object))
    owners = np.repeat(np.arange(len(posts), dtype=np.int32), np.array(list(map(len, posts)), int))
    ignored = stop_words(language)
    counted = np.array([word not in ignored for word in words], bool)[tokens]
    regions, region_names = pd.factorize(np.array(places, object))
    return Chunk(
        words=list(words),
        stems=np.array([stem_key(word, language) for word in words], np.uint64),
        tokens=tokens[counted].astype(np.int32),
        owners=owners[counted],
        periods=periods.astype(np.int32),
        regions=regions.astype(np.int32),
        region_names=list(region_names),
    )


def _identities(posts: list[list[str]], times: np.ndarray, chunk: Chunk) -> np.ndarray:
    """A long post repeats its words in the same period and region; a short one its moment too."""
    seconds = times.astype(np.int64).tolist()
    regions = [folded(name) for name in chunk.region_names]
    keys = []
    for words, second, period, region in zip(
        posts, seconds, chunk.periods.tolist(), chunk.regions.tolist(), strict=True
    ):
        is_long = len(words) >= DISTINCTIVE_WORDS
        spelled = f"{period if is_long else second} {regions[region]}\n{' '.join(words)}"
        # A bare date, read as midnight, is no moment.
        can_repeat = is_long or (words and second % 86400)
        keys.append(xxhash.xxh3_64_intdigest(spelled.encode()) if can_repeat else 0)
    return np.array(keys, np.uint64)
