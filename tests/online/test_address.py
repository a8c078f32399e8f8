import datetime as dt
import gzip
from pathlib import Path
from types import SimpleNamespace

import pytest

from core.online import address
from core.support import download

FIRST = "week_ending,cases\n2024-01-06,10\n2024-01-13,14\n2024-01-20,9\n"
SECOND = FIRST.replace(",9", ",18") + "2024-01-27,11\n"


@pytest.fixture
def fetch(cli, monkeypatch):
    def run(url, at="2024-01-26 09:00"):
        clock = SimpleNamespace(now=lambda: dt.datetime.fromisoformat(at))
        monkeypatch.setattr(address, "dt", SimpleNamespace(datetime=clock))
        return cli("fetch", "url", url, "--out", "copies")

    return run


def copies():
    return {file.name: file.read_text() for file in Path("copies").glob("[!.]*")}


def test_each_change_is_a_dated_copy_and_the_folder_reads_as_reports(fetch, serve, cli):
    url, seen = serve(*((200, body) for body in (FIRST, FIRST, SECOND, FIRST, SECOND)))
    days = "01-26 09:00", "01-27 09:00", "02-02 09:00", "02-02 10:00", "02-02 11:00"
    outcomes = [fetch(f"{url}/a%20b/cases.csv?key=secret#top", f"2024-{day}") for day in days]
    assert [each.out.split()[0] for each in outcomes] == ["Wrote", "Kept", *["Wrote"] * 3]
    assert seen[0].path == "/a%20b/cases.csv?key=secret"
    assert copies() == {
        "cases_2024-01-26.csv": FIRST,
        "cases_2024-02-02.csv": SECOND,
        "cases_2024-02-02T100000.csv": FIRST,
        "cases_2024-02-02T110000.csv": SECOND,
    }
    assert "secret" not in Path("copies/.flutui.json").read_text()
    read = cli("inspect", "--truth", "copies", "--format", "csv").out
    assert read.endswith("2024-01-20,18.0\n2024-01-27,11.0\n")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((404, ""), "nothing at that address"),
        ((403, "Keep out"), "403 Keep out"),
        ((500, ""), "failed (500)"),
        ((302, "", ("Location", "/cases.csv")), "redirects"),
        ((200, SECOND[:-9], ("Content-Length", len(SECOND))), "could not be reached"),
        ((200, gzip.compress(SECOND.encode())[:-12]), "no table"),
        ((200, SECOND * 99), "over the limit"),
        (
            (200, gzip.compress(SECOND.encode() * 99), ("Content-Encoding", "gzip")),
            "over the limit",
        ),
        ((200, "<!doctype html><p>Sign in"), "web page"),
        ((200, ""), "no table"),
        ((200, "week_ending,cases\n"), "no table"),
        ((200, "The service is down for maintenance."), "no table"),
        ((200, '{"error": "quota exceeded"}'), "no table"),
        ((200, bytes(range(256))), "no table"),
    ],
)
def test_a_bad_reply_saves_nothing(fetch, serve, monkeypatch, reply, message):
    monkeypatch.setattr(download, "MAX_REPLY_BYTES", 1000)
    url, _ = serve((200, FIRST), reply)
    fetch(f"{url}/cases.csv")
    outcome = fetch(f"{url}/cases.csv", "2024-02-02")
    assert (outcome.code, message in outcome.err) == (1, True), outcome.err
    assert copies() == {"cases_2024-01-26.csv": FIRST}


@pytest.mark.parametrize(
    ("path", "name"),
    [("", "download"), ("/..%2F..%2Fout", "out"), ("/%1B%5B2Jrows.php?x=1", "2Jrows.php")],
)
def test_a_redirect_is_followed_and_the_name_is_plain(fetch, serve, path, name):
    url, _ = serve((302, "", ("Location", serve((200, FIRST))[0])))
    assert fetch(url + path).code == 0
    assert copies() == {f"{name}_2024-01-26.csv": FIRST}


def test_a_table_that_needs_an_option_is_saved_with_a_warning(fetch, serve):
    outcome = fetch(serve((200, "week,cases\n40,3\n41,5\n42,9\n43,11\n"))[0])
    assert (outcome.code, "--first-year" in outcome.err, len(copies())) == (0, True, 1)


def test_no_copy_is_replaced_or_mixed_with_another_addresss(fetch, serve):
    url, _ = serve((200, FIRST), (200, SECOND), (200, FIRST))
    assert [fetch(f"{url}/flu/cases.csv").code for _ in range(3)] == [0, 0, 2]
    assert "another address" in fetch(f"{url}/rsv/cases.csv", "2024-02-02").err
    assert sorted(copies().values()) == sorted([FIRST, SECOND])


@pytest.mark.parametrize("typed", ["cases.csv", "file:cases.csv", "http://", ""])
def test_only_a_web_address_is_taken(fetch, serve, typed):
    assert fetch(typed).code == 2
    assert not Path("copies").exists()
