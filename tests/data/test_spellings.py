"""One table, saved in many ways, reads the same."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from core.support.errors import InputError

NAMES = ("fièvre", "flu shot")
ROWS = [("2020-01-05", 1.5, 1200), ("2020-01-12", 2.25, 30), ("2020-01-19", 3, 4)]
ENDS = ["2020-01-11", "2020-01-18", "2020-01-25"]
BODY = "2020-01-05,1.5,1200\n2020-01-12,2.25,30\n2020-01-19,3,4\n"
CLEAN = "date,fièvre,flu shot\n" + BODY
FRAME = pd.DataFrame(ROWS, columns=["date", *NAMES])


def dated(spell):
    lines = [f'"{spell(dt.date.fromisoformat(day))}",{a},{b}' for day, a, b in ROWS]
    return "date,fièvre,flu shot\n" + "\n".join(lines)


def saved(method, frame=FRAME, **options):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **options)
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("export/table.csv", CLEAN)
        archive.writestr("__MACOSX/._table.csv", b"\0\5")
    return buffer.getvalue()


TIMED = FRAME.assign(date=pd.to_datetime(FRAME.date))
SPELLINGS = {
    **{
        name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
    },
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
    "zip": zipped(),
    "parquet": saved("to_parquet", TIMED.set_index("date")),
    "transposed parquet": saved("to_parquet", FRAME.set_index("date").T),
    "xlsx": saved("to_excel", TIMED, startrow=3, startcol=1, engine="openpyxl"),
    "ods": saved("to_excel", TIMED, index=False, engine="odf"),
    "json": json.dumps({"items": FRAME.to_dict("records")}),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": 'date  fièvre "flu shot"\n' + BODY.replace(",", "   "),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "percent": CLEAN.replace("1.5", "1.5 %"),
    "title and footer": "Report, 2020\nExported,2020-02-02\n\n"
    + CLEAN
    + ",,\nTotal,6.75,1234\nA note",
    "units": "date,fièvre,flu shot\n,%,per 100k\n" + BODY,
    "repeated header": CLEAN.replace("2020-01-19", "date,fièvre,flu shot\n2020-01-19"),
    "newest first": FRAME[::-1].to_csv(index=False),
    "row numbers": FRAME.to_csv(),
    "R row names": FRAME.to_csv(index_label=False),
    "dates last": FRAME[[*NAMES, "date"]].to_csv(index=False),
    "long": FRAME.melt("date", var_name="keyword", value_name="hits").to_csv(index=False),
    "long, other words": FRAME.melt("date", var_name="mot", value_name="n").to_csv(index=False),
    "transposed": FRAME.set_index("date").T.to_csv(),
    "Trends": "Catégorie : Toutes\n\nSemaine,fièvre: (France),flu shot: (France)\n" + BODY,
    "prefixed": "date,symptom:fièvre,symptom:flu shot\n" + BODY,
    "unfinished": FRAME.assign(isPartial=False).to_csv(index=False) + "2020-01-26,1,1,True",
    "year and week too": FRAME.assign(year=2020, week=[2, 3, 4]).to_csv(index=False),
    "ranges": dated(lambda day: f"{day} - {day + dt.timedelta(6)}"),
    "serials": dated(lambda day: (day - dt.date(1899, 12, 30)).days),
    "Unix time": dated(lambda day: (day - dt.date(1970, 1, 1)).days * 86400),
    **{
        form: dated(lambda day, form=form: day.strftime(form))
        for form in (
            *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%Y%m%d00", "%d-%b-%y"),
            *("%d %B %Y", "%a, %b %d, %Y", "%Y-%m-%dT00:00:00Z", "%Y年%m月%d日"),
            *("%a %b %d 00:00:00 UTC %Y", "%Y년 %m월 %d일", "Mo, %d.%m.%Y", "%Y/%m/%d(日)"),
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_the_same(queries, spelling):
    table = queries(SPELLINGS[spelling])
    assert (table.names, table.frequency) == (NAMES, "weekly")
    assert table.ends.astype(str).tolist() == ENDS
    assert table.values.tolist() == [list(row[1:]) for row in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "name",
    ["café", "Erkältung", "niños", "São Paulo", "flu’s", "infecção", "«\xa0été\xa0»", "œdème"],
)
def test_one_accent_among_many_figures(queries, name, encoding):
    lines = "".join(f"{day},{day.day}\n" for day in pd.date_range("2020", periods=900).date)
    assert queries(f"date,{name}\n{lines}".encode(encoding)).names == (name.replace("\xa0", " "),)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1251", name) for name in ("грипп", "ОРВИ", "жар")),
        *(("shift_jis", name) for name in ("インフルエンザ", "風邪", "発熱", "咳", "熱")),
        *(("gbk", "流感"), ("euc_kr", "독감"), ("cp1253", "γρίπη"), ("cp1250", "gorączka")),
    ],
)
def test_another_code_page_is_asked_for_and_then_read(queries, encoding, name):
    text = f"date,{name},b\n{BODY}"
    with pytest.raises(InputError, match="--encoding"):
        queries(text.encode(encoding))
    assert queries(text.encode(encoding), encoding=encoding).names[0] == name
    assert queries(text, encoding=encoding).names[0] == name


def test_names_keep_their_spelling(queries):
    assert queries("date,Common_cold,a  b\n" + BODY).names == ("Common_cold", "a  b")
    assert queries("date,a b,a\xa0b\n" + BODY).names == ("a b", "a\xa0b")
    assert queries("date,flu: (UK),flu: (US)\n" + BODY).names == ("flu: (UK)", "flu: (US)")


def test_missing_is_never_zero_and_a_bound_is_halved(queries):
    table = queries(
        "date,a,b\n2020-01-05,X,<\xa01\n2020-01-12,,0\n2020-01-26,n/a,−2\n2020-02-02,1,1"
    )
    expected = [[np.nan, 0.5], [np.nan, 0], [np.nan, np.nan], [np.nan, -2], [1, 1]]
    np.testing.assert_array_equal(table.values, expected)


def test_a_doubtful_comma_needs_the_option(queries):
    text = "date;a\n2020-01-05;1,234\n2020-01-12;2,345\n"
    with pytest.raises(InputError, match="--decimal"):
        queries(text)
    assert queries(text, decimal="comma").values[0, 0] == 1.234
    assert queries(text, decimal="point").values[0, 0] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("date,a,b\n", "no rows of data"),
        (BODY, "no header"),
        (CLEAN.replace("2.25", "about 2"), "row 3 has 'about 2' under 'fièvre'"),
        (CLEAN.replace("2.25", "inf"), "row 3 has 'inf'"),
        (CLEAN.replace("2.25", "2,25"), "row 3 has 4 cells"),
        (CLEAN.replace("01-12", "02-31"), "'2020-02-31' is not a date"),
        (CLEAN.replace("2020-01-19", "9999-01-19"), "1800 to 2199"),
        (CLEAN.replace("2.25", '"2.25'), "never closed"),
        ("Category: All\n\nTOP\nflu,100\ncold,20\n", "related queries"),
        ("Category: All\n\nRegion,flu: (2020)\nOhio,70%\nUtah,60%\n", "by region"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "not a sound compressed file"),
        (b"PAR1 and nothing more", "not a sound Parquet"),
    ],
    ids=lambda value: repr(value)[-20:],
)
def test_bad_input_names_its_cause(queries, content, message):
    with pytest.raises(InputError, match=message):
        queries(content)
