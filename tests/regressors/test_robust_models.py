"""What `kernel-ridge` and `elastic-net` add to the paper's models, on data that calls for it."""

import numpy as np
import pytest

from benchmarks.page_views import page_views, winters_only
from core import Engine
from core.regressors.baselines import seasonal_average
from tests.regressors.fitting import error, fitted, history_of
from tests.simulated import simulate

pytestmark = pytest.mark.parametrize("model", ["kernel-ridge", "elastic-net"])


@pytest.mark.parametrize("seed", range(6))
def test_tripling_every_query_at_a_peak_sets_a_record(model, seed):
    data = simulate(seed)
    run = fitted(model, data)
    values, peak = data.values.copy(), run.test[data.truth[run.test].argmax()]
    values[peak] *= 3
    history = history_of(data.changed(values=values), run.train)
    assert run.fit.predict(history, np.array([peak]))[0] > data.truth[run.train].max()


def test_useless_queries_give_way_to_the_seasonal_average(model):
    errors = []
    for data in map(simulate, range(8)):
        run = fitted(model, data.changed(values=data.values[:, -8:]))
        seasonal = seasonal_average(data.truth, run.history.per_year)[run.test]
        errors.append([error(run, data), np.abs(seasonal - data.truth[run.test]).mean()])
    ours, seasonal = np.mean(errors, axis=0)
    assert ours < 1.1 * seasonal


def test_daily_figures_keep_their_weekend_dip(model):
    data = simulate(years=4, frequency="daily")
    truth = data.truth * np.where(np.is_busday(data.ends), 1, 0.5)
    data = data.changed(truth=truth)
    assert error(fitted(model, data), data) < 0.7 * error(fitted("paper-elastic-net", data), data)


def test_it_beats_the_paper_and_the_seasonal_average_on_simulated_page_views(model, tmp_path):
    errors, engine = [], Engine()
    for seed in range(4):
        data = simulate(seed, years=8)
        views = page_views(data.ends, data.truth**1.5, seed)
        names = tuple(f"flu {number}" for number in range(views.shape[1]))
        truth = winters_only(data.ends, 30 * data.truth**1.5)
        data = data.changed(values=views, truth=truth, names=names)
        study = data.study(tmp_path / str(seed), min_z="off", model=model)
        ours, paper = engine.run(study), engine.run(study.changed(model="paper-elastic-net"))
        errors.append([each.metrics.mae for each in (ours, paper, ours.baselines["seasonal"])])
    ours, *rivals = np.mean(errors, axis=0)
    assert ours < 0.8 * min(rivals)
