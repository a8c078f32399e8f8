import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import enet_path

from core.regressors.path import alpha_grid, elastic_net_path


def problem(seed, count, width):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(count, 1))
    x = rng.normal(size=(count, width)) + shared * rng.uniform(0, 3, width)
    y = shared[:, 0] + x[:, 0] + rng.normal(size=count)
    return x - x.mean(axis=0), y - y.mean()


def optimality_gap(x, y, weights, alphas, l1_ratio):
    """The worst breach of the conditions that only the minimum meets, relative to alpha."""
    alphas = alphas[:, None]
    pull = (y - weights @ x.T) @ x / len(y) / alphas - (1 - l1_ratio) * weights
    used = np.abs(pull - l1_ratio * np.sign(weights))
    return np.where(weights != 0, used, np.abs(pull) - l1_ratio).max()


@pytest.mark.parametrize("shape", [(80, 12), (40, 90), (30, 700)])
@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_the_weights_are_scikit_learns(shape, l1_ratio):
    x, y = problem(1, *shape)
    alphas = alpha_grid(x, y, l1_ratio, 12, 0.02)
    expected = enet_path(x, y, l1_ratio=l1_ratio, alphas=alphas, tol=1e-12, max_iter=10**6)[1].T
    np.testing.assert_allclose(elastic_net_path(x, y, alphas, l1_ratio), expected, atol=1e-5)


@given(
    seed=st.integers(0, 10**6),
    count=st.integers(3, 60),
    width=st.sampled_from([1, 2, 7, 50, 350, 1500]),
    l1_ratio=st.sampled_from([0.02, 0.5, 1.0]),
    steps=st.sampled_from([2, 7, 20]),
    scale=st.sampled_from([1e-3, 1.0, 1e3]),
)
def test_every_solution_is_optimal_even_with_twin_and_empty_columns(
    seed, count, width, l1_ratio, steps, scale
):
    x, y = problem(seed, count, width)
    x, y = np.column_stack([x, x[:, 0], np.zeros(count)]), y * scale
    alphas = alpha_grid(x, y, l1_ratio, steps)
    assert optimality_gap(x, y, elastic_net_path(x, y, alphas, l1_ratio), alphas, l1_ratio) < 1e-4


def test_a_constant_target_gets_no_weights():
    x, _ = problem(0, 20, 5)
    assert not elastic_net_path(x, np.zeros(20), alpha_grid(x, np.zeros(20))).any()
