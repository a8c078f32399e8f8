import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.concepts.concept import PRESETS, Concept
from core.concepts.knowledge import listed
from core.embeddings.glossary import translations
from core.embeddings.tokens import LANGUAGES
from core.study.file import sample_study
from core.suggest.proposals import language_for, proposed_terms
from core.suggest.texts import read_texts
from core.suggest.trends import trends_links
from core.support.errors import InputError

OFFLINE = ("--embeddings", sample_study().embeddings)


def concept(*positive):
    return Concept("custom", "custom", positive, ())


def test_a_list_is_ranked_as_a_run_ranks_it(cli, tmp_path):
    run = json.loads(cli("--batch", "--min-z", "0.5", "--format", "json").out)["queries"]
    (tmp_path / "terms.txt").write_text("\n".join(row["query"] for row in run))
    outcome = cli("suggest", tmp_path / "terms.txt", *OFFLINE, "--min-z=0.5", "--format=json")
    found = json.loads(outcome.out)
    assert found["queries"] == [pytest.approx(row) for row in run]
    linked = {term for link in found["links"] for term in link["terms"]}
    assert linked == {row["query"] for row in run[:25]}


def test_with_no_list_terms_are_proposed_and_linked(cli):
    words = ["suggest", *OFFLINE, "--positive=flu", "--negative=tamiflu", "--geo=uk"]
    found = json.loads(cli(*words, "--format=json").out)
    assert [row["query"] for row in found["queries"] if not row["on_topic"]] == ["tamiflu"]
    assert found["links"][0]["url"] == (
        "https://trends.google.com/trends/explore?date=today%205-y&geo=GB"
        "&q=flu%20symptoms,flu,fever,cough,chills"
    )
    text = cli(*words).out
    assert all(f"  {link['url']}\n" in text for link in found["links"])
    assert "tamiflu" not in text
    assert cli(*words, "--format=csv").out.startswith("query,score,z,on_topic,reason,relevance\n")


@pytest.mark.parametrize(
    ("chosen", "geo", "expected"),
    [
        (PRESETS["C1"], None, "flu symptoms, sore throat, tamiflu"),
        (PRESETS["C1"], "DE", "grippe symptome, halsschmerzen, tamiflu"),
        (PRESETS["C5"], None, "doctors, nhs"),
        (concept("Influenza"), "US-TX", "influenza symptoms, cough"),
        (concept("mazelen"), None, "mazelen symptomen, huiduitslag"),
        (concept("grippe"), "FR", "symptômes grippe, toux"),
        (concept("dengue"), "BR", "sintomas dengue, dor atrás dos olhos"),
        (concept("measles", "cough"), "IT", "sintomi morbillo, occhi rossi, tosse"),
        (concept("oropouche", "headache"), "MX", "síntomas oropouche, dolor de cabeza"),
        (concept("influensa"), "SE", "influensa symtom, influensa"),
    ],
)
def test_proposals_suit_the_disease_and_the_language(chosen, geo, expected):
    terms = list(proposed_terms(chosen, language_for(chosen, geo))[0])
    assert terms[0] == expected.split(", ")[0]
    assert set(expected.split(", ")) <= set(terms)


def test_an_unknown_disease_gets_no_invented_symptoms():
    terms, warnings = proposed_terms(concept("oropouche"), "english")
    assert all("oropouche" in term for term in terms)
    assert "add the symptoms of oropouche" in warnings[0]


def test_every_language_has_patterns_and_every_sign_but_a_drug_is_translated():
    assert set(listed("patterns")) == set(LANGUAGES.values())
    untranslated = set().union(*listed("signs").values()) - set(translations("german"))
    assert untranslated == {"tamiflu", "paxlovid", "aciclovir", "permethrin"}


@given(st.lists(st.text() | st.sampled_from(["a,b", "x&geo=FR#", "c++ -flu", "100%", "fièvre"])))
def test_links_hold_their_terms_and_nothing_else(texts):
    links = trends_links(["flu", *texts], "DE", 99)
    for link in links:
        parts = urlsplit(link.url)
        assert (parts.netloc, parts.fragment) == ("trends.google.com", "")
        assert link.url.isascii() and link.url.isprintable() and " " not in link.url
        options = parse_qs(parts.query)
        assert tuple(options.pop("q")[0].split(",")) == link.terms
        assert options == {"date": ["today 5-y"], "geo": ["DE"]}
    assert {link.terms[0] for link in links} == {"flu"}
    assert all(len(link.terms) == 5 for link in links[:-1])
    others = [term for link in links for term in link.terms[1:]]
    assert len(set(others) - {"flu"}) == len(others)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "fièvre, toux\r\n\r\n flu \r\nflu".encode("utf-16")),
        ("a.txt.gz", gzip.compress("fièvre, toux\nflu\n".encode(), mtime=0)),
        ("a.csv", 'rank,Query\n1,"fièvre, toux"\n2,flu\n'.encode()),
        ("a.csv", 'Category: All\n\nTOP\n"fièvre, toux",100\n\nRISING\nflu,+50%\n'.encode()),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_texts([tmp_path / name]) == ("fièvre, toux", "flu")


@pytest.mark.parametrize(
    ("content", "message"),
    [("\n \n", "holds no text"), ("date,flu\n2020-01-05,1\n2020-01-12,2\n", "holds series")],
)
def test_what_is_not_a_list_is_refused(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=f"a.csv: it {message}"):
        read_texts([tmp_path / "a.csv"])
