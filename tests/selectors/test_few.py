"""One, two or three queries follow a true epidemic, and still do not follow a spike."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.engine import Engine
from core.selectors import guard
from core.selectors.guard import Figures
from tests.simulated import simulate

DATA, TRAIN = simulate(), np.arange(260)
SUMMER = 266
WEEKS = np.arange(len(DATA.truth))
EPIDEMIC = 1 + 9 * np.exp(-0.5 * ((WEEKS - 286) / 5) ** 2) * (WEEKS > 260)


def queries(width):
    """The first follows the disease. The others are noise, and cannot vouch for it."""
    return DATA.values[:, [0, -1, -2][:width]].copy()


def stepped(values, factor, length):
    values = values.copy()
    values[SUMMER : SUMMER + length] *= factor
    return values


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_record_that_builds_up_is_followed(width):
    values = queries(width)
    values[:, 0] *= EPIDEMIC
    assert values[:, 0].max() > 3 * values[TRAIN, 0].max()
    prepared, _ = guard.prepare(values, TRAIN, True)
    assert prepared[:, 0].max() > 0.9 * values[:, 0].max()


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_scare_that_the_truth_denies_stays_held_back(width):
    values = queries(width)
    values[:, 0] = stepped(values[:, 0], 60, 8)
    prepared, actions = guard.prepare(values, TRAIN, True, Figures.of(DATA.truth, TRAIN, 1))
    assert prepared[SUMMER : SUMMER + 8, 0].max() < values[TRAIN, 0].max()
    assert [bool(each.doubt) for each in actions if each.column == 0] == [True] + [False] * 7


def test_a_jump_is_believed_once_the_truth_confirms_it():
    values, truth = stepped(queries(1), 40, 8), stepped(DATA.truth, 40, 8)
    for delay in 1, 3:
        _, actions = guard.prepare(values, TRAIN, True, Figures.of(truth, TRAIN, delay))
        assert [each.row for each in actions] == list(range(SUMMER, SUMMER + delay))


def test_with_no_figures_a_jump_is_believed_only_if_it_lasts():
    values = stepped(queries(1), 40, 8)
    prepared, last = guard.prepare(values, TRAIN, True)[0], SUMMER + 7
    assert prepared[SUMMER + 1, 0] < values[SUMMER + 1, 0] / 2
    assert prepared[last, 0] == values[last, 0]


@given(st.integers(0, 2**32 - 1), st.integers(1, 3), st.integers(34, 58), st.integers(1, 3))
def test_no_later_query_or_figure_is_evidence(seed, width, cut, delay):
    rng, train = np.random.default_rng(seed), np.arange(30)
    truth = rng.lognormal(0, 1, 60) * np.where(np.arange(60) < 30, 1, 5)
    values = truth[:, None] * rng.lognormal(0, 0.6, (60, width))
    whole = Figures.of(truth, train, delay)
    known = np.where(np.arange(cut) < cut - delay, truth[:cut], np.nan)
    part = Figures.of(known, train, delay)
    np.testing.assert_array_equal(
        guard.prepare(values[:cut], train, True, part)[0],
        guard.prepare(values, train, True, whole)[0][:cut],
    )


def lone_run(folder, values, truth, **settings):
    data = DATA.changed(values=values, truth=truth, names=("flu",))
    return Engine().run(data.study(folder, min_z="off", test_from="2015-08-01", **settings))


def test_a_one_term_download_follows_an_epidemic_as_if_unguarded(tmp_path):
    data = queries(1) * EPIDEMIC[:, None], DATA.truth * EPIDEMIC
    guarded, free = (lone_run(tmp_path, *data, unguarded=each) for each in (False, True))
    assert np.nanmax(guarded.backtest.estimate) > 2 * DATA.truth.max()
    assert guarded.metrics.mae < 1.1 * free.metrics.mae


def test_the_interval_covers_both_cases_while_nothing_can_tell(tmp_path):
    values = stepped(queries(1), 15, 1)
    found = lone_run(tmp_path, values, DATA.truth, model="ols")
    assert found.backtest.lower[SUMMER] < DATA.truth[SUMMER]
    assert found.backtest.upper[SUMMER] > 0.8 * 15 * DATA.truth[SUMMER]
    assert (np.diff(found.backtest.quantiles[SUMMER]) >= 0).all()
    assert not found.warnings and "Held back" in found.notes[-1]
