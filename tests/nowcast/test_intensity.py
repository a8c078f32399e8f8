import json

import numpy as np
import pytest

from core.data.table import DAY, Table
from core.engine import Engine
from core.nowcast import nowcast
from core.nowcast.intensity import onset, thresholds
from tests.simulated import arguments, simulate

SHAPE = 0.02 + 0.98 * np.exp(-0.5 * ((np.arange(52) - 24) / 4) ** 2)
PEAKS = [5, 6, 4.5, 7, 5.5, 6.5]


def found(peaks, measure=thresholds, shape=SHAPE):
    """The thresholds for the season after those with these peaks."""
    rates = np.outer([*peaks, 100], shape).reshape(-1, 1)
    ends = np.datetime64("2010-08-28") + 7 * DAY * np.arange(len(rates))
    return measure(Table(ends, "weekly", ("rate",), rates), "08-01", ends[-20])


def test_thresholds_are_percentiles_of_the_earlier_peaks():
    logs = np.log(np.outer(PEAKS, np.sort(SHAPE)[-5:]))
    expected = np.exp(logs.mean() + np.array([-0.2533, 1.2816, 1.96]) * logs.std(ddof=1))
    np.testing.assert_allclose(levels := found(PEAKS), expected, rtol=1e-4)
    names = [levels.intensity(rate) for rate in (0, *(1.01 * expected))]
    assert names == ["low", "moderate", "high", "very high"]


@pytest.mark.parametrize("odd", [0, 0.01, 1.6, 40, np.nan])
def test_a_near_zero_pandemic_or_skipped_season_changes_nothing(odd):
    assert found([*PEAKS[:4], odd, *PEAKS[4:]]) == found(PEAKS)


def test_a_record_is_high_however_much_the_seasons_differ():
    assert found([100, 900, 1000, 150, 950]).intensity(1001) == "high"


def test_two_ordinary_seasons_are_needed():
    assert found([]) is found([5]) is found([5, 0.01]) is None
    assert found([5, 6])


def test_a_nowcast_shows_thresholds_from_figures_older_than_its_queries(cli, tmp_path):
    data = simulate()
    data.truth[-1] = np.nan
    study = data.study(tmp_path)
    header, *rows = study.queries[0].read_text().splitlines()
    study.queries[0].write_text("\n".join([header, *rows[-40:]]))
    (estimate,) = json.loads(cli("nowcast", *arguments(study), "--format=json").out)["estimates"]
    whole = Table(data.ends, "weekly", ("rate",), data.truth[:, None])
    expected = thresholds(whole, "08-01", data.ends[-1])
    assert estimate["thresholds"] == pytest.approx(expected._asdict(), rel=0.05)
    assert f"high at {estimate['thresholds']['high']:.2f}" in cli("nowcast", *arguments(study)).out


def test_two_seasons_give_fifteen_peaks_each():
    wide = 0.001 + np.exp(-0.5 * ((np.arange(52) - 24) / 8) ** 2)
    logs = np.log(np.outer([5, 6], np.sort(wide)[-15:]))
    moderate = np.exp(logs.mean() - 0.2533 * logs.std(ddof=1))
    assert found([5, 6], shape=wide).moderate == pytest.approx(moderate, rel=1e-4)


def test_a_season_begins_above_the_highest_figures_that_came_before_earlier_epidemics():
    # An epidemic's weeks are those that each add over 2.8% of the season's sum.
    before = SHAPE[: np.argmax(0.028 * SHAPE.sum() < SHAPE)]
    quiet = np.outer(PEAKS, before[-5:])
    limit = found(PEAKS, onset)
    assert limit == pytest.approx(quiet.mean() + 1.645 * quiet.std(ddof=1), rel=1e-3)
    assert found(PEAKS).intensity(1.5 * limit) == "low" and found([5], onset) is None


def test_a_low_week_can_be_in_season(tmp_path):
    data = simulate()
    data = data.changed(ends=data.ends[:296], values=data.values[:296], truth=data.truth[:296])
    data.truth[268:] = np.nan
    estimates = nowcast(Engine(), data.study(tmp_path)).estimates
    assert {each.in_season for each in estimates if each.intensity == "low"} == {True, False}
    assert all(each.in_season for each in estimates if each.intensity != "low")
