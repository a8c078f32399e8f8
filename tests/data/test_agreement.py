"""Columns of dates check each other, and only what is used is judged."""

import datetime as dt
import random

import pytest
from epiweeks import Week

from core.support.errors import InputError

WEEKS = [Week(2014, 45) + step for step in range(20)]
ENDS = [week.enddate() for week in WEEKS]


def table(header, row, changes=None):
    """`changes` replaces parts of rows, by the row's number."""
    lines = [header]
    for n, week in enumerate(WEEKS):
        days = {"start": week.startdate(), "end": week.enddate()}
        parts = days | {"year": week.year, "week": week.week, "n": n, "more": 1}
        parts["monday"], parts["friday"] = (days["start"] + dt.timedelta(d) for d in (8, 5))
        lines.append(row.format(**parts | (changes or {}).get(n, {})))
    return "\n".join(lines) + "\n"


def assert_sound(read):
    assert (read.ends.tolist(), read.values[:, 0].tolist()) == (ENDS, list(range(20)))
    assert not read.readings[0].warnings


@pytest.mark.parametrize(
    ("header", "row", "parts"),
    [
        ("year,week,date,cases", "{year},{week},{start},{n}", ["start", "week", "year"]),
        ("from,to,cases", "{start},{end},{n}", ["start", "end"]),
    ],
)
def test_one_stray_or_missing_value_is_mended(truth, header, row, parts):
    rng = random.Random(0)
    for _ in range(30):
        n, part = rng.randrange(1, 19), rng.choice(parts)
        day = WEEKS[n].startdate() if part == "start" else ENDS[n]
        wrong = {"week": WEEKS[n].week % 40 + rng.randint(1, 9), "year": 2012}.get(
            part, day + dt.timedelta(rng.choice([-365, -14, -7, -4, 2, 7, 28]))
        )
        assert_sound(truth(table(header, row, {n: {part: rng.choice([wrong, wrong, "NA"])}})))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("year,date,cases", "{end:%Y},{end:%B %d},{n}"),
        ("year,week,cases", "{year},Week {week},{n}"),
        ("report date,year,week,cases", "{end},{year},{week},{n}"),
        ("report date,year,week,cases", "{monday},{year},{week},{n}"),
    ],
)
def test_the_parts_of_a_date_may_stand_apart(truth, header, row):
    assert_sound(truth(table(header, row)))


def test_a_row_for_each_season(truth):
    header = ",".join(["Season", *(f"Week {week}" for week in (49, 50, 51, 52, 1, 2))])
    read = truth(f"{header}\n2017/18,1,2,3,4,5,6\n2018/19,7,8,9,10,11,12\n", week_system="mmwr")
    values = dict(zip(read.ends.astype(str), read.values[:, 0], strict=True))
    assert (values["2017-12-09"], values["2018-01-06"], values["2019-01-12"]) == (1, 5, 12)


def test_weeks_tell_which_week_a_friday_is_in(truth):
    assert_sound(truth(table("year,week,date,cases", "{year},{week},{friday},{n}")))


def test_a_contradiction_is_named_and_an_option_wins(truth):
    text = table("year,epiweek,date,cases", "{year},{week},{monday},{n}")
    with pytest.raises(InputError, match=r"disagree.*--week-system mmwr.*--week-dates"):
        truth(text)
    assert truth(text, week_system="mmwr").ends.tolist() == ENDS
    assert str(truth(text, week_dates="start").ends[0]) == "2014-11-16"
    assert "disagree" in truth(text.replace("epiweek", "week")).readings[0].warnings[0]


def test_the_weeks_of_a_season_are_not_those_of_a_year(truth):
    counted = {n: {"week": n + 1} for n in range(20)}
    assert_sound(
        truth(table("week,date,cases", "{week},{start},{n}", counted), truth_column="cases")
    )


def test_a_note_blocks_only_its_own_column(truth, queries):
    text = table("date,cases,tests", "{end},{n},{more}", {3: {"more": "see below"}})
    assert_sound(truth(text, truth_column="cases"))
    for read in (lambda: truth(text, truth_column="tests"), lambda: queries(text)):
        with pytest.raises(InputError, match="row 5 has 'see below' under 'tests'"):
            read()


def test_rows_that_are_left_out_are_not_judged(truth):
    others = "Other,unknown,pending\n" * 200
    text = table("area,date,cases", "Ours,{end},{n}")
    assert_sound(truth(text + others, where="area=Ours"))
    assert_sound(
        truth(
            text.replace("Ours", others.replace("unknown", "2014-01-01") + "Ours", 1),
            where="area=Ours",
        )
    )


def test_mixed_periods_name_the_option(truth):
    text = table("kind,date,cases", "week,{start},{n}") + "month,2015-01-01,9\nmonth,2014-12-01,9\n"
    with pytest.raises(InputError, match="--where kind=week") as raised:
        truth(text)
    assert "Correct" not in str(raised.value)


@pytest.mark.parametrize(
    "comment", ["# a, b, c, d, e", "# date, week", '# a,"b', '# {"a":1,"b":[2,3]}, x']
)
def test_a_comment_may_hold_separators(truth, comment):
    for text in (table("date,cases", "{end},{n}"), table(";cases", "{end};{n}")):
        read = truth(f"{comment}\n{text}")
        assert_sound(read)
        assert read.names == ("cases",)


@pytest.mark.parametrize(
    ("title", "heading", "name"),
    [
        ("Searches for “flu shot” by week", "Searches", "flu shot"),
        ("Search term: flu shot", "value", "flu shot"),
        ("Terms related to “flu shot”", "fever", "fever"),
    ],
)
def test_a_title_names_a_query_that_its_heading_does_not(queries, title, heading, name):
    assert queries(f"{title}\n\n" + table(f"Week,{heading}", "{end},{n}")).names == (name,)


def test_a_term_in_another_case_is_the_same_term_in_every_report(queries):
    rows = [f"{end},{term},{day},1" for day in ENDS[3:5] for term in "ab" for end in ENDS[:3]]
    rows[0] = rows[0].replace(",a,", ",A,")
    assert queries("\n".join(["date,term,as_of,value", *rows])).names == ("a", "b")
