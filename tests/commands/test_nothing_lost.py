"""A command replaces only what flutui wrote for the same study."""

import shutil

import pytest

from core.engine import Engine
from core.study.file import open_study, save_study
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
