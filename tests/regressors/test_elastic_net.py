"""The default model: each of its changes to Eq. 1, on data that calls for it."""

import numpy as np
import pytest
from scipy import signal
from sklearn.linear_model import ElasticNet

from benchmarks.page_views import page_views, winters_only
from core import Engine, Study, sample_study
from core.metrics.scores import score
from core.regressors import elastic_net
from core.regressors.baselines import seasonal_average
from core.regressors.drift import trailing_floor
from core.regressors.path import elastic_net_path
from core.regressors.validation import solve_weighted
from tests.regressors.fitting import error, fitted, history_of
from tests.simulated import FLU, simulate


def both_errors(data):
    return [error(fitted(name, data), data) for name in ("elastic-net", "paper-elastic-net")]


def test_the_weighted_fit_matches_scikit_learn():
    rng, ratio = np.random.default_rng(0), elastic_net.L1_RATIO
    x, weights = rng.normal(2, 1, (60, 12)), rng.random(60)
    y = x[:, :3].sum(axis=1) + rng.normal(size=60)
    path, intercepts = solve_weighted(
        lambda x, y: elastic_net_path(x, y, np.array([0.2]), ratio), x, y, weights
    )
    stock = ElasticNet(0.2, l1_ratio=ratio, tol=1e-12).fit(x, y, sample_weight=weights)
    assert path[0] == pytest.approx(stock.coef_, abs=1e-8)
    assert intercepts[0] == pytest.approx(stock.intercept_)


def test_the_floor_is_the_mean_of_the_last_years_lower_half():
    values = np.array([[4.0, 2, 9, 6, 1, 8]]).T
    assert trailing_floor(values, np.ones(6, bool), 4)[:, 0].tolist() == [3, 3, 3, 3, 1.5, 3.5]
    assert trailing_floor(values, values[:, 0] > 2, 4)[:, 0].tolist() == [5, 5, 5, 5, 6, 7]


@pytest.mark.parametrize("seed", range(6))
def test_tripling_every_query_at_a_peak_sets_a_record(seed):
    data = simulate(seed)
    run = fitted("elastic-net", data)
    values, peak = data.values.copy(), run.test[data.truth[run.test].argmax()]
    values[peak] *= 3
    history = history_of(data.changed(values=values), run.train)
    assert run.fit.predict(history, np.array([peak]))[0] > data.truth[run.train].max()


def test_queries_that_grow_for_years_do_not_lift_the_estimate():
    data = simulate(years=7)
    growth = np.exp(np.linspace(0, 1.2, len(data.ends)))[:, None]
    ours, paper = both_errors(data.changed(values=data.values[:, : len(FLU)] * growth))
    assert ours < 0.5 * paper


def test_a_disease_that_grows_for_years_is_followed():
    data = simulate()
    truth = np.linspace(1, 5, len(data.ends))
    data = data.changed(values=(data.values * (truth / data.truth)[:, None])[:, :8], truth=truth)
    run = fitted("elastic-net", data)
    assert run.fit.features.drift_removal == 0
    assert error(run, data) < 0.1 * truth[run.test].mean()


def test_troughs_that_foretell_their_peaks_are_not_taken_for_drift():
    data, rng = simulate(years=9, frequency="monthly"), np.random.default_rng(2)
    wandering = signal.lfilter([1], [1, -0.85], rng.normal(0, 0.35, 108))
    truth = np.exp(6 + wandering + 1.3 * np.sin(np.arange(108) * np.pi / 6))
    values = truth[:, None] ** 0.6 * rng.lognormal(0, 0.1, data.values.shape)
    run = fitted("elastic-net", data.changed(truth=truth, values=values))
    assert run.fit.features.drift_removal == 0


def test_shared_traffic_and_an_outage_are_divided_out():
    data, rng = simulate(), np.random.default_rng(0)
    traffic = rng.lognormal(0, 0.25, (len(data.ends), 1))
    outage = 260 + data.truth[260:].argmax()
    traffic[outage] = 0
    background = traffic * rng.lognormal(3, 0.1, (len(data.ends), 60))
    data = data.changed(values=data.values[:, : len(FLU)] * traffic)
    run = fitted("elastic-net", data, background=background)
    assert error(run, data) < 0.6 * error(fitted("elastic-net", data), data)
    assert run.estimates[outage - run.test[0]] == pytest.approx(data.truth[outage], rel=0.3)


def test_a_background_that_follows_the_disease_is_left_in():
    data = simulate()
    background = np.tile(data.values[:, : len(FLU)], 5)
    assert fitted("elastic-net", data, background=background).fit.features.traffic is None


def test_useless_queries_give_way_to_the_seasonal_average():
    errors, sways = [], []
    for data in map(simulate, range(8)):
        run = fitted("elastic-net", data.changed(values=data.values[:, -8:]))
        moved = [run.fit.contributions(run.history, row).sum() for row in run.test]
        sways.append(np.std(moved) / run.estimates.std())
        seasonal = seasonal_average(data.truth, run.history.per_year)[run.test]
        errors.append([error(run, data), np.abs(seasonal - data.truth[run.test]).mean()])
    ours, seasonal = np.mean(errors, axis=0)
    assert ours < 1.1 * seasonal
    assert np.mean(sways) < 0.03


def test_daily_figures_keep_their_weekend_dip():
    data = simulate(years=4, frequency="daily")
    truth = data.truth * np.where(np.is_busday(data.ends), 1, 0.5)
    ours, paper = both_errors(data.changed(truth=truth))
    assert ours < 0.7 * paper


def test_it_beats_the_paper_and_the_seasonal_average_on_simulated_page_views(tmp_path):
    errors, engine = [], Engine()
    for seed in range(4):
        data = simulate(seed, years=8)
        views = page_views(data.ends, data.truth**1.5, seed)
        names = tuple(f"flu {number}" for number in range(views.shape[1]))
        truth = winters_only(data.ends, 30 * data.truth**1.5)
        data = data.changed(values=views, truth=truth, names=names)
        study = data.study(tmp_path / str(seed), min_z="off")
        ours, paper = engine.run(study), engine.run(study.changed(model="paper-elastic-net"))
        errors.append([each.metrics.mae for each in (ours, paper, ours.baselines["seasonal"])])
    ours, *rivals = np.mean(errors, axis=0)
    assert ours < 0.8 * min(rivals)


def test_the_guard_rarely_acts_on_the_sample():
    result = Engine().run(sample_study())
    cells = sum(len(season.rows) * len(season.selection.columns) for season in result.seasons)
    assert len(result.backtest.guard_actions) < 0.02 * cells


@pytest.mark.hub
@pytest.mark.parametrize(
    ("model", "most"), [("elastic-net", 0.21), ("gp", 0.31), ("paper-elastic-net", 0.38)]
)
def test_accuracy_on_the_national_weeks(reference, model, most):
    folder, engine = reference / "data/us-national", Engine()
    files = {"queries": folder / "correlate-2009.csv", "truth": folder / "ILINet.csv"}
    study = Study(**files, model=model, test_from="2010-08-01", season_start="08-01")
    estimate = engine.backtest(engine.experiment(study)).estimate
    metrics = score(engine.dataset(study).truth, estimate)
    assert metrics.n == 241
    assert metrics.mae <= most
