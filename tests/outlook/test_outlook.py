import datetime as dt
import json

import numpy as np
import pytest

from core.engine import Engine
from core.metrics.intervals import LEVELS
from core.nowcast import nowcast, nowcast_regions
from core.review import review
from core.support.errors import InputError
from tests.nowcast.test_nowcast import waiting
from tests.outlook.epidemics import LAST, epidemics, written
from tests.simulated import arguments

pytestmark = pytest.mark.filterwarnings("error")


def outlooks(study, **settings):
    found = nowcast_regions(Engine(), study.changed(**{"horizon": 4} | settings)).found
    return list(found.values())


def quantiles(found):
    return np.array([list(each.quantiles.values()) for each in found.outlook])


def test_the_outlook_follows_the_nowcast_in_the_json_with_the_same_keys(cli, tmp_path):
    data = waiting(2, years=2)
    words = arguments(data.study(tmp_path))
    plain, ahead = (
        json.loads(cli("nowcast", *words, "--format=json", *more).out)
        for more in ([], ["--horizon=3"])
    )
    assert ahead["estimates"][:2] == plain["estimates"]
    assert [each["horizon"] for each in ahead["estimates"]] == [0, 0, 1, 2, 3]
    assert ahead["estimates"][-1]["date"] == str(data.ends[-1] + 21)
    for before, each in zip(ahead["estimates"][1:], ahead["estimates"][2:], strict=False):
        assert each.keys() == before.keys() and each["reported"] is None
        assert each["change"] == pytest.approx(each["estimate"] - before["estimate"])
        assert (each["p_rise"] > 0.5) == (each["change"] > 0)
        assert list(map(float, each["quantiles"])) == LEVELS.tolist()
        assert (np.diff(list(each["quantiles"].values())) >= 0).all()


def test_fresh_searches_carry_into_it(tmp_path):
    data = waiting(1, years=2.4)
    risen = data.changed(values=data.values * np.append(np.ones(len(data.ends) - 1), 1.4)[:, None])
    low, high = (
        nowcast(Engine(), each.study(tmp_path / name, horizon=1)).outlook[0].estimate
        for name, each in [("a", data), ("b", risen)]
    )
    assert high > 1.1 * low


def test_as_of_hides_the_future_of_the_truth_and_of_the_related_series(tmp_path):
    own, related, found = epidemics(60), epidemics(110, seed=1), []
    for name, factor in [("same", 1), ("other", 9)]:
        own[-11:] *= factor
        related[-11:] *= factor
        panel = written(tmp_path, related, file=f"related-{name}.csv").truth
        study = written(tmp_path, own, file=f"{name}.csv").changed(learn_from=panel)
        found += outlooks(study, as_of=LAST - dt.timedelta(67))
    assert (quantiles(found[0]) == quantiles(found[1])).all()
    assert found[0].outlook[0].date == LAST - dt.timedelta(70)


def test_skipped_periods_teach_it_nothing(tmp_path):
    values, skip = epidemics(130), f"{LAST - dt.timedelta(7 * 90)}:{LAST - dt.timedelta(7 * 81)}"
    (first,) = outlooks(written(tmp_path, values), skip=skip)
    values[-91:-81] *= 20
    (second,) = outlooks(written(tmp_path, values), skip=skip)
    assert (quantiles(first) == quantiles(second)).all()


@pytest.mark.parametrize("frequency", ["weekly", "monthly"])
def test_seasons_from_the_other_hemisphere_help_a_short_series(tmp_path, frequency):
    count = 8 * (52 if frequency == "weekly" else 12)
    related = epidemics(count, 2, frequency, peak=0.2, seed=1)
    last = LAST if frequency == "weekly" else dt.date(2023, 12, 31)
    panel = written(tmp_path, related, frequency, last, file="related.csv").truth
    study = written(tmp_path, epidemics(85, 2, peak=0.75)).changed(horizon=4)
    study = study.changed(
        test_from=LAST - dt.timedelta(7 * 24), test_to=LAST - dt.timedelta(7 * 12)
    )
    alone, helped = (review(Engine(), study.changed(learn_from=each)) for each in (None, panel))
    assert helped.metrics().wis < alone.metrics().wis < alone.metrics("naive").wis
    assert helped.warnings == ()


def test_daily_figures_keep_their_weekends(tmp_path):
    values = epidemics(140, frequency="daily", size=4000)
    values[::-7] *= 0.3
    (found,) = outlooks(written(tmp_path, values, "daily"), horizon=8)
    friday, saturday, sunday = quantiles(found)[5:, 11]
    assert saturday / (friday + sunday) * 2 == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("kind", ["monthly", "sparse", "standardised", "gaps", "constant"])
def test_any_series_gets_ordered_quantiles_of_its_own_size(tmp_path, kind):
    frequency = "monthly" if kind == "monthly" else "weekly"
    values = epidemics(60, 2, frequency, size=1 if kind == "sparse" else 400)
    if kind == "standardised":
        values = (values - values.mean()) / values.std()
    if kind == "gaps":
        values[20:35] = values[-3] = np.nan
    if kind == "constant":
        values[:, 1] = 7
    last = dt.date(2023, 12, 31) if kind == "monthly" else LAST
    for found in outlooks(written(tmp_path, values, frequency, last)):
        table = quantiles(found)
        assert (table % 1).any() == (kind == "standardised")
        assert table.shape == (4, 23) and (np.diff(table) >= 0).all()
        assert table.min() >= min(np.nanmin(values), 0) and table[:, 11].max() < 3 * np.nanmax(
            values
        )


def test_a_region_that_is_behind_reaches_the_same_dates_unless_it_stopped_long_ago(tmp_path):
    values = epidemics(60, 3)
    values[-2:, 1] = values[-20:, 2] = np.nan
    first, late, stopped = outlooks(written(tmp_path, values), horizon=2)
    assert [each.date for each in late.periods[2:]] == [each.date for each in first.outlook]
    assert [each.horizon for each in late.periods] == [0, 0, 1, 2]
    assert not stopped.outlook and "No outlook" in stopped.warnings[-1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"horizon": 53}, "at most 52 weeks"), ({"learn_from": "nowhere.csv"}, "--learn-from")],
)
def test_what_cannot_be_done_is_explained(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        outlooks(written(tmp_path, epidemics(40)), **settings)


def test_the_backtest_repeats_what_the_nowcast_gave_on_the_day(cli, tmp_path):
    values, day = epidemics(80, 2), LAST - dt.timedelta(7 * 6)
    study = written(tmp_path, values).changed(horizon=2, test_from=day)
    found = review(Engine(), study)
    (live, _) = outlooks(study, horizon=2, as_of=day + dt.timedelta(2))
    assert found.of().table.quantiles[0] == pytest.approx(quantiles(live)[0])
    assert (found.truth[0], found.of("naive").table.estimate[0]) == (values[-7, 0], values[-8, 0])

    words = ["--batch", "--truth", study.truth, "--regions=all", "--horizon=2", "--test-from", day]
    document = json.loads(cli(*words, "--format=json", "--out", tmp_path / "out").out)["outlook"]
    assert [each["metrics"]["n"] for each in document["horizons"]] == [14, 12]
    assert document["metrics"]["wis"] == found.metrics().wis
    assert (tmp_path / "out/outlook.csv").read_text() == cli(*words, "--format=csv").out
    assert "the better baseline" in " ".join(cli(*words).out.split())
