"""What-if edits on the main tab."""

import re
from pathlib import Path

import numpy as np
import pytest

from core.engine import Engine
from core.export.verdict import standing
from core.nowcast import nowcast
from core.study.file import sample_study
from core.support.text import figure
from tests.app.driver import Gate, running
from tests.simulated import FLU, simulate


async def test_an_edit_to_the_sample_changes_the_tables_the_plot_and_the_metrics():
    async with running(sample_study()) as app:
        assert "simulated sample" in app.text
        similar, filtered = app.column("similar"), app.column("filtered")
        plot, mae = app.pane("estimates").drawing.glyphs, app.pipeline.result.metrics.mae
        await app.type("nski, snow", "enter")
        assert (app.study.positive, app.study.negative) == (("ski", "snow"), ())
        assert "flu" in similar[0] and "flu" not in app.column("similar")[0]
        assert app.column("filtered") != filtered
        assert (app.pane("estimates").drawing.glyphs != plot).any()
        assert f"error {figure(mae)} → {figure(app.pipeline.result.metrics.mae)}" in app.text
        assert app.pipeline.result.metrics == Engine().run(app.study).metrics


async def test_the_ranking_follows_typing_while_the_old_result_stays_stale(opened, monkeypatch):
    async with opened() as app:
        old, gate = app.pipeline.result, Gate(monkeypatch)
        await app.pilot.press("c", "x")
        await app.until(lambda: gate.entered.is_set() and "[####" in app.text)
        assert app.pipeline.ranked.ranking.concept.positive[-1] == "x"
        assert app.pipeline.result is old
        assert "stale" in app.text and f"error {figure(old.metrics.mae)}" in app.text
        gate.opened.set()
        await app.settle()
        assert app.pipeline.result is not old and "stale" not in app.text


async def test_a_slow_old_fit_never_replaces_a_newer_one(opened, monkeypatch):
    async with opened() as app:
        gate = Gate(monkeypatch)
        await app.pilot.press("]")
        await app.until(gate.entered.is_set)
        await app.press("]")
        gate.opened.set()
        await app.until(gate.left.is_set)
        await app.settle()
        assert app.pipeline.result.study.min_z == 0.2
        assert [run.study.min_z for run in app.store.runs.all] == [0, 0.2]


async def test_a_fit_can_be_cancelled_and_run_again(opened, monkeypatch):
    async with opened() as app:
        old, gate = app.pipeline.result, Gate(monkeypatch)
        await app.pilot.press("]")
        await app.until(gate.entered.is_set)
        await app.press("escape")
        assert "Cancelled" in app.text and app.pipeline.result is old
        await app.press("ctrl+r")
        assert app.pipeline.result.study.min_z == 0.1 and "Cancelled" not in app.text
        gate.opened.set()


async def test_keys_typing_and_clicks_move_the_thresholds_and_the_count(opened):
    async with opened(min_z=-3) as app:
        assert "20 on topic" in app.text
        await app.pilot.click("Histogram", offset=(15, 1))
        await app.settle()
        assert f"{len(FLU)} on topic" in app.text and f"{len(FLU)} fitted" in app.text
        await app.command("auto thresholds", "}", "}", "{")
        assert (app.study.min_z, app.study.min_r) == ("auto", 0.35)
        await app.click_on("over 0.35")
        await app.answer("off")
        await app.click_on("auto")
        await app.answer("-3")
        await app.press("[")
        assert (app.study.min_z, app.study.min_r) == (-3.1, "off")
        assert "20 fitted" in app.text and "Error" not in app.text


async def test_a_row_steers_the_concept_or_is_forced_in_or_out(opened):
    async with opened() as app:
        await app.type("/heating", "enter", "i")
        assert app.study.include == ("heating oil",)
        assert app.column("similar", "status") == ["forced in"] and "! heating oil" in app.text
        await app.press("x")
        assert (app.study.include, app.study.exclude) == ((), ("heating oil",))
        await app.press("x", "+")
        assert app.study.exclude == () and "flu, fever, heating oil" in app.text
        await app.press("-")
        assert app.study.positive == ("flu", "fever")
        assert app.study.negative == ("pizza", "heating oil")


async def test_steering_works_from_the_filtered_and_the_shares_tables(opened):
    async with opened(positive="flu", negative="fever, pizza", exclude="cough") as app:
        await app.press("tab")
        first = app.column("filtered")[0]
        await app.press("i")
        assert app.study.include == (first,) and first not in app.column("filtered")
        await app.press("tab", "tab")
        first = app.column("parts")[0]
        await app.press("x")
        assert first in app.study.exclude and first not in app.column("parts")


async def test_a_suggested_word_joins_the_concept(opened):
    async with opened() as app:
        await app.command("suggest words", *"tamiflu", "enter")
        assert app.study.positive == ("flu", "fever", "tamiflu")


async def test_a_word_with_no_vector_is_struck_out_and_named(opened):
    async with opened() as app:
        await app.type("czzz")
        field = app.app.screen.query_one("Phrases")
        struck = [each.text for each in field.render_line(0) if each.style and each.style.strike]
        assert "".join(struck) == "zzz" and "'zzz'" in app.text
        await app.press("escape", "!")
        assert "no vector" in app.prose


async def test_bad_input_is_inline_and_the_last_good_result_stays(opened):
    async with opened() as app:
        good = app.pipeline.result
        await app.press("c", "up", "x", "x")
        assert "Error: The concept is empty" in app.text
        await app.press("u", "u", "comma")
        await app.answer("1")
        assert "keeps no query" in app.prose
        assert app.pipeline.result.metrics == good.metrics
        assert f"error {figure(good.metrics.mae)}" in app.text and "truth" in app.text


async def test_undo_and_redo_cover_every_edit_and_take_typing_as_one(opened):
    async with opened() as app:
        studies = [app.study]
        for keys in (
            ["c", *"cough", "enter"],
            ["]"],
            ["down", "x"],
            [":", *"model", "enter", *"ridge", "enter"],
        ):
            await app.press(*keys)
            studies.append(app.study)
        assert len(set(studies)) == 5 == len(app.store.runs.all)
        for study in reversed(studies[:-1]):
            await app.press("u")
            assert app.study == study
        assert "flu, fever  " in app.text and not app.store.document.unsaved
        await app.press("u")
        assert "Nothing to undo" in app.prose
        await app.press(*"UUUU")
        assert app.study == studies[-1] and app.pipeline.result.study.model == "ridge"
        assert len(app.store.runs.all) == 5


async def test_history_goes_back_to_a_run_and_pins_one(opened):
    async with opened() as app:
        first = app.pipeline.result
        await app.press("x", "3")
        assert app.column("runs", "run") == [f"2: dropped '{app.study.exclude[0]}'", "1: start"]
        assert "optimistic score" in app.prose
        await app.press("down", "p", "2")
        assert f"pinned run 1: {figure(first.metrics.mae)}" in app.text
        lines = {line.label: line.values for line in app.pane("estimates").chart.lines}
        assert np.array_equal(lines["pinned run 1"], first.backtest.estimate[first.scored])
        weights = first.seasons[-1].selection.weights
        assert np.isclose(np.nansum(app.column("similar", "pinned")), weights.sum())
        await app.press("3", "enter")
        await app.press("2", "p")
        assert app.study.exclude == () and "pinned" not in app.text


async def test_seasons_can_be_stepped_through(opened):
    async with opened() as app:
        for season in reversed(app.pipeline.result.seasons):
            assert (
                f"Queries {season.name}" in app.text and f"Filtered out: {season.name}" in app.text
            )
            assert np.isclose(
                np.nansum(app.column("similar", "weight")), season.selection.weights.sum()
            )
            await app.press("<")


async def test_a_querys_detail_says_why_it_was_kept_or_dropped(opened):
    async with opened() as app:
        await app.press("enter")
        assert "Kept: its score" in app.prose and "query, rescaled" in app.text
        assert "+ fever" in app.text and "- pizza" in app.text
        assert all(season.name in app.text for season in app.pipeline.result.seasons)
        await app.press("escape", "G", "enter")
        assert "is not above the cut-off" in app.prose


async def test_the_cursor_traces_an_overshoot_to_its_query(tmp_path):
    data = simulate()
    data.values[-30, FLU.index("cough")] *= 40
    study = data.study(tmp_path, unguarded=True, model="ols")
    async with running(study) as app:
        await app.press("tab", "tab", "home", "w")
        assert f"─ {data.ends[-30]}: " in app.text and app.column("parts")[0] == "cough"
        await app.press("right", "up", "up")
        assert f"─ {data.ends[-29]}: " in app.text
        plot = app.pane("estimates")
        assert data.ends[-29] in plot.chart.x and len(plot.chart.x) < 45
        assert f"truth {figure(data.truth[-29])}" in app.text
        await app.command("show all", "b")
        assert len(plot.chart.x) == len(app.pipeline.result.scored) and len(plot.chart.marks) == 2
        assert plot.chart.lines[-1].label == "last known value" and plot.drawing.shaded.any()
        await app.pilot.click(plot, offset=(2, 3))
        assert app.store.row == app.pipeline.result.scored[0]


async def test_the_plots_right_edge_is_the_nowcast(tmp_path):
    data = simulate()
    data.truth[-2:] = np.nan
    study = data.study(tmp_path)
    expected = nowcast(Engine(), study).estimates
    async with running(study) as app:
        chart = app.pane("estimates").chart
        assert chart.lines[0].values[-2:].tolist() == [each.estimate for each in expected]
        assert chart.band[1][-1] == expected[-1].upper
        assert f"nowcast {figure(expected[-1].estimate)}  ({figure(expected[-1].lower)}" in app.text
        assert app.column("parts", "source")[5] == expected[-1].drivers[0].query


async def test_keys_that_arrive_in_one_burst_go_where_they_were_meant(opened):
    async with opened() as app:
        app.burst([*"/flux", "backspace", "enter", *"xccough", "enter", "s", "enter"])
        await app.until(lambda: app.store.document.path)
        assert app.study.positive == ("flu", "fever", "cough")
        assert len(app.study.exclude) == 1 and "flu" in app.study.exclude[0]


async def test_a_small_screen_says_where_the_run_stands_and_shows_no_symbol(opened):
    async with opened(size=(80, 24)) as app:
        for key in ["2", "tab", "3"]:
            await app.press(key)
            assert standing(app.pipeline.result)[:12] in app.text
            assert not re.search(r"[μσ]|\b(S|z|MAE|guard)\b|\bp[=<]", app.text)


async def test_the_counts_are_of_the_queries_that_the_model_was_given(opened):
    async with opened(model="naive") as app:
        assert "0 fitted, 0 used" in app.text and "○ flu" in app.text
        await app.command("model", *"ridge", "enter")
        await app.press("3")
        assert app.column("runs", "fitted") == [len(FLU), 0]


async def test_each_edit_says_what_came_in_and_went_out_and_typing_is_one_edit(opened):
    async with opened() as app:
        await app.command("auto thresholds")
        await app.type("c-tamiflu")
        assert "Ruled out 'tamiflu'." in app.text and "None in; 1 out: tamiflu" in app.prose
        await app.press("escape", "u")
        assert "1 in: tamiflu; none out" in app.prose


async def test_phrases_are_items_to_add_move_and_remove(opened):
    async with opened() as app:
        await app.type("ccough, -ski, flu", "enter")
        assert app.study.positive == ("flu", "fever", "cough")
        assert app.study.negative == ("pizza", "ski")
        await app.press("c", "up", "x", "left", "-")
        assert (app.study.positive, app.study.negative) == (("flu", "fever"), ("ski", "cough"))
        await app.type("cab", "backspace", "backspace", "enter")
        assert app.study.positive == ("flu", "fever")


@pytest.fixture
def pending(tmp_path):
    """The small study with one week to estimate."""
    data = simulate(years=4.42)
    data.truth[-1] = np.nan
    return data.study(tmp_path / "data")


async def test_an_edit_gives_this_weeks_estimate_and_its_error_before_and_after(pending):
    async with running(pending, size=(80, 24)) as app:
        await app.press("x")
        old, new = (nowcast(Engine(), each) for each in (pending, app.study))
        estimates = " → ".join(figure(each.estimates[-1].estimate) for each in (old, new))
        errors = " → ".join(figure(each.result.metrics.mae) for each in (old, new))
        assert f"Dropped '{app.study.exclude[0]}'. This week {estimates}" in app.prose
        assert f"Past error {errors}, no clear change." in app.prose
        await app.press("G", "x")
        assert f"the same {len(FLU) - 1} queries count" in app.prose
        await app.type("c-ski boots ", "enter")
        assert "Ruled out 'ski boots'. This week" in app.prose and "(tuned)" in app.text
        await app.press("escape")
        assert "Ruled out" not in app.text


async def test_this_weeks_parts_sum_to_it_and_one_key_drops_a_signal(pending):
    data = simulate(years=4.42)
    visits = data.truth * np.random.default_rng(1).normal(3, 0.09, len(data.ends))
    rows = (f"{end},{each:.3f}" for end, each in zip(data.ends, visits, strict=True))
    Path("visits.csv").write_text("\n".join(["week ending,visits", *rows]))
    async with running(pending) as app:
        await app.press("4", "down", "down", "down", "enter")
        await app.answer("visits.csv")
        await app.press("2")
        names, parts = app.column("parts", "source")[:5], app.column("parts", "part")[:5]
        assert names == ["last figure", "trend", "calendar", "searches", "visits"]
        assert np.isclose(sum(parts), app.pipeline.nowcast.estimates[-1].estimate)
        with_signal = app.pipeline.nowcast.result.metrics.mae
        await app.press("tab", "tab", "tab", "x")
        assert "Only a query or a signal" in app.text
        await app.press("down", "down", "down", "down", "x")
        assert app.study.exclude == ("visits",) and "Dropped 'visits'" in app.text
        assert app.pipeline.nowcast.result.metrics.mae > with_signal
        await app.press("x")
        assert app.pipeline.nowcast.result.metrics.mae == with_signal


async def test_one_key_switches_between_the_two_models_and_is_no_edit(pending):
    async with running(pending) as app:
        this_week = app.pipeline.nowcast.estimates[-1].estimate
        assert "⠒⠒ from searches alone" in app.text and "◆ with recent figures" in app.text
        await app.press("m")
        expected = Engine().review(pending.changed(model="fusion")).metrics
        assert f"With recent figures: error {figure(expected.mae)}" in app.text
        assert app.pipeline.nowcast.estimates[-1].estimate == this_week
        await app.press("m")
        assert "From searches alone: error" in app.text and not app.store.document.unsaved


async def test_enter_from_this_week_lands_on_this_week(pending):
    async with running(pending) as app:
        await app.press("<", "1", "enter")
        assert app.store.row == app.pipeline.nowcast.estimates[-1].row
        assert "─ This week: " in app.text


async def test_the_samples_hint_can_be_dismissed_and_its_edit_lowers_the_error():
    async with running(sample_study(), size=(80, 24)) as app:
        typed = re.search(r"Press c, type (.*?), and", app.prose)[1]
        await app.press("escape")
        assert "Try it" not in app.text
        before = app.pipeline.result.metrics.mae
        app.burst(["c", *typed, "enter"])
        await app.until(lambda: app.study.negative and app.study.negative[-1] == typed[1:])
        await app.settle()
        assert app.pipeline.result.metrics.mae < 0.9 * before
