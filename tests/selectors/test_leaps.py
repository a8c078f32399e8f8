"""All the queries leap or step together."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.engine import Engine
from core.selectors.guard import Figures, leap_factors
from core.selectors.leaps import find_leaps
from tests.simulated import FLU, arguments, simulate

DATA, TRAIN, SUMMER = simulate(), np.arange(260), 264


def factors(values, truth=DATA.truth):
    return leap_factors(find_leaps(values), Figures.of(truth, TRAIN, 1), 260)[0][:, 0]


def stepped(values, factor, length=1000):
    values = values.copy()
    values[SUMMER : SUMMER + length] *= factor
    return values


@pytest.mark.parametrize("seed", range(5))
def test_epidemics_are_no_leaps(seed):
    assert not find_leaps(simulate(seed).values)


@pytest.mark.parametrize("factor", [0.5, 2, 10])
@pytest.mark.parametrize("length", [1, 3, 1000])
def test_a_leap_is_divided_out_for_as_long_as_it_lasts(factor, length):
    planted = stepped(np.ones(len(DATA.ends)), factor, length)
    assert factors(stepped(DATA.values, factor, length)) == pytest.approx(planted, rel=0.1)


def test_a_leap_is_believed_once_the_figures_leap_too():
    found = factors(stepped(DATA.values, 3), stepped(DATA.truth, 3))
    assert found[SUMMER] > 2.5 and (found[SUMMER + 1 :] == 1).all()


@pytest.mark.parametrize("factor", [np.linspace(3, 20, len(FLU)), np.full(2, 10)])
def test_an_uneven_leap_or_one_of_few_queries_is_left_in_doubt(factor):
    values = stepped(DATA.values[:, : len(factor)], factor)
    found, (action,) = leap_factors(find_leaps(values), Figures.of(DATA.truth, TRAIN, 1), 260)
    assert (found == 1).all() and action.row == SUMMER and action.doubt[1] > 3


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.integers(32, 79))
def test_later_periods_and_figures_change_nothing(seed, width, cut):
    rng, train = np.random.default_rng(seed), np.arange(30)
    scale = np.cumprod(rng.choice([1, 0.2, 5], (80, 1), p=[0.94, 0.03, 0.03]), axis=0)
    values = scale * rng.lognormal(4, 0.1, (80, width)) * (rng.random((80, width)) > 0.01)
    truth = scale[:, 0] ** rng.random() * rng.lognormal(0, 0.1, 80)
    whole, _ = leap_factors(find_leaps(values), Figures.of(truth, train, 1), 30)
    known = Figures.of(np.append(truth[: cut - 1], np.nan), train, 1)
    assert leap_factors(find_leaps(values[:cut]), known, 30)[0] == pytest.approx(whole[:cut])


def test_a_query_only_model_recovers_from_a_lasting_step(tmp_path):
    def run(values, name):
        return Engine().run(DATA.changed(values=values).study(tmp_path / name))

    clean, found = run(DATA.values, "clean"), run(stepped(DATA.values, 1.5), "stepped")
    assert found.metrics.mae < 1.3 * clean.metrics.mae
    assert any(f"rose together on {DATA.ends[SUMMER]}" in note for note in found.notes)


def test_the_newest_leap_widens_the_interval_and_a_note_says_why(cli, tmp_path):
    rows = slice(SUMMER + 1)
    data = DATA.changed(ends=DATA.ends[rows], values=stepped(DATA.values, 3)[rows])
    data = data.changed(truth=np.append(DATA.truth[:SUMMER], np.nan))
    document = json.loads(cli("nowcast", *arguments(data.study(tmp_path)), "--format=json").out)
    (found,) = document["estimates"]
    assert found["lower"] < DATA.truth[SUMMER] < found["upper"] / 1.8
    assert any("allows for the other reading" in note for note in document["notes"])


def test_real_searches_that_double_leave_the_real_figure_inside_the_interval(cli, reference):
    folder = reference / "data/trouble/surges"
    files = folder / "searches_doubled.csv.gz", "--truth", folder / "ili_2024.csv"
    outcome = cli("nowcast", *map(str, files), "--as-of=2024-11-25", "--format=json")
    (found,) = json.loads(outcome.out)["estimates"]
    assert found["lower"] < 2.89 < 4 < found["upper"]
