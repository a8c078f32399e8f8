from benchmarks.outlook import ENSEMBLE, admissions, rounds


def test_two_flusight_rounds_beat_the_ensemble(reference):
    """One near the peak of each season. The benchmark scores them all."""
    data = reference / "data"
    tasks = rounds(data, admissions(data), only=["2023-12-30", "2025-02-08"])
    assert len(tasks) == 2 * 52 * 4 and tasks["flutui"].notna().all()
    assert tasks["flutui"].sum() < 0.93 * tasks[ENSEMBLE].sum()
