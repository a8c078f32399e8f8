"""Tracing an overshoot to its cause."""

import numpy as np
import pytest

from core.engine import Engine
from core.study.edits import steered
from tests.simulated import FLU, NAMES, simulate

ROW = 280


def overshoot(tmp_path, raised, factor):
    data = simulate()
    data.values[ROW, [NAMES.index(name) for name in raised]] *= factor
    engine, study = Engine(), data.study(tmp_path, min_z="auto", unguarded=True)
    return engine, study, engine.run(study)


def test_one_querys_spike_is_named_and_steering_away_from_it_helps(tmp_path):
    engine, study, result = overshoot(tmp_path, ["tamiflu"], 8)
    assert engine.blame(result, ROW) == "Most of this overshoot is from 'tamiflu'."
    after = engine.run(steered(study, "negative", "tamiflu"))
    errors = [each.backtest.estimate[ROW] - each.dataset.truth[ROW] for each in (result, after)]
    assert abs(errors[1]) < errors[0] / 3


@pytest.mark.parametrize(("factor", "words"), [(2, "rose together"), (0.4, "lagged together")])
def test_when_all_the_queries_moved_it_says_so(tmp_path, factor, words):
    engine, _, result = overshoot(tmp_path, FLU, factor)
    assert words in engine.blame(result, ROW)
    errors = np.abs(result.backtest.estimate - result.dataset.truth)
    assert engine.blame(result, int(np.nanargmin(errors))) == ""
