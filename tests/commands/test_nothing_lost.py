"""A command replaces only what flutui wrote for the same study."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from core.engine import Engine
from core.study.file import open_study, save_study
from core.study.owner import study_owner
from core.study.settings import Study
from core.support.destination import RECORD
from tests.simulated import arguments, simulate

QUICK = "--model=keywords"
COMMANDS = {
    "queries.csv": ["--batch"],
    "drivers.csv": ["nowcast"],
    "sweep-hybrid.csv": ["sweep", "--r-grid=0.3"],
    "compare-models.csv": ["compare", "--models=keywords,naive"],
}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(Engine, "dataset", lambda *_: pytest.fail("the work began"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_file_is_refused_before_the_work(cli, simulated_study, tmp_path, no_work, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("my own\n")
    outcome = cli(*COMMANDS[name], *arguments(simulated_study), "--out", out)
    assert (outcome.code, name in outcome.err, "--replace" in outcome.err) == (2, True, True)
    assert contents(out) == {name: b"my own\n"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_folder_with_no_record_is_known_by_its_files(cli, simulated_study, tmp_path, name):
    line = *COMMANDS[name], *arguments(simulated_study), QUICK, "--out", tmp_path / "out"
    assert cli(*line).code == 0
    (tmp_path / "out" / RECORD).unlink()
    assert cli(*line).code == 0


def test_a_weekly_line_runs_on_as_downloads_and_settings_change(cli, simulated_study, tmp_path):
    out, saved = tmp_path / "out", tmp_path / "study.toml"
    for day, min_r in ("2025-01-06", 0.2), ("2025-01-13", 0.4):
        queries = shutil.copy(simulated_study.queries[0], tmp_path / f"trends-{day}.csv")
        study = simulated_study.changed(queries=queries, min_r=min_r)
        assert cli("--batch", *arguments(study), QUICK, "--out", out, "--save", saved).code == 0
    assert open_study(saved).min_r == 0.4
    assert cli("--batch", saved, "--out", out).code == 0


def test_another_studys_results_need_replace(cli, simulated_study, tmp_path):
    other, out = simulate(1).study(tmp_path / "other"), tmp_path / "out"
    cli("--batch", *arguments(simulated_study), QUICK, "--out", out)
    before, line = contents(out), ("--batch", *arguments(other), QUICK, "--out", out)
    assert "another study" in cli(*line).err
    assert contents(out) == before
    assert cli(*line, "--replace").code == cli(*line).code == 0
    assert contents(out) != before


WEEKS = pd.date_range("2020-01-04", periods=120, freq="7D", name="date")
RANDOM = np.random.default_rng(0)
WAVE = pd.Series(40 + 30 * np.cos(np.arange(120) / 8.3), WEEKS, name="cases")
HERE, THERE = (WAVE * RANDOM.lognormal(0, 0.2, 120) for _ in range(2))
RARE_HERE, RARE_THERE = (WAVE * 0 + RANDOM.poisson(0.2, 120) for _ in range(2))
REVISED = HERE * np.r_[np.full(112, 1.02), np.linspace(1.1, 2, 8)]


def by_region(**series):
    return pd.concat(series, names=["region"])


@pytest.mark.parametrize("has_figures", [True, False], ids=["recorded", "an older record"])
@pytest.mark.parametrize(
    ("earlier", "now", "name", "same"),
    [
        (HERE[:-1], REVISED[5:], "download_8f3a.csv", True),
        (HERE[:-1], REVISED, "county_20173 (1).csv", True),
        (HERE, THERE, "county_20173 (1).csv", False),
        (HERE, THERE, "county_20091.csv", False),
        (HERE, HERE * 1.3, "county_20173_2025-01-06.csv", False),
        (RARE_HERE, RARE_THERE, "county_20091.csv", False),
        (HERE[:60], HERE[60:], "county_20091.csv", False),
        (by_region(b=HERE[:-1]), by_region(a=THERE * 9, b=REVISED), "new.csv", True),
        (by_region(a=HERE, b=THERE), by_region(c=HERE, d=THERE), "county_20173 (1).csv", False),
    ],
)
def test_the_figures_tell_a_new_download_from_another_place(
    tmp_path, earlier, now, name, same, has_figures
):
    def owner(series, name):
        series.to_csv(tmp_path / name)
        regions = "all" if series.index.nlevels > 1 else ()
        return study_owner("run", Study(truth=tmp_path / name, regions=regions))

    first = owner(earlier, "county_20173.csv")
    record = first.record(tmp_path) if has_figures else first.names(tmp_path)
    assert owner(now, name).matches(json.loads(json.dumps(record)), tmp_path) == same


def test_another_place_under_the_same_name_is_refused_but_another_reading_is_not(tmp_path):
    HERE.to_csv(truth := tmp_path / "ili.csv")
    record = study_owner("run", Study(truth=truth)).record(tmp_path)
    assert study_owner("run", Study(truth=truth, week_dates="start")).matches(record, tmp_path)
    THERE.to_csv(truth)
    assert not study_owner("run", Study(truth=truth)).matches(record, tmp_path)


@pytest.mark.parametrize(("now", "same"), [(REVISED * 0.7, True), (THERE, False)])
def test_with_no_truth_the_queries_tell_on_any_scale(tmp_path, now, same):
    HERE.to_csv(first := tmp_path / "trends.csv")
    now.to_csv(second := tmp_path / "trends (1).csv")
    record = study_owner("run", Study(queries=first)).record(tmp_path)
    assert study_owner("run", Study(queries=second)).matches(record, tmp_path) == same


@pytest.mark.parametrize("option", ["--out", "--save"])
def test_a_numbered_neighbour_needs_replace(cli, simulated_study, tmp_path, option):
    other = simulate(1).study(tmp_path / "other")
    codes = []
    for study, name in (simulated_study, "county_20173.csv"), (other, "county_20091.csv"):
        study = simulated_study.changed(truth=shutil.copy(study.truth, tmp_path / name))
        codes.append(cli("--batch", *arguments(study), QUICK, option, tmp_path / "a.toml").code)
    assert codes == [0, 2]


def test_a_hand_written_study_is_kept_unless_it_is_the_one_run(cli, simulated_study, tmp_path):
    file, out = tmp_path / "study.toml", tmp_path / "out"
    save_study(simulated_study, file)
    file.write_text(mine := "# Agreed in May\n" + file.read_text())
    outcome = cli("--batch", *arguments(simulated_study), QUICK, "--save", file, "--out", out)
    assert (outcome.code, "--replace" in outcome.err) == (2, True)
    assert (file.read_text(), out.exists()) == (mine, False)
    assert cli("--batch", file, QUICK, "--save", file).code == 0
    assert file.read_text() == mine + 'model = "keywords"\n'


def test_a_study_saved_with_no_record_is_replaced_for_its_own_data(cli, simulated_study, tmp_path):
    save_study(simulated_study, file := tmp_path / "study.toml")
    other = simulate(1).study(tmp_path / "other")
    assert cli("--batch", *arguments(other), QUICK, "--save", file).code == 2
    assert cli("--batch", *arguments(simulated_study), QUICK, "--save", file).code == 0


def test_exported_vectors_replace_only_their_like(cli, simulated_study, tmp_path):
    out = tmp_path / "v.npz"
    line = "vectors", "export", *arguments(simulated_study), "--out", out
    out.write_text("my own")
    assert (cli(*line).code, out.read_text()) == (2, "my own")
    assert cli(*line, "--replace").code == 0
    (tmp_path / RECORD).unlink()
    assert cli(*line).code == 0
