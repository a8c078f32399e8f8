import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from core.study.file import sample_study

OFFLINE = ("--embeddings", sample_study().embeddings)
ENGLISH = ["Spain", "Cough", "World War I", "Fever", "Pig", "Influenza vaccine", "Sore throat"]


@pytest.fixture
def around(cli, serve):
    """Fetch from a wiki whose one article has these links, which it gives three at a time."""

    def around(article, links, *words):
        def answer(path):
            url = urlsplit(path)
            asked = dict(parse_qsl(url.query))
            if url.path != "/w/api.php":
                return 200, json.dumps({"items": [{"timestamp": "2020010100", "views": 7}]})
            if "generator" not in asked:
                return 200, json.dumps({"query": {"redirects": [{"from": "Flu", "to": article}]}})
            if asked["titles"] != article:
                return 200, json.dumps({"batchcomplete": True})
            first = int(asked.get("gplcontinue", 0))
            pages = [{"ns": 0, "title": title} for title in links[first : first + 3]]
            pages += [{"ns": 0, "title": "Flu fever", "missing": True}]
            more = {"continue": {"gplcontinue": str(first + 3)}} if links[first + 3 :] else {}
            return 200, json.dumps({"query": {"pages": pages}} | more)

        span = "--start=2020-01-01", "--end=2020-01-01", "--base-url", serve(answer)[0]
        outcome = cli("fetch", "wikipedia", "--around", *words, *span)
        if outcome.code:
            return outcome.err
        return Path("wikipedia.csv").read_text("utf-8").splitlines()[0].split(",")[1:]

    return around


def test_the_article_and_its_closest_links_are_fetched(around):
    first, *rest = around("Influenza", ENGLISH, "Flu", "--top=5", *OFFLINE)
    assert first == "Influenza"
    assert set(rest) == {"Cough", "Fever", "Influenza_vaccine", "Sore_throat"}


def test_the_concept_steers_and_named_titles_join(around):
    steering = "--positive=influenza, pig", "--negative=vaccine", "--top=2"
    found = around("Influenza", ENGLISH, "Influenza", "Ebola", *steering, *OFFLINE)
    assert found == ["Influenza", "Pig", "Ebola"]


def test_an_unknown_article_is_named(around):
    assert "no article 'Grippe'" in around("Influenza", ENGLISH, "Grippe", *OFFLINE)
    assert not Path("wikipedia.csv").exists()


@pytest.mark.hub
def test_another_language(around, multilingual_model):
    near = ["Koorts", "Hoest", "Keelpijn", "Griepprik", "Spaanse_griep"]
    far = ["Eerste Wereldoorlog", "Varken", "Nederland", "Ribonucleïnezuur", "Winter", "1918"]
    found = around("Griep", far + near, "Griep", "--project=nl", "--top=6")
    assert set(found) == {"Griep", *near}
