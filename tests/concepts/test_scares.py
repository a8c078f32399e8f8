"""A media scare on simulated searches, in which the rate is known to stay as it was."""

from dataclasses import replace

import numpy as np
import pytest

from core.regressors.base import History, news_effect
from core.regressors.kernel_ridge import fit_kernel_ridge
from tests.simulated import simulate

WORRIED = np.repeat([0, 0.7, 1], 4)


@pytest.fixture
def run():
    """The last winter's rate, estimates and news effects, with the queries lifted."""
    data = simulate()
    training, last = np.split(np.arange(len(data.ends)), [len(data.ends) - 52])
    rows = np.sort(last[np.argsort(data.truth[last])[-6:]])
    noise = np.random.default_rng(0).lognormal(0, 0.1, (len(data.ends), len(WORRIED)))

    def estimated(lifts, worried=WORRIED, since=0):
        queries = data.truth[:, None] * noise
        queries[rows[0] - since : rows[-1] + 1] *= lifts
        names, relevance = ("",) * len(WORRIED), np.full(len(WORRIED), 0.9)
        history = History(data.ends, 52.18, queries, data.truth, names, 1)
        history = replace(history, relevance=relevance, worried=worried)
        fit = fit_kernel_ridge(history.until(len(training)), training)
        parts = np.array([fit.contributions(history, row).sum() for row in rows])
        estimates = fit.predict(history, rows)
        return estimates / data.truth[rows], news_effect(fit, history, rows), estimates - parts

    return estimated


def test_a_scare_is_held_down_and_shown(run):
    scare = np.where(WORRIED > 0, 3, 1)
    (held, effect, base), (plain, none, _) = run(scare), run(scare, np.zeros(len(WORRIED)))
    assert np.abs(held - 1).mean() < 0.5 * np.abs(plain - 1).mean()
    assert (effect > 0.05).all() and not none.any()
    assert base == pytest.approx(run(1)[2], rel=1e-3)


def test_a_gap_that_has_lasted_for_months_is_no_longer_taken_for_news(run):
    assert run(np.where(WORRIED > 0, 3, 1), since=26)[1].max() < 0.02


@pytest.mark.parametrize("lift", [1, 2])
def test_an_ordinary_winter_and_a_true_surge_are_left_alone(run, lift):
    estimates, effect, _ = run(lift)
    assert effect.max() < 0.02 and estimates.mean() > 0.8 * lift
