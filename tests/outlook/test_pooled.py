"""The model itself, on arrays of simulated epidemics."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge

from benchmarks.prior.train import gradients
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER, weighted_interval_score
from core.outlook.corrections import Examples
from core.outlook.pooled import PooledModel
from core.outlook.predictors import Predictors, Tasks
from core.outlook.prior import OUTPUT_UNIT, Prior, built_in, ordered
from tests.outlook.epidemics import epidemics, observed

pytestmark = pytest.mark.filterwarnings("error")


def predictors(values):
    series = observed(values)
    return Predictors.of(values, series.years, series.per_year)


def replayed(values, signals, related=None, lead=0, origins=range(-40, -8, 8)):
    """The WIS and the coverage of forecasts from each origin. Signals run `lead` further."""
    truth, quantiles, whole = [], [], observed(values, **signals)
    for origin in origins:
        rows = np.arange(len(values))[:, None] - len(values)
        known = replace(
            whole,
            target=np.where(rows < origin, values, np.nan),
            signals={k: np.where(rows < origin + lead, v, np.nan) for k, v in signals.items()},
        )
        quantiles.append(PooledModel.fit(known, related).predict(known, 3).reshape(-1, 23))
        truth.append(values[origin : origin + 3].T.ravel())
    truth, quantiles = np.concatenate(truth), np.concatenate(quantiles)
    held = (quantiles[:, LOWER] <= truth) & (truth <= quantiles[:, UPPER])
    return weighted_interval_score(truth, quantiles), held.mean()


@pytest.fixture(scope="module")
def wandering():
    """A rate that its own past cannot foretell, its counts, and the score from those alone."""
    rng = np.random.default_rng(1)
    rate = epidemics(120, 6, size=5000) * np.exp(rng.normal(0, 0.12, (120, 6)).cumsum(axis=0))
    counts = rng.poisson(rate / 20).astype(float)
    return rate, counts, replayed(counts, {})[0]


def test_the_common_scale_can_be_undone():
    values, tasks = epidemics(60, 2), Tasks(np.array([9, 50]), np.array([0, 1]), np.array([1, 4]))
    own = predictors(values)
    back = own.figures_after(tasks, own.changes(tasks)[:, None])
    assert back[:, 0] == pytest.approx([values[10, 0], values[54, 1]])


def test_no_predictor_reads_a_later_figure():
    values = epidemics(130, 3)
    values[95:99, 1] = np.nan
    tasks = Tasks(np.full(3, 100), np.arange(3), np.array([1, 4, 52]))
    whole, cut = predictors(values), predictors(values[:101])
    assert whole.circumstances(tasks) == pytest.approx(cut.circumstances(tasks))
    # A region's mean is its unit in the panel's usual curve, and moves a little with each figure.
    assert whole.distances(tasks) == pytest.approx(cut.distances(tasks), abs=2e-4)


def test_the_ridge_regression_is_scikit_learns_and_leaves_out_each_fold():
    examples = Examples.of(built_in(), predictors(epidemics(60, 2)), 300)
    terms, errors, weights = examples.guesses.distances, examples.errors, examples.weights
    rows = examples.ridge(terms, errors, 0.5, examples.fold_edges)
    is_first = examples.guesses.years <= examples.fold_edges[0]
    whole = Ridge(0.5, fit_intercept=False).fit(terms, errors, weights)
    rest = Ridge(0.5, fit_intercept=False).fit(terms, errors, weights * ~is_first)
    assert rows[-1] == pytest.approx(whole.coef_)
    assert examples.out_of_fold(terms, rows)[is_first] == pytest.approx(
        rest.predict(terms[is_first])
    )


def test_the_trainings_gradient_is_that_of_the_pinball_loss():
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.3, shape) for shape in [(4, 5), (6, 23)]]
    prior = Prior(np.zeros(3), np.ones(3), layers, np.zeros(0))
    inputs, changes = rng.normal(size=(9, 3)), rng.normal(0, 0.1, 9)
    widths = np.ptp(prior.quantiles(inputs)[:, [LOWER, UPPER]], axis=1) / OUTPUT_UNIT

    def loss(first):
        outputs = replace(prior, layers=[first.reshape(4, 5), layers[1]]).activations(inputs)[-1]
        misses = changes[:, None] / OUTPUT_UNIT - ordered(outputs)
        return np.mean((misses * (LEVELS - (misses < 0))).sum(axis=1) / widths)

    numerical = approx_fprime(layers[0].ravel(), loss)
    assert gradients(prior, inputs, changes)[0].ravel() == pytest.approx(numerical, abs=1e-4)


def test_a_few_weeks_give_honest_intervals():
    held = [replayed(epidemics(12, 8, peak=n / 8, seed=n), {}, origins=[-4])[1] for n in range(8)]
    assert np.mean(held) > 0.85


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly", "yearly"])
@pytest.mark.parametrize("values", [[[5.0]], [[0.0], [0.0]], [[-1.0, 2.0], [0.5, np.nan]]])
def test_one_or_two_figures_are_enough(frequency, values):
    known = observed(np.array(values), frequency)
    quantiles = PooledModel.fit(known).predict(known, 3)
    assert (np.diff(quantiles) >= 0).all() and quantiles.min() >= min(np.nanmin(values), 0)
    assert quantiles[0, 0, LOWER] <= values[-1][0] <= quantiles[0, 0, UPPER]


def test_neither_the_horizon_nor_the_unit_changes_a_forecast():
    rates = observed(epidemics(110, 2) / 7.3)
    model, small = PooledModel.fit(rates), replace(rates, target=rates.target / 1000)
    quantiles = model.predict(rates, 9)
    assert model.predict(rates, 2) == pytest.approx(quantiles[:, :2], rel=1e-4)
    assert PooledModel.fit(small).predict(small, 9) * 1000 == pytest.approx(quantiles, rel=1e-4)


def test_a_steadier_signal_helps_small_counts(wandering):
    rate = wandering[0]
    counts = np.random.default_rng(1).poisson(rate / 100).astype(float)
    assert replayed(counts, {"visits": rate})[0] < replayed(counts, {})[0]


def test_a_fresher_signal_helps_more(wandering):
    rate, counts, alone = wandering
    level, fresher = (replayed(counts, {"visits": rate}, lead=lead)[0] for lead in (0, 2))
    assert fresher < 0.8 * level and level < alone


def test_a_patchy_signal_still_helps(wandering):
    rate, counts, alone = wandering
    patchy = rate.copy()
    patchy[:45] = patchy[60:66] = patchy[:, 0] = np.nan
    assert replayed(counts, {"visits": patchy}, lead=1)[0] < 0.95 * alone


@pytest.mark.parametrize("kind", ["noise", "drift", "ended", "empty"])
def test_a_useless_signal_costs_under_two_percent(wandering, kind):
    rate, counts, alone = wandering
    noise = np.random.default_rng(2).normal(size=rate.shape)
    is_early = np.arange(len(rate))[:, None] < 50
    signals = {"noise": noise, "drift": noise.cumsum(axis=0), "empty": noise * np.nan}
    signals["ended"] = np.where(is_early, rate, np.nan)
    assert replayed(counts, {kind: signals[kind]})[0] < 1.02 * alone


def test_an_older_signal_serves_as_a_short_targets_earlier_seasons():
    visits, admissions = epidemics(260, 4, size=3000), epidemics(260, 4, size=800)
    # It has seen one fall. In a trough alone, nothing would show that the two move together.
    admissions[:-46] = np.nan
    origins = range(-24, -3, 4)
    alone, helped = (replayed(admissions, s, origins=origins)[0] for s in ({}, {"visits": visits}))
    assert helped < 0.9 * alone


def test_a_related_series_that_does_not_help_gets_no_weight(wandering):
    noise = observed(np.random.default_rng(3).lognormal(0, 0.3, (400, 3)))
    assert PooledModel.fit(observed(wandering[1]), noise).weights["related series"] < 0.05


def test_doubt_about_the_newest_value_widens_the_forecast():
    known = observed(epidemics(60))
    model, bounds = PooledModel.fit(known), known.target[-1:] * [0.5, 2]
    sure, unsure = model.predict(known, 2), model.predict(known, 2, bounds)
    assert unsure[..., MEDIAN] == pytest.approx(sure[..., MEDIAN])
    assert (unsure[..., UPPER] > 1.1 * sure[..., UPPER]).all()
