import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import CountVectorizer

from core.posts import corpus
from core.posts.words import post_words
from core.support.errors import InputError

DAY = "2024-01-10"
LONG = "I have had this awful flu since last week"


def totals(counts):
    return dict(zip(counts.terms, counts.holding[counts.pooled].sum(0).tolist(), strict=True))


@pytest.fixture
def small_memory(monkeypatch):
    """Many chunks, and sums that have to be split on disk."""
    monkeypatch.setattr(corpus, "BATCH_ROWS", 7)
    monkeypatch.setattr(corpus, "MOST_PAIRS_HELD", 40)
    monkeypatch.setattr(corpus, "_SPLIT_BITS", 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@gp: #Flu!! again :-( http://t.co/x 2day 39", "#flu again 2day"),
        ("sooooo ILL,can't sleep &amp; tired.going home", "sooo ill can t sleep tired going home"),
        ("see nhs.uk/flu (www.who.int) or me@example.org :P 🤒", "see or"),
        ("Fièvre #грипп H1N1 flu-like", "fièvre #грипп h1n1 flu like"),
    ],
)
def test_the_words_of_a_post(text, words):
    assert post_words(text) == words.split()


WORDS = st.sampled_from(["flu", "cough", "coughing", "the", "sore", "throats"])


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(WORDS, min_size=1).map(" ".join), max_size=30), st.integers(1, 3))
def test_counts_equal_count_vectorizers(count, small_memory, texts, min_count):
    def stems(text):
        return [PorterStemmer().stem(word) for word in text.split() if word != "the"]

    texts = [*texts, "flu", "flu", "flu"]
    peer = CountVectorizer(
        tokenizer=stems, token_pattern=None, ngram_range=(1, 4), min_df=min_count, binary=True
    )
    holds = peer.fit_transform(texts).toarray().sum(axis=0)
    found = totals(count([(DAY, text) for text in texts], min_count=min_count, keep_repeats=True))
    expected = dict(zip(peer.get_feature_names_out(), holds, strict=True))
    assert {" ".join(stems(term)): n for term, n in found.items()} == expected


def test_rows_are_periods_and_regions_with_all_posts_first(count):
    rows = [(DAY, "flu", "North"), (DAY, "ski", " north"), (DAY, "flu", "South"), (DAY, "flu", "")]
    counts = count([*rows, ("2024-01-28", "ski", "South")], keywords="flu")
    assert counts.ends.astype(str).tolist() == ["2024-01-13"] * 3 + ["2024-02-03"] * 2
    assert counts.regions == ("all", "North", "South", "all", "South")
    assert counts.posts.tolist() == [4, 2, 1, 1, 1]
    assert counts.holding[:, 0].tolist() == [3, 1, 1, 0, 0]
    assert count(rows, region_column="none").regions == ("all",)


def test_a_term_is_named_by_its_commonest_spelling(count):
    rows = [(DAY, text) for text in ("temperatures", "temperature", "Temperature")]
    assert totals(count(rows)) == {"temperature": 3}


def test_repeats_are_dropped_across_chunks_but_common_remarks_are_not(count, small_memory):
    filler = [(f"{DAY} 10:{minute}", "flu again", "A") for minute in range(10, 60)]
    rows = [
        (f"{DAY} 09:00", LONG, "A"),
        *filler,
        (f"{DAY} 11:00", f"@you {LONG.upper()}! https://t.co/1", "a"),
        (f"{DAY} 12:00", "RT @me: flu", "A"),
        filler[0],
        (f"{DAY} 11:00", LONG, "B"),
        ("2024-01-17 11:00", LONG, "A"),
    ]
    counts = count(rows, keywords="flu")
    assert (totals(counts), counts.skipped) == ({"flu": 53}, {"repeated posts": 2, "retweets": 1})
    assert totals(count(rows, keywords="flu", keep_repeats=True)) == {"flu": len(rows)}


def test_a_query_log_has_no_repeats(count):
    counts = count([(f"{DAY} 10:00", LONG)] * 3, ("QueryTime", "Query"), keywords="flu")
    assert totals(counts) == {"flu": 3}


def test_keywords_match_by_stem_and_keep_their_names(count, tmp_path):
    (file := tmp_path / "words.txt").write_text("# Mine\r\nSore throat\r\ncough\ncoughs\n#flu\nzzz")
    rows = [(DAY, "sore throats, coughing"), (DAY, "throat sore #FLU"), (DAY, "flu")]
    counts = count(rows, keywords=file)
    assert totals(counts) == {"Sore throat": 1, "cough": 1, "#flu": 1, "zzz": 0}
    assert ["'coughs'" in counts.warnings[0], "'zzz'" in counts.warnings[1]] == [True, True]


def test_pages_give_their_words_without_markup(count, tmp_path):
    (page := tmp_path / "flu.html").write_text("<script>ski</script><b class=snow>The fevers</b> x")
    assert totals(count([(DAY, "fever ski snow class the")], pages=page)) == {"fever": 1}


def test_seeds_bring_the_terms_that_come_with_them(count):
    rows = [(DAY, "flu aches today")] * 5 + [(DAY, "football today")] * 20
    found = totals(count(rows, seeds="flu", max_words=2))
    assert set(found) == {"flu", "aches", "flu aches", "aches today"}


def test_the_commonest_terms_are_kept_when_there_are_too_many(count, small_memory):
    rows = [
        (DAY, word) for word, n in [("flu", 9), ("ski", 5), ("ice", 5), ("gp", 2)] for _ in range(n)
    ]
    assert [count(rows, max_terms=n).terms for n in (2, 3)] == [("flu",), ("flu", "ice", "ski")]


def test_other_languages_have_their_own_stop_words_and_stems(count):
    rows = [(DAY, "die Erkältungen"), (DAY, "eine Erkältung")]
    assert totals(count(rows, language="de")) == {"erkältung": 2}


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"min_count": 9}, "lower --min-count"),
        ({"keywords": "the, of"}, "no word to count"),
        ({"keywords": "missing.txt"}, "Cannot read missing.txt"),
        ({"timezone": "Europe/Londn"}, "Europe/London"),
    ],
)
def test_bad_settings_name_the_way_out(count, chosen, message):
    with pytest.raises(InputError, match=message):
        count([(DAY, "flu")], **chosen)


def test_groups_on_disk_stay_small_and_keep_their_order(tmp_path, small_memory):
    keys = np.random.default_rng(0).integers(300, size=1000)
    with (tmp_path / "pairs").open("w+b") as file:
        corpus.write_pairs(file, keys, np.arange(1000))
        groups = list(corpus.pair_groups(file))
    assert max(map(len, groups)) <= 40
    assert sum(len(set(group["key"])) for group in groups) == len(set(keys))
    assert all((np.diff(group["value"]) > 0).all() for group in groups)
    assert sum(map(len, groups)) == 1000
