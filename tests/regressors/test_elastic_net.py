import numpy as np
import pytest
from sklearn.linear_model import ElasticNet

from core.regressors import elastic_net
from core.regressors.path import elastic_net_path
from core.regressors.validation import solve_weighted
from tests.regressors.fitting import fitted
from tests.simulated import simulate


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


def test_useless_queries_hardly_move_the_estimate():
    sways = []
    for data in map(simulate, range(8)):
        run = fitted("elastic-net", data.changed(values=data.values[:, -8:]))
        moved = [run.fit.contributions(run.history, row).sum() for row in run.test]
        sways.append(np.std(moved) / run.estimates.std())
    assert np.mean(sways) < 0.03
