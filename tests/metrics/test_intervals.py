import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal, stats

from core import Engine
from core.metrics import intervals
from core.metrics.intervals import LEVELS, LOWER, MEDIAN, UPPER, quantiles, weighted_interval_score
from tests.simulated import simulate

rates = st.floats(0, 1e6, allow_subnormal=False)


def test_levels_are_the_hubs_literals():
    written = [str(level) for level in LEVELS.tolist()]
    assert written[:5] == ["0.01", "0.025", "0.05", "0.1", "0.15"]
    assert len(written) == 23 and max(map(len, written)) == 5
    assert LEVELS[[LOWER, MEDIAN, UPPER]].tolist() == [0.05, 0.5, 0.95]


@given(
    arrays(float, st.tuples(st.just(2), st.integers(0, 40)), elements=rates | st.just(np.nan)),
    arrays(float, 3, elements=rates),
)
def test_quantiles_are_ordered_finite_and_never_negative(past, estimates):
    found = quantiles(*past, estimates, 52)
    assert np.isfinite(found).all() and (found >= 0).all()
    assert (np.diff(found) >= 0).all()
    assert (found[:, MEDIAN] == estimates).all()


@pytest.mark.parametrize("count", [5, 12, 200])
def test_the_90_percent_interval_holds_with_few_errors_or_many(count):
    rng, held = np.random.default_rng(count), []
    for _ in range(400):
        estimates = rng.lognormal(1, 0.7, count + 10)
        truth = estimates * rng.lognormal(0, 0.2, count + 10)
        found = quantiles(truth[:count], estimates[:count], estimates[count:], 52)
        held.append((found[:, LOWER] <= truth[count:]) & (truth[count:] <= found[:, UPPER]))
    assert 0.86 <= np.mean(held) <= 0.94


def test_intervals_widen_with_the_rate_and_ignore_its_unit():
    rng = np.random.default_rng(0)
    past = rng.lognormal(1, 0.7, 150)
    truth, estimates = past + rng.normal(0, 0.1, 150).clip(-0.3), np.array([0.0, 1, 3, 10, 100])
    found = quantiles(truth, past, estimates, 52)
    assert (np.diff(found[:, UPPER] - found[:, LOWER]) > 0).all()
    np.testing.assert_allclose(quantiles(1e5 * truth, 1e5 * past, 1e5 * estimates, 52), 1e5 * found)


def test_recent_errors_count_more_than_old_ones():
    past, errors = np.full(400, 10.0), np.repeat([3.0, 0.3], 200)
    improving, worsening = (quantiles(past + e, past, past[:1], 12) for e in (errors, errors[::-1]))
    assert improving[0, UPPER] == pytest.approx(10.3, abs=0.05)
    assert worsening[0, UPPER] == pytest.approx(13, abs=0.05)


def test_a_standardised_target_may_go_below_zero():
    truth = np.sin(np.arange(100.0))
    (found,) = quantiles(truth, truth + 0.1, np.array([-0.5]), 52)
    assert found[LOWER] < -0.5 < found[UPPER] < 0


def test_the_score_equals_its_definition_by_intervals():
    bounds = 5 + 4 * LEVELS

    def by_intervals(truth):
        total = abs(truth - bounds[MEDIAN]) / 2
        for level, low, high in zip(LEVELS[:MEDIAN], bounds, bounds[::-1], strict=False):
            outside = max(low - truth, 0) + max(truth - high, 0)
            total += level * (high - low + outside / level)
        return total / (MEDIAN + 0.5)

    truths = np.array([2.0, 6.5, 11.0])
    found = weighted_interval_score(np.append(truths, np.nan), np.tile(bounds, (4, 1)))
    assert found == pytest.approx(np.mean([by_intervals(each) for each in truths]))


def walk(truth, estimates, first, distance=1):
    """The quantiles of each period from `first`, from the figures known `distance` before it."""
    stops = np.arange(first, len(truth)) - distance + 1
    return np.concatenate(
        [
            quantiles(
                truth[:stop], estimates[:stop], estimates[[stop + distance - 1]], 52, distance
            )
            for stop in stops
        ]
    )


def held(truth, found):
    return (found[:, LOWER] <= truth) & (truth <= found[:, UPPER])


def held_by_era(distance):
    """In two calm years, two whose errors are four times as large, and two calm ones again."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(8):
        runs = signal.lfilter([1], [1, -0.85], rng.normal(size=500))
        estimates = rng.lognormal(1, 0.3, 500)
        truth = estimates * np.exp(runs * np.repeat([0.03, 0.03, 0.03, 0.12, 0.03], 100))
        found = walk(truth, estimates, 200, distance)
        shares.append(held(truth[200:], found).reshape(3, 100).mean(axis=1))
    return np.mean(shares, axis=0)


@pytest.mark.parametrize("distance", [1, 3])
def test_following_the_last_errors_halves_the_miss_in_coverage(distance, monkeypatch):
    following = held_by_era(distance)
    monkeypatch.setattr(intervals, "_MOST_PERSISTENCE", 0)
    steady = held_by_era(distance)
    assert following.mean() == pytest.approx(0.9, abs=0.03)
    assert np.abs(following - 0.9).sum() < 0.5 * np.abs(steady - 0.9).sum()


def test_intervals_widen_with_the_distance_from_the_last_figure():
    past = np.full(200, 10.0)
    truth = past * np.random.default_rng(0).lognormal(0, 0.03, 200)
    uppers = [quantiles(truth, past, past[:1], 52, far)[0, UPPER] for far in (1, 13, 52, 208)]
    assert (np.diff(uppers) > 0).all()
    assert uppers[0] < 11 and 13 < uppers[-1] < 17


@pytest.mark.parametrize("unit", [1, 0.37], ids=["counts", "rates"])
def test_small_counts_with_runs_of_zeros_get_about_poissons_interval(unit):
    rng, weeks = np.random.default_rng(0), np.arange(440)
    means = 0.03 + 6 * np.exp(-0.5 * ((weeks % 52 - 23) / 3) ** 2)
    counts = rng.poisson(means)
    found = walk(unit * counts, unit * means, 200) / unit
    low, high = stats.poisson.interval(0.9, means)
    exactly_held = (low <= counts) & (counts <= high)
    assert held(counts[200:], found).mean() == pytest.approx(exactly_held[200:].mean(), abs=0.03)
    peaks, troughs = means[200:] > 5.9, means[200:] < 0.04
    exact = low.max(), high.max()
    assert found[peaks][:, [LOWER, UPPER]].mean(axis=0) == pytest.approx(exact, abs=1.5)
    assert (found[troughs, LOWER] == 0).all() and (found[troughs, UPPER] < 2).all()


def test_after_nothing_but_zeros_a_rise_still_has_an_interval():
    (found,) = quantiles(np.zeros(100), np.zeros(100), np.array([4.0]), 52)
    assert found[LOWER] < 3 and found[UPPER] > 6


def test_an_estimate_years_past_the_last_figure_has_a_wide_interval(tmp_path):
    data = simulate(years=8)
    data.truth[208:] = np.nan
    backtest = Engine().run(data.study(tmp_path)).backtest
    reach = backtest.upper / backtest.estimate - 1
    assert reach[208] < 0.25 and reach[-1] > 0.38
