import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic


@given(seed=st.integers(0, 10**6), gaps=st.sampled_from([0, 0.2]), offset=st.sampled_from([0, 1e5]))
def test_correlations_are_pandas_pairwise_ones(seed, gaps, offset):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=90)
    values = (offset + rng.normal(size=(90, 8)) + truth[:, None]).astype(np.float32)
    values[rng.random(values.shape) < gaps] = truth[rng.random(90) < gaps] = np.nan
    trainings = [range(40), range(25, 90)]
    expected = [
        pd.DataFrame(values.astype(float)).iloc[rows].corrwith(pd.Series(truth))
        for rows in trainings
    ]
    targets = np.array([np.where(np.isin(range(90), rows), truth, np.nan) for rows in trainings])
    np.testing.assert_allclose(correlations(values, targets, False), expected, atol=1e-5)


def test_a_constant_query_is_never_usable_and_a_nearly_empty_one_only_unguarded():
    truth = np.arange(200.0) ** 2
    values = np.column_stack([np.full(200, 0.1), truth * (truth > 196**2), truth + 1])
    assert np.isfinite(correlations(values, truth[None])).tolist() == [[False, False, True]]
    assert np.isfinite(correlations(values, truth[None], guarded=False)).sum() == 2


def test_the_hybrid_keeps_what_passes_both_filters_or_is_forced_in():
    on_topic, forced_in = np.array([[1, 1, 0, 1, 1], [0, 0, 0, 1, 1]], dtype=bool)
    topic, r = Topic(on_topic, forced_in), np.array([0.9, 0.3, 0.9, -0.2, np.nan])
    assert topic.select(r, 0.3).tolist() == [0, 3]
    assert topic.select(r, "off").tolist() == [0, 1, 3]
