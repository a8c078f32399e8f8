"""The online sources, against loopback servers that follow the documented replies."""

import datetime as dt
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from core.data.series.dataset import load_dataset
from core.study.file import open_study
from core.support import download

HEADER = "signal,report_time,geo_type,geo_value,fill_method,reference_time,value,age_group\n"
SNAPSHOT = HEADER + "".join(
    f"ili,2024-01-19T00:00:00Z,state,{state},source,2024-01-{day},{value},\n"
    for state, day, value in [("tx", 13, 4.5), ("tx", "06", 5.5), ("ny", 13, 3)]
)
TEXAS = ("ilinet", "--region", "TX", "--as-of", "2024-01-20")


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Start a server that gives these (status, body, headers) in turn, then repeats the last."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("DELPHI_EPIDATA_KEY", "made-up-key")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    servers = []

    def serve(*replies):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body, *headers = replies[min(len(seen), len(replies) - 1)]
                seen.append(self)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", seen

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def test_ilinet_retries_and_writes_a_truth(cli, serve):
    url, seen = serve((429, "", ("Retry-After", "0")), (503, ""), (200, SNAPSHOT))
    for _ in range(2):
        outcome = cli("fetch", *TEXAS, "--base-url", url)
        assert (outcome.code, outcome.err) == (0, "")
    assert seen[0].path == (
        "/snapshot/?source=fluview_ilinet&signal=ili&geo_type=state&snapshot_date=2024-01-20"
    )
    assert seen[0].headers["token"] == "made-up-key"
    read = cli("inspect", "--truth", "ilinet.csv", "--format", "csv").out
    assert read == "date,%ILI tx\n2024-01-06,5.5\n2024-01-13,4.5\n"


def test_a_stale_reply_is_reported(cli, serve):
    url, _ = serve((200, SNAPSHOT))
    assert "stale" in cli("fetch", "ilinet", "--region", "states", "--base-url", url).err


@pytest.mark.parametrize(
    ("reply", "code", "message"),
    [
        ((200, HEADER), 1, "empty reply"),
        ((200, "<html>Sign in</html>"), 1, "did not send"),
        ((200, SNAPSHOT[:-40], ("Content-Length", "9999")), 1, "could not be reached"),
        ((200, SNAPSHOT.replace("tx", "ak")), 2, "'ak', 'ny'"),
        ((422, "bad date for made-up-key"), 2, "bad date for ***"),
        ((429, "", ("Retry-After", "3600")), 1, "in 60 minutes"),
        ((500, ""), 1, "failed (500)"),
    ],
)
def test_a_bad_reply_keeps_the_earlier_download(cli, serve, write, reply, code, message):
    earlier = write("week_ending,%ILI tx\n", "ilinet.csv")
    outcome = cli("fetch", *TEXAS, "--base-url", serve(reply)[0])
    assert (outcome.code, message in outcome.err) == (code, True), outcome.err
    assert earlier.read_text() == "week_ending,%ILI tx\n"


def test_the_key_does_not_follow_a_redirect(cli, serve):
    other, seen = serve((200, SNAPSHOT))
    url, _ = serve((302, "", ("Location", other)))
    assert cli("fetch", *TEXAS, "--base-url", url).code == 0
    assert "token" not in seen[0].headers


def test_other_data_is_not_written_over(cli, serve, write):
    mine, (url, _) = write("my own data", "ilinet.csv"), serve((200, SNAPSHOT))
    assert "--replace" in cli("fetch", *TEXAS, "--base-url", url).err
    assert mine.read_text() == "my own data"
    assert cli("fetch", *TEXAS, "--base-url", url, "--replace").code == 0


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


def test_the_example_comes_with_a_study(cli, serve, tmp_path):
    assert cli("fetch", "example", "--base-url", serve((200, "Sign in"))[0]).code == 1
    assert not (tmp_path / "flutui-example").exists()
    correlate = "# Google Correlate\nDate,target,flu\n2011-01-02,1,2\n2011-01-09,2,-1\n"
    url, _ = serve((200, correlate), (200, "YEAR,WEEK,% WEIGHTED ILI\n2011,1,2.5\n2011,2,3\n"))
    assert cli("fetch", "example", "--base-url", url).code == 0
    study = open_study(tmp_path / "flutui-example" / "study.toml")
    dataset = load_dataset(study)
    assert (dataset.names, dataset.truth.tolist()) == (("flu",), [2.5, 3])
    assert study.test_from == dt.date(2010, 8, 1)
