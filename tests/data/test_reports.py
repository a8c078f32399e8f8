"""Every report is kept: from a column of report dates, or from a folder of dated downloads."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.reports import Reports
from core.data.series.dataset import load_dataset
from core.data.series.reader import read_queries, read_truth
from core.data.settings import DataSettings
from tests.data.test_series import weekly

NAN = np.nan
WEEKS = ("2019-01-05", "2019-01-12", "2019-01-19", "2019-01-26")
FRIDAYS = ("2019-01-18", "2019-01-25", "2019-02-01")
SNAPSHOTS = ([1, 2], [1, 3, 4], [1, 3, 5, 6])
STOOD = [[1, 2, NAN, NAN], [1, 3, 4, NAN], [1, 3, 5, 6]]


def stacked(snapshots=SNAPSHOTS, days=FRIDAYS, heading="as_of", name="rate"):
    rows = [
        f"{week},{day},{value}\n"
        for day, values in zip(days, snapshots, strict=True)
        for week, value in zip(WEEKS, values, strict=False)
        if value is not None
    ]
    return f"week_end,{heading},{name}\n" + "".join(rows)


def assert_history(table, stood=STOOD, days=FRIDAYS):
    reports = table.reports
    assert reports.days.astype(str).tolist() == list(days)
    found = [reports.table(day, table.values.shape)[:, 0] for day in reports.days]
    np.testing.assert_allclose(found, stood)
    np.testing.assert_allclose(table.values[:, 0], stood[-1])


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3, st.sampled_from([1, 2, NAN])), min_size=1))
def test_reports_give_what_writing_the_rows_in_order_gives(given_rows):
    days, rows, columns, values = map(np.array, zip(*given_rows, strict=True))
    reports = Reports.of_rows(days.astype("M8[D]"), rows, columns, values.astype(float))
    expected = np.full((3, 3), NAN)
    for day, replayed in reports.replay((3, 3)):
        for _, row, column, value in (each for each in given_rows if each[0] == day.astype(int)):
            expected[row, column] = value
        np.testing.assert_array_equal(replayed, expected)
        np.testing.assert_array_equal(reports.table(day, (3, 3)), expected)
    assert len(reports.values) == len(Reports.of(reports.replay((3, 3))).values)


@pytest.mark.parametrize(
    "text",
    [
        stacked(),
        stacked(([1, 2], [None, 3, 4], [None, None, 5, 6])),
        stacked(days=("201902", "201903", "201904"), heading="issue"),
        stacked(days=("18/01/2019", "25/01/2019", "01/02/2019")),
        stacked(days=[f"{day}T16:30:00" for day in FRIDAYS], heading="report_time"),
    ],
    ids=["snapshots", "changed rows", "epiweeks", "day first", "times"],
)
def test_a_column_dates_the_reports_of_a_truth(truth, text):
    table = truth(text)
    assert_history(table)
    assert len(table.reports.values) == 6  # Four figures, two of them revised.


def test_a_second_spelling_of_the_period_dates_no_reports(truth):
    assert truth("from,to,rate\n2019-01-06,2019-01-12,1\n2019-01-13,2019-01-19,2\n").reports is None


@pytest.mark.parametrize("name", ["ili-{}.csv", "{}/ili.csv"])
def test_a_folder_of_dated_downloads(write, tmp_path, name):
    (tmp_path / "all").mkdir()
    for day, values in zip(FRIDAYS, SNAPSHOTS, strict=True):
        write(weekly(rate=values), "all/" + name.format(day))
    assert_history(read_truth(tmp_path / "all", DataSettings()))
    # The newest download often has no date yet. It came as late as the others did.
    (tmp_path / "all" / name.format(FRIDAYS[-1])).rename(tmp_path / "all/ili.csv")
    assert_history(read_truth(tmp_path / "all", DataSettings()))


def test_dated_parts_that_revise_nothing_are_one_report(write):
    write(weekly(rate=[1, 2]), "all/2019-01-12.csv")
    folder = write(weekly("2019-01-19", rate=[3, 4]), "all/2019-01-26.csv").parent
    assert read_truth(folder, DataSettings()).reports is None


def test_each_snapshot_of_queries_has_its_own_scale(write, queries):
    # A window that moves on. The 9 is of a week that had not ended.
    snapshots = ([50, 100, 9], [None, 50, 100], [None, 25, 50, 100])
    stood = [[50, 100, NAN, NAN], [25, 50, 100, NAN], [12.5, 25, 50, 100]]
    assert_history(queries(stacked(snapshots, name="flu")), stood)
    for day, values in zip(FRIDAYS, snapshots, strict=True):
        text = weekly(flu=values).replace("2019-01-05,\n", "")
        folder = write(text, f"all/trends_{day.replace('-', '')}.csv").parent
    assert_history(read_queries([folder], DataSettings()), stood)


def test_changed_rows_of_queries_rescale_nothing(queries):
    weeks = pd.date_range(WEEKS[0], periods=12, freq="7D").strftime("%F")
    rows = [f"{week},2019-03-10,10" for week in weeks[:10]]
    rows += [f"{weeks[8]},2019-03-17,20", f"{weeks[10]},2019-03-17,30"]
    table = queries("date,as_of,views\n" + "\n".join(rows))
    assert table.values[:, 0].tolist() == [*[10] * 8, 20, 10, 30]
    assert len(table.reports.values) == 12


def test_a_dataset_has_the_reports_on_its_own_rows_also_from_the_cache(write, cli):
    searches = write(stacked(([None, 7], [None, 7, 8], [None, 7, 8, 9]), name="flu"))
    chosen = DataSettings(queries=searches, truth=write(stacked(), "truth.csv"))
    for _ in ("read", "cached"):
        dataset = load_dataset(chosen)
        assert_history(dataset.figures)
        assert_history(dataset, [[7, NAN, NAN], [7, 8, NAN], [7, 8, 9]])
    text = " ".join(cli("inspect", "--truth", chosen.truth).out.split())
    assert "3 from 2019-01-18 to 2019-02-01, with 2 revisions" in text


def test_daily_reports_give_only_whole_weeks(write):
    days = pd.date_range("2018-12-30", periods=14).strftime("%F")
    rows = [f"{day},2019-01-09,1" for day in days[:10]] + [f"{day},2019-01-13,1" for day in days]
    searches = write("date,as_of,views\n" + "\n".join(rows))
    dataset = load_dataset(DataSettings(queries=searches, truth=write(stacked(), "truth.csv")))
    assert_history(dataset, [[1, NAN], [1, 1]], ["2019-01-09", "2019-01-13"])


def test_a_dataset_needs_no_queries_if_asked(write):
    dataset = load_dataset(DataSettings(truth=write(stacked())))
    assert (dataset.values.shape, dataset.truth.tolist()) == ((4, 0), [1, 3, 5, 6])
    assert len(dataset.figures.reports.days) == 3


def test_real_reports_equal_a_replay_by_pandas(reference):
    path, day = reference / "data/us-recent/ili-reports.parquet", np.datetime64("2017-02-01")
    table = read_truth(path, DataSettings(where="region=hhs4"))
    rows = pd.read_parquet(path).query("region == 'hhs4'")
    expected = rows[rows.as_of <= day.item()].sort_values("as_of").groupby("week_end").wili.last()
    stood = table.reports.table(day, table.values.shape)[:, 0]
    assert table.ends[np.isfinite(stood)].tolist() == expected.index.tolist()
    np.testing.assert_allclose(stood[np.isfinite(stood)], expected)
