"""`flutui.nowcast` and `flutui.backtest`: DataFrames in and out, with the commands' figures."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import flutui
from core import Engine, Study
from tests.regional import regional_data, regional_study
from tests.simulated import arguments, simulate


@pytest.fixture
def study(tmp_path):
    data = simulate(years=3)
    return data.changed(truth=np.append(data.truth[:-1], np.nan)).study(tmp_path)


@pytest.fixture
def frames(study):
    queries, truth = (
        pd.read_csv(file, index_col=0, parse_dates=True) for file in (*study.queries, study.truth)
    )
    return queries, truth["rate"].dropna()


@pytest.fixture
def settings(study):
    return {k: v for k, v in study.chosen().items() if k not in ("queries", "truth")}


def test_a_nowcast_has_the_commands_figures(study, frames, settings, cli):
    run = flutui.nowcast(*frames, horizon=2, **settings)
    document = json.loads(cli("nowcast", *arguments(study), "--horizon=2", "--format=json").out)
    for column in ("horizon", "estimate", "lower", "upper"):
        theirs = [each[column] for each in document["estimates"]]
        assert run.estimates[column].tolist() == pytest.approx(theirs)
    medians = run.quantiles.query("quantile == 0.5")
    assert medians["value"].tolist() == run.estimates["estimate"].tolist()
    assert medians["date"].tolist() == run.estimates["date"].tolist()
    assert run.metrics["mae"].item() == pytest.approx(document["metrics"]["mae"])
    assert run.parts.iloc[:, -1].sum() == pytest.approx(medians["value"].iloc[0])
    assert len(run.season)
    assert {"query", "score", "on_topic", "weight", "reason"} <= set(run.queries)


def test_a_backtest_has_the_commands_figures(study, frames, settings, cli):
    run = flutui.backtest(*frames, model="ridge", **settings)
    document = json.loads(cli("--batch", *arguments(study), "--model=ridge", "--format=json").out)
    theirs = [each["estimate"] for each in document["estimates"]]
    assert run.estimates["estimate"].tolist() == pytest.approx(theirs)
    assert len(run.quantiles) == 23 * len(theirs)


def test_an_outlook_is_tested_from_figures_alone(frames):
    run = flutui.backtest(None, frames[1], horizon=2, test_from="2013-06-01")
    assert set(run.estimates["horizon"]) == {1, 2} == set(run.quantiles["horizon"])
    assert run.outlook_metrics["n"].iloc[-1] == len(run.estimates)


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda frame: frame.rename_axis(None),
        lambda frame: frame.reset_index(),
        lambda frame: frame.tz_localize("Europe/London"),
        lambda frame: frame.to_period("W-SAT"),
        lambda frame: frame.set_axis(frame.index.date),
        lambda frame: frame.rename_axis(columns="query").stack().rename("value"),
        lambda frame: frame.reset_index().melt(frame.index.name, var_name="query"),
        lambda frame: [frame.iloc[:, :5], frame.iloc[:, 5:]],
        lambda frame: frame.reset_index().set_index(frame.index.name, drop=False),
    ],
)
def test_any_shape_of_frame_reads_as_the_file_does(study, frames, reshaped):
    ours, theirs = (
        Engine().dataset(s) for s in (study.changed(queries=reshaped(frames[0])), study)
    )
    order = [ours.names.index(name) for name in theirs.names]
    assert (ours.ends == theirs.ends).all() and (ours.values[:, order] == theirs.values).all()


def test_regions_come_from_a_long_frame(tmp_path):
    study = regional_study(regional_data(years=1.5), tmp_path)
    ours = flutui.nowcast(study, pd.read_csv(study.truth)).estimates
    pd.testing.assert_frame_equal(ours, flutui.nowcast(study).estimates)
    assert ours["region"].nunique() == 6


def test_regions_come_from_a_dict_or_two_levels_of_columns(tmp_path):
    data = regional_data(years=1.5)
    study = regional_study(data, tmp_path)
    queries = {name: pd.DataFrame(e.values, e.ends, e.names) for name, e in data.items()}
    truth = {name: pd.Series(e.truth, e.ends).dropna() for name, e in data.items()}
    theirs = flutui.nowcast(study).estimates.set_index("region")["estimate"].to_dict()
    for each in (queries, pd.concat(queries, axis=1, names=["state", "query"], sort=True)):
        ours = flutui.nowcast(study.changed(queries=each), truth).estimates
        assert ours.set_index("region")["estimate"].to_dict() == pytest.approx(theirs, rel=1e-3)


def test_an_index_and_a_borrowed_scale_are_marked(tmp_path, frames, settings):
    assert flutui.nowcast(frames[0], **settings).estimates["is_index"].all()
    study = regional_study(regional_data(years=1.5), tmp_path / "regions")
    found = flutui.nowcast(study, pd.read_csv(study.truth).query("state != 'Ohio'")).estimates
    assert set(found.query("borrowed")["region"]) == {"Ohio"} and not found["is_index"].any()


def test_data_in_memory_are_remembered_by_their_content(frames):
    engine, truth = Engine(), frames[1].copy()
    first = engine.dataset(Study(truth=truth))
    assert engine.dataset(Study(truth=truth.copy())) is first
    truth.iloc[3] = 1.5
    assert engine.dataset(Study(truth=truth)).truth[3] == 1.5 != first.truth[3]


def test_mistakes_are_named(frames, tmp_path):
    with pytest.raises(flutui.InputError, match="Did you mean 'horizon'"):
        flutui.nowcast(*frames, horizons=2)
    with pytest.raises(flutui.InputError, match="two columns are named 'flu'"):
        flutui.nowcast(frames[0][["flu", "flu"]], frames[1])
    with pytest.raises(flutui.InputError, match="that has dates"):
        flutui.nowcast(frames[0].to_numpy(), frames[1])
    with pytest.raises(flutui.InputError, match="truth") as refusal:
        flutui.nowcast(frames[0], pd.DataFrame({"rate": [1.5, 2.5], "other": [2.5, 3.5]}))
    assert "flutui-memory" not in str(refusal.value)
    with pytest.raises(flutui.InputError, match="Save the DataFrames"):
        flutui.save_study(Study(truth=frames[1]), tmp_path / "study.toml")


def test_results_show_briefly_and_keep_text_as_text(study, frames, settings):
    run = flutui.nowcast(frames[0], frames[1].rename("<script>"), **settings)
    assert len(repr(run)) < 1000 and len(repr(Engine().run(study))) < 200
    assert "&lt;svg" in run._repr_html_() and "&lt;script" not in run._repr_html_()


def test_importing_it_loads_no_textual():
    code = "import flutui, sys; flutui.nowcast; assert 'textual' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
