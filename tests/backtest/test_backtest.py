import datetime as dt

import numpy as np
import pytest

from core.data.dates.seasons import off_season
from core.data.table import DAY
from core.engine import Engine
from core.study.file import sample_study
from core.support.cache import cache_folder
from core.support.errors import Cancelled, InputError
from core.support.progress import Monitor
from tests.simulated import FLU, NAMES, WINTER, simulate


def test_the_default_run_tests_the_last_three_seasons(simulated_study):
    result = Engine().run(simulated_study)
    assert [season.name for season in result.seasons] == ["2013/14", "2014/15", "2015/16"]
    assert sum(season.metrics.n for season in result.seasons) == result.metrics.n
    errors = (result.backtest.estimate - result.dataset.truth)[result.scored]
    assert result.metrics.mae == pytest.approx(np.abs(errors).mean())
    assert result.metrics.mae < result.baselines["seasonal"].metrics.mae
    assert {NAMES[column] for column in result.seasons[0].selection.columns} == set(FLU)


def test_the_resolved_study_gives_the_same_run(simulated_study):
    result = Engine().run(simulated_study)
    assert Engine().run(result.study).metrics == result.metrics


def test_the_baseline_and_table_4_come_from_the_run_without_the_concept(simulated_study):
    engine, study = Engine(), simulated_study.changed(model="ridge")
    result, plain = engine.run(study), engine.run(study.changed(min_z="off"))
    assert result.baselines["correlation_only"].metrics.mae == plain.metrics.mae
    season, unfiltered = result.seasons[-1], plain.seasons[-1].selection
    weights = dict(zip(unfiltered.columns, unfiltered.weights, strict=True))
    assert {each.query for each in season.filtered} == set(WINTER)
    for each in season.filtered:
        top = max(weights.values()) if each.weight > 0 else min(weights.values())
        assert each.weight == weights[each.column]
        assert each.percent == pytest.approx(100 * each.weight / top)


def test_forcing_a_query_in_or_out_beats_both_filters(simulated_study):
    result = Engine().run(simulated_study.changed(include="pizza", exclude="flu"))
    kept = {NAMES[column] for column in result.seasons[0].selection.columns}
    assert kept == set(FLU) - {"flu"} | {"pizza"}


def test_a_window_hides_older_periods(tmp_path):
    data, settings = simulate(), {"window": 60, "test_from": "2015-08-01", "model": "ols"}
    older = data.changed(truth=np.concatenate([data.truth[:190][::-1], data.truth[190:]]))
    runs = [
        Engine().run(each.study(tmp_path, season_start="08-01", **settings))
        for each in (data, older)
    ]
    assert runs[0].metrics == runs[1].metrics


@pytest.mark.parametrize("refit", ["season", "step"])
@pytest.mark.parametrize("model", ["kernel-ridge", "fusion"])
@pytest.mark.parametrize(("frequency", "years"), [("daily", 0.7), ("weekly", 3), ("monthly", 8)])
def test_every_frequency_runs_with_gaps_and_pending_periods(
    tmp_path, frequency, years, model, refit
):
    data = simulate(years=years, frequency=frequency)
    data.truth[[-9, -2, -1]] = data.values[-6, 0] = np.nan
    first = data.ends[-20].item()
    result = Engine().run(data.study(tmp_path, model=model, refit=refit, test_from=first))
    assert result.dataset.frequency == frequency
    assert (result.metrics.n, len(result.pending)) == (17, 2)
    assert (result.backtest.lower[-20:] >= 0).all()
    assert (result.backtest.upper[-20:] > result.backtest.lower[-20:]).all()


def test_a_short_series_is_tested_on_its_last_third(tmp_path):
    result = Engine().run(simulate(years=0.75, frequency="daily").study(tmp_path))
    assert result.scored.tolist() == list(range(182, 273))


def test_a_season_that_keeps_no_query_falls_back_and_says_so(tmp_path):
    data = simulate()
    data.values[:160] = np.random.default_rng(0).uniform(9, 11, (160, len(NAMES)))
    result = Engine().run(data.study(tmp_path, season_start="08-01"))
    rows = result.seasons[0].rows[:50]
    assert "No query passed the filters in 2013/14" in " ".join(result.warnings)
    np.testing.assert_allclose(
        result.backtest.estimate[rows], result.baselines["seasonal"].estimate[rows]
    )


@pytest.mark.parametrize(("peak_month", "start"), [(1, "07-01"), (7, "01-01")])
def test_seasons_start_opposite_the_peak(peak_month, start):
    ends = np.arange(np.datetime64("2010-01-02"), np.datetime64("2014-01-01"), 7 * DAY)
    phase = (ends - np.datetime64(dt.date(2010, peak_month, 1))).astype(int) / 365.25
    truth = np.cos(2 * np.pi * phase)
    assert off_season(ends, truth) == start
    assert off_season(ends, np.where(truth > -0.5, 1.0, np.nan)) == start


def test_shares_add_up_and_name_the_query_behind_an_overshoot(tmp_path):
    data = simulate()
    data.values[-5, NAMES.index("cough")] *= 40
    engine = Engine()
    result = engine.run(data.study(tmp_path, model="ridge", unguarded=True))
    shares = engine.shares(result, len(data.ends) - 5)
    assert shares[0].query == "cough"
    assert sum(abs(share.percent) for share in shares) == pytest.approx(100)
    assert engine.shares(result, 0) == []


def test_an_engine_rereads_a_changed_file_and_remembers_an_unchanged_one(tmp_path):
    engine, study = Engine(), simulate(0).study(tmp_path)
    first = engine.run(study)
    assert engine.run(study).backtest is first.backtest
    assert engine.run(simulate(1).study(tmp_path)).metrics.mae != first.metrics.mae


def test_a_run_can_be_stopped_and_started_again(simulated_study):
    engine, labels = Engine(), []
    monitor = Monitor(lambda label, _: labels.append(label), lambda: "Fitting" in "".join(labels))
    with pytest.raises(Cancelled):
        engine.run(simulated_study, monitor)
    assert engine.run(simulated_study).metrics == Engine().run(simulated_study).metrics


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"min_r": 0.999}, "Lower --min-r"),
        ({"min_z": 9}, "Lower --min-z"),
        ({"test_from": "2010-10-01", "model": "kernel-ridge"}, "Too little history: 8 weeks"),
        ({"test_from": "2030-01-01"}, "no official figure"),
        ({"test_from": "2015-01-01", "test_to": "2014-01-01"}, "is after --test-to"),
        ({"window": 5}, "--window 5 is too short"),
        ({"truth_delay": 10**6}, "Too little history"),
        ({"exclude": NAMES}, "forced out"),
    ],
)
def test_impossible_settings_name_the_cause(simulated_study, settings, cause):
    with pytest.raises(InputError, match=cause):
        Engine().run(simulated_study.changed(**settings))


def test_what_a_large_set_keeps_on_disk_changes_no_estimate(monkeypatch):
    plain = Engine().run(sample_study())
    for module in ("preparation", "survivors"):
        monkeypatch.setattr(f"core.backtest.{module}._LEAST_REMEMBERED", 0)
    for _ in ("written", "reopened"):
        kept = Engine().run(sample_study())
        assert np.array_equal(kept.backtest.estimate, plain.backtest.estimate, equal_nan=True)
    assert {"movement", "correlations"} <= {
        entry.name.split("-")[0] for entry in (cache_folder() / "entries").iterdir()
    }
