"""What every query-only model promises."""

import numpy as np
import pytest

from tests.regressors.fitting import QUERY_ONLY, error, fitted, history_of
from tests.simulated import FLU, simulate

pytestmark = [
    pytest.mark.parametrize("model", QUERY_ONLY),
    pytest.mark.filterwarnings("error", "ignore::ImportWarning"),
]


def flu_only(width=None, **options):
    data = simulate(**{"years": 4} | options)
    return data.changed(values=data.values[:, : width or len(FLU)])


def z_scored(data):
    return data.changed(values=(data.values - data.values.mean(axis=0)) / data.values.std(axis=0))


def test_estimates_and_held_out_estimates_track_the_truth(model):
    data = flu_only()
    run = fitted(model, data)
    assert error(run, data) < 0.25
    assert np.abs(run.fit.held_out - data.truth[run.train]).mean() < 0.25
    assert run.fit.weights.shape == (len(FLU),)
    assert run.fit.weights.sum() == pytest.approx(data.truth[run.train].std(), rel=0.5)
    assert not run.fit.warnings


def test_contributions_add_up_to_a_rise_and_name_its_cause(model):
    data = flu_only()
    run = fitted(model, data)
    peak, heaviest = run.test[run.estimates.argmax()], run.fit.weights.argmax()
    parts = run.fit.contributions(run.history, peak)
    run.history.queries[peak + 1 : peak + 3] = run.history.queries[run.train].mean(axis=0)
    at_peak, at_mean = run.fit.predict(run.history, np.array([peak, peak + 2]))
    assert parts.sum() == pytest.approx(at_peak - at_mean, rel=0.15)
    run.history.queries[peak, heaviest] /= 2
    assert (parts - run.fit.contributions(run.history, peak)).argmax() == heaviest


@pytest.mark.parametrize("width", [1, 2, 3, 8])
@pytest.mark.parametrize("form", [lambda data: data, z_scored], ids=["counts", "z-scores"])
def test_a_spike_in_the_heaviest_query_stays_under_twice_the_record(model, width, form):
    data = form(flu_only(width, seed=width))
    run = fitted(model, data)
    heaviest, record = np.abs(run.fit.weights).argmax(), data.truth[run.train].max()
    for row in [*run.test[::9], run.test[run.estimates.argmax()]]:
        values = data.values.copy()
        values[row, heaviest] *= 1000
        history = history_of(data.changed(values=values), run.train)
        assert abs(run.fit.predict(history, np.array([row]))[0]) < 2 * record


def test_an_estimate_depends_on_no_later_period(model):
    run = fitted(model, flu_only())
    for row in run.test[[0, 1, 17, 30]]:
        alone = run.fit.predict(run.history.until(row + 1), np.array([row]))
        assert alone[0] == pytest.approx(run.estimates[row - run.test[0]], abs=1e-9)


def test_units_do_not_matter(model):
    data = flu_only()
    rescaled = data.changed(values=data.values * 1e-8, truth=data.truth * 1000)
    expected = fitted(model, data).estimates * 1000
    assert fitted(model, rescaled).estimates == pytest.approx(expected, rel=0.03)


def test_a_short_history_and_monthly_data(model):
    short, monthly = flu_only(years=1.5), flu_only(years=6, frequency="monthly")
    assert error(fitted(model, short, stop=40), short) < 0.4
    assert error(fitted(model, monthly), monthly) < 0.4


def test_a_standardised_truth(model):
    data = flu_only()
    data = data.changed(truth=(data.truth - data.truth.mean()) / data.truth.std())
    assert error(fitted(model, data), data) < 0.25


def test_constant_and_repeated_queries_and_a_flat_truth(model):
    data = flu_only(4, years=2)
    data.values[:, 1], data.values[:, 2], data.values[:, 3] = data.values[:, 0], 0, 7
    assert error(fitted(model, data), data) < 0.5
    for level in (0.0, 2.0):
        flat = data.changed(truth=np.full(len(data.ends), level))
        assert fitted(model, flat).estimates == pytest.approx(level, abs=1e-3)


def test_far_more_queries_than_periods(model):
    data, rng = flu_only(years=2), np.random.default_rng(0)
    values = np.tile(data.values, 150) * rng.lognormal(0, 0.3, (len(data.ends), 1200))
    wide = data.changed(values=values, names=tuple(FLU) * 150)
    assert error(fitted(model, wide), data) < 0.5
