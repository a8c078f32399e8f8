from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit

from core.data.table import PERIODS_PER_YEAR
from core.metrics.scores import score
from core.regressors import grouped_ridge, model_named
from core.regressors.base import History
from core.regressors.baselines import last_known
from core.regressors.fusion_features import Past
from tests.simulated import FLU, simulate

pytestmark = pytest.mark.filterwarnings("error")


def history_of(frequency="weekly", years=6, **changes):
    data = simulate(years=years, frequency=frequency)
    per_year = PERIODS_PER_YEAR[frequency]
    history = History(data.ends, per_year, data.values, data.truth, data.names)
    return replace(history, **changes)


def fitted(model, history, stop):
    return model_named(model).fit(
        history.until(stop), np.flatnonzero(np.isfinite(history.truth[:stop]))
    )


def later_error(model, history):
    """The RMSE on the last third, of a fit on the rest."""
    rows = np.arange(2 * len(history.ends) // 3, len(history.ends))
    estimates = fitted(model, history, rows[0] - history.delay + 1).predict(history, rows)
    return score(history.truth[rows], estimates).rmse


def test_naive_is_the_newest_figure_that_is_old_enough():
    history = history_of(delay=2)
    history.truth[100] = np.nan
    found = fitted("naive", history, 99).predict(history, np.array([101, 102, 103]))
    assert found.tolist() == history.truth[[99, 99, 101]].tolist()


def test_ar_is_least_squares_on_three_logits():
    history, rows = history_of(delay=2), np.arange(96, 201)
    y = logit(history.truth / 100)
    x = np.column_stack([y[rows - lag] for lag in (2, 3, 4)])
    expected = LinearRegression().fit(x[:-2], y[rows[:-2]]).predict(x[-1:])
    fit = model_named("ar").fit(
        replace(history, queries=history.queries[:, :0]).until(199), rows[:-2]
    )
    found = fit.predict(replace(history, queries=history.queries[:, :0]), rows[-1:])
    np.testing.assert_allclose(found, 100 * expit(expected))


def test_argo_matches_scikit_learn():
    history, rows = history_of(), np.arange(120, 225)
    y, queries = logit(history.truth / 100), history.queries[rows]
    logs = np.log((100 * queries / queries[:-1].max(axis=0) + 0.5) / 100)
    x = np.column_stack([*(y[rows - lag] for lag in range(1, 53)), logs])
    x, y = (x - x[:-1].mean(axis=0)) / x[:-1].std(axis=0), y[rows[:-1]]
    alphas = np.abs((y - y.mean()) @ x[:-1]).max() / 104 * np.geomspace(1, 0.005, 25)
    exact = {"tol": 1e-8, "max_iter": 100_000}
    search = LassoCV(alphas=alphas, cv=PredefinedSplit(np.arange(104) % 10), **exact).fit(x[:-1], y)
    errors = search.mse_path_.mean(axis=1)
    limit = errors.min() + search.mse_path_[errors.argmin()].std(ddof=1) / np.sqrt(10)
    expected = Lasso(alphas[errors <= limit].max(), **exact).fit(x[:-1], y).predict(x[-1:])
    found = model_named("argo").fit(history.until(224), rows[:-1]).predict(history, rows[-1:])
    np.testing.assert_allclose(found, 100 * expit(expected), rtol=1e-4)


def test_grouped_ridge_starts_as_a_weighted_ridge_with_exact_held_out_errors(monkeypatch):
    monkeypatch.setattr(grouped_ridge, "_UPDATES", 0)
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(30, 5)), rng.normal(size=30), rng.uniform(0.2, 1, 30)
    found = grouped_ridge.fit_grouped_ridge(x, np.zeros(5, dtype=int), y, weights)
    ridge, weights = Ridge(grouped_ridge._FIRST_PENALTY), weights / weights.mean()
    np.testing.assert_allclose(found(x), ridge.fit(x, y, weights).predict(x))
    without_first = ridge.fit(x[1:], y[1:], weights[1:]).predict(x[:1])[0]
    assert found.held_out_errors[0] == pytest.approx(y[0] - without_first)


def test_grouped_ridge_takes_in_new_rows_as_a_refit_would(monkeypatch):
    monkeypatch.setattr(grouped_ridge, "_UPDATES", 0)
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(37, 5)), rng.normal(size=37), rng.uniform(0.2, 1, 37)
    found = grouped_ridge.fit_grouped_ridge(x[:30], np.zeros(5, dtype=int), y[:30], weights[:30])
    is_known = np.arange(3)[:, None] < np.arange(4)
    shifts = found.shifts(x[30:], (y - found(x))[30:33], weights[30:33], is_known)
    ridge = Ridge(grouped_ridge._FIRST_PENALTY * weights[:30].mean())
    refitted = [ridge.fit(x[:n], y[:n], weights[:n]).predict(x[[n + 3]])[0] for n in range(30, 34)]
    np.testing.assert_allclose(found(x[33:]) + shifts, refitted)


def test_grouped_ridge_frees_a_useful_group_and_shrinks_a_useless_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 42))
    y = x[:, :2] @ [3, -2] + rng.normal(0, 0.5, 80)
    found = grouped_ridge.fit_grouped_ridge(x, np.repeat([0, 1], [2, 40]), y, np.ones(80))
    np.testing.assert_allclose(found.coefficients, [3, -2, *[0] * 40], atol=0.15)


def test_a_recent_average_skips_gaps_and_matches_pandas():
    history = history_of(delay=3)
    history.truth[190:196] = np.nan
    usable = pd.DataFrame(history.queries[:198][np.isfinite(history.truth[:198])])
    (found,) = Past(history, np.array([200])).recent(history.queries)
    np.testing.assert_allclose(found, usable.ewm(alpha=0.3).mean().iloc[-1], rtol=0.01)


@pytest.mark.parametrize("delay", [1, 3])
@pytest.mark.parametrize(("frequency", "years"), [("daily", 3), ("weekly", 6), ("monthly", 8)])
def test_fusion_beats_the_last_figure(frequency, years, delay):
    history = history_of(frequency, years, delay=delay)
    assert later_error("fusion", history) < 0.85 * later_error("naive", history)


def test_fusion_gains_from_queries_that_are_mostly_below_a_privacy_threshold():
    history, rng = history_of(), np.random.default_rng(0)
    counts = rng.poisson(history.truth[:, None] * rng.uniform(0.3, 1, 150))
    sparse = replace(history, queries=np.where(counts < 3, 0.0, counts))
    assert (sparse.queries == 0).mean() > 0.7
    alone = replace(history, queries=history.queries[:, :0])
    assert later_error("fusion", sparse) < 0.8 * later_error("fusion", alone)


def test_fusion_learns_a_holiday_from_the_calendar():
    history = history_of(years=9)
    dates = pd.DatetimeIndex(history.ends)
    holiday = np.flatnonzero((dates.month == 5) & (dates.day <= 7))
    history.truth[holiday] *= 0.5
    row = holiday[-1:]
    (found,) = fitted("fusion", history, row[0]).predict(history, row)
    assert found < 0.8 * history.truth[row - 1]


def test_fusion_learns_that_weekends_are_quiet():
    history = history_of("daily", 3)
    history.truth[~np.is_busday(history.ends)] *= 0.3
    assert later_error("fusion", history) < 0.3 * later_error("naive", history)


def test_fusion_is_the_same_in_any_unit():
    history, rows = history_of(), np.arange(200, 230)
    rescaled = replace(history, truth=history.truth * 1e4, queries=history.queries * 1e-6 - 3e-5)
    first, second = (fitted("fusion", h, 200).predict(h, rows) for h in (history, rescaled))
    np.testing.assert_allclose(second, first * 1e4, rtol=1e-6)


def test_one_unguarded_spike_barely_moves_fusion():
    history, row = history_of(), np.array([260])
    fit = fitted("fusion", history, 260)
    before = fit.predict(history, row)
    history.queries[260, fit.weights.argmax()] *= 1e6
    assert before < fit.predict(history, row) < 1.5 * before


@pytest.mark.parametrize("model", ["argo", "fusion"])
def test_weights_and_contributions_point_to_the_queries_that_matter(model):
    history = history_of()
    row = 208 + int(np.argmax(np.diff(history.truth[207:260])))
    fit = fitted(model, history, row)
    for effects in (fit.weights, fit.contributions(history, row)):
        assert effects.shape == (len(history.names),)
        assert history.names[effects.argmax()] in FLU


@pytest.mark.parametrize("model", ["ar", "argo", "fusion"])
@given(
    seed=st.integers(0, 99),
    delay=st.sampled_from([1, 2, 60]),
    gaps=st.sampled_from([0, 0.4]),
    level=st.sampled_from([0, 0.3, 40, 1e6]),
    width=st.sampled_from([0, 1, 4]),
)
def test_short_gappy_and_empty_histories_give_finite_estimates(
    model, seed, delay, gaps, level, width
):
    rng, count = np.random.default_rng(seed), 26 + delay
    truth = rng.poisson(level, count).astype(float)
    truth[1:][rng.random(count - 1) < gaps] = np.nan
    queries = rng.poisson(0.5, (count, width)).astype(float)
    history = replace(history_of(delay=delay).until(count), truth=truth, queries=queries)
    fit = fitted(model, history, 24)
    (estimate,) = fit.predict(history, np.array([count - 1]))
    assert np.isfinite([estimate, *fit.weights, *fit.held_out[delay:]]).all()
    assert np.isfinite(fit.contributions(history, count - 1)).all()
    if level >= 40:
        assert estimate == pytest.approx(last_known(truth, delay)[-1], rel=1.5)


def test_grouped_ridge_holds_out_whole_blocks_as_a_refit_would(monkeypatch):
    monkeypatch.setattr(grouped_ridge, "_UPDATES", 0)
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(40, 5)), rng.normal(size=40), rng.uniform(0.5, 1.5, 40)
    found = grouped_ridge.fit_grouped_ridge(x, np.zeros(5, dtype=int), y, weights, block=7)
    ridge = Ridge(grouped_ridge._FIRST_PENALTY).fit(x[:33], y[:33], weights[:33] / weights.mean())
    np.testing.assert_allclose(found.held_out_errors[33:], y[33:] - ridge.predict(x[33:]), 1e-6)
