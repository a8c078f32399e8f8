"""The Gaussian processes, against stock GPy."""

import GPy
import numpy as np
import pytest

from benchmarks.gp import stock_fit
from core.regressors import evidence, kernels, posterior
from core.regressors.validation import year_folds
from core.support.errors import FlutuiError
from tests.regressors.fitting import error, fitted
from tests.simulated import simulate

MODELS = ["gp", "gp-clusters", "gp-ngrams"]


def stock_kernel(ours):
    """The same covariance from GPy's own kernels."""
    values, parts = iter(np.exp(ours.logs.values)), []
    for term in ours.terms:
        group, variance, length = ours.groups[term.group], next(values), next(values)
        if term.shape is kernels.rational_quadratic:
            # GPy's form leaves the power out of the denominator.
            power = next(values)
            parts.append(
                GPy.kern.RatQuad(len(group), variance, length * power**0.5, power, False, group)
            )
        else:
            kind = GPy.kern.Matern32 if term.shape is kernels.matern32 else GPy.kern.RBF
            parts.append(kind(len(group), variance, length, active_dims=group))
    return GPy.kern.Add(parts)


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 4))
    return x, np.sin(x).sum(axis=1) + rng.normal(0, 0.1, 40)


def train(kernel, x, y):
    return posterior.train(kernel, x, y, np.arange(len(y)), 52)


@pytest.mark.filterwarnings("ignore:Your kernel")
@pytest.mark.parametrize("model", MODELS)
def test_estimates_slopes_and_held_out_years_match_stock_gpy(model):
    run = fitted(model, simulate(years=4))
    (x, later, truth), ours = run.standardised, run.fit.posterior.model
    y, noise = run.fit.target(truth)[:, None], ours.likelihood.variance.item()
    stock = GPy.models.GPRegression(x, y, stock_kernel(ours.kern), noise_var=noise)
    assert ours.log_likelihood() == pytest.approx(stock.log_likelihood(), abs=1e-4)
    assert run.fit.target(run.estimates) == pytest.approx(stock.predict(later)[0][:, 0], abs=1e-5)
    slopes = stock.predictive_gradients(later)[0][..., 0]
    assert run.fit.posterior.slopes(later) == pytest.approx(slopes, abs=1e-5)
    held = year_folds(run.train, run.history.per_year)[0]
    stock.set_XY(x[~held], y[~held])
    assert run.fit.posterior.held_out[held] == pytest.approx(stock.predict(x[held])[0][:, 0], 1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(3))
def test_without_its_prior_eq_5_reaches_stock_gpys_likelihood(seed, monkeypatch):
    """Stock GPy has no prior, so only then do the two climb the same hill."""
    monkeypatch.setattr(evidence, "PRIOR_SPREAD", np.inf)
    run = fitted("gp", simulate(seed, years=3))
    x, _, truth = run.standardised
    stock, ours = stock_fit(x, run.fit.target(truth)), run.fit.posterior.model
    assert len(ours.param_array) == 7
    assert ours.log_likelihood() > stock.log_likelihood() - 0.1


def test_with_its_prior_the_search_ends_where_gpys_gradient_balances_the_prior():
    ours = fitted("gp", simulate(years=3)).fit.posterior.model
    moved = ours.kern.logs.values - kernels.paper_kernel(ours.input_dim).logs.values
    assert np.abs(moved).max() > 1
    assert ours.kern.logs.gradient == pytest.approx(moved / evidence.PRIOR_SPREAD**2, abs=0.05)


@pytest.mark.parametrize("make", [GPy.models.GPRegression, GPy.models.SparseGPRegression])
def test_the_kernels_gradients_pass_gpys_check(points, make):
    x, y = points
    by_group = kernels.kernel_per_group(np.array([0, 1, 1, -1]), kernels.rational_quadratic, 2.0)
    for kernel in (kernels.paper_kernel(4), by_group):
        assert make(x, y[:, None], kernel).checkgrad()


def test_ngrams_are_grouped_by_their_number_of_words():
    data = simulate(years=2)
    names = ("flu", "sore_throat", "fever", "flu jab", "how long is the flu", "is the flu bad")
    run = fitted("gp-ngrams", data.changed(values=data.values[:, :6], names=names))
    groups = run.fit.posterior.model.kern.groups
    assert [group.tolist() for group in groups] == [[0, 2], [1, 3], [4, 5]]


def test_clusters_share_out_the_elastic_nets_queries():
    data = simulate(years=4)
    run, net = fitted("gp-clusters", data), fitted("paper-elastic-net", data)
    groups, chosen = run.fit.posterior.model.kern.groups, np.flatnonzero(net.fit.weights)
    assert len(groups) == min(10, len(chosen))
    assert sorted(np.concatenate(groups)) == list(chosen) == list(np.flatnonzero(run.fit.weights))


def test_a_long_daily_series_gets_a_sparse_model(monkeypatch):
    monkeypatch.setattr(posterior, "INDUCING", 150)
    data = simulate(years=5, frequency="daily")
    run = fitted("gp", data)
    assert isinstance(run.fit.posterior.model, GPy.models.SparseGPRegression)
    assert error(run, data) < 0.2
    assert np.nanmean(np.abs(run.fit.held_out - data.truth[run.train])) < 0.25


def test_a_fit_that_does_not_converge_is_reported(points, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_STEPS", 1)
    result = train(kernels.paper_kernel(4), *points)
    assert result.warnings == (posterior.NOT_CONVERGED,)
    assert np.corrcoef(result.mean(points[0]), points[1])[0, 1] > 0.9


class Lowered(GPy.kern.RBF):
    """Not a valid kernel: `drop` is taken off its diagonal."""

    drop = 2.0

    def K(self, X, X2=None):
        return super().K(X, X2) - (self.drop * np.eye(len(X)) if X2 is None else 0)


def test_a_covariance_that_is_not_positive_definite_is_reported(points):
    result = train(Lowered(4), *points)
    assert posterior.NOT_DEFINITE in result.warnings
    assert np.isfinite(result.mean(points[0])).all()


def test_a_hopeless_kernel_gets_a_message(points, monkeypatch):
    monkeypatch.setattr(Lowered, "drop", 1e9)
    with pytest.raises(FlutuiError, match="Choose another kernel"):
        train(Lowered(4), *points)
