"""Saving, opening, exporting, copying and recovering."""

import json
import os
import shlex
from pathlib import Path

import pytest

from core.embeddings.settings import NamedInFile
from core.study.drafts import abandoned_drafts
from core.study.file import open_study, open_study_and_jobs, sample_path, sample_study, save_study
from core.study.jobs import CompareSettings, JobSettings, SweepSettings
from core.support.errors import InputError
from core.support.text import figure
from flutui.app.state.document import Document
from tests.app.driver import running


@pytest.fixture
def saved(study):
    save_study(study, "study.toml")
    return Path("study.toml")


async def test_batch_gives_the_numbers_of_the_saved_study_and_the_copied_command(opened, cli):
    async with opened() as app:
        await app.press("x", "}")
        assert "queries.csv*" in app.text
        await app.type("smine", "enter")
        await app.command("copy command")
        assert "mine.toml  " in app.text and not abandoned_drafts(app.study, None)
        screen, mae, command = app.text, app.pipeline.result.metrics.mae, app.app.clipboard
    assert f"→ {figure(mae)}" in screen
    for words in (["--batch", "mine.toml"], shlex.split(command)[1:]):
        assert json.loads(cli(*words, "--format", "json").out)["metrics"]["mae"] == mae


async def test_saving_asks_before_it_replaces_anything_but_its_own_file(study, saved):
    other = Path("other.toml")
    other.write_text("# mine")
    async with running(study, saved) as app:
        await app.press("]", "s")
        assert open_study(saved).min_z == 0.1
        await app.command("save as", *"other", "enter")
        assert "other.toml exists" in app.prose
        await app.press("enter")
        saved.write_text("# changed elsewhere")
        await app.press("]", "s")
        assert "changed on disk" in app.prose and other.read_text() == "# mine"
        await app.press("down", "enter")
        assert open_study(saved).min_z == 0.2
        await app.command("save as")
        await app.answer(sample_path().with_name("new.toml"))
        assert "packaged sample" in app.prose and not sample_path().with_name("new.toml").exists()
        await app.command("save as")
        await app.answer(saved / "inside.toml")
        assert "Cannot write" in app.prose


def test_the_sample_has_no_file_to_be_saved_over():
    assert Document(sample_study(), sample_path()).path is None


async def test_opening_a_study_and_a_mistyped_one(opened, study):
    save_study(study.changed(model="ridge"), "ridge.toml")
    Path("typo.toml").write_text("modle = 'gp'")
    async with opened() as app:
        await app.type("]", "ctrl+o", *"ty", "tab", "enter")
        assert "Did you mean 'model'?" in app.prose
        await app.press("ctrl+o", *"ri", "down", "enter")
        assert app.pipeline.result.study.model == "ridge" and "ridge.toml" in app.text
        assert [draft.read()[0].min_z for draft in abandoned_drafts(study, None)] == [0.1]


async def test_export_writes_the_tables_and_the_report_and_spares_the_inputs(opened, study):
    async with opened() as app:
        await app.press("e", "enter")
        assert {"report.html", "estimates.csv"} <= {file.name for file in Path("report").iterdir()}
        Path("report/metrics.csv").write_text("mine")
        await app.press("e", "enter")
        assert "Replace it?" in app.prose and Path("report/metrics.csv").read_text() == "mine"
        await app.press("down", "enter")
        assert Path("report/metrics.csv").read_text() != "mine"
        await app.type("/ski", "enter")
        await app.command("export table", "enter", "y")
        lines = Path("similar.csv").read_text().splitlines()
        assert lines[0] == "status,query,meaning,corr.,counts,weight,why" and len(lines) == 3
        assert app.app.clipboard.splitlines() == lines
        before = study.truth.read_bytes()
        await app.command("export table")
        await app.answer(study.truth)
        assert "input" in app.prose and study.truth.read_bytes() == before


async def test_unsaved_edits_are_offered_until_recovered_or_discarded(study, saved):
    async with running(study, saved) as app:
        await app.press("]")
        assert not abandoned_drafts(study, saved), "a running app's draft is its own"
    async with running(study, saved, recover=True) as app:
        assert "Recover study.toml" in app.text and "set min-z to 0.1" in app.text
        await app.press("escape")
        assert app.study == study
    async with running(study, saved, recover=True) as app:
        await app.press("enter")
        assert app.pipeline.result.study.min_z == 0.1 and "study.toml*" in app.text
    async with running(study, saved, recover=True) as app:
        await app.type("discard", "enter")
    assert not abandoned_drafts(study, saved) and open_study(saved).min_z == 0


def left_behind(study, path, edited):
    document = Document(study, path)
    document.edit(edited, JobSettings())
    document.back_up()
    document.close()


@pytest.mark.parametrize(("saved_at", "newer"), [(1, False), (2**33, True)])
def test_a_recovered_study_does_not_silently_replace_a_newer_file(study, saved, saved_at, newer):
    left_behind(study, saved, study.changed(min_z=1))
    os.utime(saved, (saved_at, saved_at))
    document = Document(study, saved)
    document.recover(*abandoned_drafts(study, saved))
    assert document.unsaved and document.changed_on_disk == newer


def test_a_draft_is_offered_only_for_its_own_study(study, saved):
    save_study(study, twin := Path("twin.toml"))
    Path("link.toml").symlink_to(saved)
    texas, moved = study.changed(where="region=TX"), study.changed(truth="new.csv", min_z=4)
    left_behind(study, saved, study.changed(min_z=1))
    left_behind(study, None, study.changed(min_z=2))
    left_behind(texas, None, texas.changed(min_z=3))
    left_behind(texas, None, moved)

    def offered(*opened):
        drafts = abandoned_drafts(*opened)
        assert not abandoned_drafts(*opened), "one app claims them"
        for draft in drafts:
            draft.release()
        return {draft.read()[0].min_z for draft in drafts}

    assert offered(study, saved) == offered(study, Path("link.toml")) == {1}
    assert offered(study, None) == {2}
    assert (offered(texas, None), offered(moved, None)) == ({3, 4}, {4})
    assert offered(study, twin) == offered(sample_study(), None) == set()


async def test_the_tabs_settings_and_the_tuning_are_saved_and_the_commands_use_them(
    study, saved, cli
):
    def document(*words):
        return json.loads(cli(*words, saved, "--format", "json").out)

    jobs = JobSettings(SweepSettings(r_grid="0.1"), CompareSettings(models="keywords, naive"))
    save_study(study := study.changed(model="keywords"), saved, jobs)
    async with running(study, saved) as app:
        await app.command("compare thresholds", "comma")
        await app.answer("0.25")
        await app.command("compare models", "down", "x")
        assert app.column("runs", "run") == ["keywords"]
        await app.press("u")
        assert app.column("runs", "run") == ["keywords", "naive"]
        await app.command("impact", "enter")
        await app.answer(sample_path().with_name("panel.csv"))
        await app.press("down", "enter")
        await app.type("alder", "enter", "comma")
        await app.answer("2023-11-01")
        assert "study.toml*" in app.text and app.study.tuned_until is None
        theta = app.pane("impact").outcome.theta
        await app.press("2", "]")
        await app.press("s")
        assert "(tuned)" in app.text
        last = app.pipeline.result.dataset.ends[-1]
    assert "\n0.25,off," in cli("sweep", saved, "--format", "csv").out
    assert "\n0.25," not in cli("sweep", saved, "--r-grid", "0.4", "--format", "csv").out
    assert [each["name"] for each in document("compare")["models"]] == ["keywords", "naive"]
    assert document("impact")["theta"] == theta
    assert document("impact", "--treated", "Birch")["treated"] == ["Birch"]
    assert f"tuned on test periods up to {last}" in " ".join(cli("--batch", saved).out.split())
    assert "tuned on test periods" in cli("compare", saved).err
    assert "tuned" not in cli("--batch", saved, "--tuned-until", "2011-01-01").out
    cli("--batch", saved, "--save", "copy.toml")
    assert open_study_and_jobs("copy.toml") == open_study_and_jobs(saved)


async def test_a_draft_that_cannot_be_written_is_a_warning(opened, monkeypatch, study):
    monkeypatch.setenv("FLUTUI_STATE_DIR", str(study.truth / "state"))
    async with opened() as app:
        await app.press("]")
        assert "not being backed up" in app.text and app.pipeline.result.study.min_z == 0.1


async def test_opening_a_study_asks_before_it_downloads_a_model(opened, study, monkeypatch):
    def refuse(name, monitor):
        raise InputError("The download would start here.")

    monkeypatch.setattr("core.embeddings.source.hub_model", refuse)
    save_study(study.changed(embeddings="stranger/model"), "theirs.toml")
    async with opened() as app:
        for keys, expected in (["enter"], study.embeddings), (["down", "enter"], "stranger/model"):
            await app.press("ctrl+o")
            await app.answer("theirs.toml")
            assert "needs the model stranger/model" in app.prose
            await app.press(*keys)
            assert app.study.embeddings == expected
        assert not isinstance(app.study.embeddings, NamedInFile)
