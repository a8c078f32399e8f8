"""Signals correct `fusion` where they say something, and leave it alone where they do not."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from core.regressors import model_named, signals
from core.regressors.base import History
from core.regressors.parts import Parts, parts_of
from tests.simulated import simulate

TRAIN, TEST = np.arange(200), np.arange(200, 310)


def history_of(seed=0, queries=0):
    data = simulate(seed)
    truth = data.truth * np.random.default_rng(seed).lognormal(0, 0.1, len(data.truth))
    return History(data.ends, 52.18, data.values[:, :queries], truth, data.names[:queries])


def estimates(history, **given):
    history = replace(history, signals=given)
    return model_named("fusion").fit(history.until(200), TRAIN).predict(history, TEST)


def error(history, **given):
    return np.abs(estimates(history, **given) - history.truth[TEST]).mean()


def visits(history, seed=1):
    return history.truth / 70 * np.random.default_rng(seed).lognormal(0, 0.03, len(history.truth))


@pytest.mark.parametrize("first", [0, 180])
def test_a_good_signal_halves_the_error_even_if_it_starts_late(first):
    history = history_of()
    late = np.where(np.arange(len(history.truth)) < first, np.nan, visits(history))
    assert error(history, visits=late) < 0.5 * error(history)


def test_a_useless_signal_costs_under_two_percent():
    ratios = []
    for seed in range(8):
        history, rng = history_of(seed), np.random.default_rng(100 + seed)
        noise = rng.normal(0, 0.1, len(history.truth))
        useless = np.exp(noise.cumsum() if seed % 2 else noise)
        ratios.append(error(history, useless=useless) / error(history))
    assert max(ratios) < 1.02


def test_where_a_signal_has_no_value_the_estimate_is_that_without_it():
    history = history_of()
    ended = np.where(np.arange(len(history.truth)) < 250, visits(history), np.nan)
    with_it, without = estimates(history, visits=ended), estimates(history)
    assert (with_it[50:] == without[50:]).all() and (with_it[:50] != without[:50]).all()


def test_a_signal_is_the_same_in_any_unit():
    history = history_of()
    ours, theirs = (estimates(history, visits=visits(history) * unit) for unit in (1, 1e5))
    assert theirs == pytest.approx(ours)


def test_under_one_hypothesis_the_regression_is_scikit_learns_ridge(monkeypatch):
    monkeypatch.setattr(signals, "_PENALTIES", (2.0,) * 3)
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(30, 4)), rng.normal(size=30), rng.uniform(size=30)
    coefficients, held_out, _ = signals._averaged_ridge(x, y, weights)
    ridge = Ridge(2, fit_intercept=False)
    assert coefficients == pytest.approx(ridge.fit(x, y, weights).coef_)
    assert held_out[0] == pytest.approx(ridge.fit(x[1:], y[1:], weights[1:]).predict(x[:1])[0])


def test_the_parts_sum_to_the_estimate_and_each_is_what_its_source_adds():
    history, row = history_of(queries=8), 230
    given = replace(history, signals={"visits": visits(history)})
    fit = model_named("fusion").fit(given.until(200), TRAIN)
    parts = parts_of(fit, given, row)
    alone, searched = (estimates(each)[30] for each in (history_of(), history))
    assert parts.total == pytest.approx(fit.predict(given, np.array([row]))[0])
    assert parts.last_figure == history.truth[row - 1]
    assert parts.last_figure + parts.trend + parts.calendar == pytest.approx(alone)
    assert parts.queries == pytest.approx(searched - alone)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (Parts(100, 10, -1, 1, {"visits": -9}), "disagree. Pulling it up: past figures. Pulling"),
        (Parts(100, 5, 0, 9), "No source disagrees. Pulling it up: past figures, searches."),
        (Parts(100, 5, -4, 1), "No source moves"),
    ],
)
def test_one_line_says_whether_the_sources_agree(parts, words):
    assert words in parts.agreement
