"""A doubtful figure is weighed and named, and a surge is never hidden."""

from dataclasses import replace

import numpy as np
import pytest

from core.data.table import DAY, Dataset, Table
from core.engine import Engine
from core.metrics.intervals import LEVELS, MEDIAN
from core.nowcast import nowcast
from core.panel.archive import Archive
from core.study.settings import Study
from core.study.timing import TimingSettings
from tests.revised import SHARES, counts
from tests.simulated import FLU, simulate

RISING = 228


def until(data, stop):
    """With queries for one week more than the truth."""
    truth = np.append(data.truth[:stop], np.nan)
    return data.changed(ends=data.ends[: stop + 1], values=data.values[: stop + 1], truth=truth)


def found(data, folder, **settings):
    return nowcast(Engine(), data.study(folder, **settings), today=data.ends[-1].item())


def weekly(figures):
    ends = np.datetime64("2020-01-04") + 7 * DAY * np.arange(len(figures))
    return Dataset.of_arrays(ends, "weekly", (), np.empty((len(ends), 0)), np.array(figures, float))


def steady(level, *newest, seed=0):
    """Three years of Poisson counts, and then these."""
    return [*np.random.default_rng(seed).poisson(level, 156), *newest]


def alone(figures, folder, **settings):
    """The nowcast of weekly figures with no queries, and two weeks of outlook."""
    ends, file = weekly(figures).ends, folder / "truth.csv"
    rows = (f"{end},{value}\n" for end, value in zip(ends, figures, strict=True))
    file.write_text("week ending,cases\n" + "".join(rows))
    study = Study().changed(truth=file, horizon=2, **settings)
    return nowcast(Engine(), study, today=ends[-1].item())


def doubt_about(figures, **given):
    return Archive(weekly(figures), TimingSettings(), **given).doubt


@pytest.mark.parametrize("surge", [(90,), (200,), (90, 95), (200, 190, 210), (90, 160, 240, 310)])
def test_an_outbreak_in_a_quiet_series_is_not_estimated_away(tmp_path, surge):
    ours = alone(steady(20, *surge), tmp_path)
    assert ours.last_truth == surge[-1] and ours.p_doubt <= 0.5
    assert ours.outlook[0].estimate > 0.8 * surge[-1] and ours.outlook[0].upper > surge[-1]
    assert len(surge) == 1 or not ours.hedge


def test_a_tenfold_rise_with_no_other_source_is_believed_and_hedged(tmp_path):
    ours = alone(steady(300, 3000), tmp_path)
    assert "3,000" in ours.hedge and ours.outlook[0].p_doubt == ours.p_doubt > 0.05
    assert ours.outlook[0].lower < 330 and ours.outlook[0].upper > 3000


def test_a_second_high_figure_confirms_a_rise_whatever_the_queries_say(tmp_path):
    data = until(simulate(), RISING)
    data.truth[-3:-1] *= [10, 100]
    assert Engine().archive(data.study(tmp_path)).pending.tolist() == [RISING]


def test_other_regions_can_contradict_a_rise_or_confirm_it():
    truth = simulate().truth[:RISING]
    others = truth[:, None] * np.random.default_rng(1).lognormal(0, 0.1, (RISING, 5))
    truth[-1] *= 10
    table = Table(weekly(truth).ends, "weekly", tuple("abcde"), others)
    assert doubt_about(truth).is_believed
    assert not doubt_about(truth, others=lambda: table).is_believed
    others[-1] *= 10
    confirmed = doubt_about(truth, others=lambda: table)
    assert not confirmed or confirmed.is_believed


def test_a_signal_can_contradict_a_rise_or_confirm_it():
    truth = simulate().truth[:RISING]
    visits = truth[:, None] * np.random.default_rng(1).lognormal(0, 0.1, (RISING, 1))
    truth[-1] *= 10
    signal = Table(weekly(truth).ends, "weekly", ("visits",), visits)
    dataset = replace(weekly(truth), signals=(signal,))
    assert not Archive(dataset, TimingSettings()).doubt.is_believed
    visits[-1] *= 10
    assert not len(Archive(dataset, TimingSettings()).pending)


def test_the_next_figure_shows_which_of_two_was_odd():
    assert doubt_about(steady(10, 229, 15)).rows == range(156, 157)
    assert doubt_about(steady(4, 40, 7)).rows == range(156, 157)
    assert doubt_about(steady(200, 15, 229)).rows == range(156, 157)


def test_the_interval_holds_both_readings_of_a_figure_that_is_left_out(tmp_path):
    data = until(simulate(), RISING)
    right = data.truth[-2]
    data.truth[-2] *= 0.6
    doubted, _ = found(data, tmp_path).estimates
    assert 0.5 < doubted.p_doubt < 0.95
    assert doubted.lower <= doubted.reported < right < doubted.upper


def test_trust_settles_a_doubt(tmp_path):
    figures = steady(300, 0)
    last = weekly(figures).ends[-1].item()
    assert alone(figures, tmp_path).last_truth > 0
    for day in last, last - 3 * DAY.item():
        ours = alone(figures, tmp_path, trust=str(day))
        assert (ours.last_truth, ours.hedge, ours.p_doubt) == (0, "", 0)
    assert "no effect" in " ".join(alone(figures, tmp_path, trust="2031-01-01").warnings)


@pytest.mark.parametrize(
    "figures", [steady(60, *[0] * 7), steady(15, *[0] * 5), steady(700, *[700] * 4)]
)
def test_improbable_zeros_or_a_frozen_value_mean_that_reporting_has_stopped(tmp_path, figures):
    ours = alone(figures, tmp_path)
    assert ours.reporting == "stopped" and "stopped" in ours.hedge
    assert ours.estimates[-1].estimate > 0.5 * figures[0]


@pytest.mark.parametrize("seed", range(5))
def test_rare_counts_and_an_outbreak_that_fades_out_have_not_stopped(seed):
    assert not doubt_about(steady(0.7, 1, 0, 0, 0, 0, 0, seed=seed))
    assert not doubt_about(steady(1.5, 1, 1, 1, 1, seed=seed))
    assert not doubt_about(steady(1, 9, 40, 110, 70, 31, 12, 5, 2, *[0] * 12, seed=seed))


def test_a_stop_that_has_ended_is_left_out_and_what_follows_is_believed(tmp_path):
    ours = alone(steady(60, *[0] * 7, 2240), tmp_path)
    assert (ours.reporting, ours.hedge, ours.last_truth) == ("normal", "", 2240)
    assert ours.result.archive.typos.tolist() == list(range(156, 163))


def test_a_zero_and_then_a_double_are_one_late_report(tmp_path):
    ours = alone(steady(400, 0, 820), tmp_path)
    assert ours.reporting == "late" and [each.reported for each in ours.estimates] == [0, 820]
    assert sum(each.estimate for each in ours.estimates) == pytest.approx(820, rel=0.03)
    assert doubt_about(steady(400, 0, 410)).rows == range(156, 157)


@pytest.mark.parametrize("model", ["fusion", "ar"])
@pytest.mark.parametrize("age", [0, 1])
@pytest.mark.parametrize("factor", [10, 0.5, 0])
def test_a_wrong_figure_is_named_and_the_estimate_is_made_without_it(tmp_path, model, factor, age):
    data, row = until(simulate(), RISING), RISING - 1 - age
    wrong, absent = data.truth.copy(), data.truth.copy()
    wrong[row] *= factor
    absent[row] = np.nan
    ours = found(data.changed(truth=wrong), tmp_path / "wrong", model=model)
    expected = found(data.changed(truth=absent), tmp_path / "absent", model=model)
    assert f"figure for {data.ends[row]}" in ours.warnings[-1]
    assert str(data.ends[row]) in ours.hedge
    assert ours.estimates[-1].estimate == pytest.approx(expected.estimates[-1].estimate)


def test_a_surge_that_the_queries_confirm_is_believed(tmp_path):
    data = until(simulate(), 210)
    data.truth[-2] *= 3
    data.values[-2:, : len(FLU)] *= 3
    assert not Engine().archive(data.study(tmp_path)).doubt


def test_no_clean_figure_is_doubted(tmp_path):
    engine, data = Engine(), simulate(3)
    study = data.study(tmp_path)
    assert not any(engine.archive(study.changed(as_of=end.item())).doubt for end in data.ends[60:])


def test_an_incomplete_tail_is_found_from_one_report(tmp_path):
    final = counts(simulate())
    data = until(final, RISING)
    data.truth[-5:-1] = (data.truth[-5:-1] * SHARES[::-1]).round()
    ours = found(data, tmp_path)
    assert "looks incomplete" in ours.warnings[-1]
    assert ours.estimates[-2].reported == data.truth[-2]
    assert ours.estimates[-1].lower < final.truth[RISING] < ours.estimates[-1].upper
    assert ours.estimates[-1].upper < 3 * ours.estimates[-1].lower
    assert ours.estimates[-1].p_rise > 0.5


@pytest.mark.parametrize("heading", ["% positive", "positivity"])
def test_a_percentage_never_passes_100(tmp_path, heading):
    data = until(simulate(), RISING)
    data.truth[:] = np.minimum(data.truth * 99 / data.truth[-2], 99.5)
    study = data.study(tmp_path)
    assert nowcast(Engine(), study).estimates[-1].upper > 100
    study.truth.write_text(study.truth.read_text().replace("rate", heading))
    assert max(nowcast(Engine(), study).estimates[-1].quantiles.values()) == 100


@pytest.mark.parametrize(("factor", "length"), [(0, 2), (0, 7), (0.01, 3)])
def test_a_run_of_wrong_figures_is_left_out_whole(tmp_path, factor, length):
    data = until(simulate(), RISING)
    data.truth[RISING - length : RISING] *= factor
    archive = Engine().archive(data.study(tmp_path))
    assert archive.pending.tolist() == list(range(RISING - length, RISING + 1))


def test_a_series_just_long_enough_is_checked(tmp_path):
    data = until(simulate(), RISING)
    data = data.changed(ends=data.ends[-27:], values=data.values[-27:], truth=data.truth[-27:])
    data.truth[-2] *= 10
    assert Engine().archive(data.study(tmp_path)).doubt.row == 25


@pytest.mark.parametrize("newest", [(0,), (0, 0, 0, 0), (1440,)])
def test_a_few_weeks_of_figures_are_enough_to_doubt_a_gross_fault(tmp_path, newest):
    assert not doubt_about([70, 66, 81, 77, 88, 112, 144])
    assert alone([70, 66, 81, 77, 88, *newest], tmp_path).hedge


def test_a_daily_surge_keeps_its_weekdays():
    week = np.array([1.3, 1, 1, 1, 1, 0.5, 0.5])
    figures = np.random.default_rng(0).poisson(200 * np.tile(week, 30)) * 1.0
    figures[-2:] *= 5
    ends = np.datetime64("2024-01-01") + np.arange(len(figures) + 1)
    dataset = Dataset.of_arrays(ends[:-1], "daily", (), np.empty((len(figures), 0)), figures)
    (monday,) = Archive(dataset, TimingSettings()).weighed(np.zeros((1, len(LEVELS))), ends[-1:])
    assert 1.5 * figures[-1] < monday[MEDIAN] < 5 * 200 * 1.3


def test_a_count_of_zero_says_nothing_of_those_before_it(tmp_path):
    data = until(counts(simulate()), RISING)
    data.truth[-2] = 0
    assert Engine().archive(data.study(tmp_path)).pending.tolist() == [RISING - 1, RISING]


@pytest.mark.parametrize("factor", [10, 0])
def test_a_daily_figure_is_judged_by_its_day_of_the_week(tmp_path, factor):
    data = until(simulate(), RISING)
    days = np.arange(RISING + 1)
    weekend = np.where((days - RISING + 1) % 7 < 2, 0.3, 1)
    data = data.changed(ends=data.ends[0] + days, truth=data.truth * weekend)
    assert not Engine().archive(data.study(tmp_path / "clean")).doubt
    data.truth[-2] *= factor
    assert Engine().archive(data.study(tmp_path / "wrong")).doubt.row == RISING - 1


@pytest.mark.parametrize("age", [5, 52])
def test_a_typo_that_has_stayed_is_still_left_out(tmp_path, age):
    data, row = until(simulate(), RISING), RISING - age
    wrong, absent = data.truth.copy(), data.truth.copy()
    wrong[row], absent[row] = wrong[row] * 10, np.nan
    ours = found(data.changed(truth=wrong), tmp_path / "wrong")
    expected = found(data.changed(truth=absent), tmp_path / "absent").estimates[-1]
    assert str(data.ends[row]) in " ".join(ours.result.notes)
    assert ours.estimates[-1].quantiles == pytest.approx(expected.quantiles)
    assert ours.estimates[-1].thresholds == expected.thresholds


def test_an_old_spike_that_the_queries_saw_is_believed(tmp_path):
    data = until(simulate(), RISING)
    data.truth[RISING - 52] *= 10
    data.values[RISING - 52, : len(FLU)] *= 10
    assert not len(Engine().archive(data.study(tmp_path)).typos)


@pytest.mark.parametrize("row", [RISING - 1, 25])
def test_figures_after_or_before_the_queries_are_checked_too(tmp_path, row):
    data = until(simulate(), RISING)
    data.values[:40] = data.values[-3:] = np.nan
    data.truth[row] = 0
    engine, study = Engine(), data.study(tmp_path)
    archive, result = engine.archive(study), engine.latest(study)
    assert np.isnan([archive.whole_truth().values[row], archive.vintage()[0].values[row]]).all()
    assert str(data.ends[row]) in " ".join(result.warnings + result.notes)
