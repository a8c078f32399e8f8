import datetime as dt
from pathlib import Path

import pytest

from core.engine import Engine
from core.study.settings import Study

HEADER = "survtype,countryname,yearweek,indicator,age,value\n"


def release(*rates):
    """Made-up rates of the weeks from 2023-W44 on, among rows of other ages and illnesses."""
    kinds = ("ILI", "total", 1), ("ILI", "0-4", 2), ("ARI", "total", 3)
    return HEADER + "".join(
        f"primary care,{country},2023-W{44 + at},{kind}consultationrate,{age},{rate * k}\n"
        for country in ("Belgium", "Finland", "Malta")
        for kind, age, k in kinds
        for at, rate in enumerate(rates)
    )


FILES = {
    "/data/snapshots/2023-11-24_ILIARIRates.csv": release(1.5, 2.5, 3.5),
    "/data/snapshots/2023-12-07_ILIARIRates.csv": release(1.5, 2.5, 4.5, 5.5),
    "/data/ILIARIRates.csv": release(1.5, 2.5, 4.5, 6.5),
}


@pytest.fixture
def fetch(cli, serve):
    url, seen = serve(lambda path: (200, FILES[path]) if path in FILES else (404, ""))
    return lambda words="": (cli("fetch", "erviss", "--base-url", url, *words.split()), seen)


def rows():
    return Path("erviss.csv").read_text().splitlines()


@pytest.mark.parametrize("words", ["", "--history --as-of 2023-12-20"])
def test_each_country_has_its_own_unit(fetch, words):
    assert fetch(words)[0].code == 0
    datasets = Engine().regions(Study(truth="erviss.csv", regions="all")).datasets
    found = {name: (each.unit, each.subject.disease) for name, each in datasets.items()}
    assert found == {
        "Belgium": ("per-100000", "ILI"),
        "Finland": ("per-100000", "ILI"),
        "Malta": ("percent", "ILI"),
    }
    assert datasets["Malta"].figures.ends[-1] == dt.date(2023, 11, 26)


@pytest.mark.parametrize(
    ("words", "last"),
    [
        ("--region be", "2023-11-26,Belgium,per-100000,6.5"),
        ("--region malta --indicator ari", "2023-11-26,Malta,percent,19.5"),
        ("--region Malta --age 0-4 --as-of 2023-12-06", "2023-11-19,Malta,percent,7.0"),
    ],
)
def test_one_series_as_known_on_a_day(fetch, words, last):
    assert (fetch(words)[0].code, rows()[-1]) == (0, last)


def test_the_history_holds_what_each_release_changed_and_none_is_fetched_twice(fetch):
    for _ in range(2):
        outcome, seen = fetch("--region Malta --history --as-of 2023-12-20")
        assert "in 2 reports" in outcome.out
    assert rows() == [
        "week_ending,as_of,country,unit,ILI consultation rate",
        "2023-11-05,2023-11-24,Malta,percent,1.5",
        "2023-11-12,2023-11-24,Malta,percent,2.5",
        "2023-11-19,2023-11-24,Malta,percent,3.5",
        "2023-11-19,2023-12-07,Malta,percent,4.5",
        "2023-11-26,2023-12-07,Malta,percent,5.5",
    ]
    assert sum(each.path in FILES for each in seen) == 2


def test_the_current_file_is_todays_report(fetch, monkeypatch):
    monkeypatch.setattr("core.online.erviss.FIRST_RELEASE", dt.date.today())
    assert "only one release" in fetch("--region Malta --history")[0].err
    assert rows()[-1] == f"2023-11-26,{dt.date.today()},Malta,percent,6.5"


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("--region Texas", 2, "'Belgium', 'Finland'"),
        ("--as-of 2020-01-01", 1, "first release was on 2023-11-24"),
        ("--age 65+", 1, "for the ages 65+"),
    ],
)
def test_what_is_not_there_is_named(fetch, words, code, message):
    outcome, _ = fetch(words)
    assert (outcome.code, message in outcome.err) == (code, True), outcome.err


@pytest.mark.parametrize(
    "reply", [(404, ""), (200, "<html>"), (200, HEADER), (200, release(1).replace("W44", "W99"))]
)
def test_a_bad_reply_keeps_the_earlier_download(fetch, cli, serve, reply):
    fetch()
    earlier = rows()
    assert (cli("fetch", "erviss", "--base-url", serve(reply)[0]).code, rows()) == (1, earlier)


def test_another_series_needs_replace(fetch):
    assert [fetch(words)[0].code for words in ("", "", "--indicator ari")] == [0, 0, 2]
