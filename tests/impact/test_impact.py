"""The assessment, on simulated panels whose true effect is known."""

import datetime as dt
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from core.data.table import DAY, Table
from core.impact.areas import find_areas
from core.impact.assess import assess_panel
from core.impact.placebo import critical_score, p_value
from core.study.impact import ImpactSettings
from core.support.errors import Cancelled, InputError
from core.support.progress import Monitor

BEFORE = 104


def simulated(areas=30, effect=0.0, seed=0, before=BEFORE, after=30, treated=1):
    """Shared epidemics, and for each area its own level, slow drift and noise."""
    random, weeks = np.random.default_rng(seed), np.arange(before + after)
    epidemic = 1 + 5 * np.exp(3 * (np.cos(2 * np.pi * (weeks - before - 15) / 52) - 1))
    noise = random.normal(size=(2, len(weeks), areas)) * random.uniform(0.5, 2, areas)
    values = epidemic[:, None] * np.exp(0.04 * noise[0] + 0.005 * noise[1].cumsum(axis=0))
    values *= random.uniform(1, 10, areas)
    values[before:, :treated] *= 1 + effect
    ends = np.datetime64("2020-01-04") + 7 * DAY * (weeks - before)
    return Table(ends, "weekly", tuple(f"Area {area}" for area in range(areas)), values)


def assessed(panel, **changes):
    return assess_panel(panel, ImpactSettings(**{"treated": "Area 0", "start": 2020} | changes))


@pytest.mark.parametrize("method", ["placebo", "bootstrap"])
@pytest.mark.parametrize("effect", [-0.5, 0.8])
def test_recovers_a_planted_effect(effect, method):
    impact = assessed(simulated(effect=effect), method=method)
    observed, projected = impact.observed[BEFORE:], impact.projected[BEFORE:]
    assert impact.significant
    assert (1 + impact.theta) / (1 + effect) == pytest.approx(1, abs=0.12)
    assert impact.delta == pytest.approx(observed.mean() - projected.mean())
    assert impact.theta == pytest.approx(impact.delta / projected.mean())
    assert sum(control.weight for control in impact.controls) == pytest.approx(1)


@pytest.mark.parametrize(("areas", "treated"), [(11, 1), (25, 1), (16, 3)])
def test_false_alarms_are_near_their_level(areas, treated):
    names = [f"Area {area}" for area in range(treated)]
    alarms = [assessed(simulated(areas, seed=s), treated=names).significant for s in range(200)]
    assert 0.01 <= np.mean(alarms) <= 0.08


def test_the_detectable_drop_is_found_four_times_in_five():
    found = []
    for seed in range(100):
        drop = assessed(simulated(20, seed=seed)).detectable
        found.append(assessed(simulated(20, -drop, seed)).significant)
    assert 0.7 <= np.mean(found) <= 0.92


@given(
    st.integers(0, 999),
    st.lists(st.floats(0, 2), min_size=3, max_size=3),
    st.sampled_from([1, 5, 30]),
    st.sampled_from(["placebo", "bootstrap"]),
)
def test_p_and_the_interval_agree(seed, factors, after, method):
    panel = simulated(12, seed=seed, after=after)
    panel.values[BEFORE:, 0] *= np.interp(range(after), [0, 15, 29], factors)
    impact = assessed(panel, method=method)
    assert 0 <= impact.p <= 1
    assert impact.theta_lower <= impact.theta <= impact.theta_upper
    assert impact.significant == (not impact.theta_lower <= 0 <= impact.theta_upper)


def test_p_is_the_rank_among_placebos():
    scores = np.arange(1.0, 20.0)
    assert p_value(scores, 19) == pytest.approx(1 / 20)
    assert p_value(scores, 17.5) == pytest.approx(2.5 / 20)
    assert p_value(scores, 0) == 1
    for p in (0.001, 0.05, 0.33):
        assert p_value(scores, critical_score(scores, p)) == pytest.approx(p)


def test_the_projection_ignores_treated_rates_after_the_fit():
    panel = simulated()
    changed = replace(panel, values=panel.values.copy())
    changed.values[BEFORE - 10 :, 0] *= 0.5
    first, second = (assessed(each, fit_to=panel.ends[-41].item()) for each in (panel, changed))
    assert np.array_equal(first.projected, second.projected)
    assert (~first.fitted & ~first.affected).sum() == 10
    assert second.theta == pytest.approx(-0.5, abs=0.05)


def test_units_and_column_order_do_not_matter():
    panel = simulated(effect=-0.1)
    values = (panel.values * np.arange(1, 31))[:, ::-1]
    first, second = (
        assessed(panel),
        assessed(Table(panel.ends, "weekly", panel.names[::-1], values)),
    )
    assert (second.theta, second.p) == pytest.approx((first.theta, first.p))


def test_several_treated_areas_are_averaged_and_are_no_controls():
    panel = simulated(effect=-0.3, treated=3)
    impact = assessed(panel, treated="area 0, AREA 1,Area 2", exclude="Area 3")
    assert np.allclose(impact.observed, panel.values[:, :3].mean(axis=1))
    assert impact.candidates == 26
    assert not {control.name for control in impact.controls} & set(panel.names[:4])
    assert impact.significant


def test_too_few_controls_give_an_estimate_but_no_verdict():
    impact = assessed(simulated(6, -0.5))
    assert impact.theta == pytest.approx(-0.5, abs=0.05)
    assert math.isnan(impact.p) and math.isnan(impact.theta_upper) and not impact.significant
    assert impact.verdict.startswith("Too few controls")


def test_gaps_and_zeros():
    panel = simulated(effect=-0.4)
    panel.values[np.random.default_rng(1).random(panel.values.shape) < 0.05] = np.nan
    panel.values[:60, 5], panel.values[:, 6], panel.values[BEFORE:, 7] = np.nan, 0, 0
    panel.values[30:40, 8], panel.values[70:75], panel.values[-3, 0] = 0, np.nan, np.nan
    impact = assessed(panel)
    assert impact.theta == pytest.approx(-0.4, abs=0.07)
    assert np.isfinite(impact.projected).all() and np.isfinite(impact.p)
    assert "Area 5, Area 6" in impact.warnings[1] and "Left out" in impact.warnings[0]


@pytest.mark.parametrize(("factor", "significant"), [(1.0, False), (0.9, True), (0.0, True)])
def test_a_panel_without_noise(factor, significant):
    panel = simulated()
    panel.values[:] = panel.values[:, :1] * np.arange(1, 31)
    panel.values[BEFORE:, 0] *= factor
    impact = assessed(panel)
    assert impact.theta == pytest.approx(factor - 1, abs=1e-9)
    assert impact.significant == significant


def test_a_long_history_is_fitted_on_its_last_three_years():
    panel = simulated(12, before=520)
    assert assessed(panel).fitted.sum() == 156
    assert assessed(panel, fit_from=2000).fitted.sum() == 520


def test_the_published_method_is_a_line_through_the_best_control():
    panel = simulated(effect=-0.2)
    lines = [linregress(rates, panel.values[:BEFORE, 0]) for rates in panel.values[:BEFORE, 1:].T]
    best = int(np.argmax([line.rvalue for line in lines]))
    impact = assessed(panel, method="bootstrap")
    assert [control.name for control in impact.controls] == [f"Area {best + 1}"]
    expected = lines[best].slope * panel.values[:, best + 1] + lines[best].intercept
    assert np.allclose(impact.projected, expected)
    group = assessed(panel, method="bootstrap", controls="Area 1,Area 2")
    assert [control.weight for control in group.controls] == [0.5, 0.5]


def test_names_may_hold_commas():
    names = ["Portland", "OR", "Portland, OR", "Salem, OR", "Zürich"]
    assert find_areas(["portland,or, salem, OR;ZÜRICH", "Portland"], names, "") == [2, 3, 4, 0]
    with pytest.raises(InputError, match="Did you mean 'Salem, OR'"):
        find_areas(["Salem"], names, "--treated")


def test_a_bare_year_is_all_of_it():
    settings = ImpactSettings(start="1989", end=2000)
    assert (settings.start, settings.end) == (dt.date(1989, 1, 1), dt.date(2000, 12, 31))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"treated": ""}, "Name the treated areas"),
        ({"treated": "Aera 1"}, "Did you mean 'Area 1'"),
        ({"start": None}, "--start DATE"),
        ({"start": 2030}, "No weeks that end from 2030-01-01"),
        ({"start": "2018-02-01"}, "Too little history: 4 weeks"),
        ({"end": 2019}, "is after --end"),
        ({"fit_to": 2020}, "must be before --start"),
        ({"controls": "Area 0"}, "both --treated and --controls"),
        ({"controls": "Area 1", "exclude": "Area 1"}, "No area is left"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        assessed(simulated(), **changes)


def test_unusable_rates_are_explained():
    panel = simulated()
    panel.values[:, 0] = np.random.default_rng(0).random(len(panel.ends))
    assert "poorly" in assessed(panel).warnings[0]
    with pytest.raises(InputError, match="needs a control with r"):
        assessed(panel, method="bootstrap")
    panel.values[:, 0] = 0
    with pytest.raises(InputError, match="is 0 in every period"):
        assessed(panel)
    panel.values[3, 4] = -99
    with pytest.raises(InputError, match="Area 4 is below zero on 2018-01-27"):
        assessed(panel)
    panel.values[:, 0] = np.nan
    with pytest.raises(InputError, match="no rates for Area 0"):
        assessed(panel)


@pytest.mark.parametrize("method", ["placebo", "bootstrap"])
def test_a_projection_of_zero_is_refused(method):
    panel = simulated()
    panel.values[:] = panel.values[:, :1]
    panel.values[BEFORE:, 1:] = 0
    with pytest.raises(InputError, match="about zero"):
        assessed(panel, method=method)


def test_can_be_cancelled():
    settings = ImpactSettings(treated="Area 0", start=2020)
    with pytest.raises(Cancelled):
        assess_panel(simulated(), settings, Monitor(should_stop=lambda: True))
