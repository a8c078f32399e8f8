import os
import subprocess
import sys

import numpy as np
import pytest

from core.concepts.ranking import rank
from core.concepts.settings import ConceptSettings
from core.embeddings.formats import write_exported
from core.embeddings.glossary import in_english, translations
from core.embeddings.languages import language_of, vectors_for
from core.embeddings.space import query_space
from core.embeddings.tokens import word_list
from core.engine import Engine
from core.export.vectors import exported_table
from core.study.settings import Study

# About flu, then about the same season. Model-labelled.
LISTS = {
    "german": (
        "Grippe, Fieber, Husten, Lungenentzündung, Schweinegrippe, Influenza-Virus",
        "Weihnachten, Liste_der_Staaten_der_Erde, Vierschanzentournee, Game_of_Thrones",
    ),
    "dutch": (
        "griep, symptomen van griep, koorts, hoesten, keelpijn, griepgolf",
        "schaatsen, wie is de mol, belastingaangifte, carnavalskleding",
    ),
    "italian": (
        "Influenza, Febbre, Tosse, Polmonite, Vaccino_antinfluenzale",
        "Festival_di_Sanremo, Giorno_della_Memoria, Carnevale, Seconda_guerra_mondiale",
    ),
    "spanish": (
        "gripe, sintomas de la gripe, fiebre, neumonia, dolor de garganta",
        "rebajas de enero, premios goya, roscón de reyes, cadenas de nieve",
    ),
    "portuguese": (
        "gripe, remédio para gripe, febre, pneumonia, dor de garganta",
        "festa junina, férias de julho, imposto de renda, dia dos namorados",
    ),
}


def names_in(language):
    return tuple(", ".join(LISTS[language]).split(", "))


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        *((", ".join(lists), language) for language, lists in LISTS.items()),
        ("griep", "dutch"),
        ("dengue, sintomas dengue", "portuguese"),
        ("grypa objawy, gorączka, kaszel", "none"),
        ("インフルエンザ, 発熱", "none"),
        ("flu symptoms, high fever, cough, how long does flu last, la gripe, tos", "english"),
        ("tamiflu, robitussin, delsym, tussionex, oscillococcinum, braun thermoscan", "english"),
        ("Oseltamivir, Orthomyxoviridae, Myalgia, Otitis_media, Cytokine_storm", "english"),
        ("q1, q2, alpha, beta, gamma", "english"),
        ("", "english"),
    ],
)
def test_the_language_of_a_list(texts, language):
    assert language_of(texts.split(", ")) == language


def test_plain_english_needs_no_identifier(monkeypatch):
    monkeypatch.setitem(sys.modules, "py3langid", None)
    texts = ["flu symptoms", "cheap flights", "fever in children", "how long does it last", "gripe"]
    assert language_of(texts) == "english"


def test_named_vectors_are_kept_and_the_stop_words_still_follow(vector_file):
    chosen = ConceptSettings(embeddings=vector_file({"griep": [1, 0], "van": [0, 1]}))
    source, language = vectors_for(names_in("dutch"), chosen)
    assert (source.name, language) == ("vectors.txt", "dutch")
    assert vectors_for(names_in("dutch"), chosen.changed(language="none"))[1] == "none"


@pytest.mark.parametrize(
    ("word", "language", "english"),
    [
        ("halsschmerzen", "german", "sore throat"),
        ("erkaeltung", "german", "cold"),
        ("grippeimpfung", "german", "flu vaccine"),
        ("varkensgriep", "dutch", "flu varkens"),
        ("neumonias", "spanish", "pneumonia"),
        ("tostadas", "spanish", "tostadas"),
        ("griep", "finnish", "griep"),
    ],
)
def test_words_for_illness_are_put_in_english(word, language, english):
    assert sorted(in_english(word, language)) == english.split()


def test_every_row_of_the_glossary_is_whole_and_its_own():
    rows = word_list("glossary.txt")
    assert {row.count(" | ") for row in rows} == {6}
    assert len(translations("german")) == len(rows) - 1


def test_with_no_network_it_says_what_is_needed(tmp_path):
    code = "from core.embeddings.languages import *; vectors_for(['griep'], EmbeddingSettings())"
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    said = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    for part in ("in Dutch", "multilingual-MiniLM-L12-v2 (480 MB)", "--language english"):
        assert part in said.stderr


@pytest.mark.hub
@pytest.mark.parametrize("language", LISTS)
def test_the_english_preset_sorts_other_languages(multilingual_model, language):
    chosen = ConceptSettings()
    ranking = rank(query_space(names := names_in(language), chosen), chosen)
    assert ranking.fits
    assert np.array(names)[ranking.on_topic].tolist() == LISTS[language][0].split(", ")


@pytest.mark.hub
def test_another_disease_needs_its_own_concept(multilingual_model):
    names, chosen = ("dengue", "sintomas dengue", "tratamento dengue"), ConceptSettings()
    space = query_space(names, chosen)
    assert not rank(space, chosen).fits
    assert rank(space, chosen.changed(positive="dengue")).on_topic.all()


@pytest.mark.hub
def test_exported_vectors_score_another_language_alike(multilingual_model, tmp_path):
    names, chosen = names_in("german"), ConceptSettings(positive="Grippe, Schnupfen")
    source, language = vectors_for(names, chosen)
    write_exported(exported_table(source, names, language), tmp_path / "vectors.npz")
    offline = chosen.changed(embeddings=tmp_path / "vectors.npz")
    first, second = (rank(query_space(names, each), each) for each in (chosen, offline))
    assert second.scores == pytest.approx(first.scores, rel=1e-5)
    assert second.on_topic.tolist() == first.on_topic.tolist()


@pytest.mark.hub
@pytest.mark.parametrize("positive", [None, "grippe, fieber, husten"])
def test_the_labelled_german_queries(multilingual_model, reference, positive):
    files = reference / "data/trouble/german-labels.csv", reference / "data/us-national/ILINet.csv"
    result = Engine().run(Study(queries=files[0], truth=files[1], positive=positive))
    assert result.ranking.on_topic[:13].sum() >= 12
    assert not result.ranking.on_topic[13:].any()
