"""Tables as particular services and bulletins lay them out."""

import datetime as dt
import json

import openpyxl
import pyarrow as pa
import pytest

from core.data.series.reader import read_queries, read_truth
from core.data.settings import DataSettings
from core.support.errors import InputError

SUNDAYS = [dt.date(2023, 1, 1) + dt.timedelta(weeks=week) for week in range(10)]
VALUES = [12, 40, 7, 33, 100, 61, 18, 25, 90, 3]


def table(header, row):
    """`row` may use `sun`, `mon`, `sat`, `end` (the next Sunday), `week` and `value`."""
    lines = [header]
    for week, (sunday, value) in enumerate(zip(SUNDAYS, VALUES, strict=True), 1):
        offsets = {"sun": 0, "mon": 1, "sat": 6, "end": 7}
        dates = {name: sunday + dt.timedelta(days) for name, days in offsets.items()}
        lines.append(row.format(**dates, week=week, value=value))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("header", "row", "first_end"),
    [
        ("Week ending,ILI", "{sun} - {sat},{value}", 7),
        ("Week,ILI", "{mon:%d/%m/%Y}-{end:%d/%m/%Y},{value}", 8),
        ("w/e,ILI", "{end:%a %d/%m/%Y},{value}", 8),
        ("الأسبوع,ILI", "\u200f{sun},{value}", 7),
        ("週,ILI", "2023年第{week}週,{value}", 8),
        ("Год;Неделя;ILI", "2023;{week};{value}", 8),
        ("연도,주,ILI", "2023,{week},{value}", 8),
        ("REGION TYPE,YEAR,WEEK,PERCENT POSITIVE", "National,2023,{week},{value}", 7),
        ("ISO_WEEKSTARTDATE,MMWR_WEEKSTARTDATE,INF_ALL", "{mon},{sun},{value}", 8),
        ("Surveillance week,Week ending,Positive", "{week},{sat},{value}", 7),
        ("date,CI_LOW,ILI_INCIDENCE,CI_HIGH", "{sat},0.{week},{value},1{value}", 7),
        ("date,cases,threshold rate,population", "{sat},{value},{week},90{week}", 7),
    ],
)
def test_bulletins_give_their_series_on_the_right_weeks(truth, header, row, first_end):
    read = truth(table(header, row))
    assert (str(read.ends[0]), read.values[:, 0].tolist()) == (f"2023-01-0{first_end}", VALUES)


@pytest.mark.parametrize("terms", [("fever", "flu"), ("may", "march")])
def test_terms_that_resemble_months_stay_apart(queries, terms):
    rows = f"{{sun}},{terms[0]},{{value}}\n{{sun}},{terms[1]},1"
    read = queries(table("date,keyword,hits", rows))
    assert (read.names, read.values[:, 0].tolist()) == (terms, VALUES)


@pytest.mark.parametrize("written", ["1 未満", "أقل من 1", "≤1"])
def test_a_bound_may_be_spelled_out(queries, written):
    assert queries(table("Week,a,b", "{sun},{value}," + written)).values[0].tolist() == [12, 0.5]


def test_longer_undated_tables_may_follow(queries):
    related = "".join(f"flu {number},{number}\n" for number in range(200))
    old = table("Interest over time\nWeek,flu", "{sun} - {sat},{value}")
    assert queries(f"{old}\nTop searches\n{related}").values[:, 0].tolist() == VALUES


def test_merged_downloads_keep_their_unfinished_mark(queries):
    rows = table("date,flu,isPartial_x", "{sun},{value},False") + "2023-03-12,5,True\n"
    assert queries(rows).values[:, 0].tolist() == VALUES


def test_tables_side_by_side_must_share_their_dates(queries):
    assert queries(table("Week,a,Week,b", "{sun},1,{sun},{value}")).names == ("a", "b")
    with pytest.raises(InputError, match="two columns named 'Week'"):
        queries(table("Week,a,Week,b", "{sun},1,{end},{value}"))


def test_a_season_in_the_name_dates_the_weeks_and_notes_are_passed_over(write):
    write("Downloaded on 2023-06-01\nfor the report\n", "seasons/README.txt")
    file = write("week,rate\n51,1\n52,2\n1,3\n2,4\n", "seasons/ili_2022_2023.csv")
    assert str(read_truth(file.parent, DataSettings()).ends[0]) == "2022-12-25"


def test_a_contents_sheet_is_no_table_and_merged_headings_are_joined(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Published", SUNDAYS[0]], ["Next report", SUNDAYS[1]]):
        book.active.append(row)
    sheet = book.create_sheet("Rates")
    sheet.append(["Week starting", "England", None, "Wales", None])
    sheet.append([None, "Cases", "Rate", "Cases", "Rate"])
    for sunday, value in zip(SUNDAYS, VALUES, strict=True):
        sheet.append([sunday, 1, 2, 3, value])
    book.save(path := tmp_path / "report.xlsx")
    assert read_truth(path, DataSettings(truth_column="Wales Rate")).values[:, 0].tolist() == VALUES


def test_a_file_for_each_year_needs_no_warning(write):
    years = {2017: "2017-51,4\n2017-52,5\n", 2018: "2018-01,6\n2018-02,7\n"}
    files = [write("Week,Febbre\n" + rows, f"{year}.csv") for year, rows in years.items()]
    read = read_queries(files, DataSettings())
    assert (read.values[:, 0].tolist(), read.readings[-1].warnings) == ([4, 5, 6, 7], ())


def test_zstd_is_unpacked(queries):
    packed = pa.compress(table("date,flu", "{sun},{value}").encode(), "zstd", asbytes=True)
    assert queries(packed).values[:, 0].tolist() == VALUES


def test_inspect_says_once_what_files_share(cli, write):
    files = [write(table(f"Week,{name}", "{sun},{value}"), f"all/{name}.csv") for name in "abc"]
    text = cli("inspect", files[0].parent).out
    assert text.count("separated by commas") == 1
    assert "duplicate" in text.partition("The 3 files together")[2]
    document = json.loads(cli("inspect", files[0].parent, "--format", "json").out)
    assert [label for label, _ in document["facts"]] == ["duplicate"]
    assert document["files"][0]["facts"] == document["files"][2]["facts"]
