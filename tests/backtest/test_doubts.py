"""A newest figure that cannot be right is named and left out, and a real surge is believed."""

import numpy as np
import pytest

from core.engine import Engine
from core.nowcast import nowcast
from tests.revised import SHARES, counts
from tests.simulated import FLU, simulate

RISING = 228


def until(data, stop):
    """With queries for one week more than the truth."""
    truth = np.append(data.truth[:stop], np.nan)
    return data.changed(ends=data.ends[: stop + 1], values=data.values[: stop + 1], truth=truth)


def found(data, folder, **settings):
    return nowcast(Engine(), data.study(folder, **settings), today=data.ends[-1].item())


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
    assert ours.estimates[-1].quantiles == pytest.approx(expected.estimates[-1].quantiles)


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


def test_a_percentage_never_passes_100(tmp_path):
    data = until(simulate(), RISING)
    data.truth[:] = np.minimum(data.truth * 99 / data.truth[-2], 99.5)
    study = data.study(tmp_path)
    assert nowcast(Engine(), study).estimates[-1].upper > 100
    study.truth.write_text(study.truth.read_text().replace("rate", "% positive"))
    assert max(nowcast(Engine(), study).estimates[-1].quantiles.values()) == 100


@pytest.mark.parametrize(("factor", "length"), [(0, 2), (0, 7), (0.01, 3), (10, 2)])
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
    data.truth[row] *= 10
    engine, study = Engine(), data.study(tmp_path)
    archive, result = engine.archive(study), engine.latest(study)
    assert np.isnan([archive.whole_truth().values[row], archive.course()[0].values[row]]).all()
    assert str(data.ends[row]) in " ".join(result.warnings + result.notes)
