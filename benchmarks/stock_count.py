"""`count` as an analyst would script it: on nltk and scikit-learn, or for speed on Polars.

Usage: python -m benchmarks.stock_count {nltk,polars} POSTS MIN_COUNT OUT.parquet

Each finds every 1- to 4-gram of stems that is in MIN_COUNT posts, and writes its share of the posts
of each week and region. Both hold all the posts in memory, trust the file to be clean, find words
by a pattern that suits only these simulated posts, and stem each distinct word once.
"""

import re
import sys
from collections.abc import Callable
from functools import cache

from core.embeddings.tokens import stop_words

LONGEST = 4
IGNORED = stop_words("english")
_NO_WORDS, _WORD = r"https?://\S*|@\w+", r"#?[a-z]+"


def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    stem = PorterStemmer().stem
    return cache(lambda word: word if word[0] == "#" else stem(word))


def on_nltk(posts: str, min_count: int, out: str) -> None:
    import numpy as np
    import pandas as pd
    from nltk.tokenize import TweetTokenizer
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    tokenizer, stem, is_word = TweetTokenizer(), _stemmer(), re.compile(_WORD).fullmatch

    def stems(text: str) -> list[str]:
        return [stem(w) for w in tokenizer.tokenize(text) if is_word(w) and w not in IGNORED]

    table = pd.read_csv(posts, skiprows=1)
    vectorizer = CountVectorizer(
        tokenizer=stems, token_pattern=None, ngram_range=(1, LONGEST), min_df=min_count, binary=True
    )
    holds = vectorizer.fit_transform(table["text"])
    weeks = pd.to_datetime(table["time"]).dt.tz_localize(None).dt.to_period("W-SAT")
    groups = table.groupby([weeks.dt.end_time.dt.date.rename("week_ending"), "region"])
    sizes, cells = groups.size(), groups.ngroup().to_numpy()
    members = csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))))
    shares = (members @ holds).toarray() / sizes.to_numpy()[:, None]
    table = pd.DataFrame(shares, sizes.index, vectorizer.get_feature_names_out())
    table.reset_index().to_parquet(out)


def on_polars(posts: str, min_count: int, out: str) -> None:
    """An n-gram is its stems' numbers in one integer. Only runs of frequent stems are counted."""
    import numpy as np
    import polars as pl

    # As flutui does, it spares nltk the slowest of its imports.
    unused = "sklearn", "scipy.stats", "scipy.sparse"
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    stem = _stemmer()
    day = pl.col("time").str.head(10).str.to_date("%Y-%m-%d")
    text = pl.col("text").str.to_lowercase().str.replace_all(_NO_WORDS, " ")
    table = (
        pl.scan_csv(posts, skip_rows=1)
        .select(
            week_ending=day + pl.duration(days=6 - day.dt.weekday() % 7),
            region="region",
            word=text.str.extract_all(_WORD),
        )
        .with_row_index("post")
        .collect(engine="streaming")
    )
    keys = ["week_ending", "region"]
    cells = table.group_by(keys).len().sort(keys).with_row_index("cell")
    cell_of = table.select(keys).join(cells, keys, maintain_order="left")["cell"]
    tokens = table.select("post", "word").explode("word").drop_nulls()
    words = [word for word in tokens["word"].unique() if word not in IGNORED]
    stems = pl.DataFrame({"word": words, "stem": list(map(stem, words))})
    stems = stems.with_columns(key=pl.col("stem").rank("dense"))
    tokens = tokens.join(stems.drop("stem"), "word", maintain_order="left").drop("word")
    spelling = dict(stems.select("key", "stem").iter_rows())
    names, counts, level = [], [], tokens.with_columns(pl.col("key").cast(pl.UInt64))
    level = level.with_row_index("place").with_columns(last="key")
    known: dict[int, str] = {0: ""}
    for _ in range(LONGEST):
        holding = level.select("post", "key").unique()
        frequent = holding.group_by("key").len().filter(pl.col("len") >= min_count)
        frequent = frequent.select("key").with_row_index("term", len(known))
        for term, key in frequent.iter_rows():
            known[term] = f"{known[key >> 32]} {spelling[key % 2**32]}".strip()
            names.append(known[term])
        found = holding.join(frequent, "key")
        found = found.select("term", cell=pl.lit(cell_of).gather("post"))
        counts.append(found.group_by("cell", "term").len())
        level = level.join(frequent, "key", maintain_order="left")
        following = {name: pl.col(name).shift(-1) for name in ("place", "post", "last")}
        joins = (following["place"] == pl.col("place") + 1) & (following["post"] == pl.col("post"))
        key = pl.col("term").cast(pl.UInt64) * 2**32 + following["last"]
        level = level.select("place", "post", last=following["last"], key=key, joins=joins)
        level = level.filter("joins")
    cell, term, count = (each.to_numpy() for each in pl.concat(counts))
    shares = np.zeros((len(names), len(cells)), np.float32)
    shares[term - 1, cell] = count / cells["len"].to_numpy()[cell]
    cells.select(keys).hstack(pl.from_numpy(shares, names, orient="col")).write_parquet(out)


if __name__ == "__main__":
    {"nltk": on_nltk, "polars": on_polars}[sys.argv[1]](sys.argv[2], int(sys.argv[3]), sys.argv[4])
