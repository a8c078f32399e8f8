"""The what-if edits, and the reasons given for a query's fate."""

import numpy as np
import pytest

from core.backtest.explain import Fate, fates, reason
from core.concepts.concept import PRESETS
from core.engine import Engine
from core.study.edits import describe_change, nudged, steered, with_words
from core.study.settings import Study
from tests.simulated import NAMES, simulate


def test_editing_one_side_of_a_preset_keeps_the_other():
    assert with_words(Study(), positive=("cough",)).negative == PRESETS["C1"].negative


def test_a_steered_query_with_a_comma_stays_one_phrase():
    study = steered(Study(positive="flu"), "negative", "paris, texas")
    assert study.negative == ("paris texas",)
    assert steered(study, "negative", "paris, texas").negative == ()


@pytest.mark.parametrize(
    ("value", "step", "expected"),
    [(1, 0.1, 1.1), (0.3, -0.05, 0.25), (-0.73, 0.1, -0.7), (-0.73, -0.1, -0.8), (2, 0.1, 2)],
)
def test_a_nudge_goes_to_the_next_round_value(value, step, expected):
    assert nudged(value, step, 2) == expected


def test_a_change_is_described():
    before = Study(positive="flu, gp")
    after = before.changed(positive="flu, cough", min_r=0.4)
    assert describe_change(before, after) == "added 'cough'; removed 'gp'; set min-r to 0.4"


def test_each_fate_matches_what_the_model_was_given(tmp_path):
    data = simulate()
    data.values[:, 1], data.values[:, 2] = 7, data.values[:, -1] ** 2
    names = (*NAMES[:-1], "zzz")
    result = Engine().run(
        data.changed(names=names).study(tmp_path, include="sofa", exclude="cough")
    )
    season = result.seasons[-1]
    fate = fates(result.ranking, season.correlations, result.study.min_r)
    assert np.flatnonzero(fate <= Fate.FORCED_IN).tolist() == sorted(season.selection.columns)
    expected = {
        "flu": "Kept: its score",
        "fever": "constant or nearly empty",
        "flu symptoms": "is not above 0.3",
        "cough": "forced out",
        "sofa": "forced in",
        "pizza": "is not above the cut-off",
        "zzz": "has a vector",
        season.filtered[0].query: "Without the concept it would weigh",
    }
    for name, words in expected.items():
        assert words in reason(result, season, names.index(name))
