"""Incomplete figures, skipped periods, and looking back through the reports."""

import datetime as dt

import numpy as np
import pytest

from core.engine import Engine
from core.nowcast import nowcast
from core.study.file import open_study
from core.support.text import figure
from sample_data import reporting
from sample_data.generate import write_rows
from tests.app.driver import running
from tests.simulated import simulate


@pytest.fixture
def revised(tmp_path, monkeypatch):
    """The small study with a year of reports, and its final figures by date."""
    data = simulate(years=4.5)
    study = data.study(tmp_path / "data")
    monkeypatch.setattr(reporting, "KEPT_FROM", data.ends[-60])
    rows = reporting.reports(data.ends[:-1], data.truth, np.random.default_rng(0))
    write_rows(study.truth, "rates", ["as_of", "rate"], rows)
    return study, dict(zip(data.ends.tolist(), data.truth.round(2), strict=True))


async def test_final_incomplete_and_estimated_figures_have_their_own_glyphs(revised):
    async with running(revised[0]) as app:
        await app.press("tab", "tab", "end", "up", "up", "up", "left")
        incomplete, _ = app.pipeline.nowcast.estimates
        assert "○ incomplete" in app.text and "◆ with recent figures" in app.text
        assert f"reported {figure(incomplete.reported)}  nowcast" in app.text
        plot = app.pane("estimates").drawing
        settled, newest, missing = ("".join(plot.glyphs[:-1, x]) for x in plot.columns[-3:])
        assert not set("◆○") & set(settled) and "○" not in missing and "◆" in missing
        assert newest.index("◆") < newest.index("○")
        await app.command("plot marker", *"ascii", "enter")
        assert "o incomplete" in app.text and "@ with recent figures" in app.text


async def test_looking_back_shows_what_was_said_then_and_is_no_edit(revised):
    study, final = revised
    async with running(study) as app:
        today = app.pipeline.nowcast.estimates[-1].estimate
        await app.press(*"((((()")
        day = max(final) - dt.timedelta(weeks=4) + dt.timedelta(days=2)
        assert f"As of {day}, 4 reports back" in app.text
        then = nowcast(Engine(), study.changed(as_of=day)).estimates[-1]
        assert f"nowcast {figure(then.estimate)}" in app.text
        assert f"became {figure(final[then.date])}" in app.text
        await app.press("1")
        assert f"became {figure(final[then.date])}" in app.text
        assert app.column("regions", "estimate") == [figure(then.estimate)]
        assert not app.store.document.unsaved and len(app.store.runs.all) == 1
        await app.press("s", "enter")
        saved = open_study("study.toml")
        assert (saved.as_of, saved.tuned_until) == (None, None)
        await app.press("escape")
        assert "As of" not in app.text and app.pipeline.nowcast.estimates[-1].estimate == today
        await app.press(")")
        assert "no later report" in app.text


async def test_one_report_is_stepped_by_period_and_today_drops_the_studys_own_date(opened):
    async with opened(as_of="2015-01-05") as app:
        assert "As of 2015-01-05" in app.text
        await app.press("(")
        assert str(app.pipeline.result.dataset.ends[-1]) == "2014-12-27"
        await app.command("today")
        assert app.store.dated_study.as_of == dt.date(2015, 1, 5)
        await app.command("today")
        assert (app.study.as_of, app.study.tuned_until) == (None, None)


async def test_a_skip_is_marked_on_the_plot_even_among_the_training_periods(opened):
    async with opened() as app:
        first, ends = app.pipeline.result.scored[0], app.pipeline.result.dataset.ends
        await app.press("tab", "tab", "home", "pageup", "X", "pageup", "X")
        assert app.study.skip == (f"{ends[first - 16]}:{ends[first - 8]}",)
        assert app.pipeline.result.metrics == Engine().review(app.study).metrics
        plot = app.pane("estimates")
        assert plot.chart.skipped.sum() == 9 and "╱" in plot.drawing.glyphs
        await app.press("right", "X")
        assert app.study.skip == () and "╱" not in app.text
        await app.press("down")
        assert len(plot.chart.x) == len(ends)
