import numpy as np
import pytest

from core.support.correlation import column_correlations, correlations_or_zero


@pytest.mark.parametrize("seed", range(5))
def test_weighted_correlations_are_numpys(seed):
    rng = np.random.default_rng(seed)
    values, target, weights = rng.normal(size=(40, 3)), rng.normal(size=40), rng.random(40)
    covariance = np.cov(values.T, target, aweights=weights)
    expected = covariance[-1, :-1] / np.sqrt(covariance.diagonal()[:-1] * covariance[-1, -1])
    assert column_correlations(values, target, weights) == pytest.approx(expected)


def test_a_constant_series_has_no_correlation():
    values = np.column_stack([np.full(9, 0.1), np.arange(9.0)])
    assert correlations_or_zero(values, np.arange(9.0)) == pytest.approx([0, 1])
    assert np.isnan(column_correlations(values, np.full(9, 0.3))).all()
