import math

import numpy as np
import pytest
from scipy import signal, stats

from core.metrics.scores import score
from core.metrics.significance import difference
from core.regressors.baselines import last_known, seasonal_average

NAN = np.nan


def test_a_worked_example():
    metrics = score(np.array([1, 2, 0, 4, NAN]), np.array([2.0, 2, 1, 2, 9]))
    assert (metrics.n, metrics.mae, metrics.mape, metrics.mse) == (4, 1, 50, 1.5)
    assert metrics.rmse == pytest.approx(math.sqrt(1.5))
    assert metrics.r == pytest.approx(stats.pearsonr([1, 2, 0, 4], [2, 2, 1, 2])[0])


def test_a_constant_estimate_has_no_correlation():
    assert math.isnan(score(np.arange(5.0), np.ones(5)).r)


@pytest.mark.parametrize("count", [3, 10, 156, 5000])
def test_the_paired_t_test_is_scipys(count):
    first, second = np.random.default_rng(count).normal(size=(2, count)) * [[1], [1.1]]
    expected = stats.ttest_rel(np.abs(first), np.abs(second)).pvalue
    assert difference(np.zeros(count), first, second).t_test_p == pytest.approx(expected, rel=1e-9)


def test_autocorrelated_errors_fool_the_t_test_but_not_diebold_mariano():
    errors = signal.lfilter([1], [1, -0.85], np.random.default_rng(0).normal(size=(400, 2, 156)))
    tests = [difference(np.zeros(156), *pair) for pair in errors]
    assert np.mean([test.t_test_p < 0.05 for test in tests]) > 0.25
    assert np.mean([test.significant for test in tests]) < 0.09


def test_a_real_gain_is_called_significant_and_a_tie_is_not():
    truth, noise = np.zeros(156), np.random.default_rng(1).normal(size=(2, 156))
    assert difference(truth, noise[0], 2 * noise[1]).verdict == "clearly ahead"
    assert difference(truth, 2 * noise[0], noise[1]).verdict == "clearly behind"
    assert difference(truth, noise[0], noise[0]).p == 1


def test_the_ratio_finds_a_threefold_error_that_peaks_hide_from_the_test_of_differences():
    peak = 1 + 5 * np.exp(-0.5 * ((np.arange(52) - 25) / 4) ** 2)
    noise = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(200, 2, 52)))
    tests = [difference(np.zeros(52), 3 * first, second) for first, second in noise * peak]
    assert np.mean([test.ratio_lower < 3 < test.ratio_upper for test in tests]) > 0.85
    assert np.mean([test.verdict == "clearly behind" for test in tests]) > 0.7
    assert np.mean([test.significant for test in tests]) < 0.55


def test_the_ratios_interval_is_a_jackknife():
    test = difference(np.zeros(3), np.array([1.0, 2, 9]), np.array([1.0, 1, 2]))
    logs = np.log([11 / 3, 10 / 3, 3 / 2])
    margin = stats.t.ppf(0.975, 2) * math.sqrt(2 / 3 * ((logs - logs.mean()) ** 2).sum())
    assert (test.ratio, test.verdict) == (3, "no clear difference")
    assert (test.ratio_lower, test.ratio_upper) == pytest.approx(3 * np.exp([-margin, margin]))


def test_the_last_known_value_respects_the_delay_and_skips_gaps():
    np.testing.assert_equal(last_known(np.array([1, 2, NAN, 4, 5, 6]), 2), [NAN, NAN, 1, 2, 2, 4])


def test_the_seasonal_average_is_of_the_same_period_in_earlier_years():
    truth = np.array([1, 10, NAN, 3, 20, 7, 5, 30, 9])
    np.testing.assert_allclose(seasonal_average(truth, 3), [NAN, 1, 5.5, 1, 10, 8.5, 2, 15, 7])
