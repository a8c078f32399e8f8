"""`--signal` from its file to every horizon, with nothing from a later report."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from core import Engine, Study
from core.data.table import DAY
from core.nowcast import nowcast
from core.review import review
from tests.simulated import arguments, simulate

DATA = simulate(years=3.4)
ENDS = DATA.ends
TRUTH = DATA.truth * np.random.default_rng(1).lognormal(0, 0.1, len(ENDS))
VISITS = TRUTH / 50 * np.random.default_rng(2).lognormal(0, 0.03, len(ENDS))


def series(values, name, ends=ENDS):
    return pd.Series(values, pd.Index(ends[: len(values)], name="week ending"), name=name)


def study_with(signal, **settings):
    return Study(truth=series(TRUTH[:-1], "rate"), signal=signal, **settings)


def reported(path, late, changed_from=None):
    """A report two days after each week, `late` weeks behind. Later ones may revise everything."""
    path.parent.mkdir()
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["week ending", "as_of", "visits"])
        for week in range(150, len(ENDS)):
            values = VISITS[: week + 1 - late]
            if changed_from and week >= changed_from:
                values = values * np.random.default_rng(week).uniform(1, 9, len(values))
            rows = zip(ENDS, values, strict=False)
            writer.writerows([end, ENDS[week] + 2 * DAY, value] for end, value in rows)
    return path


def test_a_signal_that_is_ahead_of_the_figures_gives_this_weeks_estimate():
    found = nowcast(Engine(), study_with(series(VISITS, "visits")))
    (estimate,) = found.estimates
    assert estimate.date == ENDS[-1].item() and estimate.lower < TRUTH[-1] < estimate.upper
    assert found.parts.total == pytest.approx(estimate.estimate)
    baselines = found.result.baselines
    assert found.result.metrics.mae < 0.5 * baselines["without_visits"].metrics.mae


def test_it_bypasses_the_concept_and_can_be_dropped_by_name(tmp_path):
    study = DATA.changed(truth=np.append(TRUTH[:-1], np.nan)).study(tmp_path)
    given = study.changed(signal=series(VISITS, "pizza sales"))
    alone, both, dropped = (
        nowcast(Engine(), each) for each in (study, given, given.changed(exclude="pizza sales"))
    )
    assert both.result.metrics.mae < 0.6 * alone.result.metrics.mae
    assert dropped.estimates[-1].quantiles == alone.estimates[-1].quantiles
    assert dropped.warnings == alone.warnings
    assert {"without_queries", "without_pizza sales"} <= both.result.baselines.keys()


def test_a_daily_signal_is_the_same_as_its_weeks():
    days = np.arange(ENDS[0] - 6 * DAY, ENDS[-1] + 3 * DAY)
    daily = pd.Series(np.repeat(np.append(VISITS, 9), 7)[: len(days)], days, name="visits")
    ours, theirs = (
        nowcast(Engine(), study_with(each)).estimates for each in (daily, series(VISITS, "visits"))
    )
    assert [each.estimate for each in ours] == pytest.approx([theirs[0].estimate])


def test_a_signal_that_plays_no_part_is_named(tmp_path):
    study = DATA.changed(truth=np.append(TRUTH[:-1], np.nan)).study(tmp_path)
    ended = nowcast(Engine(), study.changed(signal=series(VISITS[:-30], "visits")))
    assert any("made without 'visits'" in each for each in ended.warnings)
    other = Engine().review(study.changed(signal=series(VISITS, "visits"), model="ridge"))
    assert any("ridge reads no signals" in each for each in other.warnings)


@pytest.mark.parametrize("late", [0, 2])
@pytest.mark.parametrize("refit", ["step", "month"])
def test_a_signals_later_reports_move_nothing(tmp_path, late, refit):
    settings = {"test_from": ENDS[156].item(), "test_to": ENDS[163].item(), "refit": refit}
    studies = [
        study_with(reported(tmp_path / f"{changed}" / "visits.csv", late, changed), **settings)
        for changed in (None, 161)
    ]
    before, after = (Engine().review(each).backtest.quantiles for each in studies)
    np.testing.assert_array_equal(after[:161], before[:161])
    assert late or (after[162] != before[162]).any()

    before, after = (review(Engine(), each.changed(horizon=2)).of().table for each in studies)
    settled = np.count_nonzero(before.origin < ENDS[160])
    np.testing.assert_array_equal(after.quantiles[:settled], before.quantiles[:settled])

    day = (ENDS[160] + 3 * DAY).item()
    before, after = (nowcast(Engine(), s.changed(as_of=day, horizon=2)).table for s in studies)
    np.testing.assert_array_equal(after.quantiles, before.quantiles)


def test_the_backtest_gives_the_error_without_each_signal_at_every_horizon(cli):
    study = study_with(series(VISITS, "visits"), horizon=2, test_from=ENDS[-9].item())
    document = json.loads(cli("--batch", *arguments(study), "--format=json").out)
    assert document["baselines"]["without_visits"]["mae"] > document["metrics"]["mae"]
    assert all("without_visits" in each["baselines"] for each in document["outlook"]["horizons"])


@pytest.mark.parametrize("queries", [(), "us-recent/queries.csv.gz"])
def test_visits_help_in_texas_with_searches_or_without(reference, queries, request):
    folder = reference / "data/trouble/signals"
    if queries:
        request.getfixturevalue("default_model")
    study = Study(
        queries=queries and reference / "data" / queries,
        truth=folder / "texas_admissions.csv",
        signal=folder / "texas_visits.csv",
        test_from="2024-11-30",
        test_to="2025-04-26",
    )
    assert Engine().review(study).metrics.mae <= 224
