"""The Compare and Data tabs, and Impact."""

import threading
from pathlib import Path

import numpy as np

from core.concepts.concept import all_concepts
from core.engine import Engine
from core.experiments.sweep import sweep
from core.study.file import sample_path, sample_study
from core.study.jobs import SweepSettings
from core.study.settings import Study
from core.support.text import figure
from tests.app.driver import running
from tests.simulated import simulate


async def test_a_sweep_fills_in_row_by_row_and_enter_applies_one(opened, study, monkeypatch):
    expected = sweep(Engine(), study, SweepSettings())
    gate, backtest = threading.Event(), Engine.backtest

    def held(engine, experiment, *rest):
        assert experiment.study.min_r != 0.1 or gate.wait(60)
        return backtest(engine, experiment, *rest)

    async with opened() as app:
        monkeypatch.setattr(Engine, "backtest", held)
        await app.pilot.press("3", "f", "v", *"correlation", "enter")
        await app.until(lambda: "1 of 2 " in app.text)
        gate.set()
        await app.settle()
        assert app.column("runs", "error") == [row.mae for row in expected.rows]
        assert expected.verdict[:40] in app.prose
        lines = app.pane("compare").plot.chart.lines
        assert lines[0].values.tolist() == [row.mae for row in expected.rows[::2]]
        await app.press("G", "enter")
        assert app.study.min_r == 0.7 and app.pipeline.result.metrics == expected.rows[-1].metrics
        await app.press("f")
        errors = app.column("runs", "error")
        assert errors == list(dict.fromkeys(row.mae for row in expected.rows))
        assert len(errors) < len(expected.rows) and "same result" in app.text
        await app.type("fvmeaning", "enter")
        assert "Error by meaning" in app.text and len(app.column("runs", "error")) == 7
        await app.press("comma", "down")
        await app.answer("0, 9")
        assert np.isnan(app.column("runs", "error")).tolist() == [False, True]


async def test_concepts_are_compared_saved_used_and_deleted(opened, monkeypatch):
    monkeypatch.setattr("core.experiments.sweep._PAPER_R", (0.3,))
    async with opened(positive="ski, snow", negative="flu") as app:
        await app.command("compare concepts", "f")
        assert app.column("runs", "% overlap")[0] == 100 and "most similar  flu" in app.text
        await app.type("awinter", "enter")
        assert all_concepts()["winter"].positive == ("ski", "snow")
        errors = app.column("runs", "error")
        assert errors[-1] > errors[0], app.text
        await app.press("down", "enter")
        assert app.pipeline.result.ranking.concept.name == "C2"
        await app.press("x")
        assert "preset" in app.prose
        await app.press("G", "enter", "x", "down", "enter")
        assert "winter" not in all_concepts() and app.study.positive == ("ski", "snow")


async def test_models_and_outside_estimates_stand_side_by_side(opened, study, monkeypatch):
    monkeypatch.setattr("flutui.app.tabs.compare._USUAL_MODELS", ("naive",))
    async with opened() as app:
        await app.command("compare models", *"aridge", "enter")
        await app.command("outside")
        await app.answer(study.truth)
        assert app.column("runs", "run") == ["kernel-ridge", "naive", "ridge", "truth.csv"]
        errors = app.column("runs", "error")
        assert errors[0] == app.pipeline.result.metrics.mae and errors[-1] == 0
        for season in app.pipeline.result.seasons:
            assert f"{season.name}  error {figure(season.metrics.mae)}" in app.text
        await app.press("down", "x")
        await app.press("enter")
        assert app.pipeline.result.study.model == "ridge" and "naive" not in app.text
        assert app.pipeline.result.metrics.mae == errors[2]


async def test_with_no_usable_data_the_app_opens_on_the_data_tab(study):
    async with running(Study(queries=(Path("missing.csv"),), truth=study.truth)) as app:
        assert "Files" in app.text and "Error" in app.text and "missing.csv" in app.pipeline.problem
        await app.press("G", "enter")
        await app.answer(study.embeddings)
        await app.press("g", "enter")
        await app.type("data/q", "tab", "enter")
        for reading in app.pipeline.dataset.readings:
            assert all(label in app.text for label, _ in reading.facts[:2])
        await app.press("2")
        assert f"error {figure(app.pipeline.result.metrics.mae)}" in app.text


async def test_the_truths_column_and_region_are_chosen_from_lists(opened):
    data = simulate()
    rows = [
        f"{end},{region},{scale * rate:.4f},{7 * scale * rate:.4f}"
        for region, scale in [("North", 1), ("South", 3)]
        for end, rate in zip(data.ends, data.truth, strict=True)
    ]
    Path("rates.csv").write_text("\n".join(["week ending,region,alpha,beta", *rows]))
    async with opened() as app:
        await app.press("4", "down", "enter")
        await app.answer("rates.csv")
        assert "Error" in app.text
        for choice in ("beta", "north", "south"):
            await app.press("g", "down", "down", "enter")
            await app.type(choice, "enter")
        assert (app.study.truth_column, app.study.where) == ("beta", ("region=South",))
        assert np.allclose(app.pipeline.result.dataset.truth, 21 * data.truth, atol=1e-3)


async def test_the_samples_impact_and_the_way_from_the_sample_to_ones_own_files(study):
    from sample_data.epidemic import PLANTED_EFFECT

    async with running(sample_study()) as app:
        await app.press("escape")
        assert not app.store.warnings and app.pipeline.result.notes[0][:60] in app.text
        await app.press("]")
        assert app.study.tuned_until
        await app.command("impact")
        impact = app.pane("impact").outcome
        assert "simulated panel" in app.text and impact.verdict in app.prose
        assert impact.theta_lower < PLANTED_EFFECT < impact.theta_upper
        await app.type("4", "enter", *"data/queries.csv", "enter")
        assert (app.study.truth, app.study.embeddings, app.study.tuned_until) == (None,) * 3
        assert "simulated" not in app.text.split("\n")[0]


async def test_impact_from_a_panel_that_the_user_opens(opened):
    async with opened() as app:
        await app.command("impact", "enter")
        await app.answer(sample_path().with_name("panel.csv"))
        assert "Error" in app.text
        await app.press("down", "enter")
        await app.type("alder", "enter", "comma")
        await app.answer("2023-11-01")
        impact = app.pane("impact").outcome
        assert impact.treated == ("Alder",) and impact.theta < 0
        assert impact.controls[0].name in app.text and "projected" in app.text


async def test_a_pinned_run_shows_in_every_table(opened, monkeypatch):
    monkeypatch.setattr("flutui.app.tabs.compare._USUAL_MODELS", ("naive",))
    monkeypatch.setattr("core.experiments.sweep._PAPER_R", (0.3,))
    async with opened(size=(80, 24), model="ridge", min_z="off") as app:
        pinned = app.pipeline.result
        await app.press("p", "]", "tab")
        assert np.allclose(app.column("filtered", "pinned"), app.column("filtered", "weight"))
        adds = {each.query: each.contribution for each in Engine().shares(pinned, app.store.row)}
        assert np.allclose(app.column("parts", "pinned"), [*map(adds.get, app.column("parts"))])
        for varied in ("edits", "thresholds", "concepts", "models"):
            await app.command(f"compare {varied}")
            gains = pinned.metrics.mae - np.array(app.column("runs", "error"))
            assert np.allclose(app.column("runs", "gain on pinned"), gains, equal_nan=True)
            assert "gain on pinned" in app.text
