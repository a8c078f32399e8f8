"""The concept filter is off here, so that no model is downloaded."""

import pytest

from benchmarks.nowcast import backtest, national_study
from core.engine import Engine
from core.metrics.scores import score


@pytest.fixture
def national(reference, simulated_study):
    study = national_study(reference / "data")
    return study.changed(min_z="off", embeddings=simulated_study.embeddings, positive="flu")


def test_fusion_beats_argos_published_error_with_intervals_that_hold(national):
    weeks = backtest(Engine(), national, "fusion")
    metrics = score(weeks["truth"].to_numpy(), weeks["estimate"].to_numpy())
    assert metrics.n == 311 and metrics.rmse <= 0.17 and metrics.mae <= 0.1
    assert 0.86 <= weeks["inside"].mean() <= 0.94


def test_argo_is_as_accurate_as_published(national):
    weeks = backtest(Engine(), national, "argo")
    assert 0.2 <= score(weeks["truth"].to_numpy(), weeks["estimate"].to_numpy()).rmse <= 0.225
