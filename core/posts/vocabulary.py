"""The terms to count: keywords, the words of pages, seeds and their company, or all frequent."""

import html
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from core.data.files.delimited import decoded
from core.data.files.sources import contents
from core.data.notes import about, listing
from core.posts.corpus import Chunk, Corpus
from core.posts.ngrams import Lexicon, frequent_terms, holding
from core.posts.settings import CountSettings
from core.posts.words import Term, post_words, term_of
from core.support.errors import InputError
from core.support.settings import phrases

MOST_TERMS, MOST_MARKERS = 50_000, 200
LEAST_COUNT, POSTS_PER_COUNT, SEEDED_POSTS_PER_COUNT = 5, 10_000, 2_000
LEAST_LIFT, FALSE_MARKER_RISK = 2, 0.01
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<!--.*?-->|</?[a-z!][^<>]*>", re.DOTALL | re.I)
_FILE_NAME = re.compile(r"[^,]*\.(txt|csv|tsv|lst)", re.IGNORECASE)


@dataclass(frozen=True)
class Given:
    """What the user supplied, read before any post so that a mistake in it shows at once."""

    keywords: dict[Term, str]
    seeds: dict[Term, str]
    page_words: set[Term]


def read_given(settings: CountSettings, warnings: list[str]) -> Given:
    keywords: Sequence[str] = phrases(settings.keywords or "")
    if file := keyword_file(settings):
        keywords = phrases(re.sub(r"(?m)^# .*", "", _text(file, settings)).replace("\r", "\n"))
    given = Given(
        _named_terms(keywords, settings.language, warnings),
        _named_terms(settings.seeds, settings.language, warnings),
        {
            term
            for page in settings.pages
            for word in set(post_words(html.unescape(_MARKUP.sub(" ", _text(page, settings)))))
            if (term := term_of(word, settings.language))
        },
    )
    for option, asked, terms in (
        ("--keywords", settings.keywords is not None, given.keywords),
        ("--seeds", settings.seeds, given.seeds),
        ("--pages", settings.pages, given.page_words),
    ):
        if asked and not terms:
            raise InputError(f"{option} gives no word to count, stop words aside. Add one.")
    return given


def keyword_file(settings: CountSettings) -> Path | None:
    typed = settings.keywords or ""
    is_file = os.path.isfile(typed) or _FILE_NAME.fullmatch(typed)  # noqa: PTH113 (any length)
    return Path(typed).expanduser() if is_file else None


def choose_terms(
    corpus: Corpus, given: Given, period_count: int, warnings: list[str]
) -> dict[Term, str]:
    """Each term and its name: typed ones as they were typed, then the rest by frequency."""
    settings, found = corpus.settings, dict[Term, int]()
    if given.page_words:
        totals = _totals(corpus, list(given.page_words))
        found |= {term: n for term, n in totals.items() if n >= (settings.min_count or 1)}
    if given.seeds:
        found |= _markers(corpus, list(given.seeds))
    if not (given.keywords or given.seeds or given.page_words):
        found = _frequent(corpus, period_count, warnings)
    spellings = _spellings(corpus, found)
    names = {term: " ".join(spellings[stem] for stem in term) for term in found}
    ranked = sorted(found, key=lambda term: (-found[term], names[term]))
    typed = given.keywords | given.seeds
    if not (terms := typed | {term: names[term] for term in ranked if term not in typed}):
        raise InputError("No word of --pages is in enough posts. Check their language.")
    return terms


def _text(path: Path, settings: CountSettings) -> str:
    members = contents(path)
    with about(path):
        return "\n".join(decoded(data, settings.encoding) for _, data in members)


def _named_terms(names: Sequence[str], language: str, warnings: list[str]) -> dict[Term, str]:
    terms: dict[Term, str] = {}
    for name in names:
        terms.setdefault(term_of(name, language), name)
    terms.pop((), None)
    kept = set(terms.values())
    if dropped := [name for name in names if name not in kept]:
        warnings.append(
            f"Only stop words, or with the same stems as an earlier term: {listing(dropped)}."
        )
    return terms


def _frequent(corpus: Corpus, period_count: int, warnings: list[str]) -> dict[Term, int]:
    """By default, a term must come about once a period, and in one post of 10,000."""
    settings, posts = corpus.settings, corpus.post_count
    suitable = max(LEAST_COUNT, min(period_count, posts // 100), posts // POSTS_PER_COUNT)
    least = settings.min_count or suitable
    counts, min_count = frequent_terms(corpus, least, settings.max_terms or MOST_TERMS)
    was_raised = min_count > least
    if not counts:
        way_out = "higher --max-terms" if was_raised else "lower --min-count"
        raise InputError(f"No n-gram is in {min_count:,} posts or more. Give a {way_out}.")
    if was_raised and not settings.max_terms:
        warnings.append(
            f"To keep to {MOST_TERMS:,} terms, the minimum count was raised from {least:,} to "
            f"{min_count:,}. --max-terms allows more."
        )
    return counts


def _markers(corpus: Corpus, seeds: list[Term]) -> dict[Term, int]:
    """The commonest n-grams of posts with a seed, of those that are much rarer in other posts."""
    from scipy.special import bdtrc

    within, settings = Lexicon(seeds), corpus.settings
    seeded = sum(int(each.sum()) for each in corpus.map(partial(holding, within), "Finding seeds"))
    least = settings.min_count or max(LEAST_COUNT, seeded // SEEDED_POSTS_PER_COUNT)
    near, _ = frequent_terms(corpus, least, MOST_TERMS, within)
    totals, others = _totals(corpus, list(near)), corpus.post_count - seeded
    together, anywhere = (np.array(list(each.values()), int) for each in (near, totals))
    is_lifted = together * others >= LEAST_LIFT * seeded * (anywhere - together)
    # Among thousands of rare words, many are lifted by chance.
    chance = bdtrc(together - 1, anywhere, seeded / corpus.post_count) * len(near)
    marked = compress(near, is_lifted & ((chance < FALSE_MARKER_RISK) | (others == 0)))
    best = sorted(marked, key=lambda term: (-near[term], term))
    return {term: totals[term] for term in best[: settings.max_terms or MOST_MARKERS]}


def _totals(corpus: Corpus, terms: list[Term]) -> dict[Term, int]:
    counts = corpus.map(partial(_chunk_totals, Lexicon(terms)), "Choosing terms")
    return dict(zip(terms, sum(counts, np.zeros(len(terms), int)).tolist(), strict=True))


def _chunk_totals(lexicon: Lexicon, chunk: Chunk) -> np.ndarray:
    return np.bincount(lexicon.find(chunk)[1], minlength=lexicon.size)


def _spellings(corpus: Corpus, terms: Iterable[Term]) -> dict[int, str]:
    """Each stem's commonest word. A stem such as 'temperatur' would make a poor name to embed."""
    stems = np.array(list({stem for term in terms for stem in term}), np.uint64)
    uses: dict[int, Counter[str]] = defaultdict(Counter)
    for chunk in corpus.chunks("Naming terms") if len(stems) else ():
        counts = np.bincount(chunk.tokens, minlength=len(chunk.words))
        used = np.flatnonzero(np.isin(chunk.stems, stems) & (counts > 0))
        keys, words = chunk.stems[used].tolist(), chunk.words.take(used).to_pylist()
        for stem, word, count in zip(keys, words, counts[used].tolist(), strict=True):
            uses[stem][word] += count
    return {stem: min(each, key=lambda word: (-each[word], word)) for stem, each in uses.items()}
