"""Counting and sweeping on a real cluster equal the local results, also when a worker dies."""

import json

import pytest

import core.support.cluster
from tests.simulated import arguments


@pytest.fixture(params=["two workers", "one is killed"])
def on_cluster(request, cluster, cli, monkeypatch):
    """Run a command on the cluster. A worker may be killed while it has tasks in hand."""
    awaited, results = core.support.cluster._awaited, []

    def watched(*given):
        results.append(awaited(*given))
        if request.param == "one is killed" and len(results) == 2:
            cluster.kill_worker()
        return results[-1]

    def run(*words):
        monkeypatch.setattr(core.support.cluster, "_awaited", watched)
        outcome = cli(*words, "--scheduler", cluster.address)
        assert outcome.code == 0 and len(results) > 6
        return outcome

    return run


def test_sweep(cli, on_cluster, simulated_study):
    words = ["sweep", *arguments(simulated_study), "--table", "hybrid", "--format", "json"]
    local = json.loads(cli(*words).out)
    assert len(local["rows"]) > 6
    assert json.loads(on_cluster(*words).out)["rows"] == local["rows"]


def test_count(cli, on_cluster, tmp_path):
    texts = ["bad flu today", "flu and a fever", "great football today", "a fever again"]
    for file in range(8):
        rows = (f"2024-0{file + 1}-{n % 28 + 1:02d},{texts[n * n % 7 % 4]} {n}" for n in range(300))
        (tmp_path / f"{file}.csv").write_text("\n".join(["time,text", *rows]))
    words = ["count", tmp_path, "--format", "csv"]
    local = cli(*words).out
    assert "fever" in local.partition("\n")[0]
    assert on_cluster(*words).out == local
