"""What a new word does to the simulated sample, and the words that are suggested for it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.backtest.explain import describe_turnover
from core.concepts.concept import PRESETS
from core.concepts.ranking import rank
from core.concepts.suggestions import suggest_words
from core.concepts.tracking import tracking_of, worth_measuring
from core.engine import Engine
from core.export.tables import season_weights
from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic
from core.study.edits import steered
from core.study.file import sample_study
from sample_data.searches import query_groups

GROUPS = query_groups()
QUERIES = st.sampled_from(sorted(GROUPS))


class Sample:
    def __init__(self):
        engine, self.study = Engine(), sample_study()
        data, self.space = engine.dataset(self.study), engine.space(self.study)
        self.names, values = np.array(data.names), np.array(data.values[:, :])
        (self.r,) = correlations(values, data.truth[None])
        self.tracking = tracking_of(values[:, worth_measuring(self.r)], data.truth, 52.18, self.r)

    def ranking(self, study):
        return rank(self.space, study).with_tracking(self.tracking)

    def kept(self, study):
        return set(self.names[self.ranking(study).on_topic].tolist())


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLUTUI_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return Sample()


def test_the_default_keeps_every_flu_query_and_no_winter_one(sample):
    kept = [GROUPS[name] for name in sample.kept(sample.study)]
    assert kept.count("flu") == list(GROUPS.values()).count("flu")
    assert not {"winter", "december", "new_year", "everyday"} & set(kept)


@given(st.lists(QUERIES, min_size=1, max_size=3, unique=True), QUERIES)
def test_a_positive_phrase_brings_its_query_in_and_pushes_none_out(sample, others, added):
    before = sample.study.changed(positive=("flu", *others))
    assert sample.kept(before.changed(positive=(added, *before.positive))) >= {
        added,
        *sample.kept(before),
    }


@given(QUERIES.filter(lambda name: name not in PRESETS["C1"].positive + PRESETS["C1"].negative))
def test_a_negative_phrase_takes_out_its_query_and_few_others(sample, query):
    before, after = map(sample.kept, (sample.study, steered(sample.study, "negative", query)))
    assert query not in after and after <= before
    assert len(before - after) < len(before) / 15


@pytest.mark.parametrize(
    ("negative", "gone", "left"),
    [
        ("flu jab", "free flu jab", "flu symptoms"),
        ("tamiflu", "tamiflu side effects", "flu jab side effects"),
        ("the flu", "flu", "flu fever"),
        ("flu symptoms", "symptoms of influenza", "pneumonia symptoms"),
    ],
)
def test_a_negative_phrases_kin(sample, negative, gone, left):
    kept = sample.kept(steered(sample.study, "negative", negative))
    assert gone not in kept and left in kept


def test_suggested_words_are_about_the_illness_or_only_share_its_season(sample):
    ranking = sample.ranking(sample.study)
    positive, negative = suggest_words(sample.space, ranking, sample.r)
    assert "tamiflu" in positive and "snowboard" in negative
    assert not {"vs", "long", "flu", "duration"} & {*positive, *negative}
    ill = {word for name in GROUPS if GROUPS[name] in ("flu", "colds") for word in name.split()}
    assert ill >= set(positive) and not ill & set(negative)

    against = np.where(sample.names == "tamiflu dosage", -0.5, sample.r)
    assert "tamiflu" not in suggest_words(sample.space, ranking, against)[0]


def test_what_came_in_and_went_out_is_named_in_the_tables_order():
    names, order, before = list("abcdef"), np.arange(6)[::-1], np.arange(6) == 0
    assert describe_turnover(names, order, before, ~before) == "5 in: f, e, d, …; 1 out: a"
    assert describe_turnover(names, order, before, before) == "No query came in or went out."


def test_a_positive_phrase_gives_its_queries_more_weight_but_not_under_the_papers_rule():
    def weight(study):
        result = Engine().review(study.changed(test_from="2024-08-01"))
        weights = season_weights(result, result.seasons[-1])
        return abs(weights.get("heating oil", 0)) / max(weights.values())

    study = sample_study()
    assert weight(steered(study, "positive", "heating oil")) > 2 * weight(study)
    assert Topic.of(Engine().ranking(study.changed(min_z=1))).relevance is None
