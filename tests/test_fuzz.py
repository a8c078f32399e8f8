"""Damaged input gives a result or a message, never a traceback.

For a long search, run it with `--hypothesis-profile=fuzz`.
"""

import json
import re
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.data.series.dataset import load_dataset
from core.data.series.reader import read_queries
from core.data.series.regions import load_regions
from core.data.settings import DataSettings, ReadSettings
from core.engine import Engine
from core.export.hubverse.request import open_round, request_of
from core.export.hubverse.settings import HubSettings
from core.export.hubverse.targets import chosen_tasks
from core.export.hubverse.tasks import read_rounds
from core.nowcast import nowcast
from core.study.file import open_study, save_study
from core.support.errors import InputError
from tests.data.test_hostile import PIECES, SEEDS
from tests.export.test_hubverse import LAST, hub_of, task

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WEEKS = np.datetime64(LAST) + 7 * np.arange(-39, 1)
RATES = "date,cases\n" + "".join(f"{end},{20 + at * 7 % 11}\n" for at, end in enumerate(WEEKS))
DATES = [
    "Datum;a\n29. Dezember 2019;1\n5. Januar 2020;2\n12. Januar 2020;3\n",
    "semana,a\n1 de marzo de 2020,1\n8 de marzo de 2020,2\n15 de marzo de 2020,3\n",
    "週,a\n2020年1月5日,1\n2020年1月12日,2\n2020年1月19日,3\n",
    "месяц,a\nянв. 2020,1\nфевр. 2020,2\nмарт 2020,3\n",
    'week,a\n"Dec 29, 2019 - Jan 4, 2020",1\n"Jan 5 - 11, 2020",2\n"Jan 12 - 18, 2020",3\n',
    "time,a\n2020-01-01T23:00:00+02:00,1\n2020-01-02T23:00:00Z,2\n2020-01-03 23:00,3\n",
    "week,a\n2020-W52,1\n2020-W53,2\n2021-W01,3\n",
]
REPORTS = [
    "date,as_of,a\n2020-01-04,2020-01-06,1\n2020-01-04,2020-01-13,2\n2020-01-11,2020-01-13,3\n",
    "epiweek,issue,a\n202001,202001,1\n202001,202002,2\n202002,202002,3\n202003,202003,\n",
    "date,report_time,a\n01/04/2020,01/06/2020 10:00,1\n01/11/2020,01/13/2020 9:00,2\n",
]
REGIONS = [
    "date,state,a\n2020-01-04,TX,1\n2020-01-04,Ohio,2\n2020-01-11,TX,3\n2020-01-11,Ohio,4\n",
    "date,48,US-OH\n2020-01-04,1,2\n2020-01-11,3,5\n",
    "date,flu: (Texas),flu: (Ohio)\n2020-01-04,7,2\n2020-01-11,3,1\n",
    "date,as_of,region,a\n2020-01-04,2020-01-06,TX,1\n2020-01-04,2020-01-13,OH,2\n"
    "2020-01-11,2020-01-13,TX,3\n2020-01-11,2020-01-20,OH,4\n",
]
STUDY = """truth = "t.csv"  # weekly
model = "naive"
as_of = 2024-01-01
skip = ["2023-05-01:2023-06-01"]
truth_delay = 1
report_days = 2
window = 30
season_start = "08-01"
[sweep]
r_grid = [0.1, 0.2]
"""
ODD = "0001", "9999", "99999999999999", "-1", "0", "00", "53", "null", "[]", "{}", '""', "true"
pieces = st.sampled_from([*PIECES, *ODD, *"():[]="]) | st.text(max_size=3)


@st.composite
def damaged(draw, texts, least=1):
    """One of the texts, with a few of its words, numbers or marks replaced or added to."""
    parts = re.findall(r"\d+|\w+|\W", draw(st.sampled_from(texts)))
    rng = draw(st.randoms(use_true_random=True))
    for piece in draw(st.lists(pieces, min_size=least, max_size=3)):
        at = rng.randrange(len(parts))
        parts[at] = rng.choice([piece, piece, piece + parts[at], rng.choice(parts)])
    return "".join(parts)


@contextmanager
def files(texts):
    """A folder of these, within which a clear refusal is as good as a result."""
    with tempfile.TemporaryDirectory() as name, suppress(InputError):
        for path, text in texts.items():
            (path := Path(name, path)).parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
        yield Path(name)


def assert_sound(table):
    assert table.values.shape == (len(table.ends), len(table.names))
    assert not np.isinf(table.values[:, :]).any()
    assert (np.diff(table.ends).astype(int) > 0).all()


@given(damaged(SEEDS + DATES))
def test_tables_and_dates(text):
    with files({"q.csv": text}) as folder:
        assert_sound(read_queries([folder], ReadSettings()))


@given(damaged(REPORTS), damaged(["ili-2020-01-20", "20200120", "x 2020-W03", "20.01.2020"], 0))
def test_report_dates(text, name):
    name = re.sub(r"[/\0]", "", name)
    with files({f"{name}.csv": text, "ili-2020-01-06.csv": REPORTS[0]}) as folder:
        with suppress(InputError):
            assert_sound(read_queries([folder], ReadSettings()))
        assert_sound(load_dataset(DataSettings(truth=folder)).figures)


@given(damaged(REGIONS, 0), damaged(REGIONS, 0), st.just("all") | damaged(["TX", "US-OH"], 0))
def test_regions(truth, queries, region):
    with files({"t.csv": truth, "q.csv": queries}) as folder:
        settings = DataSettings(queries=folder / "q.csv", truth=folder / "t.csv")
        for dataset in load_regions(settings, [region]).datasets.values():
            assert_sound(dataset)


@given(
    damaged([STUDY])
    | st.builds(
        STUDY.replace, st.sampled_from(re.findall(r"\d+", STUDY)), st.sampled_from(ODD), st.just(1)
    )
)
def test_study_files_and_their_settings(text):
    with files({"t.csv": RATES, "study.toml": text}) as folder:
        study = open_study(folder / "study.toml")
        save_study(study, folder / "study.toml")
        assert open_study(folder / "study.toml") == study
        for each in nowcast(Engine(), study.changed(horizon=0)).estimates:
            assert each.lower <= each.estimate <= each.upper


@given(damaged([json.dumps(hub_of(task("admissions", "count")), separators=(",", ":"))]))
def test_a_hubs_tasks(text):
    with files({"t.csv": RATES, "tasks.json": text}) as folder:
        chosen = open_round(read_rounds(folder / "tasks.json"), None, LAST)
        datasets = {"": load_dataset(DataSettings(truth=folder / "t.csv"))}
        first, *_ = chosen_tasks(chosen, {"": datasets}, [])[0][""]
        assert request_of(chosen, first, datasets, HubSettings(location="US")).periods
