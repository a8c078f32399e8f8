from benchmarks.outlook import admissions, rounds


def test_a_real_round_is_whole_and_beats_the_hubs_baseline(reference):
    """One round is too noisy to set against the ensemble. The benchmark does that over seasons."""
    data = reference / "data"
    tasks = rounds(data, admissions(data), only=["2023-12-30"])
    assert len(tasks) == 52 * 4 and tasks["flutui"].notna().all()
    assert tasks["flutui"].sum() < tasks["FluSight-baseline"].sum()
