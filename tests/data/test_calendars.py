import datetime as dt

import numpy as np
import pytest
from epiweeks import Week, Year
from hypothesis import given
from hypothesis import strategies as st

from core.data.dates.periods import on_periods, week_ends
from core.data.table import DAY, Table
from core.support.errors import InputError

SYSTEMS = {"iso": "iso", "mmwr": "cdc"}


def rows(heading, *dates):
    return f"{heading},rate\n" + "".join(f"{date},{i}.5\n" for i, date in enumerate(dates))


def ends(table):
    return table.ends.astype(str).tolist()


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("year", range(1996, 2041))
def test_every_year_boundary(truth, year, system):
    weeks = [Week(year, 50, SYSTEMS[system]) + step for step in range(8)]
    table = truth(rows("year,week", *(f"{w.year},{w.week}" for w in weeks)), week_system=system)
    assert table.ends.tolist() == [week.enddate() for week in weeks]
    has_53 = not np.isnat(week_ends(np.array([year]), np.array([53]), system)[0])
    assert has_53 == (Year(year, SYSTEMS[system]).totalweeks() == 53)


@pytest.mark.parametrize("year", range(1997, 2041))
def test_weeks_join_by_greatest_overlap(year):
    iso = [Week(year, 48, "iso") + step for step in range(10)]
    mmwr = [Week(year, 50) + step for step in range(6)]
    table = Table(np.array([w.enddate() for w in iso], "M8[D]"), "weekly", ("a",), np.c_[:10.0])
    joined = on_periods(table, np.array([w.enddate() for w in mmwr], "M8[D]"), "weekly")
    for week, source in zip(mmwr, joined[:, 0], strict=True):
        assert len(set(week.iterdates()) & set(iso[int(source)].iterdates())) == 6


@given(st.dates(dt.date(1997, 1, 1), dt.date(2040, 12, 31)), st.integers(14, 60))
def test_days_are_averaged_over_whole_weeks_only(first, count):
    days = np.datetime64(first) + DAY * np.arange(count)
    saturdays = np.datetime64(Week.fromdate(first).enddate()) + 7 * DAY * np.arange(10)
    joined = on_periods(Table(days, "daily", ("a",), np.c_[: float(count)]), saturdays, "weekly")
    last = (saturdays - days[0]).astype(int)
    expected = np.where((last >= 6) & (last < count), last - 3, np.nan)
    np.testing.assert_array_equal(joined[:, 0], expected)


@pytest.mark.parametrize(
    ("text", "frequency", "first"),
    [
        (rows("yearweek", "2023-W47", "2023-W46"), "weekly", "2023-11-19"),
        (rows("week", "2016-42", "2016-43"), "weekly", "2016-10-23"),
        (rows("week", "201642", "201643"), "weekly", "2016-10-23"),
        (rows("epiweek", "201642", "201643"), "weekly", "2016-10-22"),
        (rows("week", "2015-07", "2015-08"), "weekly", "2015-02-15"),
        (rows("year,week", "2014,52", "2014,53", "2015,1"), "weekly", "2014-12-27"),
        (rows("Jahr,KW", "2015,52", ",53", "2016,1"), "weekly", "2015-12-27"),
        (rows("season,week", "2016/17,52", "2016/17,1", "2016/17,2"), "weekly", "2017-01-01"),
        (rows("week ending", "2020-01-05", "2020-01-12"), "weekly", "2020-01-05"),
        (rows("week,date", "1,2020-01-05", "2,2020-01-12"), "weekly", "2020-01-05"),
        (rows("b,a", "2020-01-12,2020-01-06", "2020-01-19,2020-01-13"), "weekly", "2020-01-12"),
        (rows("Monat", "2015-07", "2015-08"), "monthly", "2015-07-31"),
        (rows("x", "2015-12", "2016-01"), "monthly", "2015-12-31"),
        (rows("Time", "2004-01-01", "2004-02-01", "2004-03-01"), "monthly", "2004-01-31"),
        (rows("date", "01/11/2004", "01/12/2004", "01/01/2005"), "monthly", "2004-11-30"),
        (rows("date", "Jan-04", "Feb-04"), "monthly", "2004-01-31"),
        (rows("año,mes", "2004,Enero", "2004,Febrero"), "monthly", "2004-01-31"),
        (rows("year,month,day", "2004,2,28", "2004,2,29"), "daily", "2004-02-28"),
        (rows("Year", 1970, 1971, 1972), "yearly", "1970-12-31"),
    ],
)
def test_calendars(truth, text, frequency, first):
    table = truth(text)
    assert (table.frequency, ends(table)[0]) == (frequency, first)
    assert not np.isnan(table.values).any()


@pytest.mark.parametrize(
    ("text", "setting", "value", "first"),
    [
        (rows("date", "01/02/2020", "01/03/2020"), "date_order", "dmy", "2020-02-29"),
        (rows("period", "2015-07", "2015-08"), "numbered", "months", "2015-07-31"),
        (rows("year,week", "2015,7", "2015,8"), "week_system", "mmwr", "2015-02-21"),
        (rows("year,week", "2014,52", "2015,1", "2015,2"), "week_system", "mmwr", "2014-12-27"),
        (rows("date", "2020-01-03", "2020-01-10"), "week_dates", "end", "2020-01-03"),
        (rows("week", 51, 52, 1), "first_year", 2018, "2018-12-23"),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(truth, text, setting, value, first):
    with pytest.raises(InputError, match="--" + setting.replace("_", "-")):
        truth(text)
    assert ends(truth(text, **{setting: value}))[0] == first


def test_a_week_53_in_every_year_is_left_out_with_a_warning(truth):
    weeks = [f"{year}-{week:02}" for year in (2016, 2017) for week in range(1, 54)]
    table = truth(rows("week", *weeks))
    assert (len(table.ends), ends(table)[0]) == (104, "2016-01-10")
    assert "Week 53" in table.readings[0].warnings[0]


def test_an_empty_week_53_is_no_sign_of_a_calendar(truth):
    table = truth("year,week,rate\n2016,52,1\n2016,53,\n2017,1,2\n")
    assert (ends(table), table.readings[0].warnings) == (["2017-01-01", "2017-01-08"], ())


@pytest.mark.parametrize("first", range(2000, 2027, 2))
@pytest.mark.parametrize("anchor", [1, 2, 6])
def test_a_national_calendar_keeps_its_weeks_seven_days_apart(truth, first, anchor):
    """Week 1 is the one that holds this day of January, where MMWR's holds the 4th."""
    saturdays = [Week(first, 30).enddate() + dt.timedelta(weeks=n) for n in range(52 * 13)]
    shifted = [day - dt.timedelta(anchor - 1) for day in saturdays]
    weeks = [(day.year, (day.timetuple().tm_yday + 6) // 7) for day in shifted]
    # The file runs from the first year that has a week 53 to the last.
    long_years = [year for year, week in weeks if week == 53]
    kept = [n for n, (year, _) in enumerate(weeks) if long_years[0] <= year <= long_years[-1]]
    table = truth(rows("year,week", *("{},{}".format(*weeks[n]) for n in kept)), week_system="mmwr")
    assert table.ends.tolist() == [saturdays[n] for n in kept]
    assert not np.isnan(table.values).any()


def test_a_holiday_week_that_is_left_out_moves_no_date(truth):
    table = truth(rows("week", "2015-51", "2015-52", "2016-01"))
    assert ends(table) == ["2015-12-20", "2015-12-27", "2016-01-03", "2016-01-10"]


def test_days_with_no_year_are_not_taken_for_months(truth):
    days = (dt.date(2020, 1, 5) + dt.timedelta(7 * week) for week in range(52))
    with pytest.raises(InputError, match="--first-year"):
        truth(rows("date", *(f"{day:%d-%b}" for day in days)))


def test_a_column_for_each_season(truth):
    table = truth("Week number,Rate,\n,2017-18,2018-19\n51,1,4\n52,2,5\n1,3,\n")
    known = ~np.isnan(table.values[:, 0])
    assert table.values[known, 0].tolist() == [1, 2, 3, 4, 5]
    assert table.ends[known][[0, 2, 3]].astype(str).tolist() == [
        "2017-12-24",
        "2018-01-07",
        "2018-12-23",
    ]


def test_the_year_from_the_date_of_a_report(truth):
    table = truth("12 January 2023: week 2 report\n\n" + rows("Week no", 51, 52, 1))
    assert ends(table) == ["2022-12-25", "2023-01-01", "2023-01-08"]


def test_a_column_for_each_month(truth):
    header = "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Total\n"
    lines = [f"{2010 + y},{','.join(str(12 * y + m) for m in range(12))},999" for y in range(3)]
    table = truth(header + "\n".join(lines))
    assert (ends(table)[0], table.values[:, 0].tolist()) == ("2010-01-31", list(range(36)))


@pytest.mark.parametrize("spelling", ["%d-%b", "%B %-d", "%d/%m"])
def test_days_with_no_year_run_through_new_year_in_each_series(truth, spelling):
    days = [dt.date(2020, 3, 7) + dt.timedelta(7 * week) for week in range(60)]
    lines = [f"{day:{spelling}},{area},{n % 7}\n" for area in "AB" for n, day in enumerate(days)]
    text = "date,area,rate\n" + "".join(lines)
    assert truth(text, first_year=2020, where="area=B").ends.tolist() == days


def test_a_week_1_in_december_under_its_calendar_year(truth):
    days = [dt.date(2007, 11, 5) + dt.timedelta(7 * week) for week in range(16)]
    lines = [f"{day.year},{day.isocalendar().week},{n}\n" for n, day in enumerate(days)]
    for ordered in (lines, lines[::-1]):
        read = truth("year,week,rate\n" + "".join(ordered), week_system="iso")
        assert read.values[:, 0].tolist() == list(range(16))


def test_rows_whose_days_contradict_their_weeks_are_left_out(truth):
    days = [dt.date(2018, 3, 10) + dt.timedelta(7 * week) for week in range(16)]
    lines = [f"{day:%B %-d},2018,{10 + n - (n == 9)},{n}\n" for n, day in enumerate(days)]
    read = truth("endDate,year,week,rate\n" + "".join(lines), week_system="mmwr")
    np.testing.assert_array_equal(read.values[7:11, 0], [7, 8, np.nan, 10])
    assert "contradict their weeks: 11." in read.readings[0].warnings[0]
