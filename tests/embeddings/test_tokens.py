import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.concepts.settings import ConceptSettings
from core.embeddings.tokens import LANGUAGES, content_words, split_words, stop_words, word_list
from core.support.errors import InputError


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Influenza_A_(H1N1)", ["influenza", "a", "h1n1"]),
        ("#Flu#cold c# tips", ["#flu", "#cold", "c", "tips"]),
        ("FIÈVRE fie\u0300vre", ["fièvre", "fièvre"]),
        ("Fi%C3%A8vre_%28maladie%29 100%", ["fièvre", "maladie", "100"]),
        ("Грипп, ОРВИ", ["грипп", "орви"]),
        ("बुखार की दवा", ["बुखार", "की", "दवा"]),
        ("ｲﾝﾌﾙｴﾝｻﾞ　症状", ["インフルエンザ", "症状"]),
        ("İlaç Fuß", ["ilaç", "fuß"]),
        ("two\nlines", ["two", "lines"]),
    ],
)
def test_words_of_titles_hashtags_and_other_scripts(text, words):
    assert split_words([text]) == [words]


@given(st.lists(st.text()))
def test_texts_are_split_independently(texts):
    assert split_words(texts) == [split_words([text])[0] for text in texts]


def test_stop_words_follow_the_language():
    assert content_words(["what’s the child's flu"], "english") == [["child", "flu"]]
    assert content_words(["l'état de la grippe"], "french") == [["état", "grippe"]]
    assert content_words(["the flu"], "none") == [["the", "flu"]]
    assert all(len(stop_words(name)) > 40 for name in LANGUAGES.values())


def test_a_language_is_a_name_or_a_code():
    assert {ConceptSettings(language=name).language for name in ("NL", "Dutch")} == {"dutch"}
    with pytest.raises(InputError, match="did you mean 'german'"):
        ConceptSettings(language="germn")


def test_there_are_two_thousand_general_words():
    assert len(set(word_list("general_words.txt")) - stop_words("english")) == 2000
