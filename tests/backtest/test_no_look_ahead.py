"""Changing later data moves no earlier estimate or interval, whatever the model and schedule."""

import zlib
from itertools import product

import numpy as np
import pytest

from core.engine import Engine
from core.regressors import MODELS, model_named
from tests.simulated import simulate


def backtest(data, folder, **settings):
    engine = Engine()
    return engine.backtest(engine.experiment(data.study(folder, **settings)))


def scrambled(values, first, rng):
    """From `first` on: other levels, signs, spikes, zeros and gaps."""
    later = values[first:] * rng.choice([0, 0.01, 3, 1000, np.nan], values[first:].shape)
    return np.concatenate([values[:first], later])


@pytest.mark.parametrize("delay", [1, 3])
@pytest.mark.parametrize(
    ("model", "refit"),
    [*product(MODELS, ["season", "step"]), *product(["fusion", "ar"], ["month"])],
)
def test_later_data_moves_nothing(tmp_path, model, refit, delay):
    rng = np.random.default_rng(zlib.crc32(f"{model} {refit} {delay}".encode()))
    data = simulate(rng.integers(1000), years=2.7)
    first, now, last = 126, 127 + rng.integers(2), 130
    settings = {
        "model": model,
        "refit": refit,
        "truth_delay": delay,
        "window": rng.choice(["all", "80"]),
        "test_from": data.ends[first].item(),
        "test_to": data.ends[last].item(),
    }
    truth = scrambled(data.truth, now - delay + 1, rng)
    truth[last:] = 2
    values = scrambled(data.values, now + 1, rng)
    values[now + 1 :, 0] = -5
    before = backtest(data, tmp_path / "before", **settings)
    after = backtest(data.changed(values=values, truth=truth), tmp_path / "after", **settings)

    settled = slice(first, now + 1)
    assert np.isfinite(before.quantiles[settled]).all()
    np.testing.assert_allclose(after.estimate[settled], before.estimate[settled], rtol=1e-9)
    np.testing.assert_allclose(after.quantiles[settled], before.quantiles[settled], rtol=1e-9)
    if model_named(model).uses_queries:
        assert after.estimate[last] != before.estimate[last]


@pytest.mark.parametrize("seed", range(4))
def test_a_longer_file_moves_nothing(tmp_path, seed):
    data, stop = simulate(seed), 200 + 17 * seed
    short = data.changed(ends=data.ends[:stop], values=data.values[:stop], truth=data.truth[:stop])
    whole = backtest(data, tmp_path / "whole", test_from="2013-08-01")
    cut = backtest(short, tmp_path / "cut", test_from="2013-08-01")
    np.testing.assert_allclose(cut.quantiles, whole.quantiles[:stop], rtol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_default_seasons_do_not_depend_on_the_tested_truth(tmp_path, seed):
    data = simulate(seed)
    truth = np.concatenate([data.truth[:-150], np.roll(data.truth[-150:], 26) * 50])
    studies = [
        Engine().experiment(each.study(tmp_path)).study
        for each in (data, data.changed(truth=truth))
    ]
    assert studies[0] == studies[1]
