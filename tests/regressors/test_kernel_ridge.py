"""The default model's arithmetic, against scikit-learn and against finite differences."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from core.regressors import kernel_ridge
from core.regressors.validation import huber_weights, year_folds
from tests.regressors.fitting import error, fitted
from tests.simulated import FLU, simulate


def test_the_solve_and_its_held_out_errors_match_scikit_learn(monkeypatch):
    for part in ("MEAN", "LEVEL", "SEASON", "WEEKDAY"):
        monkeypatch.setattr(kernel_ridge, f"{part}_VARIANCE", 0)
    rng, rows, noise = np.random.default_rng(0), np.arange(60), 0.1
    x = rng.normal(size=(60, 3))
    y, folds = np.sin(x).sum(axis=1) + 0.2 * rng.standard_t(2, 60), year_folds(rows, 12)
    duals, errors = kernel_ridge._solve(
        kernel_ridge._covariance(x, rows, x, rows, 1), y, noise, folds
    )

    def stock(used, noise):
        kernel = kernel_ridge.QUERY_VARIANCE * Matern(kernel_ridge.QUERY_LENGTH, nu=1.5)
        return GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(x[used], y[used])

    for held in folds:
        assert errors[held] == pytest.approx(y[held] - stock(~held, noise).predict(x[held]))
    robust = stock(rows, noise / huber_weights(errors) ** kernel_ridge.OUTLIER_POWER)
    assert duals == pytest.approx(robust.alpha_)


def test_slopes_match_finite_differences():
    run = fitted("kernel-ridge", simulate(years=3))
    point, step = run.fit.points[[30]] + 0.05, 1e-5 * np.eye(run.fit.points.shape[1])
    ends = np.repeat(run.history.ends[30], len(step))
    rises = run.fit._logs(point + step, ends) - run.fit._logs(point - step, ends)
    assert run.fit._mean_slope(point, run.fit.days[30]) == pytest.approx(rises / 2e-5, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_an_epidemic_several_times_the_record_is_followed(seed):
    data = simulate(seed)
    surge = 1 + 7 * np.exp(-0.5 * ((np.arange(len(data.ends)) - 285) / 6) ** 2)
    data = data.changed(
        values=data.values[:, : len(FLU)] * surge[:, None], truth=data.truth * surge
    )
    run = fitted("kernel-ridge", data)
    assert data.truth.max() > 3 * data.truth[run.train].max()
    assert run.estimates.max() == pytest.approx(data.truth.max(), rel=0.25)


def test_one_week_of_news_in_every_query_is_not_followed_all_the_way():
    data = simulate()
    values = data.values[:, : len(FLU)].copy()
    values[270] *= 30
    run = fitted("kernel-ridge", data.changed(values=values))
    assert run.estimates.max() < 2 * data.truth[run.train].max()


def test_a_long_daily_series_is_thinned_to_every_day_of_the_week():
    data = simulate(years=11, frequency="daily")
    run = fitted("kernel-ridge", data)
    assert len(run.fit.days) <= kernel_ridge.MOST_PERIODS
    assert len(set(run.fit.days % 7)) == 7
    assert error(run, data) < 0.2


def test_a_rare_disease_is_not_estimated_as_zero_at_its_peaks():
    shares = []
    for seed in range(6):
        data = simulate(seed)
        means = 0.04 * data.truth**2
        counts = np.random.default_rng(seed).poisson(means).astype(float)
        run = fitted("kernel-ridge", data.changed(truth=counts))
        shares.append(run.estimates.max() / means[run.test].max())
    assert np.mean(shares) == pytest.approx(1, abs=0.3)
