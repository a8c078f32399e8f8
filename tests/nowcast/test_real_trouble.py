"""Real files on which a nowcast once gave a confident wrong answer."""

import pytest

from core.engine import Engine
from core.nowcast import nowcast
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


def test_one_quiet_season_does_not_hide_a_high_week(newest):
    assert newest(TRENDS, "ili_quiet_season.csv").intensity == "high"


def test_an_older_download_adds_only_its_earlier_weeks(newest):
    both, new = (newest(f"redownload/{name}", "redownload/t.csv") for name in ("both", "new"))
    assert both.estimate == pytest.approx(new.estimate, rel=0.01)


def test_incomplete_counts_are_not_taken_for_a_fall(newest):
    found = newest(
        "SP_trends_202508.csv", "SP_cases_202508.csv", language="english", positive="dengue"
    )
    assert found.lower < 92_268 < found.upper and found.p_rise > 0.5
