import json

import numpy as np
import pytest

from core.engine import Engine
from core.impact.assess import assess_study
from core.study.file import save_study
from core.study.impact import ImpactSettings
from core.support.errors import InputError
from tests.regional import regional_study
from tests.simulated import FLU, simulate

STATES = "Texas Ohio Utah Iowa Maine Idaho Alaska Nevada Oregon Kansas Hawaii Vermont".split()  # noqa: SIM905
START = 130
BASE = simulate(years=3.1)
SETTINGS = ImpactSettings(treated="TX", start=BASE.ends[START].item())


def states(later_truth=1.0):
    """Searches about flu fall by 30% in Texas, and the later figures are multiplied."""
    rng, data = np.random.default_rng(0), {}
    for name in STATES:
        values = BASE.values * rng.lognormal(0, 0.05, BASE.values.shape)
        values[START:, : len(FLU)] *= 0.7 if name == "Texas" else 1
        truth = BASE.truth * rng.lognormal(0, 0.04, len(BASE.truth))
        truth[START:] *= later_truth
        data[name] = BASE.changed(values=values, truth=truth)
    return data


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return regional_study(states(), tmp_path_factory.mktemp("states"), model="fusion")


def test_a_planted_drop_is_found_whatever_the_studys_model(study):
    impact = assess_study(Engine(), study, SETTINGS).figures()
    assert impact["significant"]
    assert impact["theta"] == pytest.approx(-0.3, abs=0.04)


@pytest.mark.parametrize("factor", [np.nan, np.linspace(9, 0.1, len(BASE.ends) - START)])
def test_no_figure_of_the_treated_period_plays_a_part(study, tmp_path, factor):
    other = regional_study(states(factor), tmp_path)
    ours, theirs = (assess_study(Engine(), each, SETTINGS) for each in (study, other))
    np.testing.assert_array_equal(ours.observed, theirs.observed)
    np.testing.assert_array_equal(ours.projected, theirs.projected)


def test_national_queries_are_left_out(study, tmp_path):
    national = BASE.study(tmp_path).queries[0].rename(tmp_path / "national.csv")
    both = study.changed(queries=[*study.queries, national])
    ours, theirs = (assess_study(Engine(), each, SETTINGS) for each in (study, both))
    np.testing.assert_allclose(ours.observed, theirs.observed)
    with pytest.raises(InputError, match="no queries of its own"):
        assess_study(Engine(), study.changed(queries=national), SETTINGS)


def test_a_region_that_cannot_be_fitted_stops_only_its_own_assessment(tmp_path):
    data = states()
    data["Ohio"].truth[10:] = np.nan
    study = regional_study(data, tmp_path)
    impact = assess_study(Engine(), study, SETTINGS)
    assert impact.candidates == len(STATES) - 2 and "'Ohio': No estimates" in impact.warnings[0]
    with pytest.raises(InputError, match=r"Ohio cannot be estimated.*10 periods"):
        assess_study(Engine(), study, SETTINGS.changed(treated="ohio"))


def test_the_command_takes_a_study_or_its_files(cli, study, tmp_path):
    save_study(study, file := tmp_path / "states.toml")
    design = "--treated", "Texas", "--start", SETTINGS.start, "--exclude", "Utah"
    files = *study.queries, "--truth", study.truth, "--regions", "all"
    concept = "--positive=flu, fever", "--negative=pizza", "--min-z=0"
    found = [
        json.loads(cli("impact", *source, *design, "--format=json", "--out", tmp_path / "out").out)
        for source in ([file], [*files, *concept, "--embeddings", study.embeddings])
    ]
    assert found[0]["series"] == found[1]["series"] and "Utah" not in found[0]["controls"]
    assert "need --truth" in cli("impact", study.truth, *design, *concept).err
    assert "past rates" in cli("impact", file, *design, "--model", "fusion").err


def test_the_lectures_experiments_take_a_study_with_regions(cli, study, tmp_path):
    save_study(study, file := tmp_path / "states.toml")
    table = json.loads(cli("regions", file, "--regions", "TX,OH,UT", "--format", "json").out)
    assert table["regions"] == ["Ohio", "Texas", "Utah"] and table["average"] > 0.9
    panel = json.loads(cli("regions", file, "--estimates", "--format", "json").out)
    assert list(panel["estimates"][0]) == ["date", *STATES] and panel["model"] == "ridge"
