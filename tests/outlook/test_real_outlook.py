"""A few of the hubs' real rounds, against their ensembles. The benchmark runs them all."""

import pytest

from benchmarks.outlook import COVID, FLU, covid_tasks, flu_tasks, scored, standings, study_of


def standing(study, tasks, rounds):
    (row,) = standings(scored(study, tasks[tasks["round"].isin(rounds)].assign(part=0))).to_numpy()
    _, missed, ratio, held = row
    assert missed == 0
    return ratio, held


def test_flusight_rounds_beat_the_ensemble_with_no_options(reference):
    data, rounds = reference / "data", ["2023-12-02", "2024-01-27", "2024-12-14", "2025-02-22"]
    ratio, held = standing(study_of(data, FLU), flu_tasks(data), rounds)
    assert ratio < 0.9 and held == pytest.approx(0.9, abs=0.08)


def test_covid_rounds_with_visits_beat_the_ensemble_from_a_short_history(reference):
    data = reference / "data"
    study = study_of(data, COVID, signal="hubs/covid-visits.parquet")
    ratio, held = standing(study, covid_tasks(data), ["2025-07-12", "2025-08-09"])
    assert ratio < 0.85 and held > 0.82
