import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.data.notes import Notes
from core.data.reports import Reports
from core.data.series.outages import mended, without_outages
from core.data.series.reader import read_queries
from core.data.settings import ReadSettings
from core.data.table import Table
from tests.simulated import NAMES, arguments, simulate

DATA = simulate(years=3)
PEAK = 104 + DATA.truth[104:].argmax()


def missing(values):
    return np.argwhere(np.isnan(without_outages(values))).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_clean_series_are_returned_as_they_are(seed):
    values = simulate(seed).values
    assert without_outages(values) is values


@pytest.mark.parametrize("width", [1, 3, len(NAMES)])
@pytest.mark.parametrize("factor", [0, 0.03])
@pytest.mark.parametrize("length", [1, 6])
def test_one_querys_outage_is_missing_for_as_long_as_it_lasts(width, factor, length):
    values = DATA.values[:, :width].copy()
    values[PEAK : PEAK + length, 0] *= factor
    assert missing(values) == [[PEAK + step, 0] for step in range(length)]


def test_one_outage_does_not_hide_the_next():
    values = DATA.values.copy()
    values[[100, 103], 2] = 0
    assert missing(values) == [[100, 2], [103, 2]]


def test_a_collapse_that_lasts_becomes_the_new_level():
    values = DATA.values.copy()
    values[100:, -1] *= 0.02
    assert missing(values) == [[row, len(NAMES) - 1] for row in range(100, 108)]


@pytest.mark.parametrize(
    "ending", [[90, 100, 15, 10], [80, 82, 79, 81, 80, 83, 80, 82, 81, 12], [400, 100, 30, 7]]
)
def test_the_fall_after_a_peak_is_believed(ending):
    usual = np.random.default_rng(0).uniform(9, 13, 60)
    assert missing(np.array([*usual, *ending])[:, None]) == []


def test_small_counts_may_reach_zero():
    assert missing(np.array([[9.0, 8, 8, 14, 11, 9, 14, 10, 11, 0]]).T) == []


def test_rates_of_small_counts_may_reach_zero():
    rates = np.random.default_rng(0).poisson(4, (300, 20)) * 0.137
    assert without_outages(rates) is rates


def test_a_low_index_does_not_vanish_in_the_middle_of_a_rise():
    index = np.array([0, 100, *[1, 2] * 26, 2, 3, 3, 3, 3, 4, 6, 9, 0.0])[:, None]
    assert np.isnan(without_outages(index)[-1, 0])


def test_sparse_series_keep_their_zeros_unless_all_are_lost():
    values = np.tile(DATA.values[:, :8], 5)
    values *= np.random.default_rng(0).lognormal(0, 0.3, values.shape)
    values[values < np.quantile(values, np.linspace(0.02, 0.8, 40), axis=0).diagonal()] = 0
    assert missing(values) == []
    values[PEAK : PEAK + 2] = 0
    assert missing(values) == [[row, column] for row in (PEAK, PEAK + 1) for column in range(40)]


def test_a_period_in_which_everything_collapses_is_lost_whole():
    values = DATA.values * np.random.default_rng(0).lognormal(0, 0.2, DATA.values.shape)
    values[PEAK] *= 0.15
    assert missing(values) == [[PEAK, column] for column in range(len(NAMES))]


def test_a_standardised_table_is_left_alone():
    values = DATA.values - DATA.values.mean(axis=0)
    values[PEAK] = 0
    assert missing(values) == []


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.integers(1, 79))
def test_later_periods_change_nothing(seed, width, cut):
    rng = np.random.default_rng(seed)
    faults = rng.choice([1, 0, 0.05, np.nan], (80, width), p=[0.94, 0.02, 0.02, 0.02])
    values = rng.lognormal(4, 0.1, (80, width)) * faults * (rng.random((80, 1)) > 0.03)
    np.testing.assert_array_equal(without_outages(values[:cut]), without_outages(values)[:cut])


def test_each_report_is_judged_on_what_it_showed():
    broken = DATA.values.copy()
    broken[-1, 0] = 0
    days = np.array(["2013-08-01", "2013-08-08"], "M8[D]")
    reports = Reports.of(zip(days, [broken, DATA.values], strict=True))
    table = mended(Table(DATA.ends, "weekly", DATA.names, DATA.values, reports=reports), Notes())
    first, second = (table.reports.table(day, broken.shape)[-1, 0] for day in days)
    assert np.isnan(first) and second == DATA.values[-1, 0]


def test_a_nowcast_names_new_false_zeros_and_is_not_misled(cli, tmp_path):
    data = simulate(years=3)
    data = data.changed(ends=data.ends[: PEAK + 1], values=data.values[: PEAK + 1])
    data = data.changed(truth=np.append(data.truth[:PEAK], np.nan))

    def nowcast():
        return json.loads(cli("nowcast", *arguments(data.study(tmp_path)), "--format=json").out)

    clean = nowcast()["estimates"][0]["estimate"]
    data.values[-1, ::2] = 0
    found = nowcast()
    assert found["estimates"][0]["estimate"] == pytest.approx(clean, rel=0.1)
    assert any("False zeros" in each and "'flu symptoms'" in each for each in found["warnings"])


def test_an_old_outage_is_a_note_and_no_warning(cli, tmp_path):
    values = DATA.values.copy()
    values[100, 1] = 0
    outcome = cli("--batch", *arguments(DATA.changed(values=values).study(tmp_path)))
    assert outcome.err == ""
    assert f"of 'fever', most recently on {DATA.ends[100]}" in " ".join(outcome.out.split())


def test_the_real_state_files_are_not_touched(reference):
    for file in sorted(reference.glob("data/us-states/??.csv.gz"))[::3]:
        assert "False zeros" not in str(read_queries([file], ReadSettings()).readings)
