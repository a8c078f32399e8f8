"""The index and its scales, on simulated arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import trim_mean

from core.concepts.knowledge import UsualSeason
from core.index import scale, search_index
from core.index.search_index import Searches, SearchIndex
from core.metrics.intervals import LOWER, MEDIAN, UPPER
from tests.simulated import FLU, simulate

DATA, WINTER = simulate(), UsualSeason(4, 10)
QUERIES, LATER, SUMMER = DATA.values[:, : len(FLU)], slice(104, None), 260
PEAK = 260 + DATA.truth[260:].argmax()


def index_of(values, season=WINTER, ends=DATA.ends, per_year=52.18, background=None):
    background = np.zeros((len(values), 0)) if background is None else background
    prior, is_sign = np.ones(values.shape[1]), np.zeros(values.shape[1], dtype=bool)
    return SearchIndex.of(
        Searches(ends[: len(values)], per_year, values, prior, is_sign, background, season)
    )


def r(first, second):
    return np.corrcoef(first[LATER], second[LATER])[0, 1]


CLEAN = index_of(QUERIES)


def test_it_follows_the_rate_and_a_usual_peak_is_100():
    seasons = zip(CLEAN.level[LATER].reshape(4, 52), DATA.truth[LATER].reshape(4, 52), strict=True)
    assert min(np.corrcoef(*each)[0, 1] for each in seasons) > 0.95 and CLEAN.agreement > 0.9
    assert np.median(CLEAN.level[LATER].reshape(4, 52).max(axis=1)) == pytest.approx(100, rel=0.3)


@pytest.mark.parametrize(("frequency", "per_year"), [("daily", 365.25), ("monthly", 12)])
def test_other_periods(frequency, per_year):
    data = simulate(frequency=frequency)
    level = index_of(data.values[:, : len(FLU)], ends=data.ends, per_year=per_year).level
    later = slice(round(2 * per_year), None)
    assert np.corrcoef(level[later], data.truth[later])[0, 1] > 0.9


def test_the_hemisphere_is_found_from_the_queries():
    south = index_of(QUERIES, ends=DATA.ends + np.timedelta64(182, "D"))
    assert south.level[LATER] == pytest.approx(CLEAN.level[LATER], rel=0.1, abs=2)


def test_a_winter_with_no_epidemic_stays_flat_and_a_summer_with_one_rises():
    values = QUERIES.copy()
    values[SUMMER:] /= DATA.truth[SUMMER:, None]
    values[SUMMER : SUMMER + 9] *= np.array([1.5, 2, 3, 5, 6, 5, 3, 2, 1.5])[:, None]
    index = index_of(values)
    assert index.level[SUMMER + 4] > 40 and index.unusual[SUMMER + 4]
    assert index.level[SUMMER + 11 :].max() < 15 and not index.unusual[SUMMER + 11 :].any()


@pytest.mark.parametrize("floor", [0, 5])
def test_an_outbreak_of_a_disease_with_no_season_and_no_past(floor):
    outbreak = 200 * np.exp(-0.5 * ((np.arange(312) - 280) / 5) ** 2)
    values = np.random.default_rng(0).poisson(floor + outbreak[:, None], (312, 5)).astype(float)
    index = index_of(values, season=None)
    assert r(index.level, outbreak) > 0.95
    assert index.unusual[272:288].all() and index.unusual[:260].sum() <= 2


@pytest.mark.parametrize(("width", "weeks"), [(1, 1), (2, 1), (8, 1), (8, 6)])
def test_one_querys_spike_is_resisted(width, weeks):
    values = QUERIES[:, :width].copy()
    values[SUMMER : SUMMER + weeks, 0] *= 50
    index = index_of(values)
    assert index.level[SUMMER : SUMMER + 8].max() < 15
    assert not index.unusual[SUMMER : SUMMER + 8].any()


def test_blank_stretches_are_bridged():
    values = QUERIES.copy()
    values[PEAK - 5 : PEAK + 5, :4] = values[PEAK + 1] = np.nan
    assert index_of(values).level[PEAK : PEAK + 2] == pytest.approx(CLEAN.level[PEAK], rel=0.15)


def test_shared_traffic_is_divided_out():
    rng = np.random.default_rng(0)
    traffic = rng.lognormal(0, 0.4, (312, 1))
    background = traffic * rng.lognormal(3, 0.1, (312, 40))
    assert r(index_of(QUERIES * traffic, background=background).level, CLEAN.level) > 0.99
    assert r(index_of(QUERIES, background=np.tile(QUERIES, 5)).level, CLEAN.level) > 0.99


def test_equal_weights_give_the_ordinary_trimmed_mean():
    levels = np.random.default_rng(0).normal(size=(30, 10))
    shares = search_index._trimmed(levels, np.full(10, 0.1))
    assert (shares * levels).sum(axis=1) == pytest.approx(trim_mean(levels, 0.2, axis=1))


@given(st.integers(0, 2**32 - 1), st.integers(1, 6), st.integers(8, 159), st.floats(0, 0.9))
def test_it_is_finite_and_depends_on_no_later_period(seed, width, cut, empty):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(0, 1, (160, width)) * (rng.random((160, width)) > empty)
    values[rng.random(values.shape) < empty / 3] = np.nan
    background = rng.lognormal(0, 0.3, (160, 25))
    whole = index_of(values, background=background)
    part = index_of(values[:cut], background=background[:cut])
    assert np.isfinite(whole.quantiles[7:]).all()
    np.testing.assert_allclose(part.quantiles, whole.quantiles[:cut], atol=1e-6)
    assert np.array_equal(part.unusual, whole.unusual[:cut])


def test_a_few_figures_set_the_scale_with_intervals_that_widen():
    truth, rows = np.full(312, np.nan), np.arange(PEAK - 3, PEAK + 15)
    truth[PEAK - 16 : PEAK - 3] = DATA.truth[PEAK - 16 : PEAK - 3]
    found = scale.scaled_quantiles(CLEAN.on(PEAK).level, truth, rows, 52)
    assert np.mean(np.abs(found[:, MEDIAN] / DATA.truth[rows] - 1)) < 0.2
    assert (found[:, LOWER] < DATA.truth[rows]).all() and (DATA.truth[rows] < found[:, UPPER]).all()
    assert found[3, UPPER] / found[3, MEDIAN] > found[0, UPPER] / found[0, MEDIAN]


def test_a_region_like_its_lenders_gets_their_geometric_mean():
    index, figures = np.full((5, 2), 50.0), np.tile([2.0, 8.0], (5, 1))
    like = scale.borrowed_quantiles(index[:, 0], index, figures, index)
    assert like[:, MEDIAN] == pytest.approx(np.sqrt(2.75 * 8.75) - 0.75)
    assert (like[:, LOWER] < 2).all() and (like[:, UPPER] > 8).all()
    higher = scale.borrowed_quantiles(2 * index[:, 0], index, figures, index)
    assert (higher[:, MEDIAN] > like[:, MEDIAN]).all()
