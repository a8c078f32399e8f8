"""Whatever flutui writes reads back to the same periods."""

import csv
import io

import numpy as np
import pytest

from core.data.series.reader import read_panel, read_truth
from core.data.settings import DataSettings
from core.data.table import DAY
from tests.simulated import arguments, simulate


def assert_reads_back(text, write, column):
    rows = csv.DictReader(io.StringIO(text))
    written = {row["date"]: float(row[column]) for row in rows}
    table = read_truth(write(text, "again.csv"), DataSettings(truth_column=column))
    known = ~np.isnan(table.values[:, 0])
    assert dict(zip(table.ends[known].astype(str), table.values[known, 0], strict=True)) == written


@pytest.mark.parametrize("last", range(4, 11))
def test_inspect_for_weeks_that_end_on_any_day(cli, write, last):
    file = write(f"week ending,rate\n2020-01-{last:02},1\n2020-01-{last + 7},2\n")
    text = cli("inspect", "--truth", file, "--format", "csv").out
    assert text.splitlines()[1].startswith(f"2020-01-{last:02},1.0")
    assert ("week_start" in text) == (last != 4)
    assert_reads_back(text, write, "rate")
    assert cli("inspect", write(text, "queries.csv"), "--format", "csv").out == text


def test_results_for_weeks_that_end_on_sundays(cli, write, tmp_path):
    data = simulate(years=4)
    data.truth[-2:] = np.nan
    words = arguments(data.changed(ends=data.ends + DAY).study(tmp_path / "in"))
    for command in ("--batch", "nowcast"):
        assert_reads_back(cli(command, *words, "--format", "csv").out, write, "estimate")
    outcome = cli("compare", *words, "--models", "naive,gft", "--out", tmp_path / "out")
    assert outcome.code == 0, outcome.err
    assert_reads_back((tmp_path / "out/compare-estimates.csv").read_text(), write, "truth")


def test_an_impact_for_weeks_that_end_on_sundays(cli, write):
    ends = np.datetime64("2020-01-05") + 7 * DAY * np.arange(70)
    noise = np.random.default_rng(0).normal(0, 0.1, (70, 8))
    values = 3 + np.sin(np.arange(70) / 5)[:, None] + noise
    lines = [",".join(map(str, [end, *row])) for end, row in zip(ends, values, strict=True)]
    panel = write("\n".join(["week ending,a,b,c,d,e,f,g,h", *lines]))
    text = cli("impact", panel, "--treated", "a", "--start", "2021-03-01", "--format", "csv").out
    assert read_panel(write(text, "again.csv"), DataSettings()).ends.tolist() == ends.tolist()


@pytest.mark.parametrize("heading", ["as_of", "report_time", "Issue date", "vintage"])
def test_a_report_date_never_dates_the_period(truth, heading):
    table = truth(f"{heading},date,rate\n2020-01-10,2020-01-04,1\n2020-01-17,2020-01-11,2\n")
    assert table.ends.astype(str).tolist() == ["2020-01-04", "2020-01-11"]
