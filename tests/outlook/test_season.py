import datetime as dt
import json

import numpy as np
import pytest
from scipy.signal import lfilter

from core.engine import Engine
from core.metrics.intervals import LEVELS
from core.nowcast import nowcast_regions
from core.outlook.season import Season, SeasonWindow
from tests.outlook.epidemics import LAST, epidemics, observed, written

pytestmark = pytest.mark.filterwarnings("error")


def nowcasts(folder, values, **settings):
    study = written(folder, values, **settings).changed(horizon=4)
    return list(nowcast_regions(Engine(), study).found.values())


def test_the_paths_have_the_outlooks_quantiles_for_a_total_too(tmp_path):
    parts = epidemics(170, 3)
    values = np.column_stack([parts, parts.sum(axis=1)])
    for found in nowcasts(tmp_path, values, names=["North", "South", "West", "Total"]):
        shown = np.array([list(each.quantiles.values()) for each in found.outlook])
        assert found.season.ends[:4].tolist() == [each.date for each in found.outlook]
        drawn = np.quantile(found.season.paths[:, :4], LEVELS, axis=0).T
        assert drawn == pytest.approx(shown, rel=0.03, abs=1)
        assert np.corrcoef(found.season.paths[:, 2:4].T)[0, 1] > 0.6


def test_before_a_peak_it_says_when_and_how_high(tmp_path):
    (found,) = nowcasts(tmp_path, epidemics(260, peak=0.15))
    season, usual = found.season, LAST + dt.timedelta(55)
    assert not season.is_fixed_window and season.p_peaked < 0.1
    assert sum(season.peak_week.values()) == pytest.approx(1)
    assert sum(p for day, p in season.peak_week.items() if abs((day - usual).days) < 28) > 0.6
    assert season.peak_size[0.05] < 400 < season.peak_size[0.95]


def test_long_after_a_peak_it_names_the_highest_figure(tmp_path):
    values = epidemics(260, peak=-0.25)
    season, recent = nowcasts(tmp_path, values)[0].season, values[-30:, 0]
    assert season.p_peaked > 0.95 and season.peak_size[0.5] == recent.max()
    assert season.peak_week[LAST - dt.timedelta(7 * int(recent[::-1].argmax()))] > 0.95


@pytest.mark.parametrize("kind", ["two a year", "none", "too short"])
def test_with_no_single_season_it_looks_thirteen_weeks_ahead(kind):
    values = {
        "two a year": epidemics(200) + 0.7 * epidemics(200, peak=0.6, seed=1),
        "none": np.random.default_rng(0).poisson(50, (200, 1)).astype(float),
        "too short": epidemics(40),
    }[kind]
    window = SeasonWindow.of(observed(values))
    assert window.is_fixed and window.horizon == 13
    assert not SeasonWindow.of(observed(values), start="08-01").is_fixed


def test_errors_last_as_long_as_the_series_own_departures_from_its_usual_year():
    def memory(persistence):
        noise = np.random.default_rng(0).normal(0, 0.3, (520, 8))
        departures = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], noise, axis=0)
        year = 2 + np.cos(2 * np.pi * np.arange(520) / 52.18)[:, None]
        return SeasonWindow.of(observed(100 * (year + departures) ** 4)).memory

    assert memory(np.exp(-1 / 15)) == pytest.approx(3 * 15, rel=0.25)
    assert memory(0) == 10


def test_a_worked_example_of_the_peaks_scores():
    weeks = dict(
        zip((LAST + dt.timedelta(7 * n) for n in range(4)), [0.1, 0.2, 0.3, 0.4], strict=True)
    )
    season = Season(np.zeros(0), np.zeros(0), weeks, dict.fromkeys(LEVELS, 7.0), 0, None, False)
    assert season.score(np.array([3, 10, np.nan, 2])) == pytest.approx((3, 0, 0.6))


def test_the_backtest_scores_the_peaks_of_seasons_that_have_ended(cli, tmp_path):
    values = epidemics(230)
    truth = written(tmp_path, values).truth

    def season(day):
        words = "--batch", "--truth", truth, "--horizon=1", "--test-from", day, "--test-to", day
        return json.loads(cli(*words, "--format=json").out)["outlook"]["season"]

    day = LAST - dt.timedelta(7 * 56)
    (tmp_path / "then").mkdir()
    (live,) = nowcasts(tmp_path / "then", values[:-57], last=day - dt.timedelta(7))
    rows = [(each - LAST).days // 7 - 1 for each in live.season.peak_week]
    assert season(day) == pytest.approx({"n": 1, **live.season.score(values[rows, 0])._asdict()})
    assert season(LAST - dt.timedelta(21)) is None
