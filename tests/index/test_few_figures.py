"""From no figures to many, through the engine."""

import numpy as np
import pandas as pd
import pytest

from core.engine import Engine
from core.nowcast.estimates import nowcast, nowcast_regions
from core.study.settings import Study
from core.support.errors import InputError
from tests.simulated import FLU, NAMES, simulate

DATA = simulate(years=4)
PEAK = 156 + DATA.truth[156:].argmax()


@pytest.fixture
def study(tmp_path):
    return DATA.study(tmp_path).changed(truth=None)


def figures(count, stop=PEAK):
    rows = slice(stop - count, stop)
    return pd.Series(DATA.truth[rows], pd.Index(DATA.ends[rows], name="week ending"), name="rate")


def day_after(row):
    return DATA.ends[row] + np.timedelta64(2, "D")


def test_with_no_truth_a_run_is_an_unchecked_index(study):
    engine = Engine()
    result = engine.run(study.changed(test_from="2012-08-01"))
    rows = np.flatnonzero(np.isfinite(result.backtest.estimate))
    assert rows.tolist() == list(range(104, 208))
    assert np.corrcoef(result.backtest.estimate[rows], DATA.truth[rows])[0, 1] > 0.95
    assert result.unit == "index" and not (result.is_checked or result.borrowed)
    assert "Nothing has checked" in result.unchecked and "agree well" in result.unchecked
    assert {share.query for share in engine.shares(result, PEAK)} <= set(FLU)


def test_each_period_is_what_a_nowcast_gave_on_its_day(study):
    engine = Engine()
    whole = engine.run(study).backtest.estimate
    for row in 60, PEAK:
        found = nowcast(engine, study.changed(as_of=str(day_after(row))))
        assert found.estimates[-1].estimate == pytest.approx(whole[row])
        assert found.last_date is None and found.estimates[-1].unusual in (True, False)


def test_the_concept_steers_the_index(study):
    engine = Engine()
    result = engine.run(study.changed(exclude=["flu"], include=["pizza"]))
    kept = {NAMES[column] for column in result.seasons[-1].selection.columns}
    assert kept == {*FLU, "pizza"} - {"flu"}
    with pytest.raises(InputError, match="No query is on topic"):
        engine.run(study.changed(exclude=FLU))


def test_what_cannot_be_done_is_said(study):
    with pytest.raises(InputError, match="cover 20 weeks, and it needs half a year"):
        Engine().run(study.changed(as_of=str(day_after(19))))
    with pytest.raises(InputError, match="needs official figures"):
        Engine().experiment(study)
    found = nowcast(Engine(), study.changed(truth=figures(5), horizon=2))
    assert found.result.unit == "index" and not found.outlook
    assert all(words in " ".join(found.warnings) for words in ("there are 5", "--horizon"))


def test_from_eight_figures_on_there_is_no_jump(study):
    engine, today = Engine(), study.changed(as_of=str(day_after(PEAK + 3)))
    counts = 8, 9, 23, 24, 25, 26, 27, 28
    newest = [nowcast(engine, today.changed(truth=figures(n))).estimates[-1] for n in counts]
    assert all(each.lower < DATA.truth[PEAK + 3] < each.upper for each in newest)
    assert np.abs(np.diff(np.log([each.estimate for each in newest]))).max() < 0.05
    assert newest[0].upper - newest[0].lower > 1.2 * (newest[-1].upper - newest[-1].lower)
    assert nowcast(engine, today.changed(truth=figures(52))).result.index is None


def test_a_short_history_has_a_backtest_an_outlook_and_parts(study):
    short = study.changed(truth=figures(12), as_of=str(day_after(PEAK + 1)), horizon=2)
    found = nowcast(engine := Engine(), short)
    assert len(found.outlook) == 2 and "is the search index" in found.result.notes[-1]
    assert found.parts.total == pytest.approx(found.estimates[-1].estimate)
    assert engine.run(short).metrics.mape < 20


@pytest.mark.parametrize("is_count", [False, True])
def test_a_region_with_no_figures_borrows(study, is_count):
    regions, dates = ["Ohio", "Utah", "Iowa"], pd.Index(DATA.ends, name="week ending")
    noises = np.random.default_rng(0).lognormal(0, 0.1, (3, *DATA.values.shape))
    frames = [pd.DataFrame(DATA.values * noise, dates, NAMES) for noise in noises]
    queries = pd.concat(frames, keys=regions, names=["region"]).reset_index()
    people = pd.Series([1e5, 4e5, 2e5], pd.Index(regions, name="region"), name="population")
    truth = pd.DataFrame(np.outer(DATA.truth, people / 100 if is_count else [1, 1.1, 1]), dates)
    truth = truth.set_axis(regions, axis=1).round(0 if is_count else 3)
    study = study.changed(
        queries=queries,
        truth=truth[regions[:2]],
        regions="all",
        population=people.reset_index() if is_count else None,
        as_of=str(day_after(PEAK)),
        horizon=1,
    )
    found = nowcast_regions(Engine(), study).found
    assert [found[name].result.borrowed for name in regions] == [False, False, True]
    assert found["Iowa"].estimates[-1].estimate == pytest.approx(truth["Iowa"].iloc[PEAK], rel=0.2)
    assert "borrowed from 2 other regions" in found["Iowa"].result.unchecked
    assert len(found["Ohio"].outlook) == 1


@pytest.mark.hub
@pytest.mark.parametrize("floor", [0, 3])
def test_a_rare_diseases_outbreak_shows_above_the_signs_that_it_shares(default_model, floor):
    rng, outbreak = np.random.default_rng(0), 90 * np.exp(-0.5 * ((np.arange(208) - 200) / 4) ** 2)
    own = ["measles", "measles symptoms", "measles treatment", "measles contagious"]
    signs = ["rash", "cough", "high fever", "runny nose", "red eyes"]
    values = np.hstack([rng.poisson(floor + outbreak[:, None], (208, 4)), DATA.values[:, :5]])
    queries = pd.DataFrame(values, pd.Index(DATA.ends, name="week ending"), own + signs)
    index = Engine().run(Study(queries=queries, positive="measles")).index
    assert index.level[200] > 5 * np.nanmax(index.level[52:185])
    assert index.unusual[195:205].all() and index.unusual[:185].sum() <= 3
