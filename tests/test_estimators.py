import re
from pathlib import Path

import GPy
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from core import Engine, InputError
from core.estimators import (
    ConceptSelector,
    CorrelationSelector,
    GaussianProcess,
    HybridSelector,
    QueryRegressor,
)
from tests.simulated import FLU, NAMES, WINTER, simulate

DATED = ("kernel-ridge", "elastic-net")
IN_TIME = dict.fromkeys(
    ["check_methods_sample_order_invariance", "check_methods_subset_invariance"],
    "a row's place in time matters",
)
STOP = 260


@pytest.fixture
def data():
    simulated = simulate()
    return pd.DataFrame(simulated.values, columns=NAMES), simulated.truth


@pytest.fixture
def concept(simulated_study):
    return ConceptSelector("flu, fever", "pizza", min_z=0, embeddings=simulated_study.embeddings)


class NamingConcept(ConceptSelector):
    """The checks' arrays have no column names, so this makes some up."""

    def fit(self, X, y=None):
        width = (*np.asarray(X).shape, 1, 1)[1]
        given, self.queries = self.queries, (NAMES * width)[:width]
        try:
            return super().fit(X, y)
        finally:
            self.queries = given


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [CorrelationSelector(), GaussianProcess()]
    + [QueryRegressor(name) for name in (*DATED, "paper-elastic-net", "ridge", "gft")],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    expected = IN_TIME if getattr(estimator, "model", "") in DATED else None
    assert check_estimator(estimator, expected_failed_checks=expected)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_on_the_concept_selectors(concept):
    naming = NamingConcept(**concept.get_params())
    assert check_estimator(naming)
    assert check_estimator(HybridSelector(concept=naming))


def test_each_selector_keeps_its_queries(data, concept):
    def kept(selector):
        return selector.fit(*data).get_feature_names_out().tolist()

    assert kept(CorrelationSelector()) == FLU + WINTER
    assert kept(concept) == FLU
    data[0]["chills"] = np.random.default_rng(0).random(len(data[1]))
    assert kept(HybridSelector(concept=concept)) == [name for name in FLU if name != "chills"]


def test_a_concept_needs_the_queries_text(data, concept):
    with pytest.raises(InputError, match="column names"):
        concept.fit(data[0].to_numpy())
    assert concept.set_params(queries=NAMES).fit(data[0].to_numpy()).get_support().sum() == len(FLU)


@pytest.mark.parametrize("model", ["paper-elastic-net", "gp-ngrams", "gft"])
def test_a_pipeline_gives_the_engines_estimates(data, concept, simulated_study, model):
    queries, truth = data
    study = simulated_study.changed(model=model, test_from="2015-08-01", season_start="08-01")
    estimates = Engine().run(study).backtest.estimate
    pipeline = make_pipeline(HybridSelector(concept=concept), QueryRegressor(model))
    pipeline.set_output(transform="pandas").fit(queries[:STOP], truth[:STOP])
    assert pipeline.predict(queries[STOP:]) == pytest.approx(estimates[STOP:], rel=0.02)


def test_any_gpy_kernel_is_tuned_as_gpy_does_and_left_unchanged(data):
    x, y = data[0].to_numpy()[:104, :4], data[1][:104]
    kernel = GPy.kern.Linear(4) + GPy.kern.Matern52(2, ARD=True, active_dims=[0, 3])
    ours = clone(GaussianProcess(kernel, guarded=False)).fit(x, y)
    assert (ours.kernel.param_array == 1).all()
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    stock = GPy.models.GPRegression(z, y[:, None], kernel, normalizer=True, noise_var=0.1)
    stock.optimize()
    assert ours.predict(x) == pytest.approx(stock.predict(z)[0][:, 0], abs=1e-3)
    assert ours.gpy_model_.log_likelihood() == pytest.approx(stock.log_likelihood(), abs=1e-3)
    assert ours.contributions(x[:3]).shape == (3, 4)
    assert ours.weights_.sum() > 0


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (QueryRegressor("argo"), "core.Engine"),
        (QueryRegressor("rigde"), "ridge"),
        (QueryRegressor(frequency="hourly"), "weekly"),
        (CorrelationSelector(min_r=3), "min-r"),
        (GaussianProcess(GPy.kern.RBF(50)), "reads 50 queries"),
    ],
)
def test_a_bad_setting_is_named(data, estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*data)


def test_the_documented_example_runs(capsys):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text()
    scope = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, scope)
    assert scope["result"].metrics.r > 0.9
    assert float(capsys.readouterr().out.split()[-1]) > 0.7


def dated(simulated):
    return pd.DataFrame(simulated.values, simulated.ends, NAMES), simulated.truth


def test_a_dataframes_dates_place_the_rows_after_a_gap():
    queries, truth = dated(simulate())
    model = QueryRegressor().fit(queries[:200], truth[:200])
    gapped = queries[200:].copy()
    gapped[:26] = np.nan
    expected = model.predict(gapped)[26:]
    assert model.predict(queries[226:]) == pytest.approx(expected)
    assert model.predict(queries[226:][::-1]) == pytest.approx(expected[::-1])
    assert model.predict(queries[226:].reset_index(drop=True)) != pytest.approx(expected)


@pytest.mark.parametrize("index", [lambda days: days.astype(str), lambda days: days.to_period("M")])
def test_the_dates_give_the_frequency_however_they_are_held(index):
    queries, truth = dated(simulate(frequency="monthly"))
    expected = QueryRegressor(frequency="monthly").fit(queries, truth).held_out_
    queries.index = index(queries.index)
    assert QueryRegressor().fit(queries, truth).held_out_ == pytest.approx(expected)


def test_dates_before_the_training_ones_are_refused():
    queries, truth = dated(simulate())
    with pytest.raises(InputError, match="TimeSeriesSplit"):
        QueryRegressor("ridge").fit(queries[100:], truth[100:]).predict(queries[:100])


def test_a_regressor_takes_no_more_queries_than_its_model_does():
    rng = np.random.default_rng(0)
    truth = rng.random(30)
    model = QueryRegressor("ols").fit(rng.random((30, 5010)) + truth[:, None], truth)
    assert (len(model.weights_), np.count_nonzero(model.weights_)) == (5010, 5000)
