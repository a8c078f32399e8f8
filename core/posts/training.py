"""Training word2vec on the user's own texts, through gensim, as in the paper."""

import logging
import math
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from core.posts.records import needed_column, open_records, post_files
from core.posts.settings import TrainSettings
from core.posts.words import post_words
from core.support.errors import InputError
from core.support.files import atomic_writer
from core.support.progress import SILENT, Monitor

PAPER_POSTS, PAPER_MIN_COUNT = 215_000_000, 500
MOST_DIMENSIONS = 4096
WIDEST_WINDOW = 50
_MOST_WORDS = 10_000_000
_MOST_THREADS = 16


@dataclass(frozen=True)
class Trained:
    texts: int
    skipped: int
    """Rows that were broken, or had no words."""
    words: int
    min_count: int
    window: int


def suitable_min_count(texts: int) -> int:
    """The paper's 500 for its 215 million posts, scaled as a vocabulary grows: by the root."""
    return max(2, round(PAPER_MIN_COUNT * math.sqrt(texts / PAPER_POSTS)))


def train_vectors(settings: TrainSettings, out: Path, monitor: Monitor = SILENT) -> Trained:
    if settings.dimensions > MOST_DIMENSIONS:
        raise InputError(f"--dimensions is over the limit of {MOST_DIMENSIONS:,}. Choose fewer.")
    logging.getLogger("gensim").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder:
        # From a file of words, gensim's threads train without holding Python's lock.
        corpus, written = Path(folder, "words.txt"), Path(folder, "vectors")
        texts, skipped, longest = _write_words(settings, corpus, monitor)
        model = Word2Vec(
            vector_size=settings.dimensions,
            sg=0,
            negative=5,
            window=min(settings.window or min(longest, WIDEST_WINDOW), longest),
            shrink_windows=False,
            min_count=settings.min_count or suitable_min_count(texts),
            max_vocab_size=_MOST_WORDS,
            workers=min(os.cpu_count() or 1, _MOST_THREADS),
        )
        monitor.step("Counting words")
        if texts:
            model.build_vocab(corpus_file=str(corpus))
        if len(model.wv) < 2:
            raise InputError(
                f"Fewer than two words are seen {model.min_count:,} times in the {texts:,} texts. "
                "Give more texts, or a lower --min-count."
            )
        model.train(
            corpus_file=str(corpus),
            total_words=model.corpus_total_words,
            epochs=settings.epochs,
            callbacks=[_Progress(monitor, settings.epochs)],
        )
        model.wv.save_word2vec_format(str(written), binary=out.suffix not in (".txt", ".vec"))
        with written.open("rb") as source, atomic_writer(out) as file:
            shutil.copyfileobj(source, file)
    return Trained(texts, skipped, len(model.wv), model.min_count, model.window)


def _write_words(settings: TrainSettings, corpus: Path, monitor: Monitor) -> tuple[int, int, int]:
    """How many texts were written and skipped, and the most words in one."""
    files, texts, skipped, longest = post_files(settings.posts), 0, 0, 1
    with corpus.open("w", encoding="utf-8") as file:
        for index, path in enumerate(files):
            with open_records(
                path,
                lambda names: [needed_column(names, "text", settings.text_column)],
                settings.encoding,
                plain_text=not settings.text_column,
            ) as records:
                for block in records.blocks:
                    monitor.step("Reading texts", (index + records.fraction()) / len(files))
                    posts = [post_words(text or "") for text in block.table[0].to_pylist()]
                    for words in filter(None, posts):
                        file.write(" ".join(words) + "\n")
                        texts, longest = texts + 1, max(longest, len(words))
                    skipped += block.broken + posts.count([])
    return texts, skipped, longest


class _Progress(CallbackAny2Vec):
    def __init__(self, monitor: Monitor, epochs: int) -> None:
        self._monitor, self._fractions = monitor, (done / epochs for done in range(epochs))

    def on_epoch_begin(self, model: Word2Vec) -> None:
        self._monitor.step("Training word vectors", next(self._fractions))
