import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.concepts.ranking import AUTO_RULE, rank
from core.concepts.settings import ConceptSettings
from core.embeddings.space import query_space
from core.study.file import sample_study
from core.support.errors import InputError

WORDS = ["flu", "fever", "cough", "ski", "snow", "pizza"]
VECTORS = dict(zip(WORDS, np.random.default_rng(0).normal(0, 3, (6, 5)).round(3), strict=True))
FLU = ["flu", "flu symptoms", "flu fever", "influenza", "treat flu", "flu medicine", "high fever"]


def ranked(names, **chosen):
    chosen = ConceptSettings(**{"embeddings": sample_study().embeddings} | chosen)
    return rank(query_space(tuple(names), chosen), chosen)


def published_score(query, positive, negative):
    def cosine(*texts):
        a, b = (np.mean([VECTORS[w] for w in text.split() if w != "the"], 0) for text in texts)
        return (a @ b / np.linalg.norm(a) / np.linalg.norm(b) + 1) / 2

    return sum(cosine(query, p) for p in positive) / (
        sum(cosine(query, n) for n in negative) + 1e-3
    )


PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" the ".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(PHRASES, min_size=2, unique=True),
    st.lists(PHRASES, min_size=1, max_size=4, unique=True),
    st.lists(PHRASES, max_size=3, unique=True),
    st.floats(-2, 2),
)
def test_scores_are_equations_6_and_7(vector_file, queries, positive, negative, min_z):
    file = vector_file(VECTORS)
    ranking = ranked(queries, embeddings=file, positive=positive, negative=negative, min_z=min_z)
    expected = np.array([published_score(query, positive, negative) for query in queries])
    assert ranking.scores == pytest.approx(expected, rel=1e-4)
    assert ranking.cutoff == pytest.approx(expected.mean() + min_z * expected.std(), rel=1e-3)
    assert np.array_equal(ranking.on_topic, ranking.scores > ranking.cutoff)
    assert (np.diff(ranking.scores[ranking.order]) <= 0).all()


def test_auto_keeps_relevant_queries_whose_neighbours_are_relevant_too():
    names = [*FLU, "basketball tickets"]
    assert ranked(names, min_z=1).on_topic.sum() < 3
    assert ranked(names).on_topic.tolist() == [True] * len(FLU) + [False]
    assert ranked(names).rule == AUTO_RULE


def test_auto_is_the_papers_rule_with_few_general_words(vector_file):
    assert ranked(WORDS, embeddings=vector_file(VECTORS), positive="flu").rule == "μ + 1σ"


def test_general_words_come_from_a_files_own_language(vector_file):
    rng = np.random.default_rng(1)
    common = map("".join, itertools.product("бвгджзк", repeat=3))
    vectors = {word: rng.normal(size=30) for word in common}
    topical = {word: 1 + rng.normal(0, 0.1, 30) for word in ("грипп", "кашель", "простуда")}
    ranking = ranked([*topical, "ббб"], embeddings=vector_file(vectors | topical), positive="грипп")
    assert ranking.on_topic.tolist() == [True, True, True, False]


def test_words_with_no_vector_are_reported_and_left_out():
    names = [*FLU, "qqq", "the yyy"]
    ranking = ranked(names, positive="flu, qqq fever, zzz", negative="xxx")
    assert ranking.missing_words == ("qqq", "zzz", "xxx")
    assert np.array_equal(ranking.scores, ranked(names, positive="flu, fever").scores, True)
    assert ranking.order[-2:].tolist() == [7, 8]
    assert not ranking.on_topic[-2:].any()
    assert "'qqq', 'the yyy'" in ranking.warnings[-1]
    assert ranked(names, min_z="off").on_topic.all()


def test_more_negatives_than_positives_is_allowed_and_said():
    assert "more positive" in ranked(FLU, positive="flu", negative="pizza, snow").notes[0]


@pytest.mark.parametrize(
    ("names", "positive", "message"),
    [(FLU, " , ", "is empty"), (FLU, "qqq, the yyy", "None of"), (["qqq"], "flu", "No query has")],
)
def test_nothing_to_score_is_refused(names, positive, message):
    with pytest.raises(InputError, match=message):
        ranked(names, positive=positive)


def test_queries_are_forced_in_and_out_by_name():
    ranking = ranked([*FLU, "Ski_Resort"], include=["ski resort", "flu symptom"], exclude=["FLU"])
    assert ranking.on_topic[[0, 1, -1]].tolist() == [False, True, True]
    assert (ranking.forced_in.sum(), ranking.forced_out.sum()) == (1, 1)
    assert "Did you mean 'flu symptoms'" in ranking.warnings[0]


def test_similarities_and_reformulations(vector_file):
    names = ("flu fever", "the Fever of flu", "flu", "the", "of")
    space = query_space(names, ConceptSettings(embeddings=vector_file(VECTORS)))
    assert space.reformulations().tolist() == [0, 0, 1, 2, 3]
    cosines = space.similarities(0, ["fever flu", "snow", "qqq"])
    snow = 2 * published_score("flu fever", ["snow"], []) * 1e-3 - 1
    assert cosines == pytest.approx([1, snow, np.nan], abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(
    ("names", "fits"),
    [
        ("flu, football, pizza", True),
        ("influenza, cough, sore throat", True),
        ("cough, fever, headache, sore throat", True),
        ("dengue, dengue fever, dengue symptoms, mosquito, fever, hospital", False),
        ("football, pizza, guitar", False),
        ("Influenza, Grippe, Fieber, Husten, Schnupfen, Lungenentzündung", False),
    ],
)
def test_whether_the_flu_concept_fits(names, fits):
    assert ranked(names.split(", ")).fits is fits


def test_vectors_that_translate_fit_other_languages(vector_file):
    meanings = ["flu grippe", "fever fieber", "water wasser agua", "dog hund perro"]
    meanings += ["cheese käse queso", "ebola"]
    vectors = {w: np.eye(6)[i] for i, words in enumerate(meanings) for w in words.split()}
    assert ranked(["Grippe", "Fieber", "Hund"], embeddings=vector_file(vectors)).fits


def test_a_changed_vector_file_never_gives_an_old_result(vector_file):
    def best(vectors):
        return ranked(WORDS[1:], embeddings=vector_file(vectors), positive="flu").order[0]

    assert best(VECTORS | {"ski": VECTORS["flu"]}) == 2
    assert best(VECTORS | {"snow": VECTORS["flu"]}) == 3


def test_the_samples_vectors_open_with_numpy_alone():
    code = (
        "import sys; from core.embeddings.space import query_space;"
        "from core.concepts.ranking import rank;"
        "from core.study.file import sample_study; study = sample_study();"
        "rank(query_space(('flu',), study), study); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not set(loaded.split()) & {b"gensim", b"onnxruntime", b"huggingface_hub", b"pandas"}
