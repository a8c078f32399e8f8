from pathlib import Path

import pytest

from core.engine import Engine
from core.study.settings import Study
from core.support import download

HEADER = "signal,report_time,geo_type,geo_value,fill_method,reference_time,value,age_group\n"
SNAPSHOT = HEADER + "".join(
    f"ili,2024-01-19T00:00:00Z,state,{state},source,2024-01-{day},{value},\n"
    for state, day, value in [("tx", 13, 4.5), ("tx", "06", 5.5), ("ny", 13, 3)]
)
TEXAS = ("ilinet", "--region", "TX", "--as-of", "2024-01-20")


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


def reply(*rows):
    """From (report, region, week, value) and perhaps a fill method, all in January 2024."""
    lines = (
        f"x,2024-01-{day:02},state,{region},{''.join(fill)},2024-01-{week:02},{value},all\n"
        for day, region, week, value, *fill in rows
    )
    return 200, HEADER + "".join(lines)


@pytest.mark.parametrize(
    ("words", "code", "asked", "heading"),
    [
        ("ilinet --region ny_minus_nyc", "ny_minus_nyc", "ili&geo_type=state", "%ILI ny_minus_nyc"),
        ("ilinet --region cen2", "2", "wili&geo_type=census_division", "%ILI cen2"),
        (
            "nhsn --region hhs",
            "4",
            "confirmed_admissions_flu_ew&geo_type=hhs",
            "flu admissions hhs4",
        ),
        ("nssp --region hhs4", "4", "geo_type=hhs&fill_method=fill_ave", "%flu visits hhs4"),
        ("nssp --region msa:10180", "10180", "geo_type=msa&fill_method=fill_ave", "msa:10180"),
        ("nssp", "us", "pct_ed_visits_influenza&geo_type=nation", "%flu visits us"),
        (
            "nssp --disease rsv --region county:06001",
            "06001",
            "rsv&geo_type=county",
            "county:06001",
        ),
    ],
)
def test_each_series_and_kind_of_region(cli, serve, words, code, asked, heading):
    url, seen = serve(reply((12, code, 6, 2.5, "fill_ave"), (12, code, 6, 1.5, "fill_zero")))
    assert cli("fetch", *words.split(), "--base-url", url).code == 0
    assert seen[0].path.endswith(asked)
    assert Path(f"{words.split()[0]}.csv").read_text().endswith(f"{heading}\n2024-01-06,2.5\n")


@pytest.mark.parametrize("more", ["--region tx", "--region states", "--region states --history"])
@pytest.mark.parametrize(
    ("words", "unit", "subject"),
    [
        ("nssp", "percent", "flu visits"),
        ("nssp --disease covid", "percent", "COVID-19 visits"),
        ("nhsn --disease rsv", "count", "RSV hospital admissions"),
        ("ilinet", "percent", "ILI"),
    ],
)
def test_a_file_carries_its_unit_and_subject_under_any_name(cli, serve, words, more, unit, subject):
    rows = [(28, state, week, 1 + week % 4) for state in ("tx", "ny") for week in (6, 13, 20, 27)]
    line = f"fetch {words} {more} --out x.csv --base-url {serve(reply(*rows))[0]}"
    assert cli(*line.split()).code == 0
    for dataset in Engine().regions(Study(truth="x.csv", regions="all")).datasets.values():
        assert (dataset.unit, str(dataset.subject)) == (unit, subject)


@pytest.mark.parametrize(("region", "warned"), [("states", 2), ("ny", 1), ("ny_minus_nyc", 0)])
def test_each_region_that_has_stopped_is_named(cli, serve, region, warned):
    url, _ = serve(reply((31, "ny", 6, 1), (31, "nyc", 6, 1), (31, "ny_minus_nyc", 27, 2)))
    err = cli("fetch", "ilinet", "--region", region, "--as-of", "2024-01-31", "--base-url", url).err
    assert err.count("stop at 2024-01-06") == warned
    assert err.count("continues only as ny_minus_nyc") == min(warned, 1)


def test_a_limit_by_the_minute_is_waited_out_and_then_the_key_is_named(cli, serve, monkeypatch):
    pauses = []
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(download, "wait", lambda seconds, *_: pauses.append(seconds))
    monkeypatch.delenv("DELPHI_EPIDATA_KEY")
    outcome = cli("fetch", *TEXAS, "--base-url", serve((429, ""))[0])
    assert (outcome.code, "DELPHI_EPIDATA_KEY" in outcome.err) == (1, True)
    assert max(pauses) > 60


def test_the_history_holds_what_each_report_changed(cli, serve):
    reports = [(19, 6, 5.5), (12, 6, 5), (19, 13, 4), (20, 6, 5.5), (26, 13, 4.5)]
    url, seen = serve(reply(*((day, "tx", week, value) for day, week, value in reports)))
    assert "in 2 reports" in cli("fetch", *TEXAS, "--history", "--base-url", url).out
    assert seen[0].path == "/archive/?source=fluview_ilinet&signal=ili&geo_type=state"
    assert Path("ilinet.csv").read_text().splitlines() == [
        "week_ending,as_of,region,%ILI tx",
        "2024-01-06,2024-01-12,tx,5.0",
        "2024-01-06,2024-01-19,tx,5.5",
        "2024-01-13,2024-01-19,tx,4.0",
    ]
    read = cli("inspect", "--truth", "ilinet.csv", "--format", "csv").out
    assert read == "date,%ILI tx\n2024-01-06,5.5\n2024-01-13,4.0\n"
