import datetime as dt
import json
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from core.online import wikimedia

FIRST = dt.date(2020, 1, 1)


@pytest.fixture
def fetch(cli, serve):
    """Fetch from a wiki of {title: daily views or a failing status}. Gives the columns too."""

    def fetch(wiki, *words, redirects=None):
        def answer(path):
            url, moves = urlsplit(path), (redirects or {}).items()
            if url.path == "/w/api.php":
                titles = parse_qs(url.query)["titles"][0].replace("_", " ").split("|")
                page = {"redirects": [{"title": old} for old, new in moves if new in titles]}
                steps = [{"from": old, "to": new} for old, new in moves if old in titles]
                return 200, json.dumps({"query": {"redirects": steps, "pages": [page]}})
            views = wiki.get(unquote(path.split("/")[-4]), 404)
            if isinstance(views, int):
                return views, ""
            days = ((FIRST + dt.timedelta(n), count) for n, count in enumerate(views) if count)
            items = [{"timestamp": f"{day:%Y%m%d}00", "views": count} for day, count in days]
            return 200, json.dumps({"items": items})

        url, fetch.seen = serve(answer)
        days = max(len(views) for views in wiki.values() if isinstance(views, list))
        span = "--start", FIRST, "--end", FIRST + dt.timedelta(days - 1)
        outcome = cli("fetch", "wikipedia", *words, *span, "--base-url", url)
        rows = [line.split(",")[1:] for line in Path("wikipedia.csv").read_text().splitlines()]
        columns = zip(*rows, strict=True)
        return outcome, {name: [int(n) if n else None for n in cells] for name, *cells in columns}

    return fetch


def test_wikipedia(cli, serve):
    def views(*days):
        items = [{"timestamp": f"2020010{day}00", "views": day * 10} for day in days]
        return 200, json.dumps({"items": items})

    url, seen = serve(views(1, 3), (404, "{}"), views(2, 3))
    options = "--project", "de", "--start", "2020-01-01", "--end", "2020-01-03", "--base-url", url
    outcome = cli("fetch", "wikipedia", "A/H1N1 Grippe", "Grpipe", "Fieber", *options)
    assert seen[0].path.endswith(
        "de.wikipedia/all-access/user/A%2FH1N1_Grippe/daily/20200101/20200103"
    )
    assert seen[0].headers["User-Agent"].startswith("flutui/")
    assert "token" not in seen[0].headers
    assert "Grpipe" in outcome.err
    assert cli("inspect", "wikipedia.csv", "--format", "csv").out == (
        "date,A/H1N1_Grippe,Fieber\n2020-01-01,10.0,\n2020-01-02,0.0,20.0\n2020-01-03,30.0,30.0\n"
    )


def test_a_newest_day_that_is_left_out_is_not_zero(fetch):
    _, columns = fetch({"A": [5, 0, 7, 8], "B": [1, 2, 3]}, "A", "B")
    assert columns == {"A": [5, 0, 7, 8], "B": [1, 2, 3, None]}


def test_the_contact_is_sent(fetch, cli, monkeypatch):
    fetch({"A": [1, 2]}, "A", "--contact", "flu@example.org")
    assert all("(flu@example.org)" in each.headers["User-Agent"] for each in fetch.seen)
    monkeypatch.setenv("FLUTUI_CONTACT", "https://example.org/flu")
    fetch({"A": [1, 2]}, "A")
    assert "(https://example.org/flu)" in fetch.seen[0].headers["User-Agent"]
    assert fetch({"A": [1, 2]}, "A", "--contact", "a@b.org\nX-Other: 1")[0].code == 2


def test_requests_are_paced_and_more_slowly_with_no_contact(fetch, monkeypatch):
    pauses, wiki = [], {f"T{number}": [1, 2] for number in range(11)}
    monkeypatch.setattr(wikimedia, "GAP_SECONDS", 20)
    monkeypatch.setattr(wikimedia, "wait", lambda seconds, *_: pauses.append(seconds))
    monkeypatch.setattr(wikimedia.Wikimedia, "is_mirror", False)
    fetch(wiki, *wiki, "--contact", "flu@example.org")
    assert all(0 < pause <= 20 for pause in pauses[1:])
    fetch(wiki, *wiki)
    assert pauses[-3] <= 20 < pauses[-2]


def test_a_title_that_fails_costs_no_other_and_keeps_its_earlier_views(fetch):
    fetch({"A": [1, 2], "B": [3, 4]}, "A", "B")
    outcome, columns = fetch({"A": [1, 2, 5], "B": 500, "C": [6, 7, 8]}, "A", "B", "C")
    assert columns == {"A": [1, 2, 5], "B": [3, 4, None], "C": [6, 7, 8]}
    assert (outcome.code, "Could not fetch 'B'" in outcome.err) == (0, True)


def test_a_service_that_keeps_refusing_is_left_alone(fetch):
    outcome, columns = fetch({"A": [1, 2], "B": 429, "C": 429, "D": [1, 2]}, *"ABCD")
    assert (list(columns), "--contact" in outcome.err) == (["A"], True)
    assert not any("/D/" in each.path for each in fetch.seen)


def test_a_redirect_is_counted_with_its_article(fetch):
    wiki = {"Flu": [1, 2, 3], "Common_flu": [100, 200]}
    outcome, columns = fetch(wiki, "Flu", "Common flu", redirects={"Flu": "Common flu"})
    assert columns == {"Flu": [101, 202]}
    assert "'Common_flu' is counted with its redirect 'Flu'" in outcome.out


def test_a_renamed_article_keeps_its_earlier_views(fetch):
    wiki = {"New": [0] * 40 + [90] * 40, "Old": [100] * 40 + [10] * 40, "Typo": [0] * 79 + [1]}
    _, columns = fetch(wiki, "New", redirects={"Old": "New", "Typo": "New"})
    assert columns == {"New": [100] * 80}
