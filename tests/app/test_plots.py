"""Charts put points where they belong, and survive anything."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from core.export.chart import Chart, Line, date_ticks
from flutui.plots import chart_text, draw, row_scale

ABUSE = """
import itertools, warnings
import numpy as np
from flutui.plots import MARKERS, draw
from core.export.chart import Chart, Line

warnings.simplefilter("error")
rng = np.random.default_rng(0)
odd = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e9, 1e-320, 0.0, 5.0]
sizes = [(0, 0), (1, 1), (5, 2), (9, 3), (80, 12), (200, 50)]
for count, size, style in itertools.product([0, 1, 2, 40, 3000], sizes, MARKERS):
    series = rng.normal(size=(4, count))
    for values in series:
        spoiled = rng.random(count) < rng.choice([0.05, 0.5, 1])
        values[spoiled] = rng.choice(rng.choice(odd, rng.integers(1, 4)), spoiled.sum())
    lines = Line("a", series[0], 0), Line("b", series[1], 1)
    x = np.datetime64("2010-01-02") + np.timedelta64(7, "D") * np.arange(count)
    chart = Chart(x, lines, tuple(series[2:]), (0,) * bool(count), from_zero=rng.random() < 0.5)
    assert draw(chart, *size, style).glyphs.shape == size[::-1]
print("survived")
"""


def test_gaps_and_outliers_cannot_abort_plotext():
    assert subprocess.check_output([sys.executable, "-c", ABUSE], text=True) == "survived\n"


def test_a_worked_example():
    text = chart_text(
        Chart(np.arange(5.0), (Line("flat", np.array([2, 2, np.nan, 0, 0]), 0),)), 14, 5
    )
    assert text.splitlines()[0] == "  ⠒⠒ flat"
    top, middle, bottom = (line.ljust(14) for line in text.splitlines()[1:4])
    assert top[0] + bottom[0] == "20" and not middle.strip()
    assert top[2:5].strip() and not top[6:].strip(), "the line stops at the gap"
    assert bottom[11:].strip() and not bottom[1:10].strip()


def test_a_one_day_spike_shows_in_a_long_series_and_a_wild_one_does_not_flatten_it():
    truth, wild = np.ones(10_000), np.ones(10_000)
    truth[7_000], wild[100] = 9, 1e9
    drawing = draw(
        Chart(np.arange(10_000), (Line("", truth, 0), Line("", wild, 1))), 60, 21, "ascii"
    )
    heights = (drawing.inks == 0).sum(axis=0)
    assert abs(heights.argmax() - drawing.columns[7_000]) <= 1 and heights.max() >= 4


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(2, 60))
@example(1.9, 1.5, 38)
def test_the_scale_holds_the_data_and_its_labels_are_evenly_spaced_rows(low, span, rows):
    bottom, top, ticks = row_scale(low, low + span, rows)
    assert bottom <= low and low + span <= top
    places = np.array([(value - bottom) / (top - bottom) * rows - 0.5 for value, _ in ticks])
    assert places == pytest.approx(places.round(), abs=1e-3)


def test_dates_are_labelled_on_the_calendar():
    first, last = np.array(["2012-08-04", "2015-08-01"], "datetime64[D]").astype(float)
    assert [label for _, label in date_ticks(first, last, 40)] == ["2013", "2014", "2015"]
    assert date_ticks(first, last, 80)[0] == (15706.0, "Jan 2013")


def test_a_symbol_far_above_the_truth_is_drawn_at_its_own_height():
    truth, newest = np.array([[1, 2, np.nan, np.nan], [np.nan, np.nan, 10, 20]])
    chart = Chart(np.arange(4), (Line("nowcast", newest, 4, "diamond"), Line("truth", truth, 0)))
    higher, lower = np.nonzero(draw(chart, 40, 22, "braille").glyphs == "◆")[0]
    assert lower - higher > 7
