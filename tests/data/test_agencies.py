"""Made-up files in the shapes that agencies publish."""

import numpy as np
import orjson
import pandas as pd
import pytest

from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.support.errors import InputError
from tests.data.test_figures import ENDS, WEEK, cases, csv, epidemic, triangle


def test_johns_hopkins_counties_are_named_in_words(write):
    days = [f"{day.month}/{day.day}/{day:%y}" for day in pd.date_range("2020-03-01", periods=110)]
    header = ["UID", "FIPS", "Admin2", "Province_State", "Lat", "Long_", "Combined_Key", *days]
    counties = [(1081, "Lee", "Alabama"), (48287, "Lee", "Texas"), (48201, "Harris", "Texas")]
    rows = [
        [
            n,
            float(fips),
            county,
            state,
            30.5,
            -90.5,
            f"{county}, {state}, US",
            *epidemic(n).cumsum(),
        ]
        for n, (fips, county, state) in enumerate(counties)
    ]
    found = load_regions(DataSettings(truth=write(csv(pd.DataFrame(rows, columns=header)))))
    np.testing.assert_array_equal(found.datasets["Lee, Texas, US"].truth, epidemic(1)[1:])


def test_new_cases_are_suggested_before_totals(truth):
    with pytest.raises(InputError, match="--truth-column new_cases"):
        truth(csv(date=ENDS, total_cases=epidemic(0).cumsum(), new_cases=epidemic(0)))


def long_triangle(starts):
    added = pd.DataFrame(triangle(1), starts).stack().dropna()
    long = added.rename_axis(["onset_week", "delay"]).reset_index(name="count")
    return long.assign(report_date=long.onset_week + long.delay * WEEK)


def test_a_triangle_with_both_delays_and_report_dates(truth):
    read = truth(csv(long_triangle(ENDS)))
    np.testing.assert_array_equal(read.values[:, 0], np.nansum(triangle(1), axis=1))


@pytest.mark.parametrize("is_line_list", [False, True])
def test_a_week_of_reports_is_known_only_at_its_end(truth, is_line_list):
    long = long_triangle(ENDS + pd.Timedelta(days=2)).rename(columns={"report_date": "report_week"})
    if is_line_list:
        long = long.loc[long.index.repeat(long.pop("count"))].assign(gender="F")
    read = truth(csv(long.drop(columns="delay")))
    np.testing.assert_array_equal(read.reports.days, read.ends)


def test_a_case_with_no_onset_takes_its_next_best_date(truth):
    listed = cases().drop(columns="report_date")
    expected = truth(csv(listed)).values
    listed["specimen_date"] = listed.onset_date
    listed.loc[::3, "onset_date"] = pd.NaT
    np.testing.assert_array_equal(truth(csv(listed)).values, expected)


def test_a_case_without_the_date_that_was_named_is_not_counted(truth):
    listed = cases()
    listed["date_of_death"] = (listed.onset_date + 4 * WEEK)[:50]
    read = truth(csv(listed), truth_column="date_of_death")
    assert (read.values.sum(), read.ends[0]) == (50, listed.date_of_death.min())


def test_the_day_of_an_episode_comes_before_that_of_a_test_report(truth):
    names = {"onset_date": "Accurate_Episode_Date", "report_date": "Test_Reported_Date"}
    read = truth(csv(cases().rename(columns=names)))
    np.testing.assert_array_equal(read.values, truth(csv(cases())).values)


@pytest.mark.parametrize("heading", ["veckonummer", "tímabil"])
def test_years_beside_weeks_in_another_language_are_no_line_list(truth, heading):
    weeks = ENDS.isocalendar()
    columns = {"år": weeks.year, heading: weeks.week, "Region": "Dalarna", "sjuka": epidemic(0)}
    np.testing.assert_array_equal(truth(csv(**columns)).values[:, 0], epidemic(0))


def test_a_total_that_is_named_after_the_column_of_dates(truth):
    weeks = [f"År 2021 Vecka {week:02}" for week in range(1, 21)]
    times = pd.DataFrame({"Tid": [*weeks, "Tid"], "val": epidemic(0)[:21]})
    text = csv(pd.concat(times.assign(Område=area) for area in ("Norr", "Syd")))
    with pytest.raises(InputError, match="several series"):
        truth(text)


@pytest.mark.parametrize("district", ["Bo", "Mali"])
@pytest.mark.parametrize("seed", range(4))
def test_dhis2_rows_in_any_order_with_a_district_named_like_a_country(write, district, seed):
    counts = {district: epidemic(0, 20)[:52], "Kambia": epidemic(1)[:52], "Tonko": epidemic(2)[:52]}
    rows = [[f"2024W{n + 1}", at, f"{own[n]}"] for at, own in counts.items() for n in range(52)]
    np.random.default_rng(seed).shuffle(rows)
    rows += [
        rows.pop(rows.index(next(r for r in rows if r[0] == w))) for w in ("2024W52", "2024W1")
    ]
    document = {"headers": [{"name": name} for name in ("pe", "ou", "value")], "rows": rows}
    found = load_regions(DataSettings(truth=write(orjson.dumps(document), "analytics.json")))
    assert found.total is None
    for name, dataset in found.datasets.items():
        assert dataset.truth.tolist() == counts[name].tolist()
