"""Real files on which a nowcast once gave a confident wrong answer."""

import json

import numpy as np
import pytest

from core.engine import Engine
from core.export.bulletin import bulletin_of
from core.nowcast import nowcast, nowcast_regions
from core.study.settings import Study

TRENDS = "trends_to_20141227.csv"


@pytest.fixture
def newest(reference, default_model):
    def newest(queries, truth, **settings):
        folder = reference / "data/trouble"
        study = Study().changed(queries=folder / queries, truth=folder / truth, **settings)
        return nowcast(Engine(), study).estimates[-1]

    return newest


@pytest.mark.parametrize(
    ("queries", "truth"),
    [
        *((TRENDS, f"ili_last_{fault}.csv") for fault in ("typo", "zero", "halved")),
        ("trends_half_zero.csv", "ili_ok.csv"),
    ],
)
def test_a_false_figure_leaves_the_truth_in_the_interval(newest, queries, truth):
    found = newest(queries, truth)
    assert found.lower < 6.0 < found.upper and found.p_rise > 0.5


@pytest.fixture
def document(reference, default_model, cli, monkeypatch):
    monkeypatch.chdir(reference / "data/trouble")
    return lambda words: json.loads(cli(*words.split(), "--format=json").out)


def test_the_sound_files_give_the_reference_estimate(newest):
    assert newest(TRENDS, "ili_ok.csv").estimate == pytest.approx(6.5, abs=0.3)


@pytest.mark.parametrize(("fault", "shown"), [("typo", "49.7"), ("zero", "0"), ("halved", "2.48")])
def test_a_false_figure_is_named_and_left_out(document, fault, shown):
    found = document(f"nowcast {TRENDS} --truth ili_last_{fault}.csv")
    assert f"2014-12-20, {shown}," in " ".join(found["warnings"])
    assert found["estimates"][0]["date"] == "2014-12-20" and found["estimates"][0]["p_doubt"] > 0.5


def test_false_zeros_in_the_queries_are_named(document):
    found = document("nowcast trends_half_zero.csv --truth ili_ok.csv")
    assert "2014-12-27" in " ".join(found["warnings"])


def test_small_counts_get_an_interval_that_suits_them(newest):
    found = newest(TRENDS, "counts1_t.csv")
    assert 0 <= found.lower < found.estimate - found.estimate**0.5
    assert found.estimate + found.estimate**0.5 < found.upper < 15


def test_one_state_is_the_same_among_many_files_and_in_a_backtest(document):
    truth = "--truth ili-2017-02-04.csv --truth-column TX"
    alone, among = (
        document(f"nowcast {files} {truth}")["estimates"][0]["estimate"]
        for files in ("all-states/TX.csv", "all-states")
    )
    assert alone == pytest.approx(9.33, rel=0.05) and among == pytest.approx(alone)
    # The app shows `Engine.run`, and exports its nowcast.
    study = Study().changed(
        queries="all-states/TX.csv", truth="ili-2017-02-04.csv", truth_column="TX"
    )
    result = Engine().run(study)
    assert result.backtest.estimate[result.pending[0]] == pytest.approx(alone, rel=1e-4)


def test_downloads_of_different_spans_are_all_used(document):
    found = document("--batch mixed_spans/dl --truth mixed_spans/t.csv")
    assert len(found["queries"]) == 6 and found["metrics"]["mae"] < 0.2


@pytest.mark.parametrize("folder", ["nl", "full", "downloads"])
def test_a_copy_of_the_truth_gives_no_query(reference, folder):
    root = reference / "data/trouble/ilinet_copy"
    study = Study().changed(queries=root / folder, truth=root / "ILINet.csv")
    columns = (root / "ILINet.csv").read_text()[:600].upper()
    names = Engine().dataset(study).names
    assert names and not [name for name in names if f",{name.upper()}," in columns]


def test_a_lone_query_follows_its_epidemic(document):
    words = "--batch lone_q.csv --truth lone_t.csv --positive dengue --test-from 2026-01-01"
    guarded, unguarded = (
        max(each["estimate"] for each in document(words + option)["estimates"])
        for option in ("", " --unguarded")
    )
    assert guarded > 0.8 * unguarded > 400


def test_one_quiet_season_does_not_hide_a_high_week(newest):
    assert newest(TRENDS, "ili_quiet_season.csv").intensity == "high"


def test_an_older_download_adds_only_its_earlier_weeks(newest):
    both, new = (newest(f"redownload/{name}", "redownload/t.csv") for name in ("both", "new"))
    assert both.estimate == pytest.approx(new.estimate, rel=0.01)


def test_an_older_download_is_not_taken_for_repeated_values(document):
    found = document("nowcast redownload/both --truth redownload/t.csv")
    assert found["estimates"][0]["estimate"] == pytest.approx(4.7, abs=0.3)
    assert "repeat" not in " ".join(found["warnings"])


def test_incomplete_counts_are_not_taken_for_a_fall(newest):
    found = newest(
        "SP_trends_202508.csv", "SP_cases_202508.csv", language="english", positive="dengue"
    )
    assert found.lower < 92_268 < found.upper and found.p_rise > 0.5


@pytest.fixture
def surges(reference, monkeypatch):
    monkeypatch.chdir(reference / "data/trouble/surges")
    return lambda truth, **settings: nowcast_regions(
        Engine(), Study().changed(truth=truth, **{"horizon": 2} | settings)
    )


def only(regional):
    (found,) = regional.found.values()
    return found


@pytest.mark.parametrize(
    ("truth", "as_of", "figure"),
    [
        ("outbreak.csv", "2024-11-04", 310),
        ("sao_paulo.csv", "2023-01-16", 7076),
        ("us_2009.csv", "2009-05-11", 2.74),
        ("england_2009.csv", "2009-07-28", 143.1),
        ("puerto_rico.csv", "2024-11-18", 119),
    ],
)
def test_a_real_surge_is_believed(surges, truth, as_of, figure):
    regional = surges(truth, as_of=as_of)
    found = only(regional)
    assert not found.estimates and found.last_truth == pytest.approx(figure, rel=0.001)
    assert found.outlook[0].estimate > figure / 2 and found.outlook[0].upper > figure
    assert "rising" in bulletin_of(regional).headline


def test_searches_that_hardly_move_do_not_hide_a_surge(surges, default_model):
    settings = {"positive": "dengue", "language": "english", "as_of": "2023-01-16"}
    found = only(surges("sao_paulo.csv", queries="sao_paulo_searches.csv", **settings))
    assert found.last_truth == 7076 and found.estimates[0].lower < 7570 < found.estimates[0].upper


def test_the_spike_is_doubted_and_not_the_return_from_it(surges):
    found = only(surges("ohio_spike.csv", as_of="2024-11-11"))
    assert found.last_truth == 15 and "229" in found.hedge
    assert found.outlook[0].lower < 22 < found.outlook[0].upper < 100


def test_a_halved_count_in_a_steep_rise_is_no_fall(surges):
    regional = surges("us_halved.csv", as_of="2025-01-06")
    headline = bulletin_of(regional).headline
    assert "13,846" in headline and "are falling" not in headline
    following = only(regional).outlook[0]
    assert following.lower < 13_846 and following.upper > 38_693


def test_zeros_while_searches_surge_are_a_stop(surges, default_model):
    found = only(surges("new_york_zeros.csv", queries="searches_2025.csv.gz", as_of="2025-01-13"))
    assert found.reporting == "stopped" and found.estimates[-1].estimate > 2240 / 3


def test_zeros_and_a_frozen_value_are_stops_among_regions(surges):
    found = surges("regions_stop.csv", regions="all", as_of="2025-01-13").found
    assert {name for name in found if found[name].reporting == "stopped"} == {"East", "West"}


def test_a_skipped_week_and_its_batch_are_shared_out(surges, reference):
    found = only(surges(reference / "cases/skipped_week_then_batch.csv"))
    assert [each.estimate for each in found.estimates] == pytest.approx([567, 705], rel=0.02)
    assert [each.intensity for each in found.estimates] == ["low", "low"]


def test_weekend_zeros_are_no_fault_and_are_forecast(surges, reference):
    found = only(surges(reference / "cases/weekend_zeros.csv", horizon=8))
    assert found.result.archive.days_closed == 2
    assert not (found.hedge or found.result.warnings or len(found.result.archive.typos))
    assert all((each.estimate == 0) == (each.date.weekday() > 4) for each in found.outlook)


def test_a_switch_to_weekly_reports_is_no_fault(surges, reference):
    found = only(surges(reference / "cases/daily_then_weekly_reporting.csv", horizon=8))
    assert not (found.hedge or found.result.warnings or len(found.result.archive.typos))
    assert "The week to 2026-12-30 has 1,738." in " ".join(found.result.notes)
    assert sum(each.estimate for each in found.periods[:7]) == pytest.approx(1738, rel=0.25)


def test_old_zeros_in_a_rate_do_not_widen_its_intervals(reference):
    study = Study().changed(
        truth=reference / "data/us-recent/ili.csv",
        model="fusion",
        test_from="2016-08-01",
        test_to="2019-07-31",
    )
    assert np.round(Engine().review(study).metrics.wis, 3) <= 0.076
