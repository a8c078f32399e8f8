import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.selectors import guard
from tests.simulated import FLU, simulate

TRAIN = np.arange(260)


@pytest.fixture(scope="module")
def flu():
    return simulate().values[:, : len(FLU)]


def test_a_nearly_empty_or_mostly_missing_query_is_unusable_but_a_sparse_one_is_not():
    nonzero, known = np.array([3, 40, 300, 100]), np.array([300, 300, 300, 100])
    assert guard.usable(nonzero, known, 300).tolist() == [False, True, True, False]
    assert guard.usable(np.array([6]), np.array([12]), 12).all()


def test_a_shorter_download_is_judged_on_its_own_span_and_sets_the_training_if_most_are_short():
    known = np.array([100, 30])
    assert guard.usable(known, known, 300, 300 - known).tolist() == [True, False]
    values, rows = np.ones((300, 3)), np.arange(290)
    values[:200, 0] = np.nan
    assert guard.shared_training(values, rows)[0] == 0
    values[:150, 1] = np.nan
    assert guard.shared_training(values, rows)[0] == 150


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_data_is_rarely_touched(seed):
    values = simulate(seed).values
    prepared, _ = guard.prepare(values, TRAIN, True)
    assert np.mean(prepared != values) < 0.002


def test_a_lone_spike_is_reported_and_nothing_else_moves(flu):
    spiked = flu.copy()
    spiked[265, 2] *= 1000
    prepared, actions = guard.prepare(spiked, TRAIN, True)
    assert actions == [guard.GuardAction(265, 2, spiked[265, 2], prepared[265, 2])]
    assert prepared[265, 2] < 2 * flu[265, 2]
    assert np.count_nonzero(prepared[260:] != flu[260:]) == 1


def test_two_spikes_do_not_vouch_for_each_other(flu):
    spiked = flu[:, :5].copy()
    spiked[265, :2] *= 1000
    assert (guard.prepare(spiked, TRAIN, True)[0][265] < 2 * flu[265, :5]).all()


def test_a_spike_in_training_is_limited_without_a_report(flu):
    spiked = flu.copy()
    spiked[100, 0] *= 1000
    prepared, actions = guard.prepare(spiked, TRAIN, True)
    assert prepared[100, 0] < 1.5 * flu[:, 0].max()
    assert not actions


def test_a_spike_below_zero_in_standardised_queries_is_limited(flu):
    values = (flu - flu.mean(axis=0)) / flu.std(axis=0)
    values[262, 1] *= 1000
    assert values[262, 1] < -100
    assert abs(guard.prepare(values, TRAIN, True)[0][262, 1]) < 2


@pytest.mark.parametrize("width", [2, 3, 8])
def test_an_epidemic_that_lifts_every_query_passes(flu, width):
    values = flu[:, :width].copy()
    peak = 260 + values[260:, 0].argmax()
    values[peak] *= 5
    assert guard.prepare(values, TRAIN, True)[0][peak] == pytest.approx(values[peak], rel=0.15)


def test_queries_that_are_mostly_zeros_keep_their_peaks(flu):
    values = np.where(flu > np.quantile(flu, 0.85, axis=0), flu, 0)
    assert np.mean(guard.prepare(values, TRAIN, True)[0] != values) < 0.002


@pytest.mark.parametrize("guarded", [True, False])
def test_a_gap_follows_the_other_queries(flu, guarded):
    values, peak = flu.copy(), 260 + flu[260:, 0].argmax()
    values[270:, 0] = values[:5, 1] = values[150] = np.nan
    prepared, _ = guard.prepare(values, TRAIN, guarded)
    assert prepared[peak, 0] == pytest.approx(flu[peak, 0], rel=0.35)
    assert prepared[150] == pytest.approx(prepared[149])
    assert prepared.min() > 0


def test_unguarded_values_pass_as_they_are(flu):
    values = flu.copy()
    values[270, 0] *= 1000
    prepared, actions = guard.prepare(values, TRAIN, False)
    assert np.array_equal(prepared, values)
    assert not actions


@given(st.integers(0, 2**32 - 1), st.integers(1, 6), st.integers(30, 58), st.floats(0, 0.9))
def test_rows_are_finite_and_depend_on_no_later_one(seed, width, cut, missing):
    rng, train = np.random.default_rng(seed), np.arange(5, 30)
    values = rng.standard_cauchy((60, width)) * (rng.random((60, width)) < 0.7)
    values[rng.random(values.shape) < missing] = np.nan
    whole, _ = guard.prepare(values, train, True)
    assert np.isfinite(whole).all()
    assert np.array_equal(guard.prepare(values[:cut], train, True)[0], whole[:cut])


def test_a_wide_set_is_guarded_in_blocks_as_it_would_be_whole(monkeypatch):
    rng = np.random.default_rng(0)
    values, training = rng.lognormal(0, 1, (120, 700)), np.arange(80)
    values[rng.random(values.shape) < 0.02] = np.nan
    whole, actions = guard.prepare(values, training, True)
    monkeypatch.setattr("core.support.threads._BLOCK_VALUES", 1)
    in_blocks, their_actions = guard.prepare(values, training, True)
    assert actions and their_actions == actions and np.array_equal(in_blocks, whole)
