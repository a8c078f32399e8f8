"""The published linear and aggregate models, against scikit-learn and worked examples."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.model_selection import cross_val_predict

from core.regressors.path import alpha_grid
from core.regressors.validation import stratified_subset, year_folds
from tests.regressors.fitting import fitted
from tests.simulated import simulate

EXACT = {"tol": 1e-12, "max_iter": 100_000}
STOCK = {
    "paper-elastic-net": lambda penalty: ElasticNet(penalty, l1_ratio=0.5, **EXACT),
    "lasso": lambda penalty: Lasso(penalty, **EXACT),
    "ridge": Ridge,
    "ols": lambda _: LinearRegression(),
}


@pytest.mark.parametrize("model", STOCK)
def test_weights_estimates_and_held_out_years_match_scikit_learn(model):
    run = fitted(model, simulate())
    x, later, truth = run.standardised
    stock, scale = STOCK[model](run.fit.penalty), truth.std()
    folds = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in year_folds(run.train, 52.18)]
    held_out = cross_val_predict(stock, x, truth / scale, cv=folds) * scale
    stock.fit(x, truth / scale)
    assert run.fit.weights == pytest.approx(stock.coef_ * scale, abs=1e-5)
    assert run.estimates == pytest.approx(stock.predict(later) * scale, abs=1e-5)
    assert run.fit.held_out == pytest.approx(held_out, abs=1e-5)


@pytest.mark.parametrize("model", ["ridge", "ols"])
def test_more_queries_than_periods_match_scikit_learn(model):
    run = fitted(model, simulate(), stop=15)
    x, later, truth = run.standardised
    stock = STOCK[model](run.fit.penalty).fit(x, truth)
    assert run.estimates == pytest.approx(stock.predict(later), abs=1e-6)
    assert bool(run.fit.warnings) == (model == "ols")


def test_the_papers_subset_chooses_the_penalty_with_the_least_error_on_it():
    run = fitted("paper-elastic-net", simulate(), penalty_choice="subset")
    x, _, truth = run.standardised
    y, held = (truth - truth.mean()) / truth.std(), stratified_subset(truth)

    def error(alpha):
        stock = STOCK["paper-elastic-net"](alpha).fit(x[~held], y[~held])
        return np.abs(stock.predict(x[held]) - y[held]).mean()

    assert run.fit.penalty == pytest.approx(min(alpha_grid(x, y, count=20), key=error))
    assert held.mean() == pytest.approx(0.07, abs=0.005)
    assert np.median(truth[held]) == pytest.approx(np.median(truth), rel=0.05)


def test_folds_are_whole_winters_when_summers_are_not_reported():
    rows = np.flatnonzero(np.arange(52 * 3 + 26) % 52 < 26)
    years = [set(rows[held] // 52) for held in year_folds(rows, 52)]
    assert years == [{3}, {2}, {0, 1}]


@pytest.mark.parametrize("count", [3, 30, 104, 1000])
def test_each_row_is_held_out_once(count):
    folds = year_folds(np.arange(count), 52)
    assert 3 <= len(folds) <= 5
    assert (np.sum(folds, axis=0) == 1).all()


def test_keywords_is_a_line_through_the_plain_sum():
    run = fitted("keywords", simulate())
    sums = run.history.queries.sum(axis=1)
    slope, intercept = np.polyfit(sums[run.train], run.history.truth[run.train], 1)
    assert run.estimates == pytest.approx(intercept + slope * sums[run.test])
    assert run.fit.weights == pytest.approx(slope * run.history.queries[run.train].std(axis=0))


def test_gft_finds_the_sum_and_the_line_that_made_the_truth():
    data = simulate()
    fractions = data.values * 1e-5
    truth = 100 * expit(1.5 + 0.9 * logit(fractions[:, :2].sum(axis=1)))
    decoys = np.roll(fractions[:, 2:], 9, axis=0)
    data = data.changed(values=np.column_stack([fractions[:, :2], decoys]), truth=truth)
    run = fitted("gft", data, guarded=False)
    assert np.flatnonzero(run.fit.weights).tolist() == [0, 1]
    assert run.fit.line == pytest.approx([0.9, 1.5])
    assert run.estimates == pytest.approx(truth[run.test])
