"""What a concept covers by the texts alone, with the default model's vectors."""

import pytest

from core.concepts.knowledge import listed, signs, usual_season
from core.concepts.ranking import rank, reasons
from core.concepts.settings import ConceptSettings
from core.embeddings.space import query_space

pytestmark = pytest.mark.usefixtures("default_model")


def ranked(names, **chosen):
    settings = ConceptSettings().changed(**chosen)
    return rank(query_space(tuple(names), settings), settings)


@pytest.mark.parametrize(
    ("positive", "covered", "left"),
    [
        (
            None,
            "symptom:Cough, sore throats, nagging cough, oseltamivir, robitussin, flu or measles",
            "typhoid fever, whooping cough, yellow fever, bird flu, stomach flu, polio, rabies, "
            "hepatitis, ehrlichiosis, cold weather, ski hire",
        ),
        ("fever, cough", "flu fever, dry cough, covid cough", "yellow fever, vomiting"),
        ("dengue", "dengue fever, high fever, low platelets", "flu fever, scarlet fever, cough"),
        ("whooping cough", "pertussis, whooping cough in adults, dry cough", "kennel cough, flu"),
        ("bird flu", "bird flu symptoms, h5n1, avian influenza", "flu symptoms, stomach flu"),
        (
            "oropouche fever, oropouche, joint pain",
            "oropouche symptoms, oropouche or dengue, arthralgia",
            "typhoid fever, dengue fever, yellow fever, football",
        ),
    ],
)
def test_a_disease_covers_its_signs_and_no_other_disease(positive, covered, left):
    covered, left = covered.split(", "), left.split(", ")
    ranking = ranked(covered + left, positive=positive)
    assert [n for n, kept in zip(covered + left, ranking.on_topic, strict=True) if kept] == covered
    assert (ranking.on_topic == (ranking.relevance >= 0.5)).all()


def test_relevance_falls_with_the_distance_in_meaning_and_each_query_says_why():
    names = ["flu symptoms", "cough", "vomiting", "guitar chords", "measles", "ebola"]
    ranking = ranked(names)
    assert ranking.relevance.tolist() == sorted(set(ranking.relevance), reverse=True)
    assert ranking.relevance[-1] == 0
    assert reasons(ranking, [1, 4, 5]) == [
        "close to 'cough', which goes with the disease",
        "about another disease, 'measles'",
        "matches the negative 'ebola'",
    ]


def test_the_ill_search_for_signs_and_the_worried_for_the_name_and_the_news():
    worried = ranked(["cough syrup", "flu remedies", "influenza", "flu deaths"]).worried
    assert worried.tolist() == sorted(set(worried)) and worried[1] < 0.5 < worried[2]


def test_a_query_of_stop_words_has_a_score():
    ranking = ranked(["flu", "WHO", "the who"])
    assert (ranking.scores > 0).all() and not ranking.warnings


def test_the_knowledge_file_agrees_with_itself():
    assert set(listed("brands")) <= signs() and set(listed("kin")) <= set(listed("signs"))
    settings = ConceptSettings()
    assert usual_season(settings.resolved_concept(), "english").peak_week == 5
    assert usual_season(settings.changed(positive="Griep").resolved_concept(), "dutch").weeks == 12
    assert usual_season(settings.changed(positive="covid").resolved_concept(), "english") is None
