"""Files that release 1.0.0 wrote, on simulated data, open whole. Never regenerate them."""

import datetime as dt
import json
import os
import shutil
from pathlib import Path

import pytest

from core.concepts.concept import PRESETS, Concept, all_concepts
from core.engine import Engine
from core.study.drafts import abandoned_drafts
from core.study.file import open_study, open_study_and_jobs, save_study
from core.study.jobs import JobSettings
from core.study.settings import Study


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("release_1_0_0"), tmp_path / "copy")
    monkeypatch.setenv("FLUTUI_STATE_DIR", str(folder / "state"))
    return folder


@pytest.fixture
def study(folder):
    return Study(
        queries=folder / "queries.csv",
        truth=folder / "truth.csv",
        truth_column="rate",
        embeddings=folder / "vectors.npz",
        positive="flu, fever",
        negative="pizza",
        min_z=0.5,
        min_r=0.2,
        include="snow",
        exclude="tamiflu",
        model="ridge",
        test_from=dt.date(2014, 8, 1),
        test_to=dt.date(2015, 7, 31),
        season_start="08-01",
        refit="season",
        window=36,
        truth_delay=2,
        unguarded=True,
    )


def test_a_study_opens_and_saves_unchanged(folder, study):
    file = folder / "study.toml"
    written = file.read_bytes()
    assert open_study_and_jobs(file) == (study, JobSettings())
    save_study(open_study(file), file)
    assert file.read_bytes() == written


def test_exported_vectors_give_the_scores_that_they_gave(folder, study):
    result = Engine().run(study)
    scores = dict(zip(result.dataset.names, result.ranking.scores, strict=True))
    assert scores == pytest.approx(json.loads((folder / "scores.json").read_text()), rel=1e-5)


def test_saved_concepts_keep_their_names_topics_and_words(folder):
    assert [each for name, each in all_concepts().items() if name not in PRESETS] == [
        Concept("Winter sports", "skiing", ("ski", "snow", "ski boots"), ("flu",)),
        Concept("grippe é", "grippe é", ("flu", "#fever"), ()),
    ]


@pytest.mark.parametrize("has_file", [False, True])
def test_a_draft_is_offered_with_its_edits(folder, study, has_file):
    file = folder / "study.toml" if has_file else None
    if file:
        # The lock file held the study's absolute path, which a fixture cannot.
        next(folder.glob("state/drafts/*.lock")).write_bytes(os.fsencode(file))
    (draft,) = abandoned_drafts(study, file)
    assert draft.read() == (study.changed(min_z=0.1, positive="flu, cough"), JobSettings())
    draft.release()
