"""Saving, opening, exporting, copying and recovering."""

import json
import shlex
from datetime import datetime
from pathlib import Path

import pytest

from core.study.drafts import Draft, abandoned_drafts
from core.study.file import open_study, sample_path, sample_study, save_study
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
        await app.type("smine", "enter", "Y")
        assert "mine.toml  " in app.text and not abandoned_drafts()
        screen, mae, command = app.text, app.store.result.metrics.mae, app.app.clipboard
    assert f"MAE {figure(mae)}" in screen
    for words in (["--batch", "mine.toml"], shlex.split(command)[1:]):
        assert json.loads(cli(*words, "--format", "json").out)["metrics"]["mae"] == mae


async def test_saving_asks_before_it_replaces_anything_but_its_own_file(study, saved):
    other = Path("other.toml")
    other.write_text("# mine")
    async with running(study, saved) as app:
        await app.press("]", "s")
        assert open_study(saved).min_z == 0.1
        await app.type("Sother", "enter")
        assert "other.toml exists" in app.prose
        await app.press("enter")
        saved.write_text("# changed elsewhere")
        await app.press("]", "s")
        assert "changed on disk" in app.prose and other.read_text() == "# mine"
        await app.press("down", "enter")
        assert open_study(saved).min_z == 0.2
        await app.press("S")
        await app.answer(sample_path().with_name("new.toml"))
        assert "packaged sample" in app.prose and not sample_path().with_name("new.toml").exists()
        await app.press("S")
        await app.answer(saved / "inside.toml")
        assert "Cannot write" in app.prose


def test_the_sample_has_no_file_to_be_saved_over():
    assert Document(sample_study(), sample_path()).path is None


async def test_opening_a_study_and_a_mistyped_one(opened, study):
    save_study(study.changed(model="ridge"), "ridge.toml")
    Path("typo.toml").write_text("modle = 'gp'")
    async with opened() as app:
        await app.type("]oty", "tab", "enter")
        assert "Did you mean 'model'?" in app.prose
        await app.type("ori", "down", "enter")
        assert app.store.result.study.model == "ridge" and "ridge.toml" in app.text
        assert [draft.read()[0].min_z for draft in abandoned_drafts()] == [0.1]


async def test_export_writes_the_tables_and_the_report_and_spares_the_inputs(opened, study):
    async with opened() as app:
        await app.press("e", "enter")
        assert {"report.html", "estimates.csv"} <= {file.name for file in Path("report").iterdir()}
        await app.press("e", "enter")
        assert "is not empty" in app.prose
        await app.type("", "escape", *"/ski", "enter", "E", "enter", "y")
        lines = Path("similar.csv").read_text().splitlines()
        assert lines[0] == "status,query,S,r,weight" and len(lines) == 3
        assert app.app.clipboard.splitlines() == lines
        before = study.truth.read_bytes()
        await app.press("E")
        await app.answer(study.truth)
        assert "input" in app.prose and study.truth.read_bytes() == before


async def test_unsaved_edits_are_offered_until_recovered_or_discarded(study, saved):
    async with running(study, saved) as app:
        await app.press("]")
        assert not abandoned_drafts(), "a running app's draft is its own"
    async with running(study, saved, recover=True) as app:
        assert "Recover study.toml" in app.text and "min-z 0.1" in app.text
        await app.press("escape")
        assert app.study == study
    async with running(study, saved, recover=True) as app:
        await app.press("enter")
        assert app.store.result.study.min_z == 0.1 and "study.toml*" in app.text
    async with running(study, saved, recover=True) as app:
        await app.type("discard", "enter")
    assert not abandoned_drafts() and open_study(saved).min_z == 0


def test_a_recovered_study_does_not_silently_replace_a_newer_file(study, saved):
    document = Document(study, saved)
    for year, newer in [(1990, True), (2990, False)]:
        document.open(study, saved, datetime(year, 1, 1))
        assert document.unsaved and document.changed_on_disk == newer


async def test_a_draft_of_other_data_is_left_alone(study):
    draft = Draft()
    draft.write(study.changed(queries="elsewhere.csv", truth="rates.csv"), None)
    draft.release()
    async with running(study, recover=True) as app:
        assert "Recover" not in app.text
    assert len(abandoned_drafts()) == 1


def test_two_apps_keep_separate_drafts_and_one_claims_them(study):
    documents = [Document(study, None), Document(study, Path("b.toml"))]
    for min_z, document in enumerate(documents, 1):
        document.edit(study.changed(min_z=min_z))
        document.back_up()
        document.close()
    claimed = abandoned_drafts()
    found = {(each.min_z, path and path.name) for each, path in map(Draft.read, claimed)}
    assert found == {(1, None), (2, "b.toml")} and not abandoned_drafts()


async def test_a_draft_that_cannot_be_written_is_a_warning(opened, monkeypatch, study):
    monkeypatch.setenv("FLUTUI_STATE_DIR", str(study.truth / "state"))
    async with opened() as app:
        await app.press("]")
        assert "not being backed up" in app.text and app.store.result.study.min_z == 0.1
