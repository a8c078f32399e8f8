"""The query-only models on the sample, and on real data in every era."""

import pytest

from benchmarks.accuracy import measure
from core import Engine, sample_study


def test_the_guard_rarely_acts_on_the_sample():
    result = Engine().run(sample_study())
    cells = sum(len(season.rows) * len(season.selection.columns) for season in result.seasons)
    assert len(result.backtest.guard_actions) < 0.02 * cells


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("Searches 2015-19", 0.20),
        ("Searches 2019-22", 0.30),
        ("Searches 2022-25", 0.25),
        ("Correlate, pandemic", 0.50),
        ("Correlate 2010-15", 0.21),
        ("Trends 2010-15", 0.24),
    ],
)
def test_the_default_holds_in_every_era(reference, name, most):
    table = measure(["kernel-ridge", "paper-elastic-net"], [name]).xs(name, level="Set")
    assert table["MAE"]["kernel-ridge"] <= min(most, 1.1 * table["MAE"]["paper-elastic-net"])
    assert 0.85 <= table["Coverage"]["kernel-ridge"] <= 0.95


@pytest.mark.hub
def test_the_other_models_on_the_national_weeks(reference):
    name = "Correlate 2010-15"
    errors = measure(["elastic-net", "gp", "paper-elastic-net"], [name]).xs(name, level="Set")[
        "MAE"
    ]
    assert errors["elastic-net"] < errors["gp"] <= 0.31
    assert errors["paper-elastic-net"] <= 0.38
