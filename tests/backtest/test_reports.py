"""Backtests replay the reports, and `fusion` learns how figures fill in."""

import numpy as np
import pytest

from core.data.table import DAY
from core.engine import Engine
from core.nowcast import nowcast
from core.support.errors import InputError
from tests.revised import SHARES, counts, reports_of, with_reports
from tests.simulated import simulate

FIRST = 120


@pytest.fixture
def data():
    return counts(simulate(years=3.42))


@pytest.fixture
def study(data, tmp_path):
    return with_reports(data, reports_of(data, FIRST), tmp_path)


def test_the_usual_shortfall_of_each_age_is_learned(data, study):
    revisions = Engine().archive(study).on(len(data.ends) - 1).revisions
    assert np.exp(revisions.bias) == pytest.approx([*SHARES, 1, 1, 1], abs=0.03)


def test_a_one_off_correction_does_not_pass_for_the_usual_revision(data, tmp_path):
    reports = reports_of(data, FIRST)
    clean = Engine().archive(with_reports(data, reports, tmp_path / "clean"))
    for day in list(reports)[-8:-6]:
        reports[day][-4:] *= 30
    corrected = Engine().archive(with_reports(data, reports, tmp_path / "corrected"))
    spreads = [each.on(len(data.ends) - 1).revisions.spread[0] for each in (clean, corrected)]
    assert spreads[0] < spreads[1] < 1.5 * spreads[0]


def test_incomplete_periods_are_estimated_with_their_reported_figure_beside_them(data, study):
    found = nowcast(Engine(), study.changed(as_of=(data.ends[-1] + DAY).item()))
    assert [each.row for each in found.estimates] == list(range(len(data.ends)))[-3:]
    assert not found.warnings
    for each in found.estimates:
        assert each.reported < 0.92 * data.truth[each.row]
        assert each.estimate == pytest.approx(data.truth[each.row], rel=0.1)
        assert each.lower < data.truth[each.row] < each.upper


def test_a_replay_is_scored_against_the_newest_report_and_is_not_called_optimistic(data, study):
    result = Engine().review(study.changed(model="fusion"))
    assert result.scored.tolist() == list(range(FIRST, len(data.ends) - 3))
    assert result.metrics.mae < result.baselines["naive"].metrics.mae / 3
    assert not any("optimistic" in note for note in result.notes)


def test_filling_in_is_nearly_as_good_as_having_the_final_figures(data, study, tmp_path):
    span = {"test_from": data.ends[FIRST + 4].item(), "test_to": data.ends[-4].item()}
    replayed, final = (
        Engine().review(each.changed(model="fusion", **span)).metrics.mape
        for each in (study, data.study(tmp_path / "final"))
    )
    assert replayed < 1.15 * final


def test_a_single_report_says_that_its_backtest_is_optimistic(simulated_study):
    assert any("optimistic" in note for note in Engine().review(simulated_study).notes)


@pytest.mark.parametrize("refit", ["season", "step"])
@pytest.mark.parametrize("model", ["fusion", "ar", "ridge"])
def test_later_reports_move_no_estimate_interval_or_baseline(data, tmp_path, model, refit):
    now, reports = FIRST + 14, reports_of(data, FIRST)
    rng = np.random.default_rng(1)
    other = {
        day: figures
        if day <= data.ends[now] + 2 * DAY
        else figures + rng.integers(0, 99, len(figures))
        for day, figures in reports.items()
    }
    span = {"test_from": data.ends[now - 3].item(), "test_to": data.ends[now + 2].item()}
    ours, theirs = (
        Engine().review(with_reports(data, each, tmp_path / name, model=model, refit=refit, **span))
        for name, each in {"ours": reports, "theirs": other}.items()
    )
    settled = slice(now - 3, now + 1)
    assert np.isfinite(ours.backtest.quantiles[settled]).all()
    np.testing.assert_allclose(theirs.backtest.quantiles[settled], ours.backtest.quantiles[settled])
    for name, baseline in ours.baselines.items():
        np.testing.assert_allclose(
            theirs.baselines[name].estimate[settled], baseline.estimate[settled]
        )
    assert theirs.baselines["naive"].estimate[now + 2] != ours.baselines["naive"].estimate[now + 2]


@pytest.mark.parametrize("now", [FIRST, FIRST + 1, FIRST + 20])
def test_as_of_gives_what_the_files_of_that_day_gave(data, study, tmp_path, now):
    day, stop = data.ends[now] + 2 * DAY, now + 1
    then = data.changed(ends=data.ends[:stop], values=data.values[:stop], truth=data.truth[:stop])
    old = nowcast(Engine(), with_reports(then, reports_of(then, FIRST), tmp_path / "old"))
    rerun = nowcast(Engine(), study.changed(as_of=day.item()))
    assert not rerun.stale
    for ours, theirs in zip(rerun.estimates, old.estimates, strict=True):
        assert ours.quantiles == pytest.approx(theirs.quantiles)
    assert rerun.estimates[-1].estimate == pytest.approx(data.truth[now], rel=0.3)


def test_as_of_on_a_single_report_hides_the_figure_that_was_not_yet_due(tmp_path):
    data = simulate()
    found = nowcast(Engine(), data.study(tmp_path, as_of=(data.ends[200] + 2 * DAY).item()))
    assert [(each.row, each.reported) for each in found.estimates] == [(200, None)]
    with pytest.raises(InputError, match="By --as-of 1999-01-01"):
        nowcast(Engine(), data.study(tmp_path, as_of="1999-01-01"))


@pytest.mark.parametrize("model", ["ridge", "fusion"])
def test_the_scale_of_each_download_of_the_queries_has_no_say(tmp_path, model):
    data, estimates = simulate(years=3), []
    for scales in ([1] * 6, [1, 3, 0.2, 1, 7, 2]):
        study = data.study(tmp_path / str(len(estimates)), model=model, refit="season")
        lines = ["as_of,week ending," + ",".join(data.names)]
        for stop, scale in enumerate(scales, len(data.ends) - 5):
            for end, row in zip(data.ends[:stop], data.values * scale, strict=False):
                lines.append(",".join(map(str, [data.ends[stop - 1] + DAY, end, *row])))
        study.queries[0].write_text("\n".join(lines))
        span = {"test_from": data.ends[-6].item(), "season_start": "01-01"}
        estimates.append(Engine().review(study.changed(**span)).backtest.estimate[-6:])
    assert estimates[1] == pytest.approx(estimates[0], rel=1e-3)


def test_a_nowcast_needs_no_queries(data, study):
    found = nowcast(Engine(), study.changed(queries=(), embeddings="not-needed.txt"))
    assert found.estimates[-1].estimate == pytest.approx(data.truth[-1], rel=0.3)
    with pytest.raises(InputError, match="query files"):
        Engine().run(study.changed(queries=()))


@pytest.mark.parametrize("model", ["ridge", "fusion"])
def test_nothing_is_learned_from_skipped_periods(tmp_path, model):
    data = simulate()
    truth = data.truth.copy()
    truth[60:100] *= 9
    settings = {
        "model": model,
        "skip": f"{data.ends[60]}:{data.ends[99]}",
        "test_from": "2015-08-01",
    }
    ours, theirs = (
        Engine().review(each.study(tmp_path / name, season_start="08-01", **settings))
        for name, each in {"ours": data, "theirs": data.changed(truth=truth)}.items()
    )
    np.testing.assert_allclose(theirs.backtest.quantiles, ours.backtest.quantiles)
    np.testing.assert_allclose(*(each.baselines["seasonal"].estimate for each in (ours, theirs)))
    np.testing.assert_equal(*(each.archive.whole_truth().values for each in (ours, theirs)))


def test_skipped_periods_are_still_estimated(simulated_study):
    study = simulated_study.changed(skip="2014-12-01:2015-03-01", model="fusion")
    result = Engine().review(study.changed(test_from="2014-11-01", test_to="2015-04-01"))
    assert result.metrics.n == len(result.scored) == 22
    assert result.metrics.mape < 10


@pytest.mark.parametrize("queries", [True, False])
def test_the_first_report_stands_in_on_a_day_before_it(data, study, queries):
    day = (data.ends[FIRST - 10] + DAY).item()
    found = nowcast(Engine(), study.changed(as_of=day, queries=study.queries * queries))
    assert found.last_date == data.ends[FIRST - 11].item()


@pytest.mark.parametrize("late_history", [0, 50])
def test_early_reports_with_little_history_do_not_stop_a_nowcast(data, tmp_path, late_history):
    data = data.changed(ends=data.ends[:63], values=data.values[:63], truth=data.truth[:63])
    reports = {data.ends[stop - 1] + 4 * DAY: data.truth[:stop].copy() for stop in range(2, 63)}
    for figures in list(reports.values())[:-1]:
        figures[:late_history] = np.nan
    study = with_reports(data, reports, tmp_path)
    study.truth.write_text(study.truth.read_text().replace("nan", ""))
    assert nowcast(Engine(), study).estimates[-1].row == 62


@pytest.mark.parametrize(("factor", "length"), [(30, 1), (0, 6)])
def test_a_leap_or_a_stop_is_no_ordinary_incomplete_report(data, tmp_path, factor, length):
    reports = reports_of(data, FIRST)
    reports[max(reports)][-length:] *= factor
    found = nowcast(Engine(), with_reports(data, reports, tmp_path))
    assert found.hedge and len(found.estimates) == max(length, 3)
    assert found.estimates[-1].lower < data.truth[-1] < found.estimates[-1].upper
