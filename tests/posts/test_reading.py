import datetime as dt
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.posts.settings import CountSettings
from core.posts.times import local_times
from core.support.errors import InputError

CSV = 'time,text\n2024-01-10 10:00,"fièvre,\n""flu"""\n2024-01-17 10:00,flu\n'
RECORDS = [
    {"id": 1, "created_at": "Wed Jan 10 10:00:00 +0000 2024", "record": {"text": "fièvre flu"}},
    {"id": 2, "created_at": 1705485600, "record": {"text": "flu"}, "user": {"location": "bed"}},
]
LAST_LINE = json.dumps(RECORDS[1]).encode()
SHORTENED = {"time": "2024-01-10", "text": "fi…", "extended_tweet": {"full_text": "fièvre flu"}}


def parquet():
    times = [dt.datetime(2024, 1, day, 10, tzinfo=dt.UTC) for day in (10, 17)]
    columns = {"ts": times, "record": [each["record"] for each in RECORDS]}
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        gzip.compress(CSV.encode(), mtime=0),
        pa.compress(CSV.encode(), "zstd", asbytes=True),
        CSV.encode("utf-16"),
        ("My export, 2024\n\n" + CSV + ",\n\ntime,text\n")
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
        'Date;Tweet\n10/01/2024 10:00;fièvre, flu\n17/01/2024 10:00;"flu'.encode(),
        "\n".join(map(json.dumps, RECORDS)).encode(),
        json.dumps(RECORDS, indent=2).encode(),
        parquet(),
        b"Query\tTime\tURL\nfi\xc3\xa8vre flu\t2024-01-10\nflu\t2024-01-17\ta.org\t\n",
        "time,text\n2024-01-10,fièvre, flu\n2024-01-17,flu,\n".encode(),
        "\n".join(json.dumps(each | {"lat": float("nan")}) for each in RECORDS).encode(),
        json.dumps(RECORDS[0]).replace("flu", r"flu \ud83d").encode() + b"\n" + LAST_LINE,
        json.dumps({"data": RECORDS, "meta": {}}).encode(),
        json.dumps(SHORTENED).encode() + b'\n{"time": "2024-01-17", "text": "flu"}',
    ],
    ids=[
        "csv",
        "gzip",
        "zstd",
        "utf-16",
        "titled",
        "semicolons",
        "lines",
        "array",
        "parquet",
        "ragged",
        "unquoted",
        "nan",
        "half an emoji",
        "page",
        "extended",
    ],
)
def test_every_form_gives_the_same_counts(count, content):
    counts = count(content, keywords="flu, fièvre")
    assert counts.ends.astype(str).tolist() == ["2024-01-13", "2024-01-20"]
    assert (counts.holding.tolist(), counts.skipped) == ([[1, 1], [1, 0]], {})


def test_a_code_page_is_asked_for_and_then_read(count):
    content = CSV.encode("cp1252")
    assert "--encoding cp1252" in " ".join(count(content, keywords="fièvre").warnings)
    assert count(content, keywords="fièvre", encoding="cp1252").holding.tolist() == [[1], [0]]


def test_unreadable_rows_are_counted_and_cost_no_others(count):
    good = b"2024-01-10,flu,A\n"
    bad = [b'2024-01-10,"open, quote,A\n', b"junk\n", b"soon,flu,A\n", b"2024-01-10,,A\n"]
    counts = count(b"time,text,region\n" + (good * 150).join([b"", *bad, b"2024-01-10,\xff flu,A"]))
    assert counts.holding[0].tolist() == [751]
    assert list(counts.skipped.values()) == [2, 1, 1]
    assert "4 rows could not be read" in counts.warnings[0]
    assert "in 1 post. If the file is not UTF-8" in counts.warnings[1]
    lines = b'{"time": "2024-01-10", "text": "flu"}\n' * 3 + b'{"time\n[1]\n{"text": "flu"}\n'
    assert count(lines).skipped == {"broken rows": 2, "rows with no readable time": 1}


@pytest.mark.parametrize(
    ("written", "chosen", "local"),
    [
        ("2024-01-13T23:30:00-05:00", {}, "2024-01-14T04:30:00"),
        ("2024-07-13 23:30:00.5Z", {"timezone": "europe/london"}, "2024-07-14T00:30:00"),
        ("2024-07-13 23:30", {"timezone": "Asia/Tokyo"}, "2024-07-13T23:30:00"),
        (
            "2024-07-13 23:30",
            {"timezone": "Asia/Tokyo", "written_in": "utc"},
            "2024-07-14T08:30:00",
        ),
        ("2024-07-13", {"timezone": "America/Lima", "written_in": "utc"}, "2024-07-13T00:00:00"),
        ("1705485600123", {"timezone": "Europe/Paris"}, "2024-01-17T11:00:00"),
        ("Wed, 10 Jan 2024 23:00:00 -0200", {}, "2024-01-11T01:00:00"),
        ("1/2/24 3:04 PM", {"date_order": "mdy"}, "2024-01-02T15:04:00"),
        ("1.2.2024", {"date_order": "dmy"}, "2024-02-01T00:00:00"),
        ("Wed Jan 10 10:00:00 PST 2024", {}, "2024-01-10T18:00:00"),
        ("2024-01-10 20:00:00 GMT+2", {}, "2024-01-10T18:00:00"),
        ("Wed Jan 10 2024 19:00:00 GMT+0100 (Central European Time)", {}, "2024-01-10T18:00:00"),
        ("[10/Jan/2024:19:00:00 +0100]", {}, "2024-01-10T18:00:00"),
        ("Jan 10, 2024 · 6:00 PM UTC", {}, "2024-01-10T18:00:00"),
        ("2024年1月10日 18:00", {}, "2024-01-10T18:00:00"),
        ("Sun Jan 14 00:00:00 UTC 2018", {}, "2018-01-14T00:00:00"),
        ("31 janvier 2024", {}, "2024-01-31T00:00:00"),
        ("mer. 31 janv. 2024 à 14h30", {}, "2024-01-31T14:30:00"),
        ("6:00 PM · Jan 10, 2024", {}, "2024-01-10T18:00:00"),
        ("20240110T233000+0530", {}, "2024-01-10T18:00:00"),
        ("10-Jan-24 18:00", {}, "2024-01-10T18:00:00"),
        ("2024011018", {}, "2024-01-10T18:00:00"),
        ("45301.75", {}, "2024-01-10T18:00:00"),
        ("20240110180000", {}, "2024-01-10T18:00:00"),
        ("20240110", {}, "2024-01-10T00:00:00"),
        *(
            (junk, {}, "NaT")
            for junk in ("12", "Jan 14 10:00", "March", "2024", "0", "1970-01-01", "2024-13-45")
        ),
    ],
)
def test_times(written, chosen, local):
    for beside in (None, "junk"):
        assert (
            str(local_times(pa.array([written, beside], "string"), CountSettings(**chosen))[0])
            == local
        )


@pytest.mark.parametrize(
    ("chosen", "end"),
    [
        ({}, "2024-01-20"),
        ({"week_system": "iso"}, "2024-01-14"),
        ({"period": "day"}, "2024-01-14"),
        ({"period": "month"}, "2024-01-31"),
    ],
)
def test_a_period_is_dated_by_its_last_day(count, chosen, end):
    assert str(count([("2024-01-14", "flu")], **chosen).ends[0]) == end


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"time,text\n", "no rows"),
        (b"time,words\n2024-01-10,flu\n", "'time', 'words'.*--text-column"),
        (b"time,text\nsoon,flu\n", "A time reads 'soon'"),
        (b"time,text\n01/02/2024,flu\n", "--date-order"),
        (b'{\n  "posts": []\n}', "JSON lines"),
        (gzip.compress(CSV.encode(), mtime=0)[:-15], "not a sound"),
    ],
)
def test_unusable_files_name_the_cause(count, content, message):
    with pytest.raises(InputError, match=message):
        count(content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=30), st.text(max_size=30))
def test_no_row_ends_the_count(count, time, text):
    rows = f"time,text\n2024-01-10,flu\n{time},{text}\n2024-01-10,flu\n".replace("\0", "")
    assert count(rows.encode(), keywords="flu").holding.sum() >= 2
