"""The This week tab, the outlook, and studies of several regions."""

import csv
from pathlib import Path

import numpy as np
import pytest

from core.engine import Engine
from core.impact.assess import assess_study
from core.nowcast import nowcast, nowcast_regions
from core.study.file import open_study
from core.support.text import figure
from tests.app.driver import running
from tests.regional import regional_data, regional_study
from tests.simulated import simulate


@pytest.fixture
def regional(tmp_path):
    """Texas, Ohio and Utah, and Iowa with no queries and too few figures."""
    data = dict(list(regional_data().items())[:4])
    data["Iowa"].truth[:-2] = np.nan
    study = regional_study(data, tmp_path / "data", model="ridge")
    (tmp_path / "data/searches/Iowa.csv").unlink()
    return study


async def test_every_region_is_listed_as_the_command_gives_it_and_a_bad_one_is_flagged(regional):
    regional = regional.changed(horizon=1)
    expected = nowcast_regions(Engine(), regional)
    async with running(regional) as app:
        names = app.column("regions", "region")
        estimates = dict(zip(names, app.column("regions", "estimate"), strict=True))
        assert estimates == {"Iowa": "no estimate"} | {
            name: figure(each.estimates[-1].estimate) for name, each in expected.found.items()
        }
        await app.press("G")
        assert "no estimate" in app.text and expected.problems["Iowa"][:40] in app.prose
        await app.type("....")
        assert app.column("regions", "region") == ["Utah", "Ohio", "Texas", "Iowa"]
        await app.type("/oh", "enter")
        ohio = expected.found["Ohio"].estimates[-1]
        assert set(app.column("week-parts", "source")) >= {each.query for each in ohio.drivers}
        now, ahead, *_ = (line.values for line in app.pane("week-plot").chart.lines)
        assert ohio.estimate in now and expected.found["Ohio"].outlook[0].estimate in ahead
        await app.press("enter")
        assert app.pipeline.result.metrics == Engine().region("Ohio").review(regional).metrics
        assert "╭─ Ohio " in app.text and not app.store.document.unsaved


async def test_stepping_through_regions_fits_nothing_and_an_edit_starts_on_screen(
    regional, monkeypatch
):
    async with running(regional) as app:
        await app.press("2")
        await app.command("regions", *"ohio", "enter")
        fitted, review = [], Engine.review
        monkeypatch.setattr(Engine, "review", lambda *at: fitted.append(at[0]) or review(*at))
        seen = {}
        for _ in range(4):
            await app.press("J")
            seen[app.pipeline.region] = app.pipeline.result
            if app.pipeline.region == "Iowa":
                assert "Error:" in app.text and ": error" not in app.text
                assert not app.pane("similar").grid.sheet
        assert [name for name, result in seen.items() if result is None] == ["Iowa"]
        assert set(fitted) <= {app.pipeline.whole.region("Iowa")}
        fitted.clear()
        await app.press("p", "x")
        assert fitted[0] is app.pipeline.whole.region("Ohio")
        await app.press("J")
        assert app.pipeline.result.study.exclude == app.study.exclude != ()
        assert app.store.pin.result.metrics == seen[app.pipeline.region].metrics


async def test_the_other_tabs_export_and_save_work_with_regions(regional):
    async with running(regional) as app:
        await app.type("/utah", "enter", "e", "enter")
        assert "Utah" in Path("bulletin/bulletin.html").read_text("utf-8")
        await app.command("compare thresholds")
        assert ": Utah" in app.text and app.pipeline.result.metrics.mae in app.column(
            "runs", "error"
        )
        await app.press("e", "enter")
        await app.press("s", "enter")
    with Path("report/metrics.csv").open(encoding="utf-8") as file:
        assert {row["region"] for row in csv.DictReader(file)} == {"Texas", "Ohio", "Utah"}
    assert open_study("study.toml").regions == ("all",)


async def test_with_no_panel_the_impact_is_on_the_regions_estimates(tmp_path):
    study = regional_study(regional_data(), tmp_path / "data")
    async with running(study.changed(model="ridge")) as app:
        await app.command("impact", "down", "enter")
        await app.type("ohio", "enter", "comma")
        await app.answer("2013-08-01")
        settings = app.store.document.job_settings.impact
        expected = assess_study(Engine(), study, settings)
        assert (
            settings.treated == ("Ohio",) and app.pane("impact").outcome.verdict == expected.verdict
        )


async def test_region_names_stay_text(tmp_path):
    names = "[/b] [@click=app.quit]x", "\x1b[31m'); $(x)", "流感" * 40
    data = dict(zip("abc", regional_data().values(), strict=False))
    study = regional_study(data, tmp_path / "data", model="ridge")
    rows = list(csv.reader(study.truth.read_text("utf-8").splitlines()))
    renamed = dict(zip("abc", names, strict=True))
    with study.truth.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([day, renamed.get(at, at), rate] for day, at, rate in rows)
    shared = study.changed(queries=tmp_path / "data/parts/a/queries.csv")
    async with running(shared, size=(80, 24)) as app:
        assert set(app.pipeline.names) == set(names)
        screens = ""
        for key in ["1", "J", "J", "!", "escape", "2", "J", "J", "3"]:
            await app.press(key)
            screens += app.text
        assert names[0] in screens and "\\x1b[31m'); $(x)" in screens and "\x1b" not in screens


async def test_one_region_has_one_row_and_the_outlook_is_a_fan_in_both_tabs(tmp_path):
    data = simulate(years=3.42)
    data.truth[-1] = np.nan
    study = data.study(tmp_path / "data")
    async with running(study, size=(80, 24)) as app:
        await app.type("1ox", "enter")
        assert "Error: --horizon" in app.text and app.column("regions", "region") == ["all"]
        await app.type("o2", "enter")
        last = nowcast(app.pipeline.engine, study.changed(horizon=2)).outlook[-1]
        assert app.study.tuned_until is None and f"{figure(last.upper)})" in app.text
        for key, pane in [("1", "week-plot"), ("2", "estimates")]:
            await app.press(key)
            chart = app.pane(pane).chart
            at = chart.x.tolist().index(last.date)
            outlook = next(line for line in chart.lines if line.label == "outlook")
            assert outlook.values[at] == last.estimate
            assert (chart.band[0][at], chart.band[1][at]) == (last.lower, last.upper)
            assert chart.inner_band[1][at] == last.quantiles[0.75]
        await app.press("1")
        assert app.pane("this_week").selected.season_text in app.prose and "▲" in app.text


async def test_a_truth_alone_shows_its_nowcast_beside_the_way_to_queries(tmp_path):
    study = simulate(years=3.42).study(tmp_path / "data").changed(queries=(), horizon=1)
    async with running(study, size=(80, 24)) as app:
        assert "No queries yet?" in app.text and "▸" in app.pane("week-plot").drawing.glyphs
        await app.press("2")
        assert (
            "No queries yet" in app.text
            and app.pipeline.nowcast.outlook
            and not app.pipeline.problem
        )


async def test_the_regional_sample_opens_from_a_study_without_regions(opened):
    async with opened() as app:
        await app.command("regions", *"simulated", "enter")
        assert "8 regions" in app.text
        flagged = zip(app.column("regions", "region"), app.column("regions", "check"), strict=True)
        assert {name: check for name, check in flagged if check} == {"Yew": "late figures"}


async def test_a_pin_ends_with_its_truth_and_cannot_be_put_on_another(opened, regional):
    async with opened(model="ridge") as app:
        await app.press("p", "]")
        first = app.store.pin.study
        assert "pinned run 1" in app.text
        app.store.open(regional, None)
        await app.settle()
        await app.press("2")
        assert app.pipeline.result and "pinned" not in app.text
        app.store.toggle_pin(first, "run 1")
        await app.settle()
        assert app.store.pin.result is None and "estimated another series" in app.prose


async def test_the_workbench_works_on_an_index_and_says_that_nothing_has_checked_it(tmp_path):
    study = simulate(years=3.42).study(tmp_path / "data").changed(truth=None)
    async with running(study, size=(80, 24)) as app:
        before = nowcast(Engine(), study)
        agreement = f"{before.result.index.agreement:.2f}"
        assert f"Nothing has checked this index. Agreement of the queries: {agreement}" in app.text
        assert len(app.pane("estimates").chart.x) > 52 and "search index" in app.text
        await app.press("x")
        after = nowcast(Engine(), app.study)
        change = " → ".join(figure(each.estimates[-1].estimate) for each in (before, after))
        assert f"This week {change}" in app.prose and f"queries {agreement} → " in app.prose
        for key in [*"<mp", "enter", "escape", "tab", "tab", *"wb(", "escape", "!", "escape"]:
            await app.press(key)
        await app.press("1")
        assert "Nothing has checked" in app.text and "rate" not in app.text
        await app.press("3")
        assert app.column("runs", "agreement")[1] == before.result.index.agreement
        await app.command("compare models")
        assert "needs official figures" in app.prose
        await app.press("s", "enter")
    assert open_study("study.toml").exclude == app.study.exclude != ()


async def test_a_region_without_figures_is_marked_as_borrowed(tmp_path):
    data = dict(list(regional_data().items())[:4])
    data["Iowa"].truth[:] = np.nan
    async with running(regional_study(data, tmp_path / "data", model="ridge")) as app:
        await app.type("/iowa", "enter")
        assert "borrowed" in app.column("regions", "check")[0]
        await app.press("enter")
        assert "on a borrowed scale" in app.text and "Nothing has checked" in app.text


async def test_a_signal_without_queries_is_tested_on_whole_seasons(tmp_path):
    data = simulate(years=3.42)
    visits = data.changed(values=data.values[:, :1], names=("visits",)).study(tmp_path / "signal")
    study = data.study(tmp_path / "data").changed(queries=(), signal=visits.queries)
    async with running(study, size=(80, 24)) as app:
        await app.press("2")
        assert app.pipeline.result.metrics == Engine().review(study).metrics
        assert app.pipeline.result.metrics.n > 1 and "From signals and figures: error" in app.text


async def test_regions_that_have_codes_are_found_and_shown_by_name(tmp_path):
    data = dict(zip(["TX", "OH"], regional_data().values(), strict=False))
    async with running(regional_study(data, tmp_path / "data", model="ridge")) as app:
        await app.command("regions", *"ohio", "enter", "3")
        assert app.pipeline.region == "OH" and "started: Ohio" in app.text
