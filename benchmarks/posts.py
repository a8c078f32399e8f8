"""`flutui count` against nltk with scikit-learn's `CountVectorizer`, on simulated posts.

    python -m benchmarks.posts [--posts 1000000]

Both are whole processes on one core. They find every 1- to 4-gram that is in one post of 10,000,
and write its share of the posts of each week and region.
"""

import argparse
import json
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import run_module
from core.embeddings.tokens import stop_words


def stock_count(posts: Path, min_count: int, out: Path) -> None:
    """The job as an analyst would script it, with the stems remembered for speed."""
    from nltk.stem import PorterStemmer
    from nltk.tokenize import TweetTokenizer
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    tokenizer, stem = TweetTokenizer(), cache(PorterStemmer().stem)
    ignored, is_word = stop_words("english"), re.compile(r"#?[a-z]+").fullmatch

    def stems(text: str) -> list[str]:
        words = (word for word in tokenizer.tokenize(text) if is_word(word) and word not in ignored)
        return [word if word[0] == "#" else stem(word) for word in words]

    table = pd.read_csv(posts, skiprows=1)
    vectorizer = CountVectorizer(
        tokenizer=stems, token_pattern=None, ngram_range=(1, 4), min_df=min_count, binary=True
    )
    holds = vectorizer.fit_transform(table["text"])
    weeks = pd.to_datetime(table["time"]).dt.tz_localize(None).dt.to_period("W-SAT")
    groups = table.groupby([weeks.dt.end_time.dt.date.rename("week_ending"), "region"])
    sizes, cells = groups.size(), groups.ngroup().to_numpy()
    members = csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))))
    shares = (members @ holds).toarray() / sizes.to_numpy()[:, None]
    pd.DataFrame(shares, sizes.index, vectorizer.get_feature_names_out()).to_parquet(out)


def same_counts(ours: Path, stock: Path) -> bool:
    """Whether the terms and every share are equal. Ours are named by words, not by stems."""
    from core.posts.words import stemmer

    expected = pd.read_parquet(stock)
    found = pd.read_parquet(ours).query("region != 'all'").set_index(["week_ending", "region"])
    stem = stemmer("english")
    found.columns = [" ".join(map(stem, term.removeprefix("the ").split())) for term in found]
    return sorted(found) == sorted(expected) and np.array_equal(
        found[expected.columns].to_numpy(), expected.to_numpy(np.float32)
    )


def measure(posts: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder, min_count = Path(name), max(5, posts // 10_000)
        file, ours, stock = (folder / each for each in ("posts.csv.gz", "a.parquet", "b.parquet"))
        # A child's peak memory starts from its parent's, so this process stays small.
        run_module(["sample_data.posts", folder, "--posts", posts])
        options = ["--min-count", min_count, "--keep-repeats", "--out", ours, "--format", "json"]
        own = run_module(["flutui", "count", file, *options])
        peer = run_module(["benchmarks.posts", "--stock", file, min_count, stock])
        summary = json.loads(own.stdout)
        return {
            "posts": summary["posts"],
            "terms": len(summary["terms"]),
            "equal_counts": same_counts(ours, stock),
            "flutui": {"seconds": round(own.seconds, 1), "peak_mb": round(own.peak_mb)},
            "stock": {"seconds": round(peer.seconds, 1), "peak_mb": round(peer.peak_mb)},
            "speedup": round(peer.seconds / own.seconds, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--stock", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.stock:
        posts, min_count, out = arguments.stock
        stock_count(Path(posts), int(min_count), Path(out))
    else:
        print(json.dumps(measure(arguments.posts), indent=2))


if __name__ == "__main__":
    main()
