import numpy as np
import pytest

from core.engine import Engine
from core.experiments.compare import compare
from core.experiments.sweep import sweep
from core.study.jobs import CompareSettings, SweepSettings
from core.support.errors import InputError
from tests.simulated import FLU, NAMES, simulate


def test_table_3_has_the_papers_grid_and_each_row_is_a_run(simulated_study):
    seen = []
    result = sweep(Engine(), simulated_study, SweepSettings(), on_rows=seen.append)
    grid = [(row.settings["min_r"], row.settings["min_z"]) for row in result.rows]
    assert grid == [(r / 10, z) for r in range(8) for z in ("off", 0)]
    assert [len(rows) for rows in seen] == list(range(1, 17))
    row = result.rows[7]
    assert row.metrics == Engine().run(simulated_study.changed(**row.settings)).metrics
    assert row.candidates == len(FLU)
    assert "optimistic" in result.verdict


def test_table_2_keeps_a_row_that_selects_nothing(simulated_study):
    result = sweep(Engine(), simulated_study, SweepSettings(table="similarity"))
    assert [row.candidates for row in result.rows[-2:]] == [0, len(NAMES)]
    assert "keeps no query" in result.rows[-2].problem
    assert result.rows[0].r_train > 0.95


def test_table_5_fits_the_gp_with_and_without_the_elastic_nets_choice(simulated_study):
    settings = SweepSettings(table="gp", r_grid="0")
    rows = sweep(Engine(), simulated_study.changed(test_from="2015-08-01"), settings).rows
    assert [row.settings["preselect"] for row in rows] == [False, True, False, True]
    assert rows[0].selected == rows[0].candidates
    assert rows[1].selected < rows[1].candidates


def test_table_6_has_each_concepts_best_row_and_its_overlap(simulated_study):
    settings = SweepSettings(table="concepts", concepts="c1, C2, C5", r_grid="0.3, 0.999")
    rows = sweep(Engine(), simulated_study, settings).rows
    assert [(row.label, row.overlap) for row in rows[:2]] == [
        ("C1, correlation over 0.3, meaning over 0", 100),
        ("C2, correlation over 0.3, meaning over 0", 100),
    ]
    assert "None of the positive words" in rows[2].problem


def test_the_honest_score_picks_on_earlier_seasons_only(simulated_study):
    engine, study = Engine(), simulated_study.changed(model="ols")
    result = sweep(engine, study, SweepSettings(r_grid="off, 0, 0.3"))
    runs = [engine.run(study.changed(**row.settings)) for row in result.rows]
    totals = np.array([[each.metrics.mae * each.metrics.n for each in run.seasons] for run in runs])
    picks = [totals[:, :season].sum(axis=1).argmin() for season in (1, 2)]
    honest = result.honest.metrics
    assert honest.mae * honest.n == pytest.approx(totals[picks[0], 1] + totals[picks[1], 2])


def test_a_sweep_that_keeps_nothing_is_refused(simulated_study):
    with pytest.raises(InputError, match="No row"):
        sweep(Engine(), simulated_study, SweepSettings(r_grid="0.999"))


def test_the_last_known_value_peaks_one_period_late(simulated_study):
    comparison = compare(Engine(), simulated_study, CompareSettings(models="ridge, naive"))
    ridge, naive = comparison.entries
    assert ridge.metrics.mae == Engine().run(simulated_study.changed(model="ridge")).metrics.mae
    assert [(each.peak_height, each.peak_timing) for each in naive.seasons] == [(0, 1)] * 3
    assert naive.difference.mae_change == pytest.approx(naive.metrics.mae - ridge.metrics.mae)


def test_outside_estimates_join_in_the_truths_units_on_shared_periods(simulated_study, tmp_path):
    data = simulate()
    rows = zip(data.ends[:-10], 1000 * (data.truth + 0.25), strict=False)
    file = tmp_path / "theirs.csv"
    file.write_text("date,us,uk\n" + "".join(f"{end},{value},7\n" for end, value in rows))
    settings = CompareSettings(models="naive", outside=file, outside_column="us")
    comparison = compare(Engine(), simulated_study, settings)
    assert comparison.entries[1].metrics.mae == pytest.approx(0.25, abs=1e-4)
    assert comparison.entries[0].metrics.n == comparison.entries[1].metrics.n
    assert "multiplied by 0.001" in " ".join(comparison.warnings)
