"""`flutui impact`, on a simulated file and on real ones."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.impact import measure, panels

OPTIONS = ["--treated", "area 0", "--start", "2019-01-01", "--end", "2019-06-30"]


@pytest.fixture
def frame():
    """Monthly rates in which the first area falls by 40% in 2019."""
    random = np.random.default_rng(0)
    rates = (3 + np.sin(np.arange(48) * np.pi / 6))[:, None] * random.normal(1, 0.03, (48, 15))
    rates[36:, 0] *= 0.6
    months = pd.date_range("2016-01-01", periods=48, freq="ME", name="date")
    return pd.DataFrame(rates.round(4), months, [f"Area {area}" for area in range(15)])


@pytest.fixture
def wide(frame, tmp_path):
    frame.to_csv(tmp_path / "series.csv")
    return tmp_path / "series.csv"


def test_json_is_the_same_for_wide_and_long_panels(cli, frame, wide, tmp_path):
    long = tmp_path / "long.csv"
    frame.melt(var_name="area", value_name="rate", ignore_index=False).to_csv(long)
    first, second = (
        json.loads(cli("impact", file, *OPTIONS, "--format", "json").out) for file in (wide, long)
    )
    assert first["theta_lower"] < -0.4 < first["theta_upper"] < 0
    assert first["significant"] is True and first["p"] < 0.05 and first["delta"] < 0
    assert first["series"][-1].keys() >= {"date", "observed", "projected"}
    assert first["series"][-1]["date"] == "2019-06-30"
    assert set(first["controls"]) <= set(frame.columns[1:])
    assert first | {"settings": None} == second | {"settings": None}


def test_text_has_the_verdict_a_plot_and_the_controls(cli, wide):
    outcome = cli("impact", wide, *OPTIONS)
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.startswith("A significant effect")
    for part in ("6 months, 2019-01-31 to 2019-06-30", "detectable", "projected", "weight"):
        assert part in outcome.out


def test_csv_and_the_folder_hold_the_same_series(cli, wide, tmp_path):
    out = tmp_path / "out"
    outcome = cli("impact", wide, *OPTIONS, "--fit-to", "2018-10-31", "--format=csv", "--out", out)
    phases = [row["phase"] for row in csv.DictReader(io.StringIO(outcome.out))]
    assert phases == ["fit"] * 34 + ["gap"] * 2 + ["effect"] * 6
    assert (out / "series.csv").read_text() == outcome.out
    assert {file.name for file in out.glob("*.csv")} == {"impact.csv", "controls.csv", "series.csv"}


def test_the_panel_is_never_overwritten(cli, wide):
    before = wide.read_bytes()
    assert cli("impact", wide, *OPTIONS, "--out", wide.parent).code == 2
    assert wide.read_bytes() == before


def test_no_verdict_is_null_in_json(cli, wide):
    outcome = cli("impact", wide, *OPTIONS, "--controls", "Area 1,Area 2", "--format", "json")
    document = json.loads(outcome.out)
    assert (document["p"], document["theta_lower"], document["significant"]) == (None, None, False)
    assert "Too few controls" in outcome.err


def test_one_panel_is_needed(cli, wide):
    assert "Give a panel" in cli("impact", *OPTIONS).err
    assert "expected one file" in cli("impact", wide, wide, *OPTIONS).err


def test_proposition_99_is_near_the_published_effects(cli, reference):
    file = reference / "data/panels/california_prop99.csv"
    options = ["--treated", "California", "--start", "1989", "--end", "2000", "--format", "json"]
    document = json.loads(cli("impact", file, *options).out)
    assert -27 < document["delta"] < -15
    assert document["significant"]


def test_false_alarms_and_power_on_state_rates(reference):
    figures = measure(panels(reference)["state ILI"], starts=2)
    assert figures["false alarms"] <= 0.08
    assert figures["found"] > 0.2
