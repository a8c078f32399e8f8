"""One study over several regions, from Python and through the commands."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from core import Engine, InputError, open_study
from core.nowcast import nowcast, nowcast_regions
from core.regions import run_regions
from core.regressors.grouped_ridge import GroupedRidge
from tests.regional import REGIONS, regional_data, regional_study
from tests.simulated import arguments


@pytest.fixture
def data():
    return regional_data()


@pytest.fixture
def study(data, tmp_path):
    return regional_study(data, tmp_path, test_from="2013-01-01")


def test_a_query_only_model_gives_each_region_what_it_gets_alone(data, study, tmp_path):
    found = run_regions(Engine(), study.changed(regions="TX, US-UT")).found
    assert list(found) == ["Texas", "Utah"]
    alone = Engine().run(data["Utah"].study(tmp_path / "alone", test_from="2013-01-01"))
    assert found["Utah"].metrics.mae == pytest.approx(alone.metrics.mae, rel=1e-3)


def test_regions_with_poor_queries_gain_from_one_with_good_ones(data, study, tmp_path):
    engine, span = Engine(), {"model": "fusion", "test_from": "2013-01-01"}
    ratios = [
        engine.region(name).review(study.changed(**span)).metrics.rmse
        / Engine().review(data[name].study(tmp_path / name, **span)).metrics.rmse
        for name in REGIONS[1:4]
    ]
    assert np.mean(ratios) < 0.95


def test_several_regions_are_refitted_monthly_and_learn_in_between(study, monkeypatch):
    def backtest(**changes):
        engine = Engine().region("Texas")
        experiment = engine.experiment(study.changed(model="fusion", **changes))
        found = engine.backtest(replace(experiment, request=None))
        return experiment, found.estimate[experiment.schedule.scored]

    (monthly, learning), (_, weekly) = backtest(), backtest(refit="step")
    months = monthly.dataset.ends[monthly.schedule.scored].astype("M8[M]")
    assert monthly.study.refit == "month" and len(monthly.schedule.folds) == len(set(months))
    assert backtest(regions="Texas")[0].study.refit == "step"
    assert Engine().region("Texas").latest(study).study.refit == "step"
    monkeypatch.setattr(GroupedRidge, "shifts", lambda *_: 0)
    assert np.abs(learning - weekly).mean() < np.abs(backtest()[1] - weekly).mean()


def test_a_job_looks_at_each_regions_file_a_few_times_however_many_there_are(study, monkeypatch):
    looks = []
    monkeypatch.setattr("core.support.memo.file_stamp", lambda status: looks.append(status) or 0)
    run_regions(Engine(), study.changed(model="naive"))
    assert len(looks) <= 3 * (len(REGIONS) + 1)


def test_no_regions_later_data_moves_an_earlier_estimate(data, tmp_path):
    now, rng = 160, np.random.default_rng(0)
    ends = data["Texas"].ends
    span = {"model": "fusion", "test_from": ends[now - 5].item(), "test_to": ends[now + 3].item()}
    later = (np.arange(len(ends)) >= now) * rng.uniform(0, 0.2, len(ends)) + 1
    other = {
        name: each.changed(
            truth=each.truth * later, values=each.values * np.append(1, later[:-1])[:, None]
        )
        for name, each in data.items()
    }
    ours, theirs = (
        Engine().region("Ohio").review(regional_study(each, tmp_path / name, **span)).backtest
        for name, each in {"ours": data, "theirs": other}.items()
    )
    np.testing.assert_allclose(theirs.quantiles[: now + 1], ours.quantiles[: now + 1])
    assert theirs.estimate[now + 1] != ours.estimate[now + 1]


def test_a_pending_week_has_one_figure_however_it_is_asked_for(study):
    together = nowcast_regions(Engine(), study).found["Iowa"].estimates[-1]
    assert nowcast(Engine().region("Iowa"), study).estimates[-1].quantiles == together.quantiles
    result = run_regions(Engine(), study).found["Iowa"]
    assert result.backtest.estimate[together.row] == together.estimate


def test_a_region_with_bad_stale_or_no_data_stops_no_other(data, tmp_path, cli):
    data["Ohio"].truth[1:] = np.nan
    data["Utah"].truth[-9:] = np.nan
    data["Iowa"].truth[:-1] = 0
    study = regional_study(data, tmp_path, as_of=(data["Ohio"].ends[-1] + 2).item())
    (tmp_path / "searches/Maine.csv").unlink()
    (tmp_path / "searches/Ohio.csv").unlink()
    outcome = cli("nowcast", *arguments(study), "--format", "json")
    document = json.loads(outcome.out)
    assert outcome.code == 0
    assert "Too little history" in document["problems"]["Ohio"]
    assert "'Utah': The official figures are stale" in outcome.err
    assert {"Texas", "Utah", "Maine", "Idaho"} <= document["regions"].keys()
    assert len(document["regions"]["Utah"]["estimates"]) == 9


@pytest.mark.parametrize(
    "command", ["--batch", "nowcast", "compare --models ridge,naive", "sweep --r-grid 0.1"]
)
def test_every_command_gives_each_regions_document_and_a_region_column(
    command, study, cli, tmp_path
):
    words = [*command.split(), *arguments(study.changed(regions="Texas,Ohio"))]
    document = json.loads(cli(*words, "--format", "json", "--out", tmp_path / "out").out)
    assert document.keys() >= {"format", "study", "warnings", "metrics", "regions"}
    assert set(document["regions"]) == {"Texas", "Ohio"}
    rows = list(csv.DictReader(io.StringIO(cli(*words, "--format", "csv").out)))
    assert {row["region"] for row in rows} == {"Texas", "Ohio"}
    assert all(file.read_text().startswith("region,") for file in tmp_path.glob("out/*.csv"))
    assert "Ohio" in cli(*words).out


def test_the_overall_metrics_are_those_of_all_the_periods(study, cli, tmp_path):
    words = [*arguments(study), "--format", "json", "--save", tmp_path / "study.toml"]
    document = json.loads(cli("--batch", *words).out)
    rows = [row for own in document["regions"].values() for row in own["estimates"]]
    errors = np.array([row["estimate"] - row["truth"] for row in rows])
    assert document["metrics"]["n"] == len(errors)
    assert document["metrics"]["mae"] == pytest.approx(np.abs(errors).mean())
    assert document["metrics"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert open_study(tmp_path / "study.toml").regions == ("all",)


def test_a_call_for_one_region_says_how_to_ask_for_several(study):
    with pytest.raises(InputError, match="run_regions"):
        Engine().run(study)


def test_processes_give_the_same(study, monkeypatch):
    monkeypatch.setattr("core.engine._FITS_FOR_PROCESSES", 0)
    monkeypatch.setattr("core.engine._LEAST_FITS_SENT", 0)
    here, there = (
        nowcast_regions(Engine(processes=each), study).found["Ohio"].estimates[-1].quantiles
        for each in (False, True)
    )
    assert there == pytest.approx(here)


def test_a_cluster_gives_the_same(study, cluster):
    here, there = (
        nowcast_regions(Engine(address), study).found["Ohio"].estimates[-1].quantiles
        for address in (None, cluster.address)
    )
    assert there == pytest.approx(here)


def test_regions_with_nothing_to_estimate_are_not_fitted(data, tmp_path, monkeypatch):
    monkeypatch.setattr("core.engine._IDLE_REGIONS_FITTED", 2)
    stopped = data["Iowa"].changed(truth=np.append(data["Iowa"].truth[:-2], [0, np.nan]))
    study = regional_study(data | {"Iowa": stopped}, tmp_path).changed(queries=(), horizon=1)
    found = nowcast_regions(Engine(), study).found
    assert [name for name, each in found.items() if each.result.metrics.n] == ["Iowa"]
    assert len(found["Iowa"].estimates) == 1
    assert len({each.outlook[-1].date for each in found.values()}) == 1
