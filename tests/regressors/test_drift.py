"""What the two drift-free models take out of the queries, and what they leave in."""

import numpy as np
import pytest
from scipy import signal

from core.regressors.drift import trailing_floor
from tests.regressors.fitting import error, fitted
from tests.simulated import FLU, simulate

both = pytest.mark.parametrize("model", ["kernel-ridge", "elastic-net"])


def following(data, truth):
    """The flu queries, had the truth been this."""
    values = (data.values * (truth / data.truth)[:, None])[:, : len(FLU)]
    return data.changed(values=values, truth=truth)


def test_the_floor_is_the_mean_of_the_last_years_lower_half():
    values = np.array([[4.0, 2, 9, 6, 1, 8]]).T
    assert trailing_floor(values, np.ones(6, bool), 4)[:, 0].tolist() == [3, 3, 3, 3, 1.5, 3.5]
    assert trailing_floor(values, values[:, 0] > 2, 4)[:, 0].tolist() == [5, 5, 5, 5, 6, 7]


@both
def test_queries_that_grow_for_years_do_not_lift_the_estimate(model):
    data = simulate(years=7)
    growth = np.exp(np.linspace(0, 1.2, len(data.ends)))[:, None]
    data = data.changed(values=data.values[:, : len(FLU)] * growth)
    assert error(fitted(model, data), data) < 0.5 * error(fitted("paper-elastic-net", data), data)


@both
def test_a_disease_that_grows_for_years_is_followed(model):
    data = simulate()
    data = following(data, np.linspace(1, 5, len(data.ends)))
    run = fitted(model, data)
    assert run.fit.features.drift_removal == 0
    assert error(run, data) < 0.1 * data.truth[run.test].mean()


@both
@pytest.mark.parametrize("years", [1, 2], ids=["after the last figure", "a year before it"])
def test_a_rise_in_the_floor_that_the_truth_shares_is_not_drift(model, years):
    data = simulate(years=8)
    data = following(data, data.truth + 1.5 * (np.arange(len(data.ends)) >= 52 * (8 - years)))
    run = fitted(model, data)
    assert run.estimates.mean() == pytest.approx(data.truth[run.test].mean(), rel=0.1)


@both
def test_troughs_that_foretell_their_peaks_are_not_taken_for_drift(model):
    data, rng = simulate(years=9, frequency="monthly"), np.random.default_rng(2)
    wandering = signal.lfilter([1], [1, -0.85], rng.normal(0, 0.35, 108))
    truth = np.exp(6 + wandering + 1.3 * np.sin(np.arange(108) * np.pi / 6))
    values = truth[:, None] ** 0.6 * rng.lognormal(0, 0.1, data.values.shape)
    run = fitted(model, data.changed(truth=truth, values=values))
    assert run.fit.features.drift_removal == 0


def test_only_weak_queries_have_their_floors_followed_past_the_last_figure():
    data = simulate()
    noisy = data.values[:, :2] * np.random.default_rng(0).lognormal(0, 0.8, (len(data.ends), 2))
    assert fitted("kernel-ridge", data).fit.features.following == 0
    assert fitted("kernel-ridge", data.changed(values=noisy)).fit.features.following == 1


@both
def test_shared_traffic_and_an_outage_are_divided_out(model):
    data, rng = simulate(), np.random.default_rng(0)
    traffic = rng.lognormal(0, 0.25, (len(data.ends), 1))
    outage = 260 + data.truth[260:].argmax()
    traffic[outage] = 0
    background = traffic * rng.lognormal(3, 0.1, (len(data.ends), 60))
    data = data.changed(values=data.values[:, : len(FLU)] * traffic)
    run = fitted(model, data, background=background)
    assert error(run, data) < 0.6 * error(fitted(model, data), data)
    assert run.estimates[outage - run.test[0]] == pytest.approx(data.truth[outage], rel=0.3)


def test_a_background_that_follows_the_disease_is_left_in():
    data = simulate()
    background = np.tile(data.values[:, : len(FLU)], 5)
    assert fitted("kernel-ridge", data, background=background).fit.features.traffic is None
