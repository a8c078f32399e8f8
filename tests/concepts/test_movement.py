"""Queries that move with a concept beyond the season, on series whose drivers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from core.concepts import anomalies
from core.concepts.anomalies import anomalies_of, worth_measuring
from core.concepts.ranking import rank, with_movement
from core.concepts.reasons import reasons
from core.concepts.settings import ConceptSettings
from core.embeddings.space import query_space
from core.engine import Engine
from core.estimators import ConceptSelector
from core.export.documents import result_document
from core.export.tables import queries_table
from core.selectors.correlation import correlations
from core.study.file import sample_study
from tests.simulated import NAMES, simulate

WEEKS, PER_YEAR = 312, 365.25 / 7
VECTORS = sample_study().embeddings
CORE = ["flu", "flu symptoms", "flu fever"]


@pytest.fixture
def world():
    """A rate, the winter alone, and a way to add a query's own noise to either."""
    rng, time = np.random.default_rng(0), np.arange(WEEKS) / PER_YEAR
    winter = 1 + 3 * np.exp(-0.5 * ((time % 1 - 0.48) / 0.1) ** 2)
    return simulate().truth, winter, lambda series: series * rng.lognormal(0, 0.12, WEEKS)


def judged(series, truth, **settings):
    """Each query's reason, if it is on topic."""
    settings = ConceptSettings(embeddings=VECTORS, **{"positive": "flu"} | settings)
    space, values = query_space(tuple(series), settings), np.column_stack([*series.values()])
    (r,) = correlations(values, truth[None])
    found = anomalies_of(values[:, worth_measuring(r)], truth, PER_YEAR, r)
    ranking = with_movement(rank(space, settings), space, found)
    kept = np.flatnonzero(ranking.on_topic)
    return dict(zip(np.array(space.names)[kept], reasons(ranking, kept), strict=True))


def test_a_follower_is_rescued_but_not_a_winter_query_or_one_that_shares_the_peaks(world):
    truth, winter, noisy = world
    spikes = noisy(np.where(truth > np.sort(truth)[-8], 20, 1))
    assert np.corrcoef(spikes, truth)[0, 1] > 0.4
    series = {name: noisy(truth) for name in [*CORE, "lemsip", "zzz"]}
    kept = judged(series | {"ski": noisy(winter), "pizza": spikes}, truth)
    assert list(kept) == [*CORE, "lemsip", "zzz"]
    assert kept["lemsip"].startswith("moves with 'flu' beyond the season")


@pytest.mark.parametrize(
    "bar", [{"negative": "lemsip"}, {"exclude": "lemsip dosage"}, {"min_z": 0}]
)
def test_a_negative_an_exclusion_and_the_papers_rule_all_win(world, bar):
    truth, _, noisy = world
    assert "lemsip dosage" not in judged(
        {n: noisy(truth) for n in [*CORE, "lemsip dosage"]}, truth, **bar
    )


def test_a_word_speaks_for_its_queries_that_are_too_sparse_to_judge(world):
    truth, _, noisy = world
    series = {name: noisy(truth) for name in [*CORE, "lemsip", "lemsip dosage"]}
    rare = np.where(truth == truth.max(), 1.0, 0)
    kept = judged(series | {"lemsip ingredients": rare, "pizza": rare}, truth)
    assert "'lemsip'" in kept["lemsip ingredients"] and "pizza" not in kept


def test_traffic_that_all_pages_share_rescues_none_of_them(world):
    truth, _, noisy = world
    traffic = np.random.default_rng(1).lognormal(0, 0.25, WEEKS)
    series = {name: noisy(truth * traffic) for name in [*CORE, "lemsip"]}
    others = {f"pizza {number}": noisy(traffic) for number in range(60)}
    assert list(judged(series | others, truth)) == list(series)


def test_with_one_year_nothing_is_rescued(world):
    truth, _, noisy = world
    series = {name: noisy(truth)[:60] for name in [*CORE, "lemsip"]}
    assert list(judged(series, truth[:60])) == CORE


def test_of_very_many_queries_only_the_best_correlated_are_measured(monkeypatch):
    monkeypatch.setattr(anomalies, "MOST_QUERIES", 2)
    assert worth_measuring(np.array([0.9, np.nan, -0.95, 0.2, 0.5])).tolist() == [0, 4]


def test_anomalies_are_the_residuals_of_the_ranks(world):
    truth, _, noisy = world
    values = np.column_stack([noisy(truth).round() for _ in range(5)])
    time = np.arange(WEEKS) / PER_YEAR
    waves = [wave(2 * np.pi * k * time) for k in range(1, 7) for wave in (np.sin, np.cos)]
    regular, ranks = np.column_stack([time**0, time, time**2, *waves]), rankdata(values, axis=0)
    ranks = (ranks - 0.5) ** 1.5
    left = ranks - regular @ np.linalg.lstsq(regular, ranks, rcond=None)[0]
    found = anomalies_of(values, truth, PER_YEAR, np.ones(5))
    assert found.series == pytest.approx(left / np.linalg.norm(left, axis=0), abs=1e-5)


@pytest.fixture
def late_follower():
    """'guitar' follows the rate only from the fourth year, so the seasons disagree about it."""
    data = simulate(years=10)
    column = NAMES.index("guitar")
    data.values[160:, column] = data.truth[160:] * data.values[:160, column].mean() / 2
    return data


def test_each_season_is_judged_on_what_came_before_it(tmp_path, late_follower):
    settings = {"min_z": "auto", "negative": "", "test_from": "2013-08-01", "season_start": "08-01"}
    study = late_follower.study(tmp_path, **settings)
    result, column = Engine().run(study), NAMES.index("guitar")
    rescued = [each.rescued[column] for each in result.rankings.values()]
    assert (rescued[0], rescued[-1]) == (False, True)
    (row,) = (each for each in result_document(result)["queries"] if each["query"] == "guitar")
    assert row["on_topic"] and row["reason"].startswith("moves with")
    assert row["reason"] in [each[-1] for each in queries_table(result)[1]]

    weekly = Engine().ranking(study.changed(model="fusion", test_from="2020-01-01"))
    assert np.array_equal(weekly.movement.r, result.ranking.movement.r, equal_nan=True)

    opening = result.seasons[-1].rows[0]
    late_follower.values[opening:], late_follower.truth[opening:] = 1, 2
    blind = Engine().ranking(late_follower.study(tmp_path / "blind", **settings))
    assert np.array_equal(blind.movement.r, result.ranking.movement.r, equal_nan=True)


def test_the_selector_rescues_only_when_it_is_given_the_truth(world):
    truth, winter, noisy = world
    table = pd.DataFrame({name: noisy(truth) for name in [*CORE, "lemsip"]} | {"ski": winter})
    selector = ConceptSelector("flu", embeddings=VECTORS)
    assert list(selector.fit(table).get_feature_names_out()) == CORE
    assert list(selector.fit(table, truth).get_feature_names_out()) == [*CORE, "lemsip"]
