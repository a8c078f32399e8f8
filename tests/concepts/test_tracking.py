"""Queries that track the truth beyond the season, on series whose drivers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from core.concepts import tracking
from core.concepts.ranking import rank, reasons
from core.concepts.settings import ConceptSettings
from core.concepts.tracking import tracking_of, worth_measuring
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
    found = tracking_of(values[:, worth_measuring(r)], truth, PER_YEAR, r)
    ranking = rank(space, settings).with_tracking(found)
    kept = np.flatnonzero(ranking.on_topic)
    return dict(zip(np.array(space.names)[kept], reasons(ranking, kept), strict=True))


def test_a_follower_is_rescued_but_not_a_winter_query_or_one_that_shares_the_peaks(world):
    truth, winter, noisy = world
    spikes = noisy(np.where(truth > np.sort(truth)[-8], 20, 1))
    assert np.corrcoef(spikes, truth)[0, 1] > 0.4
    series = {name: noisy(truth) for name in [*CORE, "guitar", "zzz"]}
    kept = judged(series | {"ski": noisy(winter), "pizza": spikes}, truth)
    assert list(kept) == [*CORE, "guitar", "zzz"]
    assert kept["zzz"].startswith("moves with the official figures beyond the season (r = 0.")


@pytest.mark.parametrize(
    "bar", [{"negative": "guitar"}, {"exclude": "guitar lessons"}, {"min_z": 0}]
)
def test_a_negative_an_exclusion_and_the_papers_rule_all_win(world, bar):
    truth, _, noisy = world
    assert "guitar lessons" not in judged(
        {n: noisy(truth) for n in [*CORE, "guitar lessons"]}, truth, **bar
    )


def test_the_further_a_query_is_in_meaning_the_more_years_it_needs(world):
    truth, _, noisy = world
    follower = noisy(noisy(noisy(truth)))
    series = dict.fromkeys(["flu", "vomiting", "pizza", "measles"], follower)
    kept = [
        list(judged({name: each[:weeks] for name, each in series.items()}, truth[:weeks]))
        for weeks in range(60, WEEKS, 6)
    ]
    assert sorted({len(each) for each in kept}) == [1, 2, 3, 4]
    assert all(each == list(series)[: len(each)] for each in kept)


def test_chance_lets_in_hardly_any_of_many_winter_queries(world):
    truth, winter, noisy = world
    series = {"flu": noisy(truth)} | {f"ski {number}": noisy(winter) for number in range(300)}
    assert list(judged(series, truth)) == ["flu"]


def test_traffic_that_all_pages_share_rescues_none_of_them(world):
    truth, _, noisy = world
    traffic = np.random.default_rng(1).lognormal(0, 0.25, WEEKS)
    series = {name: noisy(truth * traffic) for name in [*CORE, "guitar"]}
    others = {f"pizza {number}": noisy(traffic) for number in range(60)}
    assert list(judged(series | others, truth)) == list(series)


def test_with_one_year_nothing_is_rescued(world):
    truth, _, noisy = world
    series = {name: noisy(truth)[:60] for name in [*CORE, "guitar"]}
    assert list(judged(series, truth[:60])) == CORE


def test_of_very_many_queries_only_the_best_correlated_are_measured(monkeypatch):
    monkeypatch.setattr(tracking, "MOST_QUERIES", 2)
    assert worth_measuring(np.array([0.9, np.nan, -0.95, 0.2, 0.5])).tolist() == [0, 4]


def test_r_is_the_partial_correlation_of_the_ranks(world):
    truth, _, noisy = world
    values = np.column_stack([noisy(truth).round() for _ in range(5)])
    time = np.arange(WEEKS) / PER_YEAR
    waves = [wave(2 * np.pi * k * time) for k in range(1, 7) for wave in (np.sin, np.cos)]
    regular = np.column_stack([time**0, time, time**2, *waves])
    ranks = rankdata(np.c_[truth, values], axis=0) ** 1.5
    left = ranks - regular @ np.linalg.lstsq(regular, ranks, rcond=None)[0]
    found = tracking_of(values, truth, PER_YEAR, np.ones(5))
    assert found.r == pytest.approx(np.corrcoef(left.T)[0, 1:])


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
    assert any(row["reason"] in each for each in queries_table(result)[1])

    weekly = Engine().ranking(study.changed(model="fusion", test_from="2020-01-01"))
    assert np.array_equal(weekly.movement_r, result.ranking.movement_r, equal_nan=True)

    opening = result.seasons[-1].rows[0]
    late_follower.values[opening:], late_follower.truth[opening:] = 1, 2
    blind = Engine().ranking(late_follower.study(tmp_path / "blind", **settings))
    assert np.array_equal(blind.movement_r, result.ranking.movement_r, equal_nan=True)


def test_the_selector_rescues_only_when_it_is_given_the_truth(world):
    truth, winter, noisy = world
    table = pd.DataFrame({name: noisy(truth) for name in [*CORE, "guitar"]} | {"ski": winter})
    selector = ConceptSelector("flu", embeddings=VECTORS)
    assert list(selector.fit(table).get_feature_names_out()) == CORE
    assert list(selector.fit(table, truth).get_feature_names_out()) == [*CORE, "guitar"]
