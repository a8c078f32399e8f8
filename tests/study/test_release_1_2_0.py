"""A study and its output folder, as release 1.2.0 wrote them from simulated data."""

import datetime as dt
import shutil
from pathlib import Path

import pytest

from core.study.file import open_study_and_jobs, save_study


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("release_1_2_0"), tmp_path / "copy")


def test_a_study_opens_whole_and_saves_unchanged(folder):
    file = folder / "study.toml"
    written = file.read_bytes()
    study, jobs = open_study_and_jobs(file)
    assert (study.horizon, study.refit, study.report_days) == (2, "month", 3)
    assert (study.skip, study.learn_from) == (("2011-01-01:2011-03-31",), folder / "truth.csv")
    assert (study.as_of, study.tuned_until) == (dt.date(2015, 9, 1), dt.date(2014, 7, 31))
    assert (jobs.compare.models, jobs.impact.start) == (("ridge", "ar"), dt.date(2015, 1, 1))
    save_study(study, file, jobs)
    assert file.read_bytes() == written


def test_its_weekly_job_goes_on_in_the_same_folder_with_the_same_columns(folder, cli):
    out = folder / "out"
    before = {file.name: file.read_text() for file in out.glob("[a-z]*")}
    assert cli("nowcast", folder / "study.toml", "--out", out).code == 0
    for name, text in before.items():
        assert (out / name).read_text() != text
        if name.endswith(".csv"):
            assert (out / name).read_text().startswith(text.splitlines()[0])
