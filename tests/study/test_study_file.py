import contextlib
import datetime as dt
import shutil
import tomllib
from dataclasses import fields

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.engine import Engine
from core.study.file import open_study, open_study_and_jobs, save_study
from core.study.jobs import CompareSettings, JobSettings, SweepSettings
from core.study.settings import Study
from core.support.errors import InputError

reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

# A file as format 1 stores it. Every later release must open it with these meanings.
FORMAT_1 = """
format = 1
queries = ["downloads", "../more.csv"]
truth = "ili.csv"
truth_column = "% WEIGHTED ILI"
where = ["REGION=Texas"]
positive = ["flu", "sore throat"]
negative = []
min_z = 1.5
min_r = "off"
include = ["tamiflu"]
exclude = ["flu jab"]
embeddings = "./vectors.bin"
language = "dutch"
model = "gp"
test_from = 2012-08-01
test_to = 2015-07-31
season_start = "08-01"
refit = "step"
window = 104
truth_delay = 2
penalty_choice = "subset"
preselect = true
unguarded = true
"""


def opened(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    return open_study(tmp_path / "study.toml")


def test_format_1_opens_whole_and_saves_unchanged(tmp_path):
    study = opened(tmp_path, FORMAT_1)
    assert study.queries == (tmp_path / "downloads", tmp_path.parent / "more.csv")
    assert study.embeddings == str(tmp_path / "vectors.bin")
    assert (study.negative, study.min_r, study.test_from) == ((), "off", dt.date(2012, 8, 1))
    save_study(study, tmp_path / "again.toml")
    assert tomllib.loads((tmp_path / "again.toml").read_text()) == tomllib.loads(FORMAT_1)


def test_a_study_moves_with_its_folder(simulated_study, tmp_path):
    save_study(simulated_study, tmp_path / "simulated" / "study.toml")
    expected = Engine().run(simulated_study).metrics
    shutil.move(tmp_path / "simulated", tmp_path / "moved")
    assert Engine().run(open_study(tmp_path / "moved" / "study.toml")).metrics == expected


def test_a_hub_models_name_is_not_taken_for_a_path(tmp_path):
    save_study(Study(embeddings="intfloat/e5-small-v2"), tmp_path / "study.toml")
    assert open_study(tmp_path / "study.toml").embeddings == "intfloat/e5-small-v2"


def test_a_study_as_people_type_it(tmp_path):
    typed = '\ufeffMin-R = "0,4"\r\nmodel = "GP"\r\npositive = "flu,  fever,"\r\ntest_to="2015/7/1"'
    clean = Study(min_r=0.4, model="gp", positive=("flu", "fever"), test_to=dt.date(2015, 7, 1))
    assert opened(tmp_path, typed) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("postive = ['flu']", "unknown key 'postive'. Did you mean 'positive'"),
        ("model = 'elastic'", "did you mean 'elastic-net'"),
        ("format = 2", "Upgrade flutui"),
        ("[sweep]\ntabel = 'gp'", r"under \[sweep\]. Did you mean 'table'"),
        ("[compare]\nwindow = 52", "go above the first table"),
        ("impact = 1", r"under a line \[impact\]"),
        ("min_r = 3", "from -1 to 1"),
        ("model = gp", "not valid TOML.*line 1"),
        ("min_r = 0.1\nmin-r = 0.2", "twice"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"study.toml.*{cause}"):
        opened(tmp_path, text)


@reusing_tmp_path
@given(words=st.lists(st.text(), max_size=3), query=st.text())
def test_any_text_survives_saving(tmp_path, words, query):
    study = Study(positive=words, exclude=[query])
    save_study(study, tmp_path / "study.toml")
    assert open_study(tmp_path / "study.toml") == study


@pytest.mark.parametrize("key", [each.name for each in fields(Study)])
def test_a_value_of_any_type_is_taken_or_refused_cleanly(tmp_path, key):
    values = ["1", "-1", "nan", "1e400", "true", "''", "'~nobody/x'", '"\\u0000"', "[[1]]", "[]"]
    for value in [*values, "{a=1}", "2020-01-01T00:00:00", "01:02:03", f"'{'x' * 5000}'"]:
        with contextlib.suppress(InputError):
            study = opened(tmp_path, f"{key} = {value}")
            assert study.changed() == study


def test_saving_keeps_comments_order_and_spelling(tmp_path):
    typed = """\
# For the Monday meeting
Min-R = "0,4"   # as agreed

positive = [
  "#flu",  # the tag
  "fever",
]
model = "gp"  # slow
truth_delay = 1
window = 104 # two years"""
    study = opened(tmp_path, typed).changed(
        positive="#flu, cough", model=None, window=52, refit="step"
    )
    save_study(study, tmp_path / "study.toml")
    assert open_study(tmp_path / "study.toml") == study
    assert (tmp_path / "study.toml").read_text() == (
        '# For the Monday meeting\nMin-R = "0,4"   # as agreed\n\n'
        '# the tag\npositive = [\n    "#flu",\n    "cough",\n]\n'
        '# slow\ntruth_delay = 1\nwindow = 52 # two years\nrefit = "step"\n'
    )


def test_a_jobs_table_keeps_its_comments_and_stays_below_the_settings(tmp_path):
    typed = "min_r = 0.4\n\n# For the paper\n[sweep] # all\nR-grid = [0.1] # fine\n"
    study, file = opened(tmp_path, typed).changed(window=52), tmp_path / "study.toml"
    save_study(study, file)
    typed = typed.replace("0.4\n", "0.4\nwindow = 52\n")
    assert file.read_text() == typed
    jobs = JobSettings(
        SweepSettings(r_grid=0.1, table="gp"), CompareSettings(outside=tmp_path / "a.csv")
    )
    save_study(study, file, jobs)
    assert file.read_text() == typed + 'table = "gp"\n\n[compare]\noutside = "a.csv"\n'
    assert open_study_and_jobs(file) == (study, jobs)


@pytest.mark.parametrize(
    "typed",
    [
        "[sweep]\ntable = 'gp'\nr_grid = 0.1",
        "sweep = { table = 'gp', r_grid = 0.1 }",
        "sweep.table = 'gp'\nmin_r = 0.2\nsweep.r_grid = 0.1",
    ],
)
@pytest.mark.parametrize("sweep", [{}, {"table": "similarity"}, {"table": "gp", "r_grid": 0.1}])
def test_any_spelling_of_a_table_can_be_saved_over(tmp_path, typed, sweep):
    saved = opened(tmp_path, typed).changed(window=52), JobSettings(SweepSettings(**sweep))
    save_study(saved[0], tmp_path / "study.toml", saved[1])
    assert open_study_and_jobs(tmp_path / "study.toml") == saved
