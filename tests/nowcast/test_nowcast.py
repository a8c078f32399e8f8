import csv
import datetime as dt
import io
import json
import subprocess
import sys

import numpy as np
import pytest

from core.engine import Engine
from core.nowcast import nowcast
from core.regressors import MODELS
from core.support.errors import InputError
from tests.simulated import FLU, NAMES, arguments, simulate

pytestmark = pytest.mark.filterwarnings("error")
TABLES = ["drivers.csv", "nowcast.csv", "parts.csv"]


def waiting(pending=2, stop=None, **options):
    """Simulated data that end at `stop`, whose last `pending` figures are not out yet."""
    data = simulate(**options)
    truth = data.truth[:stop].copy()
    truth[len(truth) - pending :] = np.nan
    return data.changed(ends=data.ends[:stop], values=data.values[:stop].copy(), truth=truth)


def run(data, folder, days_later=3, **settings):
    today = data.ends[-1].item() + dt.timedelta(days_later)
    return nowcast(Engine(), data.study(folder, **settings), today=today)


def test_each_pending_week_is_estimated_with_its_change_and_drivers(tmp_path):
    data = waiting(3, stop=282)
    found = run(data, tmp_path)
    assert found.result.study.model == "fusion" and found.warnings == ()
    assert [each.date for each in found.estimates] == data.ends[-3:].tolist()
    assert (found.last_date, found.last_truth) == (
        data.ends[-4],
        pytest.approx(data.truth[-4], 1e-5),
    )
    estimates = [each.estimate for each in found.estimates]
    np.testing.assert_allclose(estimates, simulate().truth[279:282], rtol=0.25)
    changes = np.diff([found.last_truth, *estimates])
    np.testing.assert_allclose([each.change for each in found.estimates], changes)
    for each in found.estimates:
        assert 0 < each.lower < each.estimate < each.upper
        assert each.drivers and each.spiking_query is None


@pytest.mark.parametrize("model", ["fusion", "kernel-ridge"])
def test_estimates_equal_the_backtests_whatever_the_test_range(tmp_path, model):
    data = waiting(years=4)
    result = Engine().run(data.study(tmp_path, model=model))
    found = run(data, tmp_path, model=model, test_from="1990-01-01", test_to="1991-01-01")
    expected = result.backtest.estimate[result.pending]
    np.testing.assert_allclose([each.estimate for each in found.estimates], expected)


@pytest.mark.parametrize("model", [name for name in MODELS if not name.startswith("gp")])
def test_every_model_can_nowcast_monthly_counts(tmp_path, model):
    data = waiting(1, frequency="monthly", years=3)
    (found,) = run(data.changed(truth=np.round(data.truth * 500)), tmp_path, model=model).estimates
    assert 0 <= found.lower <= found.estimate < found.upper


def test_the_shortest_history_works_and_a_shorter_one_is_explained(tmp_path):
    (found,) = run(waiting(1, stop=26), tmp_path / "short", model="ar").estimates
    assert found.lower < found.upper and found.intensity is None
    with pytest.raises(InputError, match=r"24 weeks .* needs 25"):
        run(waiting(1, stop=25), tmp_path / "shorter", model="ar")


@pytest.mark.parametrize("figures", [2, 3, 8, 23, 24, 25])
def test_fusion_and_its_outlook_start_from_two_figures(tmp_path, figures):
    data = waiting(1, stop=figures + 1)
    study = data.study(tmp_path, horizon=2).changed(queries=())
    found = nowcast(Engine(), study)
    assert [each.horizon for each in found.periods] == [1, 2]
    assert found.outlook[0].lower < simulate().truth[figures] < found.outlook[0].upper


def test_the_first_weeks_after_a_summer_with_no_figures(tmp_path):
    data = waiting(22, stop=270)
    data.truth[(np.arange(270) - 40) % 52 < 20] = np.nan
    found = run(data, tmp_path).estimates[-1]
    assert found.estimate == pytest.approx(simulate().truth[269], rel=0.3)


def test_old_queries_and_old_figures_are_flagged(tmp_path):
    assert not run(waiting(3, years=2), tmp_path / "fresh", days_later=14).stale
    queries, figures = run(waiting(4, years=2), tmp_path / "old", days_later=15).stale
    assert "15 days ago" in queries and "4 weeks before the queries" in figures


@pytest.mark.parametrize("fault", ["no value", "repeat the period before"])
def test_a_broken_last_download_is_flagged(tmp_path, fault):
    data = waiting(1, years=2)
    if fault == "no value":
        data.values[-1, 1:] = np.nan
    else:
        data.values[-1] = data.values[-2]
    (warning,) = run(data, tmp_path).stale
    assert fault in warning and str(data.ends[-1]) in warning


def test_a_last_period_of_zeros_is_an_outage_and_gets_no_estimate(tmp_path):
    data = waiting(2, years=2)
    data.values[-1] = 0
    found = run(data, tmp_path)
    assert [each.date for each in found.estimates] == [data.ends[-2]]
    assert "read as missing" in " ".join(found.warnings)


@pytest.mark.parametrize("model", ["fusion", "kernel-ridge"])
def test_a_spike_is_reported_whether_it_is_limited_or_carries_the_estimate(tmp_path, model):
    data = waiting(1, stop=262)
    data.values[-1, NAMES.index("cough")] *= 200
    guarded, unguarded = (run(data, tmp_path, model=model, unguarded=off) for off in (False, True))
    assert f"'cough' on {data.ends[-1]}" in guarded.result.notes[-1]
    assert guarded.estimates[0].estimate < unguarded.estimates[0].estimate
    assert unguarded.estimates[0].spiking_query == "cough"
    assert "rests on one spiking query, 'cough'" in unguarded.warnings[0]


def test_an_outbreak_that_lifts_every_flu_query_is_not_a_spike(tmp_path):
    data = waiting(1, stop=262)
    data.values[-1, : len(FLU)] *= 3
    (found,) = run(data, tmp_path).estimates
    assert found.change > 0.5 and found.spiking_query is None


def test_text_json_and_csv_agree(cli, tmp_path):
    words = arguments(waiting(years=3).study(tmp_path))
    document = json.loads(cli("nowcast", *words, "--format", "json").out)
    rows = list(csv.DictReader(io.StringIO(cli("nowcast", *words, "--format", "csv").out)))
    text = cli("nowcast", *words)
    assert document["format"] == 1 and document["stale"] and "stale" in text.err
    assert len(rows) == 2
    for record, row in zip(document["estimates"], rows, strict=True):
        assert list(record)[:5] == ["date", "truth", "estimate", "lower", "upper"]
        assert record["truth"] is None and row["truth"] == ""
        assert (row["date"], float(row["estimate"])) == (record["date"], record["estimate"])
        assert record["date"] in text.out
    assert record["drivers"][0]["query"] in text.out


def test_nothing_pending_is_a_success_and_clears_the_last_output(cli, tmp_path):
    words, out = arguments(waiting(0, years=2).study(tmp_path / "in")), tmp_path / "out"
    cli("nowcast", *arguments(waiting(1, years=2).study(tmp_path / "in")), "--out", out)
    waiting(0, years=2).study(tmp_path / "in")
    outcome = cli("nowcast", *words, "--out", out, "--location", "US")
    assert outcome.code == 0 and "Nothing to estimate" in outcome.out
    assert sorted(file.name for file in out.glob("*.csv")) == TABLES
    assert len((out / "nowcast.csv").read_text().splitlines()) == 1
    assert json.loads(cli("nowcast", *words, "--format", "json").out)["estimates"] == []


def test_two_runs_at_once_with_no_terminal_leave_whole_files(tmp_path):
    data, out = waiting(years=2), tmp_path / "out"
    words = [*arguments(data.study(tmp_path / "in")), "--out", out, "--location", "US"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    runs = [
        subprocess.Popen([sys.executable, "-m", "flutui", "nowcast", *words], **pipes) for _ in "ab"
    ]
    first, second = (each.communicate() for each in runs)
    assert first == second and [each.returncode for each in runs] == [0, 0]
    lines = {file.name: len(file.read_text().splitlines()) for file in out.glob("*.csv")}
    assert lines.keys() == {*TABLES, f"{data.ends[-1]}-flutui-fusion.csv"}
    assert (lines["nowcast.csv"], lines[f"{data.ends[-1]}-flutui-fusion.csv"]) == (3, 47)


@pytest.mark.parametrize("first", [-30, -70])
def test_skipped_periods_are_not_in_the_track_record(tmp_path, first):
    data = simulate()
    data.truth[-1] = np.nan
    study = data.study(tmp_path, skip=f"{data.ends[first]}:{data.ends[-2]}")
    found = nowcast(Engine(), study)
    assert found.result.scored[-1] == len(data.ends) + first - 1 and found.result.metrics.n == 52
    assert found.last_date == data.ends[-2].item()


def test_a_query_with_no_value_is_no_driver(tmp_path):
    data = simulate(years=4.4)
    data.truth[-1] = data.values[-1, :3] = np.nan
    drivers = nowcast(Engine(), data.study(tmp_path)).estimates[-1].drivers
    assert drivers and not {each.query for each in drivers} & set(data.names[:3])
